import asyncio

import pytest

from segue.errors import SegueError
from segue.formats import check_file
from segue.registry.agents import Registry
from segue.registry.call_setup import CallRequest, book
from segue.registry.definition import Definition, Invalid, Malformed
from segue.registry.directory import CallDirectory
from segue.registry.files import publish_files
from segue.store import open_store
from segue.store.definitions import NewVersion
from segue.store.errors import Conflict, NotFound, Stale


def native(name="desk", **more):
    return Definition("native", {"name": name, **more})


def to(target):
    return [{"to": target, "when": "Asked."}]


def patch(**changes):
    return lambda definition: definition.patched(changes)


async def live(registry, name="desk", **more):
    return (await registry.put(name, native(name, **more))).version.definition_id


async def test_a_draft_reaches_calls_only_by_a_publish_and_leaves_by_a_rollback(registry):
    record = await registry.create(native(instructions="one"))
    with pytest.raises(NotFound, match="has not been published"):
        await registry.release("desk")
    await registry.publish("desk")
    await registry.edit("desk", patch(instructions="two"))
    assert (await registry.release("desk")).agent.instructions == "one"
    await registry.publish(record.id)
    assert (await registry.release("desk")).agent.instructions == "two"
    rolled = await registry.roll_back("desk", 1)
    assert (rolled.published_version, rolled.draft["document"]["instructions"]) == (1, "one")
    assert (await registry.release("desk", 2)).agent.instructions == "two"
    assert (await registry.publish("desk")).version.number == 3


async def test_a_write_from_a_stale_revision_is_refused(registry):
    await registry.create(native())
    await registry.edit("desk", patch(instructions="first"), revision=1)
    with pytest.raises(Stale, match="revision 2, not 1"):
        await registry.edit("desk", patch(instructions="second"), revision=1)
    with pytest.raises(Stale):
        await registry.publish("desk", revision=1)
    assert (await registry.agents.get("desk")).draft["document"]["instructions"] == "first"


async def test_concurrent_changes_on_two_workers_lose_nothing(registry, settings):
    async with open_store(settings) as second:
        workers = [registry, Registry(second)] * 6
        puts = await asyncio.gather(
            *(w.put("desk", native(instructions=str(n))) for n, w in enumerate(workers))
        )
        assert sorted(each.version.number for each in puts) == list(range(1, 13))
        for n, each in enumerate(puts):
            assert (await registry.release("desk", each.version.number)).agent.instructions == str(
                n
            )
        changes = [
            change("desk", patch(vars={f"{change.__name__}{n}": {}}))
            for n, worker in enumerate(workers[:4])
            for change in (worker.edit, worker.amend)
        ]
        await asyncio.gather(*changes)
        assert set((await registry.release("desk")).agent.vars) == {f"amend{n}" for n in range(4)}
        published = await asyncio.gather(*(worker.publish("desk") for worker in workers))
    assert sorted(each.version.number for each in published) == list(range(17, 29))
    assert len((await registry.release("desk")).agent.vars) == 8


async def test_names_are_unique(registry):
    results = await asyncio.gather(
        *(registry.create(native()) for _ in range(4)), return_exceptions=True
    )
    assert sum(isinstance(each, Conflict) for each in results) == 3
    await registry.create(native("other"))
    with pytest.raises(Conflict, match="Another agent is named 'desk'"):
        await registry.edit("other", patch(name="desk"))


async def test_a_target_of_a_live_version_stays(registry):
    await live(registry, "billing")
    await live(registry, routes=to("agent:billing"))
    with pytest.raises(Conflict, match="cannot be deleted: it is used by 'desk'"):
        await registry.agents.delete("billing")
    with pytest.raises(Conflict, match="cannot be renamed"):
        await registry.edit("billing", patch(name="bills"))
    with pytest.raises(Conflict, match="no version"):
        await registry.agents.delete_version("billing", 1)
    await live(registry)
    await registry.agents.delete("billing")
    await registry.roll_back("desk", 1)
    assert "no agent 'billing'" in str((await registry.validate("desk")).errors[0])


async def test_validation_names_each_broken_reference(registry):
    await live(registry, "texter", channel="text")
    await live(registry, "taped", recording=True)
    await registry.create(native("unready"))
    targets = ("agent:texter", "agent:unready", "agent:gone", "agent:taped", "team:sales")
    routes = [route for target in targets for route in to(target)]
    await registry.create(native(routes=routes, delegates={"taped": {"when": "Research."}}))
    compiled = await registry.validate("desk")
    assert list(map(str, compiled.errors)) == [
        "routes[0]: 'texter' is a text agent, and this is a voice one",
        "routes[1]: the agent 'unready' has not been published",
        "routes[2]: there is no agent 'gone'",
        "delegates.taped: a delegate must be a text agent, and 'taped' is not",
    ]
    assert [each.place for each in compiled.warnings] == [("routes", 3), ("routes", 4)]
    with pytest.raises(Invalid, match="cannot be published"):
        await registry.publish("desk")


async def test_the_api_cannot_name_a_file_on_the_server(registry):
    with pytest.raises(Malformed, match=r"knowledge\[0\].file"):
        await registry.create(native(knowledge=["notes.txt"]))


