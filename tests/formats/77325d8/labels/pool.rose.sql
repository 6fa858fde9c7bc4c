PRAGMA application_id = 1383027525;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT PRIMARY KEY, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut', names TEXT NOT NULL DEFAULT '{}');
INSERT INTO "embedder" VALUES('api:mock',15,'','whole','{"labels:298dae0c+f751ff9e": {"87598c334c1ffe497a57dca9967e6fe6": "AAAAAAAAAAAAAAAAuFdhvqYjVr+IC1M/9JUSv1Q8Pb+gJay/FC6sv0VkTT/BP+q/GljAPmN1Bj9otRQ+", "6ebe5bdb20f8ac6664c178723f94f728": "AAAAAAAAAAAAAAAAMs3PvmMEHD3iZvM/IkP8vsqXfb+b1d++pN47PyunNz8wg+u/fh1lP9xACT8z1VC/", "4a664ea28094ec7ab245ca89ddbe2ae5": "AAAAAAAAAAAAAAAArf4iPbY4RD9v9F0/wUwAv/m2O79XAhQ/v1nFv7O0hz4WTME/CsC4v3TllL9Fjw0/"}}');
CREATE TABLE experiences (position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(17,'973320bb80a9d9f5558e176a876ac18742f3ce4b4ebbeeecda09','{"id":"973320bb80a9d9f5558e","question":"about top up 8 please","choices":null,"answer_type":"label","rationale":"","answer":"top up","votes":{"top up":1},"uncertainty":0.1354,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"top up","votes":{"top up":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"top up":0.75,"refund":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(18,'d560200cea04cb6d169ff65113c3402346f99c18f3e8b12af32c','{"id":"d560200cea04cb6d169f","question":"about refund 0 please","choices":null,"answer_type":"label","rationale":"","answer":"top up","votes":{"refund":1},"uncertainty":0.0,"complexity":0.0,"model":"user","shown":[],"verified":true,"wrong":["refund"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"refund","votes":{"refund":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"refund":0.75,"lost card":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"top up","judged":"refund","reason":"volunteered","time":"2027-01-02T02:52:25.259239+00:00","chance":null,"scope":null}],"queued":null}');
INSERT INTO "experiences" VALUES(19,'509bb4b2b920e40565e7f65113c3402346f99c18f3e8b12af32c','{"id":"509bb4b2b920e40565e7","question":"about lost card 1 please","choices":null,"answer_type":"label","rationale":"","answer":"lost card","votes":{"lost card":1},"uncertainty":0.0,"complexity":1.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"lost card","votes":{"lost card":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"lost card":0.75,"top up":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"lost card","judged":"lost card","reason":"volunteered","time":"2027-01-02T02:52:25.260864+00:00","chance":null,"scope":null}],"queued":null}');
INSERT INTO "experiences" VALUES(23,'68030580014a805d80fdf65113c3402346f99c18f3e8b12af32c','{"id":"68030580014a805d80fd","question":"about top up 2 please","choices":null,"answer_type":"label","rationale":"","answer":"top up","votes":{"top up":1},"uncertainty":0.1999,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":["top up"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"top up","votes":{"top up":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"top up":0.75,"refund":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":null,"judged":"top up","reason":"volunteered","time":"2027-01-02T02:52:25.262284+00:00","chance":null,"scope":null}],"queued":{"turn":0,"chance":0.0,"shown":"refund","sheet":"","oldest":"","newest":""}}');
INSERT INTO "experiences" VALUES(24,'2f1eb5319fa7c4f57883f65113c3402346f99c18f3e8b12af32c','{"id":"2f1eb5319fa7c4f57883","question":"about lost card 4 please","choices":null,"answer_type":"label","rationale":"","answer":"lost card","votes":{"lost card":1},"uncertainty":0.1634,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"lost card","votes":{"lost card":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"lost card":0.75,"top up":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":0,"chance":0.0,"shown":null,"sheet":"","oldest":"","newest":""}}');
INSERT INTO "experiences" VALUES(25,'404a0b679cdb7f116d8ff65113c3402346f99c18f3e8b12af32c','{"id":"404a0b679cdb7f116d8f","question":"about refund 6 please","choices":null,"answer_type":"label","rationale":"","answer":"top up","votes":{"refund":1},"uncertainty":0.0,"complexity":1.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"refund","votes":{"refund":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"refund":0.75,"lost card":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"top up","judged":"top up","reason":"audit","time":"2027-01-02T02:52:25.292783+00:00","chance":0.2,"scope":null}],"queued":{"turn":1,"chance":0.2,"shown":null,"sheet":"","oldest":"d560200cea04cb6d169f","newest":"502164d0bc7e9ab6ce89"}}');
INSERT INTO "experiences" VALUES(26,'5361f68de2cd793c72abf65113c3402346f99c18f3e8b12af32c','{"id":"5361f68de2cd793c72ab","question":"about top up 5 please","choices":null,"answer_type":"label","rationale":"","answer":"refund","votes":{"top up":1},"uncertainty":0.0,"complexity":1.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"top up","votes":{"top up":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"top up":0.75,"refund":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"refund","judged":"refund","reason":"audit","time":"2027-01-02T02:52:25.294259+00:00","chance":0.25,"scope":null}],"queued":{"turn":2,"chance":0.25,"shown":null,"sheet":"","oldest":"d560200cea04cb6d169f","newest":"502164d0bc7e9ab6ce89"}}');
INSERT INTO "experiences" VALUES(27,'502164d0bc7e9ab6ce89f65113c3402346f99c18f3e8b12af32c','{"id":"502164d0bc7e9ab6ce89","question":"about lost card 7 please","choices":null,"answer_type":"label","rationale":"","answer":"lost card","votes":{"lost card":1},"uncertainty":0.1665,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"lost card","votes":{"lost card":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"lost card":0.75,"top up":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":3,"chance":0.3333333333333333,"shown":null,"sheet":"","oldest":"d560200cea04cb6d169f","newest":"502164d0bc7e9ab6ce89"}}');
INSERT INTO "experiences" VALUES(28,'a79935e66d04733d816df65113c3402346f99c18f3e8b12af32c','{"id":"a79935e66d04733d816d","question":"about refund 3 please","choices":null,"answer_type":"label","rationale":"","answer":"refund","votes":{"refund":1},"uncertainty":0.0756,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"refund","votes":{"refund":1},"rationale":"","shown":[],"tokens":110,"probabilities":{"refund":0.75,"lost card":0.25},"prompt":"7706b28c:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":0,"chance":0.0,"shown":"top up","sheet":"","oldest":"","newest":""}}');
CREATE TABLE probes (
            number BIGINT PRIMARY KEY,
            model TEXT NOT NULL,
            owner TEXT NOT NULL,
            id TEXT NOT NULL,
            gap DOUBLE PRECISION NOT NULL,
            hides INTEGER NOT NULL);
CREATE TABLE removals (number INTEGER PRIMARY KEY, position INTEGER NOT NULL);
INSERT INTO "removals" VALUES(1,5);
INSERT INTO "removals" VALUES(2,7);
INSERT INTO "removals" VALUES(3,8);
INSERT INTO "removals" VALUES(4,2);
INSERT INTO "removals" VALUES(5,6);
INSERT INTO "removals" VALUES(6,3);
INSERT INTO "removals" VALUES(7,4);
INSERT INTO "removals" VALUES(8,1);
INSERT INTO "removals" VALUES(9,9);
INSERT INTO "removals" VALUES(10,10);
INSERT INTO "removals" VALUES(11,11);
INSERT INTO "removals" VALUES(12,13);
INSERT INTO "removals" VALUES(13,15);
INSERT INTO "removals" VALUES(14,14);
INSERT INTO "removals" VALUES(15,20);
INSERT INTO "removals" VALUES(16,21);
INSERT INTO "removals" VALUES(17,22);
INSERT INTO "removals" VALUES(18,16);
INSERT INTO "removals" VALUES(19,12);
CREATE TABLE sheets (
            name TEXT PRIMARY KEY,
            task TEXT NOT NULL,
            number BIGINT NOT NULL,
            position BIGINT NOT NULL,
            origin TEXT NOT NULL,
            unanswered TEXT NOT NULL,
            counts TEXT NOT NULL);
INSERT INTO "sheets" VALUES('finished.csv','labels:298dae0c+f751ff9e',1,16,'{"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "7706b28c"}','[]','{"d560200cea04cb6d169f": 1, "509bb4b2b920e40565e7": 1, "68030580014a805d80fd": 1, "a79935e66d04733d816d": 1, "2f1eb5319fa7c4f57883": 1, "5361f68de2cd793c72ab": 1, "404a0b679cdb7f116d8f": 1, "502164d0bc7e9ab6ce89": 1}');
CREATE TABLE spare_vectors (id TEXT PRIMARY KEY, vector TEXT NOT NULL);
CREATE TABLE tasks (
            id TEXT PRIMARY KEY, settings TEXT NOT NULL, declared INTEGER NOT NULL, answer_type TEXT, notes TEXT NOT NULL DEFAULT '{}');
INSERT INTO "tasks" VALUES('labels:298dae0c+f751ff9e','{"labels": ["refund", "lost card", "top up"], "instructions": "Route."}',1,'label','{"label_sets": {"4cf3c5ac": {"refund": "", "lost card": "", "top up": ""}}, "older_settings": {"80d79960afdde81d": "328e7fce:7706b28c:4cf3c5ac"}, "sheets": ["finished.csv"]}');
CREATE TABLE vectors (
        position INTEGER PRIMARY KEY,
        answer_type TEXT NOT NULL,
        rank DOUBLE PRECISION NOT NULL,
        complexity DOUBLE PRECISION NOT NULL,
        embedding BLOB NOT NULL, owner TEXT NOT NULL DEFAULT 'unknown', task TEXT NOT NULL DEFAULT '', held TEXT, label TEXT, arrival BIGINT);
INSERT INTO "vectors" VALUES(17,'label',0.1354,1.0,X'000000000000000000000041F0E666BF2260D6BF1F1BB8BD6953BB3ED5888B3F1F1604BF4ABF44C02D3324BF000B81BF8DE7D2BE37FD503FFE87133F','user:zoë','labels:298dae0c+f751ff9e',NULL,'top up',NULL);
INSERT INTO "vectors" VALUES(18,'label',-1.0,0.0,X'00000041000000000000000030BA2A3D8444D13D5847C23FA0997E3FE1278C3DED9491BF4A4C943F3FA84AC02AF11B3F7756993F912EFD3BE5A6753F','operator','labels:298dae0c+f751ff9e',NULL,'top up',1);
INSERT INTO "vectors" VALUES(19,'label',-1.0,1.0,X'000000000000004100000000DE7094BE3F8522BF6CCB05BFECC8EE3FEFD05BBE0921D93F701967BF300794BF02C953BFB24CB63FD8B3713FB8B2C03F','operator','labels:298dae0c+f751ff9e',NULL,'lost card',2);
INSERT INTO "vectors" VALUES(23,'label',0.1999,1.0,X'000000000000000000000041972F27BF88881AC0FF90013FF4DF81BB222DE4BEAB5138BF3FDCB4BFB5B2C23F2BC172BD956FD0BF17E0423FF5D0253F','operator','labels:298dae0c+f751ff9e','wrong','top up',3);
INSERT INTO "vectors" VALUES(24,'label',0.1634,1.0,X'000000000000004100000000F5A0AE3CCC77C83FF9F31E3D4B75973D63BA843C92BFBDBE2F1F92BF37AE3ABEE824573FC151AABEEBD75D3E0975733E','operator','labels:298dae0c+f751ff9e',NULL,'lost card',5);
INSERT INTO "vectors" VALUES(25,'label',-1.0,1.0,X'0000004100000000000000003FC0D4BECB82E8BD28C04EBFFF6BCA3CA844C9BEF12A53BFCD2781BF7D13D0BF038F073FF50327BFF6F5BD3E31A1F3BF','operator','labels:298dae0c+f751ff9e',NULL,'top up',7);
INSERT INTO "vectors" VALUES(26,'label',-1.0,1.0,X'000000000000000000000041DD564FBF70D692BFD95D4C3F2AB8DA3E43C063BF4687113F298146BF951F32BDE6F5D13EBEFFA13F6F1236BF2DBDF0BF','operator','labels:298dae0c+f751ff9e',NULL,'refund',6);
INSERT INTO "vectors" VALUES(27,'label',0.1665,1.0,X'0000000000000041000000007DDE933EB9F505BF3F13D7BF803F0DBFD360153F09338C3F48BE403E9A2D07BFCCBA02BF216B223FA07DC7BF233065BF','operator','labels:298dae0c+f751ff9e',NULL,'lost card',8);
INSERT INTO "vectors" VALUES(28,'label',0.0756,1.0,X'000000410000000000000000FBA79C3FA23ECCBF1787653E053C273F9CF553BF93A3A83E5FB4C0BFB0AF82BF67EA09BEF6F5B0BC5C4C83BD76CCB1BF','operator','labels:298dae0c+f751ff9e',NULL,'refund',4);
CREATE INDEX held ON vectors (held, position) WHERE held IS NOT NULL;
CREATE INDEX by_task ON vectors (task, rank);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',28);
COMMIT;
