"""Both vendors have one set of `{{variables}}`. Here each gets the root that says who writes it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import available_timezones

from segue.agent.templates import escape
from segue.formats.exports.part import LOST, Part

TOKEN = re.compile(r"\{\{([^{}]{0,200})\}\}")
_NAME = re.compile(r"(?P<name>[^\W\d][\w-]*(?: [\w-]+){0,2})(?P<path>(?:\.[\w-]+|\[\d{1,9}\])*)")
_DEFAULT = re.compile(r"""\s*default:\s*("[^"]*"|'[^']*'|\d+)\s*""")
_RETELL_CLOCK = re.compile(r"current_(time|hour|calendar)(?:_(\w+/[\w/+-]+|UTC))?")
_LIQUID_CLOCK = re.compile(
    r"""["']?now["']?\s*\|\s*date:\s*["']([^"']*)["'](?:\s*,\s*["']([^"']*)["'])?"""
)


def identifier(name: str) -> str:
    plain = re.sub(r"\W+", "_", name.strip()).strip("_")[:60]
    return plain if plain[:1].isalpha() else f"value_{plain}"


@dataclass
class Names:
    """What a pass has learnt of the variables. The next pass starts from it."""

    saved: set[str] = field(default_factory=set)
    said: set[str] = field(default_factory=set)
    """The saved ones that may hold what the model or the caller said."""
    collected: set[str] = field(default_factory=set)
    used: dict[str, None] = field(default_factory=dict)
    compared: set[str] = field(default_factory=set)

    def root(self, name: str) -> str:
        if name in self.saved:
            return "userdata"
        return "collected" if name in self.collected else "vars"


class Variables:
    def __init__(self, built_in: Mapping[str, str], known: Names) -> None:
        self.known, self.found = known, Names()
        self.defaults: dict[str, Any] = {}
        self.secrets: dict[str, str] = {}
        """The template for each variable whose default was a key."""
        self.timezone = ""
        self._built_in = built_in

    def saved(self, name: str, *, by_server: bool = False) -> str:
        """The path to which a tool writes the variable."""
        self.found.saved.add(identifier(name))
        if not by_server:
            self.found.said.add(identifier(name))
        return f"userdata.{identifier(name)}"

    def is_trusted(self, path: str) -> bool:
        """Whether only the call's creator or a server's answer can set it."""
        root, name, *_ = re.split(r"[.\[]", path)
        return root == "vars" or (root == "userdata" and name not in self.known.said)

    def path(self, written: str) -> str | None:
        """The path from which it is read, or None if these words name no variable."""
        own = written in self.known.saved or written in self.defaults
        if written in self._built_in and not own:
            return f"system_vars.{self._built_in[written]}"
        if not (match := _NAME.fullmatch(written)):
            return None
        name = identifier(match["name"])
        self.found.used[name] = None
        return f"{self.known.root(name)}.{name}{match['path']}"

    def text(self, part: Part, key: str) -> str:
        """A prompt or a line, with no spaces at its line ends, so that it prints as a block."""
        lines = part.text(key).replace("\xa0", " ").expandtabs(4).splitlines()
        return self.template("\n".join(line.rstrip() for line in lines), part, key)

    def template(self, text: str, part: Part, key: str, *, request: bool = False) -> str:
        if re.search(r"\{%-?\s*\w", text):
            part.warn("its Liquid tags are not run, and stay as text; rewrite them", key)
        pieces = TOKEN.split(text)
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                # A backslash just before a token would turn the token into text.
                pieces[index] = escape(piece) + (" " if piece.endswith("\\") else "")
            elif request and identifier(piece) in self.secrets:
                pieces[index] = self.secrets[identifier(piece)]
            elif request and piece.strip() in ("call_id", "call.id"):
                pieces[index] = "{{request.call_id}}"
            else:
                pieces[index] = self._token(piece.strip(), part, key) or escape(f"{{{{{piece}}}}}")
        return "".join(pieces)

    def set_timezone(self, zone: str, part: Part, key: str) -> None:
        if not zone or zone == self.timezone:
            return
        if self.timezone:
            part.warn(f"an agent has one time zone, so {zone} becomes {self.timezone}", key)
        elif zone in available_timezones():
            self.timezone = zone
        else:
            part.warn(f"the time zone '{zone[:60]}' {LOST}: it is not an IANA name", key)

    def _token(self, inside: str, part: Part, key: str) -> str | None:
        if clock := self._clock(inside, part, key):
            return f"{{{{system_vars.{clock}}}}}"
        name, *filters = inside.split("|")
        if (path := self.path(name.strip())) is None:
            return None
        default = ""
        for each in filters:
            if match := _DEFAULT.fullmatch(each):
                default = f" | default: {match[1]}"
            else:
                part.warn(f"the filter '{each.strip()[:40]}' on {name.strip()} {LOST}", key)
        return f"{{{{{path}{default}}}}}"

    def _clock(self, inside: str, part: Part, key: str) -> str | None:
        if match := _RETELL_CLOCK.fullmatch(inside):
            self.set_timezone(match[2] or "", part, key)
            if match[1] != "time":
                given = "time" if match[1] == "hour" else "date"
                part.warn(f"current_{match[1]} becomes the {given} at the call's start", key)
                return given
            return "now"
        if match := _LIQUID_CLOCK.fullmatch(inside):
            self.set_timezone(match[2] or "", part, key)
            part.warn(f"the date format '{match[1]}' {LOST}; Segue's own is used", key)
            time, day = (re.search(f"%-?[{codes}]", match[1]) for codes in ("HIMlkp", "aAbBdemyY"))
            return "time" if time and not day else "date" if day and not time else "now"
        return None
