"""Prepares a model's text for speech synthesis."""

import re

_EMOJI = (
    "[\U0001f000-\U0001faff\U000e0020-\U000e007f\u2600-\u27bf\u2b00-\u2bff\u2300-\u23ff"
    "\u2190-\u21ff\u25a0-\u25ff\u2022\u2139\u203c\u2049\u20e3\ufe0e\ufe0f]"
)
_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"```\w*", " "),
        (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
        (r"</?(?:b|i|u|p|em|strong|br|ul|ol|li|code)\s*/?>", " "),
        (r"^[ \t]*(?:(?:#{1,6}|>+|[-+*]|\[[ xX]\])[ \t]+)+", ""),
        (r"(?<=\d) ?\* ?(?=\d)", " × "),
        (r"\\(?=[^\w\s])|\*+|`+|~~|(?<!\w)_+|_+(?!\w)", ""),
        (r"^[ \t]*\||\|[ \t]*$", ""),
        (r"[ \t]*\|", ","),
        (rf"{_EMOJI}(?:\u200d?{_EMOJI})*", " "),
        (r"\s+", " "),
        (r" (?=[.,!?](?!\d))", ""),
    )
]


def speakable(text: str) -> str:
    """`text` without Markdown and emoji; empty if nothing is left to say."""
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text.strip() if any(character.isalnum() for character in text) else ""
