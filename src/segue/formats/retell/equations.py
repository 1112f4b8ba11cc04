"""An edge's equations, as one expression."""

import json
import re

from segue.formats.exports.part import Part
from segue.formats.exports.requests import expression
from segue.formats.exports.variables import TOKEN, Variables, identifier

_LONGEST = 1000
_WRITTEN = re.compile(
    r"""(?P<left>\{\{[^{}]+\}\}|"[^"]*"|[\w.]+)\s*"""
    r"(?P<operator>[=!<>]=|[<>]|(?:not )?contains|(?:not )?exists?)\s*"
    r"""(?P<right>\{\{[^{}]+\}\}|"[^"]*"|'[^']*'|[\w.-]*)""",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")


def read_equations(variables: Variables, condition: Part) -> str | None:
    """None if there are none, or if one of them cannot be said."""
    joiner = " or " if condition.text("operator") == "||" else " and "
    tests = [_equation(variables, each) for each in _equations(condition)]
    return joiner.join(filter(None, tests)) if tests and all(tests) else None


def _equations(condition: Part) -> list[Part]:
    """A file that was written by hand may have each as the text that the dashboard shows."""
    given = condition.raw("equations")
    if not isinstance(given, list) or not all(isinstance(each, str) for each in given):
        return condition.parts("equations")
    matches = (len(each) <= _LONGEST and _WRITTEN.fullmatch(each.strip()) for each in given)
    return [Part(m.groupdict() if m else {}, condition.place, condition.reading) for m in matches]


def _equation(variables: Variables, equation: Part) -> str | None:
    written, operator = equation.text("left"), equation.text("operator").lower().replace(" ", "_")
    other = equation.raw("right")
    other = (
        other.strip()
        if isinstance(other, str)
        else json.dumps("" if other is None else other).strip('"')
    )
    # A bare name on the left is meant as a variable, unless the variable is on the right.
    if not TOKEN.search(written + other):
        written = f"{{{{{written}}}}}"
    left, right = _side(variables, written), _side(variables, other)
    if left is None or right is None:
        return None
    if "exist" not in operator:
        variables.found.compared |= {identifier(n) for n in TOKEN.findall(written + other)}
    match operator:
        case "exists":
            return f"{left} != null"
        case "not_exist" | "not_exists":
            return f"{left} == null"
        case "contains" | "not_contains":
            return f"{right} {'in' if operator == 'contains' else 'not in'} {left}"
        case "==" | "!=" if _NUMBER.fullmatch(other) or other.lower() in ("true", "false"):
            # Retell's variables are all text, and here a value keeps its JSON type.
            return f"{left} {'in' if operator == '==' else 'not in'} [{other.lower()}, {right}]"
        case "==" | "!=" if "{{" in written and "{{" in other:
            # Only an ordering takes 7 and "7" for the same.
            same = f"({left} == {right} or {left} <= {right} <= {left})"
            return same if operator == "==" else f"not {same}"
        case "==" | "!=" | "<" | "<=" | ">" | ">=":
            return f"{left} {operator} {other if _NUMBER.fullmatch(other) else right}"
    return None


def _side(variables: Variables, written: str) -> str | None:
    if token := TOKEN.fullmatch(written):
        path = variables.path(token[1].strip())
        return path and expression(path)
    if len(written) > 1 and written[0] == written[-1] and written[0] in "\"'":
        written = written[1:-1]
    return None if "{{" in written else json.dumps(written, ensure_ascii=False)
