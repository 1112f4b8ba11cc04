import itertools

import pytest

from tests.server.client import DATA

pytestmark = pytest.mark.services

DESK = {
    "name": "desk",
    "stages": {
        "front": {"instructions": "FIRST", "routes": [{"to": "back", "when": "A bill."}]},
        "back": {},
    },
}


async def config(server, path="desk"):
    return (await server.http("GET", f"/v1/agents/{path}")).json()["config"]


async def test_a_flow_is_created_published_compared_and_rolled_back(serve, studio):
    server, page = await serve(warm=False), studio.page
    await studio.enter(server)
    assert "sign-in" not in page.url
    await studio.sees("No agents yet")
    await studio.click("New agent")
    await studio.fill("Name", "shop")
    await page.keyboard.press("Enter")

    await studio.click("Add stage")
    await studio.expect(studio.field("Name")).to_have_value("new_stage")
    await studio.fill("Name", "welcome")
    await studio.sees("There is already a stage named 'welcome'.", ".inspector")
    await studio.fill("Name", "Bills & Refunds")
    await studio.fill("Instructions", "Explain charges.")
    await studio.sees("Bills & Refunds", ".problems")  # The review: no route leads there yet.

    await page.press("[data-node=welcome]", "Enter")
    await studio.expect(studio.field("Name")).to_have_value("welcome")
    await studio.click("Add route")
    await studio.sees("Must not be blank", ".inspector")
    await studio.expect(page.get_by_role("button", name="Publish")).to_be_disabled()
    await studio.sees("handoff_to_bills_refunds", ".tool-name")
    await studio.fill("Route name", "Money")
    await studio.fill("When", "The caller asks about a bill.")
    await studio.sees("handoff_to_money", ".tool-name")
    await studio.click("Publish")
    await studio.sees("v1 live")
    route = {"to": "Bills & Refunds", "when": "The caller asks about a bill.", "name": "Money"}
    assert (await config(server, "shop/versions/1"))["stages"] == {
        "welcome": {"instructions": "Find out what the caller needs.", "routes": [route]},
        "Bills & Refunds": {"instructions": "Explain charges."},
    }

    await page.click("[data-node^=Bills]")
    await studio.expect(studio.field("Name")).to_have_value("Bills & Refunds")
    await studio.click("Delete stage")
    await studio.click("Publish")
    await studio.sees("v2 live")
    await studio.click("Versions")
    await studio.sees("instructions: Explain charges.", ".diff del")
    await studio.click("Roll back")
    await studio.sees("Roll back to version 1?")
    await studio.click("Roll back")
    await studio.sees("v1 live")
    await studio.sees("Bills & Refunds", ".canvas")
    assert (await server.http("GET", "/v1/agents/shop")).json()["published_version"] == 1


async def test_an_edit_from_a_stale_draft_is_refused_and_kept(serve, studio):
    server, page = await serve(DESK, warm=False), studio.page
    await studio.enter(server, "flow?agent=desk")
    await studio.click("YAML")
    mine = (await studio.field("YAML").input_value()).replace("FIRST", "MINE")
    await studio.fill("YAML", mine.replace("to: back", "to: bakc"))
    await studio.sees("did you mean 'back'?line 6", ".problems")
    await studio.fill("YAML", mine)
    change = {"config": {"stages": {"front": {"instructions": "THEIRS"}}}}
    await server.http("PATCH", "/v1/agents/desk", json=change)
    theirs = await config(server)

    await studio.click("Publish")
    await studio.sees("THEIRS", ".diff del")
    await studio.sees("MINE", ".diff ins")
    await studio.click("Keep editing")
    await page.reload()  # The text outlives the page, and is still known to be stale.
    await studio.click("Save draft")
    await studio.sees("MINE", ".diff ins")
    assert await config(server) == theirs
    await studio.click("Overwrite it with mine")
    await studio.sees("Draft saved.")
    assert (await config(server))["stages"]["front"]["instructions"] == "MINE"


