"""What the pipeline asks of a model, and what it gets back."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from rose._errors import AbandonedError

# A path that reaches this has run on into a question of its own invention.
NEXT_QUESTION = "\nQ:"


@dataclass(frozen=True)
class Usage:
    """Tokens spent. A prompt that several paths share counts once for each time it is sent."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False
    """True when a model gave no counts, and four characters were taken as one token."""

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.estimated or other.estimated,
        )


def estimate_usage(prompt: str, completion: str) -> Usage:
    return Usage(-(-len(prompt) // 4), -(-len(completion) // 4), estimated=True)


@dataclass(frozen=True)
class Prompt:
    """Worked examples as (question, reply) pairs, a question, and the words that open its reply."""

    examples: tuple[tuple[str, str], ...]
    question: str
    opening: str

    def text(self) -> str:
        pairs = (*self.examples, (self.question, self.opening))
        return "\n\n".join(f"Q: {question}\nA: {reply}" for question, reply in pairs)

    def turns(self) -> list[dict[str, str]]:
        """Chat messages up to the question; the opening is left to the caller."""
        turns = []
        for question, reply in self.examples:
            turns.append({"role": "user", "content": f"Q: {question}"})
            turns.append({"role": "assistant", "content": reply})
        return [*turns, {"role": "user", "content": f"Q: {self.question}"}]


@dataclass(frozen=True)
class FollowUp:
    """A finished path with no readable answer, and the words that lead the model to state one."""

    path: str
    cue: str


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    paths: int
    temperature: float
    max_tokens: int
    seed: int | None = None
    follow_up: FollowUp | None = None
    abandoned: threading.Event = field(default_factory=threading.Event, compare=False)

    def raise_if_abandoned(self) -> None:
        if self.abandoned.is_set():
            raise AbandonedError("the question was cancelled")

    def opening(self) -> str:
        """All of the reply that is already written."""
        if self.follow_up is None:
            return self.prompt.opening
        return f"{self.prompt.opening} {self.follow_up.path}\n{self.follow_up.cue}"


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Samples:
    completions: tuple[Completion, ...]
    prompt: str
    """The prompt exactly as the model got it."""
    usage: Usage


class Model(ABC):
    name: str
    takes_follow_ups = True

    @abstractmethod
    def sample(self, request: Request) -> Samples:
        """Draw `request.paths` independent completions, or raise `PromptTooLongError`."""

    def close(self) -> None:  # noqa: B027 (optional: not every model holds resources)
        """Release the model's memory or connections."""
