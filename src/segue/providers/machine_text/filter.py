"""Passes on a reply's words, and keeps back its reasoning and written-out tool calls.

Text waits only while its last characters could still become a marker. Each state is a method that
takes text, deals with the start of it, and returns the rest.
"""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from segue.call.ports import ToolSpec
from segue.providers.machine_text import call_starts, markers
from segue.providers.machine_text.brackets import Brackets
from segue.providers.machine_text.call_starts import Found
from segue.providers.machine_text.markers import Block
from segue.providers.machine_text.written_calls import CALL_KEYS, WrittenCall, read_calls

_PIECE = 256
"""States copy their text, so a long chunk is cut up to keep the time linear."""
_SENTENCE_ENDS = ".!?:…。\n"
_SPECIAL = re.compile(rf"[<\[{{`◁(=]|(?:^|(?<=[{_SENTENCE_ENDS}]))[ \t]*(?=\w)")
_ARGUMENTS_KEY = re.compile(r"""["']arguments["']\s*:""")
_Form = Literal["code", "mention", "json", "fenced"]


class MachineTextFilter:
    """Holds one reply's undecided text, and the tool calls found in it so far."""

    def __init__(self, tools: Iterable[ToolSpec], *, unopened: bool = False) -> None:
        """With `unopened`, the reply is taken for reasoning until a closing tag."""
        self.calls: list[WrittenCall] = []
        self.closed_unopened = False
        """A tag has closed reasoning that none had opened."""
        self._tools = {tool.name: tool for tool in tools}
        self._names = [lead + name for name in self._tools for lead in ("", "functions.")]
        self._state: Callable[[str], str] = self._in_block if unopened else self._in_words
        self._block, self._reasoned = markers.UNOPENED, False
        self._brackets = Brackets()
        self._form: _Form = "json"
        self._is_data = False
        self._out: list[str] = []
        self._held: list[str] = []
        self._undecided = self._recent = self._code_end = self._last_code = ""
        self._sentence_start = True
        self._mentions: list[WrittenCall] = []

    def push(self, text: str) -> str:
        for start in range(0, len(text), _PIECE):
            rest, self._undecided = self._undecided + text[start : start + _PIECE], ""
            while rest:
                rest = self._state(rest)
        out, self._out = "".join(self._out), []
        return out

    def end(self, *, whole: bool) -> str:
        """What was still held and has proved to be words. `whole`: the reply was not cut short."""
        rest, self._undecided = self._undecided, ""
        if self._state == self._in_block:
            self._held.append(rest)
            if self._block.kind == "unopened" and whole:
                self._state = self._in_words
                return self.push(self._take_held()) + self.end(whole=True)
            self._end_block()
        elif self._state == self._in_brackets:
            self._end_brackets()
        elif whole or not markers.may_become_marker(rest):
            self._say(rest)
        self.calls += self._mentions
        return self.push("")

    def _say(self, text: str) -> None:
        if text:
            self._out.append(text)
            self._recent = (self._recent + text)[-call_starts.LOOKAHEAD :]
        if last := text.rstrip(" \t")[-1:]:
            self._sentence_start = last in _SENTENCE_ENDS
        if self._mentions and any(map(str.isalnum, text)):
            self._mentions.clear()

    def _take_held(self) -> str:
        held, self._held = "".join(self._held), []
        return held

    def _wait(self, text: str) -> str:
        self._undecided = text
        return ""

    def _in_words(self, text: str) -> str:
        if not (found := _SPECIAL.search(text)):
            self._say(text)
            return ""
        start = found.end() - len(found[0].strip())
        self._say(text[:start])
        text = text[start:]
        if (rest := self._at_marker(text)) is None and (rest := self._at_call(text)) is None:
            # A whole word, since no call starts inside one.
            length = word.end() if (word := re.match(r"\w+\s*", text)) else 1
            self._say(text[:length])
            return text[length:]
        return rest

    def _at_marker(self, text: str) -> str | None:
        if text[0] == "`":
            return self._at_backtick(text)
        if not (found := markers.MARKER.match(text)):
            return self._wait(text) if markers.may_become_marker(text) else None
        marker = found[0].lower()
        if marker in markers.OPENERS:
            self._begin_block(markers.OPENERS[marker], found[0])
        elif marker in markers.REASONING_ENDS and not self._reasoned:
            self._forget_reasoning()
        return text[found.end() :]

    def _forget_reasoning(self) -> None:
        self._out, self.calls, self._mentions = [], [], []
        self.closed_unopened = self._reasoned = self._sentence_start = True

    def _at_backtick(self, text: str) -> str:
        fence = re.match(r"```(\w*)\s*", text)
        found = fence and call_starts.JSON.test(text, fence.end())
        if text in ("`", "``") or found == "maybe":
            return self._wait(text)
        opening = fence[0] if fence else "`"
        if fence and fence[1].startswith("tool_"):
            self._begin_block(markers.FENCED_CALL, opening)
        elif found and self._tools:
            self._begin_brackets(found, "fenced", text, opening)
        else:
            self._say(opening)
            self._begin_code("```" if fence else "[`\n]")
        return text[len(opening) :]

    def _at_call(self, text: str) -> str | None:
        if found := call_starts.JSON.test(text):
            return self._begin_brackets(found, "json", text)
        if text[0] == "[" or self._sentence_start:
            return self._begin_brackets(call_starts.named(text, self._names), "code", text)
        # In mid-sentence a name may be a plain word, so it has not waited for what follows.
        if name := call_starts.name_before(text, self._recent, self._names):
            found = call_starts.named(name + text, self._names)
            if found == "yes" and self._out:
                self._out[-1] = self._out[-1].removesuffix(name)
            return self._begin_brackets(found, "code" if name == "to" else "mention", text, name)
        return None

    def _begin_code(self, end: str) -> None:
        self._state, self._code_end, self._last_code = self._in_code, end, ""

    def _in_code(self, text: str) -> str:
        """A tag between backticks is being shown, not used."""
        found = re.search(self._code_end, self._last_code + text)
        length = found.end() - len(self._last_code) if found else len(text)
        self._say(text[:length])
        self._last_code = (self._last_code + text)[-2:]
        if found:
            self._state = self._in_words
        return text[length:]

    def _begin_block(self, block: Block, opening: str = "") -> None:
        self._state, self._block, self._held = self._in_block, block, [opening]

    def _in_block(self, text: str) -> str:
        found = self._block.end.search(text)
        length = found.end() if found else max(len(text) - markers.LONGEST, 0)
        if self._block.kind != "reasoning":
            self._held.append(text[:length])
        if not found:
            return self._wait(text[length:])
        if self._block.kind == "unopened":
            self._forget_reasoning()
        self._end_block()
        return text[length:]

    def _end_block(self) -> None:
        kind, held = self._block.kind, self._take_held()
        self._state, self._sentence_start = self._in_words, True
        self._reasoned |= kind == "reasoning"
        if kind == "call":
            self.calls += read_calls(held, self._tools)
        elif kind == "header" and "to=" in held:
            self._begin_block(markers.HARMONY_CALL, held)
        elif kind == "header" and "analysis" in held:
            self._begin_block(markers.HARMONY_REASONING)

    def _begin_brackets(self, found: Found, form: _Form, text: str, lead: str = "") -> str | None:
        if found != "yes":
            return found and self._wait(text)
        self._state, self._brackets, self._held = self._in_brackets, Brackets(), [lead]
        self._form, self._is_data = form, False
        return text

    def _in_brackets(self, text: str) -> str:
        end = self._brackets.feed(text)
        self._held.append(text[:end])
        if self._form in ("json", "fenced") and not CALL_KEYS.issuperset(self._brackets.keys):
            self._is_data = True
        if self._is_data:
            self._say(self._take_held())
        if end is None:
            return ""
        self._end_brackets()
        return text[end:]

    def _end_brackets(self) -> None:
        held, form = self._take_held(), self._form
        calls = read_calls(held, self._tools)
        self._state = self._in_words
        if form == "mention" or (form == "code" and held.endswith("()")):
            # "end_call() hangs up" is only about a call, which shows when more words follow.
            self._mentions += calls
        elif form == "code":
            self.calls += calls
        elif self._is_meant_as_call(held, calls):
            self.calls += calls
            if form == "fenced":
                self._begin_block(markers.FENCED_CALL)
        else:
            self._say(held)
            if form == "fenced":
                self._begin_code("```")

    def _is_meant_as_call(self, text: str, calls: list[WrittenCall]) -> bool:
        """Also if it is broken, or names a tool that was not offered."""
        if _ARGUMENTS_KEY.search(text) or any(call.name in self._tools for call in calls):
            return True
        # Data may have a name and `parameters` too, so that alone settles nothing.
        if calls:
            return bool(self._tools) and self._form == "json"
        return "parameters" in text and any(f'"{name}"' in text for name in self._tools)
