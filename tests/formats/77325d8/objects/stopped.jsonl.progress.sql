PRAGMA application_id = 1383027538;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('setup','{"models": {"mock": {"name": "mock", "version": 1, "settings": {"served": true, "chat_turns": false}}}, "embedder": "api:mock", "pool": null, "defaults": {"mock": {"auto": {"method": "auto", "k": 8, "paths": 2, "threshold": 0.57, "stop_at": 0.9, "instructions": "Extract.", "task": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "labels": null, "none_label": null, "multi_label": null, "schema": {"type": "object", "properties": {"topic": {"enum": ["refund", "lost card", "top up"]}, "amount": {"type": "integer"}}, "required": ["topic", "amount"]}, "vote_on": null, "database": null, "sample_rows": null, "skip_at": null, "learn": true, "max_size": null, "seed": null, "min_confidence": null, "max_demonstration_tokens": 600, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null}}}, "details": {"evidence": false, "examples": null, "verify": null, "extractor": null, "execute": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": null, "least_similarity": 0.3, "only_verified": null}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 2, "stop_at": 0.9, "one_path": true}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}, "task_id": null, "origin": {"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "689a7bd5"}, "model_origin": "http://mock.invalid/v1"}}');
INSERT INTO "notes" VALUES('max_calls','null');
INSERT INTO "notes" VALUES('dictionary','"{\"id\":\"0326308e6674982edc0f\",\"question\":\"about refund 0 euros\",\"choices\":null,\"answer_type\":\"object\",\"rationale\":\"\",\"answer\":\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\",\"votes\":{\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\":2},\"uncertainty\":0.0,\"complexity\":1.0,\"model\":\"mock\",\"shown\":[],\"verified\":false,\"owner\":\"operator\",\"task\":\"schema:2257d657+502bc47c\",\"held\":null,\"wrong\":[],\"evidence\":[{\"model\":\"mock\",\"identity\":\"80d79960afdde81d\",\"answer\":\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\",\"votes\":{\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\":2},\"rationale\":\"\",\"shown\":[],\"tokens\":120,\"probabilities\":null,\"prompt\":null,\"settings\":null,\"forecast\":null,\"calls\":1,\"second_look\":null,\"strong\":null}],\"reviews\":[],\"queued\":null}{\"question\":\"about refund 0 euros\",\"answer_type\":\"object\",\"experience_id\":\"0326308e6674982edc0f\",\"answer\":\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\",\"confidence\":1.0,\"votes\":{\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\":2},\"complexity\":1.0,\"field_confidence\":{\"amount\":1.0,\"topic\":1.0},\"model_answer\":\"{\\\"amount\\\": 0, \\\"topic\\\": \\\"refund\\\"}\",\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":20,\"estimated\":false,\"cached_tokens\":0,\"cache_write_tokens\":0,\"requests\":1,\"strong_prompt_tokens\":0,\"strong_completion_tokens\":0,\"strong_cost\":0.0}}"');
INSERT INTO "notes" VALUES('output','{"3748f7a02f0d65164902f95288238d7f1d769268853d7f8d55b55d2b7998de87": 2}');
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
INSERT INTO "results" VALUES(1,'0 e87bf03a5576ce52ed7d56f62ec22b86',X'1B4D14A3890223510000',X'AB1E2DDC460BB76150B80100',6.36514168294812776593e-01,X'000000410000000000000000F4DD1A3E53262A3F101080BF52AC44BE47259E3EF33127BFAA5E4FBE21E353BF34ADDD3EE6930A3D7068793F69B004BF',NULL,1);
INSERT INTO "results" VALUES(2,'1 441484f354a6bc47a6e784525d8bf53d',X'C392287280B20AC98945290A86A4A68B1453030B13D3C4444B63D3541343D3348B4473DC39D2102D68E1F6929434F09A42EBD441C00BC321810000',X'AB86146E29A6061626A6898996C6A6A92686A6691689E629D80AB71CA04E85E4C4A21405435A946F8668A10DB70E5F3EC5AB69849572340AC02157D60100',6.36514168294812776593e-01,X'000000000000004100000000771498BE3A69363E0D1D593F1BA734BF6DA07D3FC11B05BFF527393E31D336BF63A8D3BE6390E0BE5BDEEEBE89EED63F',NULL,1);
COMMIT;
