import pytest

from segue.analytics.outcome import caller_left, judge
from tests.analytics.shop import dial, get, listed, whole_call


def cells(part):
    """Every number in a funnel that stands for calls."""
    if isinstance(part, dict):
        yield from [part] if "query" in part else ()
        part = list(part.values())
    for each in part if isinstance(part, list) else ():
        yield from cells(each)


async def test_counts_equal_a_known_set_of_calls_and_each_opens_its_calls(any_shop):
    shop = any_shop
    at_front = await whole_call(shop, "hello")
    at_cart = await whole_call(shop, ">cart", "!missing", "!missing")
    bought = await whole_call(shop, ">cart", ">pay", ">done")
    bounced = await whole_call(shop, ">cart", ">front", ">cart", ">front")
    complained = await whole_call(shop, ">cart", ">complaints")
    sent_off = await dial(shop)
    await sent_off.write("!bye")
    await sent_off.over()
    impatient = await (await dial(shop)).say(">cart")
    await impatient.write(">done")
    await impatient.client.until("session.handoff.started")
    await impatient.hang_up()
    live = await (await dial(shop)).say(">cart")
    await get(shop, f"/v1/calls/{live.id}/timeline")  # Its log is now stored.
    await (await (await dial(shop, "complaints")).say("hello")).hang_up()

    funnel = await get(shop, "/v1/analytics/funnel", agent="shop", version=1)
    totals = [funnel[name]["calls"] for name in ("calls", "completed", "dropped", "failed", "live")]
    assert totals == [8, 3, 4, 0, 1]
    assert {k: v["calls"] for k, v in funnel["end_reasons"].items()} == {"hung_up": 6, "ended": 1}
    stages = {stage["stage"]: stage for stage in funnel["stages"]}
    columns = ("reached", "completed", "moved_on", "finished", "dropped", "live")
    assert {name: [s[c]["calls"] for c in columns] for name, s in stages.items()} == {
        "front": [8, 6, 5, 1, 2, 0],
        "cart": [6, 3, 3, 0, 2, 1],
        "pay": [1, 1, 1, 0, 0, 0],
        "done": [1, 1, 0, 1, 0, 0],
        "unused": [0, 0, 0, 0, 0, 0],
        "main": [1, 1, 0, 1, 0, 0],
    }
    assert stages["main"]["agent"] == "complaints"
    names = {stage["id"]: name for name, stage in stages.items()}
    edges = {(names[e["source"]], names[e["target"]]): e for e in funnel["edges"]}
    assert {pair: (edge["calls"], edge["times"]) for pair, edge in edges.items()} == {
        ("front", "cart"): (6, 7),
        ("cart", "front"): (1, 2),
        ("cart", "pay"): (1, 1),
        ("cart", "main"): (1, 1),
        ("pay", "done"): (1, 1),
    }
    front, cart = stages["front"], stages["cart"]
    [failed], [aborted] = cart["failed_tools"]["each"], cart["aborted_handoffs"]["each"]
    assert (failed["name"], failed["calls"], failed["times"]) == ("missing", 1, 2)
    assert (aborted["name"], aborted["calls"]) == ("done", 1)
    assert (front["loops"]["times"], cart["loops"]["times"]) == (2, 1)
    assert (front["turns"], front["waits"]["count"]) == (9, 9)
    assert 0 <= front["waits"]["p50_ms"] <= front["waits"]["p95_ms"]
    assert stages["done"]["tokens"] == {"input": 10, "output": 5, "cached": 0, "wasted": 0}

    for cell, expected in [
        (funnel["completed"], {bought, complained, sent_off.id}),
        (front["dropped"], {at_front, bounced}),
        (cart["dropped"], {at_cart, impatient.id}),
        (cart["live"], {live.id}),
        (cart["loops"], {bounced}),
        (failed, {at_cart}),
        (aborted, {impatient.id}),
        (edges["cart", "main"], {complained}),
    ]:
        assert set(await listed(shop, cell["query"])) == expected
    for cell in cells(funnel):
        assert len(await listed(shop, cell["query"])) == cell["calls"], cell
    assert (await get(shop, "/v1/analytics/funnel"))["calls"]["calls"] == 9


@pytest.mark.parametrize(
    ("reason", "outcome"),
    [("busy", "dropped"), ("no_answer", "dropped"), ("voicemail", "dropped"), ("failed", "failed")],
)
def test_a_call_that_reached_nobody_is_neither_complete_nor_given_up(reason, outcome):
    assert (judge(reason, last_stage=True), caller_left(reason)) == (outcome, False)
