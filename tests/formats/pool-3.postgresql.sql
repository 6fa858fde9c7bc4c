-- A pool of format 3 in PostgreSQL. Every later release must open it, so this file never changes.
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
CREATE TABLE public.rose_vectors (
    "position" bigint NOT NULL,
    answer_type text NOT NULL,
    rank double precision NOT NULL,
    complexity double precision NOT NULL,
    embedding bytea NOT NULL,
    owner text DEFAULT 'unknown'::text NOT NULL,
    task text DEFAULT ''::text NOT NULL,
    held text
);
INSERT INTO public.rose_embedder VALUES ('function:embed', 12, '', 'whole');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (1, 'a6dac0d0ece74e45baf5', '{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "We add 1 and 2.\nThe answer is 3.", "answer": "3", "votes": {"3": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": [], "verified": false}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (2, 'a6dac0d0ece74e45baf527333c16a499301531d3a18b1ae70417', '{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "In binary.", "answer": "11", "votes": {}, "uncertainty": 0.0, "complexity": 1.0, "model": "user", "shown": [], "verified": true}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (3, 'c8981b95edf1d442ff1f', '{"id": "c8981b95edf1d442ff1f", "question": "What is 4?", "choices": null, "answer_type": "number", "rationale": "We add 4.\nThe answer is 4.", "answer": "4", "votes": {"4": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": ["a6dac0d0ece74e45baf5"], "verified": false}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (4, '0fe43fa8ac439e99d64e041f0896f7b584f36cc88e6c41370b0b', '{"id": "0fe43fa8ac439e99d64e", "question": "What is 5?", "choices": null, "answer_type": "number", "rationale": "", "answer": "5", "votes": {"5": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": ["a6dac0d0ece74e45baf5", "c8981b95edf1d442ff1f"], "verified": false}');
INSERT INTO public.rose_format VALUES (3);
INSERT INTO public.rose_probes VALUES (1, 'mock', 'operator', 'a6dac0d0ece74e45baf5', -0.5, 0);
INSERT INTO public.rose_vectors VALUES (1, 'number', 0, 2, '\xd0a3b3bddab4d7be085755bec2e8273f2d0c58bea519bc3fe30c4abd7c0638bf1aab103f64a8953f209ca83ee78146bf', 'operator', '', NULL);
INSERT INTO public.rose_vectors VALUES (2, 'number', -1, 1, '\xd0a3b3bddab4d7be085755bec2e8273f2d0c58bea519bc3fe30c4abd7c0638bf1aab103f64a8953f209ca83ee78146bf', 'user:zoë', '', NULL);
INSERT INTO public.rose_vectors VALUES (3, 'number', 0, 2, '\xcfe33d3fe103c6bfbfe2923f1066763fbd3cd43f5c4820c08e74123f2472d5bff5af013ffd635e3f00970840e93bda3f', 'unknown', '', NULL);
INSERT INTO public.rose_vectors VALUES (4, 'number', 0, 2, '\xc4dbdc3edf3bc13f7744cdbe2039223b8bb8df3e06969dbe9a8e01bf0767903eddf4c43e7803c7bf860ed13dd60702bf', 'operator', 'routing', 'review');
SELECT pg_catalog.setval('public.rose_experiences_position_seq', 4, true);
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
ALTER TABLE ONLY public.rose_vectors
    ADD CONSTRAINT rose_vectors_pkey PRIMARY KEY ("position");
