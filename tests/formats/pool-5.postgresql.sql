-- A pool of format 5 in PostgreSQL. Every later release must open it, so this file never changes.
CREATE TABLE public.rose_embedder (
    name text NOT NULL,
    dimensions integer NOT NULL,
    prefix text DEFAULT ''::text NOT NULL,
    long_text text DEFAULT 'cut'::text NOT NULL,
    names text DEFAULT '{}'::text NOT NULL
);
CREATE TABLE public.rose_experiences (
    "position" bigint NOT NULL,
    id text NOT NULL,
    fields text NOT NULL
);
ALTER TABLE public.rose_experiences ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.rose_experiences_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.rose_format (
    version integer NOT NULL
);
CREATE TABLE public.rose_probes (
    number bigint NOT NULL,
    model text NOT NULL,
    owner text NOT NULL,
    id text NOT NULL,
    gap double precision NOT NULL,
    hides integer NOT NULL
);
CREATE TABLE public.rose_removals (
    number bigint NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.rose_tasks (
    id text NOT NULL,
    settings text NOT NULL,
    declared integer NOT NULL,
    answer_type text,
    notes text DEFAULT '{}'::text NOT NULL
);
CREATE TABLE public.rose_vectors (
    "position" bigint NOT NULL,
    answer_type text NOT NULL,
    rank double precision NOT NULL,
    complexity double precision NOT NULL,
    embedding bytea NOT NULL,
    owner text DEFAULT 'unknown'::text NOT NULL,
    task text DEFAULT ''::text NOT NULL,
    held text,
    label text
);
INSERT INTO public.rose_embedder VALUES ('function:by_topic', 15, '', 'whole', '{"labels:298dae0c+f751ff9e": {"290af3fbafb43a685ca51141a131a99e": "AAAAAAAAAAAAAAAAoMhZv2A+gb+nta2/WRmLvlSHlD7eOQtA3SM8PT7WJL4gpu2+0ELzPkzJJMAHg7K+", "6ebe5bdb20f8ac6664c178723f94f728": "AAAAAAAAAAAAAAAAMs3PvmMEHD3iZvM/IkP8vsqXfb+b1d++pN47PyunNz8wg+u/fh1lP9xACT8z1VC/", "4a664ea28094ec7ab245ca89ddbe2ae5": "AAAAAAAAAAAAAAAArf4iPbY4RD9v9F0/wUwAv/m2O79XAhQ/v1nFv7O0hz4WTME/CsC4v3TllL9Fjw0/"}}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (7, '8e39233984bd550a96e9176a876ac18742f3ce4b4ebbeeecda09', '{"id": "8e39233984bd550a96e9", "question": "about refund zoë", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.5987, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 34, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": null}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (11, 'f3e972fb76817d4f043af65113c3402346f99c18f3e8b12af32c', '{"id": "f3e972fb76817d4f043a", "question": "about refund 3", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": true, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [{"answer": "refund", "judged": "refund", "reason": "audit", "time": "2026-12-31T15:33:21.773039+00:00", "chance": 0.16666666666666666}], "queued": {"turn": 1, "chance": 0.16666666666666666}}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (12, '869b240ae6c21908bf77f65113c3402346f99c18f3e8b12af32c', '{"id": "869b240ae6c21908bf77", "question": "about lost card 1", "choices": null, "answer_type": "label", "rationale": "", "answer": "lost card", "votes": {"refund": 1}, "uncertainty": 0.0, "complexity": 0.0, "model": "user", "shown": [], "verified": true, "wrong": ["refund"], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 34, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [{"answer": "lost card", "judged": "refund", "reason": "queued", "time": "2026-12-31T15:33:21.777281+00:00", "chance": null}], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (13, '8d4e13993409d2df5151f65113c3402346f99c18f3e8b12af32c', '{"id": "8d4e13993409d2df5151", "question": "about refund 0", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": true, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [{"answer": "refund", "judged": "refund", "reason": "queued", "time": "2026-12-31T15:33:21.781001+00:00", "chance": null}], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (14, '04c8c835d95a4ca319fbf65113c3402346f99c18f3e8b12af32c', '{"id": "04c8c835d95a4ca319fb", "question": "about lost card 4", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.8642, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 34, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (15, 'caf8cf8605b7c72e9265f65113c3402346f99c18f3e8b12af32c', '{"id": "caf8cf8605b7c72e9265", "question": "about top up 2", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.8642, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": {"turn": 0, "chance": 0.0}}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (16, 'f2de9f14886b0ed3cde5f65113c3402346f99c18f3e8b12af32c', '{"id": "f2de9f14886b0ed3cde5", "question": "about top up 5", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 1}, "uncertainty": 0.8642, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": [], "evidence": [{"model": "function:<lambda>", "identity": "b663b950d9824aa9", "answer": "refund", "votes": {"refund": 1}, "rationale": "", "shown": [], "tokens": 33, "probabilities": {"refund": 0.75, "top up": 0.25}, "prompt": "7706b28c:6fdadc92", "forecast": null}], "reviews": [], "queued": {"turn": 2, "chance": 0.3333333333333333}}');
INSERT INTO public.rose_format VALUES (5);
INSERT INTO public.rose_removals VALUES (1, 2);
INSERT INTO public.rose_removals VALUES (2, 1);
INSERT INTO public.rose_removals VALUES (3, 4);
INSERT INTO public.rose_removals VALUES (4, 10);
INSERT INTO public.rose_removals VALUES (5, 8);
INSERT INTO public.rose_removals VALUES (6, 9);
INSERT INTO public.rose_removals VALUES (7, 5);
INSERT INTO public.rose_removals VALUES (8, 3);
INSERT INTO public.rose_removals VALUES (9, 6);
INSERT INTO public.rose_tasks VALUES ('labels:298dae0c+f751ff9e', '{"labels": {"refund": "money back", "lost card": "", "top up": ""}, "instructions": "Route."}', 1, 'label', '{"label_sets": {"6fdadc92": {"refund": "money back", "lost card": "", "top up": ""}}, "sheets": []}');
INSERT INTO public.rose_vectors VALUES (7, 'label', 0.5987, 1, '\x000000410000000000000000fd7cafbd8d7b8dbf2d41883fea93ab3fea45903e175ecfbe922c2c3ff6c61b3f4d0cbd3f285c4c3e85ff203f592b37bf', 'user:zoë', 'labels:298dae0c+f751ff9e', 'review', 'refund');
INSERT INTO public.rose_vectors VALUES (11, 'label', -1, 1, '\x000000410000000000000000bb06fdbebfaf453f2214c53bcb545f3f93442c3cb8dda1beed3b9e3f63b7c53f20d814c010aab3bfbf83863fe0cc803f', 'operator', 'labels:298dae0c+f751ff9e', NULL, 'refund');
INSERT INTO public.rose_vectors VALUES (12, 'label', -1, 0, '\x000000000000004100000000530b82bf14ed85bfdb7daebf1c0e48bfc6251b3f7dfd96bf6bb7283f4abb02bf3d483f3df93500c0ca541d3d287a50bf', 'operator', 'labels:298dae0c+f751ff9e', NULL, 'lost card');
INSERT INTO public.rose_vectors VALUES (13, 'label', -1, 1, '\x000000410000000000000000e8d19bbfe256403f56febebe2dbd843e902da23ff050b0bec2809fbfd99053bfd50158bf8110883e70135cbf49b8573f', 'operator', 'labels:298dae0c+f751ff9e', NULL, 'refund');
INSERT INTO public.rose_vectors VALUES (14, 'label', 0.8642, 1, '\x000000000000004100000000944ccb3e6e3d3fc0e8bcb1bfd216613fd597f53f305617c0f5a1573ecfb0313e7ba2fa3e5f489bbd8adbb43fd8238dbf', 'operator', 'labels:298dae0c+f751ff9e', 'review', 'refund');
INSERT INTO public.rose_vectors VALUES (15, 'label', 0.8642, 1, '\x000000000000000000000041cc50e6bf07dde2be17ada63e7ec8f43cb4858ebf1f9ec5beea51bdbe85c4d2bed85fafbf59463b3f6ba39bbf29fefcbf', 'operator', 'labels:298dae0c+f751ff9e', 'review', 'refund');
INSERT INTO public.rose_vectors VALUES (16, 'label', 0.8642, 1, '\x000000000000000000000041222f9c3f612bb6bfe3398cbf4cd539bf45cb97bfc1a5303fedd7ca3f83f713409dd8a63e97c8e73f6b0ffb3e9ff6a63e', 'operator', 'labels:298dae0c+f751ff9e', 'review', 'refund');
SELECT pg_catalog.setval('public.rose_experiences_position_seq', 16, true);
ALTER TABLE ONLY public.rose_embedder
    ADD CONSTRAINT rose_embedder_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.rose_experiences
    ADD CONSTRAINT rose_experiences_id_key UNIQUE (id);
ALTER TABLE ONLY public.rose_experiences
    ADD CONSTRAINT rose_experiences_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.rose_probes
    ADD CONSTRAINT rose_probes_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.rose_removals
    ADD CONSTRAINT rose_removals_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.rose_tasks
    ADD CONSTRAINT rose_tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rose_vectors
    ADD CONSTRAINT rose_vectors_pkey PRIMARY KEY ("position");
CREATE INDEX rose_by_task ON public.rose_vectors USING btree (task, rank);
CREATE INDEX rose_held ON public.rose_vectors USING btree (held, "position") WHERE (held IS NOT NULL);
