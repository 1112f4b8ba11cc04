import shutil
import wave

import numpy as np
import pytest

from segue.server.studio.signin import sessions_of
from tests.server.client import SPEECH

PATIENCE_MS = 60_000


class Studio:
    """One tab, signed in by the link that `segue serve` prints."""

    def __init__(self, page, expect, faults=()):
        self.page, self.expect, self.faults = page, expect, faults

    @classmethod
    async def open(cls, browser, expect, faults):
        page = await browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("dialog", lambda dialog: dialog.accept())
        return cls(page, expect, faults)

    async def enter(self, server, where=None):
        self.url = server.url
        await self.page.goto(await sessions_of(server.hosted.runtime).link(server.url))
        await self.page.get_by_role("navigation", name="Pages").wait_for()
        if where:
            await self.go(where)

    async def go(self, where):
        old = await self.page.query_selector("main")
        await self.page.goto(f"{self.url}/#/{where}")
        await old.wait_for_element_state("hidden")

    async def click(self, name, role="button"):
        await self.page.get_by_role(role, name=name, exact=True).last.click()

    async def fill(self, label, text):
        await self.field(label).fill(text)

    async def say(self, text):
        await self.expect(self.page.locator(".side .badge.live")).to_be_visible()
        await self.fill("Message", text)
        await self.click("Send")

    async def sees(self, text, within="body"):
        await self.expect(self.page.locator(within).last).to_contain_text(text)

    def field(self, label):
        return self.page.get_by_label(label, exact=True).last


@pytest.fixture
async def studio(tmp_path):
    """Real Chromium, whose microphone says one sentence every few seconds."""
    from playwright.async_api import async_playwright, expect

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on PATH."
    silence = np.zeros(3 * SPEECH.rate, np.int16)
    with wave.open(str(tmp_path / "caller.wav"), "wb") as file:
        file.setparams((1, 2, SPEECH.rate, 0, "NONE", ""))
        file.writeframes(
            np.concatenate([silence[: SPEECH.rate], SPEECH.samples, silence]).tobytes()
        )
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={tmp_path / 'caller.wav'}",
    ]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        expect.set_options(timeout=PATIENCE_MS)
        first = await Studio.open(browser, expect, [])
        yield first
        await browser.close()
    assert first.faults == []


@pytest.fixture
async def colleague(studio):
    """A second editor, who shares no cookie or storage with `studio`."""
    return await Studio.open(studio.page.context.browser, studio.expect, studio.faults)
