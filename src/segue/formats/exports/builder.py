"""The native document that an import is building, and what both vendors' translators share."""

import re
import unicodedata
from collections.abc import Container, Mapping, Sequence
from typing import Any

from segue.agent.model import slug
from segue.agent.problems import Place
from segue.agent.templates import escape, texts_in
from segue.formats.exports.part import Part
from segue.formats.exports.secrets import Secrets, looks_like_a_key, names_a_key
from segue.formats.exports.variables import TOKEN, Names, Variables, identifier
from segue.formats.translation import Native

OPEN = {"prompt": "Open the call as your instructions say."}
LIMITS = {"max_transfers": 100, "max_steps": 20}
"""Neither vendor limits handoffs, and one turn may pass through several function nodes."""


def unique(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def plain(name: str) -> str:
    """A name that can be part of a tool's. It is empty if there are no Latin letters or digits."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return slug("".join(each for each in letters if not unicodedata.combining(each)))[:40].strip(
        "_"
    )


def tool_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:60] or "tool"


def within(value: float, low: float, high: float, part: Part, key: str) -> float:
    if not low <= value <= high:
        part.warn(f"is outside Segue's range, so the nearest of {low:g} and {high:g} is used", key)
    return min(max(value, low), high)


def one_at_a_time(kind: str, found: Sequence[Part], name_key: str = "name") -> None:
    """Refuse a file that holds several, such as a list of everything in an account."""
    names = [str(each.data[name_key])[:60] for each in found if each.has(name_key)]
    listed = f" ({', '.join(names[:5])}{', ...' * (len(names) > 5)})" if names else ""
    found[1].error(
        f"is a second {kind} of {len(found)}{listed}; save the one to import in a file of its own"
    )


def filled(values: Mapping[str, Any]) -> Native:
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


class Builder:
    def __init__(self, built_in: Mapping[str, str], known: Names) -> None:
        self.agent: Native = {}
        self.stages: dict[str, Native] = {}
        self.tools: dict[str, Native] = {}
        self.origins: dict[Place, Place] = {}
        self.missing: list[str] = []
        """The ids of what the export names, and no file holds."""
        self.variables, self.secrets = Variables(built_in, known), Secrets()
        self.text = self.variables.text
        self._namesakes: dict[str, list[str]] = {}

    def add_stage(self, part: Part, *names: str) -> str:
        name = unique(next(filter(None, map(plain, names)), "stage"), self.stages)
        self.stages[name] = {"tools": [], "routes": [], "hooks": {}}
        self.origins["stages", name] = part.place
        return name

    def add_route(self, stage: str, part: Part, route: Native) -> None:
        routes = self.stages[stage]["routes"]
        name = unique(route["to"], {each.get("name", each["to"]) for each in routes})
        if route.get("tool") in {each.get("tool") for each in routes}:
            route = route | {"tool": None}
        self.origins["stages", stage, "routes", len(routes)] = part.place
        routes.append(filled(route | {"name": name if name != route["to"] else None}))

    def add_steps(self, stage: str, hook: str, steps: list[Native]) -> None:
        if steps:
            self.stages[stage]["hooks"].setdefault(hook, []).extend(steps)

    def add_tool(self, stage: str | None, part: Part, name: str, tool: Native) -> str:
        """Offer the tool in a stage, and give the name that the model calls it by."""
        listed = self.stages[stage]["tools"] if stage else []
        name, tool = tool_name(name), filled(tool)
        namesakes = self._namesakes.setdefault(name, [])
        key = next(
            (k for k in namesakes if self.tools[k] | {"name": name} == tool | {"name": name}), None
        )
        if key is None:
            key = unique(name, self.tools)
            clashes = any(self.tools[each].get("name", each) == name for each in listed)
            self.tools[key] = tool if key == name or clashes else {"name": name, **tool}
            self.origins["tools", key] = part.place
            namesakes.append(key)
        if key not in listed:
            listed.append(key)
        return str(self.tools[key].get("name", key))

    def add_defaults(self, part: Part, key: str) -> None:
        for name, value in part.mapping(key).items():
            text = value.strip() if isinstance(value, str) else ""
            if looks_like_a_key(text) or (names_a_key(name) and len(text.split()) == 1):
                secret = self.secrets.take(text, name, part, key, name)
                self.variables.secrets[identifier(name)] = secret
            else:
                self.variables.defaults.setdefault(identifier(name), value)

    def given(self) -> list[str]:
        """The variables that the call's creator gives."""
        known = self.variables.known
        names = dict.fromkeys([*self.variables.defaults, *known.used])
        return [name for name in names if known.root(name) == "vars"]

    def document(self) -> Native:
        variables, agent = self.variables, dict(self.agent)
        notes = self._described_variables()
        agent["instructions"] = "\n\n".join(filter(None, (agent.get("instructions"), notes)))
        agent["vars"] = {n: filled({"default": variables.defaults.get(n)}) for n in self.given()}
        starting = {
            f"userdata.{name}": escape(value) if isinstance(value, str) else value
            for name, value in variables.defaults.items()
            if name in variables.known.saved and value not in (None, "")
        }
        if starting:
            agent["hooks"] = agent.get("hooks", {}) | {"on_enter": [{"set_variable": starting}]}
        stages = {name: filled(stage) for name, stage in self.stages.items()}
        limits = (LIMITS if len(stages) > 1 else {}) | agent.get("limits", {})
        rest: Native = {"timezone": variables.timezone, "limits": limits, "tools": self.tools}
        document: Native = self.secrets.strike(filled(agent | rest | {"stages": stages}))
        return document

    def _described_variables(self) -> str:
        """A tool's description is not a template here, so the instructions give the values."""
        described = [
            [tool.get("description"), tool.get("parameters")] for tool in self.tools.values()
        ]
        names = dict.fromkeys(
            n.strip() for text in texts_in(described) for n in TOKEN.findall(text)
        )
        return "\n".join(
            f'In a tool\'s description, \\{{{{{name}}}}} stands for "{{{{{path}}}}}".'
            for name in names
            if (path := self.variables.path(name))
        )
