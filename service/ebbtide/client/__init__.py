"""The Python clients. Each method is written once, as an `async def` (see `methods`)."""

from ebbtide.client.admin import AdminCalls
from ebbtide.client.awaiting import AwaitingTransport
from ebbtide.client.batches import BatchCalls
from ebbtide.client.blocking import BlockingTransport
from ebbtide.client.conversations import ConversationCalls
from ebbtide.client.documents import DocumentCalls
from ebbtide.client.entities import EntityCalls
from ebbtide.client.memory import MemoryCalls
from ebbtide.client.review import ReviewCalls
from ebbtide.client.upkeep import UpkeepCalls


class _AllCalls(
    MemoryCalls,
    EntityCalls,
    BatchCalls,
    ConversationCalls,
    DocumentCalls,
    AdminCalls,
    UpkeepCalls,
    ReviewCalls,
):
    pass


class Client(BlockingTransport, _AllCalls):
    """A connection to one namespace of an Ebbtide service. Threads may share it."""


class AsyncClient(AwaitingTransport, _AllCalls):
    """`Client` for asyncio: await its methods, and use `async for` on those that iterate."""
