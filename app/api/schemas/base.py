"""What all answers share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Problem(Answer):
    """An error, as in RFC 9457. Some add fields, such as `errors` and `fields`."""

    type: str
    title: str
    status: int
    code: str
    """Stable, for programs."""
    detail: str
    """The field, the cause and the mend, for people."""


class Health(Answer):
    status: Literal["ok"]


class Readiness(Health):
    version: str
    worker_alive: bool
