"""A namespace's size limit."""

import pytest

from ebbtide import errors

# A note of ten characters and no metadata.
NOTE = 112


def notes(*texts):
    return [{"text": each.ljust(10, "."), "judge": False, "request_id": each} for each in texts]


def size(client):
    [found] = client.status().namespaces
    assert not client.check().violations
    return found.size


def test_notes_are_stored_until_the_limit_and_then_refused(memory, connect):
    memory.remember_many(notes("héron 🐦"))
    assert memory.set_size_limit(3 * NOTE).size == NOTE

    results = memory.remember_many(notes("two", "x" * 200, "three", "four"))

    reasons = [each.error and each.error.reason for each in results]
    assert reasons == [None, "NAMESPACE_FULL", None, "NAMESPACE_FULL"]
    for options in ({}, {"validate_only": True}):
        with pytest.raises(errors.ResourceExhaustedError, match="size limit of 336") as refusal:
            memory.remember("Five.", **options)
        assert refusal.value.retry_after is None
    assert memory.remember(**notes("two")[0]).memory.id == results[0].memory.id
    assert size(memory) == 3 * NOTE
    assert connect().remember("Another namespace.").outcome == "created"

    memory.set_size_limit(0)
    assert memory.remember("Five.").outcome == "created"


def test_a_full_namespace_is_still_corrected_tended_and_erased(memory):
    told = memory.remember_many(
        {"text": f"The nightly scrub took {n} ms.", "judge": False} for n in range(10)
    )
    held = memory.set_size_limit(1).size

    memory.retract(told[0].memory.id)
    memory.restore(told[0].memory.id)
    memory.dream()
    assert any(each.is_abstraction for each in memory.list())
    assert size(memory) > held
    memory.erase(told[1].memory.id)
    memory.set_size_limit(size(memory))
    with pytest.raises(errors.ResourceExhaustedError):
        memory.remember("No room.")

    memory.erase(told[2].memory.id)
    assert memory.remember("Room.").outcome == "created"
    memory.erase_namespace()
    assert size(memory) == 0 and memory.status().namespaces[0].max_size > 0


def test_an_import_that_cannot_fit_stores_nothing(memory, connect):
    memory.remember_many(notes("one", "two"))
    lines, copy = list(memory.export()), connect()
    copy.set_size_limit(2 * NOTE - 1)

    with pytest.raises(errors.ResourceExhaustedError, match="size limit"):
        copy.import_export(lines)
    assert (size(copy), copy.status().namespaces[0].unfinished) == (0, "")

    copy.set_size_limit(2 * NOTE)
    assert copy.import_export(lines).stored == 2
    assert size(copy) == 2 * NOTE


def test_only_an_operator_sets_the_limit(memory, connect, ebbtide):
    own = memory.create_key("A test", "admin", namespaces=memory.namespace)

    assert "a limit of 5,000" in ebbtide("size-limit", 5000).out
    with pytest.raises(errors.PermissionDeniedError):
        connect(memory.namespace, api_key=own.secret).set_size_limit(0)
    with pytest.raises(errors.InvalidArgumentError, match="negative"):
        memory.set_size_limit(-1)
    assert "0 of 5,000 characters" in ebbtide("status").out
