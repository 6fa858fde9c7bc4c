"""Reasons by chains of thought: samples paths, in waves if the vote may stop early, and votes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rose._answers.extract import AnswerType
from rose._models.base import Completion, Usage
from rose._reasoning import vote
from rose._reasoning.ballots import Reader
from rose._reasoning.stopping import StoppingRule
from rose._seeds import derive_seed


@dataclass(frozen=True)
class Reasoning:
    outcome: vote.Vote
    answer_type: AnswerType
    ballots: list[vote.Ballot]
    paths: list[Completion]
    prompt: str
    usage: Usage


def reason_by_chains(reader: Reader, rule: StoppingRule) -> Reasoning:
    request = reader.request
    paths: list[Completion] = []
    ballots: list[vote.Ballot] = []
    usage = Usage()
    while wave := rule.next_wave([ballot.answer for ballot in ballots]):
        drawn, seed = len(paths), request.seed
        if drawn and seed is not None:  # the same seed would draw the same paths again
            seed = derive_seed(seed, drawn)
        later = request.paths - drawn - wave
        samples = reader.model.sample(
            replace(request, paths=wave, seed=seed, drawn=drawn, reserve=later)
        )
        paths += samples.completions
        usage += samples.usage
        answer_type, ballots = reader.read(paths)
    outcome = vote.count(ballots, stopped_early=len(paths) < request.paths)
    return Reasoning(outcome, answer_type, ballots, paths, samples.prompt, usage + reader.usage)
