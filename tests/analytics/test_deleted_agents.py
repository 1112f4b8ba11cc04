from sqlalchemy import delete, select

from segue.store.tables import outlines
from tests.analytics.shop import get, whole_call

PATH = (">cart", ">pay", ">done")


async def outcomes(server, id):
    """On a worker that has not seen the agent."""
    analytics = server.hosted.runtime.analytics
    analytics.indexer._last_stages.clear()
    await analytics.indexer.rebuild()
    timeline = await get(server, f"/v1/calls/{id}/timeline")
    [line] = (await get(server, "/v1/analytics/calls"))["items"]
    conditions = [each["when"] for each in timeline["events"] if each["type"] == "handoff"]
    return line["outcome"], timeline["call"]["outcome"], conditions[:2]


async def test_a_call_outlives_its_agent_unchanged(any_shop):
    id, database = await whole_call(any_shop, *PATH), any_shop.hosted.runtime.store.database
    await any_shop.api("DELETE", "/v1/agents/shop")
    assert await outcomes(any_shop, id) == ("completed", "completed", ["Buying.", "Paying."])
    left = await database.read(lambda db: db.execute(select(outlines)).all())
    assert left and "FRONT" not in repr(left)

    await any_shop.api("DELETE", f"/v1/calls/{id}")
    await any_shop.api("DELETE", "/v1/agents/complaints")
    assert await database.read(lambda db: db.execute(select(outlines)).all()) == []


async def test_an_agent_that_an_older_release_deleted_leaves_the_verdict_standing(shop):
    id = await whole_call(shop, *PATH)
    await get(shop, "/v1/analytics/calls")
    await shop.api("DELETE", "/v1/agents/shop")
    await shop.hosted.runtime.store.database.write(lambda db: db.execute(delete(outlines)))
    assert await outcomes(shop, id) == ("completed", "completed", [None, None])
