import asyncio
import ipaddress
import shutil
import wave

import numpy as np
import pytest

from tests.server.client import SPEECH
from tests.server.studio.conftest import PATIENCE_MS

PAGE = """<!doctype html><html lang="{lang}"><meta charset="utf-8"><title>Shop</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="/site.css"><p>The page's own text.</p>
<script src="{server}/web/widget.js" data-key="{key}" {options} async></script>"""
OVERBEARING_CSS = """* { color: red !important; letter-spacing: 9px !important; }
html { font-size: 3px; } body > :not(p) { display: none !important; } button { width: 1px; }"""


class Site:
    """A site on another origin, with a strict content security policy, and a tab that shows it."""

    def __init__(self, page, expect):
        self.page, self.expect = page, expect
        self.css = OVERBEARING_CSS

    async def visit(self, server, options="", lang="en", **key):
        """Open a page that has the widget, with a new public key, and then open the widget."""
        asked = {"name": "site", "agent_id": "desk", "origins": [self.origin], **key}
        made = await server.api("POST", "/v1/public-keys", asked)
        self._html = PAGE.format(server=server.url, key=made["key"], options=options, lang=lang)
        self._policy = (
            f"default-src 'self'; script-src {server.url}; require-trusted-types-for 'script'; "
            f"connect-src {server.url} ws{server.url[4:]}"
        )
        await self.page.goto(self.origin)
        await self.page.evaluate("addEventListener('segue-call', (e) => (window.call = e.detail))")
        await self.page.locator(".launcher").press("Enter")

    async def click(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def write(self, text):
        await self.page.get_by_role("textbox").fill(text)
        await self.page.keyboard.press("Enter")

    async def sees(self, text, within=".transcript"):
        await self.expect(self.page.locator(within).first).to_contain_text(text)

    async def answer(self, reader, writer):
        if request := await reader.read(1 << 16):
            kind, body = ("css", self.css) if b"/site.css" in request else ("html", self._html)
            head = f"content-type: text/{kind}\r\ncontent-security-policy: {self._policy}"
            writer.write(f"HTTP/1.0 200 OK\r\n{head}\r\n\r\n{body}".encode())
        writer.close()


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """Chromium also calls loopback from the machine's other addresses. Those get no answer."""
    from aioice import ice

    receive = ice.StunProtocol.datagram_received

    def received(self, data, address):
        if ipaddress.ip_address(address[0]).is_loopback:
            receive(self, data, address)

    monkeypatch.setattr(ice.StunProtocol, "datagram_received", received)


@pytest.fixture
async def site(serve, tmp_path):
    """Real Chromium, whose microphone says one sentence every few seconds."""
    from playwright.async_api import async_playwright, expect

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on PATH."
    second = np.zeros(SPEECH.rate, np.int16)
    with wave.open(str(tmp_path / "caller.wav"), "wb") as file:
        file.setparams((1, 2, SPEECH.rate, 0, "NONE", ""))
        file.writeframes(np.concatenate([second, SPEECH.samples, *[second] * 3]).tobytes())
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={tmp_path / 'caller.wav'}",
        "--allow-loopback-in-peer-connection",
    ]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        # With the microphone granted, Chromium announces no mDNS names.
        page = await browser.new_page(permissions=["microphone"])
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        faults = []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        site = Site(page, expect)
        async with await asyncio.start_server(site.answer, "127.0.0.1", 0) as listener:
            site.origin = f"http://localhost:{listener.sockets[0].getsockname()[1]}"
            try:
                yield site
            finally:
                await browser.close()
    assert faults == []
