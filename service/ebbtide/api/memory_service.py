"""The handlers of MemoryService: validate, call one request path, and build the answer."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import asdict

from ebbtide.api import conversations, documents, entities, messages, validation
from ebbtide.api.fitting import fitting
from ebbtide.api.gate import Call
from ebbtide.api.note_stream import NoteStream
from ebbtide.beliefs import corrections, listing
from ebbtide.beliefs.feedback import give_feedback
from ebbtide.beliefs.history import history_page
from ebbtide.beliefs.restore import restore
from ebbtide.core.context import Context
from ebbtide.core.long_work import work_through
from ebbtide.errors import EbbtideError, InvalidArgumentError
from ebbtide.ingest.conversation import remember_conversation
from ebbtide.ingest.document import remember_document
from ebbtide.ingest.writer import Writer
from ebbtide.recall.answering import recall
from ebbtide.recall.briefing import brief
from ebbtide.recall.question import for_the_log
from ebbtide.v1 import memory_pb2 as pb
from ebbtide.v1 import resources_pb2
from ebbtide.v1.memory_pb2_grpc import MemoryServiceServicer
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, MemoryView, State

DEFAULT_PAGE_SIZE = 100


class MemoryService(MemoryServiceServicer):
    def __init__(self, context: Context, writer: Writer) -> None:
        self._context = context
        self._writer = writer

    async def Remember(self, request: pb.RememberRequest, context: Call) -> pb.RememberResponse:
        namespace = validation.namespace(request.namespace)
        note = validation.note(request.note, request.request_id)
        if request.validate_only:
            result = await self._writer.preview(namespace, note)
        else:
            with self._context.traffic.request():
                [answer] = await self._writer.submit(namespace, [note])
                result = await answer
        if isinstance(result, EbbtideError):
            raise result
        return messages.remembered(result, self._context.clock())

    async def RememberMany(
        self, request_iterator: AsyncIterator[pb.RememberManyRequest], context: Call
    ) -> AsyncIterator[pb.RememberManyResponse]:
        stream = NoteStream(self._writer, self._context.clock)
        async with aclosing(stream.answer(request_iterator)) as responses:
            async for response in responses:
                yield response

    async def RememberConversation(
        self, request: pb.RememberConversationRequest, context: Call
    ) -> pb.RememberConversationResponse:
        turns = conversations.checked_turns(request, self._context.clock())
        conversation = conversations.conversation(request, turns)
        with self._context.traffic.request():
            stored = await remember_conversation(self._context, conversation)
        return conversations.response(turns, stored, self._context.clock())

    async def RememberDocument(
        self, request: pb.RememberDocumentRequest, context: Call
    ) -> pb.RememberDocumentResponse:
        version = documents.version(request)
        with self._context.traffic.request():
            applied = await remember_document(self._context, version)
        return pb.RememberDocumentResponse(**asdict(applied))

    async def Brief(self, request: pb.BriefRequest, context: Call) -> pb.BriefResponse:
        question = validation.brief_question(request)
        with self._context.traffic.request():
            found = await brief(self._context, question)
        now = self._context.clock()
        sent = fitting(messages.hit(each, now) for each in found.hits)
        recall_id = ""
        if question.query and not request.peek:
            recall_id = self._context.usage.record(for_the_log(question, found.hits, now))
        return pb.BriefResponse(text=found.text, hits=sent, recall_id=recall_id, cut=found.cut)

    async def Recall(self, request: pb.RecallRequest, context: Call) -> pb.RecallResponse:
        question = validation.question(request)
        with self._context.traffic.request():
            hits = await recall(self._context, question)
        now = self._context.clock()
        sent = await work_through(len(hits), lambda: fitting(messages.hit(x, now) for x in hits))
        logged = for_the_log(question, hits[: len(sent)], now)
        recall_id = "" if request.peek else self._context.usage.record(logged)
        return pb.RecallResponse(
            hits=sent, recall_id=recall_id, cut=hits.cut or len(sent) < len(hits)
        )

    async def GetEntity(self, request: pb.GetEntityRequest, context: Call) -> pb.GetEntityResponse:
        with self._context.traffic.request():
            return await entities.get_entity(self._context, request)

    async def GetMemory(self, request: pb.GetMemoryRequest, context: Call) -> pb.GetMemoryResponse:
        namespace = validation.namespace(request.namespace)
        if request.key:
            key = validation.bounded(request.key, "key")
            subject = validation.bounded(request.subject, "subject")
            view = await listing.get_by_key(self._context, namespace, subject, key)
        else:
            view = await listing.get(self._context, namespace, _id(request.id))
        return pb.GetMemoryResponse(memory=self._message(view))

    async def ListMemories(
        self, request: pb.ListMemoriesRequest, context: Call
    ) -> pb.ListMemoriesResponse:
        [after] = validation.page_position(request.page_token, parts=1)
        views, following = await listing.list_page(
            self._context,
            validation.namespace(request.namespace),
            states=validation.states(request.states) or [State.ACTIVE],
            subject=request.subject if request.HasField("subject") else None,
            where=validation.conditions(request.where),
            size=validation.count(request.page_size, "page_size", DEFAULT_PAGE_SIZE),
            after=after,
        )
        return pb.ListMemoriesResponse(
            memories=await work_through(len(views), lambda: [*map(self._message, views)]),
            next_page_token="" if following is None else str(following),
        )

    async def UpdateMemory(
        self, request: pb.UpdateMemoryRequest, context: Call
    ) -> pb.UpdateMemoryResponse:
        memory_id, values = _id(request.id), validation.update(request)
        memory = await self._change(
            request.namespace, lambda draft: corrections.update(draft, memory_id, values)
        )
        return pb.UpdateMemoryResponse(memory=memory)

    async def GetHistory(
        self, request: pb.GetHistoryRequest, context: Call
    ) -> pb.GetHistoryResponse:
        period, item = validation.page_position(request.page_token, parts=2)
        periods, following = await history_page(
            self._context, validation.namespace(request.namespace), _id(request.id), period, item
        )
        now = self._context.clock()
        return pb.GetHistoryResponse(
            periods=await work_through(
                len(periods), lambda: [messages.period(x, now) for x in periods]
            ),
            next_page_token=".".join(map(str, following or ())),
        )

    async def Link(self, request: pb.LinkRequest, context: Call) -> pb.LinkResponse:
        ids = _id(request.id), validation.required(request.other_id, "other_id")
        strength = (
            validation.fraction(request.strength, "strength")
            if request.HasField("strength")
            else 1.0
        )
        await self._context.editor.edit(
            validation.namespace(request.namespace),
            lambda draft: corrections.link(draft, *ids, strength),
        )
        return pb.LinkResponse()

    async def Feedback(self, request: pb.FeedbackRequest, context: Call) -> pb.FeedbackResponse:
        if not request.HasField("helpful"):
            raise InvalidArgumentError("helpful must be set, to true or false.")
        views = await give_feedback(
            self._context,
            validation.namespace(request.namespace),
            _id(request.id),
            request.helpful,
            validation.request_id(request.request_id),
        )
        sent = fitting(map(self._message, views))
        return pb.FeedbackResponse(memories=sent, cut=len(sent) < len(views))

    async def Resolve(self, request: pb.ResolveRequest, context: Call) -> pb.ResolveResponse:
        winner_id = validation.required(request.winner_id, "winner_id")
        loser_id = validation.required(request.loser_id, "loser_id")
        reason = validation.reason(request.reason)

        async def settle(draft: Draft) -> list[MemoryView]:
            await corrections.resolve(draft, winner_id, loser_id, reason)
            return await draft.views([winner_id, loser_id])

        namespace = validation.namespace(request.namespace)
        winner, loser = await self._context.editor.edit(namespace, settle)
        return pb.ResolveResponse(winner=self._message(winner), loser=self._message(loser))

    async def Forget(self, request: pb.ForgetRequest, context: Call) -> pb.ForgetResponse:
        memory_id, reason = _id(request.id), validation.reason(request.reason)
        request_id, secret = validation.request_id(request.request_id), self._context.secret
        memory = await self._change(
            request.namespace,
            lambda draft: corrections.forget(draft, secret, memory_id, reason, request_id),
        )
        return pb.ForgetResponse(memory=memory)

    async def Retract(self, request: pb.RetractRequest, context: Call) -> pb.RetractResponse:
        memory_id, reason = _id(request.id), validation.reason(request.reason)
        memory = await self._change(
            request.namespace, lambda draft: corrections.retract(draft, memory_id, reason)
        )
        return pb.RetractResponse(memory=memory)

    async def Restore(self, request: pb.RestoreRequest, context: Call) -> pb.RestoreResponse:
        target_id, reason = _id(request.id), validation.reason(request.reason)
        memory = await self._change(
            request.namespace,
            lambda draft: restore(draft, self._context.embedder, target_id, reason),
        )
        return pb.RestoreResponse(memory=memory)

    async def _change(
        self, namespace: str, change: Callable[[Draft], Awaitable[Memory]]
    ) -> resources_pb2.Memory:
        async def change_and_view(draft: Draft) -> list[MemoryView]:
            return await draft.views([(await change(draft)).id])

        [view] = await self._context.editor.edit(validation.namespace(namespace), change_and_view)
        return self._message(view)

    def _message(self, view: MemoryView) -> resources_pb2.Memory:
        return messages.memory(view, self._context.clock())


def _id(given: str) -> str:
    return validation.required(given, "id")
