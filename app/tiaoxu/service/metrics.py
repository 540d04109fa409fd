"""Prometheus metrics. Workers report their counts with each result, so one registry holds all."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info

from tiaoxu.engine.counts import Count

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    """Those that docs/operations.md lists."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"tiaoxu_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"tiaoxu_{name}", meaning, labels, registry=registry, buckets=_SECONDS)

        self.requests = counter("requests", "Requests answered", "route", "status")
        self.latency = histogram("request_seconds", "Time to answer a request", "route")
        self.queue_wait = histogram("queue_wait_seconds", "Time until a worker took a request")
        self.queue_depth = Gauge(
            "tiaoxu_queue_depth", "Tasks that wait for a worker", registry=registry
        )
        self.workers = Gauge("tiaoxu_workers", "Workers that are running", registry=registry)
        self.timeouts = counter("timeouts", "Requests that passed the deadline")
        self.worker_restarts = counter("worker_restarts", "Workers that were replaced")
        self.reloads = counter("reloads", "Times that the model was loaded afresh", "outcome")
        self.dropped_connections = counter("dropped_connections", "Closed by the service", "reason")
        self.model = Info("tiaoxu_model", "The model that is served", registry=registry)
        self.cache_available = Gauge(
            "tiaoxu_cache_available", "0 while Redis is of no use", registry=registry
        )
        self.database_available = Gauge(
            "tiaoxu_database_available", "0 while corrections cannot be read", registry=registry
        )
        for outcome in ("ok", "failed"):  # so that the first one shows as an increase
            self.reloads.labels(outcome)
        hits = counter("cache_hits", "Searches found in the cache", "kind")
        misses = counter("cache_misses", "Searches not found in the cache", "kind")
        self._reported: dict[str, Counter] = {
            Count.WORDS: counter("words", "Source tokens translated"),
            Count.UNKNOWN_WORDS: counter("unknown_words", "Tokens of words that the model lacks"),
            Count.CLAUSE_HIT: hits.labels("clause"),
            Count.SENTENCE_HIT: hits.labels("sentence"),
            Count.CLAUSE_MISS: misses.labels("clause"),
            Count.SENTENCE_MISS: misses.labels("sentence"),
        }

    def add(self, counts: Mapping[str, int]) -> None:
        """Add what a worker counted for one task."""
        for name, count in counts.items():
            self._reported[name].inc(count)
