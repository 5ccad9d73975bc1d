"""Warnings about a study's model, which no error would bring to the user's notice."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from quantiler._connection import BRIEFLY
from quantiler._errors import QuantilerError
from quantiler._text import log, rounded

if TYPE_CHECKING:
    from quantiler._study import Study

# One or two are usual in a crowd. A long run is reminded, but not flooded.
FALLBACKS_WORTH_A_WARNING = (3, 30, 300, 3_000)


def count_fallbacks(study: Study, trials: Sequence[Mapping[str, Any]]) -> None:
    is_due = False
    for trial in trials:
        if trial["source"] == "fallback":
            study._fallbacks += 1
            is_due |= study._fallbacks in FALLBACKS_WORTH_A_WARNING
        elif trial["source"] == "model":
            study._fallbacks = 0
    if is_due:
        warn_of_fallbacks(study)


def warn_of_fallbacks(study: Study) -> None:
    which = f"The last {study._fallbacks} trials are" if study._fallbacks > 1 else "This trial is"
    log.warning("%s `fallback`, chosen without a model. %s", which, _why_no_model(study))


def _why_no_model(study: Study) -> str:
    with suppress(QuantilerError):
        if error := study._refresh(**BRIEFLY)["model"]["last_error"]:
            return f"Its fit fails: {error}"
        if not study._connection.call("GET", "/readyz", **BRIEFLY)["worker_alive"]:
            return "The server has no worker: start `quantiler-server worker`."
    return "None was ready in time; a longer wait gives it more."


def suspects(study: Mapping[str, Any]) -> list[str]:
    return [
        f"Check trial {each['number']}: its neighbours put {each['metric']} near "
        f"{rounded(each['expected'])}. If the result is wrong, correct it or exclude the trial."
        for each in study["model"].get("suspects") or ()
    ]


def warn_of_suspects(study: Mapping[str, Any]) -> None:
    for text in suspects(study):
        log.warning("%s", text)


def check_for_suspects(study: Study) -> None:
    with suppress(QuantilerError):
        warn_of_suspects(study._refresh(**BRIEFLY))
