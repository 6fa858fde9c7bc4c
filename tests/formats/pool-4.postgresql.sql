-- A pool of format 4 in PostgreSQL. Every later release must open it, so this file never changes.
CREATE TABLE public.rose_embedder (
    name text NOT NULL,
    dimensions integer NOT NULL,
    prefix text DEFAULT ''::text NOT NULL,
    long_text text DEFAULT 'cut'::text NOT NULL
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
    labels text NOT NULL,
    declared integer NOT NULL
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
INSERT INTO public.rose_embedder VALUES ('function:embed', 12, '', 'whole');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (2, '031cde084fa8eb716648248d72c2417d22112a930b99611cf68c', '{"id": "031cde084fa8eb716648", "question": "Card gone", "choices": null, "answer_type": "label", "rationale": "", "answer": "lost card", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 0.0, "model": "user", "shown": [], "verified": true, "wrong": ["refund"]}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (4, '024650ad788f9b375fc9248d72c2417d22112a930b99611cf68c', '{"id": "024650ad788f9b375fc9", "question": "Hello", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": ["031cde084fa8eb716648"], "verified": false, "wrong": ["refund"]}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (5, 'aeb1e602fb206e3614d83265280209ac142f00bbfbda2b32b4d5', '{"id": "aeb1e602fb206e3614d8", "question": "Twice", "choices": null, "answer_type": "label", "rationale": "", "answer": "refund", "votes": {"refund": 3}, "uncertainty": 0.0, "complexity": 1.0, "model": "function:<lambda>", "shown": [], "verified": false, "wrong": []}');
INSERT INTO public.rose_format VALUES (4);
INSERT INTO public.rose_removals VALUES (1, 1);
INSERT INTO public.rose_removals VALUES (2, 3);
INSERT INTO public.rose_tasks VALUES ('labels:ab8aa44b', '["refund", "lost card"]', 1);
INSERT INTO public.rose_vectors VALUES (2, 'label', -1, 0, '\x7792b53e2a1ed3bd743cd2bfc773c7bfc73a5b3fd78aff3f64259fbfd6b21b3fd2d3b53f49925bbf883d6fbf8b96c1bf', 'operator', 'labels:ab8aa44b', NULL, 'lost card');
INSERT INTO public.rose_vectors VALUES (4, 'label', 0.5623351446188083, 1, '\x9a53c6bd570cf8bed21c92bde9ee443f8760d93e6aa5b83f32d0fd3dd7c242bf9ec3d93f22c28abf05d48dbf51b695bf', 'operator', 'labels:ab8aa44b', 'wrong', 'refund');
INSERT INTO public.rose_vectors VALUES (5, 'label', 0.5623351446188083, 1, '\x88f52a3f595e85bf5cacf73f8b1996bfd86bbabfc2b77dbf22cf18bf4f0da0bf7a5238bff0b2763f6e75a6bf5bc3b83e', 'user:zoë', 'labels:ab8aa44b', NULL, 'refund');
SELECT pg_catalog.setval('public.rose_experiences_position_seq', 5, true);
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
CREATE INDEX rose_held ON public.rose_vectors USING btree (held, "position") WHERE (held IS NOT NULL);
