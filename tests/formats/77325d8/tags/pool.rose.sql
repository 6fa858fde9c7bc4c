PRAGMA application_id = 1383027525;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE embedder (name TEXT PRIMARY KEY, dimensions INTEGER NOT NULL, prefix TEXT NOT NULL DEFAULT '', long_text TEXT NOT NULL DEFAULT 'cut', names TEXT NOT NULL DEFAULT '{}');
INSERT INTO "embedder" VALUES('api:mock',15,'','whole','{"tags:298dae0c+44616a7e": {"87598c334c1ffe497a57dca9967e6fe6": "AAAAAAAAAAAAAAAAuFdhvqYjVr+IC1M/9JUSv1Q8Pb+gJay/FC6sv0VkTT/BP+q/GljAPmN1Bj9otRQ+", "6ebe5bdb20f8ac6664c178723f94f728": "AAAAAAAAAAAAAAAAMs3PvmMEHD3iZvM/IkP8vsqXfb+b1d++pN47PyunNz8wg+u/fh1lP9xACT8z1VC/", "4a664ea28094ec7ab245ca89ddbe2ae5": "AAAAAAAAAAAAAAAArf4iPbY4RD9v9F0/wUwAv/m2O79XAhQ/v1nFv7O0hz4WTME/CsC4v3TllL9Fjw0/"}}');
CREATE TABLE experiences (position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, fields TEXT NOT NULL);
INSERT INTO "experiences" VALUES(17,'62955b1e4cf64b5fb9a46cd59795225f84ed049a0ac427a76856','{"id":"62955b1e4cf64b5fb9a4","question":"about top up 8 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"refund\", \"top up\"]","votes":{"[\"refund\", \"top up\"]":1},"uncertainty":0.2555,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"refund\", \"top up\"]","votes":{"[\"refund\", \"top up\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":null}');
INSERT INTO "experiences" VALUES(18,'51e705222806ede437e3e94c7f56ab8428738e915245390ff97b','{"id":"51e705222806ede437e3","question":"about refund 0 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"lost card\", \"top up\"]","votes":{"[\"refund\"]":1},"uncertainty":0.0,"complexity":0.0,"model":"user","shown":[],"verified":true,"wrong":["[\"refund\"]"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"refund\"]","votes":{"[\"refund\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"[\"lost card\", \"top up\"]","judged":"[\"refund\"]","reason":"volunteered","time":"2027-01-02T02:52:29.548515+00:00","chance":null,"scope":["refund","lost card","top up"]}],"queued":null}');
INSERT INTO "experiences" VALUES(19,'9f67bdd5dfd3540f161ae94c7f56ab8428738e915245390ff97b','{"id":"9f67bdd5dfd3540f161a","question":"about lost card 1 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"lost card\", \"refund\"]","votes":{"[\"lost card\", \"refund\"]":1},"uncertainty":0.0,"complexity":1.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"lost card\", \"refund\"]","votes":{"[\"lost card\", \"refund\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"[\"lost card\", \"refund\"]","judged":"[\"lost card\", \"refund\"]","reason":"volunteered","time":"2027-01-02T02:52:29.549928+00:00","chance":null,"scope":["refund","lost card","top up"]}],"queued":null}');
INSERT INTO "experiences" VALUES(23,'49bb16fbff549aa5669de94c7f56ab8428738e915245390ff97b','{"id":"49bb16fbff549aa5669d","question":"about lost card 4 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"lost card\", \"refund\"]","votes":{"[\"lost card\", \"refund\"]":1},"uncertainty":0.2092,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"lost card\", \"refund\"]","votes":{"[\"lost card\", \"refund\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":0,"chance":0.0,"shown":null,"sheet":"","oldest":"","newest":""}}');
INSERT INTO "experiences" VALUES(24,'45024728c86f7716adbde94c7f56ab8428738e915245390ff97b','{"id":"45024728c86f7716adbd","question":"about lost card 7 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"lost card\", \"refund\"]","votes":{"[\"lost card\", \"refund\"]":1},"uncertainty":0.6516,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"lost card\", \"refund\"]","votes":{"[\"lost card\", \"refund\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":2,"chance":0.25,"shown":null,"sheet":"","oldest":"51e705222806ede437e3","newest":"45024728c86f7716adbd"}}');
INSERT INTO "experiences" VALUES(25,'e5f64ecedd6c40939c22e94c7f56ab8428738e915245390ff97b','{"id":"e5f64ecedd6c40939c22","question":"about top up 2 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"top up\"]","votes":{"[\"refund\", \"top up\"]":1},"uncertainty":0.0,"complexity":1.0,"model":"mock","shown":[],"verified":true,"wrong":["[\"refund\", \"top up\"]"],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"refund\", \"top up\"]","votes":{"[\"refund\", \"top up\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":null,"judged":"[\"refund\", \"top up\"]","reason":"volunteered","time":"2027-01-02T02:52:29.551301+00:00","chance":null,"scope":null},{"answer":"[\"top up\"]","judged":"[\"top up\"]","reason":"queued","time":"2027-01-02T02:52:29.561322+00:00","chance":null,"scope":["refund","lost card","top up"]}],"queued":{"turn":0,"chance":0.0,"shown":null,"sheet":"","oldest":"","newest":""}}');
INSERT INTO "experiences" VALUES(26,'a09cbb1d689a39f1416ce94c7f56ab8428738e915245390ff97b','{"id":"a09cbb1d689a39f1416c","question":"about top up 5 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"refund\", \"top up\"]","votes":{"[\"refund\", \"top up\"]":1},"uncertainty":0.0,"complexity":1.0,"model":"mock","shown":[],"verified":true,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"refund\", \"top up\"]","votes":{"[\"refund\", \"top up\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[{"answer":"[\"refund\", \"top up\"]","judged":"[\"refund\", \"top up\"]","reason":"audit","time":"2027-01-02T02:52:29.562858+00:00","chance":0.2,"scope":["refund","lost card","top up"]}],"queued":{"turn":1,"chance":0.2,"shown":null,"sheet":"","oldest":"51e705222806ede437e3","newest":"45024728c86f7716adbd"}}');
INSERT INTO "experiences" VALUES(27,'53c635d109ed804768d2e94c7f56ab8428738e915245390ff97b','{"id":"53c635d109ed804768d2","question":"about refund 6 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"refund\"]","votes":{"[\"refund\"]":1},"uncertainty":0.151,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"refund\"]","votes":{"[\"refund\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":0,"chance":0.0,"shown":null,"sheet":"","oldest":"","newest":""}}');
INSERT INTO "experiences" VALUES(28,'272f21dedda090af1a3fe94c7f56ab8428738e915245390ff97b','{"id":"272f21dedda090af1a3f","question":"about refund 3 and more","choices":null,"answer_type":"tags","rationale":"","answer":"[\"refund\"]","votes":{"[\"refund\"]":1},"uncertainty":0.1697,"complexity":1.0,"model":"mock","shown":[],"verified":false,"wrong":[],"evidence":[{"model":"mock","identity":"80d79960afdde81d","answer":"[\"refund\"]","votes":{"[\"refund\"]":1},"rationale":"","shown":[],"tokens":110,"probabilities":null,"prompt":"9e991194:4cf3c5ac","settings":"328e7fce","forecast":null,"calls":1,"second_look":null,"strong":null}],"reviews":[],"queued":{"turn":3,"chance":0.3333333333333333,"shown":null,"sheet":"","oldest":"51e705222806ede437e3","newest":"45024728c86f7716adbd"}}');
CREATE TABLE probes (
            number BIGINT PRIMARY KEY,
            model TEXT NOT NULL,
            owner TEXT NOT NULL,
            id TEXT NOT NULL,
            gap DOUBLE PRECISION NOT NULL,
            hides INTEGER NOT NULL);
