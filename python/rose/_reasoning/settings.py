"""All that decides an answer, apart from the model and the pool."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from rose._answers.extract import Extractor, extract_answer, reader_version
from rose._answers.label import Labels, checked_label, checked_labels
from rose._answers.schemas import checked_schema
from rose._answers.wording import Wording, checked_words
from rose._checks import real_number, true_or_false, whole_number
from rose._identity import identity_of, key_of
from rose._models.base import DEFAULT_MAX_TOKENS, DEFAULT_TEMPERATURE, Model
from rose._models.sampling import SAMPLING_NAMES, Sampling
from rose._pool.examples import experiences_from
from rose._pool.tasks import Task, checked_name
from rose._question import MAX_CHARACTERS, Question
from rose._reasoning.forms.free import Form
from rose._reasoning.forms.labelled import LabelForm
from rose._reasoning.forms.structured import ObjectForm
from rose._reasoning.method import Method
from rose._reasoning.methods import DEFAULT_METHOD, METHODS, method_from
from rose._reasoning.parts import checked
from rose._reasoning.parts.templates import BareAnswers, WorkedExamples
from rose._reasoning.parts.tree import Tree
from rose._seeds import derive_seed


def _instructions(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a text, not {type(value).__name__}")
    if len(value) > MAX_CHARACTERS:
        raise ValueError(f"the {name} are longer than {MAX_CHARACTERS:,} characters")
    value.encode()  # a lone surrogate raises a ValueError
    return value


def _function(name: str, value: Any) -> Any:
    if not callable(value):
        raise ValueError(f"{name} must be a function, not {type(value).__name__}")
    return value


_OWN_VALUES: dict[str, Callable[[str, Any], object]] = {
    "instructions": _instructions,
    "task": checked_name,
    "labels": checked_labels,
    "none_label": lambda _, label: checked_label(label),
    "skip_at": partial(real_number, least=0.5, most=1),
    "schema": checked_schema,
    "vote_on": checked_words,
    "explain": true_or_false,
    **dict.fromkeys(("answer_cue", "yes_word", "no_word"), checked_words),
    "seed": partial(whole_number, least=-(2**63)),
    "min_confidence": partial(real_number, least=0, most=1),
    "learn": true_or_false,
    "max_size": whole_number,
    "max_demonstration_tokens": partial(whole_number, least=0),
}
_OWN = {**_OWN_VALUES, "extractor": _function, "verify": _function, "share": true_or_false}
_NEEDS = {"none_label": "labels", "skip_at": "labels", "vote_on": "schema"}
VALUE_NAMES = (*checked.CHECKS, *SAMPLING_NAMES, *_OWN_VALUES)
"""The settings that JSON can hold."""
NAMES = ("method", "examples", "extractor", "verify", "share", *VALUE_NAMES)


@dataclass(frozen=True)
class Settings:
    method: Method
    sampling: Sampling
    required: frozenset[str]
    """The fields of `sampling` that the user gave."""
    form: Form
    instructions: str | None = None
    task: str | None = None
    labels: list[str] | dict[str, str] | None = None
    none_label: str | None = None
    skip_at: float | None = None
    schema: dict[str, Any] | None = None
    vote_on: list[str] | None = None
    explain: bool | None = None
    answer_cue: list[str] | None = None
    yes_word: list[str] | None = None
    no_word: list[str] | None = None
    seed: int | None = None
    min_confidence: float | None = None
    learn: bool = True
    max_size: int | None = None
    max_demonstration_tokens: int | None = None
    share: bool = False
    extractor: Extractor = extract_answer
    verify: Callable[[str, str], object] | None = None

    @classmethod
    def of(cls, named: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Settings:
        """Checks what the user named. `defaults` come before rose's own."""
        usual = {"temperature": DEFAULT_TEMPERATURE, "max_tokens": DEFAULT_MAX_TOKENS}
        given = {**(defaults or {}), **named}
        method = method_from(given.get("method", DEFAULT_METHOD))
        given = usual | method.prefers() | given
        given |= {name: value for name, value in usual.items() if given[name] is None}
        schema = given.get("schema")
        for name, check in (checked.CHECKS | _OWN).items():
            if given.get(name) is not None:
                given[name] = check(name, given[name])
        Sampling(**_among(given, SAMPLING_NAMES))  # even what the method will ignore is checked
        form = _form(given, schema, isinstance(method.reasoner, Tree))
        if not form.explains and isinstance(method.template, WorkedExamples):
            method = replace(method, template=BareAnswers())
        if method.name in METHODS:
            method = method.with_settings(form.settings)
        if given.get("examples") is not None:
            if "examples" not in method.settings():
                raise ValueError("examples are for few-shot methods: for others, use pool.seed")
            labels = getattr(form, "labels", None)
            given["examples"] = tuple(experiences_from(given["examples"], labels, form.answer_type))
        method = method.with_settings(_among(given, (*checked.CHECKS, "examples")))
        given |= (fixed := method.fixes()) | ({} if method.uses_pool else {"skip_at": None})
        required = {name for name in SAMPLING_NAMES if named.get(name) is not None} - fixed.keys()
        own = {name: given[name] for name in _OWN if given.get(name) is not None}
        sampling = Sampling(**_among(given, SAMPLING_NAMES))
        return cls(method, sampling, frozenset(required), form, **own)

    @classmethod
    def for_model(
        cls, model: Model, named: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
    ) -> Settings:
        """With the model's own defaults last, and only if it can honour what the user named."""
        settings = cls.of(named, {**model.defaults.given(), **(defaults or {})})
        model.check(Sampling(**_among(vars(settings.sampling), settings.required)))
        return settings

    @cached_property
    def own_task(self) -> Task:
        """Objects of another schema are another task's, even if neither task has a name."""
        if isinstance(self.form, LabelForm):
            return Task(self.task or "", self.form.labels.names)
        return Task(self.task or (f"schema:{key_of(self.schema)[:8]}" if self.schema else ""))

    def seed_for(self, question: Question) -> int | None:
        """Each question has its own, so a resumed run draws what an unbroken one would."""
        return None if self.seed is None else derive_seed(self.seed, question.id)

    def values(self) -> dict[str, Any]:
        """Those in effect, defaults included. What the method ignores is left out."""
        values = _among(self.method.settings(), checked.CHECKS) | vars(self.sampling)
        return {"method": self.method.name, **values, **_among(vars(self), _OWN_VALUES)}

    def defaults(self) -> dict[str, Any]:
        """What `of` needs to arrive at these values again, whatever rose's defaults become."""
        return {name: v for name, v in self.values().items() if name not in self.method.fixes()}

    def identity(self) -> dict[str, Any]:
        reader = identity_of(self.extractor) | {"reads": reader_version()}
        hooks = {"extractor": reader, "verify": self.verify and identity_of(self.verify)}
        return self.method.identity() | hooks


