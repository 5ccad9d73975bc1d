"""What a study has found, read once for all parts of its report."""

from contextlib import suppress
from functools import cached_property

from app.domain.errors import Invalid, ModelNotReady
from app.figures.sample import Sample
from app.search.analysis import forecast_gain
from app.search.analysis.sentences import outlook_summary
from app.storage.rows import TrialRow
from app.studies.confirmation import comparison_of
from app.studies.model.stored import encoded_catalogue
from app.studies.queries.effects import effects_of
from app.studies.views import Document

_OUTLOOK_TRIALS = 20
_LIKELY_SIGNAL = 0.8


class Findings:
    """The findings of an open study, as far as one caller may see them."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.study, self.definition = sample, sample.study, sample.definition
        self.best, self.analysis = sample.best, sample.analysis
        self.comparison = comparison_of(self.study)
        self.metrics = sample.metrics([])
        """Those that get figures: the goals, or the first metrics of a study that has none."""

    @property
    def confirmed(self) -> Document | None:
        """The comparison of the latest confirmation, once its runs have ended."""
        is_done = self.comparison and self.comparison["verdict"] != "pending"
        return self.comparison if is_done else None

    @cached_property
    def best_trials(self) -> list[TrialRow]:
        """The best trial, or the front's trials in the sample, best first in the first goal."""
        ranked = self.sample.ranked(self.metrics[0])
        return [point.row for point in ranked if point.number in self.best.trials]

    @cached_property
    def effects(self) -> dict[str, Document]:
        """By metric, the least-squares fit of a study that began with a design for one."""
        design, found = self.definition.initial_design, {}
        for metric in self.metrics if design and design.model else ():
            with suppress(ModelNotReady, Invalid):
                found[metric] = effects_of(self.study, metric)
        return found

    @cached_property
    def noise(self) -> list[str]:
        """The metrics whose differences between trials cannot be told from noise."""
        within = self.analysis.within_noise if self.analysis else []
        within = self.metrics if self.best.within_noise else within
        return [x for x in self.metrics if x in within and not self.has_effects(x)]

    @property
    def is_noise(self) -> bool:
        """Whether that is so for every goal."""
        return self.noise == self.metrics

    @cached_property
    def predictable(self) -> list[str]:
        """The metrics that very likely depend on the parameters.

        Only for these does the report show what the model believes. Unlike `importance`, it does
        not take a few results to be exact just because no noise was declared.
        """
        if not (analysis := self.analysis):
            return []
        surrogates = analysis.model.surrogates
        return [
            name
            for name in self.metrics
            if any(analysis.importance.get(name, {}).values())
            if name not in surrogates or surrogates[name].signal_probability >= _LIKELY_SIGNAL
        ]

    def has_effects(self, metric: str) -> bool:
        """Whether the least-squares fit shows a significant effect on the metric."""
        return any(term["significant"] for term in self.effects.get(metric, {}).get("terms", ()))

    @cached_property
    def outlook(self) -> str | None:
        """What more trials are expected to gain, if every goal is `predictable`."""
        has_model = self.predictable == self.metrics and not self.study.compiled.bandit
        if self.analysis and self.definition.goals and has_model:
            with suppress(ModelNotReady, Invalid):
                catalogue = encoded_catalogue(self.study)
                found = forecast_gain(self.analysis, _OUTLOOK_TRIALS, None, catalogue)
                return outlook_summary(found, _OUTLOOK_TRIALS, self.definition.single_goal)
        return None
