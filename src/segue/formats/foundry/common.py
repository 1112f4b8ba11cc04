"""What every Foundry definition and inline subagent has: instructions and tools."""

import re

from segue.agent import templates
from segue.agent.problems import Place
from segue.formats.foundry import schema, tools
from segue.formats.translation import Native, Translation

_HANDLEBARS = re.compile(r"\{\{\{?([^{}]{0,200})\}\}\}?|\{\{")


class CommonTranslator:
    """Translates instructions and tools. Each call of `stage` adds that stage's to `tools`."""

    def __init__(self, definition: schema.Common, out: Translation) -> None:
        self.definition, self.out = definition, out
        self.tools: dict[str, Native] = {}
        self.interim = tools.interim(definition.interim_response, out, ("interim_response",))

    def agent(self, name: str) -> Native:
        """The keys that a voice agent and a text agent share."""
        top = self.definition
        self.out.ignore(top, (), ("rai_config",))
        self.out.map(("vars",), ("structured_inputs",))
        return {
            "name": name,
            "model": top.model,
            "instructions": self.template(top.instructions, ("instructions",)),
            "vars": {
                key: {
                    "description": value.description,
                    "default": value.default_value,
                    "required": value.required,
                    "schema": value.json_schema,
                }
                for key, value in top.structured_inputs.items()
            },
            "handoff_tool": "single",
            "tools": self.tools,
        }

    def template(self, text: str, place: Place) -> str:
        """Turn `{{name}}` into `{{vars.name}}` for each structured input. The rest stays text."""

        def convert(match: re.Match[str]) -> str:
            path = (match[1] or "").strip()
            if path.partition(".")[0] in self.definition.structured_inputs:
                return "{{vars." + path + "}}"
            if path[:1] in ("#", "/"):
                self.out.error(place, f"Handlebars blocks such as {match[0]} are not supported")
            elif path:
                self.out.warn(place, f"{match[0]} is not a structured input, so it stays as text")
            return templates.escape(match[0])

        return _HANDLEBARS.sub(convert, text)

    def stage(self, owner: schema.SharedKeys, stage: str, place: Place) -> Native:
        own = (*place, "interim_response")
        interim = tools.interim(owner.interim_response, self.out, own) or self.interim
        keys: list[str] = []
        for index, tool in enumerate(owner.tools):
            at = (*place, "tools", index)
            native = tools.tool(tool, self.out, at)
            if native is not None:
                # Two subagents may each have a different tool of the same name.
                key, native = native.pop("name"), native | interim
                if self.tools.get(key, native) != native:
                    key, native = f"{key}.{stage}.{index}", {**native, "name": key}
                self.tools[key] = native
                label = "server_label" if tool.type == "mcp" else "name"
                self.out.map(("tools", key), at, {"name": label, "mcp": ""})
                self.out.map(("stages", stage, "tools", len(keys)), (*at, label))
                keys.append(key)
        choice = owner.tool_choice
        return {
            "tools": keys,
            "tool_choice": (choice.name or choice.type or "auto") if choice else "auto",
            "parallel_tool_calls": owner.parallel_tool_calls,
        }
