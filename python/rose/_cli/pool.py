"""Look into a pool, and correct it."""

from __future__ import annotations

import argparse
import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import asdict, replace

from rose._answers.extract import TASK_TYPES
from rose._checks import whole_number
from rose._cli import options
from rose._cli.opening import open_embedder, open_pool, open_rose, settings_from
from rose._errors import InputError
from rose._files.inputs import read_examples, read_file
from rose._files.records import json_line
from rose._pool.examples import are_only_labelled
from rose._pool.experience import Experience
from rose._pool.location import open_store
from rose._pool.pool import Pool
from rose._reasoning.settings import Settings, flattened
from rose._runs.corrections import Corrections
from rose._terminal import printable, say, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    parsers = {}
    for name, act in _ACTIONS.items():
        parsers[name] = own = actions.add_parser(
            name, help=act.__doc__, description=act.__doc__, allow_abbrev=False
        )
        own.add_argument("--pool", required=True, metavar="FILE|URL")
        if name in ("stats", "list", "search", "show", "correct", "forget", "ask-again"):
            own.add_argument("--json", action="store_true", help="print JSON Lines")
        if name in ("search", "seed", "feedback", "import", "merge", "reembed"):
            options.add_embedder_arguments(own, required=name == "reembed")
        if name in ("correct", "ask-again"):
            options.add_answering_arguments(own)
        if name in ("show", "correct", "forget"):
            own.add_argument("key", metavar="ID|QUESTION")
        if name in ("show", "correct", "forget", "ask-again", "erase", "feedback"):
            own.add_argument("--user", required=name == "erase", metavar="NAME", help="the caller")
        if name in ("export", "import", "seed", "feedback"):
            own.add_argument("file")
        if name in ("seed", "feedback"):
            options.add_layout_arguments(own)
            options.add_answer_type_argument(own)
            options.add_task_arguments(own)
        if name in ("show", "forget"):
            own.add_argument("--task", metavar="NAME", help="if several have the question")
    parsers["list"].add_argument("--limit", type=int, metavar="N")
    parsers["search"].add_argument("text")
    parsers["search"].add_argument("--limit", type=int, default=10, metavar="N")
    parsers["merge"].add_argument("other", metavar="FILE|URL")
    parsers["correct"].add_argument("answer")
    parsers["correct"].add_argument("--rationale", help="(default: the model writes one)")
    parsers["ask-again"].add_argument("keys", nargs="+", metavar="ID|QUESTION")
    add = parsers["feedback"].add_argument
    add("--correction-column", metavar="NAME", help="the right answers (default: correction)")
    add("--accept-rest", action="store_true", help="an answer with no correction is right")
    parser.set_defaults(embedder=None, base_url=None, embedder_base_url=None)


def execute(arguments: argparse.Namespace) -> None:
    _ACTIONS[arguments.action](arguments)


def _stats(arguments: argparse.Namespace) -> None:
    """Count the experiences."""
    with open_pool(arguments) as pool:
        stats = pool.stats()
    _show_fields(stats, arguments.json)


def _list(arguments: argparse.Namespace) -> None:
    """Print a line for each experience, oldest first."""
    limit = None if arguments.limit is None else whole_number("--limit", arguments.limit)
    with open_pool(arguments) as pool:
        for experience in itertools.islice(pool, limit):
            _show_line(experience, arguments.json)


def _search(arguments: argparse.Namespace) -> None:
    """Find the questions that are nearest in meaning."""
    with open_pool(arguments) as pool:
        for experience, cosine in pool.search(arguments.text, arguments.limit):
            _show_line(experience, arguments.json, similarity=cosine)


def _show(arguments: argparse.Namespace) -> None:
    """Print all of one experience, and those that it was shown to."""
    with open_pool(arguments) as pool:
        fields = asdict(found := _named(pool, arguments))
        fields["shown_to"] = [later.id for later in pool.leaning_on(found)]
    _show_fields(fields, arguments.json)


def _export(arguments: argparse.Namespace) -> None:
    """Write the whole pool as JSON Lines."""
    with open_pool(arguments) as pool:
        say(f"Exported {pool.export_jsonl(arguments.file):,}.")


def _import(arguments: argparse.Namespace) -> None:
    """Add the experiences of an export."""
    with open_pool(arguments, create=True) as pool:
        _say_taken(pool.import_jsonl(arguments.file), pool)


def _merge(arguments: argparse.Namespace) -> None:
    """Add the experiences of another pool."""
    open_store(arguments.other, create=False).close()
    with open_pool(arguments, create=True) as pool:
        _say_taken(pool.merge(arguments.other), pool)


def _seed(arguments: argparse.Namespace) -> None:
    """Add your own rows, from a file with a question, an answer and maybe a rationale."""
    examples = read_examples(arguments.file, options.layout_from(arguments))
    settings = _settings(arguments)
    with open_pool(arguments, create=True) as pool:
        if kind := settings.form.answer_type:
            _say_taken(pool.seed_task(examples, settings.own_task, kind), pool)
        else:
            _say_taken(pool.seed_guessing(examples, settings.own_task), pool)
            if are_only_labelled(examples):
                say("They have no rationales, so they are labelled rows, for a task with --labels.")


