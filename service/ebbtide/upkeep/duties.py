"""Which jobs answer which backlog, and how large a backlog must be to start them at once."""

from dataclasses import dataclass
from datetime import timedelta

from ebbtide.abstraction.abstract import Abstract
from ebbtide.abstraction.cluster import Cluster
from ebbtide.abstraction.connect import Connect
from ebbtide.abstraction.create import Create
from ebbtide.abstraction.refine import Refine
from ebbtide.abstraction.split import SplitAbstractions
from ebbtide.beliefs.sweep import SWEEP
from ebbtide.core.job import Job
from ebbtide.ingest.second_look import SECOND_LOOK
from ebbtide.retention.cap import SHED
from ebbtide.retention.cascade import Cascade
from ebbtide.retention.prune_edges import PruneEdges
from ebbtide.retention.reconsolidate import Reconsolidate
from ebbtide.retention.review_uses import Score
from ebbtide.upkeep.review import PACE_BOOSTS, REVIEW
from ebbtide.upkeep.rules.planning import UNHURRIED, Duty


@dataclass(frozen=True, slots=True)
class Routine:
    duty: Duty
    # Run in order. The backlog of the last is the routine's.
    jobs: tuple[Job, ...]


DREAM_PHASES: tuple[Job, ...] = (Cluster(), Refine(), Create(), Connect(), Score(), Abstract())
DREAM = Routine(
    Duty(
        name="dream",
        signal="unconsolidated",
        purpose="place new memories and consolidate clusters",
        backlog_of="memories with evidence that no dream has placed",
        base=20,
        fraction=0.05,
        reads_per_item=12,
        stage=2,
    ),
    tuple(DREAM_PHASES),
)

_ROUTINES = (
    Routine(
        Duty(
            name="review",
            signal="unreviewed_recalls",
            purpose="look for noise and regret in recent recalls",
            backlog_of="recalls and restores not yet reviewed",
            base=200,
            stage=0,
        ),
        (REVIEW,),
    ),
    Routine(
        Duty(
            name="sweep",
            signal="unswept",
            purpose="check the chains of recent corrections",
            backlog_of="corrections not yet followed up",
            base=8,
            longest_wait=timedelta(minutes=1),
            stage=1,
        ),
        (SWEEP,),
    ),
    Routine(
        Duty(
            name=SECOND_LOOK.name,
            signal="second_look_due",
            purpose="judge again what an earlier judge decided, or a write had no room for",
            backlog_of="memories due a second look",
            base=8,
            longest_wait=timedelta(minutes=1),
            reads_per_item=20,
            stage=1,
        ),
        (SECOND_LOOK,),
    ),
    DREAM,
    Routine(
        Duty(
            name="score",
            signal="unscored_uses",
            purpose="connect and strengthen the memories that were used",
            backlog_of="memories with uses not yet scored",
            base=100,
            fraction=0.1,
            shortest_wait=UNHURRIED,
            longest_wait=UNHURRIED,
            stage=3,
        ),
        tuple(DREAM_PHASES[3:5]),
    ),
    Routine(
        Duty(
            name="cascade",
            signal="retention_due",
            purpose="date, hide or retire the memories that have earned it",
            backlog_of="memories whose retention is due a look",
            base=50,
            fraction=0.1,
            idle_wait=UNHURRIED,
            stage=3,
        ),
        (Cascade(),),
    ),
    Routine(
        Duty(
            name="reconsolidate",
            signal="owed_a_boost",
            purpose="strengthen the memories that are trusted or keep helping",
            backlog_of="memories owed a boost",
            base=20,
            stage=4,
        ),
        (PACE_BOOSTS, Reconsolidate()),
    ),
    Routine(
        Duty(
            name="split",
            signal="over_general",
            purpose="break up abstractions that have grown too general",
            backlog_of="abstractions that may be too general",
            base=3,
            reads_per_item=30,
            stage=4,
        ),
        (SplitAbstractions(),),
    ),
    Routine(
        Duty(
            name="prune_edges",
            signal="weak_edges",
            purpose="delete associations that have worn away",
            backlog_of="associations too weak to keep",
            base=100,
            fraction=0.2,
            idle_wait=UNHURRIED,
            shortest_wait=UNHURRIED,
            longest_wait=UNHURRIED,
            stage=4,
        ),
        (PruneEdges(),),
    ),
    Routine(
        Duty(
            name=SHED.name,
            signal="over_cap",
            purpose="meet the cap by shedding the least valuable memories",
            backlog_of="active memories over the cap",
            reads_per_item=2,
            stage=5,
        ),
        (SHED,),
    ),
)
ROUTINES = {each.duty.name: each for each in _ROUTINES}
