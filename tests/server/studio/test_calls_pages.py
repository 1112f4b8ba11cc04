import asyncio
import json
import shutil
from pathlib import Path

import pytest

from segue.testing import FlowTester, ScriptedModel, load_scenarios
from tests.analytics.shop import COMPLAINTS, SHOP, Caller, dial, obey, whole_call
from tests.call.sim import desk
from tests.providers.fake_service import calls, says
from tests.server.phone import test_after_call as after_call

pytestmark = pytest.mark.services

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>'


async def test_each_number_in_the_funnel_opens_its_calls(serve, fake, studio):
    server, page = await serve(COMPLAINTS, SHOP, warm=False, predict=False), studio.page
    obey(fake)
    await whole_call(server, "only browsing")
    await whole_call(server, ">cart", "too dear")
    await whole_call(server, ">cart", ">front", ">cart", ">pay", "4111", ">done")
    await whole_call(server, ">complaints")
    await studio.enter(server, "funnel?agent=shop")
    await studio.sees("cart250%1 completed1 dropped", "[data-node$='/cart']")
    await studio.sees("Went to cart and straight back", "[aria-label=Trouble]")
    await studio.sees("complaints: main", ".canvas")
    assert await page.locator(".wire .head").count() == await page.locator(".wire").count()
    whole = "all => all.every((each) => each.scrollWidth <= each.clientWidth)"
    assert await page.locator(".node strong").evaluate_all(whole)
    links = await page.locator(".canvas a.figure").evaluate_all(
        "(all) => all.map((a) => [a.hash.slice(2), Number(a.textContent)])"
    )
    assert len(links) > 10
    for where, number in links:
        await studio.go(where)
        assert await page.locator("tbody tr").count() == number, where

    await studio.go("calls")
    await studio.fill("Search transcripts", "DEAR")
    await studio.expect(page.locator("tbody tr")).to_have_count(1)
    await studio.sees("Dropped", "tbody")
    await studio.fill("Search transcripts", "4111")
    await studio.sees("No call matches")
    await studio.go("calls?stage=pay")
    await page.click("tbody a")
    await studio.sees("Private: the words were never stored.")


async def test_the_bill_is_shown_and_names_what_has_no_price(serve, fake, studio):
    llm = {
        "url": fake.url,
        "model": "m",
        "prices": {"models": {"m": {"input": 100, "output": 400}}},
    }
    other = COMPLAINTS | {"model": MARKUP}
    server = await serve(other, SHOP, warm=False, predict=False, llm=llm, currency="EUR")
    obey(fake)
    id = await whole_call(server, ">cart")
    await whole_call(server, ">complaints")
    await studio.enter(server, f"call?id={id}")
    await studio.sees("Bill, in EURTotal0.006Chat0.006", "[aria-label=Bill]")
    await studio.sees("Hidden handoffs0 of 1, 0%", "aside")
    await studio.go("funnel?agent=shop")
    await studio.sees("Total0.009+ unpricedPer call0.0045+ unpriced", ".bill")
    await studio.sees(f"llm/{MARKUP}10 input, 5 outputUnpriced", "[aria-label=Models]")
    await studio.sees(f"The settings have no input or output price for llm/{MARKUP}.")


async def test_an_analysis_is_shown_and_its_counts_open_their_calls(serve, fake, studio):
    server = await serve(after_call.AGENT, predict=False)
    other = after_call.REPORT | {"fields": {"job": "Service", "rooms": 6}}
    after_call.analyst(fake, after_call.REPORT | {"summary": MARKUP}, other)
    id = await after_call.chat(server)
    await after_call.finished(server)
    await after_call.chat(server)
    await after_call.finished(server)
    await studio.enter(server, f"call?id={id}")
    await studio.sees(f"Success{MARKUP}It was booked.jobRepairurgentno", "[aria-label=Analysis]")
    await studio.go("funnel?agent=desk")
    await studio.sees("roomsMean 4.5", "[aria-label=Analysis]")
    await studio.page.click("text=Repair: 1")
    await studio.sees("Analysis: job is Repair")
    await studio.expect(studio.page.locator("tbody tr")).to_have_count(1)


