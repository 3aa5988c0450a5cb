"""The order in which tenants are served, at Neo4j's kind of turn and at a model's."""

import asyncio
import threading

from ebbtide.models.worker import ModelWorker
from ebbtide_graph import tenants
from ebbtide_graph.tenants import working_for
from ebbtide_graph.turns import Turns


class Holders:
    """Tasks that each hold a turn until they are told to end."""

    def __init__(self, **sizes):
        self.turns = Turns(**sizes)
        self.begun = []
        self.tasks = {}

    async def ask(self, *labels, cost=1):
        for label in labels:
            with working_for(label[0]):
                self.tasks[label] = asyncio.create_task(self._hold(label, cost))
        await self._settle()

    async def end(self, *labels):
        for label in labels:
            self.tasks[label].cancel()
        await self._settle()

    async def _hold(self, label, cost):
        async with self.turns.take(cost):
            self.begun.append(label)
            await asyncio.Event().wait()

    async def _settle(self):
        for _ in range(10):
            await asyncio.sleep(0)


def test_a_newcomer_goes_before_a_tenant_with_a_queue():
    async def scenario():
        holders = Holders(total=1, alone=1, in_company=1)
        await holders.ask("a1", "a2", "a3", "b1")
        await holders.end("a1")
        await holders.end("b1")
        return holders.begun

    assert asyncio.run(scenario()) == ["a1", "b1", "a2"]


def test_a_busy_tenant_has_its_full_share_only_while_it_is_alone(monkeypatch):
    # A tenant's load is then what it holds at this moment.
    monkeypatch.setattr(tenants, "HALF_LIFE_SECONDS", 1e-12)

    async def scenario():
        holders = Holders(total=16, alone=3, in_company=1)
        await holders.ask("a1", "a2", "a3", "a4", "a5", "a6")
        await holders.end("a1")
        assert holders.begun == ["a1", "a2", "a3", "a4"]
        await holders.ask("b1")
        await holders.end("b1", "a2", "a3")
        assert holders.begun[4:] == ["b1"]
        await holders.end("a4")
        assert holders.begun[4:] == ["b1", "a5"]

    asyncio.run(scenario())


def test_dear_turns_leave_room_for_cheap_ones():
    async def scenario():
        holders = Holders(total=24, alone=8, in_company=8)
        await holders.ask("a1", "a2", "b1", "c1", "d1", cost=1000)
        await holders.ask("a3", "e1")
        return holders.begun

    assert asyncio.run(scenario()) == ["a1", "b1", "c1", "a3", "e1"]


def test_a_turn_that_is_given_up_goes_to_the_next():
    async def scenario():
        holders = Holders(total=1, alone=1, in_company=1)
        await holders.ask("a1", "a2", "a3", "a4")
        await holders.end("a2")
        # The third is cancelled in the very step in which its turn is given.
        await holders.end("a1", "a3")
        return holders.begun

    assert asyncio.run(scenario()) == ["a1", "a4"]


def test_a_model_serves_another_tenant_before_the_rest_of_a_flood():
    served, begun, go_on = [], threading.Event(), threading.Event()

    def run(inputs):
        served.extend(inputs)
        begun.set()
        go_on.wait()
        return inputs

    async def scenario():
        worker = ModelWorker("test", run, batch_size=1)
        with working_for("flood"):
            flood = asyncio.gather(*(worker.submit(["flood"] * n) for n in (1, 1, 1, 5, 5)))
        await asyncio.to_thread(begun.wait)
        with working_for("small"):
            small = asyncio.create_task(worker.submit(["small"]))
        await asyncio.sleep(0)
        go_on.set()
        await asyncio.gather(flood, small)

    asyncio.run(scenario())
    assert served == ["flood", "small", *["flood"] * 12]
