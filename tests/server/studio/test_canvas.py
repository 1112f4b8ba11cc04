"""Editing on the graph and in the forms of an agent's parts."""

from importlib.resources import files

import pytest

from tests.providers.fake_service import says
from tests.server.studio.test_no_work_lost import open_stage, save, stored
from tests.tools.test_knowledge import pdf

pytestmark = pytest.mark.services

EXAMPLES = files("segue") / "examples"
LONG = "a_stage_with_a_name_that_is_far_too_long_for_one_line"
PROMPT = "Explain the charges. " * 30 + "LAST WORDS"
DESK = {
    "name": "desk",
    "stages": {
        "front": {"routes": [{"to": "back", "when": "A bill.", "requires": "userdata.known"}]},
        "back": {"instructions": PROMPT},
        LONG: {"hooks": {"on_enter": [{"say": "Bye."}, "end_call"]}},
    },
}
WRITTEN = """\
name: desk  # ours
languages: [en-US, es-ES]
tools:
  look:
    http:
      url: https://example.com/a
      body: {gone: null}
stages:
  front:
    tools: [look]
    collect:
      day: {type: date, ask: {en: "When?", es: "¿Cuándo?"}}  # first
      size: number
    hooks:
      on_collected:
        - say: {en: Done., es: Hecho.}
        - handoff: back
  back: {}
"""


async def add(studio, part, name):
    await studio.click(f"Add {part}")
    await studio.page.locator("dialog").get_by_label("Name").fill(name)
    await studio.click("Add")
    await studio.sees(name, ".inspector h2")


async def back(studio, title):
    await studio.click("Back")
    await studio.sees(title, ".inspector h2")


async def follow(studio, text, title):
    await studio.page.locator(".inspector .item", has_text=text).first.click()
    await studio.sees(title, ".inspector h2")


async def test_a_flow_is_read_and_edited_on_the_graph_and_called_beside_it(serve, fake, studio):
    server, page = await serve(DESK | {"channel": "text"}), studio.page
    await studio.enter(server, "flow?agent=desk")
    await studio.sees("A bill.userdata.known", ".condition")
    await studio.sees("Speaks, then hangs up", f"[data-node={LONG}]")
    name = page.locator(f"[data-node={LONG}] strong")
    assert await name.evaluate("each => each.scrollWidth <= each.clientWidth")
    await page.click(".condition button")
    await studio.expect(studio.field("Only if")).to_have_value("userdata.known")

    await page.drag_and_drop("[data-node=back]", f"[data-node={LONG}]")
    await studio.sees("Route from back", ".inspector")
    await studio.expect(studio.field("When")).to_be_focused()
    await studio.fill("When", "Nothing else.")
    await studio.sees("Nothing else.", ".canvas")

    await studio.fill("Search stages", "last words")
    await studio.expect(page.locator(".node.found strong")).to_have_text(["back"])
    await page.keyboard.press("Enter")
    await studio.expect(studio.field("Name")).to_have_value("back")
    await studio.click("Duplicate")
    await studio.expect(studio.field("Name")).to_have_value("back_copy")
    await studio.click("Undo")
    await studio.expect(page.locator(".node")).to_have_count(3)
    await studio.click("Redo")
    await studio.expect(page.locator(".node")).to_have_count(4)
    await studio.expect(page.get_by_label("Redo")).not_to_have_attribute("aria-busy", "true")

    await open_stage(studio, "front")
    await studio.fill("Instructions", "NOT YET SAVED")
    await studio.click("Test call")
    await studio.click("Use the keyboard")
    fake.chat.append(says("Front desk here."))
    await studio.say("Hello")
    await studio.sees("Front desk here.", ".transcript")
    await studio.sees("front", ".node.speaking")
    await studio.expect(studio.field("Instructions")).to_be_visible()
    stages = (await stored(server))["stages"]
    routes = [{"to": LONG, "when": "Nothing else."}]
    assert stages["back"] == stages["back_copy"] == {"instructions": PROMPT, "routes": routes}
    assert stages["front"]["instructions"] == "NOT YET SAVED"


async def test_the_forms_of_parts_change_only_what_is_typed(serve, studio):
    server, page = await serve(warm=False), studio.page
    await server.api("POST", "/studio/api/agents", {"text": WRITTEN}, status=201)
    expected = await stored(server)
    front = expected["stages"]["front"]
    await studio.enter(server, "flow?agent=desk")

    await follow(studio, "look", "Tool look")
    await studio.fill("Headers", "no colon")
    await studio.click("Back")
    await studio.sees("should be a name, a colon and a value", ".toasts")
    await studio.fill("Headers", "X-Desk: front")
    await add(studio, "parameter", "id")
    await studio.field("Required").check()
    await back(studio, "Tool look")
    await studio.click("Rename")
    await page.locator("dialog").get_by_label("Name").fill("find")
    await page.keyboard.press("Enter")
    await studio.sees("Tool find", ".inspector h2")
    await back(studio, "Agent")
    tool = expected["tools"]["find"] = expected["tools"].pop("look")
    tool["http"]["headers"], front["tools"] = {"X-Desk": "front"}, ["find"]
    properties = {"id": {"type": "string"}}
    tool["parameters"] = {"type": "object", "properties": properties, "required": ["id"]}

    await add(studio, "variable", "plan")
    await studio.fill("Default", "gold")
    expected["vars"] = {"plan": {"default": "gold"}}

    await open_stage(studio, "front")
    await follow(studio, "day", "Field day")
    await studio.fill("Question (es)", "¿Qué día?")
    await back(studio, "Stage")
    await follow(studio, "size", "Field size")
    await studio.fill("Most", "12")
    await back(studio, "Stage")
    front["collect"]["day"]["ask"]["es"] = "¿Qué día?"
    front["collect"]["size"] = {"type": "number", "max": 12}

    await follow(studio, "When the fields", "When the fields")
    await follow(studio, "Done.", "Say a line")
    await studio.fill("Line (en)", "Booked.")
    front["hooks"]["on_collected"][0]["say"]["en"] = "Booked."

    await open_stage(studio, "back")
    notes = {"name": "hours.md", "mimeType": "text/plain", "buffer": b"\xef\xbb\xbfOpen at nine."}
    await studio.field("Knowledge files").set_input_files(notes)
    await studio.sees("hours.md", "[aria-label=Knowledge]")
    await studio.field("Add hook").select_option("on_enter")
    await studio.sees("On arrival", ".inspector h2")
    await studio.field("Add step").select_option("end_call")
    await studio.sees("Hangs up", "[data-node=back]")
    await save(studio)
    knowledge = [{"text": "Open at nine.", "name": "hours.md"}]
    expected["stages"]["back"] = {"knowledge": knowledge, "hooks": {"on_enter": ["end_call"]}}
    assert await stored(server) == expected
    text = (await server.api("GET", "/studio/api/agents/desk"))["reading"]["text"]
    assert "# ours" in text
    assert "# first" in text


