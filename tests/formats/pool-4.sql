-- A pool of format 4. Every later release must open it, so this file never changes.
PRAGMA application_id = 1383027525;
PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut');
INSERT INTO "embedder" VALUES('function:embed',12,'','whole');
CREATE TABLE experiences (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(2,'031cde084fa8eb716648248d72c2417d22112a930b99611cf68c','{"id": "031cde084fa8eb716648", "question": "Card gone", "choices": null, "answer_type": "label", "rationale": "", "answer": "lost card", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 0.0, "model": "user", "shown": [], "verified": true, "wrong": ["refund"]}');
INSERT INTO "experiences" VALUES(4,'024650ad788f9b375fc9248d72c2417d22112a930b99611cf68c','{"id": "024650ad788f9b375fc9", "question": "Hello", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": ["031cde084fa8eb716648"], "verified": false, "wrong": ["refund"]}');
INSERT INTO "experiences" VALUES(5,'aeb1e602fb206e3614d83265280209ac142f00bbfbda2b32b4d5','{"id": "aeb1e602fb206e3614d8", "question": "Twice", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": []}');
CREATE TABLE probes (
        number BIGINT PRIMARY KEY,
        model TEXT NOT NULL,
        owner TEXT NOT NULL,
        id TEXT NOT NULL,
        gap DOUBLE PRECISION NOT NULL,
        hides INTEGER NOT NULL);
CREATE TABLE removals (number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER);
INSERT INTO "removals" VALUES(1,1);
INSERT INTO "removals" VALUES(2,3);
CREATE TABLE tasks (id TEXT PRIMARY KEY, labels TEXT NOT NULL, declared INTEGER NOT NULL);
INSERT INTO "tasks" VALUES('labels:ab8aa44b','["refund", "lost card"]',1);
CREATE TABLE vectors (
            position INTEGER PRIMARY KEY,
            answer_type TEXT NOT NULL,
            rank REAL NOT NULL,
            complexity REAL NOT NULL,
            embedding BLOB NOT NULL, owner TEXT NOT NULL DEFAULT 'unknown', task TEXT NOT NULL DEFAULT '', held TEXT, label TEXT);
INSERT INTO "vectors" VALUES(2,'label',-1.0,0.0,X'7792B53E2A1ED3BD743CD2BFC773C7BFC73A5B3FD78AFF3F64259FBFD6B21B3FD2D3B53F49925BBF883D6FBF8B96C1BF','operator','labels:ab8aa44b',NULL,'lost card');
INSERT INTO "vectors" VALUES(4,'label',5.62335144618808291383e-01,1.0,X'9A53C6BD570CF8BED21C92BDE9EE443F8760D93E6AA5B83F32D0FD3DD7C242BF9EC3D93F22C28ABF05D48DBF51B695BF','operator','labels:ab8aa44b','wrong','refund');
INSERT INTO "vectors" VALUES(5,'label',5.62335144618808291383e-01,1.0,X'88F52A3F595E85BF5CACF73F8B1996BFD86BBABFC2B77DBF22CF18BF4F0DA0BF7A5238BFF0B2763F6E75A6BF5BC3B83E','user:zoë','labels:ab8aa44b',NULL,'refund');
CREATE INDEX held ON vectors (held, position) WHERE held IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',5);
INSERT INTO "sqlite_sequence" VALUES('removals',2);
COMMIT;
