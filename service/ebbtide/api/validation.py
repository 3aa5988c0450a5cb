"""Checks requests against the stated limits, and turns their fields into plain values."""

import json
import math
import unicodedata
from collections.abc import Iterable, Sequence, Sized
from datetime import UTC, datetime

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

from ebbtide import limits
from ebbtide.beliefs.corrections import Update
from ebbtide.core.notes import Note
from ebbtide.core.reply_sizes import METADATA_GROWTH
from ebbtide.errors import InvalidArgumentError
from ebbtide.recall.question import Question
from ebbtide.v1 import memory_pb2, resources_pb2
from ebbtide_graph.records import END_OF_TIME, Condition, State

DEFAULT_NAMESPACE = "default"
DEFAULT_RECALL_LIMIT = 10
DEFAULT_BRIEF_TOKENS = 1000

_STATES = {resources_pb2.State.Value(f"STATE_{each.name}"): each for each in State}
_OPERATORS = {
    resources_pb2.OPERATOR_UNSPECIFIED: "in",
    resources_pb2.OPERATOR_EQUALS: "in",
    resources_pb2.OPERATOR_IN: "in",
    resources_pb2.OPERATOR_GT: "gt",
    resources_pb2.OPERATOR_GTE: "gte",
    resources_pb2.OPERATOR_LT: "lt",
    resources_pb2.OPERATOR_LTE: "lte",
}


def namespace(name: str) -> str:
    _check_name(name, "namespace", limits.NAMESPACE_CHARACTERS)
    return name or DEFAULT_NAMESPACE


def bounded(text: str, field: str, most_bytes: int = limits.LABEL_BYTES) -> str:
    if (size := len(text.encode())) > most_bytes:
        raise _past_limit(
            f"{field} is {size:,} bytes, and the limit is {most_bytes // limits.KIB} KiB."
        )
    return text


def required(text: str, field: str, most_bytes: int = limits.LABEL_BYTES) -> str:
    if not text.strip():
        raise InvalidArgumentError(f"{field} is empty.")
    return bounded(text, field, most_bytes)


def reason(text: str) -> str:
    return bounded(text, "reason", limits.REASON_BYTES)


def request_id(text: str) -> str | None:
    return bounded(text, "request_id") or None


def fraction(value: float, field: str) -> float:
    if not 0 <= value <= 1:
        raise InvalidArgumentError(f"{field} must be from 0 to 1, not {value}.")
    return value


def count(value: int, field: str, default: int) -> int:
    if not 0 <= value <= limits.RESULTS:
        raise _past_limit(f"{field} must be from 1 to {limits.RESULTS:,}, not {value}.")
    return value or default


def moment(value: Timestamp, field: str) -> datetime:
    try:
        return min(value.ToDatetime(UTC), END_OF_TIME)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"{field} is not a time in the years 1 to 9999.") from error


def page_position(token: str, parts: int) -> list[int]:
    numbers = token.split(".") if token else ["0"] * parts
    if len(numbers) != parts or not all(each.isdecimal() and len(each) < 16 for each in numbers):
        raise InvalidArgumentError("page_token is not one that this call gave out.")
    return [int(each) for each in numbers]


def few(items: Sized, field: str) -> None:
    """Comes before any walk of a list, since a request has room for millions of items."""
    if len(items) > limits.RESULTS:
        raise _past_limit(f"{field} has {len(items):,} items, and the limit is {limits.RESULTS:,}.")


def states(values: Sequence[resources_pb2.State.ValueType]) -> tuple[State, ...]:
    few(values, "states")
    try:
        return tuple(dict.fromkeys(_STATES[each] for each in values))
    except KeyError as error:
        raise InvalidArgumentError(f"states holds {error}, which is not a state.") from None


def conditions(values: Sequence[resources_pb2.Condition]) -> tuple[Condition, ...]:
    if len(values) > limits.CONDITIONS:
        raise _past_limit(
            f"where has {len(values)} conditions, and the limit is {limits.CONDITIONS}."
        )
    operands = sum(len(each.value.list_value.values) or 1 for each in values)
    if operands > limits.CONDITION_VALUES:
        raise _past_limit(
            f"where has {operands:,} values, and the limit is {limits.CONDITION_VALUES:,}."
        )
    if (size := sum(each.ByteSize() for each in values)) > limits.CONDITION_BYTES:
        raise _past_limit(
            f"where is {size:,} bytes, and the limit is {limits.CONDITION_BYTES // limits.KIB} KiB."
        )
    return tuple(_condition(each) for each in values)


def note(given: memory_pb2.Note, given_request_id: str) -> Note:
    has = given.HasField
    return Note(
        text=required(given.text, "text", limits.TEXT_BYTES),
        observed_at=moment(given.observed_at, "observed_at") if has("observed_at") else None,
        importance=fraction(given.importance, "importance") if has("importance") else None,
        metadata_json=metadata_json(given.metadata),
        source=bounded(given.source, "source"),
        subject=bounded(given.subject, "subject"),
        thread=bounded(given.thread, "thread"),
        key=bounded(given.key, "key") or None,
        supersedes=bounded(given.supersedes, "supersedes") or None,
        pinned=given.pinned,
        expires_at=moment(given.expires_at, "expires_at") if has("expires_at") else None,
        strategic=fraction(given.strategic, "strategic") if has("strategic") else None,
        contradiction=fraction(given.contradiction, "contradiction")
        if has("contradiction")
        else None,
        judge=given.judge or not has("judge"),
        request_id=request_id(given_request_id),
    )


