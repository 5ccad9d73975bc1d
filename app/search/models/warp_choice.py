"""The scales on which a metric may be modelled. Each fit takes the likeliest of them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.search.models.results import Results
from app.search.models.warp import Warp, typical_gap


def candidate_warps(results: Results, metric: str, is_noisy: bool) -> dict[str, Callable[[], Warp]]:
    """Return, by its kind, a way to make each warp that suits these results. The first is usual."""
    config, declared, values = results.config, results.metric(metric), results.column(metric)
    if declared.is_binary:
        return {"probit": partial(Warp.probit, declared.sign, config.binary_noise)}
    if config.warp == "rank" and not results.has_blocks:
        return {"rank": partial(Warp.of_ranks, values, declared.sign)}
    scales = _scales(results, metric, is_noisy)
    if results.has_blocks and "linear" in scales:
        # An offset is added or multiplied, so it is not the same for all on another scale.
        scales = {kind: at for kind, at in scales.items() if not kind.startswith("mild")}
    # The gap between two contexts is real, and results of either may yet fall into it.
    max_gap = np.inf if results.definition.contexts else config.warp_max_gap
    fit = partial(Warp.fit, values, max_gap=max_gap, even=declared.goal == "target")
    return {
        kind: partial(fit, origin, declared.sign * min(unit, 1e308))
        for kind, (origin, unit) in list(scales.items())[: None if config.warp_selection else 1]
    }


def _scales(results: Results, name: str, is_noisy: bool) -> dict[str, tuple[float, float]]:
    """Return origins and units. The first spreads out good results, or those near a bound."""
    config, metric, values = results.config, results.metric(name), results.column(name)
    allowed = values[results.allowed] if results.allowed.sum() > 2 else values
    if metric.goal in ("minimize", "maximize"):
        origins = {"": float(allowed[np.argmin(metric.loss(allowed))])}
    else:
        marks = [mark for mark in (metric.target, metric.max, metric.min) if mark is not None]
        origins = {"": marks[0]} if marks else {}
        if not metric.goal:
            origins |= {" from below": float(values.min()), " from above": float(values.max())}
    shares = {"sharp": config.sharp_warp, "mild": config.mild_warp}
    may_be_better = results.censoring[:, results.index(name)] * metric.sign < 0
    has_front = len(results.definition.goals) > 1
    if is_noisy or metric.goal == "target" or has_front or may_be_better.any():
        del shares["sharp"]  # the differences among the best are luck, unknown, or not the point
    scales = {
        kind + side: (origin, typical_gap(allowed, origin, share))
        for side, origin in origins.items()
        for kind, share in shares.items()
    }
    origin = next(iter(origins.values()))
    widest = typical_gap(values, origin, 1.0)
    usual = typical_gap(values, origin, shares["mild"])
    if widest < config.linear_warp_below * usual:
        scales["linear"] = origin, config.linear_warp_unit * widest
    # As a unit shrinks around equal results, its likelihood grows without bound.
    finest = config.finest_warp * usual
    if metric.goal != "target" and (least := float(values.min())) > finest:
        scales["log"] = least, least
    median = float(np.sort(values)[(len(values) - 1) // 2])
    gap = typical_gap(values, median, 0.5)
    unit, is_spread = config.two_sided_warp_unit * gap, widest > config.two_sided_warp_from * gap
    if metric.goal != "target" and is_spread and (unit > finest or not has_front):
        # Some results lie so far off that only a logarithm on both sides keeps the rest apart.
        scales["two-sided"] = median, unit
    return scales
