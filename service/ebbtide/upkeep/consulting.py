"""Puts the second look's questions to the language model, one at a time, namespaces in turn.

It holds no lease, turn or draft while it waits, so a slow endpoint holds up nothing else. An answer
is only stored. The second look acts on it, in a run that can be undone.
"""

import asyncio
import logging
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from functools import partial

from ebbtide.core.context import Context
from ebbtide.ingest.second_look_actions import is_believed
from ebbtide.models.language_model.endpoint import Endpoint, EndpointError, RefusedError
from ebbtide.models.language_model.exam import KNOWN_PAIRS, Exam, KnownPair
from ebbtide.models.language_model.question import NO_ANSWER, Answer, Choice, ask
from ebbtide.models.language_model.verdicts import LONGEST_NOTE_SENT
from ebbtide.settings import Settings
from ebbtide_graph import referrals
from ebbtide_graph.draft import Draft
from ebbtide_graph.errors import StoreError
from ebbtide_graph.records import Edge, EdgeType, Kind
from ebbtide_graph.referrals import WAITING, BudgetSpentError, Referral
from ebbtide_graph.tenants import working_for

IDLE_TICKS = 10
FIRST_REST = timedelta(seconds=30)
LONGEST_REST = timedelta(hours=1)
# The model behind a name can change, so an exam counts only so long, passed or failed.
EXAM_LASTS = timedelta(days=1)
# Longer than any request. A pair that got no answer then comes up again, behind the others.
TAKEN_FOR = timedelta(minutes=15)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    model: str
    summary: str
    resting_until: datetime | None
    requests_today: int
    daily_requests: int
    waiting: int


