import asyncio
import json
from datetime import timedelta

import pytest

from segue.store import public_keys
from segue.store.columns import now
from tests.providers.fake_service import calls, calls_each, hears, says, tone
from tests.server.studio.conftest import Studio
from tests.server.studio.test_talk_faults import restart
from tests.server.studio.test_talk_page import DESK

pytestmark = [pytest.mark.services, pytest.mark.timeout(300)]

VIDEO = {"channel": "video", "avatar": {}}
PLAYING = "(video) => video.videoWidth > 0 && video.currentTime > 0"
BLOCKED_UDP = """
window.RTCPeerConnection = class extends RTCPeerConnection {
  constructor(options) { super({ ...options, iceTransportPolicy: "relay" }); }
}"""
HEARD = """
window.RTCPeerConnection = class extends RTCPeerConnection {
  constructor(options) { super(options); window.peer = this; }
}
window.heard = async () => [...(await peer.getStats()).values()].some(
  (each) => each.type === "inbound-rtp" && each.totalAudioEnergy > 0);
"""


async def plays(video):
    await video.page.wait_for_function(PLAYING, arg=await video.element_handle())


@pytest.mark.parametrize("transport", ["webrtc", "websocket"])
async def test_a_spoken_call_has_a_handoff_and_an_interruption(serve, fake, site, transport):
    """Where no UDP gets through, the same token takes the call to the WebSocket."""
    server, page = await serve(DESK, predict=False, early_start=False), site.page
    fake.transcriptions.append(hears("Why was I charged twice?"))
    fake.chat.extend([calls("handoff_to_billing"), says("Let me read the whole bill to you.")])
    fake.defaults["speech"] = lambda request: tone(60 if "whole" in request.body["input"] else 1)
    await page.add_init_script(HEARD if transport == "webrtc" else BLOCKED_UDP)
    await site.visit(server, per_day=1)
    await page.evaluate("""addEventListener("segue-call", ({ detail }) => {
      window.speakers = [];
      detail.on("speaker", (speaker) => speakers.push(speaker));
    })""")
    await site.click("Start a voice call")
    await site.sees("Why was I charged twice?", ".bubble.user")
    await site.sees("Billing", ".note")
    await site.sees("Interrupted", ".bubble.assistant.cut")
    await site.sees("You are speaking", ".status")
    await site.sees("Okay.")
    await site.click("Mute")
    await site.sees("You are muted", ".status")
    assert await page.evaluate("call.transport") == transport
    assert (await page.evaluate("speakers.filter(Boolean)"))[:3] == ["user", "assistant", "user"]
    assert transport == "websocket" or await page.evaluate("heard()")
    [call] = server.hosted.runtime.calls.live.values()
    await site.click("End")
    await asyncio.wait_for(call.closed.wait(), 60)
    stored = await server.api("GET", f"/v1/calls/{call.call.id}")
    assert "to you." not in json.dumps(stored["transcript"])


async def test_a_typed_call_becomes_a_video_call_and_outlasts_a_restart(serve, fake, site):
    agent = VIDEO | {"tools": {"finish": {"description": "Ends.", "steps": ["end_call"]}}}
    server, page = await serve(agent), site.page
    await site.visit(server)
    await site.write("My name is Ada.")
    await site.sees("Okay.")
    await site.click("Start a voice call")
    await site.click("Mute")
    await plays(page.locator("video"))
    first = await page.evaluate_handle("document.querySelector('segue-widget').shadowRoot")
    first = await first.evaluate("(root) => root.querySelector('video').srcObject.id")
    restart(server)
    await page.wait_for_function(
        "([video, first]) => video.srcObject && video.srcObject.id !== first",
        arg=[await page.locator("video").element_handle(), first],
    )
    await plays(page.locator("video"))
    fake.chat.append(calls("finish"))
    await site.write("That is all.")
    await site.sees("The conversation has ended")
    await site.sees("", ".problem:empty")
    assert await page.evaluate("call.transport") == "webrtc"
    assert "Ada" in json.dumps([each.body for each in fake.requests if "messages" in each.body][-1])
    assert len((await server.api("GET", "/v1/calls"))["items"]) == 1


