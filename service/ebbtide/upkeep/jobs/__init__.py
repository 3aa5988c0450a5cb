"""What upkeep does: one job a file. When each runs is the loop's to decide."""

from ebbtide.upkeep.job import Job
from ebbtide.upkeep.jobs.abstract import Abstract
from ebbtide.upkeep.jobs.cascade import Cascade
from ebbtide.upkeep.jobs.cluster import Cluster
from ebbtide.upkeep.jobs.connect import Connect
from ebbtide.upkeep.jobs.create import Create
from ebbtide.upkeep.jobs.prune_edges import PruneEdges
from ebbtide.upkeep.jobs.reconsolidate import Reconsolidate
from ebbtide.upkeep.jobs.refine import Refine
from ebbtide.upkeep.jobs.score import Score
from ebbtide.upkeep.jobs.split import SplitAbstractions

CASCADE: Job = Cascade()
PRUNE_EDGES: Job = PruneEdges()
RECONSOLIDATE: Job = Reconsolidate()
SPLIT_ABSTRACTIONS: Job = SplitAbstractions()
DREAM_PHASES: tuple[Job, ...] = (Cluster(), Refine(), Create(), Connect(), Score(), Abstract())