async def test_a_vendors_agent_is_edited_in_its_own_shape_or_copied(serve, studio):
    server, page = await serve(warm=False), studio.page
    await studio.enter(server)
    await studio.click("Import a file")
    await studio.field("File").set_input_files(DATA / "garage.foundry.yaml")
    await studio.click("Create")
    await studio.sees("kept in Foundry's format")
    stages = await page.locator(".node strong").all_inner_texts()
    await studio.click("YAML")
    assert "kind: voice" in await studio.field("YAML").input_value()
    await studio.click("Forms")
    await studio.click("Make a native copy")
    await studio.click("Make the copy")
    await studio.expect(studio.field("Name")).to_have_value("garage.foundry_native")
    await studio.expect(page.get_by_role("button", name="Add stage")).to_be_enabled()
    assert list((await config(server, "garage.foundry_native"))["stages"]) == stages
    assert len(stages) > 1


async def test_a_read_key_can_look_until_it_is_revoked(serve, studio):
    server, page = await serve(DESK, warm=False), studio.page
    key = (await server.http("POST", "/v1/keys", json={"name": "n", "scope": "read"})).json()
    await page.goto(f"{server.url}/#/flow?agent=desk")
    await studio.fill("API key", "wrong")
    await studio.click("Sign in")
    await studio.sees("That key is not valid.")
    await studio.fill("API key", key["key"])
    await studio.click("Sign in")
    await studio.sees("FIRST", ".canvas")
    assert await page.get_by_role("button", name="Publish").count() == 0
    assert await page.evaluate("document.cookie") == ""
    await server.http("DELETE", f"/v1/keys/{key['id']}")
    await studio.click("Calls", "link")
    await studio.sees("Your session has ended.")


SHAPES = {
    "three": {0: [1, 2], 1: [2], 2: [0]},
    "hub": {0: range(1, 32), **{n: [0] for n in range(1, 32)}},
    "chain": {n: [n + 1] for n in range(31)} | {31: [3]},
    "tangle": {n: {(n * 7 + 3) % 32, (n * 5 + 1) % 32, (n + 1) % 32} for n in range(32)},
}
MEASURE = """() => {
  const sheet = document.querySelector(".sheet");
  const boxes = [...sheet.querySelectorAll(".node")].map((n) =>
    [n.offsetLeft, n.offsetTop, n.offsetLeft + n.offsetWidth, n.offsetTop + n.offsetHeight]);
  const hidden = [...sheet.querySelectorAll(".line")].filter((line) => {
    for (let at = 0; at < line.getTotalLength(); at += 20) {
      const { x, y } = line.getPointAtLength(at);
      if (boxes.some(([l, t, r, b]) => x > l + 1 && x < r - 1 && y > t + 1 && y < b - 1)) return 1;
    }
  });
  for (const { offsetLeft: x, offsetTop: y, offsetWidth: w, offsetHeight: h } of
    sheet.querySelectorAll(".condition")) boxes.push([x - w / 2, y - h / 2, x + w / 2, y + h / 2]);
  const main = document.querySelector("main");
  return [boxes, hidden.length, Number(sheet.style.scale), main.scrollWidth - main.clientWidth];
}"""


async def test_graphs_are_legible_on_wide_and_narrow_screens(serve, studio):
    def agent(name, shape):
        routes = {n: [{"to": f"s{to}", "when": "x"} for to in tos] for n, tos in shape.items()}
        return {"name": name, "stages": {f"s{n}": {"routes": routes[n]} for n in routes}}

    await studio.enter(await serve(*itertools.starmap(agent, SHAPES.items()), warm=False))
    for width, (name, shape) in itertools.product((1440, 390), SHAPES.items()):
        await studio.page.set_viewport_size({"width": width, "height": 900})
        await studio.go(f"flow?agent={name}")
        await studio.expect(studio.page.locator(".node")).to_have_count(len(shape))
        boxes, wires_under_boxes, scale, overflow = await studio.page.evaluate(MEASURE)
        assert (wires_under_boxes, overflow) == (0, 0), (name, width)
        assert scale >= 0.65
        for a, b in itertools.combinations(boxes, 2):
            assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
