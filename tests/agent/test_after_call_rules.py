import pytest

from segue.agent.model import Agent
from segue.agent.rules import check

OPENS = {"set_variable": {"userdata.verified": True}}


def errors(*steps, requires="userdata.verified", **keys):
    agent = Agent(
        name="a",
        tools={"refund": {"description": "Refund.", "requires": requires}},
        hooks={"on_enter": steps},
        **{"memory": {"userdata": ["name"]}, **keys},
    )
    return [problem.message for problem in check(agent) if problem.level == "error"]


def test_a_guard_cannot_read_what_is_remembered():
    [message] = errors(requires="remembered.userdata.name")
    assert "can be forged" in message


@pytest.mark.parametrize(
    "steps",
    [
        [{"set_variable": {"userdata.verified": "{{remembered.userdata.name}}"}}],
        [{"if": "remembered.summary", "then": [OPENS]}],
        [{"if": {"left": "{{remembered.summary}}", "op": "exists"}, "else": [OPENS]}],
        [
            {"set_variable": {"tooldata.a": "{{userdata.name}}"}},
            {"if": "tooldata.a", "then": [OPENS]},
        ],
    ],
)
def test_nor_a_copy_of_it(steps):
    [message] = errors(*steps, memory={"userdata": ["name"], "prefill": True})
    assert "a guard reads userdata.verified" in message


def test_a_greeting_and_a_servers_answer_are_allowed():
    greet = {"if": "remembered.userdata.name", "then": [{"say": "{{remembered.userdata.name}}"}]}
    ask = {"http": {"url": "https://a.example/v", "save": {"userdata.verified": "ok"}}}
    assert errors(greet, ask, OPENS) == []


@pytest.mark.parametrize(
    ("token", "keys", "cause"),
    [
        ("remembered.summary", {"memory": None}, "has no memory"),
        ("remembered.summary", {"memory": {"summaries": 0}}, "summaries is 0"),
        ("remembered.userdata.nmae", {}, "does not list 'nmae'"),
        ("remembered.name", {}, "remembered.userdata.NAME"),
        ("userdata.a", {"analysis": {"fields": {"job": "choice"}}}, "needs options"),
    ],
)
def test_a_mistake_is_named(token, keys, cause):
    [message] = errors({"say": f"{{{{{token}}}}}"}, **keys)
    assert cause in message
