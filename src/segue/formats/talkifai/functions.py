"""Turns the names in `enabledFunctions` and `enabledCustomFunctions` into tools."""

from collections.abc import Sequence

from segue.agent import templates
from segue.agent.problems import Place
from segue.formats.talkifai import schema
from segue.formats.talqing.schema import Tool
from segue.formats.talqing.tools import native_tool
from segue.formats.translation import Native, StoredTools, Translation


class Functions:
    """Adds each function to the agent's `tools` when a member first enables it."""

    def __init__(
        self,
        tools: Native,
        out: Translation,
        stored: StoredTools,
        defined: Sequence[schema.Function] = (),
        farewell: str = "",
    ) -> None:
        self.tools, self.out, self.stored, self.farewell = tools, out, stored, farewell
        self.defined = {
            name: (index, function)
            for index, function in enumerate(defined)
            for name in (function.id, function.name)
        }

    def of(self, member: schema.Member, place: Place) -> list[str]:
        """The keys of the tools that this parent or subagent enables."""
        keys = []
        for listed, names, add in (
            ("enabledFunctions", member.enabled_functions, self.built_in),
            ("enabledCustomFunctions", member.enabled_custom_functions, self.custom),
        ):
            if member.function_calling_enabled:
                keys += [add(name, (*place, listed, index)) for index, name in enumerate(names)]
            elif names:
                self.out.warn(
                    (*place, listed), "has no effect until functionCallingEnabled is true"
                )
        return list(dict.fromkeys(filter(None, keys)))

    def ending(self) -> list[Native]:
        goodbye = [{"say": templates.escape(self.farewell)}] if self.farewell.strip() else []
        return [*goodbye, {"end_call": True}]

    def built_in(self, name: str, place: Place) -> str | None:
        if name in self.tools:
            return name
        if name == "search_knowledge_base":
            return None  # Knowledge is searched on every turn, with no tool.
        self.out.map(("tools", name), place, {"name": "", "python": ""})
        if name == "end_call":
            self.tools[name] = {"description": "End the call.", "steps": self.ending()}
        else:
            message = f"'{name}' is not built in, so the operator must register it as a Python tool"
            self.out.warn(place, message)
            self.tools[name] = {"python": name}
        return name

    def custom(self, name: str, place: Place) -> str | None:
        if name in self.defined:
            index, function = self.defined[name]
            at = ("customFunctions", index)
            self.out.map(("tools", function.name), at)
            self.out.map(("tools", function.name, "http"), at, {"url": "endpoint"})
            self.tools[function.name] = _request(function)
            return function.name
        if name in self.tools:
            return name
        if not (document := self.out.stored(self.stored, name, place)):
            return None
        source = self.out.read(Tool, document, place)
        if source.name not in self.tools:
            self.tools[source.name] = native_tool(source, self.out, ("tools", source.name), place)
        return source.name


def _request(function: schema.Function) -> Native:
    properties = (function.parameters or {}).get("properties")
    names = properties if isinstance(properties, dict) else {}
    arguments_in = "query" if function.method.upper() in ("GET", "DELETE") else "body"
    return {
        "description": function.description or function.label,
        "parameters": function.parameters or None,
        "http": {
            "url": function.endpoint,
            "method": function.method,
            "headers": function.headers,
            arguments_in: {name: "{{args." + name + "}}" for name in names},
        },
    }
