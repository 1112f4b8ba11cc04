"""Finding one's way in a flow of 30 stages."""

import pytest

from tests.server.studio.test_canvas import follow
from tests.server.studio.test_no_work_lost import open_stage, save, stored

pytestmark = pytest.mark.services

WORDY = "The caller goes on and on. " * 12 + "Then they stop."
HUBS = ("s5", "s12", "s17")
ON_SCREEN = """(each) => {
  const [box, view] = [each, each.closest(".view")].map((it) => it.getBoundingClientRect());
  return box.top >= view.top && box.bottom <= view.bottom
    && box.left >= view.left && box.right <= view.right;
}"""


def large():
    stages = {f"s{n}": {"routes": [{"to": f"s{n + 1}", "when": "Next."}]} for n in range(17)}
    stages |= {"s17": {}} | {f"leaf{n}": {} for n in range(12)}
    for n in range(12):
        stages[f"s{n}"]["routes"].append({"to": f"leaf{n}", "when": "Aside."})
    for n in range(3):
        stages[f"s{n}"]["routes"] += [{"to": hub, "when": f"From {n} to {hub}."} for hub in HUBS]
    stages["s0"]["routes"][0]["when"] = WORDY
    stages["s16"]["hooks"] = {"on_silence": {"steps": [{"handoff": "s17"}]}}
    routes = [{"to": "leaf0", "when": 'They say "stop".'}]
    return {"name": "desk", "routes": routes, "stages": stages}


async def test_wires_are_traced_and_every_stage_is_seen_at_once(serve, studio):
    server, page = await serve(large(), warm=False), studio.page
    await studio.enter(server, "flow?agent=desk")

    wordy = page.locator(".when", has_text="Then they stop.")
    await wordy.hover()
    whole = "(each) => each.scrollHeight <= each.clientHeight"
    await page.wait_for_function(whole, arg=await wordy.element_handle())
    hues = [
        await page.locator(
            f".condition[data-to={hub}][data-far=to], [data-node={hub}]"
        ).evaluate_all("(all) => all.map((each) => each.style.getPropertyValue('--hue'))")
        for hub in HUBS
    ]
    assert [(len(each), len(set(each))) for each in hues] == [(4, 1)] * 3
    assert len({each[0] for each in hues}) == 3

    await open_stage(studio, "s17")
    await follow(studio, "From 1 to s17.", "Route from s1")
    assert await page.locator(".condition.lit").evaluate(ON_SCREEN)
    await studio.click("Open the target")
    await studio.expect(studio.field("Name")).to_have_value("s17")
    await page.locator(".condition", has_text="On silence").click()
    await studio.sees("On silence", ".inspector h2")

    await studio.click("Fit")
    nodes = page.locator(".node")
    assert await nodes.evaluate_all(f"(all) => all.filter({ON_SCREEN}).length") == 31
    assert (await page.locator("[data-node=s9] strong").bounding_box())["height"] > 12
    await page.click("[data-node=s9]")
    await studio.expect(studio.field("Name")).to_have_value("s9")
    await studio.click("Overview")
    await studio.expect(wordy).to_be_visible()
    assert await page.locator("[data-node=s9]").evaluate(ON_SCREEN)

    await studio.fill("Search stages", '"stop"')
    await studio.expect(page.locator(".node.found strong")).to_have_text(["Any stage"])


async def test_an_edit_keeps_its_place_in_the_graph_and_in_the_yaml(serve, studio):
    server, page = await serve(large(), warm=False), studio.page
    await studio.enter(server, "flow?agent=desk")
    await open_stage(studio, "s14")
    node = page.locator("[data-node=s14]")
    port, before = await node.locator(".port").bounding_box(), await node.bounding_box()
    await page.mouse.move(port["x"] + 5, port["y"] + 5)
    await page.mouse.down()
    await page.mouse.move(port["x"] + 200, port["y"] - 30, steps=2)
    await page.mouse.up()
    await studio.expect(studio.field("Go to")).to_have_value("new_stage")
    await studio.fill("When", WORDY)
    await studio.sees("Then they stop.", ".condition[data-to=new_stage]")
    assert (await node.bounding_box())["y"] == pytest.approx(before["y"], abs=3)

    await studio.click("YAML")
    await studio.expect(page.locator(".lines div", has_text="s14:")).to_be_in_viewport()
    await studio.field("YAML").press("Control+End")
    await page.keyboard.type("vars:\nplan:\ndefault: gold\nrequired: false")
    await studio.click("Forms")
    await studio.expect(studio.field("Name")).to_have_value("s14")
    await save(studio)
    assert (await stored(server))["vars"] == {"plan": {"default": "gold", "required": False}}


async def test_a_problem_opens_the_form_that_has_it(serve, studio):
    server, page = await serve(warm=False), studio.page
    text = "name: desk\ntools: {look: {http: 'https://a.example/{{secrets.KEY}}'}}"
    await server.api("POST", "/studio/api/agents", {"text": text}, status=201)
    await studio.enter(server, "flow?agent=desk")
    await page.click(".problems summary")
    await page.click(".problems li button")
    await studio.sees("Tool look", ".inspector h2")
    await studio.click("Back")
    await studio.fill("Shared instructions", "{{vars.a}} {{vars.b}} {{vars.c}}")
    await studio.sees("The list under the graph has 1 more.", ".inspector")
    assert (await page.locator(".faults p").first.inner_text()).startswith("{{vars.a}} is")
    await studio.click("Widen")
    assert (await page.locator(".inspector").bounding_box())["width"] > 600
