"""`ebbtide mcp` as a desktop agent runs it: a child process, through the SDK's client."""

import asyncio
import os
import sys
import time

import mcp
import psutil
import pytest

from ebbtide import Client
from ebbtide.errors import PermissionDeniedError
from ebbtide_graph.private.watchdog import is_alive


def agent(environment, *arguments):
    command = ["-m", "ebbtide.cli", "mcp", *arguments]
    return mcp.Client(
        mcp.StdioServerParameters(command=sys.executable, args=command, env=environment)
    )


async def patiently(client, tool, arguments):
    while True:
        result = await client.call_tool(tool, arguments)
        if "still starting" not in result.content[0].text:
            return result


async def call(client, tool, **arguments):
    result = await patiently(client, tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await patiently(client, tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.fixture
def unserved_env(endpoint, unused_address, tmp_path):
    return os.environ | {
        "EBBTIDE_HOME": str(tmp_path / "home"),
        "EBBTIDE_ADDRESS": unused_address,
        "EBBTIDE_UPKEEP": "false",
        "NEO4J_URI": endpoint.uri,
        "NEO4J_PASSWORD": endpoint.password,
    }


def test_every_tool(service_env, memory):
    async def converse():
        async with agent(service_env, "--namespace", memory.namespace) as client:
            tools = (await client.list_tools()).tools
            names = "assess dream feedback forget history observe recall retract"
            assert " ".join(sorted(tool.name for tool in tools)) == names
            for tool in tools:
                assert tool.description
                assert all(each["description"] for each in tool.input_schema["properties"].values())

            text = "The build host is alder."
            old = (await call(client, "observe", text=text, observed_at="2025-01-10"))["memory"]
            new = await call(client, "observe", text="The build host is birch.")
            assert [each["id"] for each in new["retired"]] == [old["id"]]
            id = new["memory"]["id"]

            recalled = await call(client, "recall", query="Which host builds?")
            assert [hit["id"] for hit in recalled["hits"]] == [id]
            past = await call(client, "recall", query="Which host builds?", as_of="2025-02-01")
            assert [hit["text"] for hit in past["hits"]] == [text]
            rated = await call(client, "feedback", id=recalled["recall_id"], helpful=True)
            assert rated["rated"][0]["trust"] > 0.5

            assert (await call(client, "assess"))["memories"]["active"] == 1
            assert (await call(client, "dream"))["summary"]
            await call(client, "forget", id=id)
            assert memory.get(id).importance < 0.5
            await call(client, "retract", id=id, reason="It was switched off.")
            periods = (await call(client, "history", id=old["id"]))["periods"]
            assert periods[-1]["why_it_ended"] == "It was switched off."

            assert "mem_0123" in await refusal(client, "history", id="mem_0123")
            assert "not a time" in await refusal(client, "observe", text="x", observed_at="soon")

    asyncio.run(converse())


def test_agents_share_a_service_that_ends_with_the_one_that_started_it(
    unserved_env, memory, tmp_path
):
    key = memory.create_key("agent", "write", namespaces=memory.namespace)
    unserved_env["EBBTIDE_API_KEY"] = key.secret
    address = unserved_env["EBBTIDE_ADDRESS"]

    def services():
        found = psutil.Process().children(recursive=True)
        return [each for each in found if is_alive(each) and each.cmdline()[-1:] == ["serve"]]

    async def converse():
        async with agent(unserved_env, "-n", memory.namespace) as first:
            # The handshake did not wait for the service.
            assert not (tmp_path / "home" / "address").exists()
            async with agent(unserved_env, "-n", memory.namespace) as second:
                await call(first, "observe", text="The kettle is broken.")
                assert (await call(second, "recall", query="kettle"))["hits"]
                limited = Client("other", address=address, api_key=key.secret)
                with limited, pytest.raises(PermissionDeniedError):
                    limited.recall("kettle")
                return services()

    [service] = asyncio.run(converse())
    deadline = time.monotonic() + 60
    while is_alive(service):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_service_that_cannot_start_or_may_not_says_why(unserved_env):
    async def converse():
        async with agent(unserved_env | {"EBBTIDE_UPKEEP": "sometimes"}) as client:
            assert "EBBTIDE_UPKEEP" in await refusal(client, "assess")
        async with agent(unserved_env, "--no-start") as client:
            assert "ebbtide serve" in await refusal(client, "assess")

    asyncio.run(converse())


def test_an_argument_that_a_tool_lacks_is_refused_by_name(service_env, memory):
    async def converse():
        async with agent(service_env, "--namespace", memory.namespace) as client:
            for tool in (await client.list_tools()).tools:
                assert tool.input_schema["additionalProperties"] is False
                assert "'colour'" in await refusal(client, tool.name, colour="red")
            said = await refusal(client, "observe", text="The gate is shut.", subjet="gate")
            assert "'subjet'" in said
            assert "subject" in said

    asyncio.run(converse())
    assert not list(memory.list())
