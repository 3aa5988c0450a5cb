"""No one waits for the models to finish with someone else's notes."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

ALDER, BIRCH = (f"The build host is {each}." for each in ("alder", "birch"))
PATIENCE_SECONDS = 60


@pytest.mark.parametrize(("model", "method"), [("reader", "read"), ("judge", "compare")])
def test_an_edit_commits_while_a_write_is_with_its_models(
    memory, connect, service, literal_judge, monkeypatch, model, method
):
    alder = memory.remember(ALDER).memory
    has_begun, may_go_on = threading.Event(), threading.Event()
    held = getattr(service.context, model)
    work = getattr(held, method)

    async def slowly(*arguments):
        has_begun.set()
        await asyncio.to_thread(may_go_on.wait)
        return await work(*arguments)

    monkeypatch.setattr(held, method, slowly)
    with ThreadPoolExecutor(1) as pool:
        try:
            write = pool.submit(connect(memory.namespace).remember, BIRCH)
            assert has_begun.wait(PATIENCE_SECONDS)
            connect(memory.namespace, timeout=PATIENCE_SECONDS).retract(alder.id, reason="Sold.")
        finally:
            may_go_on.set()

    # The write saw the edit, and did not retire the same belief over it.
    assert write.result().outcome == "created"
    assert memory.history(alder.id)[0].reason == "Sold."
    assert not memory.check().violations


def test_long_notes_take_turns_with_another_tenant_at_the_judge(
    memory, connect, service, monkeypatch, eventually
):
    def inventory(place):
        return " ".join(f"Crate {n} of the spare parts is in the {place}." for n in range(80))

    other, judge = connect(), service.context.judge
    other.remember(ALDER)
    memory.remember_many([{"text": inventory(x), "source": x} for x in ("loft", "cellar")])
    order, asked, may_go_on = [], [], threading.Event()
    verdict, compare = judge._verdict, judge.compare

    def in_turn(earlier, later, look):
        order.append("other" if later.text == BIRCH else "long")
        may_go_on.wait()
        return verdict(earlier, later, look)

    async def queueing(pairs, look):
        queued = asyncio.ensure_future(compare(pairs, look))
        await asyncio.sleep(0)
        asked.append(len(pairs))
        return await queued

    # As on one core, where a turn is one pair.
    monkeypatch.setattr(judge._worker, "_batch_size", 1)
    monkeypatch.setattr(judge, "_verdict", in_turn)
    monkeypatch.setattr(judge, "compare", queueing)
    with ThreadPoolExecutor(2) as pool:
        try:
            writes = [pool.submit(memory.remember, inventory("garage"))]
            eventually(lambda: order)
            writes.append(pool.submit(other.remember, BIRCH))
            eventually(lambda: len(asked) == 2)
        finally:
            may_go_on.set()

    assert all(each.result().pairs_judged for each in writes)
    assert order[:3] == ["long", "other", "long"]
