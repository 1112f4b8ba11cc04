"""Prepares a model's text for speech synthesis."""

import re

from segue.audio.spoken.language import language_of, seems_foreign
from segue.audio.spoken.rewrite import in_words

_EMOJI = (
    "[\U0001f000-\U0001faff\U000e0020-\U000e007f\u2600-\u27bf\u2b00-\u2bff\u2300-\u23ff"
    "\u2195-\u21d1\u21d3-\u21ff\u25a0-\u25ff\u2022\u2139\u203c\u2049\u20e3\ufe0e\ufe0f]"
)
_STAR = "\u2217"
"""Stands for a star that means something, while Markdown's are taken out."""
_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"```\w*", " "),
        (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
        (r"</?(?:b|i|u|p|em|strong|br|ul|ol|li|code)\s*/?>", " "),
        (r"^[ \t]*(?:(?:#{1,6}|>+(?![ \t]+[$£€]?\d)|[-+*]|\[[ xX]\])[ \t]+)+", ""),
        (r"(?<=\d) ?\* ?(?=\d)", " × "),
        (r"(?<=\*\*)\*(?=\*\*)|(?<=\\)\*(?!\w)|(?<=`)\*(?=`)", _STAR),
        (r"""(?<![^\s("'“‘])\*(?=[\s.,;:!?)"'”’]|$|\d\d\b(?![^*]{0,80}\*))""", _STAR),
        (r"\\(?=[^\w\s])|\*+|`+|~~|(?<!\w)_+|(?<!_)_+(?!\w)", ""),
        (r"^[ \t]*\||\|[ \t]*$", ""),
        (r"(?<![ \t])[ \t]*\|", ","),
        (rf"{_EMOJI}(?:\u200d?{_EMOJI})*", " "),
        (r"\s+", " "),
        (_STAR, "*"),
    )
]
_LOOSE_SPACE = re.compile(r" (?= |[.,!?](?!\d))")


def speakable(text: str, language: str | None = None) -> str:
    """`text` without Markdown and emoji, and with its values in words; empty if nothing is left.

    With no `language`, it is taken to be English unless it plainly is not.
    """
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    if not any(character.isalnum() for character in text):
        return ""
    if (known := language_of(language)) and (language or not seems_foreign(text)):
        text = in_words(text, known)
    return _LOOSE_SPACE.sub("", text).strip()
