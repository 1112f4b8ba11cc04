import pytest

from tests.formats.exports import EXPORTS

pytestmark = pytest.mark.services


async def test_a_squad_is_imported_with_its_assistant_and_its_losses_are_shown(serve, studio):
    server, files = (
        await serve(warm=False),
        [EXPORTS / "rooms.vapi.json", EXPORTS / "squad.vapi.json"],
    )
    await studio.enter(server)
    await studio.click("Import a file")
    await studio.field("File").set_input_files(files[1])
    await studio.click("Create")
    await studio.sees("the assistant assistant-rooms is in none of the files")
    await studio.field("File").set_input_files(files)
    await studio.click("Create")
    await studio.sees("rooms.vapi.json:4: voicemailMessage: is not imported")
    await studio.click("Open the draft")
    await studio.sees("front_desk")
    draft = await server.http("GET", "/studio/api/agents/Hotel")
    reading = draft.json()["reading"]
    assert (reading["format"], list(reading["config"]["stages"])) == (
        "native",
        ["front_desk", "rooms"],
    )
    assert "# rooms.vapi.json:4: voicemailMessage" in reading["text"]
    assert "made-up-hotel-key" not in draft.text
