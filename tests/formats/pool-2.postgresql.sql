CREATE TABLE public.rose_embedder (
    name text NOT NULL,
    dimensions integer NOT NULL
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
CREATE TABLE public.rose_removals (
    number bigint NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.rose_vectors (
    "position" bigint NOT NULL,
    answer_type text NOT NULL,
    rank double precision NOT NULL,
    complexity double precision NOT NULL,
    embedding bytea NOT NULL
);
INSERT INTO public.rose_embedder VALUES ('function:embed', 12);
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (2, 'a6dac0d0ece74e45baf5', '{"id": "a6dac0d0ece74e45baf5", "question": "What is 1 + 2?", "choices": null, "answer_type": "number", "rationale": "We add 1 and 2.\nThe answer is 3.", "answer": "3", "votes": {"3": 5}, "uncertainty": 0.0, "complexity": 2.0, "model": "function:add_up", "shown": ["e62aad7fc3aa353ac8a6"], "verified": false}');
INSERT INTO public.rose_experiences OVERRIDING SYSTEM VALUE VALUES (3, '7a639cf2cc75af35a1a7', '{"id": "7a639cf2cc75af35a1a7", "question": "Which?", "choices": ["tea", "café"], "answer_type": "choice", "rationale": "So.", "answer": "B", "votes": {}, "uncertainty": 0.0, "complexity": 1.0, "model": "user", "shown": [], "verified": true}');
INSERT INTO public.rose_format VALUES (2);
INSERT INTO public.rose_removals VALUES (1, 1);
INSERT INTO public.rose_vectors VALUES (2, 'number', 0, 2, '\xd0a3b3bddab4d7be085755bec2e8273f2d0c58bea519bc3fe30c4abd7c0638bf1aab103f64a8953f209ca83ee78146bf');
INSERT INTO public.rose_vectors VALUES (3, 'choice', -1, 1, '\x04dc64bf3b99b9be726a1d3f54df1fbf36eb49bfc1f4c63d5f6b283f6625d53fcfcde9be1e51c83fc8459abf993f1f40');
SELECT pg_catalog.setval('public.rose_experiences_position_seq', 3, true);
ALTER TABLE ONLY public.rose_embedder
    ADD CONSTRAINT rose_embedder_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.rose_experiences
    ADD CONSTRAINT rose_experiences_id_key UNIQUE (id);
ALTER TABLE ONLY public.rose_experiences
    ADD CONSTRAINT rose_experiences_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.rose_removals
    ADD CONSTRAINT rose_removals_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.rose_vectors
    ADD CONSTRAINT rose_vectors_pkey PRIMARY KEY ("position");