async def test_a_version_keeps_the_tool_that_it_pinned(registry):
    def tool(description):
        operations = [{"kind": "say", "config": {"text": "Hello."}}]
        return {"name": "greet", "description": description, "operations": operations}

    async def described():
        return (await registry.release("desk")).agent.tools["greet"].description

    stored = await registry.tools.create("greet", tool("one"))
    await registry.create(Definition.of({"name": "desk", "tools": [{"tool_id": stored.id}]}))
    with pytest.raises(Invalid, match="the tool 'greet' has not been published"):
        await registry.publish("desk")
    await registry.tools.put("greet", NewVersion(tool("one")))
    await registry.publish("desk")
    await registry.tools.put("greet", NewVersion(tool("two")))
    await registry.amend("desk", patch(prompt="Be brief."))
    assert await described() == "one"
    await registry.publish("desk")
    assert await described() == "two"
    await registry.edit("desk", patch(tools=[{"tool_id": stored.id, "tool_version": 1}]))
    assert (await registry.publish("desk")).warnings == []
    assert await described() == "one"
    with pytest.raises(Conflict):
        await registry.tools.delete("greet")


async def test_a_team_is_pinned_and_a_stored_target_is_not(registry):
    await live(registry, "billing", instructions="one")
    await live(registry, routes=to("team:Bills") + to("team:Sales"), instructions="base")
    members = [
        {"name": "Front", "agent_id": "desk", "agent_override": {"instructions": "changed"}},
        {"name": "Bills", "agent_id": "billing"},
        {"name": "Sales", "agent": {"instructions": "inline"}},
        {"name": "Spare", "agent_id": "billing", "agent_version": "draft"},
    ]
    booked = await book(registry, CallRequest(agent_team={"members": members}))
    assert list(map(str, booked.warnings)) == ["Spare: no other member hands off to it"]
    await live(registry, "billing", instructions="two")
    directory = CallDirectory(registry, booked.booking)
    assert (await directory.opening(latest=True)).agent.instructions == "changed"
    for address, expected in {
        "team:Bills": "one",
        "agent:billing": "two",
        "team:Sales": "inline",
    }.items():
        release = await directory.resolve(address)
        assert release.agent.instructions == expected
        assert await directory.resolve(release.origin, release.version or None) == release


async def test_a_call_that_breaks_a_rule_does_not_start(registry):
    await live(registry, "lonely", routes=to("team:other"))
    await live(registry, vars={"age": {"required": True, "schema": {"type": "integer"}}})
    twice = [{"name": "a", "agent": {}}] * 2
    mixed = [{"name": "a", "agent_id": "lonely"}, {"name": "other", "agent": {"channel": "text"}}]
    for request, message in [
        ({"agent_id": "desk"}, "vars.age: is required"),
        ({"agent_id": "desk", "vars": {"age": "old"}}, "vars.age: 'old' is not of type"),
        ({"agent_id": "desk", "agent_version": 9}, "has no version 9"),
        ({"agent_id": "lonely"}, "team has no member 'other'"),
        ({"agent_id": "desk", "agent_team": {"members": twice}}, "together with agent_id"),
        ({"agent_team": {"members": twice}}, "two members are named 'a'"),
        ({"agent_team": {"members": mixed}}, "is a text agent"),
        ({"agent": {"voise": "x"}}, "did you mean 'voice'"),
        ({}, "give one of"),
    ]:
        with pytest.raises(SegueError, match=message):
            await book(registry, CallRequest(**request))


async def test_files_are_published_only_when_changed(registry, tmp_path):
    async def start(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.yaml").write_text(text)
        await publish_files(registry, [check_file(tmp_path / f"{name}.yaml") for name in "ab"])
        return [(await registry.release(name)).version for name in "ab"]

    a, b = "routes: [{to: 'agent:b', when: B.}]", "routes: [{to: 'agent:a', when: A.}]"
    (tmp_path / "facts.txt").write_text("Old.")
    assert await start(a=a, b=f"{b}\nknowledge: [facts.txt]") == [1, 1]
    await registry.amend("a", patch(instructions="From the API."))
    assert await start() == [2, 1]
    (tmp_path / "facts.txt").write_text("New.")
    assert await start(a=f"{a}\ngreeting: Hello.") == [3, 2]
    assert (await registry.publish("b")).version.compiled["knowledge"][0]["text"] == "New."
    with pytest.raises(SegueError, match=r"b.yaml:2: error: routes\[0\]: there is no agent 'c'"):
        await start(a=a, b="greeting: Hi.\nroutes: [{to: 'agent:c', when: C.}]")
    assert (await registry.release("a")).version == 3


@pytest.mark.parametrize(
    "parent",
    [
        "sysMsg: Hi.\nknowledge: [facts.txt]",
        "stages: {front: {knowledge: [facts.txt]}, back: }",
    ],
)
async def test_a_served_file_with_documents_and_subagents_can_be_edited(registry, tmp_path, parent):
    await registry.tools.put("greet", NewVersion({"name": "greet"}))
    child = "name: Sales, description: Orders, sysMsg: Sell., functionCallingEnabled: true"
    (tmp_path / "facts.txt").write_text("We open at nine.")
    path = tmp_path / "desk.yaml"
    path.write_text(f"{parent}\nsubagents: [{{{child}, enabledCustomFunctions: [greet]}}]")
    await publish_files(registry, [check_file(path)])
    sales = (await registry.release("desk")).agent.stage("sales")
    assert (sales.tools, sales.knowledge[0].text) == (("greet",), "We open at nine.")
    await registry.amend("desk", patch(subagents=[]))
    agent = (await registry.release("desk")).agent
    assert "sales" not in agent.stages
    assert agent.stage(agent.entry).knowledge == sales.knowledge
