"""What a study's model has learned."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from quantiler._connection import timeout_for
from quantiler._errors import Invalid
from quantiler._handle import Handle
from quantiler._text import log
from quantiler._values import points_in, without_none

_POINTS_A_REQUEST = 2_000


class Shares(dict[str, float]):
    """Each parameter's share, largest first."""

    caveats: list[str]
    """Reasons not to rely on the shares, such as too few results."""


class Findings(Handle):
    """`wait` is the longest to wait, in seconds, for a model that has seen the latest results."""

    def predict(
        self,
        points: Iterable[Mapping[str, Any]],
        *,
        quantiles: Sequence[float] = (0.1, 0.5, 0.9),
        wait: float | None = None,
    ) -> list[dict[str, Any]]:
        """For each point, or row of a DataFrame: `metrics`, `p_improve` and `p_fail`."""
        listed = points_in(points)
        predictions = []
        for start in range(0, len(listed), _POINTS_A_REQUEST):
            body = {"points": listed[start : start + _POINTS_A_REQUEST], "quantiles": quantiles}
            predictions += self._consult("POST", "/predict", body, wait=wait)["predictions"]
        return predictions

    def importance(self, metric: str | None = None, *, wait: float | None = None) -> Shares:
        """Each parameter's share in one metric, or in the goals. Caveats are also logged."""
        shares = shares_in(self._consult("GET", "/importance", wait=wait), metric)
        for caveat in shares.caveats:
            log.warning("%s", caveat)
        return shares

    def recommend(
        self,
        *,
        fixed: Mapping[str, Any] | None = None,
        count: int = 1,
        wait: float | None = None,
    ) -> list[dict[str, Any]]:
        """The settings expected to be best, tried or not, as `params` and their `prediction`."""
        self._send_backlog()
        body = without_none(fixed=fixed, count=count, wait=wait)
        return self._call("POST", "/recommend", body, timeout=timeout_for(wait))["recommendations"]

    def outlook(
        self, trials: int = 20, *, min_gain: float | None = None, wait: float | None = None
    ) -> dict[str, Any]:
        """What that many more trials should add: `p_improve`, `gain` and `advice`."""
        return self._consult("GET", "/outlook", trials=trials, min_gain=min_gain, wait=wait)

    def sources(self, *, wait: float | None = None) -> list[dict[str, Any]]:
        """The studies that this one learns from, each with its `weight` from 0 to 1."""
        return self._consult("GET", "/sources", wait=wait)["sources"]

    def arms(self) -> list[dict[str, Any]]:
        """In a bandit study, each arm's pulls, mean and interval."""
        return self._consult("GET", "/arms")["arms"]

    def _consult(self, method: str, route: str, body: Any = None, **query: Any) -> Any:
        self._send_backlog()
        return self._call(method, route, body, query=query, timeout=timeout_for(query.get("wait")))


def shares_in(answer: Mapping[str, Any], metric: str | None) -> Shares:
    if metric is not None and metric not in answer["metrics"]:
        raise Invalid(f"{metric!r} is not one of the metrics {list(answer['metrics'])}")
    found = answer["importance"] if metric is None else answer["metrics"][metric]
    shares = Shares(sorted(found.items(), key=lambda pair: -pair[1]))
    caveats = answer.get("caveats", {})
    of_wanted = (caveats.get(name, ()) for name in ([metric] if metric else caveats))
    shares.caveats = list(dict.fromkeys(each for some in of_wanted for each in some))
    return shares
