"""A dream: places new memories, and consolidates those that belong together."""

from ebbtide.abstraction.abstract import Abstract
from ebbtide.abstraction.cluster import Cluster
from ebbtide.abstraction.connect import Connect
from ebbtide.abstraction.create import Create
from ebbtide.abstraction.refine import Refine
from ebbtide.core.job import Job
from ebbtide.retention.score_uses import Score

DREAM = Job(
    name="dream",
    phases=(Cluster(), Refine(), Create(), Connect(), Score(), Abstract()),
    signal="unconsolidated",
    purpose="place new memories and consolidate clusters",
    backlog_of="memories with evidence that no dream has placed",
    base=20,
    fraction=0.05,
    reads_per_item=12,
    stage=2,
)
