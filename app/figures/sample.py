"""The trials that figures draw: all of a small study, and a sample of a large one."""

import math
import random
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple, TypeVar

from app.domain.base import Params, identity
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.limits import MAX_GOALS
from app.domain.metrics import Metric
from app.domain.parameters import ListedParameter
from app.domain.points import has_fixed
from app.domain.trials import INFORMATIVE, TrialState
from app.search.analysis import Analysis
from app.storage import figures, trials
from app.storage.columns import AnyRow
from app.storage.rows import TrialRow
from app.studies import sources
from app.studies.accounting.derived import fidelity_share
from app.studies.context import StudyContext, StudyRef
from app.studies.model.stored import stored_analysis
from app.studies.queries.best import Best, find_best
from app.studies.transactions import open_study

T = TypeVar("T")

MAX_TRIALS = 1_000
_MAX_VALUES = 50_000
_MAX_FRONT = 1_000


class Status(StrEnum):
    """How a trial that has ended counts. Only a completed one can be the best."""

    COMPLETED = "completed"
    INFEASIBLE = "infeasible"
    LOW_FIDELITY = "low fidelity"
    PARTIAL = "partial"
    UNCONFIRMED = "unconfirmed"
    STOPPED = "stopped"
    FAILED = "failed"


class Point(NamedTuple):
    """A trial that has ended."""

    number: int
    params: Params
    metrics: dict[str, float]
    status: Status
    row: TrialRow


