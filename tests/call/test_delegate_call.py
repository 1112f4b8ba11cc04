"""A delegate's own call, under the real runner."""

import logging

from segue.call import log
from tests.providers.fake_service import calls, calls_each, fails, says

CLERK = {"name": "clerk", "channel": "text", "instructions": "CLERK"}
DESK = {"name": "desk", "channel": "text", "delegates": {"clerk": {"when": "Jobs."}}}


async def consulted(serve, fake, answer, ending, clerk=CLERK, **stage):
    def model(request):
        messages = request.body["messages"]
        if "CLERK" in messages[0]["content"]:
            return says("It is fine.") if messages[-1]["role"] != "user" else answer
        if messages[-1]["role"] != "user":
            return says("Noted.")
        return calls("forward_to_subagent", {"subagent_name": "clerk", "query": "Check VISA."})

    fake.defaults["chat"] = model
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