async def test_markup_stays_text_on_every_page(serve, fake, studio):
    first = {"instructions": MARKUP, "tools": ["look"]}
    first["routes"] = [{"to": MARKUP, "name": "next", "when": MARKUP}]
    agent = {"name": MARKUP, "channel": "text", "tools": {"look": {"description": MARKUP}}}
    server = await serve(agent | {"stages": {"front": first, MARKUP: {}}}, predict=False)
    fake.chat.extend([calls("look", {"a": MARKUP}), calls("handoff_to_next", id="2"), says(MARKUP)])

    async def is_text(*places):
        for place in places:
            await studio.sees("<b>bold</b>", place)
        assert await studio.page.locator("b, img[src=x]").count() == 0

    await studio.enter(server)
    await is_text(".agents", ".top-bar")
    await studio.go("flow")
    await is_text(".node", ".toolbar")
    await studio.click("YAML")
    await is_text(".lines")
    await studio.go("talk")
    await studio.click("Use the keyboard")
    await studio.say(MARKUP)
    await studio.fill("Result of look", MARKUP)
    await studio.click("Send result")
    await is_text(".turn.assistant", ".turn.user", ".hop", ".happening pre", ".corner")
    await studio.click("Hang up")
    await studio.click("Open the timeline", "link")
    await is_text(".stay h2", ".turn", ".handoff", ".happening pre", ".strip")
    await studio.click("What the model was sent")
    await is_text("dialog")
    await studio.go("calls")
    await is_text(".path")
    await studio.go("funnel")
    await is_text(".canvas", "[aria-label=Stages]")


async def test_the_list_keeps_its_filters_and_shows_what_matched(serve, fake, studio):
    server, page = await serve(COMPLAINTS, SHOP, warm=False, predict=False), studio.page
    obey(fake)
    id = await whole_call(server, ">cart", "That is Too Dear.")
    await whole_call(server, "hello")
    await studio.enter(server, "calls?offset=50&outcome=dropped")  # As after deletions.
    await studio.expect(page.locator("tbody tr")).to_have_count(2)
    await studio.fill("Search transcripts", "“too dear”")
    await studio.sees("Too Dear", "tbody mark")
    await studio.field("Agent").select_option(label="shop")
    await studio.expect(page).to_have_title("Calls · shop · Segue Studio")
    await studio.expect(studio.field("Outcome")).to_have_value("dropped")
    await studio.sees("Too Dear", "tbody mark")
    await studio.fill("Search transcripts", id)
    await studio.expect(page.locator("mark")).to_have_count(0)
    await page.click("tbody a")
    await studio.sees("ConditionBuying.Modelm", ".handoff")


async def test_a_live_call_is_counted_and_only_sound_gets_a_player(serve, studio):
    server, players = await serve(desk(recording=True)), studio.page.locator("audio")
    typed = Caller(server, await server.call("desk", text=True))
    await (await typed.say("Hello.")).hang_up()
    spoken = await dial(server, "desk")
    await spoken.client.speak()
    await spoken.client.answer()
    await studio.enter(server, "funnel")
    await studio.sees("1 dropped0 failed1 live", ".canvas")
    for caller in (typed, spoken):
        await studio.go(f"call?id={caller.id}")
        await studio.sees(caller.id, "aside")
        assert await players.count() == 0
    await spoken.hang_up()
    await studio.click("Refresh")
    await studio.expect(players).to_have_count(1)


async def test_a_wrong_handoff_becomes_an_example_and_a_test(serve, fake, studio):
    routes = [{"to": "sales", "when": "Buying."}, {"to": "repairs", "when": "Faults."}]
    stages = {"front": {"routes": routes}, "sales": {}, "repairs": {}}
    server = await serve({"name": "shop", "channel": "text", "stages": stages}, predict=False)
    fake.chat.extend([says("Hello."), calls("handoff_to_sales"), says("Yes?")])
    id = await whole_call(server, "Hi.", words := "My kettle: it is <b>dead</b>.")
    await studio.enter(server, f"call?id={id}")
    await studio.click("Wrong route?")
    await studio.sees(words, "dialog")
    async with studio.page.expect_download() as saving:
        await studio.click("repairs")
    test = await (await saving.value).path()
    record = await server.hosted.runtime.store.agents.get("shop")
    draft = record.draft["document"]
    assert [route.get("examples") for route in draft["stages"]["front"]["routes"]] == [
        None,
        [words],
    ]

    def passes(route):
        Path("shop.json").write_text(json.dumps(draft))
        (scenario,) = load_scenarios(shutil.copy(test, "shop.test.yaml"), ["shop.json"])
        with FlowTester() as tester:
            return tester.run(scenario, model=ScriptedModel("Hello.", (route, {}), "Yes?")).passed

    assert await asyncio.to_thread(passes, "handoff_to_repairs")
    assert not await asyncio.to_thread(passes, "handoff_to_sales")
