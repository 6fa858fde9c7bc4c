-- A run's journal of format 4. Every later release must open it, so this file never changes.
PRAGMA application_id = 1383027538;
PRAGMA user_version = 4;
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
INSERT INTO "lines" VALUES(1,'5 d8b44afd9d9e902bf24b28a7198c2c0c',X'A338C60DF42C2D4D2D6914E9469646A3F14EE5788747187A3D63640E0E17A4AAC8D004984200',X'1B2D4E468B139A152700',0.0,NULL,NULL);
INSERT INTO "lines" VALUES(2,'0 95ce46383eb0373588dd60e6c3aa0c35',X'C316E390E248C10035C6A185147A8C1BE8595A9A1BA1443ABC38A338D28D0C8D0730DE2D524C520D8D2D2D8D4D0C2C538C52D24C0D4D0D0775BC23A20833DE91EA186884A1D73386663A0AA8758DA13130850000',X'831527162926A986C69696C626069629462969A686A686D88B134861A56040ADE2045AF8A1241B7881385A9C101D4A83B0380100',0.0,NULL,NULL);
INSERT INTO "lines" VALUES(3,'4 eb5d6c7cfc61d01ba737d997a915242e',X'C316E3F00248C10435D21125137ABC1BE8595A9A99A1443D72314671EC1B990E60FC1B98245B245B189BA6589A269A24271A1B5AA6259115FFE638E2DF98CAF18F124F984900B58281461C4A256368090E1AA45AC9D004985800',X'8315270626C916C916C6A62996A68926C989C686966949D88B1378F1A46042AD120551E2A1241EE48270B45C2131AC882C5D8C0DE857BA0000',0.0,NULL,NULL);
INSERT INTO "lines" VALUES(4,'1 4964e52f4aa0a2e9945cc8ccd8d8a211',X'C316E3F00248C11035D21125137ABC1BE8595A189822473D85F16D686069811EE506F48B720B33CB24231383C454B36423434B038BA434737372A2DC00478C1BA0C538D821C44439D0FEA24AEC318B5A6F40E303B96A313430D45140AD4D2C4D80690000',NULL,NULL,NULL,NULL);
INSERT INTO "lines" VALUES(5,'2 22d954feeddabe256358738f288d6c71',X'C313E34644C5B8819EA599A51972A45318D386A6E6E8716D40BFB84E4E4CB3484EB33033304D324F36374AB53432232BAE0D7044B5015A54831D424C5C03ED2FAA2410A5F0B840AE500CCD4005085AA562686C068C7C00',NULL,NULL,NULL,NULL);
INSERT INTO "lines" VALUES(6,'3 9660537513290964244e127c9a5b4219',X'C316E390E248C11835C6A185147A8C1BE8599A9B1B22473A85316D68648A1ED706748C6BE3544B73A3B424733360964E31493330314E2427AE0D7044B5015A54831D424C5C03ED2FAAC41EA548D507342E906B0C4878A2552A860626C0C80700',NULL,NULL,NULL,NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('sheet','null');
INSERT INTO "notes" VALUES('setup','{"models": {"function:knowing": {"name": "function:knowing", "version": 1, "settings": {}, "code": "6428f4bca3ff8891e562057eeaf9e0a5"}}, "embedder": "function:by_topic", "pool": null, "defaults": {"function:knowing": {"auto": {"method": "auto", "k": 8, "paths": null, "threshold": 0.57, "stop_at": 0.9, "instructions": null, "task": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "labels": ["refund", "lost card", "top up"], "none_label": null, "multi_label": null, "schema": null, "vote_on": null, "skip_at": null, "learn": true, "max_size": null, "seed": 0, "min_confidence": null, "max_demonstration_tokens": 600, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null}}}, "details": {"evidence": false, "examples": null, "verify": null, "extractor": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": null, "least_similarity": 0.3, "only_verified": null}}, "template": {"name": "rose.WorkedExamples", "version": 2, "settings": {"trigger": "Let''s think step by step.", "one_line": false}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 20, "stop_at": 0.9, "one_path": true}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}, "task_id": null}}');
INSERT INTO "notes" VALUES('max_calls','3');
INSERT INTO "notes" VALUES('labels','"4cf3c5ac"');
INSERT INTO "notes" VALUES('dictionary','"\"refund\": 0.00\"lost card\": 0.00\"top up\": 0.00{\"id\": \"f2de9f14886b0ed3cde5\", \"question\": \"about top up 5\", \"choices\": null, \"answer_type\": \"label\", \"rationale\": \"\", \"answer\": \"top up\", \"votes\": {\"top up\": 1}, \"uncertainty\": 0.0, \"complexity\": 1.0, \"model\": \"function:knowing\", \"shown\": [], \"verified\": false, \"owner\": \"operator\", \"task\": \"labels:298dae0c\", \"held\": null, \"wrong\": [], \"evidence\": [{\"model\": \"function:knowing\", \"identity\": \"0c1e5309fddd8178\", \"answer\": \"top up\", \"votes\": {\"top up\": 1}, \"rationale\": \"\", \"shown\": [], \"tokens\": 28, \"probabilities\": null, \"prompt\": \"ac4afd67:4cf3c5ac\", \"forecast\": null}], \"reviews\": [], \"queued\": null}{\"question\": \"about top up 5\", \"answer\": \"top up\", \"confidence\": 1.0, \"votes\": {\"top up\": 1}, \"answer_type\": \"label\", \"rationale\": null, \"uncertainty\": 0.0, \"complexity\": 1.0, \"unreadable\": 0, \"dropped\": 0, \"cut_off\": 0, \"abstained\": false, \"rejected\": false, \"experience_id\": \"f2de9f14886b0ed3cde5\", \"demonstrations\": [], \"usage\": {\"prompt_tokens\": 26, \"completion_tokens\": 2, \"estimated\": true}, \"format_version\": 1, \"source\": \"model\", \"model_answer\": \"top up\", \"probabilities\": {\"top up\": 1.0}}\n"');
INSERT INTO "notes" VALUES('audit','null');
INSERT INTO "notes" VALUES('round','[]');
INSERT INTO "notes" VALUES('decided','true');
INSERT INTO "notes" VALUES('input','null');
COMMIT;
