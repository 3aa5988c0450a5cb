"""Every reply fits a client with default limits, and says when it was cut."""

from datetime import UTC, datetime, timedelta

import grpc
import pytest

from ebbtide.v1 import memory_pb2 as pb
from ebbtide.v1.memory_pb2_grpc import MemoryServiceStub

# Small as JSON, and nearly three times that on the wire.
NUMBERS = {"readings": [0] * 4000}


@pytest.fixture
def call(service, memory):
    """A raw stub, which refuses a reply of over 4 MiB."""
    with grpc.insecure_channel(service.address) as channel:
        stub, key = MemoryServiceStub(channel), [("authorization", f"Bearer {service.api_key}")]
        yield lambda name, **fields: getattr(stub, name)(
            getattr(pb, f"{name}Request")(namespace=memory.namespace, **fields), metadata=key
        )


def pages(call, name, **fields):
    found = [call(name, **fields)]
    while token := found[-1].next_page_token:
        found.append(call(name, page_token=token, **fields))
    return found


def test_a_recall_and_a_list_of_bulky_memories_fit(memory, call):
    notes = [
        {"text": f"Gauge {n} is dry.", "metadata": NUMBERS, "judge": False} for n in range(100)
    ]
    memory.remember_many(notes)
    reply = call("Recall", query="Which gauge is dry?", limit=100)
    assert reply.cut and 10 < len(reply.hits) < 100
    assert not call("Recall", query="Which gauge is dry?", limit=5).cut
    assert memory.recall("Which gauge is dry?", 100).cut
    rated = call("Feedback", id=reply.recall_id, helpful=True)
    assert {each.id for each in rated.memories} <= {hit.memory.id for hit in reply.hits}
    listed = [each.id for page in pages(call, "ListMemories") for each in page.memories]
    assert len(set(listed)) == len(listed) == 100


def test_a_history_of_bulky_observations_fits(memory, call):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    note = {"text": "The gauge is dry.", "metadata": NUMBERS}
    told = memory.remember_many([note | {"observed_at": start + timedelta(n)} for n in range(100)])
    found = pages(call, "GetHistory", id=told[0].memory.id)
    assert sum(len(period.observations) for page in found for period in page.periods) == 100
