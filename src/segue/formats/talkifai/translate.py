"""TalkifAI's agent, and the subagents that a cascade agent of any format can have."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from segue.agent import templates
from segue.agent.language_rules import is_language
from segue.agent.lines import MAX_LANGUAGES
from segue.agent.model import SOLE_STAGE, Agent, Voice, slug
from segue.agent.problems import Problem, errors_in
from segue.agent.provider_choice import ProviderChoice
from segue.formats.talkifai import schema
from segue.formats.talkifai.functions import Functions
from segue.formats.translation import Native, StoredTools, Translation
from segue.languages.tags import code_of

MAX_HANDOFFS = 100
MAX_STAGES = next(each.max_length for each in Agent.model_fields["stages"].metadata)
USUAL_MAX_TOOLS = 128
PIPELINE_ONLY = "Subagents can only be added to pipeline architecture agents"

_FIELD = re.compile(r"\{\{\s*(?:(\w+)|((?:userdata|vars|system_vars)\.[^{}]+?))\s*\}\}|\{\{")
_KEYS = {"instructions": "sysMsg", "voice": "voiceId"}
_RETURN = {
    "name": "return_to_parent",
    "tool": "return_to_parent",
    "when": "Return to the main agent: your part is done, or you cannot help with this.",
    "note": True,
    "otherwise": True,
}


def takes_subagents(agent: Agent) -> bool:
    return agent.pipeline == "cascade" and agent.channel != "text"


def function_ids(data: Mapping[str, Any]) -> list[str]:
    """The custom functions that are switched on, any of which may be a stored tool's id."""
    children = data.get("subagents")
    members = [data, *(children if isinstance(children, list) else ())]
    lists = (
        member.get("enabledCustomFunctions")
        for member in members
        if isinstance(member, dict) and member.get("functionCallingEnabled")
    )
    return [n for names in lists if isinstance(names, list) for n in names if isinstance(n, str)]


def translate(data: Mapping[str, Any], stored: StoredTools) -> tuple[Agent, list[Problem]]:
    out = Translation()
    parent = out.read(schema.Parent, {k: v for k, v in data.items() if k != "subagents"})
    out.ignore(parent, (), ("realtime_provider", "mode"))
    for ours, theirs in (_KEYS | {"greeting": "greetingMessage"}).items():
        out.map((ours,), (theirs,))
    kind, variables = parent.agent_architecture, dict[str, Any]()
    functions = Functions({}, out, stored, parent.custom_functions, parent.last_message)
    native: Native = {
        "name": parent.name.strip(),
        "description": parent.description,
        "channel": "text" if kind == "text" else "voice",
        "pipeline": "realtime" if kind == "realtime" else "cascade",
        "instructions": _template(parent.sys_msg, variables),
        "greeting": _greeting(parent),
        "model": parent.model,
        "temperature": parent.temperature,
        "voice": ProviderChoice(parent.voice_id, parent.tts or "").text,
        "language": parent.languages[0] if len(parent.languages) == 1 else None,
        "audio": {"transcriber": parent.stt},
        "vars": variables,
        "knowledge": parent.knowledge,
        "tools": functions.tools,
        "stages": {SOLE_STAGE: {"tools": functions.of(parent, ())}},
        "limits": {"max_transfers": MAX_HANDOFFS},
    }
    if parent.inactivity_timeout and kind != "text":
        quiet = {"after_s": parent.inactivity_timeout, "reprompts": 0, "steps": functions.ending()}
        native["hooks"] = {"on_silence": quiet}
    children = _children(data, kind == "pipeline", out)
    native["languages"] = _languages(parent, children)
    _add_stages(native, children, functions)
    return out.finish(native)


def add_subagents(
    parent: Agent, problems: list[Problem], data: Mapping[str, Any], stored: StoredTools
) -> tuple[Agent, list[Problem]]:
    """Add the document's subagents to a parent that was read in another format."""
    out = Translation()
    children = _children(data, takes_subagents(parent), out)
    if errors_in(problems) or not children:
        return parent, problems + out.problems + out.broken_rules
    native = parent.document()
    native["stages"] = native.get("stages") or {SOLE_STAGE: {"tools": list(parent.tools)}}
    if not any(parent.handoffs()):
        native["handoff_tool"] = "per_route"
        if "limits" not in parent.model_fields_set:
            native["limits"] = {"max_transfers": MAX_HANDOFFS}
    _add_stages(native, children, Functions(native.setdefault("tools", {}), out, stored))
    agent, found = out.finish(native)
    used = {("tools", key) for stage in agent.stages.values() for key in stage.tools}
    kept = [problem for problem in problems if problem.place not in used]
    return agent, kept + [p for p in found if p.level == "error" or p.place[:1] == ("subagents",)]