def evenly(items: Sequence[T], limit: int) -> list[T]:
    """Return at most `limit` of the items, evenly spaced from the first to the last."""
    if len(items) <= limit:
        return list(items)
    return [items[index * (len(items) - 1) // max(limit - 1, 1)] for index in range(limit)]


class Sample:
    """What one caller may see of an open study; with `fixed`, only trials with those values."""

    def __init__(self, study: StudyContext, ref: StudyRef, fixed: Params | None = None) -> None:
        self.study, self._ref, self.grant, self.fixed = study, ref, ref.grant, fixed or {}
        self.definition = study.definition
        self.name = study.row.name or study.row.id

    def beside(self, text: str) -> "Sample":
        """Return the sample of another study, by its name or id, in the same snapshot."""
        ref = self._ref._replace(text=text)
        return Sample(open_study(self.study.connection, ref, lock=False), ref)

    @cached_property
    def best(self) -> Best:
        """The best trial, or the Pareto front."""
        return find_best(self.study, self.grant, self.fixed)

    @property
    def leaders(self) -> Collection[int]:
        """The numbers of the trials to mark as the best: none, if that would be marking noise."""
        return () if self.best.within_noise else self.best.trials

    @property
    def is_estimated(self) -> bool:
        """Whether the best are chosen by estimates that allow for noise."""
        return any(each.get("estimates") for each in self.best.trials.values())

    @property
    def leaders_name(self) -> str:
        """What the legend calls them."""
        return "best" if self.definition.single_goal else "front"

    @cached_property
    def analysis(self) -> Analysis | None:
        """The stored model, if there is one that the caller may use."""
        may_use = sources.may_use_model(self.study, self.grant)
        return stored_analysis(self.study) if may_use else None

    @cached_property
    def listed(self) -> list[TrialRow]:
        """The sample by number, in whatever state its trials are."""
        return figures.points(self.study.connection, self.study.key, self._numbers)

    @cached_property
    def points(self) -> list[Point]:
        """Those of the sample that have ended, and are not excluded."""
        return self._ended([row for row in self.listed if not row.excluded])

    @property
    def notes(self) -> list[str]:
        """A sentence that says so, if trials are left out."""
        if len(self._numbers) >= len(self._all):
            return []
        kept = "the best" if self.definition.single_goal else "the front"
        if len(self.best.trials) > _MAX_FRONT:
            kept = f"{_MAX_FRONT:,} of the front's {len(self.best.trials):,}"
        return [
            f"A sample of {len(self._numbers):,} of the {len(self._all):,} trials is drawn: "
            f"{kept}, the latest and an even spread of the rest."
        ]

    def rows(self, numbers: Collection[int]) -> list[TrialRow]:
        """Return those of the trials that are not excluded and have the fixed values."""
        rows = figures.points(self.study.connection, self.study.key, numbers)
        return [row for row in rows if not row.excluded and self._matches(row.params)]

    def measured(self, *metrics: str) -> list[Point]:
        """Return the points that have a result in each of these metrics."""
        return [each for each in self.points if each.metrics.keys() >= set(metrics)]

    def metric(self, name: str) -> Metric:
        """Return a metric's declaration; an empty one if it is only reported."""
        return self.definition.outcomes.get(name) or Metric()

    def counts(self, point: Point, metric: str) -> bool:
        """Whether the point's result competes for the best: not if it may be any amount worse."""
        side = (point.row.censored or {}).get(metric)
        return point.status == Status.COMPLETED and self.metric(metric).is_worst_case(side)

    def ranked(self, metric: str, points: Iterable[Point] | None = None) -> list[Point]:
        """Return the points with a result, best first; those that do not count come last."""
        loss, best = self.metric(metric).loss, self.best.trials
        return sorted(
            (x for x in (self.points if points is None else points) if metric in x.metrics),
            key=lambda x: (
                x.number not in best,
                not self.counts(x, metric),
                loss(x.metrics[metric]),
            ),
        )

    def best_with(self, metric: str, names: Sequence[str]) -> Point | None:
        """Return the best trial in which these parameters are active."""
        points = list(self.points)
        for name in names if self.notes else ():
            if self.definition.parameters[name].when:
                found = figures.by_loss(self.study.connection, self.study.key, 20, having=name)
                points += self._ended(self.rows(found))
        return next((x for x in self.ranked(metric, points) if x.params.keys() >= set(names)), None)

    def metrics(self, given: Sequence[str]) -> list[str]:
        """Return the metrics that were asked for, or else the goals."""
        declared = self.definition.outcomes
        if not declared.keys() >= set(given):
            reported = chain.from_iterable(each.metrics for each in self.points)
            _check("metric", given, dict.fromkeys([*declared, *reported]))
        return list(dict.fromkeys(given or self.definition.goals or list(declared)[:MAX_GOALS]))

    def parameters(self, given: Sequence[str], metric: str, most: int) -> list[str]:
        """Return those that were asked for; or else those that vary, or the most important."""
        _check("params", given, self.definition.parameters)
        kept = set(self.by_importance(metric)[:most])
        return list(dict.fromkeys(given)) or [name for name in self.varying if name in kept]

    def by_importance(self, metric: str) -> list[str]:
        """Return the parameters that vary, with the most important first if that is known."""
        shares = self.analysis.importance.get(metric, {}) if self.analysis else {}
        return sorted(self.varying, key=lambda name: -shares.get(name, 0))

    @cached_property
    def varying(self) -> list[str]:
        """The parameters that are not fixed, and have or had more than one value."""

        def varies(name: str) -> bool:
            each = parameters[name]
            listed = (
                each.options[:2] if isinstance(each, ListedParameter) else (each.low, each.high)
            )
            tried = (point.params[name] for point in self.points if name in point.params)
            return any(identity(value) != identity(listed[0]) for value in chain(listed, tried))

        parameters = self.definition.parameters
        return [x for x in parameters if x not in self.fixed and varies(x)] or list(parameters)

    def _matches(self, params: Params) -> bool:
        return has_fixed(self.definition.parameters, params, self.fixed)

    @cached_property
    def _matching(self) -> list[AnyRow]:
        batches = trials.results_since(self.study.connection, self.study.key, None)
        return [row for row in chain.from_iterable(batches) if self._matches(row.params)]

    @cached_property
    def _all(self) -> Sequence[int]:
        if self.fixed:
            return [row.number for row in self._matching]
        return range(self.study.row.counters.next_number)

    @cached_property
    def _numbers(self) -> set[int]:
        every, definition = self._all, self.definition
        values_a_trial = len(definition.parameters) + len(definition.outcomes)
        room = max(min(MAX_TRIALS, _MAX_VALUES // values_a_trial), 100)
        if len(every) <= room:
            return set(every)
        if self.fixed:
            losses = sorted((x.loss, x.number) for x in self._matching if x.loss is not None)
            ranked = [number for _, number in losses]
        else:
            ranked = figures.by_loss(self.study.connection, self.study.key)
        # A trial beat all before it if it came before every better one.
        improvements = list(dict.fromkeys(accumulate(ranked, min)))
        kept = {*ranked[: room // 20], *evenly(improvements, room // 5), *every[-(room // 20) :]}
        # One at random from each stretch, as a fixed stride would fall in step with plates and
        # arms. The seed keeps the points still from one update to the next.
        stride, rng = math.ceil(len(every) / (room - len(kept))), random.Random(0)
        spread = (start + rng.randrange(stride) for start in range(0, len(every), stride))
        kept.update(every[index] for index in spread if index < len(every))
        front = [number for number in ranked if number in self.best.trials]
        is_whole = len(self.best.trials) <= _MAX_FRONT or not front
        return kept.union(evenly(list(self.best.trials) if is_whole else front, _MAX_FRONT))

    def _ended(self, rows: Sequence[TrialRow]) -> list[Point]:
        rows = [row for row in rows if row.state in INFORMATIVE]
        broken = self.study.compiled.broken_constraints([row.params for row in rows])
        points = []
        for row, faults in zip(rows, broken, strict=True):
            metrics = {} if row.state == TrialState.FAILED else row.metrics or {}
            points.append(
                Point(row.number, row.params, metrics, self._status(row, bool(faults)), row)
            )
        return points

    def _status(self, row: TrialRow, breaks_constraint: bool) -> Status:
        definition = self.definition
        if row.state != TrialState.COMPLETED:
            return Status(row.state)
        if row.unconfirmed:
            return Status.UNCONFIRMED
        if row.lacks_metrics:
            return Status.PARTIAL
        if breaks_constraint or not definition.is_feasible(row.metrics or {}, row.censored):
            return Status.INFEASIBLE
        if fidelity_share(definition, row.params) < 1 and definition.fidelity not in self.fixed:
            return Status.LOW_FIDELITY
        return Status.COMPLETED


def _check(option: str, given: Sequence[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise Invalid(f"{option}: the study has no {brief(name)}. {nearest_hint(name, known)}")
