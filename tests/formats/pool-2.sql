BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL);
INSERT INTO "embedder" VALUES('function:embed',12);
CREATE TABLE experiences (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(2,'a6dac0d0ece74e45baf5','{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "We add 1 and 2.\nThe answer is 3.", "answer": "3", "votes": {"3": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": ["e62aad7fc3aa353ac8a6"], "verified": false}');
INSERT INTO "experiences" VALUES(3,'7a639cf2cc75af35a1a7','{"id": "7a639cf2cc75af35a1a7", "question": "Which?", "choices": ["tea", "café"], "answer_type": "choice", "rationale": "So.", "answer": "B", "votes": {}, "uncertainty": 0.0, "complexity": 1.0, "model": "user", "shown": [], "verified": true}');
CREATE TABLE removals (number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER);
INSERT INTO "removals" VALUES(1,1);
CREATE TABLE vectors (
            position INTEGER PRIMARY KEY,
            answer_type TEXT NOT NULL,
            rank REAL NOT NULL,
            complexity REAL NOT NULL,
            embedding BLOB NOT NULL);
INSERT INTO "vectors" VALUES(2,'number',0.0,2.0,X'D0A3B3BDDAB4D7BE085755BEC2E8273F2D0C58BEA519BC3FE30C4ABD7C0638BF1AAB103F64A8953F209CA83EE78146BF');
INSERT INTO "vectors" VALUES(3,'choice',-1.0,1.0,X'04DC64BF3B99B9BE726A1D3F54DF1FBF36EB49BFC1F4C63D5F6B283F6625D53FCFCDE9BE1E51C83FC8459ABF993F1F40');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',3);
INSERT INTO "sqlite_sequence" VALUES('removals',1);
COMMIT;
PRAGMA application_id = 1383027525;
PRAGMA user_version = 2;
