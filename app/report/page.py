"""The report's sections, and the page that holds them with all that it needs."""

from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs
from pydantic_core import to_json

from app.domain.errors import Invalid
from app.exchange.export import File, file_stem
from app.figures.kinds import draw
from app.figures.options import FigureOptions
from app.figures.sample import Sample
from app.report import prose, tables
from app.report.findings import Findings
from app.report.tables import Table
from app.studies.context import StudyRef
from app.studies.transactions import reading

_WIDTH = 680
"""In pixels: what A4 and Letter paper both hold."""
_SLICES = 6
_TEMPLATES = Environment(
    loader=PackageLoader("app.report", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_DRAW = """
for (const source of document.querySelectorAll("script.figure")) {
  const { data, layout } = JSON.parse(source.textContent);
  Plotly.newPlot(source.previousElementSibling, data, layout, {
    responsive: true, displaylogo: false, showSendToCloud: false,
    modeBarButtons: [["toImage", "resetScale2d"]],
  });
}
"""


class Figure(NamedTuple):
    """A figure as the page embeds it."""

    caption: str
    description: str
    notes: list[str]
    height: int
    json: str
    """Has no `<`, so nothing in it can end its script element."""


Block = str | Table | Figure | None


def write_report(ref: StudyRef) -> File:
    """Return the study's report, from one snapshot."""
    with reading(ref, snapshot=True) as study:
        findings = Findings(Sample(study, ref))
        summary = {
            "What was asked": prose.sentences(prose.asked(findings)),
            "What was found": prose.sentences(prose.found(findings)),
            "How sure that is": prose.sentences(prose.certainty(findings)),
            "What to do next": prose.sentences(prose.next_steps(findings)),
        }
        sections = {title: list(filter(None, part(findings))) for title, part in _SECTIONS.items()}
        settings = tables.settings(findings)
    has_figures = any(isinstance(x, Figure) for blocks in sections.values() for x in blocks)
    scripts = _scripts() if has_figures else {}
    page = _TEMPLATES.get_template("report.html").render(
        name=findings.sample.name,
        study=study.row,
        now=study.now,
        summary=summary,
        settings=settings,
        sections=sections,
        scripts=scripts,
        width=_WIDTH,
    )
    return File(f"{file_stem(study.row)}.html", page.encode())


@cache
def _scripts() -> dict[str, str]:
    """Return the page's scripts by their digests, which are all that its policy lets run."""
    return {b64encode(sha256(x.encode()).digest()).decode(): x for x in (get_plotlyjs(), _DRAW)}


def _figure(findings: Findings, kind: str, caption: str, **options: Any) -> Figure | None:
    """Return None if there is nothing to draw, or the study does not suit that kind."""
    try:
        drawn = draw(findings.sample, kind, FigureOptions(width=_WIDTH, caption=False, **options))
    except Invalid:
        return None
    meta = drawn["layout"].pop("meta")
    if meta["empty"]:
        return None
    text = to_json(drawn, inf_nan_mode="null").decode().replace("<", "\\u003c")
    return Figure(caption, meta["description"], meta["notes"], drawn["layout"]["height"], text)


def _baseline(findings: Findings) -> Iterator[Block]:
    if comparison := findings.comparison:
        yield " ".join(prose.sentences([comparison["summary"], *comparison["warnings"]]))
        yield tables.comparison(comparison) if comparison["pairs"] else None
    elif table := tables.against_baseline(findings):
        yield "These figures come from the search itself. Only fresh runs can confirm a gain."
        yield table
    elif findings.definition.baseline:
        yield "No gain over the baseline has been shown."


def _what_matters(findings: Findings) -> Iterator[Block]:
    if not findings.study.row.counters.completed or findings.study.compiled.bandit:
        return
    for metric in findings.metrics:
        if fit := findings.effects.get(metric):
            yield fit["summary"]
            yield _figure(findings, "effects", f"Effects on {metric}", metric=[metric])
            yield tables.effects(fit) if fit["terms"] else None
        elif metric in findings.noise and findings.analysis:
            yield " ".join(findings.analysis.caveats[metric])
        elif metric not in findings.predictable:
            yield f"It is not yet known which parameters matter to {metric}."
        if metric in findings.predictable and len(findings.sample.varying) > 1:
            caption = f"Each parameter's share in what the model has learned about {metric}"
            yield _figure(findings, "importance", caption, metric=[metric])


def _front(findings: Findings) -> Iterator[Block]:
    if len(findings.definition.goals) > 1 and findings.best_trials and not findings.is_noise:
        caption = "The goals against one another. No trial beats one on the front in every goal"
        yield _figure(findings, "pareto", caption, metric=findings.metrics)
        yield tables.front(findings)


def _figures(findings: Findings) -> Iterator[Block]:
    sample, is_bandit = findings.sample, findings.study.compiled.bandit is not None
    yield _figure(findings, "arms", "The mean result of each arm") if is_bandit else None
    for metric in findings.metrics:
        yield _figure(findings, "history", f"{metric} in each trial", metric=[metric])
    for metric in findings.metrics if not is_bandit else ():
        is_modelled = metric in findings.predictable
        names = sample.parameters([], metric, _SLICES)
        caption = f"{metric} against each parameter"
        if len(names) < len(sample.varying):
            caption = f"{metric} against {len(names)} of the {len(sample.varying)} parameters"
        yield _figure(
            findings, "slice", caption, metric=[metric], params=names, predictions=is_modelled
        )
    for metric in findings.predictable[:1]:
        yield _figure(findings, "contour", f"{metric} over two parameters", metric=[metric])
        caption = f"The model's predictions of {metric} for trials that it had not seen"
        yield _figure(findings, "calibration", caption, metric=[metric])
    yield _figure(
        findings, "curves", "What trials reported as they ran", metric=findings.metrics[:1]
    )


def _trials(findings: Findings) -> Iterator[Block]:
    if findings.sample.notes:
        yield "These are the trials that the figures draw. A CSV export has all of them."
    yield tables.trials(findings) if findings.sample.listed else None


def _method(findings: Findings) -> Iterator[Block]:
    yield " ".join(prose.sentences(prose.method(findings)))
    yield tables.space(findings)


_SECTIONS = {
    "Comparison with the baseline": _baseline,
    "What matters": _what_matters,
    "The Pareto front": _front,
    "Figures": _figures,
    "Trials": _trials,
    "Method": _method,
}
