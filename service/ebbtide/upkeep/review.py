"""Reviews real recalls for noise and regret, and tunes a namespace's thresholds by them."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs.rules.transitions import HIDDEN_BY_DISUSE, Move, moved
from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Job, Page
from ebbtide.recall.answering import recall
from ebbtide.recall.question import Question
from ebbtide.retention.rules import scoring
from ebbtide.upkeep.rules import recall_quality, tuning
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Namespace, Recall, RecallQuality, State, Undo
from ebbtide_graph.rows import from_json
from ebbtide_graph.upkeep import measurements

MOST_COUNTED = 1000
# Of the recalls since the last review, the latest are a sample for the rest.
RECALLS_REVIEWED = 12
RESTORES_REVIEWED = 100
BELIEVED = (State.ACTIVE, State.COMPRESSED, State.SUPPRESSED, State.ARCHIVED)


class Review:
    name = "review"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        database = context.store.database
        return Backlog(await measurements.count_unreviewed(database, namespace, MOST_COUNTED))

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        database, seen = draft.store.database, draft.policy.tuning
        recalls = await measurements.recalls_after(
            database, draft.namespace, seen.recalls_reviewed_to, RECALLS_REVIEWED
        )
        restores = await measurements.restores_after(
            database, draft.namespace, seen.events_reviewed_to, RESTORES_REVIEWED
        )
        await draft.load(each for found in recalls for each in _leading_hits(found))
        answered = [(each, await draft.load(_leading_hits(each))) for each in recalls]
        found = [recall_quality.noise_in(*each) for each in answered]
        wanted = await draft.load(
            event.memory_id
            for event in restores
            if (from_json(Undo, event.undo_json).before or {}).get("state") in HIDDEN_BY_DISUSE
        )
        found += [RecallQuality(regrets=1)] * len(wanted)

        replayed = 0
        if recalls and await measurements.has_memories_at_risk(database, draft.namespace):
            for asked in _worth_asking_again(recalls):
                ranked = await _ask_again(context, asked)
                replayed += len(ranked)
                missed = recall_quality.missed(ranked, draft.now)
                if missed and missed.id not in {*asked.unhelpful_ids, *(m.id for m in wanted)}:
                    wanted.append(missed)
                    is_gone = missed.state in HIDDEN_BY_DISUSE
                    found.append(RecallQuality(regrets=1 if is_gone else recall_quality.CLOSE_CALL))
                    await _bring_back(draft, missed.id, asked)

        seen = replace(
            seen,
            recalls_reviewed_to=recalls[0].at if recalls else seen.recalls_reviewed_to,
            events_reviewed_to=restores[-1].sequence if restores else seen.events_reviewed_to,
        )
        # What each will come to once it is old, which is what a threshold must stay under.
        wanted += filter(None, (recall_quality.relied_on(*each) for each in answered))
        floors = [scoring.retention(m, 0, draft.now + scoring.RECENT_FOR) for m in wanted]
        draft.policy = tuning.tuned(
            replace(draft.policy, tuning=seen), found, min(floors, default=None), draft.now
        )
        return Page(
            examined=len(draft.memories) + replayed,
            cursor=seen if len(restores) == RESTORES_REVIEWED else None,
            tally=Counter({"recalls reviewed": len(recalls)}),
        )


REVIEW = Job(
    name="review",
    phases=(Review(),),
    signal="unreviewed_recalls",
    purpose="look for noise and regret in recent recalls",
    backlog_of="recalls and restores not yet reviewed",
    base=200,
    stage=0,
)


def _leading_hits(asked: Recall) -> tuple[str, ...]:
    return asked.hit_ids[: recall_quality.HITS_READ]


def _worth_asking_again(recalls: list[Recall]) -> list[Recall]:
    return list({(each.query, each.subject): each for each in reversed(recalls)}.values())


async def _ask_again(context: Context, asked: Recall) -> list[tuple[Memory, float]]:
    question = Question(
        namespace=asked.namespace,
        query=asked.query,
        subject=asked.subject,
        states=BELIEVED,
        limit=recall_quality.HITS_READ,
    )
    hits = await recall(context, question)
    ranked = [(each.view.memory, each.score) for each in hits if not each.weak]
    # Whatever was hidden, the caller got what was needed elsewhere.
    was_served = asked.helpful_ids and ranked and ranked[0][0].id not in asked.helpful_ids
    return [] if was_served else ranked


async def _bring_back(draft: Draft, memory_id: str, asked: Recall) -> None:
    for memory in await draft.load([memory_id]):
        if draft.policy.self_tuning and memory.state in HIDDEN_BY_DISUSE:
            draft.record(
                "revive",
                moved(memory, Move.REVIVE).with_marks(spared=True, due_at=draft.now),
                f"It would have been the best answer to a question on {asked.at:%Y-%m-%d}.",
            )
