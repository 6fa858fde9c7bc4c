"""A DSPy module that answers by RoSE, with the language model that DSPy is configured with."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from typing import Any

from rose._answers.extract import AnswerType
from rose._errors import ModelError, require_extra
from rose._models.base import Completion, Model, Request, Samples, Usage, estimate_usage
from rose._pool.pool import Pool
from rose._reasoning.rose import Rose

require_extra("dspy", "The DSPy module", "dspy")

import dspy  # noqa: E402

__all__ = ["RoseModule"]
