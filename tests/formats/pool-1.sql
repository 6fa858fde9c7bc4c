-- A pool of format 1. Every later release must open it, so this file never changes.
PRAGMA application_id = 1383027525;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL);
INSERT INTO "embedder" VALUES('function:embed',12);
CREATE TABLE experiences (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(2,'a6dac0d0ece74e45baf5','{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "1 + 2 = 3.", "answer": "3", "votes": {"3": 5}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": []}');
INSERT INTO "experiences" VALUES(3,'dfbce1d3526a4094c93a','{"id": "dfbce1d3526a4094c93a", "question": "Which has an accent?", "choices": ["tea", "café"], "answer_type": "choice", "rationale": "The answer is (B).", "answer": "B", "votes": {"B": 5}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": []}');
CREATE TABLE removals (number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER);
INSERT INTO "removals" VALUES(1,1);
CREATE TABLE vectors (
            position INTEGER PRIMARY KEY,
            answer_type TEXT NOT NULL,
            rank REAL NOT NULL,
            complexity REAL NOT NULL,
            embedding BLOB NOT NULL);
INSERT INTO "vectors" VALUES(2,'number',0.0,1.0,X'D0A3B3BDDAB4D7BE085755BEC2E8273F2D0C58BEA519BC3FE30C4ABD7C0638BF1AAB103F64A8953F209CA83EE78146BF');
INSERT INTO "vectors" VALUES(3,'choice',0.0,1.0,X'1B4ABEBE3A51A1BD48CD4DBFAE34AFBF5E1B953EAD50A2BF6B84BE3F16FC913F062371BFAAF091BE22593D3F382F3E3F');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',3);
INSERT INTO "sqlite_sequence" VALUES('removals',1);
COMMIT;