def _feedback(arguments: argparse.Namespace) -> None:
    """Take back a sheet of answers, with a column `correction`, or `correct` for yes and no."""
    layout = replace(options.layout_from(arguments), keeps_faulty_rows=True)
    rows, task = read_file(arguments.file, layout), _settings(arguments).own_task
    with open_pool(arguments) as pool:
        sheet = Corrections(pool, task, arguments.user)
        try:
            verdicts = sheet.verdicts(rows, arguments.correction_column, arguments.accept_rest)
        except InputError as error:
            raise InputError(f"{arguments.file}: {error}; nothing has changed") from None
        made = pool.judge(verdicts, sheet.task)
        right = sum(v.correct is not False for v in verdicts)
        say(f"Verified {right:,} and marked {len(made) - right:,} wrong, of {len(rows):,} rows.")


def _reembed(arguments: argparse.Namespace) -> None:
    """Replace every vector by another embedder's."""
    with open_pool(arguments) as pool, contextlib.closing(open_embedder(arguments)) as embedder:
        pool.reembed(embedder)
        say(f"Embedded {len(pool):,} with {embedder.name}.")


def _correct(arguments: argparse.Namespace) -> None:
    """Replace an answer by the right one, and list the answers that leaned on it."""
    with open_pool(arguments) as pool:
        key = _named(pool, arguments)  # a wrong key is reported before a model is loaded
        if arguments.rationale is not None or key.answer_type in TASK_TYPES:
            leaners = pool.correct(key, arguments.answer, arguments.rationale)
        else:
            with open_rose(arguments) as reasoner:
                leaners = reasoner.pool.correct(key, arguments.answer)
    _show_leaners(f"Corrected {key.id}.", leaners, arguments.json)


def _forget(arguments: argparse.Namespace) -> None:
    """Erase an experience, and list the answers that leaned on it."""
    with open_pool(arguments) as pool:
        key = _named(pool, arguments)
        _show_leaners(f"Forgot {key.id}.", pool.forget(key), arguments.json)


def _erase(arguments: argparse.Namespace) -> None:
    """Erase all of one caller's experiences."""
    with open_pool(arguments) as pool:
        say(f"Erased {pool.erase(arguments.user):,}; the pool holds {len(pool):,}.")


def _adopt(arguments: argparse.Namespace) -> None:
    """Show every caller the experiences from before pools recorded their owners."""
    with open_pool(arguments) as pool:
        say(f"Adopted {pool.adopt():,}.")


def _ask_again(arguments: argparse.Namespace) -> None:
    """Answer stored questions anew, as after a correction."""
    with open_pool(arguments) as pool:
        earlier = [pool.get(key, user=arguments.user) for key in arguments.keys]
    with open_rose(arguments) as reasoner:
        for old in earlier:
            result = reasoner.ask_again(old)
            stored = reasoner.pool.get(old)
            answer = result.answer or "nothing"
            say(f"{old.id}: was {old.answer}, and the {result.source} now says {answer}")
            _show_line(stored, arguments.json)


def _settings(arguments: argparse.Namespace) -> Settings:
    return Settings.of(flattened(settings_from(arguments)))


def _named(pool: Pool, arguments: argparse.Namespace) -> Experience:
    task = _settings(arguments).own_task
    return pool.entry(arguments.key, arguments.user, task).experience


def _show_line(experience: Experience, as_json: bool, **scores: float) -> None:
    if as_json:
        return show(json_line(asdict(experience) | scores))
    trust = "verified" if experience.verified else f"u={experience.uncertainty:.2f}"
    cells = [experience.id, *(f"{score:.3f}" for score in scores.values()), trust]
    cells += [experience.answer, experience.line]
    show("\t".join(printable(" ".join(cell.split())) for cell in cells) + "\n")


def _show_fields(fields: dict[str, object], as_json: bool) -> None:
    def worded(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} ({count:,})" for name, count in value.items())
        if isinstance(value, (list, tuple)):
            return ", ".join(value)
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    lines = (f"{name}: {worded(value)}\n" for name, value in fields.items() if value is not None)
    show(json_line(fields) if as_json else printable("".join(lines)))


def _show_leaners(done: str, leaners: Sequence[Experience], as_json: bool) -> None:
    advice = "; `rose pool ask-again` takes their ids" if leaners else ""
    say(f"{done} Later answers that were shown it: {len(leaners):,}{advice}.")
    for experience in leaners:
        _show_line(experience, as_json)


def _say_taken(count: int, pool: Pool) -> None:
    say(f"Took {count:,}; the pool holds {len(pool):,}.")


_ACTIONS = {
    "stats": _stats,
    "list": _list,
    "search": _search,
    "show": _show,
    "export": _export,
    "import": _import,
    "merge": _merge,
    "reembed": _reembed,
    "seed": _seed,
    "feedback": _feedback,
    "correct": _correct,
    "forget": _forget,
    "ask-again": _ask_again,
    "erase": _erase,
    "adopt": _adopt,
}
