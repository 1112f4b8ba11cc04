import pytest

from tests.server.client import KEY
from tests.server.studio.firefox import start_firefox
from tests.server.studio.test_no_work_lost import DESK, stored

pytestmark = pytest.mark.services

WRITTEN = "# Ours\nname: desk\ninstructions: &same FIRST  # shared\ndescription: *same\n"


@pytest.fixture
async def firefox(tmp_path):
    async with start_firefox(tmp_path / "profile") as browser:
        yield browser
    assert browser.faults == []


async def save(editor, label, text):
    await editor.fill(label, text)
    await editor.click("Save draft")
    await editor.until("() => !document.body.textContent.includes('Unsaved changes')")


async def test_two_editors_lose_no_work(serve, firefox):
    """One test, since Firefox is slow to start."""
    server = await serve(DESK, warm=False)
    await server.api("POST", "/v1/agents/desk/publish")
    mine, theirs = [await firefox.editor(server, "flow?agent=desk") for _ in range(2)]

    await save(theirs, "Shared instructions", "THEIRS")
    await mine.fill("Shared instructions", "MINE")
    await mine.click("Versions")
    await mine.click("Roll back")
    await mine.sees("Roll back to version 1?")
    await mine.click("Roll back")
    await mine.sees("THEIRS", ".diff del")
    await mine.click("Keep editing")
    assert await stored(server, "published_version") == 2

    await mine.click("Discard")
    await mine.holds("Shared instructions", "THEIRS")
    await mine.click("Undo")
    await mine.holds("Shared instructions", "MINE")
    await mine.click("Save draft")
    await mine.sees("THEIRS", ".diff del")
    await mine.click("Overwrite it with mine")
    await mine.sees("Draft saved.")

    await mine.click("YAML")
    await save(mine, "YAML", WRITTEN)
    await mine.click("Forms")
    await save(mine, "Name", "lobby")
    await server.api("POST", "/studio/api/dial", {"agent_id": "desk"})
    await mine.click("YAML")
    await mine.holds("YAML", WRITTEN.replace("desk", "lobby"))

    await theirs.until("async () => (await fetch('/studio/session', {method: 'DELETE'})).ok")
    await theirs.fill("Shared instructions", "X")
    await theirs.fill("API key", KEY)
    await theirs.click("Sign in")
    await theirs.holds("Shared instructions", "X")
