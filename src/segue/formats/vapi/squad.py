"""A squad, whose members become stages. A lone assistant is a squad of one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from segue.formats.exports import requests
from segue.formats.exports.builder import Builder, filled, tool_name, within
from segue.formats.exports.part import LOST, Part
from segue.formats.translation import Native
from segue.formats.vapi import assistant as settings
from segue.formats.vapi.assistant import Layers
from segue.formats.vapi.call_settings import read_call_settings
from segue.formats.vapi.tools import Tools, lines, name_of

MAX_MEMBERS = 256
_SHARED = ("model", "temperature", "max_output_tokens", "voice", "language", "keywords", "hooks")
_EDITORS_DESCRIPTION = "New Connection"


@dataclass(eq=False)
class Member:
    stage: str
    assistant: Layers
    id: str
    name: str
    destinations: list[Part]


class Squad:
    def __init__(self, builder: Builder, library: Sequence[Part]) -> None:
        """`library` has everything in the files, for what is named by id."""
        self._builder, self._library = builder, library
        self._members: list[Member] = []
        self._tools = Tools(builder)

    def read(self, main: Part) -> None:
        builder = self._builder
        builder.agent |= filled({"name": main.text("name")[:200]})
        if not main.has("members"):
            self._add([main], main.text("id"), [])
        elif not 0 < len(entries := main.parts("members")) <= MAX_MEMBERS:
            main.error(f"should list 1 to {MAX_MEMBERS} members", "members")
        else:
            for entry in entries:
                self._add_entry(entry, main.part("membersOverrides"))
        for member in self._members:  # It grows as handoffs bring in assistants.
            self._read_member(member)
        if self._members:
            self._share()
            read_call_settings(builder, self._members[0].assistant)

    def _stored(self, wanted: str, key: str = "id") -> Part | None:
        found = [each for each in self._library if wanted and each.data.get(key) == wanted]
        if other := next((each for each in found if each.data != found[0].data), None):
            other.error(f"another file has a different version of {wanted}; keep only one", key)
        for each in found[1:]:
            each.dropped = True
            each.skip(key)
        return found[0] if found else None

    def _add_entry(self, entry: Part, shared: Part) -> None:
        wanted, own = entry.text("assistantId"), entry.part("assistantOverrides")
        base = entry.part("assistant") or self._stored(wanted)
        if not base:
            self._builder.missing += filter(None, [wanted])
            if not any(map(own.part("model").has, ("messages", "systemPrompt"))):
                cause = (
                    f"the assistant {wanted} is in none of the files; export it, and add its file"
                )
                entry.error(cause if wanted else "needs an assistant or an assistantId")
            else:
                entry.warn("is in none of the files, so only its overrides are used", "assistantId")
        layers = [shared, own, base] if base else [shared, own]
        self._add(layers, wanted, entry.parts("assistantDestinations"))

    def _add(self, layers: list[Part], id: str, destinations: list[Part]) -> Member:
        assistant, base = Layers(layers), layers[-1]
        name = assistant.text("name")
        stage = self._builder.add_stage(base, name, "main")
        for layer in layers:
            self._builder.add_defaults(layer, "variableValues")
        self._members.append(Member(stage, assistant, id or base.text("id"), name, destinations))
        return self._members[-1]

    def _read_member(self, member: Member) -> None:
        builder, assistant, first = self._builder, member.assistant, member is self._members[0]
        stage = builder.stages[member.stage]
        stage |= settings.behaviour(builder, assistant)
        stage["instructions"] = settings.instructions(builder, assistant)
        (builder.agent if first else stage)["greeting"] = settings.greeting(
            builder, assistant, first=first
        )
        transcriber = settings.transcriber_of(assistant)
        if first:
            builder.agent["audio"] = filled({"transcriber": transcriber})
            flags = [
                each.flag("recordingEnabled")
                for each in (assistant.inside("artifactPlan"), assistant)
            ]
            builder.agent["recording"] = any(flags)
        elif transcriber not in (None, builder.agent["audio"].get("transcriber")):
            message = f"its model {LOST}: a call keeps the first member's"
            assistant.having("transcriber").warn(message, "transcriber")
        for tool in self._tools_of(assistant):
            kind, destinations = tool.text("type"), tool.parts("destinations")
            inner = [d for d in destinations if kind == "handoff" or d.text("type") == "assistant"]
            for destination in inner:
                self._handoff(member, destination, tool, alone=len(destinations) == 1)
            if kind == "handoff" and not inner:
                tool.drop("it leads nowhere")
            elif not inner or len(inner) < len(destinations):
                self._tools.offer(member.stage, tool, assistant)
        self._tools.offer_built_in(member.stage, assistant)
        for destination in member.destinations:
            self._handoff(member, destination, None, alone=False)

    def _tools_of(self, assistant: Layers) -> Iterator[Part]:
        model = assistant.inside("model")
        for layers in (model, assistant):
            for key in ("tools", "functions"):
                yield from layers.having(key).parts(key)
        for layer in assistant.parts:
            yield from layer.parts("tools:append")
        owner = model.having("toolIds")
        for index, wanted in enumerate(owner.texts("toolIds")):
            if tool := self._stored(wanted):
                yield tool
            else:
                self._builder.missing.append(wanted)
                owner.warn(
                    f"the tool {wanted} {LOST}; export it, and add its file", "toolIds", index
                )

    def _target(self, destination: Part) -> Member | None:
        wanted, name = destination.text("assistantId"), destination.text("assistantName")
        inline = destination.part("assistant")
        by_id = (each for each in self._members if wanted and each.id == wanted)
        by_name = (each for each in self._members if name and each.name == name)
        if member := next(by_id, None) or next(by_name, None):
            return member
        other = inline or self._stored(wanted) or self._stored(name, "name")
        known = (each for each in self._members if each.assistant.parts[-1] is other)
        if other and not other.has("members") and len(self._members) < MAX_MEMBERS:
            return next(known, None) or self._add([other], wanted, [])
        self._builder.missing += filter(None, [wanted])
        if wanted or name:
            destination.drop(f"the assistant '{name or wanted}' is in none of the files")
        else:
            destination.drop("a route leads to one fixed assistant")
        return None

    def _handoff(
        self, member: Member, destination: Part, tool: Part | None, *, alone: bool
    ) -> None:
        builder = self._builder
        destination.skip("type")
        function = tool.part("function") if tool else None
        described = builder.text(function, "description") if function else ""
        # Prompts refer to the handoff by its tool's name.
        name = name_of(tool) if tool else ""
        name = tool_name(name) if name and alone else ""
        if (target := self._target(destination)) is None:
            return
        when = builder.text(destination, "description").removeprefix(_EDITORS_DESCRIPTION).strip()
        if not (when := when or described):
            destination.warn("has no description, so its condition is only the assistant's name")
            when = f"The caller needs {target.stage.replace('_', ' ')}."
        start = lines(builder, tool).get("request-start") if tool else None
        options = filled(
            {
                "to": target.stage,
                "announce": builder.text(destination, "message") or start,
                "reply": "none" if settings.waits(target.assistant) else None,
            }
        )
        options |= _context(destination)
        plan = destination.part("variableExtractionPlan")
        arguments = requests.arguments(builder, plan, "schema")
        if arguments.values:
            steps = [*arguments.saved(builder), {"handoff": options}]
            own = {
                "description": destination.text("description") or when,
                "parameters": arguments.schema,
                "steps": steps,
            }
            builder.add_tool(member.stage, destination, name or f"transfer_to_{target.stage}", own)
        else:
            builder.add_route(member.stage, destination, options | {"when": when, "tool": name})

    def _share(self) -> None:
        """What every member has alike is said once, for the agent."""
        stages = list(self._builder.stages.values())
        for key in _SHARED:
            if all(each.get(key) == stages[0].get(key) for each in stages):
                self._builder.agent |= filled({key: stages[0].get(key)})
                for each in stages:
                    each.pop(key, None)


def _context(destination: Part) -> Native:
    mode = destination.text("transferMode")
    plan = destination.part("contextEngineeringPlan")
    kind = plan.text("type")
    if kind == "none" or mode == "delete-history":
        return {"context": "none"}
    if kind == "lastNMessages":
        # A turn is a caller's message and its answer.
        turns = math.ceil((plan.number("maxMessages") or 0) / 2)
        kept = int(within(turns, 0, 10, plan, "maxMessages"))
        return {"context": "none"} | ({"recent_turns": kept} if kept else {})
    if kind not in ("", "all"):
        plan.drop("the target gets the whole history, with its tool calls")
    return {}