CREATE TABLE removals (number INTEGER PRIMARY KEY, position INTEGER NOT NULL);
INSERT INTO "removals" VALUES(1,4);
INSERT INTO "removals" VALUES(2,8);
INSERT INTO "removals" VALUES(3,5);
INSERT INTO "removals" VALUES(4,1);
INSERT INTO "removals" VALUES(5,7);
INSERT INTO "removals" VALUES(6,2);
INSERT INTO "removals" VALUES(7,6);
INSERT INTO "removals" VALUES(8,3);
INSERT INTO "removals" VALUES(9,9);
INSERT INTO "removals" VALUES(10,10);
INSERT INTO "removals" VALUES(11,11);
INSERT INTO "removals" VALUES(12,16);
INSERT INTO "removals" VALUES(13,13);
INSERT INTO "removals" VALUES(14,14);
INSERT INTO "removals" VALUES(15,20);
INSERT INTO "removals" VALUES(16,21);
INSERT INTO "removals" VALUES(17,22);
INSERT INTO "removals" VALUES(18,12);
INSERT INTO "removals" VALUES(19,15);
CREATE TABLE sheets (
            name TEXT PRIMARY KEY,
            task TEXT NOT NULL,
            number BIGINT NOT NULL,
            position BIGINT NOT NULL,
            origin TEXT NOT NULL,
            unanswered TEXT NOT NULL,
            counts TEXT NOT NULL);
INSERT INTO "sheets" VALUES('finished.csv','tags:298dae0c+44616a7e',1,16,'{"name": "mock", "model": "80d79960afdde81d", "settings": "328e7fce", "wording": "9e991194"}','[]','{"51e705222806ede437e3": 1, "9f67bdd5dfd3540f161a": 1, "e5f64ecedd6c40939c22": 1, "272f21dedda090af1a3f": 1, "49bb16fbff549aa5669d": 1, "a09cbb1d689a39f1416c": 1, "53c635d109ed804768d2": 1, "45024728c86f7716adbd": 1}');
CREATE TABLE spare_vectors (id TEXT PRIMARY KEY, vector TEXT NOT NULL);
CREATE TABLE tasks (
            id TEXT PRIMARY KEY, settings TEXT NOT NULL, declared INTEGER NOT NULL, answer_type TEXT, notes TEXT NOT NULL DEFAULT '{}');
