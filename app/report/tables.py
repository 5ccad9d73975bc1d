"""The report's tables, as plain text in cells."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from app.domain.base import Params, ParamValue
from app.domain.parameters import Bounds, ListedParameter, Parameter
from app.figures.sample import evenly
from app.figures.text import choice_texts, result_text, shortened, value_text
from app.report.findings import Findings
from app.report.prose import bounds_text, listed
from app.search.analysis.sentences import rounded
from app.search.designs.terms import label_of
from app.storage.rows import TrialRow
from app.studies.views import Document

_MAX_COLUMNS = 8
"""With more parameters and metrics, a trial's settings share one cell, to fit on a page."""
_MAX_FRONT = 50
_LONGEST_CELL = 200


class Table(NamedTuple):
    """A table with a header row. The first cell of each row names it."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def settings(findings: Findings) -> Table | None:
    """Return the settings that the report's answer is about, beside the baseline's."""
    comparison, columns = findings.comparison, dict[str, Params]()
    if comparison:
        columns["Candidate"] = comparison["candidate"]["params"]
    if findings.definition.single_goal and findings.best_trials and not findings.is_noise:
        best = findings.best_trials[0]
        if best.params not in columns.values():
            columns[f"Trial {best.number}"] = best.params
    if not columns:
        return None
    baseline = comparison and comparison["baseline"] and comparison["baseline"]["params"]
    if baseline := baseline or findings.study.compiled.baseline:
        columns["Baseline"] = baseline
    rows = [
        [name, *(_setting(point, name) for point in columns.values())]
        for name in findings.definition.parameters
    ]
    return Table("Settings", ["Parameter", *columns], rows)


def comparison(found: Document) -> Table:
    """Return each metric's means in a confirmation, and their difference."""
    level = f"{100 * found['level']:.4g}% interval"
    if not found["baseline"]:
        means = [
            [name, _estimate(x["candidate"], x["interval"])] for name, x in found["metrics"].items()
        ]
        return Table("Fresh runs", ["Metric", f"Mean ({level})"], means)
    rows = [
        [
            name,
            *(_estimate(each[side], None) for side in ("baseline", "candidate")),
            _estimate(each["difference"], each["interval"]),
            each["verdict"],
        ]
        for name, each in found["metrics"].items()
    ]
    header = ["Metric", "Baseline", "Candidate", f"Difference ({level})", "Verdict"]
    return Table("Means of the fresh runs", header, rows)


def against_baseline(findings: Findings) -> Table | None:
    """Return the best trial's results beside the baseline's, where no confirmation has."""
    best, baseline = findings.best_trials[:1], findings.best.baseline
    if not (best and baseline and findings.definition.single_goal) or findings.is_noise:
        return None
    rows = [
        [
            name,
            _estimate(baseline["metrics"].get(name), None),
            _best_result(findings, best[0], name),
        ]
        for name in findings.definition.outcomes
    ]
    return Table("From the search", ["Metric", "Baseline", f"Trial {best[0].number}"], rows)


def effects(fit: Document) -> Table:
    """Return a least-squares fit's terms, the largest first."""
    rows = [
        [
            label_of(term["term"]),
            _estimate(term["effect"], term["interval"]),
            "" if term["p_value"] is None else f"{term['p_value']:.2g}",
            "yes" if term["significant"] else "no",
        ]
        for term in sorted(fit["terms"], key=lambda term: -abs(term["effect"]))
    ]
    header = ["Term", "Effect (95% interval)", "p-value", "Significant"]
    return Table(f"Effects on {fit['metric']}", header, rows)


def front(findings: Findings) -> Table:
    """Return the front's trials in the order of the first goal; of many, an even spread."""
    shown, total = evenly(findings.best_trials, _MAX_FRONT), len(findings.best.trials)
    names = list(findings.definition.outcomes)
    rows = [
        [str(row.number), *(_best_result(findings, row, x) for x in names), *_point(findings, row)]
        for row in shown
    ]
    caption = (
        f"The front: {len(shown)} of its {total:,} trials" if len(shown) < total else "The front"
    )
    caption += ", by estimate (80% interval)" if findings.sample.is_estimated else ""
    return Table(caption, ["Trial", *names, *_point_header(findings)], rows)


