"""A Talqing agent's `config`: one stage, whose handoffs lead to other agents."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from segue.agent import templates
from segue.agent.model import Agent, slug
from segue.agent.problems import Place, Problem
from segue.formats.talqing import after_call, media, schema
from segue.formats.talqing.tools import (
    HANDOFF_KEYS,
    handoff_options,
    native_steps,
    native_tool,
    refuse_operation,
)
from segue.formats.translation import Native, StoredTools, Translation

HOOKS = ("on_enter", "on_exit", "on_user_turn_completed")
MAX_HANDOFFS = 25

_NOTICE = re.compile(r"\{\{\s*recording\.notice\s*\}\}")
_OPEN = ("analysis", "conversation", "keypad_input", "voicemail_detection")
"""Release 0.1.0 took anything inside these, so what cannot be read there is only warned of."""
_CLOCK = {"system_vars.now", "system_vars.date", "system_vars.time"}


def selections(config: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each entry that names a stored tool, hooks included. The config may be invalid."""
    listed = config.get("tools")
    for entry in [*(listed if isinstance(listed, list) else ()), *map(config.get, HOOKS)]:
        if isinstance(entry, dict) and isinstance(entry.get("tool_id"), str):
            yield entry


def tool_ids(config: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(entry["tool_id"] for entry in selections(config)))


def translate(data: Any, tools: StoredTools) -> tuple[Agent, list[Problem]]:
    out = Translation()
    config = out.read(schema.Config, data)
    out.problems = [
        replace(each, level="warning") if each.place[1:] and each.place[0] in _OPEN else each
        for each in out.problems
    ]
    return out.finish(_Translator(config, out, tools).agent())


def translate_tool(data: Any) -> tuple[Agent, list[Problem]]:
    """A tool by itself, as a text agent that has only that tool."""
    out = Translation()
    source = out.read(schema.Tool, data)
    tool = native_tool(source, out, ("tools", source.name), ())
    agent, problems = out.finish({"name": "tool", "channel": "text", "tools": {source.name: tool}})
    # Variables belong to the agents that will use it.
    return agent, [p for p in problems if "is not declared under vars" not in p.message]


