"""What `segue check` says about the bill and about a provider's cache."""

from pathlib import Path

import pytest

from segue.review import review
from segue.review.break_even import OVERCOUNT, Rules, break_even, ratio, rules_of
from tests.call.sim import agent_of, desk
from tests.cli.helpers import segue

LONG = "Always be kind to callers. " * 200


def flow(stages=5, shared="", own=LONG, **route):
    names = [f"desk{number}" for number in range(stages)]
    routes = [{"to": name, "when": f"It is for {name}.", **route} for name in names]
    own = {name: {"instructions": own} for name in names}
    return rules_of(agent_of({"instructions": shared, "routes": routes, "stages": own}))


def test_with_no_discount_the_ratio_is_that_of_the_tokens_sent():
    rules = Rules(
        2, 5000 * OVERCOUNT, 2000 * OVERCOUNT, instructions=5000, stage_share=0.4, routes=1
    )
    history = sum(range(45, 361, 45))  # Eight requests, each 45 tokens longer than the last.
    handoff = 2000 + 5 * 45
    staged, single = 8 * 2000 + history, 8 * 5000 + history
    assert ratio(rules, 0, 1) == pytest.approx((staged + handoff) / single)
    assert ratio(rules, 3, 1) == pytest.approx(2 * staged / single)


def test_the_break_even_size_parts_dearer_from_cheaper():
    rules = flow()
    size = break_even(rules)
    assert ratio(rules.grown(size * 0.9)) > 1 > ratio(rules.grown(size * 1.03))
    assert break_even(flow(own="Be kind to callers. " * 20)) == pytest.approx(size, rel=0.1)
    assert break_even(rules, 3) > size


def test_stages_never_pay_for_rules_that_they_all_share():
    assert break_even(flow(shared=LONG, own="Help.")) is None


def test_routes_that_the_router_decides_cost_no_drafts():
    routed = flow(decide="router")
    assert ratio(routed, 3) == ratio(routed) < ratio(flow()) < ratio(flow(), 1) < ratio(flow(), 3)


def test_stages_with_no_instructions_are_taken_to_grow_alike():
    assert flow(own="").stage_share == 0.2
    assert break_even(flow(own=""))


def test_large_tools_can_make_stages_cheaper_at_any_size():
    assert break_even(Rules(5, 20_000, 4000, instructions=10, stage_share=0.2, routes=4)) == 0


async def test_check_prints_the_estimate_for_several_stages_only():
    Path("one.yaml").write_text("stages: {a: {instructions: Help.}}")
    Path("two.yaml").write_text("stages: {a: {routes: [{to: b, when: Bills.}]}, b: {}}")
    code, output = await segue("check", "one.yaml")
    assert (code, output.count("\n")) == (0, 1)
    code, output = await segue("check", "two.yaml")
    assert code == 0
    assert "with no guessing; stages are cheaper from about" in output
    assert "with the most guessing" in output
    assert "most guessing" not in (await segue("check", "two.yaml", SEGUE_PREDICT="false"))[1]


def warned(shared="", own="", route=None, **top):
    document = desk(route, instructions=shared, **top)
    document["stages"]["front"]["instructions"] = own
    return [problem.place for problem in review(agent_of(document), None)]


def test_a_value_ahead_of_long_rules_is_named_once():
    assert warned("It is {{system_vars.time}}. " + LONG) == [("instructions",)]
    assert warned("Greet {{userdata.name}}.", LONG) == [("instructions",)]
    assert warned(own="{{vars.name}}. " + LONG, vars={"name": {}}) == [
        ("stages", "front", "instructions")
    ]
    assert warned(LONG, route={"when": "About {{userdata.plan}}."}) == [
        ("stages", "front", "routes", 0, "when")
    ]


def test_a_value_that_is_late_or_steady_is_not():
    assert warned(LONG, "Greet {{userdata.name}}.") == []
    assert warned("It is {{system_vars.date}}. \\{{userdata.x}}" + LONG) == []
    assert warned("{{vars.firm}}. " + LONG, vars={"firm": {"default": "Acme"}}) == []
