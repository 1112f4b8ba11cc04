"""The Talk page when the connection, a tool or the draft fails it."""

import asyncio
import json

import pytest

from tests.providers.fake_service import STALL, Answer, calls, calls_each, delta, says
from tests.server.studio.test_talk_page import ACTIVE, DESK

pytestmark = [pytest.mark.services, pytest.mark.timeout(300)]

CARD = ".transcript .happening"
LOSSY_SOCKET = """
window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); window.socket = this; }
  send(frame) { if (this.loses !== "sent") super.send(frame); }
  set onmessage(hear) { super.onmessage = (event) => this.loses || hear(event); }
}"""


def with_tools(**tools):
    return {"channel": "text", "tools": {k: {"description": k} | v for k, v in tools.items()}}


def restart(server):
    """What a worker does to its calls when it stops."""
    [call] = server.hosted.runtime.calls.live.values()
    call.hand_back()


def asked(fake):
    return [each.body["messages"] for each in fake.requests if "messages" in each.body]


async def dial(studio, server):
    await studio.page.add_init_script(LOSSY_SOCKET)
    await studio.enter(server, "talk?agent=desk")
    await studio.click("Use the keyboard")


async def test_a_tool_that_gets_no_result_says_so(serve, fake, studio):
    stalls = {"http": {"url": f"{fake.url}/audio/speech"}}
    agent = with_tools(brief={"timeout_s": 1}, locate={}, charge=stalls, refund=stalls)
    server = await serve(agent, tools={"allow": ["127.0.0.1"]})
    fake.defaults["speech"] = lambda _: Answer([STALL])
    fake.chat.extend([calls("brief"), says("Too slow.")])
    await dial(studio, server)
    await studio.say("One.")
    await studio.sees("Too slow.", ".transcript")
    await studio.expect(studio.page.locator(".client-tool")).to_have_count(0)
    await studio.sees("briefunknown", CARD)
    await studio.sees("no result in time", CARD)

    fake.chat.extend([calls_each("locate", "charge"), says("I lost those.")])
    await studio.say("Two.")
    await studio.sees("chargerunning", CARD)
    await studio.sees("locate", ".client-tool")
    restart(server)
    await studio.sees("I lost those.", ".transcript")
    await studio.expect(studio.page.locator(".client-tool")).to_have_count(0)

    fake.chat.append(calls("refund", id="call_9"))
    await studio.say("Three.")
    await studio.sees("refundrunning", CARD)
    await studio.click("Hang up")
    await studio.expect(studio.page.locator(f"{CARD} .badge")).to_have_text(["unknown"] * 4)


@pytest.mark.parametrize(("loses", "status"), [("sent", "unknown"), ("heard", "ok")])
async def test_a_result_is_ok_only_if_the_server_took_it(serve, fake, studio, loses, status):
    server = await serve(with_tools(locate={}))
    fake.chat.append(calls("locate"))
    await dial(studio, server)
    await studio.say("Where am I?")
    await studio.fill("Result of locate", "Leeds")
    await studio.page.evaluate("(loses) => { socket.loses = loses }", loses)
    await studio.click("Send result")
    await studio.page.evaluate("socket.close(4000)")
    await studio.sees("Okay.", ".transcript")
    await studio.sees(f"locate{status}", CARD)
    assert ("Leeds" in json.dumps(asked(fake)[-1])) == (status == "ok")


@pytest.mark.parametrize("channel", ["text", "voice"])
async def test_each_message_is_taken_once_and_answered_through_drops(serve, fake, studio, channel):
    server, page = await serve({"channel": channel}), studio.page
    fake.defaults["chat"] = lambda request: says(f"Re {request.body['messages'][-1]['content']}")
    await dial(studio, server)
    for loses in ("sent", "heard"):
        await studio.expect(page.locator(".side .badge.live")).to_be_visible()
        await page.evaluate("(loses) => { socket.loses = loses }", loses)
        await studio.say(f"Not {loses}.")
        await page.evaluate("socket.close(4000)")
        await studio.sees(f"Re Not {loses}.", ".transcript")

    fake.chat.extend([Answer([delta(content="It begins well. And "), STALL]), says("All of it.")])
    await studio.say("Go on.")
    await studio.sees("It begins", ".transcript")
    restart(server)
    await studio.sees("All of it.", ".transcript")
    await studio.sees("It begins", ".turn.cut")
    await studio.say("Last.")
    await studio.sees("Re Last.", ".transcript")
    typed = ["Not sent.", "Not heard.", "Go on.", "Last."]
    assert [each["content"] for each in asked(fake)[-1] if each["role"] == "user"] == typed
    await studio.expect(page.locator(".turn.user .bubble")).to_have_text(typed)
    assert await page.locator(".turn.assistant").count() == 5
    assert await page.locator(".notice.bad").count() == 0


async def test_two_client_tools_get_one_reply(serve, fake, studio):
    server = await serve(with_tools(locate={}, weather={}))
    fake.chat.extend([calls_each("locate", "weather"), says("Rain in Leeds.")])
    await dial(studio, server)
    await studio.say("Do I need a coat?")
    for name, result in (("weather", "Rain"), ("locate", "Leeds")):
        await studio.fill(f"Result of {name}", result)
        await studio.click("Send result")
        await studio.sees(f"{name}ok", ".transcript")
    await studio.sees("Rain in Leeds.", ".transcript")
    await studio.say("Thanks.")
    await studio.sees("Okay.", ".transcript")
    _, reply, _ = asked(fake)
    assert [each["content"] for each in reply if each["role"] == "tool"] == ["Leeds", "Rain"]


async def test_large_starting_values_reach_the_call(serve, fake, studio):
    server = await serve({"instructions": "{{vars.notes}}", "vars": {"notes": {}}})
    notes = "é, " * 5000
    await studio.enter(server, "talk?agent=desk")
    await studio.fill("vars", json.dumps({"notes": notes}))
    await studio.click("Use the keyboard")
    await studio.say("Hello.")
    await studio.sees("Okay.", ".transcript")
    assert notes.strip() in asked(fake)[-1][0]["content"]


async def test_the_graph_is_that_of_the_draft_that_answers(serve, studio):
    server = await serve(DESK)
    await studio.enter(server, "talk?agent=desk")
    config = {"name": "desk", "channel": "text", "stages": {"lobby": {}}}
    await server.api("PUT", "/v1/agents/desk", {"config": config})
    await studio.click("Use the microphone")
    await studio.sees("lobby", ACTIVE)
    await studio.say("Hello.")
    await studio.sees("Okay.", ".transcript")
    assert await studio.page.locator(".notice.bad").count() == 0


async def test_leaving_in_mid_call_asks_first(serve, studio):
    server, page = await serve(DESK), studio.page
    await dial(studio, server)
    await studio.say("Hello.")
    for leave in (lambda: studio.click("Calls", "link"), page.go_back):
        await leave()
        await studio.sees("Hang up and leave?", "dialog")
        await studio.click("Cancel")
        assert "#/talk" in page.url
    unload = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert await page.evaluate(unload)
    await studio.say("Still here.")
    await studio.expect(page.locator(".turn.assistant")).to_have_count(2)
    [call] = server.hosted.runtime.calls.live.values()
    await studio.click("Calls", "link")
    await studio.click("Hang up and leave")
    await asyncio.wait_for(call.closed.wait(), 60)
    await studio.sees("Calls", "nav [aria-current]")
    assert not await page.evaluate(unload)
