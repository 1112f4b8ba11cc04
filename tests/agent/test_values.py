"""Formats, comparisons of times and dates, and templates' defaults."""

import pytest

from segue.agent import expressions, rules, templates
from segue.agent.json_schema import argument_fault, value_fault
from segue.agent.model import Agent
from segue.tools.requests import fill_url

SCOPE = {
    "system_vars": {
        "time": "09:30",
        "date": "Saturday, 26 December 2026",
        "now": "2026-12-26T09:30+01:00",
    },
    "collected": {"day": "2027-01-04"},
    "vars": {"name": "Ann", "blank": " ", "zero": 0, "no": False, "none": []},
}


def problems(**agent):
    found = rules.check(Agent.model_validate({"name": "a", **agent}))
    return [(problem.level, problem.message) for problem in found]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("email", ["a.b+c@example.com", "a@shop.test"], ["a@b", "a at b.com", "a" * 10**6]),
        ("date", ["2028-02-29"], ["2026-02-31", "20260201", "2026-2-1", "٢٠٢٦-٠٢-٠١"]),
        ("time", ["14:30", "9:00", "00:00", "14:30:00Z", "14:30:00.5+01:00"], ["25:00", "3 pm"]),
        ("date-time", ["2026-02-01T14:30", "2026-02-01 14:30:00z"], ["2026-02-31T10:00"]),
        (
            "uri",
            ["https://example.com/a?b", "tel:+15550100"],
            ["example.com", "http://", "http://["],
        ),
        ("uuid", ["123e4567-e89b-12d3-a456-426614174000"], ["123e4567"]),
        ("ipv4", ["192.0.2.1", "0.0.0.0"], ["192.0.2.256", "1"]),
        ("ipv6", ["::1"], ["192.0.2.1"]),
    ],
)
def test_a_format_is_enforced(name, good, bad):
    assert not any(value_fault({"format": name}, value) for value in [*good, None, 3])
    for value in [*bad, "nonsense", "", "\ud83d"]:
        assert "written as" in value_fault({"format": name}, value)


def test_an_unknown_format_is_ignored():
    assert value_fault({"format": "phone"}, "nonsense") is None


@pytest.mark.parametrize(
    "day", [{"format": "date"}, {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]}]
)
def test_the_model_is_told_how_to_write_a_refused_argument(day):
    fault = argument_fault({"properties": {"day": day}}, {"day": "2026-02-31"})
    assert "day: '2026-02-31' is not a date on the calendar, written as YYYY-MM-DD" in fault


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('"9:00" <= system_vars.time < "17:00"', True),
        ('system_vars.time > "5 pm"', False),
        ('"12 am" < system_vars.time < "24:00"', True),
        ('system_vars.time == "9:30"', True),
        ('system_vars.date < "2027-01-01"', True),
        ('system_vars.date in ["2026-12-25", "2026-12-26"]', True),
        ('"Saturday" in system_vars.date', True),
        ('system_vars.now <= "2026-12-26"', True),
        ('system_vars.now > "2026-12-26"', False),
        ('system_vars.now < "10:00"', True),
        ('system_vars.now < "2026-12-26T09:00Z"', True),
        ('system_vars.now < "2026-12-26T09:00"', False),
        ('collected.day >= "2027-01-01" and collected.day > system_vars.date', True),
        ('collected.day > "17:00" or collected.day > 3 or collected.day > "2026-02-31"', False),
        ('vars.zero == "0"', False),
    ],
)
def test_an_expression_compares_times_and_dates(text, value):
    assert expressions.fault(text, expressions.GUARD_ROOTS) is None
    assert expressions.holds(text, SCOPE) is value


