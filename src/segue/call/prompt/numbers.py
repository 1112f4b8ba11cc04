"""A transfer's numbers, and which of a call's values may supply one.

A value is trusted if a server gave it, or if it was made only from `vars` and trusted values.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from segue.agent import templates
from segue.agent.steps import E164, MAX_NUMBERS, Transfer
from segue.agent.transfer_rules import SOURCES, Name, name_of, names_in
from segue.call.log.state import CallState


class Numbers(NamedTuple):
    to_ring: list[str]
    unwritten: list[str]
    """Those that are not in the definition, which the operator's prefixes must allow."""
    fault: str | None
    """Why one was left out."""


def trusted_userdata(state: CallState, privacy: str | None) -> set[Name]:
    own = state.private_userdata.get(privacy or "", {})
    return {
        ("userdata", name)
        for stage, name in state.trusted
        if stage == (privacy if name in own else None)
    }


def is_trusted(template: Any, trusted: Collection[Name]) -> bool:
    return all(name[0] == "vars" or name in trusted for name in names_in(template))


def resolve(
    transfer: Transfer, scope: templates.Scope, trusted: Collection[Name], given: Collection[str]
) -> Numbers:
    """`given` names the `vars` that the call brought, in place of the definition's defaults."""
    to_ring: list[str] = []
    unwritten: list[str] = []
    fault = None
    for template in transfer.numbers:
        if (path := templates.lone_path(template)) is None:
            to_ring.append(template)
            continue
        value, (root, key) = templates.lookup(scope, path), name_of(path)
        written = value != templates.lookup(scope, str(path)) or (
            root == "vars" and key not in given
        )
        if not value:
            fault = f"{path} holds no number."
        elif not (written or is_trusted(template, trusted)):
            fault = f"{path} is not a server's answer, and {SOURCES}."
        else:
            for number in value[:MAX_NUMBERS] if isinstance(value, list) else [value]:
                if isinstance(number, str) and re.fullmatch(E164, number):
                    to_ring.append(number)
                    unwritten += [] if written else [number]
                else:
                    fault = f"{path} is not a number in E.164 form."
    return Numbers(to_ring, unwritten, fault)