async def test_studio_shows_the_face(serve, site):
    studio = Studio(site.page, site.expect)
    await studio.enter(await serve(VIDEO), "talk?agent=desk")
    await studio.click("Use the microphone")
    await plays(site.page.get_by_label("The agent's face"))
    await studio.sees("Okay.", ".transcript")


async def test_a_refused_visitor_is_told_and_keeps_the_text(serve, site, monkeypatch):
    server, page = await serve({"channel": "text"}), site.page
    await site.visit(server, origins=["https://shop.test"])
    await site.sees("not available on this page", ".problem")
    await site.write("Anyone there?")
    await site.sees("Not sent")
    await site.expect(page.get_by_role("textbox")).to_have_value("Anyone there?")

    await site.visit(server, per_minute=1, per_day=2)
    start = now()
    for minute, taken in ((0, True), (0, False), (2, True), (4, False)):
        monkeypatch.setattr(public_keys, "now", lambda m=minute: start + timedelta(minutes=m))
        await site.write("Hello.")
        if taken:
            await site.sees("Okay.", ".bubble:last-child")
            await site.click("End")
        else:
            await site.sees("try again later", ".problem")
    assert len((await server.api("GET", "/v1/calls"))["items"]) == 2


async def test_it_works_by_keyboard_and_keeps_to_itself(serve, fake, site):
    tools = {name: {"description": name} for name in ("basket", "unhandled")}
    server, page = await serve({"channel": "text", "tools": tools}), site.page
    markup = "<img src=x onerror=alert(1)> **two** items"
    fake.chat.extend([calls_each("basket", "unhandled"), says(markup)])
    await site.visit(server, 'data-title="Shop help"')
    await page.evaluate("""() => {
      addEventListener("keydown", () => (window.shortcut = true));
      addEventListener("segue-tool", ({ detail }) => {
        if (detail.name === "basket") detail.respondWith(Promise.resolve({ items: 2 }));
      });
    }""")
    await page.keyboard.type("What is in my basket?\n")
    await site.sees(markup, "[aria-live=polite]")
    results = [m["content"] for m in fake.requests[-1].body["messages"] if m["role"] == "tool"]
    assert results[0] == '{"items":2}' and "cannot run that tool" in results[1]
    await site.expect(page.get_by_role("dialog")).to_match_aria_snapshot("""
      - dialog "Shop help":
        - heading "Shop help"
        - button "End"
        - button "Minimize"
        - log "Transcript":
          - paragraph: "You: What is in my basket?"
          - paragraph: /Shop help. <img/
        - textbox "Type a message"
        - button "Send"
    """)
    assert await page.get_by_role("button", name="Start a voice call").count() == 0
    reply = page.locator(".bubble.assistant")
    for name, value in ("color", "rgb(25, 26, 35)"), ("letter-spacing", "normal"):
        await site.expect(reply).to_have_css(name, value)
    await site.expect(page.locator("body > p")).to_have_css("margin-top", "3px")
    await page.keyboard.press("Escape")
    await site.expect(page.get_by_role("button", name="Shop help", expanded=False)).to_be_focused()
    assert not await page.evaluate("window.shortcut")

    await page.set_viewport_size({"width": 320, "height": 568})
    await page.keyboard.press("Enter")
    await page.wait_for_function(
        "(box) => box.matches(':modal') && box.offsetWidth === 320 && box.offsetHeight === 568",
        arg=await page.get_by_role("dialog").element_handle(),
    )
    await site.expect(page.get_by_role("button", name="Send")).to_be_in_viewport(ratio=1)
    [call] = server.hosted.runtime.calls.live.values()
    await page.evaluate("document.querySelector('segue-widget').remove()")
    await asyncio.wait_for(call.closed.wait(), 60)


async def test_without_a_microphone_the_visitor_can_type(serve, site):
    await site.page.context.clear_permissions()
    await site.visit(await serve(DESK), lang="es-MX", per_day=1)
    await site.click("Iniciar una llamada")
    await site.sees("El micrófono no está disponible", ".problem")
    await site.write("Hola.")
    await site.sees("Okay.")