INSERT INTO "tasks" VALUES('tags:298dae0c+44616a7e','{"multi_label": true, "labels": ["refund", "lost card", "top up"], "instructions": "Tag."}',1,'tags','{"label_sets": {"4cf3c5ac": {"refund": "", "lost card": "", "top up": ""}}, "older_settings": {"80d79960afdde81d": "328e7fce:9e991194:4cf3c5ac"}, "sheets": ["finished.csv"]}');
CREATE TABLE vectors (
        position INTEGER PRIMARY KEY,
        answer_type TEXT NOT NULL,
        rank DOUBLE PRECISION NOT NULL,
        complexity DOUBLE PRECISION NOT NULL,
        embedding BLOB NOT NULL, owner TEXT NOT NULL DEFAULT 'unknown', task TEXT NOT NULL DEFAULT '', held TEXT, label TEXT, arrival BIGINT);
INSERT INTO "vectors" VALUES(17,'tags',0.2555,1.0,X'00000000000000000000004171085BBFDE4B7BBD7747A63F738CA73F87DC2F3F7B74ACBD4148F6BE869836BEDEEAD73ECC1B67BFEBC7AA3FA47C53BF','user:zoë','tags:298dae0c+44616a7e',NULL,'["refund", "top up"]',NULL);
INSERT INTO "vectors" VALUES(18,'tags',-1.0,0.0,X'0000004100000000000000001D40973E5359D63EB8EA6B3F3DF8893F82A2C8BEF988933FA5CC3DBEE0AB47BFCE83C43D796A303F53B3BEBE04F07EBF','operator','tags:298dae0c+44616a7e',NULL,'["lost card", "top up"]',1);
INSERT INTO "vectors" VALUES(19,'tags',-1.0,1.0,X'000000000000004100000000E06BC13F46AC74BFBF729E3E0862A23F115939C083A325C029288DBFF87EE7BED02DDA3FC7CD243F2D6C0A3E0FC199BF','operator','tags:298dae0c+44616a7e',NULL,'["lost card", "refund"]',2);
INSERT INTO "vectors" VALUES(23,'tags',0.2092,1.0,X'000000000000004100000000A2F3ADBDADCADD3E8435433E0274BC3FAEB0AEBE6F93EABE9AD300BF8C931F3EDD74E8BE4D5D4E3E38AA00C0A13A0B3F','operator','tags:298dae0c+44616a7e',NULL,'["lost card", "refund"]',5);
INSERT INTO "vectors" VALUES(24,'tags',0.6516,1.0,X'000000000000004100000000BFC5EDBE0C03953F695C0DBFC3F020BF4357CEBF02E9CE3F88C5753FAB8B813F03DB353E19F7DEBF60B0D5BF505AF03C','operator','tags:298dae0c+44616a7e',NULL,'["lost card", "refund"]',8);
INSERT INTO "vectors" VALUES(25,'tags',-1.0,1.0,X'000000000000000000000041CED3913FEBB6B03F27A2403FF60D25C002B3A7BEF599283FFF0A93BF44C5AF3F4204B4BEB69BB5BC7075FBBE0947213F','operator','tags:298dae0c+44616a7e',NULL,'["top up"]',3);
INSERT INTO "vectors" VALUES(26,'tags',-1.0,1.0,X'00000000000000000000004117F7D5BF3558EC3ED1DD8C3FD222CFBEB562503F973712BF683280BE7995BD3E6ABF113F370E3E3E3BA045BFAB5FA53F','operator','tags:298dae0c+44616a7e',NULL,'["refund", "top up"]',6);
INSERT INTO "vectors" VALUES(27,'tags',0.151,1.0,X'0000004100000000000000007B238F3F8C7F0A3F2DBFBCBEC07B1DBFEE1F44BF66C892BF4324B4BFDDAD68BF898212BF1F56A2BF462515C0C492BC3F','operator','tags:298dae0c+44616a7e',NULL,'["refund"]',7);
INSERT INTO "vectors" VALUES(28,'tags',0.1697,1.0,X'0000004100000000000000000C774B3E4043703F6E9FF13E98E609BF1963DA3F40B5093F36F7D0BF4E1E713F563B0D3F8D61353F07DF083FC85DB33E','operator','tags:298dae0c+44616a7e',NULL,'["refund"]',4);
CREATE INDEX held ON vectors (held, position) WHERE held IS NOT NULL;
CREATE INDEX by_task ON vectors (task, rank);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('experiences',28);
COMMIT;
