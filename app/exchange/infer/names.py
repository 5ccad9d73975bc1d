"""What a column's header suggests: a result, a setting or bookkeeping."""

import re
from collections.abc import Sequence

from app.domain.definition import Direction
from app.domain.limits import MAX_GOALS
from app.exchange.formats.cells import loose
from app.exchange.parsing.headers import header_key


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_BETTER: dict[Direction, frozenset[str]] = {
    "minimize": _set(
        "loss error err rmse mse mae mape logloss perplexity ppl wer latency impurity"
    ),
    "maximize": _set(
        "accuracy acc auc auroc f1 r2 precision recall bleu rouge iou miou dice reward yield "
        "conversion selectivity purity efficiency throughput ee"
    ),
}
_OUTCOMES = _set("result objective score outcome response").union(*_BETTER.values())
# The one that a search should go by comes first.
_SPLITS = (_set("val valid validation eval dev cv"), _set("test"), _set("train training"))
_SETTINGS = _set(
    "weight weights coef coeff coefficient scale factor multiplier threshold tol tolerance alpha "
    "beta gamma lambda margin clip decay smoothing penalty size batch steps epochs iterations "
    "interval freq frequency every split fraction frac ratio folds samples type fn lr max min grad"
)
_BOOKKEEPING = re.compile(
    r"(.* )?(id|date|timestamp|notes?|comments?|remarks?)|datetime.*|system attrs .*|"
    r"#|no\.?|nr\.?|number|index|entry|run|trial|exp(eriment)?|sample|name|user|operator|"
    r"chemist|tags|created|updated|runtime|sweep|well|plate"
)


def words_of(header: str) -> list[str]:
    """Without a unit in brackets. `valAcc`, `val/acc` and `val_acc` have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=.)[(\[].*", " ", header[:200])
    return re.findall(r"[^\W_]+", loose(spaced))


def is_bookkeeping(header: str) -> bool:
    return not header or bool(_BOOKKEEPING.fullmatch(header_key(header)))


def is_outcome(header: str) -> bool:
    """`val_loss` is, and `loss_weight` is not."""
    words = words_of(header)
    if not words or words[-1] in _SETTINGS - {"max", "min"}:
        return False
    return words == ["value"] or not _OUTCOMES.isdisjoint(words)


def outcomes_among(headers: Sequence[str]) -> set[str]:
    """Beside `val_loss`, `train_time` is one too."""
    found = set(filter(is_outcome, headers))
    if any(_split(header) is not None for header in found):
        found |= {x for x in headers if _split(x) is not None and _SETTINGS.isdisjoint(words_of(x))}
    return found


def identifies_a_compound(header: str) -> bool:
    return not _set("smiles inchi inchikey cas formula").isdisjoint(words_of(header))


def likely_goals(names: Sequence[str], direction: Direction | None) -> list[str]:
    """Among a table's outcomes. Scores of one model on several splits are one goal, not many."""
    other = _BETTER["minimize" if direction == "maximize" else "maximize"]
    if direction:
        names = [name for name in names if other.isdisjoint(words_of(name))] or names
    if len(names) <= MAX_GOALS and all(_split(name) is None for name in names):
        return list(names)
    return [min(names, key=_preference)]


def _split(header: str) -> int | None:
    words = words_of(header)
    return next((rank for rank, each in enumerate(_SPLITS) if not each.isdisjoint(words)), None)


def _preference(header: str) -> tuple[bool, float]:
    split = _split(header)
    return _OUTCOMES.isdisjoint(words_of(header)), 0.5 if split is None else split
