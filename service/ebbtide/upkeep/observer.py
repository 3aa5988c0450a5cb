"""The one place through which upkeep reports to logs and metrics."""

import logging

from ebbtide import metrics
from ebbtide_graph.upkeep.runs import Run

log = logging.getLogger(__name__)


def page_done(job: str, seconds: float, examined: int, changes: int) -> None:
    metrics.JOB_SECONDS.labels(job).observe(seconds)
    metrics.JOB_EXAMINED.labels(job).inc(examined)
    metrics.JOB_CHANGES.labels(job).inc(changes)


def run_ended(run: Run) -> None:
    metrics.RUNS.labels(run.status.value).inc()
    for signal in run.signals:
        if signal.measured is not None:
            metrics.SIGNAL_PRESSURE.labels(signal.name).observe(signal.pressure)
    level = logging.INFO if run.changed or run.adjustments else logging.DEBUG
    log.log(level, "Upkeep of %r, %s: %s", run.namespace, run.id, run.summary)