async def test_a_field_is_renamed_everywhere_and_a_pdf_becomes_knowledge(serve, studio):
    stage = {
        "greeting": "Welcome.",
        "collect": {"day": "date"},
        "confirm": "{{collected.day}}?",
        "hooks": {"on_collected": [{"if": "collected.day", "then": [{"clear": "day"}]}]},
    }
    server, page = await serve(DESK | {"stages": {"front": stage}}, warm=False), studio.page
    await studio.enter(server, "flow?agent=desk")
    await open_stage(studio, "front")
    await studio.expect(studio.field("Greeting")).to_be_visible()
    await follow(studio, "day", "Field day")
    await studio.expect(studio.field("Pattern")).to_be_hidden()
    await studio.click("Rename")
    await page.locator("dialog").get_by_label("Name").fill("visit")
    await page.keyboard.press("Enter")
    await studio.sees("Field visit", ".inspector h2")
    await back(studio, "Stage")
    await studio.expect(studio.field("Read-back")).to_have_value("{{collected.visit}}?")
    await add(studio, "tool", "look")
    await back(studio, "Stage")
    await studio.expect(studio.field("look")).to_be_checked()

    async def upload(name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        await studio.field("Knowledge files").set_input_files(file)

    await upload("scan.pdf", pdf())
    await studio.sees("scan.pdf: has no text to search", ".toasts")
    await upload("long.md", b"word " * 199_999)
    await studio.sees("past its limit of 1,000,000 bytes", ".toasts")
    await upload("Fees.PDF", pdf("A visit costs: 40 dollars.\\001"))
    await studio.sees("Fees.PDF", "[aria-label=Knowledge]")
    await save(studio)
    front = (await stored(server))["stages"]["front"]
    assert front["hooks"]["on_collected"] == [
        {"if": {"expression": "collected.visit"}, "then": [{"clear": ["visit"]}]}
    ]
    [document] = front["knowledge"]
    assert document["text"].startswith("A visit costs: 40 dollars.")


async def test_northside_is_imported_and_an_example_is_a_start(serve, studio):
    server, page = await serve(warm=False, aliases={"voices": {"calm": "amy"}}), studio.page
    await studio.enter(server)
    await studio.click("Import a file")
    chosen = [EXAMPLES / "northside" / name for name in ("disputes.yaml", "agent.yaml")]
    await studio.field("File").set_input_files(chosen)
    await studio.click("Create")
    await studio.sees("names the knowledge file policies.md. Choose that too.")
    await studio.field("File").set_input_files([*chosen, EXAMPLES / "northside/policies.md"])
    await studio.click("Create")
    await studio.sees("Delegate", "[data-node='delegate:northside_disputes']")
    await studio.expect(page.locator(".wire.delegate")).to_have_count(1)
    await server.api("GET", "/v1/agents/northside_disputes")

    await studio.go("agents")
    await studio.click("New agent")
    await studio.fill("Name", "terraza")
    await studio.field("Start from").select_option("restaurant")
    await studio.click("Create")
    await studio.sees("booking", ".canvas")
    await studio.field("Choose a voice (en)").select_option("calm")
    await studio.expect(studio.field("Voice (en)")).to_have_value("calm")
    await studio.sees("Unsaved changes")
    async with page.expect_response("**/studio/api/voice") as heard:
        await studio.click("Listen (es)")
    reply = await heard.value
    assert reply.request.post_data_json["voice"] == {"name": "es_ES-davefx-medium"}
    assert (await reply.json())["wav"].startswith("UklGR")
    await studio.expect(page.get_by_label("Listen (es)")).not_to_have_attribute("aria-busy", "true")
    assert await page.locator(".toast.bad").count() == 0


async def test_a_read_key_sees_whole_prompts_and_the_warnings(serve, studio):
    server, page = await serve(DESK, warm=False), studio.page
    key = await server.api("POST", "/v1/keys", {"name": "n", "scope": "read"}, status=201)
    await page.goto(f"{server.url}/#/flow?agent=desk")
    await studio.fill("API key", key["key"])
    await studio.click("Sign in")
    await page.click("[data-node=back]")
    await studio.sees(PROMPT, ".inspector")
    await studio.sees("no call can reach this stage", ".problems")
    assert await page.locator(".port").count() == 0
    await follow(studio, "A bill.", "Stage")
    await studio.sees("Namefront", ".inspector")
