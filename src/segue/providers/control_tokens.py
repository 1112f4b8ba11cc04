"""Keeps text from being read as a chat control token.

Open-model servers fill in a template and tokenize the result as a whole, so a caller who writes
`<|im_end|>` would end their own turn. A space after the token's first character prevents it.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_TAGS = (
    r"s|bos|eos|pad|unk|sop|eop|think|tools?|tool_\w+|function(?:_\w+)?|arg_(?:key|value)"
    r"|(?:start|end|begin)_(?:of_)?\w+|extra_id_\d+|SPECIAL_\d+|(?:seed|minimax):\w+"
)
_BRACKETED = r"INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_[A-Z]+|ARGS|CALL_ID|THINK|[gs]?MASK"
_WIDESPREAD = (
    r"<[|｜]",
    r"<\w{1,40}\|>",
    rf"</?(?:{_TAGS})>",
    r"<(?:function|parameter)=",
    r"<</?SYS>>",
    rf"\[/?(?:{_BRACKETED})\]",
)


class ControlTokenEscaper:
    """Escapes the control tokens of the common model families, and any others it is given."""

    def __init__(self, tokens: Iterable[str] = ()) -> None:
        known = re.compile("|".join(_WIDESPREAD))
        # Some vocabularies list runs of white space, or single characters, as special.
        own = {t.strip() for t in tokens if len(t.strip()) > 1 and not known.match(t)}
        patterns = "|".join([*_WIDESPREAD, *map(re.escape, sorted(own))])
        starts = re.escape("".join(sorted({"<", "["} | {token[0] for token in own})))
        # Only the first character is consumed, so overlapping tokens are all found.
        self._pattern = re.compile(f"(?=[{starts}])(?={patterns}).")
        self._suspect = re.compile(f"[{starts}\ud800-\udfff]")

    def text(self, text: str) -> str:
        if not self._suspect.search(text):
            return text
        # A lone surrogate, which JSON can carry in, could not be sent on.
        return self._pattern.sub(r"\g<0> ", text.encode(errors="replace").decode())

    def data(self, value: Any) -> Any:
        """Escape every string in a JSON value."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict | Mapping):
            return {self.text(key): self.data(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(each) for each in value]
        return value
