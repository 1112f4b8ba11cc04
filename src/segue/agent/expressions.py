"""The small language of `requires` and `if`. It has no side effects, and evaluation never fails."""

import ast
import operator
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from segue.agent import quantities
from segue.agent.problems import near_miss
from segue.agent.templates import SYSTEM_VARS, Scope, as_text, descend

GUARD_ROOTS = ("userdata", "vars", "system_vars", "collected", "hours")
MAX_CHARACTERS = 1000
MAX_NODES = 200

_CONSTANTS = {"true": True, "false": False, "null": None}
_ORDERS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SYNTAX = "use names, numbers, quoted text, lists, ==, !=, <, <=, >, >=, in, not, and, or"

Path = tuple[str, ...]


def fault(text: str, roots: Collection[str]) -> str | None:
    try:
        found = paths(text)
    except ValueError as error:
        return str(error)
    for root, *rest in found:
        if root == "remembered" and root not in roots:
            return "a guard cannot read what is remembered, since a caller's number can be forged"
        if root not in roots:
            hint = near_miss(root, [*roots, *_CONSTANTS]) or f"; use {', '.join(roots)}"
            return f"'{root}' cannot be read here{hint}"
        if not rest:
            return f"should name a value, as in {root}.name"
    return None


def unknown_system_variable(text: str) -> str | None:
    """A complaint about the first one that a valid expression reads."""
    for root, name, *_ in paths(text):
        if root == "system_vars" and name not in SYSTEM_VARS:
            hint = near_miss(name, SYSTEM_VARS) or f"; use one of {', '.join(SYSTEM_VARS)}"
            return f"system_vars.{name} is not a system variable{hint}"
    return None


def ordered_pairs(text: str) -> list[tuple[Any, Any]]:
    """The sides of each `<`, `<=`, `>` and `>=` in a valid expression: a `Path`, or a value."""
    pairs = []
    for node in ast.walk(_parse(text)):
        if isinstance(node, ast.Compare):
            sides = [_path(part) or _value(part, {}) for part in (node.left, *node.comparators)]
            compared = zip(node.ops, pairwise(sides), strict=True)
            pairs += [pair for op, pair in compared if type(op) in _ORDERS]
    return pairs


def paths(text: str) -> list[Path]:
    """The paths that an expression reads. Raises `ValueError` if it is not a valid expression."""
    return list(_reads(_parse(text)))


def holds(text: str | None, scope: Scope) -> bool:
    """Whether a valid expression is true. None counts as true."""
    return text is None or _truth(_value(_parse(text), scope))


def compare(left: Any, op: str, right: Any) -> bool:
    """The `left`/`op`/`right` form of an `if` step. It treats 42 and "42" as equal."""
    if op == "exists":
        return left not in (None, "")
    if op == "in":
        options = right if isinstance(right, list) else as_text(right).split(",")
        return any(compare(left, "eq", o.strip() if isinstance(o, str) else o) for o in options)
    if op in ("eq", "neq"):
        same = as_text(left) == as_text(right) or _ordered(operator.eq, left, right)
        return same == (op == "eq")
    return _ordered(operator.gt if op == "gt" else operator.lt, left, right)


@lru_cache(maxsize=1024)
def _parse(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MAX_CHARACTERS} characters")
    if "{{" in text:
        raise ValueError("is an expression, so write names without braces: userdata.verified")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"is not a valid expression; {_SYNTAX}") from None
    if sum(1 for _ in ast.walk(tree)) > MAX_NODES:
        raise ValueError(f"has more than the limit of {MAX_NODES} parts")
    return tree


def _path(node: ast.expr) -> Path | None:
    match node:
        case ast.Name(name) if name not in _CONSTANTS:
            return (name,)
        case ast.Attribute(base, key) | ast.Subscript(base, ast.Constant(str() | int() as key)):
            return (*start, str(key)) if (start := _path(base)) else None
    return None


def _reads(node: ast.expr) -> Iterator[Path]:
    match node:
        case _ if path := _path(node):
            yield path
        case ast.Name() | ast.Constant(str() | int() | float() | None):
            pass
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            pass
        case ast.UnaryOp(ast.Not(), operand):
            yield from _reads(operand)
        case ast.BoolOp(_, parts) | ast.List(parts):
            for part in parts:
                yield from _reads(part)
        case ast.Compare(left, ops, rest) if not any(
            isinstance(o, ast.Is | ast.IsNot) for o in ops
        ):
            for part in (left, *rest):
                yield from _reads(part)
        case _:
            raise ValueError(f"cannot use `{ast.unparse(node)[:60]}`; {_SYNTAX}")


def _value(node: ast.expr, scope: Scope) -> Any:
    match node:
        case _ if path := _path(node):
            return descend(scope, path)
        case ast.Name(name):
            return _CONSTANTS[name]
        case ast.UnaryOp(ast.Not(), operand):
            return not _truth(_value(operand, scope))
        case ast.BoolOp(op, parts):
            truths = (_truth(_value(part, scope)) for part in parts)
            return all(truths) if isinstance(op, ast.And) else any(truths)
        case ast.List(parts):
            return [_value(part, scope) for part in parts]
        case ast.Compare(left, ops, rest):
            values = [_value(part, scope) for part in (left, *rest)]
            return all(map(_related, values, ops, values[1:]))
    return ast.literal_eval(node)


def _truth(value: Any) -> bool:
    # A service that answers "false" in quotes must not open a guard.
    return value.strip().lower() not in ("", "false") if isinstance(value, str) else bool(value)


def _related(left: Any, op: ast.cmpop, right: Any) -> bool:
    if isinstance(op, ast.Eq | ast.NotEq):
        return _equal(left, right) == isinstance(op, ast.Eq)
    if isinstance(op, ast.In | ast.NotIn):
        if isinstance(right, list):
            inside = any(_equal(left, each) for each in right)
        else:
            inside = isinstance(right, str | dict) and isinstance(left, str) and left in right
        return inside == isinstance(op, ast.In)
    return _ordered(_ORDERS[type(op)], left, right)


def _equal(left: Any, right: Any) -> bool:
    return bool(operator.eq(*(quantities.moments(left, right) or (left, right))))


def _ordered(order: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    pair = quantities.comparable(left, right)
    return pair is not None and order(*pair)
