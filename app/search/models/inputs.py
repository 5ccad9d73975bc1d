"""Points as a Gaussian process takes them, and the prior of its kernel."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.model_config import ModelConfig
from app.search.models.evidence import Hyperprior
from app.search.models.gaussian_process import Inputs, Measurements
from app.search.models.results import point_keys
from app.search.models.sources import SourcePrior
from app.search.space.encoders import Encoder


@dataclass(frozen=True)
class InputMap:
    """Turns points into a Gaussian process's inputs, and gives the prior of its kernel.

    Each length scale, and each variance of the trend, is of a kind that `KernelPrior` names.
    """

    encoder: Encoder
    config: ModelConfig
    sources: SourcePrior | None = None
    is_single_goal: bool = True

    def __call__(self, points: Floats) -> Inputs:
        features, prior_mean, config = self.encoder(points), np.zeros(len(points)), self.config
        columns, positions = self._levels
        if len(columns):
            levels = self.encoder.space.scale.positions(points)[:, columns] == positions
            features = np.hstack([features, levels * math.sqrt(0.5)])
        trend = self._trend(features)
        if self.sources:
            scores = self.sources.scores(points)
            trend["source_effect"] = scores / math.sqrt(scores.shape[1])
            prior_mean = config.source_mean * config.source_mean_share * self.sources.mean(scores)
        return Inputs(features, np.hstack(list(trend.values())), prior_mean, point_keys(points))

    def hyperprior(self, measured: Measurements, is_noisy: bool = False) -> Hyperprior:
        """Return the prior of the hyperparameters that such measurements can tell apart."""
        config, (groups, basis_groups, kinds) = self.config, self.layout
        priors = [getattr(config.prior, kind) for kind in kinds]
        medians, deviations = np.array(priors + variance_priors(config, measured, is_noisy)).T
        is_length = np.arange(len(medians)) <= groups.max()
        medians[is_length] *= math.sqrt(self.encoder.space.dimensions)
        loadings = np.column_stack([np.diag(deviations), config.shared_deviation * is_length])
        return Hyperprior(groups, basis_groups, medians, loadings)

    @cached_property
    def layout(self) -> tuple[Ints, Ints, list[str]]:
        """The hyperprior's `groups` and `basis_groups`, and the kind of each group of both."""
        groups, levels = self.encoder.groups, np.unique(self._levels[0], return_inverse=True)[1]
        groups = np.append(groups, groups.max() + 1 + levels)
        widths = {x: each.shape[1] for x, each in self._trend(np.zeros((1, len(groups)))).items()}
        if self.sources:
            widths["source_effect"] = len(self.sources.places)
        kinds = self._kinds[np.unique(groups, return_index=True)[1]].tolist()
        return groups, np.repeat(range(len(widths)), list(widths.values())), [*kinds, *widths]

    def _trend(self, features: Floats) -> dict[str, Floats]:
        """Return the columns of the linear trend, by the kind of their variance."""
        scale, found = 1 / math.sqrt(self.encoder.space.dimensions), {}
        for kind, columns in self._columns.items():
            own = features[:, columns]
            if kind in ("continuous", "ordinal"):
                centred = 2 * own - 1
                squares = scale * (centred**2 - 1 / 3)
                shapes = np.hstack([1.5 * scale * centred, 1.5 * squares])
                is_smooth = kind == "continuous" and not self.is_single_goal
                found["smooth_effect" if is_smooth else f"{kind}_effect"] = shapes
                if kind == "continuous" and self.config.quadratic_trend:
                    found["bowl"] = squares.sum(axis=1, keepdims=True)
            elif kind == "fidelity":
                found["fidelity_effect"] = np.hstack([1 - own, (1 - own) ** 2])
            elif kind == "switch":
                found["switch_effect"] = scale * (2 * own - 1)
            else:
                found[f"{kind}_effect"] = math.sqrt(2) * scale * own
        return found

    @cached_property
    def _columns(self) -> dict[str, Ints]:
        return {kind: np.flatnonzero(self._kinds == kind) for kind in sorted(set(self._kinds))}

    @cached_property
    def _kinds(self) -> np.ndarray:
        """For each feature, the kind of its length scale."""
        encoder, space = self.encoder, self.encoder.space
        sizes = np.array([axis.size or np.inf for axis in space.axes])[encoder.parameters]
        ordered, described = encoder.of_kind("ordered"), encoder.of_kind("descriptor")
        conditions = {
            "fidelity": ordered & (encoder.parameters == (space.fidelity or [-1])[0]),
            "switch": ordered & (sizes <= 2),
            "ordinal": ordered & (sizes <= self.config.max_levels),
            "continuous": ordered,
            "descriptor": described,
            "label": np.isin(encoder.parameters, encoder.parameters[described]),
        }
        kinds = np.select(list(conditions.values()), list(conditions), "choice")
        return np.append(kinds, ["level"] * len(self._levels[0]))

    @cached_property
    def _levels(self) -> tuple[Ints, Ints]:
        """The column and the position of each level of an ordered parameter that is modelled as a
        choice too: neighbouring block sizes or thread counts may have nothing in common."""
        space, config = self.encoder.space, self.config
        levels = [
            (i, position)
            for i, (axis, each) in enumerate(
                zip(space.axes, space.parameters.values(), strict=True)
            )
            if not (axis.categorical or each.fidelity or i in space.tolerances)
            if 2 < (axis.size or 0) <= config.max_levels
            for position in range(axis.size or 0)
        ]
        is_used = config.levels_as_choices and len(levels) <= config.max_total_levels
        columns, positions = np.array(levels if is_used else [], dtype=int).reshape(-1, 2).T
        return columns, positions


def variance_priors(
    config: ModelConfig, measured: Measurements, is_noisy: bool = False
) -> list[tuple[float, float]]:
    """Return the medians and log deviations of the noise, nugget, block variance and variance."""
    absent = 0.0, 0.0
    return [
        config.noisy_noise_prior if is_noisy else config.prior.noise,
        # Among exact results, the noise stands for the nugget too.
        config.nugget_prior if is_noisy or not measured.inferred.all() else absent,
        absent if measured.block_covariance is None else config.block_prior,
        config.variance_prior,
    ]
