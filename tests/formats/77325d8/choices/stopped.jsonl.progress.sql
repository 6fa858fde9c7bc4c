PRAGMA application_id = 1383027538;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('setup','{"models": {"mock": {"name": "mock", "version": 1, "settings": {"served": true, "chat_turns": false}}}, "embedder": "api:mock", "pool": null, "defaults": {"mock": {"auto": {"method": "auto", "k": 8, "paths": 2, "threshold": 0.57, "stop_at": 0.9, "instructions": null, "task": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "labels": null, "none_label": null, "multi_label": null, "schema": null, "vote_on": null, "database": null, "sample_rows": null, "skip_at": null, "learn": true, "max_size": null, "seed": null, "min_confidence": null, "max_demonstration_tokens": 600, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null}}}, "details": {"evidence": false, "examples": null, "verify": null, "extractor": null, "execute": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": null, "least_similarity": 0.3, "only_verified": null}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 2, "stop_at": 0.9, "one_path": true}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}, "task_id": null, "origin": {"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "abbae7d7"}, "model_origin": "http://mock.invalid/v1"}}');
INSERT INTO "notes" VALUES('max_calls','null');
INSERT INTO "notes" VALUES('dictionary','"{\"id\":\"060048c8c53ddd3c5725\",\"question\":\"Which drink is number 0?\",\"choices\":[\"tea\",\"caf\u00e9\",\"milk\"],\"answer_type\":\"choice\",\"rationale\":\"Path 1.\\nThe answer is A.\",\"answer\":\"A\",\"votes\":{\"A\":2},\"uncertainty\":0.0,\"complexity\":2.0,\"model\":\"mock\",\"shown\":[],\"verified\":false,\"owner\":\"operator\",\"task\":\"\",\"held\":null,\"wrong\":[],\"evidence\":[{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"A\",\"votes\":{\"A\":2},\"rationale\":\"Path 1.\\nThe answer is A.\",\"shown\":[],\"tokens\":120,\"probabilities\":null,\"prompt\":null,\"settings\":null,\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}],\"reviews\":[],\"queued\":null}{\"question\":\"Which drink is number 0?\",\"answer_type\":\"choice\",\"experience_id\":\"060048c8c53ddd3c5725\",\"answer\":\"A\",\"confidence\":1.0,\"votes\":{\"A\":2},\"rationale\":\"Path 1.\\nThe answer is A.\",\"complexity\":2.0,\"model_answer\":\"A\",\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":20,\"estimated\":false,\"cached_tokens\":0,\"cache_write_tokens\":0,\"requests\":1,\"strong_prompt_tokens\":0,\"strong_completion_tokens\":0,\"strong_cost\":0.0}}"');
INSERT INTO "notes" VALUES('output','{"8d61139b5dac55e808e1808d500929a28aaa9f0a0562348550a2f00aa77ceafe": 2}');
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
INSERT INTO "results" VALUES(1,'0 c2fe7274f154ecae4c5f30f943588bcb',X'1B8DA3C11F4700',X'AB1E2D0746CB011A970300',6.36514168294812776593e-01,X'00000000000000000000000015153E3E930C3F3E20A4443F3EDA9ABE27B323BF3BAE8ABF4C940D3FED3536C0658D8D3DC1CFAD3F04D96E3DC5DD21BE',NULL,1);
INSERT INTO "results" VALUES(2,'1 23b78b2f626261c3bca3d47a0815cdbe',X'23228E0C498823E354532363A3E4246343CB14CBE44413F364CB64E43872C21B474E44C791133171E4344CE20800',X'AB869403C6A9A646C646C949C686962996C98926E6C996C9C4940386342E079C50CA0127E4ECE2348CCA016C1E233674067F390000',6.36514168294812776593e-01,X'0000000000000000000000001D333C3F19CADE3E16A12B3FF1D52C40677D883F0B4E8CBF10BF31BF4266103D0D8533BD4A3DD53E8102B13F83E40FBE',NULL,1);
COMMIT;
