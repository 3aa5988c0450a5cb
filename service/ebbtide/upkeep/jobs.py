"""Every job that the loop knows. Each is declared in the folder of its capability."""

from ebbtide.abstraction.split import SPLIT
from ebbtide.beliefs.sweep import SWEEP
from ebbtide.ingest.second_look import SECOND_LOOK
from ebbtide.retention.cap import SHED
from ebbtide.retention.cascade import CASCADE
from ebbtide.retention.prune_edges import PRUNE_EDGES
from ebbtide.retention.reconsolidate import RECONSOLIDATE
from ebbtide.retention.score_uses import SCORE
from ebbtide.upkeep.dream import DREAM
from ebbtide.upkeep.learn import LEARN
from ebbtide.upkeep.review import REVIEW

JOBS = {
    job.name: job
    for job in (
        REVIEW,
        LEARN,
        SWEEP,
        SECOND_LOOK,
        DREAM,
        SCORE,
        CASCADE,
        RECONSOLIDATE,
        SPLIT,
        PRUNE_EDGES,
        SHED,
    )
}