class Consultant:
    def __init__(self, context: Context, settings: Settings) -> None:
        self.endpoint = Endpoint(settings)
        self._context = context
        self._database = context.store.database
        self._budget = settings.llm_daily_requests
        self._idle_seconds = IDLE_TICKS * settings.upkeep_tick_seconds
        self._summary = (
            "It has not been needed since this replica started."
            if settings.upkeep
            else "This replica runs no upkeep, so it does not ask."
        )
        self._exam = Exam()
        self._exam_lapses_at: datetime | None = None
        self._resting_until: datetime | None = None
        self._errors = 0
        self._last_served = ""

    async def keep_asking(self) -> None:
        while True:
            try:
                await self.catch_up()
            except StoreError as error:
                log.debug("The language model waits for Neo4j: %s", error)
            except Exception:
                log.exception("Could not consult the language model.")
                self._back_off("Asking it failed. The log says where.")
            await asyncio.sleep(self._idle_seconds)

    async def catch_up(self) -> None:
        """Asks until nothing is due, or it has to rest."""
        while not self._is_resting() and (referral := await self._next_due()):
            now = self._context.clock()
            if self._exam_lapses_at and self._exam_lapses_at <= now:
                self._exam, self._exam_lapses_at = Exam(), None
            try:
                with working_for(referral.namespace):
                    await (self._consult(referral) if self._exam.is_passed else self._examine())
            except BudgetSpentError:
                midnight = datetime.combine(now.astimezone(UTC) + timedelta(days=1), time(), UTC)
                self._rest("The day's budget is spent.", midnight)
            except EndpointError as error:
                self._back_off(str(error), error.retry_after)

    async def standing(self, namespace: str | None) -> Standing:
        return Standing(
            model=self.endpoint.model,
            summary=self._summary,
            resting_until=self._resting_until if self._is_resting() else None,
            requests_today=await referrals.spent_today(self._database, self._context.clock()),
            daily_requests=self._budget,
            waiting=await referrals.count_waiting(self._database, namespace),
        )

    async def _next_due(self) -> Referral | None:
        for after in dict.fromkeys((self._last_served, "")):
            while found := await referrals.next_due(self._database, after, self._context.clock()):
                policy = (await self._context.store.namespace(found.namespace)).policy
                if not (found.is_closed or policy.paused):
                    return found
                after = found.namespace
        return None

    async def _examine(self) -> None:
        exam = self._exam
        exam.mark(await self._try_on(exam.next_pair))
        self._has_answered("It is being tried on known pairs.")
        if exam.failure or exam.is_passed:
            self._exam_lapses_at = lapses_at = self._context.clock() + EXAM_LASTS
            if exam.failure:
                self._rest(f"It is not believed, and is sent no notes. {exam.failure}", lapses_at)

    async def _try_on(self, pair: KnownPair) -> Answer:
        await referrals.spend(self._database, self._budget, self._context.clock())
        return await ask(self.endpoint, pair.earlier, pair.later)

    async def _consult(self, referral: Referral) -> None:
        self._last_served, edit = referral.namespace, self._context.editor.edit
        texts = await edit(referral.namespace, partial(_texts_to_send, referral))
        now = self._context.clock()
        if not texts or not await referrals.take(
            self._database, referral, self._budget, now, now + TAKEN_FOR
        ):
            return
        try:
            answer = await ask(self.endpoint, *texts)
        except RefusedError:
            # Unless a known pair is refused too, the fault lies with these notes.
            await self._try_on(KNOWN_PAIRS[0])
            answer = NO_ANSWER
        self._has_answered("It passed the known pairs, and answers.")
        await edit(referral.namespace, partial(self._store, referral, texts, answer))

    async def _store(
        self, referral: Referral, texts: tuple[str, str], answer: Answer, draft: Draft
    ) -> None:
        # Either note may have been erased, retired or reworded meanwhile.
        if await _texts_to_send(referral, draft) != texts:
            return
        for question in await _between(draft, referral, EdgeType.REFERRED):
            draft.drop_edge(question)
            answered = replace(question, kind=answer.choice.value, span=answer.span, at=draft.now)
            draft.put_edge(replace(answered, judge_version=self.endpoint.model))
        disputes = await _between(draft, referral, EdgeType.CONTRADICTS)
        if answer.choice is not Choice.UNSURE and (disputes or answer.choice != Choice.COMPATIBLE):
            draft.save(draft.memories[referral.later_id].with_marks(judge_version=""))
            for dispute in disputes:
                # Not the judge's own version, so that the second look takes it up again.
                version = f"{self._context.judge.version}-answered"
                draft.put_edge(replace(dispute, judge_version=version))

    def _has_answered(self, summary: str) -> None:
        self._summary, self._errors = summary, 0

    def _back_off(self, problem: str, retry_after: timedelta = timedelta(0)) -> None:
        rest = min(LONGEST_REST, max(retry_after, FIRST_REST * 2 ** min(self._errors, 10)))
        self._errors += 1
        self._rest(problem, self._context.clock() + rest)

    def _rest(self, why: str, until: datetime) -> None:
        self._summary, self._resting_until = why, until
        log.warning("The language model is not asked until %s. %s", f"{until:%F %T %Z}", why)

    def _is_resting(self) -> bool:
        return self._resting_until is not None and self._context.clock() < self._resting_until


async def _texts_to_send(referral: Referral, draft: Draft) -> tuple[str, str] | None:
    """Withdraws a question that no longer needs an answer."""
    pair = await draft.load([referral.earlier_id, referral.later_id])
    edges = await _between(draft, referral, EdgeType.REFERRED)
    if not (questions := [each for each in edges if each.kind == WAITING]):
        return None
    is_open = len(pair) == 2 and all(
        each.kind is Kind.JUDGED
        and each.reading
        and len(each.judged_text) <= LONGEST_NOTE_SENT
        and is_believed(draft, each.id)
        for each in pair
    )
    if is_open and not await _between(draft, referral, EdgeType.KEPT_APART):
        return pair[0].judged_text, pair[1].judged_text
    for question in questions:
        draft.drop_edge(question)
    return None


async def _between(draft: Draft, referral: Referral, edge_type: EdgeType) -> list[Edge]:
    """A referral has a direction. Other edges count both ways."""
    ends = referral.earlier_id, referral.later_id
    wanted = [ends] if edge_type is EdgeType.REFERRED else [ends, ends[::-1]]
    edges = await draft.edges([referral.later_id], edge_type)
    return [each for each in edges if (each.start, each.end) in wanted]
