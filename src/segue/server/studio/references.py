"""Keeps whatever names a tool, a parameter, a field or a variable in step with its name."""

import json
import keyword
import re
from collections.abc import Callable
from typing import Any

from segue.agent.model import Agent
from segue.agent.problems import Place
from segue.agent.reads import all_reads
from segue.registry.definition import Invalid

Json = dict[str, Any]
Within = Callable[[Place], bool]

_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


def follow(document: Json, agent: Agent, place: Place, new: str | None) -> None:
    """Call it before the part at `place` is renamed or, with no `new`, deleted.

    A template or a guard that reads a deleted part stays, and is then reported.
    """
    match place:
        case ("tools", str(old)):
            for stage in filter(None, (document.get("stages") or {}).values()):
                _replace(stage, "tools", old, [new])
                if stage.get("tool_choice") == old:
                    _put(stage, "tool_choice", new)
        case ("tools", key, "parameters", "properties", str(old)):
            _replace(document["tools"][key]["parameters"], "required", old, [new])
            if new:
                _reads(document, agent, "args", old, new, _under(("tools", key)))
        case ("vars", str(old)) if new:
            _reads(document, agent, "vars", old, new, _under(()))
        case ("stages", str(stage), "collect", str(old)) if new:
            _field(document, agent, stage, old, new)


def _field(document: Json, agent: Agent, stage: str, old: str, new: str) -> None:
    shared = any(old in each.collect for name, each in agent.stages.items() if name != stage)

    def means_it(place: Place) -> bool:
        """If another stage has a field of that name, only this stage surely means its own."""
        if place[0] == "tools" and shared:
            users = [name for name, each in agent.stages.items() if place[1] in each.tools]
            return users == [stage]
        return not shared or place[:2] == ("stages", stage)

    _reads(document, agent, "collected", old, new, means_it)
    _reads(document, agent, "args", old, new, _under(("stages", stage, "hooks", "on_collected")))
    for place, step in agent.all_steps():
        if old in (step.clear or ()) and means_it(place):
            holder, key = _locate(document, (*place, "clear"))
            holder[key] = _each_text(holder[key], lambda name: new if name == old else name)
    _replace(document.get("redact") or {}, "fields", old, [old, new] if shared else [new])


def _under(prefix: Place) -> Within:
    return lambda place: place[: len(prefix)] == prefix


def _reads(document: Json, agent: Agent, root: str, old: str, new: str, within: Within) -> None:
    name = re.escape(old)
    token = re.compile(rf"(?<!\\)(\{{\{{\s*{root}\.){name}(?![\w-])")
    # Quoted text is matched too, so that a name inside it is passed over.
    operand = re.compile(rf"""{_QUOTED}|(?<![\w.])({root})(?:\.{name}\b|\[["']{name}["']\])""")
    plain = new.isidentifier() and not keyword.iskeyword(new)
    renamed = f"{root}.{new}" if plain else f"{root}[{json.dumps(new, ensure_ascii=False)}]"

    def in_template(text: str) -> str:
        return token.sub(lambda found: found[1] + new, text)

    def in_either(text: str) -> str:
        if "{{" in text:
            return in_template(text)
        return operand.sub(lambda found: renamed if found[1] else found[0], text)

    for place in {at for at, path in all_reads(agent) if path[:2] == (root, old) and within(at)}:
        if not re.fullmatch(r"[\w-]+", new):
            raise Invalid(f"A template cannot read '{new}'. Use letters, digits and underscores.")
        holder, key = _locate(document, place)
        rewrite = in_either if place[-1] in ("requires", "if") else in_template
        holder[key] = _each_text(holder[key], rewrite)


def _locate(document: Json, place: Place) -> tuple[Any, str | int]:
    """The holder and the key of a place in the agent. A short form leaves out some of its parts."""
    holder: Any = document
    key = place[0]
    for part in place[1:]:
        value = holder[key]
        if part in value if isinstance(value, dict) else (type(value), type(part)) == (list, int):
            holder, key = value, part
    return holder, key


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _replace(owner: Json, key: str, old: str, names: list[str | None]) -> None:
    """Puts `names` in place of `old` in a list of names."""
    if old in (listed := owner.get(key) or ()):
        every = (name for each in listed for name in (names if each == old else [each]))
        _put(owner, key, list(dict.fromkeys(filter(None, every))))


def _put(owner: Json, key: str, value: Any) -> None:
    if value:
        owner[key] = value
    else:
        del owner[key]
