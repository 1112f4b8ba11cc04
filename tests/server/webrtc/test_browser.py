"""Real Chromium, on a page of another origin, whose microphone speaks every few seconds."""

import asyncio
import re
import shutil
import subprocess
import tarfile
import threading
import wave
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from tests.call.sim import desk
from tests.providers.fake_service import calls, hears, says, tone
from tests.server.client import SPEECH

pytestmark = [pytest.mark.services, pytest.mark.timeout(240)]

OPENAI = "@openai/agents-realtime@0.20.0"
DOCS = Path(__file__).parents[3] / "docs" / "browser.md"
FLAGS = (
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
    "--autoplay-policy=no-user-gesture-required",
    # These keep every packet on loopback: one unbound socket, no multicast names, and no DNS.
    "--force-webrtc-ip-handling-policy=default_public_interface_only",
    "--webrtc-ip-handling-policy=default_public_interface_only",
    "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
CONNECT = """async ([url, apiKey]) => {
  const { RealtimeAgent, RealtimeSession, OpenAIRealtimeWebRTC } = OpenAIAgentsRealtime;
  const transport = new OpenAIRealtimeWebRTC({ baseUrl: url, useInsecureApiKey: true });
  const agent = new RealtimeAgent({ name: "Desk" });
  window.session = new RealtimeSession(agent, { transport, tracingDisabled: true });
  window.events = [];
  window.errors = [];
  session.on("transport_event", (event) => events.push(event));
  session.on("error", (error) => errors.push(JSON.stringify(error)));
  await session.connect({ apiKey });
  return transport.callId;
}"""
ENERGY = """async () => {
  const stats = await session.transport.connectionState.peerConnection.getStats();
  return [...stats.values()].find((each) => each.type === "inbound-rtp").totalAudioEnergy;
}"""


@pytest.fixture
async def page(tmp_path):
    from playwright.async_api import async_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on PATH."
    silence = np.zeros(2 * SPEECH.rate, np.int16)
    with wave.open(str(tmp_path / "caller.wav"), "wb") as file:
        file.setparams((1, 2, SPEECH.rate, 0, "NONE", ""))
        file.writeframes(np.concatenate([silence, SPEECH.samples, silence]).tobytes())
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={tmp_path / 'caller.wav'}"]
    (tmp_path / "index.html").write_text("<!doctype html><video autoplay></video>")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
            page, faults = await browser.new_page(), []
            page.set_default_timeout(90_000)
            page.on("pageerror", lambda error: faults.append(error.stack))
            await page.goto(f"http://127.0.0.1:{site.server_port}/")
            yield page
            await browser.close()
        await asyncio.to_thread(site.shutdown)
    assert faults == []


@pytest.fixture
def openai_bundle(tmp_path):
    """The package's own browser bundle, which holds all that it depends on."""
    command = ["npm", "pack", "--silent", "--ignore-scripts", "--no-update-notifier", OPENAI]
    name = subprocess.run(
        command, cwd=tmp_path, check=True, capture_output=True, timeout=120
    ).stdout
    with tarfile.open(tmp_path / name.decode().strip()) as package:
        bundle = package.extractfile("package/dist/bundle/openai-realtime-agents.umd.js")
        return bundle.read().decode()


async def token_for(server, page):
    asked = {"agent_id": "desk", "origin": page.url.rstrip("/")}
    return await server.api("POST", "/v1/calls/token", asked)


async def test_openais_client_is_handed_off_and_interrupts(serve, fake, page, openai_bundle):
    server = await serve(desk(voice={"name": "ann", "speed": 1.1}))
    speech = "One two three four five six seven eight nine ten eleven twelve."
    fake.defaults["transcriptions"] = lambda _: hears("About my bill.")
    fake.defaults["speech"] = lambda asked: tone(40 if asked.body["input"] == speech else 0.3)
    fake.defaults["chat"] = lambda asked: (
        says(speech) if "BILLING" in str(asked.body) else calls("handoff_to_billing")
    )
    made = await token_for(server, page)
    await page.add_script_tag(content=openai_bundle)
    address = [f"{server.url}/v1/realtime/calls", made["participant_token"]]
    assert await page.evaluate(CONNECT, address) == made["session_id"]
    steps = [
        "session.handoff.completed",
        "output_audio_buffer.started",
        "output_audio_buffer.cleared",
        "output_audio_buffer.started",
    ]
    seen = "(steps) => events.map((each) => each.type).filter((type) => steps.includes(type))"
    await page.wait_for_function(f"(steps) => ({seen})(steps).length >= 4", arg=steps)
    assert (await page.evaluate(seen, steps))[:4] == steps
    assert await page.evaluate(ENERGY) > 0.001
    await page.evaluate("session.interrupt()")
    await page.wait_for_function(f"(steps) => ({seen})(steps).length >= 5", arg=steps)
    assert await page.evaluate("errors") == []
    history = await page.evaluate("session.history")
    assert [item["role"] for item in history[:3]] == ["user", "assistant", "user"]
    line = server.hosted.runtime.calls.live[made["session_id"]]
    heard = line.runner.find_item(history[1]["itemId"])
    assert heard.cut
    assert len(heard.text) < len(speech) / 2
    await page.evaluate("session.close()")
    await asyncio.wait_for(line.closed.wait(), 20)


async def test_the_manuals_page_shows_a_video_agent(serve, page):
    server = await serve(desk(channel="video"))
    script = re.search(r"## WebRTC.*?```js\n(.*?)```", DOCS.read_text(), re.S)[1]
    script = script.replace("http://127.0.0.1:8000", server.url)
    token = (await token_for(server, page))["participant_token"]
    await page.evaluate(f"async (token) => {{ {script} window.peer = peer; }}", token)
    video = "document.querySelector('video')"
    await page.wait_for_function(f"{video}.getVideoPlaybackQuality().totalVideoFrames > 50")
    assert await page.evaluate(f"{video}.videoWidth") == 480
