PRAGMA application_id = 1383027525;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT PRIMARY KEY, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut', names TEXT NOT NULL DEFAULT '{}');
INSERT INTO "embedder" VALUES('api:mock',15,'','whole','{}');
CREATE TABLE experiences (position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(4,'b92f78de9507cbbad7df','{"id":"b92f78de9507cbbad7df","question":"Which drink is number 3?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is B.","answer":"B","votes":{"B":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["3e5232cb319d9ca47c9c"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"B","votes":{"B":2},"rationale":"Path 1.\nThe answer is B.","shown":["3e5232cb319d9ca47c9c"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(5,'1488279fe7b0232139f0','{"id":"1488279fe7b0232139f0","question":"Which drink is number 4?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is A.","answer":"A","votes":{"A":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["b92f78de9507cbbad7df"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"A","votes":{"A":2},"rationale":"Path 1.\nThe answer is A.","shown":["b92f78de9507cbbad7df"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(6,'2c606c940d13cecf709e','{"id":"2c606c940d13cecf709e","question":"Which drink is number 5?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is B.","answer":"B","votes":{"B":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["060048c8c53ddd3c5725"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"B","votes":{"B":2},"rationale":"Path 1.\nThe answer is B.","shown":["060048c8c53ddd3c5725"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(7,'0d0798d3b1125b4ef8b8','{"id":"0d0798d3b1125b4ef8b8","question":"Which drink is number 6?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is A.","answer":"A","votes":{"A":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["d6b3177e71c97598ca27"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"A","votes":{"A":2},"rationale":"Path 1.\nThe answer is A.","shown":["d6b3177e71c97598ca27"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(8,'e97083a4d8fa9e52d4e5','{"id":"e97083a4d8fa9e52d4e5","question":"Which drink is number 7?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is B.","answer":"B","votes":{"B":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["0d0798d3b1125b4ef8b8"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"B","votes":{"B":2},"rationale":"Path 1.\nThe answer is B.","shown":["0d0798d3b1125b4ef8b8"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(9,'b04183489dffa774e58227333c16a499301531d3a18b1ae70417','{"id":"b04183489dffa774e582","question":"Which drink is number 8?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is A.","answer":"A","votes":{"A":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":["060048c8c53ddd3c5725","b92f78de9507cbbad7df"],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"A","votes":{"A":2},"rationale":"Path 1.\nThe answer is A.","shown":["060048c8c53ddd3c5725","b92f78de9507cbbad7df"],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(10,'060048c8c53ddd3c5725','{"id":"060048c8c53ddd3c5725","question":"Which drink is number 0?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"","answer":"C","votes":{"A":2},"uncertainty":0.0,"complexity":0.0,"model":"user","shown":[],"verified":true,"wrong":["A"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"A","votes":{"A":2},"rationale":"Path 1.\nThe answer is A.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"C","judged":"A","reason":"volunteered","time":"2027-01-02T02:52:21.787141+00:00","chance":null,"scope":null}],"queued":null}');
INSERT INTO "experiences" VALUES(11,'3e5232cb319d9ca47c9c','{"id":"3e5232cb319d9ca47c9c","question":"Which drink is number 1?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is B.","answer":"B","votes":{"B":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"B","votes":{"B":2},"rationale":"Path 1.\nThe answer is B.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"B","judged":"B","reason":"volunteered","time":"2027-01-02T02:52:21.788580+00:00","chance":null,"scope":null}],"queued":null}');
INSERT INTO "experiences" VALUES(12,'d6b3177e71c97598ca27','{"id":"d6b3177e71c97598ca27","question":"Which drink is number 2?","choices":["tea","café","milk"],"answer_type":"choice","rationale":"Path 1.\nThe answer is A.","answer":"A","votes":{"A":2},"uncertainty":0.0,"complexity":2.0,"model":"mock","shown":[],"verified":false,"wrong":["A"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"A","votes":{"A":2},"rationale":"Path 1.\nThe answer is A.","shown":[],"tokens":120,"probabilities":null,"prompt":null,"settings":null,"forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":null,"judged":"A","reason":"volunteered","time":"2027-01-02T02:52:21.789613+00:00","chance":null,"scope":null}],"queued":null}');
CREATE TABLE probes (
            number BIGINT PRIMARY KEY,
            model TEXT NOT NULL,
            owner TEXT NOT NULL,
            id TEXT NOT NULL,
            gap DOUBLE PRECISION NOT NULL,
            hides INTEGER NOT NULL);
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
INSERT INTO "vectors" VALUES(4,'choice',6.36514168294812776593e-01,2.0,X'000000000000000000000000156DCA3E90EC09BF496C7C3DEA2FF73DFB029B3F1DBBD53E811EA1BF3047003FB0FDE0BF900E443F7A6DDE3FCE0920BF','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(5,'choice',6.36514168294812776593e-01,2.0,X'000000000000000000000000ED92AC3FAE20CEBD021820C0F1F11DBD7BD29F3EE0DBD0BF13628CBF64847D3F9EDA9BBFA61C3740B72C9FBEEFFB063F','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(6,'choice',6.36514168294812776593e-01,2.0,X'000000000000000000000000976CDC3E9CF5A23E900D9F3FBC698BBE498EFE3E2D5888BEE0219F3FC40304BF1A5D793E31BCCF3ED033E3BF4BA9BE3F','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(7,'choice',6.36514168294812776593e-01,2.0,X'000000000000000000000000D8DDA23F7E8AA93E221BA1BD561723BF18EB8FBEB84A5A3D0389873FA6BCDCBEAABDD23F414308C0561D963F92B7DC3F','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(8,'choice',6.36514168294812776593e-01,2.0,X'00000000000000000000000044F2204084972ABF119AC63E612D96BFAC0A263F55FBAC3E585585BF241BE5BCCBAF2D3F6DDB63BF1538DA3FFC64A63F','operator','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(9,'choice',6.36514168294812776593e-01,2.0,X'00000000000000000000000081CCAB3F8968AABE66ADB23EB8702DBF07F3CCBF57CA3E3E413CFFBD75AF14BF770A9EBFAF78503F93D6A53F421172BF','user:zoë','',NULL,NULL,NULL);
INSERT INTO "vectors" VALUES(10,'choice',-1.0,0.0,X'00000000000000000000000015153E3E930C3F3E20A4443F3EDA9ABE27B323BF3BAE8ABF4C940D3FED3536C0658D8D3DC1CFAD3F04D96E3DC5DD21BE','operator','',NULL,NULL,1);
INSERT INTO "vectors" VALUES(11,'choice',-1.0,2.0,X'0000000000000000000000001D333C3F19CADE3E16A12B3FF1D52C40677D883F0B4E8CBF10BF31BF4266103D0D8533BD4A3DD53E8102B13F83E40FBE','operator','',NULL,NULL,2);
INSERT INTO "vectors" VALUES(12,'choice',6.36514168294812776593e-01,2.0,X'0000000000000000000000003549B2BD4D30893E432CB0BE5EC9BABEDC9F95BF1028AB3F35FB2B3F4BA6953E2D50563C015D72BF0ABAA33E16D3953F','operator','','wrong',NULL,3);
CREATE INDEX held ON vectors (held, position) WHERE held IS NOT NULL;
CREATE INDEX by_task ON vectors (task, rank);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',12);
COMMIT;
