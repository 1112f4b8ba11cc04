import asyncio
import json

import numpy as np
import pytest

from segue.audio import codec
from tests.providers.fake_service import calls, hears, says, tone

pytestmark = pytest.mark.services

ACTIVE = ".node[aria-current]"
DESK = {
    "name": "desk",
    "recording": True,
    "stages": {
        "front": {"routes": [{"to": "billing", "when": "The caller asks about a bill."}]},
        "billing": {"instructions": "Explain charges."},
    },
}


async def test_a_spoken_call_hands_off_and_shows_in_the_timeline_and_funnel(serve, fake, studio):
    server, page = await serve(DESK, predict=False, early_start=False), studio.page
    fake.transcriptions.append(hears("Why was I charged twice?"))
    fake.chat.append(calls("handoff_to_billing"))
    fake.defaults["chat"] = lambda _: says("Let me look at that charge.")
    await studio.enter(server, "talk?agent=desk&version=live")
    await studio.click("Use the microphone")
    await studio.sees("Why was I charged twice?", ".transcript")
    await studio.sees("billing", ACTIVE)
    await studio.click("Mute")
    await studio.sees("Let me look at that charge.", ".transcript")
    await studio.sees("frontbilling", ".hop")
    [line] = server.hosted.runtime.calls.live.values()
    await studio.click("Hang up")
    await line.closed.wait()

    await studio.click("Open the timeline", "link")
    await studio.sees("Decided bythe modelHiddenNo", ".handoff")
    await studio.sees("ConditionThe caller asks about a bill.", ".handoff")
    await studio.sees("Waited", ".wait")
    assert await page.locator(".stay h2").all_inner_texts() == ["front", "billing"]
    await studio.expect(page.locator("audio")).to_have_js_property("readyState", 4)
    await studio.click("What the model was sent")
    await studio.sees("Explain charges.", "dialog")
    await page.keyboard.press("Escape")
    async with page.expect_download() as saving:
        await studio.click("Save as test")
    assert "Why was I charged twice?" in (await (await saving.value).path()).read_text()

    await studio.click("Funnel", "link")
    await studio.sees("1 completed", "[data-node$='/billing']")


async def test_speaking_over_the_agent_flushes_its_audio_and_says_how_much_was_heard(
    serve, fake, studio
):
    server, sent = await serve(DESK), asyncio.Queue()
    fake.defaults["speech"] = lambda _: tone(60)

    def watch(socket):
        socket.on("framesent", lambda text: "truncate" in text[:50] and sent.put_nowait(text))

    studio.page.on("websocket", watch)
    await studio.enter(server, "talk?agent=desk")
    await studio.click("Use the microphone")
    truncate = json.loads(await asyncio.wait_for(sent.get(), 120))
    assert truncate["type"] == "conversation.item.truncate"
    assert 0 <= truncate["audio_end_ms"] < 60_000
    await studio.sees("Agent", ".turn.cut")
    assert await studio.page.locator(".notice.bad").count() == 0


async def test_a_dropped_socket_resumes_the_same_call_in_its_stage(serve, fake, studio):
    server, page = await serve(DESK, predict=False), studio.page
    await page.add_init_script(
        "window.WebSocket = class extends WebSocket {"
        "  constructor(...given) { super(...given); window.socket = this; } }"
    )
    fake.chat.extend([calls("handoff_to_billing"), says("Which bill?"), says("Found it.")])
    await studio.enter(server, "talk?agent=desk")
    await studio.click("Use the keyboard")
    await studio.sees("front", ACTIVE)
    await studio.say("About my bill.")
    await studio.sees("Which bill?", ".transcript")
    [call_id] = server.hosted.runtime.calls.live
    await page.evaluate("socket.close(4000)")
    await studio.sees("the call was resumed", ".transcript")
    await studio.say("The last one.")
    await studio.sees("Found it.", ".transcript")
    await studio.sees("billing", ACTIVE)
    assert list(server.hosted.runtime.calls.live) == [call_id]
    assert "About my bill." in json.dumps(fake.requests[-1].body)


async def test_a_call_that_cannot_start_says_why(serve, studio):
    server = await serve(DESK | {"vars": {"plan": {"required": True}}}, warm=False)
    await studio.enter(server, "talk?agent=desk")
    await studio.click("Use the keyboard")
    await studio.sees("vars.plan: is required", ".notice")
    await studio.fill("vars", '{"plan": "gold"}')
    await studio.click("Use the keyboard")
    await studio.sees("front", ACTIVE)


async def test_a_greeting_in_a_phone_format_is_decoded_as_the_server_does(serve, studio):
    await studio.enter(await serve(warm=False))
    script = """async () => {
      const { G711 } = await import("/web/client/player.js");
      return Object.values(G711).map((law) => [...Array(256).keys()].map(law));
    }"""
    for law, samples in zip(("pcmu", "pcma"), await studio.page.evaluate(script), strict=True):
        assert np.array_equal(samples, codec.decode(bytes(range(256)), law))
