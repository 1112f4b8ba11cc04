import random

import pytest

from segue.agent import expressions, templates
from segue.agent.model import Agent
from segue.agent.problems import MAX_HINTS, near_miss
from segue.agent.steps import Http
from segue.formats.translation import read_native

SCOPE = {
    "userdata": {"ok": True, "no": "false", "n": "12", "tags": ["a"], "a-b": {"c": 1}},
    "vars": {"tier": "gold"},
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("userdata.ok", True),
        ("userdata.no", False),
        ("userdata.missing.deeper", False),
        ("userdata.missing < 3", False),
        ("userdata.missing == null", True),
        ("9 < userdata.n <= 12", True),
        ("'a' in userdata.tags and not userdata.no", True),
        ("vars.tier in ['gold', 'silver'] or false", True),
        ("userdata['a-b'].c != -1", True),
        ("userdata.__class__", False),
    ],
)
def test_an_expression_reads_values_and_nothing_else(text, value):
    assert expressions.fault(text, expressions.GUARD_ROOTS) is None
    assert expressions.holds(text, SCOPE) is value


def test_random_expressions_and_templates_give_an_answer_or_a_fault():
    pick = random.Random(0)
    parts = [*".()[]'1-<\\,f#\0é", "userdata", "userdata.ok", "9e999", "not", "and", "in", "=="]
    parts += ["{{", "}}", "**"]
    valid = 0
    for _ in range(4000):
        text = pick.choice(["", " "]).join(pick.choices(parts, k=pick.randrange(1, 7)))
        if expressions.fault(text, expressions.GUARD_ROOTS) is None:
            valid += expressions.holds(text, SCOPE) in (True, False)
        list(templates.faults(text))
        templates.fill([text], SCOPE)
    assert valid > 20


def problems(**document):
    return [str(problem) for problem in read_native({"name": "a", **document})[1]]


def steps(*listed, **more):
    return {"tools": {"t": {"steps": list(listed), **more}}}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (steps(requires="open('x')"), "tools.t.requires: cannot use `open('x')`"),
        (steps(requires="args.ok"), "'args' cannot be read here"),
        (steps(requires="{{userdata.ok}}"), "without braces"),
        (steps({"say": "{{secrets.key}}"}), "steps[0].say: {{secrets.key}} has the unknown root"),
        ({"instructions": "{{secrets.key}}"}, "unknown root 'secrets'"),
        (steps({"http": "https://{{args.host}}/"}), "its host can be filled in only from"),
        (steps({"set_variable": {"vars.x": 1}}), "should be userdata.NAME"),
        (steps("end_call", {"say": "Hi"}), "steps[1]: can never run"),
        (steps({"say": "Hi", "end_call": True}), "exactly one of"),
        (steps({"transfer": "{{args.n}}"}), "E.164"),
        (steps({"handoff": "nowhere"}), "there is no stage 'nowhere'"),
        ({"hooks": {"on_exit": [{"handoff": "main"}]}}, "on_exit cannot"),
        ({"routes": [{"to": "agent:b", "when": "x", "recent_turns": 2}]}, "applies only under"),
        ({"stages": {"s": {"outcome": "x"}}}, "only to a private stage"),
        (
            steps(
                {"set_variable": {"tooldata.x": "{{args.ok}}"}},
                {"set_variable": {"userdata.ok": "{{tooldata.x}}"}},
                requires="userdata.ok",
            ),
            "a guard reads userdata.ok, but it is copied from the arguments",
        ),
    ],
)
def test_a_broken_rule_names_its_place(document, expected):
    (problem,) = problems(**document)
    assert expected in problem


def test_a_document_reads_back_as_the_same_agent():
    branch = {"if": "args.x", "then": ["generate_reply"], "else": [{"http": "https://a.example"}]}
    agent, found = read_native({"name": "a", "hooks": {"on_silence": True}, **steps(branch)})
    assert not found
    assert Agent.model_validate(agent.document()) == agent


def test_a_method_with_no_value_is_the_default_one():
    assert Http(url="https://a.example", method=None, body={}).method == "POST"


def test_many_names_and_many_misses_are_not_all_compared(monkeypatch):
    compared = []
    monkeypatch.setattr(
        "segue.agent.problems.get_close_matches",
        lambda _, names, n: compared.append(len(names)) or [],
    )
    tokens = " ".join(f"{{{{vars.missing{n}}}}}" for n in range(300))
    declared = {f"known{n}": {} for n in range(300)}
    _, found = read_native({"name": "a", "vars": declared, "instructions": tokens})
    assert len(found) == 300
    assert 0 < sum(compared) <= MAX_HINTS * 40


def test_the_near_miss_is_found_among_many_names():
    names = [f"tool_{n}" for n in range(500)] + ["find_customer"]
    assert "'find_customer'" in near_miss("find_custmer", names)
