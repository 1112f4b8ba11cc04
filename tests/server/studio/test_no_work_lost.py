"""Whatever an editor has typed or saved stays, whoever else edits and whatever fails."""

import pytest

from segue.formats import check_file
from tests.analytics.shop import COMPLAINTS, SHOP, obey, whole_call
from tests.server.client import KEY

pytestmark = pytest.mark.services

DESK = {
    "name": "desk",
    "instructions": "FIRST",
    "stages": {"front": {"routes": [{"to": "back", "when": "A bill."}]}, "back": {}},
}
WRITTEN = """\
# Ask the front office before changing this.
name: desk
stages:
    front:   # answers
        voice: &calm {name: amy, speed: 0.9}
        instructions: 'FIRST'  # keep it short
        routes:
        - {to: back, when: A bill.}

    # Bills
    back:
        voice: *calm
"""


async def stored(server, key="config"):
    return (await server.api("GET", "/v1/agents/desk"))[key]


async def save(editor, label="Shared instructions", text=None):
    if text is not None:
        await editor.fill(label, text)
    await editor.click("Save draft")
    await editor.expect(editor.page.get_by_text("Unsaved changes")).to_be_hidden()


async def open_stage(editor, name):
    await editor.page.press(f"[data-node={name}]", "Enter")
    await editor.expect(editor.field("Name")).to_have_value(name)


async def test_a_new_name_reaches_callers_when_it_is_published(serve, studio):
    server = await serve(DESK, warm=False)
    await studio.enter(server, "flow?agent=desk")
    await save(studio, "Name", "lobby")
    await server.api("POST", "/studio/api/dial", {"agent_id": "desk"})
    await server.api("POST", "/studio/api/dial", {"agent_id": "lobby"}, status=404)
    await studio.sees("Publishes as lobby", ".toolbar")
    await studio.click("Publish")
    await studio.sees("lobbyv2 live", ".toolbar")
    await server.api("POST", "/studio/api/dial", {"agent_id": "lobby"})
    await server.api("POST", "/studio/api/dial", {"agent_id": "desk"}, status=404)


async def test_a_rollback_over_a_colleagues_draft_asks_and_keeps_it(serve, studio, colleague):
    server = await serve(DESK, warm=False)
    await server.api("POST", "/v1/agents/desk/publish")
    for editor in (studio, colleague):
        await editor.enter(server, "flow?agent=desk")
    await save(colleague, text="THEIRS")
    await studio.click("Versions")
    await studio.click("Roll back")
    await studio.sees("Roll back to version 1?")
    await studio.click("Roll back")
    await studio.sees("The draft has changed since you opened it")
    await studio.sees("THEIRS", ".diff del")
    assert await stored(server, "published_version") == 2
    await studio.click("Roll back anyway")
    await studio.sees("v1 live", ".toolbar")
    await colleague.page.evaluate("dispatchEvent(new Event('focus'))")
    await colleague.sees("v1 live", ".toolbar")

    await studio.click("Versions")
    await studio.sees("Replaced by a rollback", "dialog")
    await studio.page.get_by_role("button", name="Restore").first.click()
    await studio.expect(studio.field("Shared instructions")).to_have_value("THEIRS")
    await save(studio)
    assert (await stored(server))["instructions"] == "THEIRS"


async def test_text_that_undo_brings_back_is_as_stale_as_it_was(serve, studio, colleague):
    server = await serve(DESK, warm=False)
    for editor in (studio, colleague):
        await editor.enter(server, "flow?agent=desk")
    await studio.fill("Shared instructions", "MINE")
    await save(colleague, text="THEIRS")
    await studio.click("Discard")
    await studio.expect(studio.field("Shared instructions")).to_have_value("THEIRS")
    await studio.click("Undo")
    await studio.expect(studio.field("Shared instructions")).to_have_value("MINE")
    await studio.click("Save draft")
    await studio.sees("THEIRS", ".diff del")
    assert (await stored(server))["instructions"] == "THEIRS"
    await studio.click("Overwrite it with mine")
    await studio.sees("Draft saved.")

    await studio.click("Undo")  # An editor's own save is no conflict.
    await studio.expect(studio.field("Shared instructions")).to_have_value("FIRST")
    await save(studio)
    assert (await stored(server))["instructions"] == "FIRST"


async def test_a_changed_file_goes_live_and_leaves_the_draft(serve, studio, tmp_path, caplog):
    path = tmp_path / "desk.yaml"
    path.write_text("name: desk\ninstructions: FIRST\n")
    await studio.enter(await serve(check_file(path), warm=False), "flow?agent=desk")
    await save(studio, text="MINE")
    path.write_text("name: desk\ninstructions: FILE  # new\n")
    await studio.enter(await serve(check_file(path), warm=False), "flow?agent=desk")
    await studio.expect(studio.field("Shared instructions")).to_have_value("MINE")
    await studio.sees("v2 liveDraft differs", ".toolbar")
    assert "desk.yaml is live as version 2" in caplog.text
    await studio.click("Versions")
    await studio.sees("instructions: FILE  # new", ".diff del")


