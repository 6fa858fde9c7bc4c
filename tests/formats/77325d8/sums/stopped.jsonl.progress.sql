PRAGMA application_id = 1383027538;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('setup','{"models": {"mock": {"name": "mock", "version": 1, "settings": {"served": true, "chat_turns": false}}}, "embedder": "api:mock", "pool": null, "defaults": {"mock": {"auto": {"method": "auto", "k": 8, "paths": 2, "threshold": 0.57, "stop_at": 0.9, "instructions": null, "task": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "labels": null, "none_label": null, "multi_label": null, "schema": null, "vote_on": null, "database": null, "sample_rows": null, "skip_at": null, "learn": true, "max_size": null, "seed": null, "min_confidence": null, "max_demonstration_tokens": 600, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null}}}, "details": {"evidence": false, "examples": null, "verify": null, "extractor": null, "execute": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": null, "least_similarity": 0.3, "only_verified": null}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 2, "stop_at": 0.9, "one_path": true}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}, "task_id": null, "origin": {"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "abbae7d7"}, "model_origin": "http://mock.invalid/v1"}}');
INSERT INTO "notes" VALUES('max_calls','null');
INSERT INTO "notes" VALUES('dictionary','"{\"id\":\"e515d9c379c4c6aa703a\",\"question\":\"What is 0 + 10?\",\"choices\":null,\"answer_type\":\"number\",\"rationale\":\"Path 1.\\nThe answer is 10.\",\"answer\":\"10\",\"votes\":{\"10\":2},\"uncertainty\":0.0,\"complexity\":2.0,\"model\":\"mock\",\"shown\":[],\"verified\":false,\"owner\":\"operator\",\"task\":\"\",\"held\":null,\"wrong\":[],\"evidence\":[{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"10\",\"votes\":{\"10\":2},\"rationale\":\"Path 1.\\nThe answer is 10.\",\"shown\":[],\"tokens\":120,\"probabilities\":null,\"prompt\":null,\"settings\":null,\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}],\"reviews\":[],\"queued\":null}{\"question\":\"What is 0 + 10?\",\"answer_type\":\"number\",\"experience_id\":\"e515d9c379c4c6aa703a\",\"answer\":\"10\",\"confidence\":1.0,\"votes\":{\"10\":2},\"rationale\":\"Path 1.\\nThe answer is 10.\",\"complexity\":2.0,\"model_answer\":\"10\",\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":20,\"estimated\":false,\"cached_tokens\":0,\"cache_write_tokens\":0,\"requests\":1,\"strong_prompt_tokens\":0,\"strong_completion_tokens\":0,\"strong_cost\":0.0}}"');
INSERT INTO "notes" VALUES('output','{"18d152bc11b14fc1e65635d968b8cd6526f8c307e66f610afc871967cafc3f2a": 2}');
CREATE TABLE pages (
            sequence INTEGER PRIMARY KEY,
            name INTEGER NOT NULL UNIQUE,
            keys BLOB NOT NULL,
            results BLOB NOT NULL);
CREATE TABLE results (
            sequence INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            result BLOB NOT NULL,
            experience BLOB,
            rank REAL,
            embedding BLOB,
            probe TEXT,
            is_stored INTEGER NOT NULL DEFAULT 1);
INSERT INTO "results" VALUES(1,'0 cc8169102172bb920385cf5a93e35e9c',X'1B8D9E411D3D00',X'AB1ECDEDA3B99D7AB91D00',6.36514168294812776593e-01,X'000000000000000000000000FB41893FE41418BF87F7233F00811DBFD6B4BA3E72609EBFD162F5BE8350D43EC7C8843F9F706C3F95E38EBFA4332D3F',NULL,1);
INSERT INTO "results" VALUES(2,'1 b203b26df645df9302f54152c9dd9284',X'C31A3D86A4468F85458A654A6A52AAB18999519285A941AA695A324AF418E28F1E43E2A3C790A8E8311C26D10300',X'AB86E4760B8B14CB94D4A454631333A3240B538354D3B464ECB9DD9006B9DD1035B71BA26409C3E194DBB17A8DE8201AFCB91D00',6.36514168294812776593e-01,X'000000000000000000000000785CEEBEFCA7A1BF032433BDC7FC43BDA01C893FD64BC5BE9D1A3EBD56E6F6BF0A6275BE7AAF21BDF70CC03F4393FBBF',NULL,1);
COMMIT;