def _children(
    data: Mapping[str, Any], allowed: bool, out: Translation
) -> Sequence[schema.Subagent]:
    children = out.read(schema.Subagents, {"subagents": data.get("subagents")}).subagents
    if children and not allowed:
        out.error(("subagents",), PIPELINE_ONLY)
        return ()
    return children


def _add_stages(native: Native, children: Sequence[schema.Subagent], functions: Functions) -> None:
    """Make each subagent a stage, reached from the parent's first stage and from its siblings."""
    out, stages = functions.out, native["stages"]
    entry, parent = next(iter(stages.items()))
    if len(stages) + len(children) > MAX_STAGES:
        message = f"each is a stage, and with the parent's there may be {MAX_STAGES} stages"
        out.error(("subagents",), message)
        return
    if len(children) > USUAL_MAX_TOOLS:
        message = f"each is a tool, and OpenAI's models take {USUAL_MAX_TOOLS} tools at most"
        out.warn(("subagents",), message)
    inherited = {key: parent[key] for key in ("model", "knowledge", "delegates") if key in parent}
    named = Voice.expand(native.get("voice") or {}).get("name")
    speech = ProviderChoice.read(next(iter(named.values())) if isinstance(named, dict) else named)
    transfers: dict[int, Native] = {}
    for index, child in enumerate(children):
        # A tool's name has at most 64 characters, and only Latin ones.
        place, key = ("subagents", index), slug(child.name)[:52] or f"subagent_{index + 1}"
        if child.subagents:
            out.error((*place, "subagents"), "cannot be nested; make them siblings")
        if key in stages:
            out.error((*place, "name"), f"the name '{key}' is taken by another subagent or stage")
            continue
        out.map(("stages", key), place, _KEYS)
        voice = child.voice_id and replace(speech, name=child.voice_id).text
        stages[key] = inherited | {
            "description": child.description,
            "instructions": _template(child.sys_msg, native.setdefault("vars", {})),
            "inherit_instructions": False,
            "model": child.model or parent.get("model"),
            "temperature": child.temperature,
            "voice": voice or parent.get("voice"),
            "language": child.language,
            "keywords": child.keywords,
            "tools": list(dict.fromkeys([*parent.get("tools", ()), *functions.of(child, place)])),
            "routes": [{**_RETURN, "to": entry}],
        }
        when = templates.escape(child.description)
        transfers[index] = {"to": key, "tool": f"transfer_to_{key}", "when": when}
    for source in [entry, *(route["to"] for route in transfers.values())] if transfers else ():
        routes = stages[source].setdefault("routes", [])
        for index, route in transfers.items():
            if route["to"] != source:
                at = ("stages", source, "routes", len(routes))
                out.map(at, ("subagents", index), {"when": "description"})
                routes.append(route)


def _languages(parent: schema.Parent, children: Sequence[schema.Subagent]) -> list[str]:
    """If the parent lists several. With one that is no tag, the recognizer is left to tell."""
    tags = [*parent.languages, *(child.language for child in children if child.language)]
    if len(parent.languages) < 2 or not all(map(is_language, tags)):
        return []
    first_of_each = {code_of(tag): tag for tag in reversed(tags)}
    return [tag for tag in dict.fromkeys(tags) if tag in first_of_each.values()][:MAX_LANGUAGES]


def _greeting(parent: schema.Parent) -> Native | None:
    if parent.greeting_type == "userFirst":
        return None
    if parent.greeting_message.strip():
        return {"text": templates.escape(parent.greeting_message)}
    return {"prompt": "Greet the caller briefly."} if parent.greeting_type else None


def _template(text: str, variables: Native) -> str:
    """A custom field such as `{{plan}}` becomes a variable. Other braces stay text."""

    def convert(match: re.Match[str]) -> str:
        if match[1]:
            variables.setdefault(match[1], {})
            return "{{vars." + match[1] + "}}"
        return match[0] if match[2] else templates.escape(match[0])

    return _FIELD.sub(convert, text)