def question(request: memory_pb2.RecallRequest) -> Question:
    if request.max_tokens < 0:
        raise InvalidArgumentError("max_tokens cannot be negative.")
    return Question(
        namespace=namespace(request.namespace),
        query=required(request.query, "query", limits.QUERY_BYTES),
        limit=count(request.limit, "limit", DEFAULT_RECALL_LIMIT),
        as_of=moment(request.as_of, "as_of") if request.HasField("as_of") else None,
        subject=bounded(request.subject, "subject") if request.HasField("subject") else None,
        where=conditions(request.where),
        states=states(request.states),
        max_tokens=request.max_tokens or None,
        rerank=request.rerank,
    )


def brief_question(request: memory_pb2.BriefRequest) -> Question:
    tokens, allowed = request.max_tokens or DEFAULT_BRIEF_TOKENS, limits.BRIEF_TOKENS
    if tokens not in allowed:
        raise _past_limit(f"max_tokens must be from {allowed[0]} to {allowed[-1]:,}, not {tokens}.")
    return Question(
        namespace=namespace(request.namespace),
        query=bounded(request.question, "question", limits.QUERY_BYTES).strip(),
        subject=bounded(request.subject, "subject") if request.HasField("subject") else None,
        where=conditions(request.where),
        max_tokens=tokens,
    )


def update(request: memory_pb2.UpdateMemoryRequest) -> Update:
    has = request.HasField
    expires_at = moment(request.expires_at, "expires_at") if has("expires_at") else None
    return Update(
        importance=fraction(request.importance, "importance") if has("importance") else None,
        pinned=request.pinned if has("pinned") else None,
        strategic=fraction(request.strategic, "strategic") if has("strategic") else None,
        contradiction=fraction(request.contradiction, "contradiction")
        if has("contradiction")
        else None,
        expires_at=END_OF_TIME if request.never_expires else expires_at,
    )


def _past_limit(message: str) -> InvalidArgumentError:
    return InvalidArgumentError(message, reason="LIMIT_EXCEEDED")


def _check_name(name: str, field: str, most_characters: int) -> None:
    if len(name) > most_characters:
        raise _past_limit(
            f"{field} has {len(name):,} characters, and the limit is {most_characters}."
        )
    if any(unicodedata.category(each) == "Cc" for each in name):
        raise InvalidArgumentError(f"{field} {name!r} holds a control character.")


def metadata_json(metadata: Struct) -> str:
    if not metadata.fields:
        return "{}"
    if len(metadata.fields) > limits.METADATA_KEYS:
        raise _past_limit(
            f"metadata has {len(metadata.fields)} keys, and the limit is {limits.METADATA_KEYS}."
        )
    # Measured first, since a walk of a huge one would hold up every other call.
    if (size := metadata.ByteSize()) > METADATA_GROWTH * limits.METADATA_BYTES:
        raise _past_limit(
            f"metadata is {size:,} bytes, and the limit is "
            f"{limits.METADATA_BYTES // limits.KIB} KiB."
        )
    for key in metadata.fields:
        _check_name(key, "A metadata key", limits.METADATA_KEY_CHARACTERS)
    if _depth(metadata.fields.values()) > limits.METADATA_DEPTH:
        raise _past_limit(f"metadata nests more than {limits.METADATA_DEPTH} levels deep.")
    try:
        values = MessageToDict(metadata)
    except ValueError as error:
        raise InvalidArgumentError("metadata holds a number that is not finite.") from error
    text = json.dumps(values, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return bounded(text, "metadata", limits.METADATA_BYTES)


def _depth(values: Iterable[Value]) -> int:
    return max(
        (
            1 + _depth([*each.struct_value.fields.values(), *each.list_value.values])
            for each in values
        ),
        default=0,
    )


def _condition(given: resources_pb2.Condition) -> Condition:
    field = required(given.field, "A condition's field")
    if given.operator not in _OPERATORS:
        raise InvalidArgumentError(f"The condition on {field!r} has an unknown operator.")
    operator = _OPERATORS[given.operator]
    is_list = given.operator == resources_pb2.OPERATOR_IN
    if is_list and not given.value.HasField("list_value"):
        raise InvalidArgumentError(f"The membership test on {field!r} needs a list.")
    values = [
        _operand(field, each)
        for each in (given.value.list_value.values if is_list else [given.value])
    ]
    return Condition(
        field=field,
        operator=operator,
        value=values if operator == "in" else values[0],
    )


def _operand(field: str, value: Value) -> object:
    if field == "observed_at":
        time = Timestamp()
        try:
            time.FromJsonString(value.string_value)
        except ValueError as error:
            raise InvalidArgumentError(
                "A condition on observed_at needs a time such as 2026-06-01T00:00:00Z."
            ) from error
        return moment(time, field)
    kind = value.WhichOneof("kind")
    if kind not in ("string_value", "bool_value", "number_value") or math.isnan(value.number_value):
        raise InvalidArgumentError(f"The condition on {field!r} needs a string, number or boolean.")
    return getattr(value, kind)
