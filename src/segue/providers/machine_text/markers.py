"""The tags with which model families set reasoning and tool calls apart from their words."""

import re
from dataclasses import dataclass
from typing import Literal

LONGEST = 48
"""No marker has more characters."""


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["reasoning", "call", "header", "unopened"]
    end: re.Pattern[str]


def _block(kind: Literal["reasoning", "call", "header", "unopened"], *ends: str) -> Block:
    return Block(kind, re.compile("|".join(map(re.escape, ends)), re.IGNORECASE))


def _tags(names: str) -> dict[str, str]:
    return {f"<{name}>": f"</{name}>" for name in names.split()}


_REASONING = _tags(
    "think thinking thought thoughts reasoning reflection scratchpad inner_monologue"
    " seed:think mm:think"
) | {
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel>": "<channel|>",
}
_CALLS = _tags(
    "tool_call tool_calls toolcall tool_use tool_code function_call function_calls"
    " seed:tool_call minimax:tool_call ｜dsml｜function_calls ｜dsml｜tool_calls"
) | {
    "<function=": "</function>",
    "<invoke name=": "</invoke>",
    "<|tool_call>": "<tool_call|>",
    "<|tool_call|>": "<|/tool_call|>",
    "<|tool_call_start|>": "<|tool_call_end|>",
    "<|tool_calls_section_begin|>": "<|tool_calls_section_end|>",
    "<｜tool▁calls▁begin｜>": "<｜tool▁calls▁end｜>",
    "<|start_action|>": "<|end_action|>",
    "<|python_tag|>": "<|eom_id|>",
    "<|python_start|>": "<|python_end|>",
    "[tool_calls]": "</s>",
    "[tool_request]": "[end_tool_request]",
}

OPENERS = {
    **{start: _block("reasoning", end) for start, end in _REASONING.items()},
    **{start: _block("call", end) for start, end in _CALLS.items()},
    # In OpenAI's harmony format, each message's header says what it is.
    **dict.fromkeys(("<|start|>", "<|channel|>"), _block("header", "<|message|>")),
}
HARMONY_REASONING = _block("reasoning", "<|end|>")
HARMONY_CALL = _block("call", "<|call|>", "<|end|>")
FENCED_CALL = _block("call", "```")
UNOPENED = _block("unopened", *_REASONING.values())
REASONING_ENDS = frozenset(_REASONING.values())

# `</s>` and `</function>` also end HTML and XML elements, so alone they are ordinary text.
_LITERALS = {*OPENERS, *REASONING_ENDS, *_CALLS.values()} - {"</s>", "</function>"}
_PREFIXES = frozenset(each[:length] for each in _LITERALS for length in range(1, len(each)))
MARKER = re.compile(
    "|".join([*map(re.escape, sorted(_LITERALS)), r"<[|｜][\w▁]{1,40}[|｜]>"]), re.IGNORECASE
)
"""Any of the above, or another control token."""
_PART_OF_TOKEN = re.compile(r"<[|｜][\w▁]{0,40}[|｜]?")


def may_become_marker(text: str) -> bool:
    return len(text) < LONGEST and bool(text.lower() in _PREFIXES or _PART_OF_TOKEN.fullmatch(text))