async def test_yaml_is_saved_as_written_even_after_a_form_edit(serve, studio, colleague):
    server = await serve(DESK, warm=False)
    await studio.enter(server, "flow?agent=desk")
    await studio.click("YAML")
    await save(studio, "YAML", WRITTEN)
    await studio.expect(studio.field("YAML")).to_have_value(WRITTEN)
    await colleague.enter(server, "flow?agent=desk")
    await open_stage(colleague, "front")
    await save(colleague, "Instructions", "SECOND")
    await studio.page.reload()
    await studio.click("YAML")
    await studio.expect(studio.field("YAML")).to_have_value(WRITTEN.replace("FIRST", "SECOND"))


async def test_form_text_is_kept_while_offline(serve, studio):
    server, page = await serve(DESK, warm=False), studio.page
    await studio.enter(server, "flow?agent=desk")
    await page.context.set_offline(True)
    await studio.fill("Shared instructions", "OFFLINE")
    await studio.sees("The server did not answer.", ".inspector")
    await page.press("[data-node=back]", "Enter")
    await studio.sees("kept in this tab", ".toasts")
    await studio.expect(studio.field("Shared instructions")).to_have_value("OFFLINE")
    await page.context.set_offline(False)
    await studio.expect(page.locator(".inspector .notice")).to_be_hidden()
    await save(studio)
    assert (await stored(server))["instructions"] == "OFFLINE"


async def test_form_text_is_kept_through_a_new_sign_in(serve, studio):
    server, page = await serve(DESK, warm=False), studio.page
    await studio.enter(server, "flow?agent=desk")
    await open_stage(studio, "back")
    await page.context.clear_cookies()
    await studio.fill("Instructions", "SIGNED OUT")
    await studio.sees("Your session has ended.")
    await studio.fill("API key", KEY)
    await studio.click("Sign in")
    await studio.sees("SIGNED OUT", ".canvas")

    await studio.click("Sign out")
    await studio.sees("Sign out?", "dialog")
    await studio.click("Stay")
    await page.reload()
    await studio.sees("SIGNED OUT", ".canvas")
    await studio.click("Sign out")
    await studio.sees("Sign out?", "dialog")
    await studio.click("Sign out")
    await studio.sees("Sign in to Segue Studio")
    assert await page.evaluate("sessionStorage.length") == 0


async def test_form_text_is_kept_beside_a_name_clash(serve, studio):
    server = await serve(DESK, warm=False)
    await studio.enter(server, "flow?agent=desk")
    await open_stage(studio, "back")
    await studio.fill("Name", "front")
    await studio.fill("Instructions", "BESIDE")
    await studio.sees("There is already a stage named 'front'.", ".inspector")
    await open_stage(studio, "front")
    await save(studio)
    assert (await stored(server))["stages"]["back"] == {"instructions": "BESIDE"}


async def test_a_field_clears_only_its_own_part_of_a_mapping(serve, studio):
    long = {"greeting": {"prompt": "Welcome them."}, "voice": {"name": "amy", "speed": 2}}
    server = await serve(warm=False)
    await server.api("POST", "/v1/agents", {"config": DESK | long}, status=201)
    await studio.enter(server, "flow?agent=desk")
    await studio.page.get_by_text("More options").click()
    for label, text in (("Greeting", "Hello."), ("Greeting", ""), ("Voice", "")):
        await studio.fill(label, text)
    await save(studio)
    assert await stored(server) == DESK | long | {"voice": {"speed": 2}}
    await studio.expect(studio.field("Greeting prompt")).to_have_value("Welcome them.")
    await studio.fill("Greeting prompt", "")
    await save(studio, "Greeting", "Hello.")
    assert (await stored(server))["greeting"] == {"text": "Hello."}


async def test_a_deleted_agents_call_reads_as_before(serve, fake, studio):
    server = await serve(COMPLAINTS, SHOP, warm=False, predict=False)
    obey(fake)
    await whole_call(server, ">cart", ">pay", "4111", ">done")
    await studio.enter(server, "calls")
    await studio.sees("Completed", "tbody")
    await studio.go("flow?agent=shop")
    await studio.click("Delete agent")
    await studio.click("Delete")
    await studio.sees("Import a file")
    await studio.go("calls")
    await studio.page.click("tbody a")
    await studio.sees("Completed", "main .row.wrap:has(h1)")
    await studio.sees("Condition", ".handoff >> nth=0")
