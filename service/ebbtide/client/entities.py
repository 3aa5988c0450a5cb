"""The call that reads an entity, and what it returns."""

from dataclasses import dataclass

from ebbtide.client.decoding import decode
from ebbtide.client.methods import call
from ebbtide.client.results import Memory
from ebbtide.client.transport import Transport
from ebbtide.v1 import memory_pb2 as pb


@dataclass(frozen=True)
class Neighbour:
    name: str
    # Current beliefs that name both.
    memory_ids: list[str]


@dataclass(frozen=True)
class Entity:
    """A person, firm, place, host or other thing that notes name."""

    name: str
    other_names: list[str]
    current: list[Memory]
    former: list[Memory]
    neighbours: list[Neighbour]
    # Other entities that the name might mean. Their beliefs are not included.
    namesakes: list[str]
    # It has more beliefs than `limit`, or than fit in one reply.
    cut: bool


class EntityCalls(Transport):
    @call
    async def entity(
        self, name: str, *, subject: str | None = None, source: str | None = None, limit: int = 50
    ) -> Entity:
        """What holds of it, what used to, and its neighbours. `source` says who "my" is."""
        request = self._request(
            pb.GetEntityRequest, name=name, subject=subject, source=source, limit=limit
        )
        return decode(Entity, await self._send(request, retry=True))