class _Translator:
    """Translates one config. `hooks` adds to `reserved`, the tool names that routes cannot use."""

    def __init__(self, config: schema.Config, out: Translation, stored: StoredTools) -> None:
        self.config, self.out, self.stored = config, out, stored
        recording = config.recording
        self.notice = recording.notice if recording and recording.enabled else ""
        self.reserved = {tool.type: "a built-in tool" for tool in config.llm.builtin_tools}

    def agent(self) -> Native:
        config, out = self.config, self.out
        if config.tasks:
            out.error(("tasks",), "are not supported; use a handoff, with one that leads back")
        out.map(("instructions",), ("prompt",))
        out.map(("limits", "max_steps"), ("max_steps",))
        out.map(("knowledge",), ("faqs",))
        out.map(("limits", "max_duration_s"), ("max_duration_seconds",))
        memory = after_call.memory(config, out)
        prompts = (config.prompt, after_call.EARLIER_CALLS if memory else "")
        steps = 25 if config.channel == "text" else 4
        native: Native = media.media(config, out) | {
            "name": config.name.strip(),
            "channel": config.channel,
            "instructions": "\n\n".join(filter(None, prompts)),
            "greeting": self.greeting(),
            "timezone": config.timezone or None,
            "recording": bool(config.recording and config.recording.enabled)
            and config.channel != "text",
            "vars": self.variables(),
            "knowledge": list(self.faqs()),
            "tools": self.tools(),
            "hooks": self.hooks(),
            "routes": [self.route(each, n) for n, each in enumerate(config.handoffs)],
            "limits": {
                "max_transfers": MAX_HANDOFFS,
                # Only handoffs that happen count toward Talqing's cap.
                "max_attempts": 1000,
                "on_limit": "relay",
                "max_steps": steps if config.max_steps is None else config.max_steps,
            },
        }
        if (seconds := config.max_duration_seconds or 0) > 0:
            native["limits"]["max_duration_s"] = seconds
        elif seconds:
            out.warn(("max_duration_seconds",), "is negative, so it has no effect")
        optional = {
            "keypad": media.keypad(config, out),
            "analysis": after_call.analysis(config, out),
            "memory": memory,
        }
        native |= {key: value for key, value in optional.items() if value}
        read = {path for text in templates.texts_in(native) for path in templates.paths(text)}
        if (clock := read & _CLOCK) and not config.timezone:
            out.error(("timezone",), f"is required, because the agent reads {min(clock)}")
        return native

    def greeting(self) -> Native | str | None:
        config = self.config
        if config.greeting.strip() and config.channel == "text":
            self.out.error(("greeting",), "a text agent cannot have a greeting")
        if self.notice and not _NOTICE.search(config.greeting):
            message = "is never spoken: put {{recording.notice}} in the greeting"
            self.out.warn(("recording", "notice"), message)
        text = self.with_notice(config.greeting)
        if text and not config.greeting_interruptible:
            return {"text": text, "interruptible": False}
        return text or None

    def with_notice(self, line: str) -> str:
        return _NOTICE.sub(lambda _: self.notice, line).strip()

    def variables(self) -> Native:
        declared: Native = {}
        for index, each in enumerate(self.config.vars):
            if each.name in declared:
                self.out.error(("vars", index, "name"), f"two variables are named '{each.name}'")
            declared[each.name] = each.model_dump(include={"description", "default", "required"})
        return declared

    def faqs(self) -> Iterator[Native]:
        for index, chosen in enumerate(self.config.faqs):
            if chosen.faq_id or not chosen.faq:
                self.out.error(("faqs", index), "Segue stores no FAQs; define it here, under faq")
            else:
                text = "\n\n".join(f"## {e.question}\n\n{e.answer}" for e in chosen.faq.entries)
                yield {"name": chosen.faq.name, "text": text}

    def tools(self) -> Native:
        tools: Native = {}
        for index, chosen in enumerate(self.config.tools):
            for source, at in self.chosen(chosen, ("tools", index)):
                if source.name in tools:
                    self.out.error(("tools", index), f"two tools are named '{source.name}'")
                tools[source.name] = native_tool(source, self.out, ("tools", source.name), at)
        for index, server in enumerate(self.config.mcps):
            if server.integration_id or not (mcp := server.mcp):
                message = "Segue has no integrations; define the server here, under mcp"
                self.out.error(("mcps", index), message)
                continue
            at, key = ("mcps", index, "mcp"), slug(mcp.name)[:50] or "mcp"
            key = f"{key}_mcp{index}" if key in tools else key
            self.out.ignore(mcp, at, ("tools_namespace",))
            self.out.map(("tools", key, "mcp"), at)
            tools[key] = {
                "mcp": {"url": mcp.url, "headers": mcp.headers, "only": mcp.allowed_tools}
            }
        return tools

    def hooks(self) -> Native:
        hooks: Native = {"on_silence": media.on_silence(self.config, self.out)}
        if voicemail := self.config.voicemail_detection:
            self.out.map(("hooks", "on_voicemail"), ("voicemail_detection",), {"say": "message"})
            message = self.with_notice(voicemail.message or "") if voicemail.enabled else ""
            if fault := next(templates.faults(message), None):
                self.out.warn(("voicemail_detection", "message"), f"is not left: {fault}")
                message = ""
            hooks["on_voicemail"] = {"detect": voicemail.enabled, "say": message or None}
        for hook in HOOKS:
            for source, at in self.chosen(getattr(self.config, hook), (hook,)):
                self.reserved[source.name] = f"the {hook} hook's tool"
                refuse_operation(source, "transfer", "a hook cannot transfer", self.out, at)
                hooks[hook] = native_steps(
                    source.operations, self.out, ("hooks", hook), (*at, "operations")
                )
            self.out.map(("hooks", hook), (hook,))
        return hooks

    def chosen(
        self, chosen: schema.Selection | None, place: Place
    ) -> Iterator[tuple[schema.Tool, Place]]:
        """Yields the inline or stored tool and its place, or nothing if there is none."""
        if chosen is None:
            return
        if chosen.tool and chosen.tool_version:
            self.out.warn((*place, "tool_version"), "has no effect: only a tool_id has versions")
        if bool(chosen.tool) == bool(chosen.tool_id):
            self.out.error(place, "needs exactly one of tool_id and tool")
        elif chosen.tool:
            yield chosen.tool, (*place, "tool")
        elif document := self.out.stored(self.stored, chosen.tool_id or "", (*place, "tool_id")):
            yield self.out.read(schema.Tool, document, place), place

    def route(self, destination: schema.Destination, index: int) -> Native:
        place = ("handoffs", index)
        self.out.map(("routes", index), place, {"when": "description", **HANDOFF_KEYS})
        called = f"handoff_to_{slug(destination.name)}"
        if holder := self.reserved.get(called):
            self.out.error((*place, "name"), f"its tool name '{called}' is taken by {holder}")
        named = destination.name.strip() or f"unnamed {index}"
        return handoff_options(destination, destination.agent_id, named) | {
            "name": named,
            "when": destination.description,
            "summary_prompt": destination.summary_prompt.strip() or None,
        }
