"""A draft reaches no caller, and no write loses one."""

import hashlib

import pytest

from segue.formats import check_file
from segue.registry.definition import Definition, Invalid
from segue.registry.files import publish_files
from segue.store import replaced_drafts
from segue.store.columns import dumps
from segue.store.errors import Conflict, NotFound
from tests.store.test_registry import live, native, patch, to


async def names(registry, id):
    record = await registry.agents.get(id)
    return record.name, record.draft_name


async def test_the_name_follows_the_live_version(registry):
    id = await live(registry)
    await registry.edit("desk", patch(name="lobby"))
    await registry.amend("desk", patch(instructions="Live at once."))
    assert await names(registry, id) == ("desk", "lobby")
    assert (await registry.release("desk")).version == 2
    for dial in (registry.release, registry.agents.identify):
        with pytest.raises(NotFound, match="no agent 'lobby'"):
            await dial("lobby")
    with pytest.raises(Conflict, match="Another agent is named 'lobby'"):
        await registry.create(native("lobby"))
    await registry.publish("lobby")
    assert await names(registry, id) == ("lobby", "lobby")
    await registry.roll_back(id, 1)
    assert await names(registry, id) == ("desk", "desk")
    unpublished = await registry.create(native("lobby"))
    assert (await registry.edit(unpublished.id, patch(name="hall"))).name == "hall"
    with pytest.raises(Conflict, match="Another agent is named 'hall'"):
        await registry.edit(id, patch(name="hall"))


async def test_a_new_name_is_not_published_while_a_route_needs_the_old_one(registry):
    await live(registry, routes=to("agent:desk"))
    await registry.edit("desk", patch(name="lobby"))
    with pytest.raises(Invalid, match="'desk' is this agent's old name"):
        await registry.publish("desk")
    await registry.edit("desk", patch(routes=None))
    await live(registry, "other", routes=to("agent:desk"))
    with pytest.raises(Conflict, match="cannot be renamed: it is used by 'other'"):
        await registry.publish("desk")
    assert (await registry.release("desk")).version == 1


async def test_the_newest_replaced_drafts_are_kept(registry, monkeypatch):
    monkeypatch.setattr(replaced_drafts, "MAX_KEPT", 3)
    for name in ("other", "desk"):
        await live(registry, name)
        await registry.edit(name, patch(instructions="two"))
    await registry.roll_back("desk", 1)
    await live(registry, instructions="four")
    await registry.edit("desk", patch())
    await registry.restore("desk", 2)
    kept = await registry.agents.replaced("desk")
    assert [(each.revision, each.replaced_by) for each in kept] == [
        (5, "save"),
        (3, "publish"),
        (2, "rollback"),
    ]
    assert (await registry.agents.get("desk")).draft["document"]["instructions"] == "two"
    assert len(await registry.agents.replaced("other")) == 1
    for revision in (1, 2**70):
        with pytest.raises(NotFound, match="has no earlier draft"):
            await registry.restore("desk", revision)


async def test_a_file_replaces_only_a_draft_that_is_published(registry, tmp_path, caplog):
    async def start(text):
        (tmp_path / "desk.yaml").write_bytes(text.encode())
        await publish_files(registry, [check_file(tmp_path / "desk.yaml")])
        record = await registry.agents.get("desk")
        return record.published_version, Definition.load(record.draft).text

    await start("greeting: One.")
    assert await start("\ufeff# Ours\r\ngreeting: Two.") == (
        2,
        "# Ours\nname: desk\ngreeting: Two.",
    )
    assert caplog.messages == []
    await registry.edit("desk", patch(name="lobby"))
    mine = "# Ours\nname: lobby\ngreeting: Two."
    assert await start("greeting: Two.  # Only a comment is new.") == (2, mine)
    assert await start("greeting: Three.") == (3, mine)
    assert "The draft of 'desk' has unpublished changes" in caplog.text
    version = await registry.agents.version("desk")
    as_released = [{"format": "native", "document": version.source["document"]}, version.compiled]
    assert version.notes["file"] == hashlib.sha256(dumps(as_released).encode()).hexdigest()


async def test_a_stale_rollback_or_restore_gets_409(serve):
    server, one = await serve({"name": "a"}, warm=False), "/v1/agents/a"
    await server.api("PATCH", one, {"config": {"description": "two"}})
    await server.api("POST", f"{one}/versions/1/rollback", {"revision": 1}, status=409)
    await server.api("POST", f"{one}/versions/1/rollback", {"revision": 2})
    drafts = (await server.api("GET", f"{one}/drafts"))["items"]
    assert [each["replaced_by"] for each in drafts] == ["rollback", "save"]
    await server.api("POST", f"{one}/drafts/2/restore", {"revision": 2}, status=409)
    await server.api("POST", f"{one}/drafts/2/restore", status=403, key=await server.key("read"))
    assert (await server.api("POST", f"{one}/drafts/2/restore"))["config"]["description"] == "two"


async def test_a_tools_replaced_draft_can_be_restored(serve):
    server = await serve(warm=False)
    await server.api("POST", "/v1/tools", {"name": "a", "description": "one"})
    await server.api("PATCH", "/v1/tools/a", {"description": "two"})
    [draft] = (await server.api("GET", "/v1/tools/a/drafts"))["items"]
    restored = await server.api("POST", f"/v1/tools/a/drafts/{draft['revision']}/restore")
    assert restored["description"] == "one"


async def test_a_change_over_the_api_keeps_the_comments(serve):
    server, text = await serve(warm=False), "name: a  # ours\ngreeting: Hi.  # short\n"
    await server.api("POST", "/studio/api/agents", {"text": text})
    await server.api("PUT", "/v1/agents/a", {"config": {"name": "a", "greeting": "Hello."}})
    shown = await server.api("GET", "/studio/api/agents/a")
    assert shown["reading"]["text"] == text.replace("Hi.", "Hello.")
    assert (await server.api("GET", "/v1/agents/a/drafts/1"))["config"]["greeting"] == "Hi."
