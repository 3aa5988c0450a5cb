"""Prometheus metrics. No label holds a namespace: there may be thousands, and names are private."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)

CALLS = Counter("ebbtide_calls", "Calls that ended.", ["method", "code"])
CALL_SECONDS = Histogram("ebbtide_call_seconds", "Time in a call.", ["method"], buckets=_SECONDS)
CALLS_IN_FLIGHT = Gauge("ebbtide_calls_in_flight", "Calls being answered.")
REFUSALS = Counter("ebbtide_refusals", "Calls that met a limit.", ["reason"])
STORE_UP = Gauge("ebbtide_store_up", "1 while Neo4j answers and suits this service.")
NEO4J_RESTARTS = Counter("ebbtide_neo4j_restarts", "Restarts of a private Neo4j that had died.")

SIGNAL_PRESSURE = Histogram(
    "ebbtide_signal_pressure",
    "A signal's measurement over its threshold, at each assessment. From 1 on, work is due.",
    ["signal"],
    buckets=(0.25, 0.5, 1, 2, 4, 16),
)
RUNS = Counter("ebbtide_upkeep_runs", "Upkeep runs that ended.", ["outcome"])
JOB_SECONDS = Histogram(
    "ebbtide_job_seconds", "Time in a page of a job.", ["job"], buckets=_SECONDS
)
JOB_EXAMINED = Counter("ebbtide_job_examined", "Memories and edges that a job read.", ["job"])
JOB_CHANGES = Counter("ebbtide_job_changes", "Events that a job committed.", ["job"])
