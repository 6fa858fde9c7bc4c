PRAGMA application_id = 1383027538;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('setup','{"models": {"mock": {"name": "mock", "version": 1, "settings": {"served": true, "chat_turns": false}}}, "embedder": "api:mock", "pool": null, "defaults": {"mock": {"auto": {"method": "auto", "k": 8, "paths": null, "threshold": 0.57, "stop_at": 0.9, "instructions": "Tag.", "task": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "labels": ["refund", "lost card", "top up"], "none_label": null, "multi_label": true, "schema": null, "vote_on": null, "database": null, "sample_rows": null, "skip_at": null, "learn": true, "max_size": null, "seed": null, "min_confidence": null, "max_demonstration_tokens": 600, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null}}}, "details": {"evidence": false, "examples": null, "verify": null, "extractor": null, "execute": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": null, "least_similarity": 0.3, "only_verified": null}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 20, "stop_at": 0.9, "one_path": true}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}, "task_id": "tags:298dae0c+44616a7e", "origin": {"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "9e991194"}, "model_origin": "http://mock.invalid/v1"}}');
INSERT INTO "notes" VALUES('max_calls','null');
INSERT INTO "notes" VALUES('outdated','{"sheet": ["4cf3c5ac", 8], "certain": [], "affected": []}');
INSERT INTO "notes" VALUES('dictionary','"\"refund\":0.00\"lost card\":0.00\"top up\":0.00{\"id\":\"51e705222806ede437e3\",\"question\":\"about refund 0 and more\",\"choices\":null,\"answer_type\":\"tags\",\"rationale\":\"\",\"answer\":\"[\\\"refund\\\"]\",\"votes\":{\"[\\\"refund\\\"]\":1},\"uncertainty\":0.0,\"complexity\":1.0,\"model\":\"mock\",\"shown\":[],\"verified\":false,\"owner\":\"operator\",\"task\":\"tags:298dae0c+44616a7e\",\"held\":null,\"wrong\":[],\"evidence\":[{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"[\\\"refund\\\"]\",\"votes\":{\"[\\\"refund\\\"]\":1},\"rationale\":\"\",\"shown\":[],\"tokens\":110,\"probabilities\":null,\"prompt\":\"9e991194:4cf3c5ac\",\"settings\":\"328e7fce\",\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}],\"reviews\":[],\"queued\":null}{\"question\":\"about refund 0 and more\",\"answer_type\":\"tags\",\"experience_id\":\"51e705222806ede437e3\",\"answer\":\"[\\\"refund\\\"]\",\"confidence\":1.0,\"votes\":{\"[\\\"refund\\\"]\":1},\"complexity\":1.0,\"model_answer\":\"[\\\"refund\\\"]\",\"probabilities\":{\"refund\":1.0,\"lost card\":0.0,\"top up\":0.0},\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":10,\"estimated\":false,\"cached_tokens\":0,\"cache_write_tokens\":0,\"requests\":1,\"strong_prompt_tokens\":0,\"strong_completion_tokens\":0,\"strong_cost\":0.0},\"evidence\":{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"[\\\"refund\\\"]\",\"votes\":{\"[\\\"refund\\\"]\":1},\"rationale\":\"\",\"shown\":[],\"tokens\":110,\"probabilities\":null,\"prompt\":\"9e991194:4cf3c5ac\",\"settings\":\"328e7fce\",\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}}"');
INSERT INTO "notes" VALUES('output','{"cb212ffd251a7a6fa1d4c76cb77d634a7abde059be5d98128f090e3d15a77897": 2}');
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
INSERT INTO "results" VALUES(1,'0 f307a145d08dc4abea1c240dddba4f63',X'1B4DECA3897DC4247600',X'1B2D60470B587A17B000',0.0,NULL,NULL,1);
INSERT INTO "results" VALUES(2,'1 5e3d035d14b389488e301b3d5897831c',X'C392D8E16941C190E4F46E9966669E9492629A9296626C6A62906668669888168470E3639474144848FE38F5119B1BF0584C74E6301CCD1CB833079E00263E22874ED60100',X'8316B0966966E6492929A6296929C6A626066986668689D80A58783A5130A462190B3735464947017720E35436024A60AA04D190499678CB6700',0.0,NULL,NULL,1);
COMMIT;
