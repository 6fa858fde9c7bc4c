-- A pool of format 5. Every later release must open it, so this file never changes.
PRAGMA application_id = 1383027525;
PRAGMA user_version = 5;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut', names TEXT NOT NULL DEFAULT '{}');
INSERT INTO "embedder" VALUES('function:by_topic',15,'','whole','{"labels:298dae0c+f751ff9e": {"290af3fbafb43a685ca51141a131a99e": "AAAAAAAAAAAAAAAAoMhZv2A+gb+nta2/WRmLvlSHlD7eOQtA3SM8PT7WJL4gpu2+0ELzPkzJJMAHg7K+", "6ebe5bdb20f8ac6664c178723f94f728": "AAAAAAAAAAAAAAAAMs3PvmMEHD3iZvM/IkP8vsqXfb+b1d++pN47PyunNz8wg+u/fh1lP9xACT8z1VC/", "4a664ea28094ec7ab245ca89ddbe2ae5": "AAAAAAAAAAAAAAAArf4iPbY4RD9v9F0/wUwAv/m2O79XAhQ/v1nFv7O0hz4WTME/CsC4v3TllL9Fjw0/"}}');
CREATE TABLE experiences (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(7,'8e39233984bd550a96e9176a876ac18742f3ce4b4ebbeeecda09','{"id": "8e39233984bd550a96e9", "question": "about refund zoë", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.5987, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 34, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": null}');
INSERT INTO "experiences" VALUES(11,'f3e972fb76817d4f043af65113c3402346f99c18f3e8b12af32c','{"id": "f3e972fb76817d4f043a", "question": "about refund 3", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": true, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [{"answer": "refund", "judged": "refund", "reason": "audit", "time": "2026-12-31T15:33:19.288242+00:00", "chance": 0.16666666666666666}], "queued": {"turn": 1, "chance": 0.16666666666666666}}');
INSERT INTO "experiences" VALUES(12,'869b240ae6c21908bf77f65113c3402346f99c18f3e8b12af32c','{"id": "869b240ae6c21908bf77", "question": "about lost card 1", "choices": null, "answer_type": "label", "rationale": "", "answer": "lost card", "votes": {"refund": 1}, "uncertainty": 0.0, "complexity": 0.0, "model": "user", "shown": [], "verified": true, "wrong": ["refund"], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 34, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [{"answer": "lost card", "judged": "refund", "reason": "queued", "time": "2026-12-31T15:33:19.295659+00:00", "chance": null}], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO "experiences" VALUES(13,'8d4e13993409d2df5151f65113c3402346f99c18f3e8b12af32c','{"id": "8d4e13993409d2df5151", "question": "about refund 0", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": true, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [{"answer": "refund", "judged": "refund", "reason": "queued", "time": "2026-12-31T15:33:19.299566+00:00", "chance": null}], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO "experiences" VALUES(14,'04c8c835d95a4ca319fbf65113c3402346f99c18f3e8b12af32c','{"id": "04c8c835d95a4ca319fb", "question": "about lost card 4", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.8642, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 34, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO "experiences" VALUES(15,'caf8cf8605b7c72e9265f65113c3402346f99c18f3e8b12af32c','{"id": "caf8cf8605b7c72e9265", "question": "about top up 2", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.8642, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO "experiences" VALUES(16,'f2de9f14886b0ed3cde5f65113c3402346f99c18f3e8b12af32c','{"id": "f2de9f14886b0ed3cde5", "question": "about top up 5", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.8642, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": {"turn": 2, "chance": 0.3333333333333333}}');
CREATE TABLE probes (
            number BIGINT PRIMARY KEY,
            model TEXT NOT NULL,
            owner TEXT NOT NULL,
            id TEXT NOT NULL,
            gap DOUBLE PRECISION NOT NULL,
            hides INTEGER NOT NULL);
CREATE TABLE removals (number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER);
INSERT INTO "removals" VALUES(1,2);
INSERT INTO "removals" VALUES(2,1);
INSERT INTO "removals" VALUES(3,4);
INSERT INTO "removals" VALUES(4,10);
INSERT INTO "removals" VALUES(5,8);
INSERT INTO "removals" VALUES(6,9);
INSERT INTO "removals" VALUES(7,5);
INSERT INTO "removals" VALUES(8,3);
INSERT INTO "removals" VALUES(9,6);
CREATE TABLE tasks (
            id TEXT PRIMARY KEY, settings TEXT NOT NULL, declared INTEGER NOT NULL, answer_type TEXT, notes TEXT NOT NULL DEFAULT '{}');
INSERT INTO "tasks" VALUES('labels:298dae0c+f751ff9e','{"labels": {"refund": "money back", "lost card": "", "top up": ""}, "instructions": "Route."}',1,'label','{"label_sets": {"6fdadc92": {"refund": "money back", "lost card": "", "top up": ""}}, "sheets": []}');
CREATE TABLE vectors (
            position INTEGER PRIMARY KEY,
            answer_type TEXT NOT NULL,
            rank REAL NOT NULL,
            complexity REAL NOT NULL,
            embedding BLOB NOT NULL, owner TEXT NOT NULL DEFAULT 'unknown', task TEXT NOT NULL DEFAULT '', held TEXT, label TEXT);
INSERT INTO "vectors" VALUES(7,'label',0.5987,1.0,X'000000410000000000000000FD7CAFBD8D7B8DBF2D41883FEA93AB3FEA45903E175ECFBE922C2C3FF6C61B3F4D0CBD3F285C4C3E85FF203F592B37BF','user:zoë','labels:298dae0c+f751ff9e','review','refund');
INSERT INTO "vectors" VALUES(11,'label',-1.0,1.0,X'000000410000000000000000BB06FDBEBFAF453F2214C53BCB545F3F93442C3CB8DDA1BEED3B9E3F63B7C53F20D814C010AAB3BFBF83863FE0CC803F','operator','labels:298dae0c+f751ff9e',NULL,'refund');
INSERT INTO "vectors" VALUES(12,'label',-1.0,0.0,X'000000000000004100000000530B82BF14ED85BFDB7DAEBF1C0E48BFC6251B3F7DFD96BF6BB7283F4ABB02BF3D483F3DF93500C0CA541D3D287A50BF','operator','labels:298dae0c+f751ff9e',NULL,'lost card');
INSERT INTO "vectors" VALUES(13,'label',-1.0,1.0,X'000000410000000000000000E8D19BBFE256403F56FEBEBE2DBD843E902DA23FF050B0BEC2809FBFD99053BFD50158BF8110883E70135CBF49B8573F','operator','labels:298dae0c+f751ff9e',NULL,'refund');
INSERT INTO "vectors" VALUES(14,'label',0.8642,1.0,X'000000000000004100000000944CCB3E6E3D3FC0E8BCB1BFD216613FD597F53F305617C0F5A1573ECFB0313E7BA2FA3E5F489BBD8ADBB43FD8238DBF','operator','labels:298dae0c+f751ff9e','review','refund');
INSERT INTO "vectors" VALUES(15,'label',0.8642,1.0,X'000000000000000000000041CC50E6BF07DDE2BE17ADA63E7EC8F43CB4858EBF1F9EC5BEEA51BDBE85C4D2BED85FAFBF59463B3F6BA39BBF29FEFCBF','operator','labels:298dae0c+f751ff9e','review','refund');
INSERT INTO "vectors" VALUES(16,'label',0.8642,1.0,X'000000000000000000000041222F9C3F612BB6BFE3398CBF4CD539BF45CB97BFC1A5303FEDD7CA3F83F713409DD8A63E97C8E73F6B0FFB3E9FF6A63E','operator','labels:298dae0c+f751ff9e','review','refund');
CREATE INDEX held ON vectors (held, position) WHERE held IS NOT NULL;
CREATE INDEX by_task ON vectors (task, rank);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',16);
INSERT INTO "sqlite_sequence" VALUES('removals',9);
COMMIT;
