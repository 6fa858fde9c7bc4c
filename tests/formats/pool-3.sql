-- A pool of format 3. Every later release must open it, so this file never changes.
PRAGMA application_id = 1383027525;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut');
INSERT INTO "embedder" VALUES('function:embed',12,'','whole');
CREATE TABLE experiences (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(1,'a6dac0d0ece74e45baf5','{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "We add 1 and 2.\nThe answer is 3.", "answer": "3", "votes": {"3": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": [], "verified": false}');
INSERT INTO "experiences" VALUES(2,'a6dac0d0ece74e45baf527333c16a499301531d3a18b1ae70417','{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "In binary.", "answer": "11", "votes": {}, "uncertainty": 0.0, "complexity": 1.0, "model": "user", "shown": [], "verified": true}');
INSERT INTO "experiences" VALUES(3,'c8981b95edf1d442ff1f','{"id": "c8981b95edf1d442ff1f", "question": "What is 4?", "choices": null, "answer_type": "number", "rationale": "We add 4.\nThe answer is 4.", "answer": "4", "votes": {"4": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": ["a6dac0d0ece74e45baf5"], "verified": false}');
INSERT INTO "experiences" VALUES(4,'0fe43fa8ac439e99d64e041f0896f7b584f36cc88e6c41370b0b','{"id": "0fe43fa8ac439e99d64e", "question": "What is 5?", "choices": null, "answer_type": "number", "rationale": "", "answer": "5", "votes": {"5": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": ["a6dac0d0ece74e45baf5", "c8981b95edf1d442ff1f"], "verified": false}');
CREATE TABLE probes (
        number BIGINT PRIMARY KEY,
        model TEXT NOT NULL,
        owner TEXT NOT NULL,
        id TEXT NOT NULL,
        gap DOUBLE PRECISION NOT NULL,
        hides INTEGER NOT NULL);
INSERT INTO "probes" VALUES(1,'mock','operator','a6dac0d0ece74e45baf5',-0.5,0);
CREATE TABLE removals (number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER);
CREATE TABLE vectors (
            position INTEGER PRIMARY KEY,
            answer_type TEXT NOT NULL,
            rank REAL NOT NULL,
            complexity REAL NOT NULL,
            embedding BLOB NOT NULL, owner TEXT NOT NULL DEFAULT 'unknown', task TEXT NOT NULL DEFAULT '', held TEXT);
INSERT INTO "vectors" VALUES(1,'number',0.0,2.0,X'D0A3B3BDDAB4D7BE085755BEC2E8273F2D0C58BEA519BC3FE30C4ABD7C0638BF1AAB103F64A8953F209CA83EE78146BF','operator','',NULL);
INSERT INTO "vectors" VALUES(2,'number',-1.0,1.0,X'D0A3B3BDDAB4D7BE085755BEC2E8273F2D0C58BEA519BC3FE30C4ABD7C0638BF1AAB103F64A8953F209CA83EE78146BF','user:zoë','',NULL);
INSERT INTO "vectors" VALUES(3,'number',0.0,2.0,X'CFE33D3FE103C6BFBFE2923F1066763FBD3CD43F5C4820C08E74123F2472D5BFF5AF013FFD635E3F00970840E93BDA3F','unknown','',NULL);
INSERT INTO "vectors" VALUES(4,'number',0.0,2.0,X'C4DBDC3EDF3BC13F7744CDBE2039223B8BB8DF3E06969DBE9A8E01BF0767903EDDF4C43E7803C7BF860ED13DD60702BF','operator','routing','review');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',4);
COMMIT;