def _form(given: Mapping[str, Any], schema_source: Any, must_explain: bool) -> Form:
    for name, needed in _NEEDS.items():
        if given.get(name) is not None and given.get(needed) is None:
            raise ValueError(f"{name} needs {needed}")
    labels, schema, none_label = map(given.get, ("labels", "schema", "none_label"))
    if labels and schema is not None:
        raise ValueError("give labels or a schema, not both")
    wording = Wording(*map(given.get, ("answer_cue", "yes_word", "no_word")))
    extractor = given.get("extractor") or extract_answer
    usual = (
        extractor,
        wording,
        must_explain or bool(given.get("explain")),
        bool(given.get("thinking")),
    )
    if schema is not None:
        model = schema_source if isinstance(schema_source, type) else None
        return ObjectForm(*usual, schema=schema, vote_on=given.get("vote_on"), model=model)
    if not labels:
        return Form(extractor, wording)
    described = Labels(labels).descriptions
    described |= {none_label: described.get(none_label, "")} if none_label else {}
    skip_at = given.get("skip_at")
    return LabelForm(*usual, labels=Labels(described), none_label=none_label, skip_at=skip_at)


def flattened(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`Rose`'s settings, with a `sampling` spread into its fields."""
    named = dict(arguments)
    if not isinstance(sampling := named.pop("sampling", None) or Sampling(), Sampling):
        raise ValueError(f"sampling must be a rose.Sampling, not {type(sampling).__name__}")
    for name, value in sampling.given().items():
        if named.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice, as {named[name]!r} and as {value!r}")
    if unknown := named.keys() - NAMES:
        raise ValueError(f"there is no setting {min(unknown)!r}")
    if isinstance(named.get("examples"), Iterator):  # they are read more than once
        named["examples"] = list(named["examples"])
    if named.get("labels") is not None:
        named["labels"] = checked_labels("labels", named["labels"])
    return named


def _among(values: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: values[name] for name in names if name in values}
