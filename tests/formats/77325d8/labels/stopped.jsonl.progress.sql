PRAGMA application_id = 1383027538;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('setup','{"models": {"mock": {"name": "mock", "version": 1, "settings": {"served": true, "chat_turns": false}}}, "embedder": "api:mock", "pool": null, "defaults": {"mock": {"auto": {"method": "auto", "k": 8, "paths": null, "threshold": 0.57, "stop_at": 0.9, "instructions": "Route.", "task": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "labels": ["refund", "lost card", "top up"], "none_label": null, "multi_label": null, "schema": null, "vote_on": null, "database": null, "sample_rows": null, "skip_at": null, "learn": true, "max_size": null, "seed": null, "min_confidence": null, "max_demonstration_tokens": 600, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null}}}, "details": {"evidence": false, "examples": null, "verify": null, "extractor": null, "execute": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": null, "least_similarity": 0.3, "only_verified": null}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 20, "stop_at": 0.9, "one_path": true}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}, "task_id": "labels:298dae0c+f751ff9e", "origin": {"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "7706b28c"}, "model_origin": "http://mock.invalid/v1"}}');
INSERT INTO "notes" VALUES('max_calls','null');
INSERT INTO "notes" VALUES('outdated','{"sheet": ["4cf3c5ac", 8], "certain": [], "affected": []}');
INSERT INTO "notes" VALUES('dictionary','"\"refund\":0.00\"lost card\":0.00\"top up\":0.00{\"id\":\"d560200cea04cb6d169f\",\"question\":\"about refund 0 please\",\"choices\":null,\"answer_type\":\"label\",\"rationale\":\"\",\"answer\":\"refund\",\"votes\":{\"refund\":1},\"uncertainty\":0.5623,\"complexity\":1.0,\"model\":\"mock\",\"shown\":[],\"verified\":false,\"owner\":\"operator\",\"task\":\"labels:298dae0c+f751ff9e\",\"held\":null,\"wrong\":[],\"evidence\":[{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"refund\",\"votes\":{\"refund\":1},\"rationale\":\"\",\"shown\":[],\"tokens\":110,\"probabilities\":{\"refund\":0.75,\"lost card\":0.25},\"prompt\":\"7706b28c:4cf3c5ac\",\"settings\":\"328e7fce\",\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}],\"reviews\":[],\"queued\":null}{\"question\":\"about refund 0 please\",\"answer_type\":\"label\",\"experience_id\":\"d560200cea04cb6d169f\",\"answer\":\"refund\",\"confidence\":0.75,\"votes\":{\"refund\":1},\"uncertainty\":0.5623,\"complexity\":1.0,\"model_answer\":\"refund\",\"probabilities\":{\"refund\":0.75,\"lost card\":0.25},\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":10,\"estimated\":false,\"cached_tokens\":0,\"cache_write_tokens\":0,\"requests\":1,\"strong_prompt_tokens\":0,\"strong_completion_tokens\":0,\"strong_cost\":0.0},\"evidence\":{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"refund\",\"votes\":{\"refund\":1},\"rationale\":\"\",\"shown\":[],\"tokens\":110,\"probabilities\":{\"refund\":0.75,\"lost card\":0.25},\"prompt\":\"7706b28c:4cf3c5ac\",\"settings\":\"328e7fce\",\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}}"');
INSERT INTO "notes" VALUES('output','{"05e3caa9cdd782c0f6735d08c78d8232be9bf041897628962075c97aa5e8d3f2": 2}');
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
INSERT INTO "results" VALUES(1,'0 34a313f4a89676dca7a25bad1da57b36',X'1B4DF4A3897EC4257A00',X'1B2D70470BDC812A7001',0.5623,NULL,NULL,1);
INSERT INTO "results" VALUES(2,'1 c4f374ae80d945fb2c1965d9a0d34bfd',X'C392E8E14E52302435DD9B1A58262599241925591A19A49A18989A99A69A238728C2B778933E52A0909DFA91ADC28803945007598DA883463300F6E8C21539E46603425140DF6C0000',X'8316B8A60696494926494649964606A92606A666A6A9E6D80A5CB873150CA954E6220200299C9142652494BCC48401B9C90D258181521CA2BA1D64E52F00',0.5623,NULL,NULL,1);
COMMIT;
