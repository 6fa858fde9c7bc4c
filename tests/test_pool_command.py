import pytest

from support.command import error_of, records, rose, served_by
from support.mock_server import reply


@pytest.fixture
def pool(server, tmp_path):
    """Runs `rose pool` on a pool of three."""
    flags = ["--pool", tmp_path / "p.rose"]
    rose("run", "-", *flags, *served_by(server), input="1 + 1?\n2 + 2\x1b[0m?\n3 + 3?\n")

    def run(action, *arguments, expect=0):
        finished = rose("pool", action, *flags, *arguments)
        assert finished.returncode == expect, finished.stderr
        return error_of(finished) if expect else finished.stdout

    return run


def test_looking(pool, server):
    assert "experiences: 3\n" in pool("stats")
    first, second = pool("list", "--limit", 2).splitlines()
    assert second.endswith(r"2 + 2\x1b[0m?")
    (shown,) = records(pool("show", first.split()[0], "--json"))
    assert (shown["question"], shown["model"], len(shown["shown_to"])) == ("1 + 1?", "mock", 2)
    assert records(pool("search", "3 + 3?", "--json", "--base-url", server.url))[0]["answer"] == "6"
    assert "--base-url" in pool("search", "3 + 3?", expect=1)


def test_correcting(pool, server):
    model = [
        "--base-url",
        server.url,
        "--model",
        "mock",
        "--paths",
        1,
        "--json",
        "--method",
        "rose",
    ]
    leaners = records(pool("correct", "1 + 1?", 10, "--rationale", "In binary.", "--json"))
    server.chat = lambda _: reply({"content": "Anew. The answer is 100."})
    again = records(pool("ask-again", *(leaner["id"] for leaner in leaners), *model))
    assert [experience["answer"] for experience in again] == ["100", "100"]
    assert "In binary." in server.bodies[-1]["messages"][0]["content"]
    pool("correct", "1 + 1?", 100, *model)
    assert "rationale: Anew." in pool("show", "1 + 1?")
    assert len(pool("forget", "1 + 1?").splitlines()) == 2
    assert "no experience" in pool("show", "1 + 1?", expect=1)


def test_moving(pool, server, tmp_path):
    (tmp_path / "seed.csv").write_text("Question;Rationale;Answer\n4 + 4?;Two fours.;8\n")
    pool("seed", tmp_path / "seed.csv", "--base-url", server.url)
    pool("reembed", "--embedder", "api:newer", "--base-url", server.url)
    pool("export", tmp_path / "export")
    for action, source in [("import", "export"), ("merge", "p.rose")]:
        assert rose("pool", action, tmp_path / source, "--pool", tmp_path / action).returncode == 0
        copy = rose("pool", "stats", "--pool", tmp_path / action, "--json").stdout
        assert copy == pool("stats", "--json")
    assert {"experiences": 4, "verified": 1, "embedder": "api:newer"}.items() < records(copy)[
        0
    ].items()
    assert "overwrite" in pool("export", tmp_path / "p.rose", expect=1)


def test_a_mistyped_pool_is_not_created(tmp_path):
    assert "no pool" in error_of(rose("pool", "stats", "--pool", tmp_path / "typo"))
    assert not list(tmp_path.iterdir())
