"""Results as people write them: `71 ± 1.5`, `<0.05`, `≥90`, `pass`."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from app.domain.metrics import Side

OUTCOMES = {"pass": 1.0, "true": 1.0, "yes": 1.0, "fail": 0.0, "false": 0.0, "no": 0.0}
_SIDES: dict[str, Side] = {x: "below" if x in "<≤≦＜" else "above" for x in "<≤≦＜>≥≧＞"}
_SIGNS = "".join(_SIDES) + "~≈= "
_PLUS_MINUS = re.compile(r"±|\+/?[-−]")


class Written(NamedTuple):
    """One metric's result."""

    value: float
    sem: float | None = None
    censored: Side | None = None


def written_text(
    value: float, sem: float | None, side: Side | None, show: Callable[[float], str] = repr
) -> str:
    """Return a result as people write it. `show` writes each number."""
    sign = {None: "", "below": "<", "above": ">"}[side]
    return sign + show(value) + ("" if sem is None else f" ± {show(sem)}")


def numbers_in(text: str) -> list[str]:
    """Return the parts of a written result that should be numbers: two of `71 ± 1.5`."""
    return _PLUS_MINUS.split(text.strip().lstrip(_SIGNS), maxsplit=1)


def read_written(
    text: str, *, binary: bool = False, read_number: Callable[[str], float] = float
) -> Written:
    """Return what a text says of one metric, or raise `ValueError` with the cause.

    `read_number` reads each number in it, so a file's decimal mark can apply.
    """
    text = text.strip()
    if binary:
        return Written(_outcome(text, read_number))
    if text.casefold() in ("pass", "fail"):
        raise ValueError("is not a number; pass and fail need a metric of the type 'binary'")
    if side := _SIDES.get(text[:1]):
        text = text[1:].removeprefix("=")
    parts = [part.strip() for part in _PLUS_MINUS.split(text, maxsplit=1)]
    if len({part.endswith("%") for part in parts}) > 1:
        raise ValueError("has % on one side of ±, which is ambiguous; write it as in 71% ± 1.5%")
    value, *errors = numbers = [read_number(part) for part in parts]
    if not all(map(math.isfinite, numbers)):
        raise ValueError("is not finite")
    if errors and errors[0] < 0:
        raise ValueError("has a negative standard error")
    return Written(value, errors[0] if errors else None, side)


def _outcome(text: str, read_number: Callable[[str], float]) -> float:
    try:
        value = OUTCOMES[text.casefold()] if text.casefold() in OUTCOMES else read_number(text)
    except ValueError:
        value = math.nan
    if value not in (0, 1):
        raise ValueError("is neither pass nor fail; write pass, fail, true, false, 1 or 0")
    return float(value)
