import pytest

from segue.cli.init import EXAMPLES
from segue.formats import read_agent
from segue.review import review
from segue.review.mermaid import mermaid
from segue.routing.encoder import Encoder
from segue.settings import Settings
from tests.call.sim import agent_of
from tests.review.condition_pairs import DIFFERENT, SAME
from tests.server.client import DATA

ENCODER = Encoder(Settings().models_dir)
BILLS = {"to": "billing", "when": "The caller asks about a bill or an invoice."}


def warnings(stages, **top):
    found = review(agent_of({"stages": stages, **top}), ENCODER, lambda _: 1000)
    return [str(problem) for problem in found]


@pytest.mark.parametrize(
    "path", [EXAMPLES / "clinic.yaml", EXAMPLES / "bank.yaml", DATA / "garage.foundry.yaml"]
)
def test_a_sound_agent_gets_no_warning(path):
    assert review(read_agent(path), ENCODER, lambda _: 4096) == []


def test_a_stage_reached_only_by_a_rule_is_reachable():
    front = {"hooks": {"on_enter": [{"handoff": "billing"}]}}
    (warning,) = warnings({"front": front, "billing": {}, "lost": {"routes": [BILLS]}})
    assert warning.startswith("stages.lost: no call can reach")


def test_the_hooks_of_a_stage_with_fields_lead_to_other_stages():
    shared = {"on_collect_failed": [{"handoff": "person"}]}
    front = {"collect": {"day": "date"}, "hooks": {"on_collected": [{"handoff": "done"}]}}
    stages = {"front": front, "done": {}, "person": {}}
    assert warnings(stages, hooks=shared) == []
    assert mermaid(agent_of({"stages": stages, "hooks": shared})).count("on_collect_failed") == 1
    front["hooks"]["on_collect_failed"] = [{"end_call": True}]
    (warning,) = warnings(stages, hooks=shared)
    assert warning.startswith("stages.person: no call can reach")


def test_conditions_that_overlap_unless_a_guard_parts_them():
    other = {"to": "invoices", "when": "Questions about invoices and bills."}
    stages = {"front": {"routes": [BILLS, other]}, "billing": {}, "invoices": {}}
    (warning,) = warnings(stages)
    assert warning.startswith("stages.front.routes[1].when: overlaps the condition of 'billing'")
    other["requires"] = "userdata.business"
    assert warnings(stages) == []


def two_routes(one, other):
    routes = [{"to": "a", "when": one}, {"to": "b", "when": other}]
    return {"front": {"routes": routes}, "a": {}, "b": {}}


@pytest.mark.parametrize(("one", "other"), SAME)
def test_paraphrases_of_one_condition_overlap(one, other):
    (warning,) = warnings(two_routes(one, other))
    assert "overlaps the condition of 'a'" in warning


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_conditions_do_not_overlap(one, other):
    assert warnings(two_routes(one, other)) == []


def test_a_pair_that_would_bounce_a_caller():
    back = {"to": "front", "when": "The caller has a question about their invoice or bill."}
    stages = {"front": {"routes": [BILLS]}, "billing": {"routes": [back]}}
    (warning,) = warnings(stages)
    assert "back and forth" in warning
    back["when"] = "Anything that is not about a bill or an invoice."
    assert warnings(stages) == []


def test_a_stages_task_in_the_shared_instructions():
    stages = {
        "front": {"instructions": "Find out what the caller needs.", "routes": [BILLS]},
        "billing": {"instructions": "Explain the charges on the bill and take card payments."},
    }
    shared = "Speak briefly and politely. Explain any charges on the caller's bill."
    (warning,) = warnings(stages, instructions=shared)
    assert "reads like the task of 'billing'" in warning


def test_instructions_that_crowd_out_the_conversation():
    (warning,) = warnings({"front": {"instructions": "word " * 400}}, instructions="more " * 300)
    assert "too little of the model's 1,000" in warning


def test_names_in_a_graph_stay_text():
    stages = {'a"]-->x': {"routes": [{"to": "end", "when": "<b>|`x`"}]}, "end": {}}
    assert mermaid(agent_of({"stages": stages})).splitlines()[1:] == [
        '    n0(["a#34;#93;--#62;x"])',
        '    n1["end"]',
        '    n0 -->|"#60;b#62;#124;#96;x#96;"| n1',
    ]
