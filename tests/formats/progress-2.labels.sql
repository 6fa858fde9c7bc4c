-- A labelling run's journal of format 2. Every later release must open it, so this file never changes.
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
INSERT INTO "lines" VALUES(1,'0 95ce46383eb0373588dd60e6c3aa0c35','{"question": "about refund 0", "answer": "refund", "confidence": 1.0, "votes": {"refund": 3}, "answer_type": "label", "rationale": null, "uncertainty": 0.0, "complexity": 1.0, "unreadable": 0, "dropped": 0, "cut_off": 0, "abstained": false, "rejected": false, "experience_id": "8d4e13993409d2df5151", "demonstrations": [], "usage": {"prompt_tokens": 84, "completion_tokens": 6, "estimated": true}, "format_version": 1, "source": "model"}
','{"id": "8d4e13993409d2df5151", "question": "about refund 0", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:knowing", "shown": [], "verified": false, "owner": "operator", "task": "labels:298dae0c", "held": null, "wrong": []}',5.62335144618808291383e-01,X'000000410000000000000000E8D19BBFE256403F56FEBEBE2DBD843E902DA23FF050B0BEC2809FBFD99053BFD50158BF8110883E70135CBF49B8573F',NULL);
INSERT INTO "lines" VALUES(2,'1 4964e52f4aa0a2e9945cc8ccd8d8a211','{"question": "about lost card 1", "answer": "lost card", "confidence": 1.0, "votes": {"lost card": 3}, "answer_type": "label", "rationale": null, "uncertainty": 0.0, "complexity": 1.0, "unreadable": 0, "dropped": 0, "cut_off": 0, "abstained": false, "rejected": false, "experience_id": "869b240ae6c21908bf77", "demonstrations": [], "usage": {"prompt_tokens": 87, "completion_tokens": 9, "estimated": true}, "format_version": 1, "source": "model"}
','{"id": "869b240ae6c21908bf77", "question": "about lost card 1", "choices": null, "answer_type": "label", "rationale": "", "answer": "lost card", "votes": {"lost card": 3}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:knowing", "shown": [], "verified": false, "owner": "operator", "task": "labels:298dae0c", "held": null, "wrong": []}',5.62335144618808291383e-01,X'000000000000004100000000530B82BF14ED85BFDB7DAEBF1C0E48BFC6251B3F7DFD96BF6BB7283F4ABB02BF3D483F3DF93500C0CA541D3D287A50BF',NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('sheet','null');
INSERT INTO "notes" VALUES('begun','{"settings": {"method": "auto", "k": 8, "paths": 20, "threshold": 0.57, "stop_at": 0.9, "temperature": 1.0, "top_p": null, "top_k": null, "min_p": null, "max_tokens": 512, "thinking": null, "extra": null, "instructions": "Route.", "task": null, "labels": ["refund", "lost card", "top up"], "none_label": null, "skip_at": null, "schema": null, "vote_on": null, "explain": null, "answer_cue": null, "yes_word": null, "no_word": null, "seed": null, "min_confidence": null, "learn": true, "max_size": null, "max_demonstration_tokens": 600}, "model": {"name": "function:knowing", "version": 1, "settings": {}, "code": "6428f4bca3ff8891e562057eeaf9e0a5"}, "embedder": "function:by_topic", "pool": null, "evidence": false, "examples": null, "verify": null, "extractor": null, "parts": {"selector": {"name": "rose.NearAndSure", "version": 1, "settings": {"k": 8, "threshold": 0.57, "most": 5, "least_similarity": 0.3, "only_verified": true}}, "template": {"name": "rose.BareAnswers", "version": 1, "settings": {}}, "reasoner": {"name": "rose.Chain", "version": 1, "settings": {"paths": 20, "stop_at": 0.9}}, "keep": {"name": "rose.SoundPath", "version": 1, "settings": {}}, "store": {"name": "rose.StoreSure", "version": 1, "settings": {"threshold": 0.57}}, "guard": {"name": "rose.AgreementGuard", "version": 1, "settings": {"share": 0.1}}}}');
COMMIT;
