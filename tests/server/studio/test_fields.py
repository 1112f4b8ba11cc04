import pytest

from tests.analytics.clinic import BOOKING, CLINIC, PIN, VAULT, visit
from tests.analytics.shop import whole_call
from tests.providers.fake_service import says

pytestmark = pytest.mark.services

MARKUP = "<b>bold</b>"


async def test_the_funnel_leads_to_the_call_that_gave_up_and_its_values(serve, studio):
    fields = {
        "room": {"type": "choice", "options": ["quiet", MARKUP], "ask": "Which room?"},
        "member": {"type": "yes_no", "ask": "Are you a member?"},
    }
    booking = BOOKING | {"collect": fields | BOOKING["collect"]}
    server, page = await serve(CLINIC | {"stages": {"booking": booking}}, VAULT), studio.page
    await visit(server, "Quiet.", "Yes.", "Dana", "9 March 2031", "Yes.")
    await visit(server, MARKUP, "No.", "Dana", "9 March 2001")
    private = await visit(server, PIN, agent="vault")

    await studio.enter(server, "funnel?agent=clinic")
    await studio.sees("dayMost give up here2111", "[aria-label=Fields]")
    await studio.sees("the read-back1100", "[aria-label=Fields]")
    await studio.click("Gave up at day in booking: 1", "link")
    await studio.sees("Field gave up (day) at booking")
    await page.click("tbody a")
    await studio.sees(f"room{MARKUP}membernonameDana", "[aria-label=Collected]")
    await studio.sees("Stopped at day", "[aria-label=Collected]")
    await studio.sees(f"room: {MARKUP}", ".stay")
    await studio.sees("day was below its minimum", ".stay")
    assert await page.locator("b").count() == 0

    await studio.go(f"call?id={private}")
    await studio.sees("pin changed, and its value was never stored", ".stay")
    await studio.sees("Stopped at born", "[aria-label=Collected]")
    assert PIN not in await page.content()


async def test_the_timeline_has_the_text_that_grounding_dropped(serve, fake, studio):
    server = await serve({"name": "shop", "channel": "text", "grounding": "figures"})
    fake.chat.append(says(f"Let me see. It is 45 dollars {MARKUP}."))
    id = await whole_call(server, "How much is it?")
    await studio.enter(server, f"call?id={id}")
    await studio.sees("the model was not given 45", ".stay .notice")
    await studio.sees(f"45 dollars {MARKUP}", ".stay .notice")


async def test_the_flow_page_shows_and_keeps_a_stages_fields(serve, studio):
    hooks = {
        "on_collected": [{"handoff": "done"}],
        "on_collect_failed": [{"clear": ["day"]}, {"handoff": "person"}],
    }
    stages = {"booking": BOOKING | {"hooks": hooks}, "done": {}, "person": {}}
    server, page = await serve(CLINIC | {"stages": stages, "grounding": "off"}), studio.page
    await studio.enter(server, "flow?agent=clinic")
    await studio.expect(page.locator(".wire.step")).to_have_count(2)
    await page.press("[data-node=booking]", "Enter")
    await studio.sees("daydateWhich day?", "[aria-label=Fields]")
    await studio.fill("Read-back", "{{collected.dya}}?")
    await studio.sees("No stage collects 'dya'", ".inspector")
    await studio.fill("Read-back", "{{collected.day}}?")
    await page.click("text=More options")
    await studio.field("Figures that the model was not given").select_option("figures")
    await studio.click("Publish")
    await studio.sees("v2 live")
    config = (await server.api("GET", "/v1/agents/clinic"))["config"]
    booking = config["stages"]["booking"]
    assert (booking["confirm"], booking["grounding"]) == ("{{collected.day}}?", "figures")
    assert booking["collect"] == BOOKING["collect"]
    assert booking["hooks"]["on_collect_failed"][0] == {"clear": ["day"]}
