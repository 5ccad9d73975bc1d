"""Prometheus metrics. No label holds a study's name, so their number is bounded."""

from collections.abc import Iterator, Sized
from itertools import accumulate

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from app.domain.fits import BUCKET_BOUNDS
from app.domain.trials import Source
from app.storage import jobs
from app.storage.database import Database
from app.studies.views import Document

_BUCKET_LABELS = [str(bound).replace("inf", "+Inf") for bound in BUCKET_BOUNDS]


class Metrics:
    """One API process's registry."""

    def __init__(self, database: Database, waiters: Sized) -> None:
        registry = self.registry = CollectorRegistry()
        self.request_seconds = Histogram(
            "quantiler_request_seconds",
            "Time to answer a request, any wait for a model included.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._suggestions = Counter(
            "quantiler_suggestions", "Trials handed out, by source.", ["source"], registry=registry
        )
        self._lag = Histogram(
            "quantiler_suggestion_model_lag",
            "Results that the model behind a suggestion had not seen.",
            buckets=(0, 1, 2, 5, 10, 25, 50, 100, 250, 1000),
            registry=registry,
        )
        for source in Source:
            self._suggestions.labels(source)
        waiting = Gauge(
            "quantiler_waiting_requests", "Requests waiting for a model.", registry=registry
        )
        waiting.set_function(lambda: len(waiters))
        ProcessCollector(registry=registry)
        registry.register(_WorkCollector(database))

    def count_suggestions(self, trials: list[Document]) -> None:
        """Count trials that were handed out, and their models' lag."""
        for trial in trials:
            self._suggestions.labels(trial["source"]).inc()
            if trial["source"] == Source.MODEL:
                self._lag.observe(trial["model_lag"])


class _WorkCollector(Collector):
    """The workers' side, read from the database, so that only the API needs scraping."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        with self._database.read() as connection:
            workers = jobs.live_workers(connection)
            due, since, lag, now = jobs.backlog(connection)
        yield GaugeMetricFamily("quantiler_workers_alive", "Live refit workers.", len(workers))
        yield GaugeMetricFamily("quantiler_refits_due", "Studies that are due a refit.", due)
        yield GaugeMetricFamily(
            "quantiler_refit_lag_seconds",
            "How long the longest-waiting study has been due.",
            (now - since).total_seconds() if since else 0,
        )
        yield GaugeMetricFamily(
            "quantiler_refit_lag_results", "The most unseen results among those studies.", lag or 0
        )
        seconds = HistogramMetricFamily(
            "quantiler_refit_seconds", "Time to fit.", labels=["worker"]
        )
        failures = CounterMetricFamily(
            "quantiler_refit_failures", "Fits that failed.", labels=["worker", "cause"]
        )
        for worker, statistics in workers:
            counts = accumulate(statistics["bucket_counts"])
            buckets = list(zip(_BUCKET_LABELS, counts, strict=False))
            seconds.add_metric([worker], buckets, statistics["seconds"])
            for cause, count in statistics["failures"].items():
                failures.add_metric([worker, cause], count)
        yield seconds
        yield failures