def trials(findings: Findings) -> Table:
    """Return every trial, or those of the sample that the figures draw."""
    names, rows = list(findings.definition.outcomes), findings.sample.listed
    remarks = [_remarks(findings, row) for row in rows]
    statuses = {point.number: point.status.value for point in findings.sample.points}
    cells = [
        [
            str(row.number),
            "excluded" if row.excluded else statuses.get(row.number, row.state),
            *(_result(findings, row, name) for name in names),
            *_point(findings, row),
            *([remark] if any(remarks) else []),
        ]
        for row, remark in zip(rows, remarks, strict=True)
    ]
    header = ["Trial", "State", *names, *_point_header(findings), *["Notes"] * any(remarks)]
    total = findings.study.row.counters.next_number
    caption = "All trials" if len(rows) == total else f"{len(rows):,} of the {total:,} trials"
    return Table(caption, header, cells)


def space(findings: Findings) -> Table:
    """Return the parameters' ranges, and the constraints."""
    rows = [[name, _domain(each)] for name, each in findings.definition.parameters.items()]
    rows += [["Constraint", text] for text in findings.definition.constraints]
    return Table("The search space", ["Parameter", "Values"], rows)


def _domain(parameter: Parameter) -> str:
    if isinstance(parameter, ListedParameter):
        parts = [listed(shortened(x, _LONGEST_CELL) for x in choice_texts(parameter.options))]
    else:
        parts = [f"{value_text(parameter.low)} to {value_text(parameter.high)}"]
        parts += [f"in steps of {parameter.step:g}"] if parameter.step not in (None, 1) else []
        parts += ["on a log scale"] if parameter.log else []
    parts += [f"when {name} is {_condition(x)}" for name, x in (parameter.when or {}).items()]
    return ", ".join(parts)


def _condition(condition: Bounds | Sequence[ParamValue]) -> str:
    if isinstance(condition, Bounds):
        return bounds_text(condition)
    return " or ".join(choice_texts(condition[:8])) + " or others" * (len(condition) > 8)


def _is_wide(findings: Findings) -> bool:
    return len(findings.definition.parameters) + len(findings.definition.outcomes) > _MAX_COLUMNS


def _point_header(findings: Findings) -> list[str]:
    return ["Settings"] if _is_wide(findings) else list(findings.definition.parameters)


def _point(findings: Findings, row: TrialRow) -> list[str]:
    if _is_wide(findings):
        return ["; ".join(f"{name} = {_setting(row.params, name)}" for name in row.params)]
    return [_setting(row.params, name) for name in findings.definition.parameters]


def _setting(point: Mapping[str, ParamValue], name: str) -> str:
    return shortened(value_text(point[name]), _LONGEST_CELL) if name in point else "–"


def _result(findings: Findings, row: TrialRow, name: str) -> str:
    if (value := (row.metrics or {}).get(name)) is None:
        return "–"
    is_binary = name in findings.definition.binary_metrics
    return ("pass" if value else "fail") if is_binary else result_text(row, name)


def _best_result(findings: Findings, row: TrialRow, name: str) -> str:
    fields = findings.best.trials[row.number]
    if name in (fields.get("estimates") or ()):
        return _estimate(fields["estimates"][name], (fields.get("intervals") or {}).get(name))
    return _result(findings, row, name)


def _estimate(value: float | None, interval: Sequence[float] | None) -> str:
    if value is None:
        return "–"
    text, *ends = rounded(value, *(interval or ()))
    return f"{text} ({' to '.join(ends)})" if ends else text


def _remarks(findings: Findings, row: TrialRow) -> str:
    is_best = row.number in findings.best.trials and not findings.is_noise
    remarks = [
        is_best and ("best" if findings.definition.single_goal else "front"),
        row.params == findings.study.compiled.baseline and "baseline",
        row.confirmation and f"confirmation, pair {row.confirmation['pair'] + 1}",
        row.block and f"block {row.block}",
        row.reason and shortened(row.reason, _LONGEST_CELL),
    ]
    return "; ".join(each for each in remarks if isinstance(each, str))