def test_left_op_right_compares_them_too():
    assert expressions.compare("9:00", "lt", "17:00")
    assert expressions.compare(SCOPE["system_vars"]["date"], "eq", "2026-12-26")
    assert not expressions.compare("9:00", "gt", "2026-12-26")


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ('system_vars.time < "17:00" and userdata.n > -1', None),
        ({"left": "{{userdata.h}}:00", "op": "lt", "right": "17:00"}, None),
        ('userdata.tier > "gold"', 'with "gold" is never true'),
        ('system_vars.date < "2026-02-31"', 'with "2026-02-31" is never true'),
        ("system_vars.time < 17", 'compare system_vars.time with a value like "17:00"'),
        ({"left": "{{system_vars.date}}", "op": "gt", "right": "9:00"}, "is never true"),
        ({"left": "{{userdata.a}}", "op": "gt", "right": "noon"}, 'with "noon" is never true'),
        ("system_vars.tme", "system_vars.tme is not a system variable"),
    ],
)
def test_an_if_that_can_never_be_true_is_only_warned_of(check, said):
    found = problems(hooks={"on_enter": [{"if": check, "then": [{"say": "Hi"}]}]})
    assert [(kind, said in text) for kind, text in found] == [("warning", True)] * bool(said)


def test_a_guard_reads_system_variables_that_exist():
    assert not problems(tools={"t": {"requires": 'system_vars.time < "17:00"'}})
    [(kind, text)] = problems(tools={"t": {"requires": "system_vars.hour < 17"}})
    assert kind == "error" and "system_vars.hour is not a system variable" in text


@pytest.mark.parametrize(
    "default",
    [
        *('| default: "a b"', "|default:'a b'", '| default("a b")', "| default('a b', true)"),
        *('| "a b"', '|| "a b"', '?? "a b"', 'or "a b"', "| default: a b", "| fallback:a b"),
    ],
)
def test_a_default_replaces_a_missing_or_empty_value(default):
    names = ["vars.missing", "vars.blank", "vars.none", "vars.name", "vars.zero", "vars.no"]
    template = "/".join(f"{{{{ {name} {default} }}}}" for name in names)
    assert not list(templates.faults(template))
    assert list(templates.paths(template)) == names
    assert templates.render(template, SCOPE) == "a b/a b/a b/Ann/0/false"


def test_a_default_keeps_its_type_and_is_encoded_like_a_value():
    lone = ["{{vars.x | default: 2}}", "{{vars.x | default: false}}", '{{vars.x | default: "2"}}']
    assert templates.fill(lone, SCOPE) == [2, False, "2"]
    url = 'https://example.com/{{vars.x | default: "a/b?"}}?q={{vars.x | default: "c&d|e"}}'
    assert str(fill_url(url, SCOPE)) == "https://example.com/a%2Fb%3F?q=c%26d%7Ce"


@pytest.mark.parametrize(
    "inside",
    ["vars.a | upcase", "vars.a | default: vars.b", 'vars.a | default: "x', 'secrets.A | "x"'],
)
def test_anything_else_after_a_name_is_refused(inside):
    [fault] = templates.faults("{{" + inside + "}}", templates.REQUEST_ROOTS)
    assert "default" in fault


POST = {"url": "https://example.com/book", "method": "POST"}


@pytest.mark.parametrize(
    ("runner", "warned"),
    [
        ({"http": POST}, True),
        ({"http": POST | {"method": "PUT", "body": {"day": "Monday"}}}, True),
        ({"steps": [{"http": POST}, {"say": "Booked for {{args.day}}."}]}, True),
        ({"http": POST, "parameters": {"type": "object"}}, False),
        ({"http": POST["url"]}, False),
        ({"http": POST | {"query": {"day": "{{args.day}}"}}}, False),
        ({"steps": [{"set_variable": {"tooldata.d": "{{args.day}}"}}, {"http": POST}]}, False),
        ({"steps": [{"if": "args.day", "then": [{"http": POST}]}]}, False),
        ({"steps": [{"python": "note"}, {"http": POST}]}, False),
    ],
)
def test_a_post_whose_arguments_go_nowhere_is_warned_of(runner, warned):
    found = problems(tools={"book": {"parameters": {"properties": {"day": {}}}, **runner}})
    assert [(kind, "{{args.day}}" in text) for kind, text in found] == [("warning", True)] * warned
