"""The forms show a line in each of its languages, and an edit to one keeps the others."""

from importlib.resources import files

import pytest

from tests.server.studio.test_no_work_lost import open_stage, save

pytestmark = pytest.mark.services

RESTAURANT = (files("segue") / "examples/restaurant.yaml").read_text("utf-8")


async def test_a_form_edit_loses_no_language(serve, studio):
    async def stored():
        return (await server.api("GET", "/v1/agents/restaurant"))["config"]

    server = await serve(warm=False)
    await server.api("POST", "/studio/api/agents", {"text": RESTAURANT}, status=201)
    expected = await stored()
    await studio.enter(server, "flow?agent=restaurant")
    await studio.expect(studio.field("Greeting (en)")).to_have_value("La Terraza.")
    await studio.page.get_by_text("More options").click()
    await studio.fill("Voice (en)", "en_US-john-medium")
    await save(studio, "Greeting (es)", "Dígame.")
    expected["voice"]["en"], expected["greeting"]["es"] = "en_US-john-medium", "Dígame."
    assert await stored() == expected

    for label in ("Greeting (en)", "Greeting (es)"):
        await studio.fill(label, "")
    await save(studio, "Greeting prompt", "Welcome them.")
    expected["greeting"] = {"prompt": "Welcome them."}
    await open_stage(studio, "booking")
    await save(studio, "Read-back (es)", "¿Correcto?")
    expected["stages"]["booking"]["confirm"]["es"] = "¿Correcto?"
    assert await stored() == expected

    await open_stage(studio, "welcome")
    await studio.page.click(".inspector button.item")
    await studio.sees("Route from welcome", ".inspector")
    await studio.page.get_by_text("More options").click()
    await save(studio, "Announcement (en)", "")
    del expected["stages"]["welcome"]["routes"][0]["announce"]["en"]
    assert await stored() == expected
