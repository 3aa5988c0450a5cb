"""What protobuf could not decode is refused on the way in, and never sent on the way out."""

import json

import grpc
import pytest

from ebbtide import errors, limits
from ebbtide.v1 import memory_pb2


def nested(levels, wrap=lambda inner: {"in": inner}):
    value = "leaf"
    for _ in range(levels - 1):
        value = wrap(value)
    return {"in": value}


@pytest.fixture
def send(service, memory):
    def remember(metadata, damage=lambda data: data):
        request = memory_pb2.RememberRequest(namespace=memory.namespace)
        request.note.text = "The crate is ???"
        request.note.metadata.update(metadata)
        with grpc.insecure_channel(service.address) as channel:
            call = channel.unary_unary("/ebbtide.v1.MemoryService/Remember")
            key = [("authorization", f"Bearer {service.api_key}")]
            try:
                call(damage(request.SerializeToString()), metadata=key)
            except grpc.RpcError as error:
                return error.code()
        return grpc.StatusCode.OK

    return remember


@pytest.mark.parametrize("wrap", [lambda inner: {"in": inner}, lambda inner: [inner]])
def test_metadata_nests_up_to_the_limit_and_no_further(send, memory, wrap):
    for levels in (limits.METADATA_DEPTH + 1, 32, 60):
        assert send(nested(levels, wrap)) == grpc.StatusCode.INVALID_ARGUMENT
    deepest = nested(limits.METADATA_DEPTH, wrap)

    assert send(deepest) == grpc.StatusCode.OK

    assert [hit.memory.metadata for hit in memory.recall("crate")] == [deepest]


def test_deeper_metadata_that_was_stored_before_is_read_as_text(memory, cypher):
    stored = memory.remember("The crate is deep.", judge=False).memory
    cypher(
        "MATCH (m:Memory {id: $id})<-[:SUPPORTS]-(o) "
        "SET m.metadata_json = $it, o.metadata_json = $it",
        id=stored.id,
        it=json.dumps(nested(32)),
    )

    [hit] = memory.recall("crate")

    for value in (hit.memory.metadata, memory.history(stored.id)[0].observations[0].metadata):
        for _ in range(limits.METADATA_DEPTH):
            value = value["in"]
        assert json.loads(value) == nested(32 - limits.METADATA_DEPTH)


def test_a_lone_surrogate_on_the_wire_is_an_invalid_argument(send):
    surrogate = "\ud800".encode(errors="surrogatepass")
    code = send({}, lambda data: data.replace(b"???", surrogate))
    assert code == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize(
    "call",
    [
        lambda memory, text: memory.remember(text),
        lambda memory, text: memory.remember("Fine.", metadata={"name": text}),
        lambda memory, text: memory.remember("Fine.", metadata={text: 1}),
        lambda memory, text: memory.recall(text),
        lambda memory, text: memory.recall("Fine?", where={"name": text}),
        lambda memory, text: memory.get(key=text),
    ],
)
def test_a_lone_surrogate_given_to_the_client_is_an_invalid_argument(memory, call):
    with pytest.raises(errors.InvalidArgumentError):
        call(memory, "half \ud83d")


@pytest.mark.parametrize("damage", [("crate", r"\ud800"), ("oak", r"\\ud800"), (r"\"oak\"", "NaN")])
def test_an_export_that_no_reply_could_carry_is_refused(memory, connect, damage):
    memory.remember("The crate is here.", metadata={"wood": "oak"}, judge=False)

    with pytest.raises(errors.InvalidArgumentError, match="Nothing was imported"):
        connect().import_export([line.replace(*damage) for line in memory.export()])
