"""Ties between columns, which a draft must keep if its suggestions are to be possible."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.domain.base import identity
from app.exchange.infer.names import identifies_a_compound
from app.exchange.infer.profiles import FEW, Profile

_PARENTS_TRIED = 20
_ROWS_COMPARED = 2_000
_ROUNDING = 0.002  # three times 33.3 is 100


def condition(
    child: Profile, parents: Mapping[str, Profile], places: Sequence[int]
) -> dict[str, Any] | None:
    """A `when` that explains exactly which cells are empty. A choice is likelier than a bound."""
    gaps = sum(not child.has(place) for place in places)
    likely = [x for x in parents.items() if not x[1].is_numeric or len(x[1].distinct) <= FEW]
    likely.sort(key=lambda pair: (pair[1].is_numeric, len(pair[1].distinct)))
    for name, parent in likely[:_PARENTS_TRIED]:
        present = {identity(parent.values[place]) for place in places if child.has(place)}
        absent = {identity(parent.values[place]) for place in places if not child.has(place)}
        if not present or present & absent or (False, None) in absent:
            continue
        # A gap that no other row confirms is more likely a slip.
        is_for_few = not parent.is_numeric and len(present) <= len(absent)
        if gaps == len(absent) and not (is_for_few and len(places) - gaps > len(present)):
            continue
        values: list[Any] = [x for x in parent.distinct if identity(x) in present]
        if not parent.is_numeric:
            return {name: values}
        if all(other < min(values) for _, other in absent):
            return {name: {"min": min(values)}}
    return None


def followers(columns: Mapping[str, Profile]) -> dict[str, str]:
    """Each column that a column of names decides, such as a SMILES or a mass, and that column."""
    found: dict[str, str] = {}
    names = [name for name, each in columns.items() if not each.is_numeric]
    for leader in sorted(names, key=identifies_a_compound)[:_PARENTS_TRIED]:
        for name, column in columns.items():
            is_open = name != leader and leader not in found and name not in found
            if is_open and _follows(column, columns[leader], identifies_a_compound(name)):
                found[name] = leader
    return found


def _follows(column: Profile, leader: Profile, is_identifier: bool) -> bool:
    """Unless chance would explain it: each row that repeats a name had to repeat its value too."""
    pairs = list(zip(leader.values[:_ROWS_COMPARED], column.values, strict=False))
    names, counts = {name for name, _ in pairs}, Counter(value for _, value in pairs)
    if len(set(pairs)) > len(names) or None in counts or len(counts) < 2:
        return False
    if is_identifier:
        return len(counts) == len(names)
    chance = sum((count / len(pairs)) ** 2 for count in counts.values()) ** (
        len(pairs) - len(names)
    )
    is_synonym = not column.is_numeric and len(counts) == len(names)
    return chance < (0.12 if is_synonym else 0.001)


def sums(columns: Mapping[str, Profile], places: Sequence[int]) -> list[tuple[list[str], float]]:
    """Groups of columns that add up to the same in every row, as a mixture's do, and their sums."""
    numeric = {
        name: each
        for name, each in columns.items()
        if each.is_numeric and all(map(each.has, places))
    }
    table = np.array([[each.values[at] for at in places] for each in numeric.values()], float)
    names, found, taken = list(numeric), [], set[int]()
    for group in _groups(len(names)):
        is_likely = taken.isdisjoint(group) and _adds_up(table[group, :20])
        if is_likely and _adds_up(table[group]) and (total := _total(table[group])):
            found.append(([names[index] for index in group], total))
            taken.update(group)
    return found


def _groups(count: int) -> Iterator[list[int]]:
    """Smaller ones first. Among many columns, only neighbours."""
    for size in range(2, min(count, 30) + 1):
        if count <= FEW:
            yield from map(list, combinations(range(count), size))
        else:
            yield from ([*range(at, at + size)] for at in range(min(count, 200) - size + 1))


def _adds_up(parts: NDArray[np.float64]) -> bool:
    totals = parts.sum(axis=0)
    return bool(parts.min() >= 0 and np.ptp(totals) <= 2 * _ROUNDING * totals.mean())


def _total(parts: NDArray[np.float64]) -> float | None:
    """None if it may be chance, or if a part is too small or too steady for its share to show."""
    totals, rows = parts.sum(axis=0), np.unique(parts, axis=1).shape[1]
    total = float(f"{np.median(totals):.{12 if np.ptp(totals) < 1e-9 else 3}g}")
    spread = np.ptp(parts, axis=1).min()
    is_evident = rows >= (3 if total in (1, 100) else 4 if total >= 50 else 6)
    return total if is_evident and spread > max(10 * np.ptp(totals), 1e-9 * total) else None
