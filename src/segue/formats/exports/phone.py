"""What both vendors do on a phone line: transfers, key presses and the length of a call."""

import re

from segue.agent.steps import DTMF, DTMF_FORM, E164
from segue.formats.exports.builder import Builder, within
from segue.formats.exports.part import LOST, Part
from segue.formats.exports.variables import TOKEN
from segue.formats.translation import Native

PRESS_KEYS = "Press keys on the phone's keypad, as for a menu."


def phone_number(builder: Builder, part: Part, key: str) -> str | None:
    """A fixed number, or a token for one that neither the caller nor the model can choose."""
    number = re.sub(r"[\s().-]", "", part.text(key))
    if re.fullmatch(E164, number):
        return number
    token = TOKEN.fullmatch(part.text(key))
    path = token and builder.variables.path(token[1].strip())
    if path and builder.variables.is_trusted(path):
        part.warn("is rung only if it starts with one of the settings' phone.allowed_prefixes", key)
        return f"{{{{{path}}}}}"
    cause = (
        "a number may come only from the call's creator or a server's answer"
        if path
        else "it needs a number such as +15550100123, or one variable"
    )
    part.warn(f"the transfer {LOST}: {cause}", key)
    return None


def warm(brief: str) -> Native:
    return {"brief": brief} if brief else {"warm": True}


def key_presses() -> Native:
    """A tool with which the model chooses the keys."""
    keys = {"type": "string", "description": f"{DTMF_FORM}.", "pattern": f"^{DTMF}$"}
    return {
        "parameters": {"type": "object", "properties": {"keys": keys}, "required": ["keys"]},
        "steps": [{"send_dtmf": "{{args.keys}}"}],
    }


def read_max_duration(builder: Builder, part: Part, key: str, per_second: int = 1) -> None:
    if length := part.number(key):
        seconds = int(within(length / per_second, 1, 10**9, part, key))
        builder.agent["limits"] = {"max_duration_s": seconds}


def keypad(part: Part, ends_key: str, pause_key: str, per_second: int = 1) -> Native:
    found: Native = {}
    if part.has(ends_key):
        keys = part.texts(ends_key)
        found["terminator"] = next((key for key in keys if key in ("#", "*")), "")
        if len(keys) > bool(found["terminator"]):
            part.warn("only one key, # or *, can end an entry", ends_key)
    if part.data.get(pause_key) != "off" and (pause := part.number(pause_key)):
        found["pause_s"] = within(pause / per_second, 0.1, 3600, part, pause_key)
    return found
