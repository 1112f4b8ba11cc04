from base64 import b64encode

import pytest

from tests.server.client import DATA
from tests.tools.test_knowledge import pdf

TEXT = """
tools:
  pay: {steps: [{handoff: "2"}]}
routes: [{to: "2", when: Anywhere.}]
stages:
  "3":
    tools: [pay]
    voice: {name: a, speed: 2}
    routes: [{to: "2", name: on, when: Next.}]
  "2":
  "1": {hooks: {on_enter: [{if: "true", then: [{handoff: {to: "2"}}]}]}}
"""


@pytest.fixture
async def check(serve):
    server = await serve(warm=False)

    async def ask(text, status=200, **edit):
        body = {"text": text, "edit": edit or None}
        reply = await server.http("POST", "/studio/api/check", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    return ask


async def test_a_rename_keeps_the_order_and_follows_every_route_and_step(check):
    reading = await check(TEXT, kind="stage", stage="2", rename="till")
    assert reading["problems"] == []
    assert [node["name"] for node in reading["graph"]["nodes"]] == ["3", "till", "1"]
    edges = [(edge["source"], edge["to"], edge["tool"]) for edge in reading["graph"]["edges"]]
    assert edges == [
        (None, "till", "handoff_to_till"),
        ("3", "till", "handoff_to_on"),
        ("3", "till", None),
        ("1", "till", None),
    ]


async def test_an_edit_changes_only_what_it_names(check):
    reading = await check(TEXT, kind="stage", stage="3", values={"voice": {"name": "b"}})
    expected = (await check(TEXT.replace("name: a", "name: b")))["config"]
    assert reading["config"] == expected
    first = await check(TEXT, kind="stage", stage="1", first=True)
    assert list(first["config"]["stages"]) == ["1", "3", "2"]
    fewer = await check(TEXT, kind="route", stage="3", index=0)
    assert "routes" not in fewer["config"]["stages"]["3"]


async def test_deleting_a_stage_takes_its_routes_and_reports_its_steps(check):
    reading = await check(TEXT, kind="drop_stage", stage="2")
    assert "routes" not in reading["text"]
    assert [each["place"][0] for each in reading["problems"]] == ["tools", "stages"]
    assert not reading["saveable"]


async def test_a_first_added_stage_leaves_the_agent_answering_as_before(check):
    reading = await check("tools: {look: {}}", kind="stage", stage="more")
    assert reading["config"]["stages"] == {"main": {"tools": ["look"]}, "more": {}}


async def test_edits_that_cannot_be_made_are_refused(check):
    await check(TEXT, 400, kind="route", stage="3", index=7, values={})
    await check("stages: [a]", 400, kind="stage", stage="a")
    await check((DATA / "garage.foundry.yaml").read_text(), 400, kind="stage", stage="a")


async def test_bad_text_gives_a_problem_with_its_line(check):
    cases = [
        ("name: a\n\tb: c", 2, "found a tab"),
        ("\ufeffname: a\r\n\r\nstags: {}\r\n", 3, "did you mean 'stages'"),
        ("", 1, "should hold an agent"),
        ("name: !!binary YQ==", None, "not text"),
        ("temperature: .inf", None, "not finite"),
        ("a: " + "[" * 100, 1, "nested deeper"),
        ("#" * 1_000_001, None, "larger than the limit"),
    ]
    for text, line, cause in cases:
        reading = await check(text)
        [problem] = reading["problems"]
        assert (problem["line"], reading["saveable"]) == (line, False)
        assert cause in problem["message"]


async def test_an_agent_too_large_to_edit_as_text_still_has_its_graph(serve):
    server = await serve(warm=False)
    config = {"name": "big", "description": "x" * 1_000_000, "stages": {"a": {}}}
    await server.http("POST", "/v1/agents", json={"config": config})
    reading = (await server.http("GET", "/studio/api/agents/big")).json()["reading"]
    assert [node["name"] for node in reading["graph"]["nodes"]] == ["a"]
    assert "larger than the limit" in reading["problems"][0]["message"]


async def test_a_part_is_replaced_moved_renamed_and_deleted_at_its_place(check):
    async def changed(*changes, status=200):
        return await check(TEXT, status, kind="parts", changes=list(changes))

    steps, request = (
        ["tools", "pay", "steps"],
        {"http": {"url": "https://a.example", "body": [None]}},
    )
    reading = await changed(
        {"place": [*steps, 1], "value": request}, {"place": [*steps, 1], "to": 0}
    )
    assert reading["config"]["tools"]["pay"]["steps"] == [request, {"handoff": "2"}]
    reading = await changed(
        {"place": ["stages", "2", "hooks", "on_exit", 0], "value": {"say": "Bye."}}
    )
    assert reading["config"]["stages"]["2"] == {"hooks": {"on_exit": [{"say": "Bye."}]}}
    reading = await changed({"place": ["tools", "pay"], "to": "charge"})
    assert (reading["problems"], reading["config"]["stages"]["3"]["tools"]) == ([], ["charge"])
    assert "tools" not in (await changed({"place": ["tools", "pay"]}))["config"]["stages"]["3"]
    await changed({"place": [*steps, 5, "say"], "value": "x"}, status=400)
    await changed({"place": ["stages", "2"], "to": "3"}, status=400)


async def test_a_steps_wire_has_the_conditions_that_lead_to_it(check):
    text = """
    stages:
      a: {hooks: {on_enter: [{if: vars.x, then: [{handoff: b}], else: [{handoff: c}]}, end_call]}}
      b: {hooks: {on_enter: [{say: Bye.}, end_call]}}
      c: {}
    """
    graph = (await check(text))["graph"]
    assert [edge["requires"] for edge in graph["edges"]] == ["vars.x", "not (vars.x)"]
    assert [node["ending"] for node in graph["nodes"]] == [None, "end_call", None]


async def test_every_example_can_be_started_from(serve):
    server = await serve(warm=False)
    names = await server.api("GET", "/studio/api/examples")
    assert {"clinic", "heating", "northside"} <= set(names)
    for name in names:
        example = await server.api("GET", f"/studio/api/examples/{name}")
        for each in (example, *example["others"]):
            made = await server.api(
                "POST", "/studio/api/agents", {"text": each["text"]}, status=201
            )
            assert made["name"] == each["name"]
        assert example["name"] == name
    await server.api("GET", "/studio/api/examples/nothing", status=404)


async def test_a_knowledge_file_that_is_no_text_is_refused_by_name(serve):
    server = await serve(warm=False)
    body = {"name": "../fees.pdf", "data": "bm90IGEgUERG"}
    reply = await server.http("POST", "/studio/api/document", json=body)
    assert reply.status_code == 422
    assert "../fees.pdf: cannot be read as a PDF" in reply.text


async def test_an_import_takes_a_pdf_that_the_agent_names(serve):
    server = await serve(warm=False)
    files = [
        {"name": "desk.yaml", "text": "knowledge: [docs/fees.pdf]  # ours"},
        {"name": "fees.pdf", "data": b64encode(pdf("A visit costs 40 dollars.")).decode()},
    ]
    text = (await server.api("POST", "/studio/api/import", {"files": files}))["text"]
    made = await server.api("POST", "/studio/api/agents", {"text": text}, status=201)
    [document] = made["reading"]["config"]["knowledge"]
    assert (document["name"], document["text"].strip()) == ("fees.pdf", "A visit costs 40 dollars.")


# Each marked name is one that a rename must change. The bare ones must stay.
NAMED = """\
languages: [en-US, es-ES]
instructions: '{{ vars.<plan> | default: "x" }} {{vars.plan_b}} \\{{vars.plan}} vars.plan'  # ours
greeting: {en: "{{vars.<plan>}}", es: "{{vars.<plan>[0]}}"}
vars: {<plan>: {}, plan_b: {}}
redact: {fields: [<day>]}
knowledge: [{text: "{{vars.plan}}"}]
tools:
  look:
    parameters: {properties: {<id>: {}}, required: [<id>]}
    requires: vars.<plan> == "vars.plan" and userdata.vars.plan
    http:
      url: https://a.example/{{args.<id>}}
      body: {id: "{{args.<id>}}", parameters: ["{{collected.<day>}}"], if: "{{vars.<plan>}}"}
  other:
    http: https://a.example/{{args.id}}/{{vars.<plan>}}
stages:
  first:
    tools: [look, other]
    collect: {<day>: date, size: number}
    confirm: "{{collected.<day>}} {{collected.size}}"
    hooks:
      on_collected:
        - say: {text: "{{args.<day>}}", interruptible: false}
        - if: collected.<day> > "2030-01-01"
          then: [{clear: <day>}]
          else: [{clear: [size, <day>]}]
      on_voicemail: [{say: "{{vars.<plan>}}"}]
    routes: [{to: knowledge, when: Next., requires: collected.<day>}]
  knowledge:
    greeting: "{{collected.<day>}}"
"""


def named(**names):
    text = NAMED
    for old in ("plan", "day", "id"):
        text = text.replace(f"<{old}>", names.get(old, old))
    return text


async def test_a_rename_follows_every_template_guard_and_step_and_nothing_else(check):
    assert (await check(named()))["saveable"]
    for place in (
        ["vars", "plan"],
        ["stages", "first", "collect", "day"],
        ["tools", "look", "parameters", "properties", "id"],
    ):
        reading = await check(named(), kind="parts", changes=[{"place": place, "to": "new"}])
        assert reading["config"] == (await check(named(**{place[-1]: "new"})))["config"]
        assert "# ours" in reading["text"]


async def test_a_rename_writes_a_name_as_a_guard_can_read_it(check):
    def renamed(text, old, to, status=200):
        return check(text, status, kind="parts", changes=[{"place": ["vars", old], "to": to}])

    reading = await renamed(named(), "plan", "my-plan")
    assert reading["config"]["tools"]["look"]["requires"].startswith('vars["my-plan"] == ')
    again = await renamed(reading["text"], "my-plan", "plan")
    assert again["config"] == (await check(named()))["config"]
    await renamed(named(), "plan", "my plan", 400)


async def test_a_rename_leaves_another_stages_field_of_the_same_name(check):
    text = named() + "    collect: {day: date}\n"
    change = {"place": ["stages", "first", "collect", "day"], "to": "new"}
    config = (await check(text, kind="parts", changes=[change]))["config"]
    assert config["stages"]["first"]["routes"][0]["requires"] == "collected.new"
    assert config["tools"]["look"]["http"]["body"]["parameters"] == ["{{collected.new}}"]
    assert config["stages"]["knowledge"]["greeting"] == "{{collected.day}}"
    assert config["redact"]["fields"] == ["day", "new"]
