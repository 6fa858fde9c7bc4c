"""Answer one question."""

from __future__ import annotations

import argparse

from rose._cli.opening import open_rose
from rose._cli.options import add_rose_arguments
from rose._files.inputs import Row
from rose._question import checked_question
from rose._reasoning.result import Result
from rose._runs.output import output_line
from rose._runs.progress import describe
from rose._terminal import printable, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("question")
    add("--choices", nargs="+", metavar="TEXT", help="the options, which become A, B, C...")
    add("--user", metavar="NAME", help="keep the experience to this caller")
    add("--json", action="store_true", help="print the object that rose run writes")
    add("--evidence", action="store_true", help="add the exact prompt and every path")
    add_rose_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    question = checked_question(arguments.question, arguments.choices, arguments.answer_type)
    with open_rose(arguments) as reasoner:
        result = reasoner.ask(
            question.text,
            choices=question.choices,
            answer_type=question.answer_type,
            user=arguments.user,
        )
    if arguments.json:
        text = output_line(Row("", question, None, {}), result, arguments.evidence)
    else:
        text = printable("\n\n".join(_sections(result, arguments.evidence))) + "\n"
    show(text)


def _sections(result: Result, evidence: bool) -> list[str]:
    sections = []
    if evidence:
        sections.append(f"Prompt:\n{result.prompt}")
        sections += [f"Path {n}:\n{path.strip()}" for n, path in enumerate(result.paths, 1)]
    if result.demonstrations:
        shown = (f"  {d.question} -> {d.answer}" for d in result.demonstrations)
        sections.append("\n".join(["Demonstrations:", *shown]))
    if result.rationale:
        sections.append(result.rationale)
    votes = [f"{count} for {answer}" for answer, count in result.votes.items()]
    votes += [f"{result.unreadable} unreadable"] if result.unreadable else []
    votes += [f"{result.copies} copies: has the server a fixed seed or a cache?"] * bool(
        result.copies
    )
    votes += ["from memory"] * (result.source == "memory")
    sections.append(
        f"Answer: {result.answer or '(none could be read)'}"
        f"{' (abstained: only a guess)' * result.abstained}"
        f"{' (rejected by --verify)' * result.rejected}\n"
        f"Confidence: {result.confidence:.2f} ({', '.join(votes)})\n"
        f"Cost: {describe(result.usage)}"
    )
    return sections
