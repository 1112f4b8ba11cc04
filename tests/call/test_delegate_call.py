"""A delegate's own call, under the real runner."""

import asyncio
import json
import logging

from segue.call import log
from segue.call.ports import Finish, ToolCall
from segue.testing.backend import recording_backend
from tests.providers.fake_service import calls, calls_each, fails, says

CLERK = {"name": "clerk", "channel": "text", "instructions": "CLERK"}
DESK = {"name": "desk", "channel": "text", "delegates": {"clerk": {"when": "Jobs."}}}
MODELS = []


def model():
    return MODELS[-1]


async def consulted(serve, fake, answer, ending, clerk=CLERK, **stage):
    def think(request):
        messages = request.body["messages"]
        if "CLERK" in messages[0]["content"]:
            return says("It is fine.") if messages[-1]["role"] != "user" else answer
        if messages[-1]["role"] != "user":
            return says("Noted.")
        return calls("forward_to_subagent", {"subagent_name": "clerk", "query": "Check VISA."})

    fake.defaults["chat"] = think
    server = await serve({**DESK, "stages": {"front": stage}}, clerk, warm=False)
    call = await server.call(text=True)
    await call.write("Please.")
    await call.until(f"session.subagent.{ending}")
    await server.hang_up(call)
    (row,) = await server.hosted.runtime.store.calls.page(1)
    return [entry.fact for entry in await server.hosted.runtime.calls.entries(row.id)]


async def test_its_tokens_are_counted_in_the_log_of_the_call_that_asked(serve, fake):
    facts = await consulted(serve, fake, says("It is fine."), "completed")
    (spent,) = [fact for fact in facts if isinstance(fact, log.TokensSpent)]
    assert (spent.on, spent.usage.input_tokens, spent.usage.output_tokens) == ("delegate", 10, 5)


async def test_an_error_that_quotes_a_private_job_is_not_logged(serve, fake, caplog):
    caplog.set_level(logging.WARNING)
    await consulted(serve, fake, fails(400, "Cannot read 'VISA'."), "aborted", private=True)
    assert "Generate failed" in caplog.text
    assert "VISA" not in caplog.text


async def test_a_client_tool_beside_end_call_lets_it_finish(serve, fake):
    clerk = {**CLERK, "tools": {"locate": {}, "bye": {"steps": ["end_call"]}}}
    facts = await consulted(serve, fake, calls_each("locate", "bye"), "completed", clerk)
    assert any(
        "It is fine." in fact.text for fact in facts if getattr(fact, "role", "") == "system"
    )


async def test_a_delegate_sends_nothing_once_the_call_belongs_to_another_worker(serve, fake):
    with recording_backend() as backend:
        pay = {"http": {"url": f"http://{backend.address}/pay", "body": {}}}
        clerk = {**CLERK, "tools": {"pay": pay}}
        asked, moved = asyncio.Event(), asyncio.Event()

        class Model:
            async def generate(self, view):
                if "CLERK" not in view.instructions:
                    job = json.dumps({"subagent_name": "clerk", "query": "Pay."})
                    yield ToolCall("call_1", "forward_to_subagent", job)
                elif view.messages[-1].role == "user":
                    asked.set()
                    await moved.wait()
                    yield ToolCall("call_2", "pay", "{}")
                yield Finish()

        MODELS.append(Model())
        desk = {**DESK, "delegates": {"clerk": {"when": "Jobs.", "acknowledge": False}}}
        llm, tools = {"factory": f"{__name__}:model"}, {"allow": [backend.address]}
        server = await serve(desk, clerk, warm=False, llm=llm, tools=tools)
        call = await server.call(text=True)
        await call.write("Please.")
        await asyncio.wait_for(asked.wait(), 60)
        runtime = server.hosted.runtime
        (live,) = runtime.calls.live.values()
        await live.flush()
        await runtime.store.calls.take_over(live.call.id, lambda _: None)
        moved.set()
        await asyncio.wait_for(live.closed.wait(), 60)
        assert backend.requests == []
