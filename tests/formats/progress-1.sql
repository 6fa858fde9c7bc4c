-- A run's progress file of format 1. Every later release must resume it, so this file never changes.
PRAGMA application_id = 1383027538;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (
            sequence INTEGER PRIMARY KEY,
            row INTEGER NOT NULL UNIQUE,
            fingerprint TEXT NOT NULL,
            line TEXT NOT NULL,
            experience TEXT,
            rank REAL,
            embedding BLOB);
INSERT INTO "answers" VALUES(1,0,'1046682e7937bd49f5ed4eaeb643eb7a','{"question": "What is 1 + 2?", "answer": "3", "confidence": 1.0, "votes": {"3": 3}, "answer_type": "number", "rationale": "Path 1016827922. We add 1 and 2.\nThe answer is 3.", "uncertainty": 0.0, "complexity": 2.0, "unreadable": 0, "dropped": 0, "demonstrations": [], "usage": {"prompt_tokens": 100, "completion_tokens": 30, "estimated": false}, "format_version": 1}
','{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "Path 1016827922. We add 1 and 2.\nThe answer is 3.", "answer": "3", "votes": {"3": 3}, "uncertainty": 0.0, "complexity": 2.0, "model": "mock", "shown": []}',5.62335144618808291383e-01,X'D0A3B3BDDAB4D7BE085755BEC2E8273F2D0C58BEA519BC3FE30C4ABD7C0638BF1AAB103F64A8953F209CA83EE78146BF');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('k','8');
INSERT INTO "settings" VALUES('paths','3');
INSERT INTO "settings" VALUES('temperature','1.0');
INSERT INTO "settings" VALUES('lam','1.2');
INSERT INTO "settings" VALUES('seed','1');
INSERT INTO "settings" VALUES('max_tokens','512');
INSERT INTO "settings" VALUES('model','"mock"');
INSERT INTO "settings" VALUES('pool','null');
INSERT INTO "settings" VALUES('embedder','"api:mock"');
INSERT INTO "settings" VALUES('quantization','null');
INSERT INTO "settings" VALUES('context','null');
INSERT INTO "settings" VALUES('chat_turns','null');
INSERT INTO "settings" VALUES('evidence','false');
COMMIT;
