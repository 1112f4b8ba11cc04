"""What the simulated chat model answers, and how much of a prompt it has seen before."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from bench.script import HANDOFF_TOKENS, LINES, STAGES, Line, tokenize

Json = dict[str, Any]

OFF_SCRIPT = "This is another desk, so I may not have your details. Please go on."
ONE_PROMPT = "one-prompt"
"""The model name of an agent that holds every stage's rules at once."""
BLOCK = 16


@dataclass(frozen=True)
class Reply:
    line: Line | None
    deltas: list[Json]
    """One for each token."""
    kind: Literal["answer", "handoff", "tool", "off_script"]

    @property
    def finish(self) -> str:
        return "tool_calls" if self.kind in ("handoff", "tool") else "stop"


def reply_to(body: Json, call_id: str) -> Reply:
    messages = body["messages"]
    last = max((n for n, m in enumerate(messages) if m["role"] == "user"), default=0)
    heard = (each for each in LINES if _text(messages[last]).endswith(each.say))
    line = max(heard, key=lambda each: len(each.say), default=None)
    if line is None:
        return _off_script(None)
    home = line.to or line.stage
    stage = home if body["model"] == ONE_PROMPT else _stage(messages)
    names = [tool["function"]["name"] for tool in body.get("tools") or ()]
    handoff = next((name for name in names if name.endswith(f"_to_{line.to}")), None)
    has_result = any(message["role"] == "tool" for message in messages[last:])
    if line.tool and stage == line.stage and not has_result:
        arguments = tokenize(json.dumps(line.tool[1]))
        return Reply(line, _calling(call_id, line.tool[0], arguments), "tool")
    if stage == line.stage and handoff:
        arguments = [""] * (HANDOFF_TOKENS - 2) + ["{}"]
        return Reply(line, _calling(call_id, handoff, arguments), "handoff")
    # A target need not have the result, since LiveKit leaves out those of tools that it lacks.
    return Reply(line, _saying(line.answer), "answer") if stage == home else _off_script(line)


def _off_script(line: Line | None) -> Reply:
    return Reply(line, _saying(OFF_SCRIPT), "off_script")


def _saying(text: str) -> list[Json]:
    return [{"content": token} for token in tokenize(text)]


def _calling(call_id: str, name: str, arguments: list[str]) -> list[Json]:
    head = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
    parts = [head, *({"function": {"arguments": each}} for each in arguments)]
    return [{"tool_calls": [{"index": 0, **part}]} for part in parts]


def _text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(p.get("text", "") for p in content)


def _stage(messages: list[Json]) -> str:
    """The stage whose instructions come last, since Pipecat leaves the earlier ones in."""
    whole = "".join(map(_text, messages))
    return max(STAGES, key=lambda name: whole.rfind(STAGES[name]["instructions"]))


def prompt_of(body: Json) -> list[str]:
    """The tokens in the order in which a provider caches them: tools, then messages."""
    parts = [json.dumps(tool["function"]) for tool in body.get("tools") or ()]
    for message in body["messages"]:
        calls = [json.dumps(call["function"]) for call in message.get("tool_calls") or ()]
        parts += [f"<{message['role']}>", _text(message), *calls]
    return tokenize("\n".join(parts))


class PrefixCache:
    """Whole blocks from the start of a prompt. Nothing expires within a run."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def known(self, blocks: list[int]) -> int:
        return BLOCK * sum(block in self._seen for block in blocks)

    def keep(self, blocks: list[int]) -> None:
        self._seen.update(blocks)


def blocks_of(prompt: list[str]) -> list[int]:
    """Each block's hash covers everything before it."""
    blocks = [0]
    for end in range(BLOCK, len(prompt) + 1, BLOCK):
        blocks.append(hash((blocks[-1], *prompt[end - BLOCK : end])))
    return blocks[1:]
