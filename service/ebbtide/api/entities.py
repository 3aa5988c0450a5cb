"""Answers GetEntity."""

from ebbtide.api import messages, validation
from ebbtide.api.fitting import fitting
from ebbtide.core.context import Context
from ebbtide.recall.entity import entity
from ebbtide.v1 import memory_pb2 as pb

DEFAULT_LIMIT = 50


async def get_entity(context: Context, request: pb.GetEntityRequest) -> pb.GetEntityResponse:
    has = request.HasField
    found = await entity(
        context,
        validation.namespace(request.namespace),
        validation.required(request.name, "name").strip(),
        validation.bounded(request.subject, "subject") if has("subject") else None,
        validation.bounded(request.source, "source") if has("source") else None,
        validation.count(request.limit, "limit", DEFAULT_LIMIT),
    )
    now, views = context.clock(), found.current + found.former
    sent = fitting(messages.memory(each, now) for each in views)
    return pb.GetEntityResponse(
        name=found.names[0],
        other_names=found.names[1:],
        current=sent[: len(found.current)],
        former=sent[len(found.current) :],
        neighbours=[pb.Neighbour(name=name, memory_ids=ids) for name, ids in found.neighbours],
        namesakes=found.namesakes,
        cut=found.cut or len(sent) < len(views),
    )
