PRAGMA application_id = 1383027525;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT PRIMARY KEY, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut', names TEXT NOT NULL DEFAULT '{}');
INSERT INTO "embedder" VALUES('api:mock',15,'','whole','{}');
CREATE TABLE experiences (position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(4,'c74efa4fc1d010ccb82a','{"id":"c74efa4fc1d010ccb82a","question":"What is 3 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 13.","answer":"13","votes":{"13":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"13","votes":{"13":2},"rationale":"Path 1.\nThe answer is 13.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(5,'7b22dd6bcfb25eba4829','{"id":"7b22dd6bcfb25eba4829","question":"What is 4 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 14.","answer":"14","votes":{"14":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["e515d9c379c4c6aa703a"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"14","votes":{"14":2},"rationale":"Path 1.\nThe answer is 14.","shown":["e515d9c379c4c6aa703a"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(6,'1bde934d1f5adcb46fae','{"id":"1bde934d1f5adcb46fae","question":"What is 5 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 15.","answer":"15","votes":{"15":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"15","votes":{"15":2},"rationale":"Path 1.\nThe answer is 15.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(7,'2049b81a2a4e33457d39','{"id":"2049b81a2a4e33457d39","question":"What is 6 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 16.","answer":"16","votes":{"16":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["e515d9c379c4c6aa703a"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"16","votes":{"16":2},"rationale":"Path 1.\nThe answer is 16.","shown":["e515d9c379c4c6aa703a"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(8,'f4d60a49ba191310a7c1','{"id":"f4d60a49ba191310a7c1","question":"What is 7 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 17.","answer":"17","votes":{"17":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["e515d9c379c4c6aa703a","88d9debe3462b850e5fc"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"17","votes":{"17":2},"rationale":"Path 1.\nThe answer is 17.","shown":["e515d9c379c4c6aa703a","88d9debe3462b850e5fc"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(9,'07d175404622230a065827333c16a499301531d3a18b1ae70417','{"id":"07d175404622230a0658","question":"What is 8 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 18.","answer":"18","votes":{"18":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["e515d9c379c4c6aa703a","7b22dd6bcfb25eba4829"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"18","votes":{"18":2},"rationale":"Path 1.\nThe answer is 18.","shown":["e515d9c379c4c6aa703a","7b22dd6bcfb25eba4829"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(10,'e515d9c379c4c6aa703a','{"id":"e515d9c379c4c6aa703a","question":"What is 0 + 10?","choices":null,"answer_type":"number","rationale":"","answer":"99","votes":{"10":2},"uncertainty":0.0,"complexity":0.0,"model":"user","shown":[],"verified":true,"wrong":["10"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"10","votes":{"10":2},"rationale":"Path 1.\nThe answer is 10.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"99","judged":"10","reason":"volunteered","time":"2027-01-02T02:52:20.286742+00:00","chance":null,"scope":null}],"queued":null}');
INSERT INTO "experiences" VALUES(11,'88d9debe3462b850e5fc','{"id":"88d9debe3462b850e5fc","question":"What is 1 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 11.","answer":"11","votes":{"11":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"11","votes":{"11":2},"rationale":"Path 1.\nThe answer is 11.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"11","judged":"11","reason":"volunteered","time":"2027-01-02T02:52:20.287893+00:00","chance":null,"scope":null}],"queued":null}');
INSERT INTO "experiences" VALUES(12,'2681162e944f742c4d91','{"id":"2681162e944f742c4d91","question":"What is 2 + 10?","choices":null,"answer_type":"number","rationale":"Path 1.\nThe answer is 12.","answer":"12","votes":{"12":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":[],"verified":false,"wrong":["12"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"12","votes":{"12":2},"rationale":"Path 1.\nThe answer is 12.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":null,"judged":"12","reason":"volunteered","time":"2027-01-02T02:52:20.288901+00:00","chance":null,"scope":null}],"queued":null}');
CREATE TABLE probes (
            number BIGINT PRIMARY KEY,
            model TEXT NOT NULL,
            owner TEXT NOT NULL,
            id TEXT NOT NULL,
            gap DOUBLE PRECISION NOT NULL,
            hides INTEGER NOT NULL);
INSERT INTO "probes" VALUES(1,'mock','user:zoë','07d175404622230a0658',0.0,0);
CREATE TABLE removals (number INTEGER PRIMARY KEY, position INTEGER NOT NULL);
INSERT INTO "removals" VALUES(1,1);
INSERT INTO "removals" VALUES(2,2);
INSERT INTO "removals" VALUES(3,3);
CREATE TABLE sheets (
            name TEXT PRIMARY KEY,
            task TEXT NOT NULL,
            number BIGINT NOT NULL,
            position BIGINT NOT NULL,
            origin TEXT NOT NULL,
            unanswered TEXT NOT NULL,
            counts TEXT NOT NULL);
CREATE TABLE spare_vectors (id TEXT PRIMARY KEY, vector TEXT NOT NULL);
CREATE TABLE tasks (
            id TEXT PRIMARY KEY, settings TEXT NOT NULL, declared INTEGER NOT NULL, answer_type TEXT, notes TEXT NOT NULL DEFAULT '{}');
INSERT INTO "tasks" VALUES('','{"instructions": ""}',1,NULL,'{"label_sets": {}, "older_settings": {}, "sheets": []}');
CREATE TABLE vectors (
        position INTEGER PRIMARY KEY,
        answer_type TEXT NOT NULL,
        rank DOUBLE PRECISION NOT NULL,
        complexity DOUBLE PRECISION NOT NULL,
        embedding BLOB NOT NULL, owner TEXT NOT NULL DEFAULT 'unknown', task TEXT NOT NULL DEFAULT '', held TEXT, label TEXT, arrival BIGINT);
INSERT INTO "vectors" VALUES(4,'number',6.36514168294812776593e-01,2.0,X'00000000000000000000000073D09E3D32D29A3FBD42033FDCBA77BE16665BBFE345273F1CF4BB3FC34934BF071F343F17D3B73F257D13BF7142C43F','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(5,'number',6.36514168294812776593e-01,2.0,X'0000000000000000000000006C59B63F536AF7BEED9C6C3F3A079DBF0E933CBF3354B1BFCA85C63FB2A8C83FC95BF73F4222E8BED813793E1BAA8A3F','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(6,'number',6.36514168294812776593e-01,2.0,X'0000000000000000000000000077AEBF35EA4FBF9F9EDABCF26790BD1E0E463F5D49D2BFD675443DB799EB3F5002D83EBF79B2BF459E2A3FDC512CBF','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(7,'number',6.36514168294812776593e-01,2.0,X'00000000000000000000000087EE433F6521673F08CA4B3F9FB516BE97878BBED6298BBF66A0E7BF340B153F20E0173FE56795BD771E1D3E5A42C1BD','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(8,'number',6.36514168294812776593e-01,2.0,X'00000000000000000000000040DCC9BE567B3ABF6B1C42BE3AF32BBF93CF073E05C342C0BA63C2BE5F6611C0BE696A3F8177633E0B8002BC74E90EBE','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(9,'number',6.36514168294812776593e-01,2.0,X'000000000000000000000000EFDD8B3F5527F5BFDEA707BFE3BCCEBF1AB1C8BFC5B470BFF648F33E17BE173FF621D53FCE09C0BE0384F83EE9BD013E','user:zoë','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(10,'number',-1.0,0.0,X'000000000000000000000000FB41893FE41418BF87F7233F00811DBFD6B4BA3E72609EBFD162F5BE8350D43EC7C8843F9F706C3F95E38EBFA4332D3F','operator','',NULL,NULL,1);
INSERT INTO "vectors" VALUES(11,'number',-1.0,2.0,X'000000000000000000000000785CEEBEFCA7A1BF032433BDC7FC43BDA01C893FD64BC5BE9D1A3EBD56E6F6BF0A6275BE7AAF21BDF70CC03F4393FBBF','operator','',NULL,NULL,2);
INSERT INTO "vectors" VALUES(12,'number',6.36514168294812776593e-01,2.0,X'000000000000000000000000723B62BE9A3C73BEB65516C087FB4F3DC652C23FF73D1940088580BE3BE9353FDC8D873FC974C0BFFB2EB03F9C89A9BF','operator','','wrong',NULL,3);
CREATE INDEX held ON vectors (held, position) WHERE held IS NOT NULL;
CREATE INDEX by_task ON vectors (task, rank);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',12);
COMMIT;
