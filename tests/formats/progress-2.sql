-- A run's journal of format 2. Every later release must open it, so this file never changes.
PRAGMA application_id = 1383027538;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE lines (
            sequence INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            line TEXT NOT NULL,
            experience TEXT,
            rank REAL,
            embedding BLOB,
            probe TEXT);
INSERT INTO "lines" VALUES(1,'0 1046682e7937bd49f5ed4eaeb643eb7a','{"question": "What is 1 + 2?", "answer": "3", "confidence": 1.0, "votes": {"3": 5}, "answer_type": "number", "rationale": "Path 1016827922. We add 1 and 2.\nThe answer is 3.", "uncertainty": 0.0, "complexity": 2.0, "unreadable": 0, "dropped": 0, "cut_off": 0, "abstained": false, "rejected": false, "experience_id": "a6dac0d0ece74e45baf5", "demonstrations": [], "usage": {"prompt_tokens": 100, "completion_tokens": 50, "estimated": false}, "format_version": 1, "source": "model"}
','{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "Path 1016827922. We add 1 and 2.\nThe answer is 3.", "answer": "3", "votes": {"3": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "mock", "shown": [], "verified": false, "owner": "operator", "task": "", "held": null}',0.0,X'D0A3B3BDDAB4D7BE085755BEC2E8273F2D0C58BEA519BC3FE30C4ABD7C0638BF1AAB103F64A8953F209CA83EE78146BF',NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('begun','{"settings": {"method": "rose", "k": 8, "paths": 5, "lam": 1.2, "threshold": null, "stop_at": null, "temperature": 1.0, "top_p": 0.5, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null, "instructions": null, "seed": 1, "min_confidence": null, "learn": true, "max_size": null, "max_demonstration_tokens": null}, "model": {"name": "mock", "version": 1, "settings": {"served": true, "chat_turns": false}}, "embedder": "api:mock", "pool": null, "evidence": false, "examples": null, "verify": null, "extractor": null, "parts": {"selector": {"name": "rose.Buckets", "version": 1, "settings": {"k": 8, "lam": 1.2, "threshold": null, "pick": "highest"}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 5, "stop_at": null}}, "keep": {"name": "rose.LongestPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreAll", "version": 1, "settings": {}}, "guard": {"name": "rose.NoGuard", "version": 1, "settings": {}}}}');
COMMIT;
