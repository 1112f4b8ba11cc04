"""The agent formats. Each one only translates into `segue.agent`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from segue.agent.model import Agent
from segue.agent.problems import Problem, errors_in
from segue.errors import SegueError
from segue.formats import knowledge
from segue.formats.document import Document, read_document
from segue.formats.exports import vendor_of
from segue.formats.format import CERTAIN, Data, Format
from segue.formats.foundry import FOUNDRY
from segue.formats.foundry.subagent_checks import check_subagents
from segue.formats.native import NATIVE
from segue.formats.talkifai import TALKIFAI
from segue.formats.talkifai.translate import add_subagents, function_ids
from segue.formats.talqing import TALQING
from segue.formats.translation import StoredTools

if TYPE_CHECKING:
    from segue.formats.exports.files import Import

__all__ = ["read_agent"]

FORMATS: dict[str, Format] = {
    "native": NATIVE,
    "foundry": FOUNDRY,
    "talqing": TALQING,
    "talkifai": TALKIFAI,
}
"""The names are stored with each draft and version. In detection, the first entry wins a tie."""

MAX_REPORTED = 200
MAX_STRANGE_KEYS = 8
_PROMPT_KEYS = {"instructions", "prompt", "sysMsg"}


def detect(data: Data) -> str:
    """The name of the format that fits best. A document with only shared keys is native."""

    def score(name: str) -> int:
        shared = {key for other in FORMATS if other != name for key in FORMATS[other].keys}
        return len((data.keys() & FORMATS[name].keys) - shared) + FORMATS[name].detect(data)

    return max(FORMATS, key=score)


def tool_ids(form: str, data: Data) -> list[str]:
    """Whatever in the document may be a stored tool's id, for `translate`'s `tools`."""
    # An agent in any format may have subagents, which name stored tools in TalkifAI's way.
    return list(dict.fromkeys([*FORMATS[form].tool_ids(data), *function_ids(data)]))


def translate(
    form: str, data: Data, name: str, tools: StoredTools = None
) -> tuple[Agent, list[Problem]]:
    """The agent that a document describes. With errors, it is only what could be read."""
    if FORMATS[form] is NATIVE and (vendor := vendor_of(data)):
        advice = f"is a {vendor} export; convert it first, with `segue convert` or Studio's Import"
        return NATIVE.translate({}, name or "agent", tools)[0], [Problem((), advice)]
    if FORMATS[form].reads_subagents:
        return FORMATS[form].translate(data, name, tools)
    own = {key: value for key, value in data.items() if key != "subagents"}
    parent, problems = FORMATS[form].translate(own, name, tools)
    if FORMATS[form] is FOUNDRY and not errors_in(problems):
        problems = problems + check_subagents(own)
    return add_subagents(parent, problems, data, tools)


@dataclass(frozen=True)
class AgentFile:
    path: Path
    document: Document
    format: str
    agent: Agent
    problems: list[Problem]
    imported: "Import | None" = None
    """For an export, `document` is its native translation, so that no key in it is ever stored."""

    def report(self) -> list[str]:
        """One line for each problem, in the order of the file."""
        if self.imported:
            return self.imported.report(self.problems)
        shown = self.problems[:MAX_REPORTED]
        placed = sorted(((self.document.line(p.place), p) for p in shown), key=lambda x: x[0])
        lines = [f"{self.path}:{line}: {problem.level}: {problem}" for line, problem in placed]
        if hidden := len(self.problems) - len(shown):
            lines.append(f"{self.path}: and {hidden} more")
        return lines

    def valid(self) -> "AgentFile":
        if errors_in(self.problems):
            raise SegueError("\n".join(self.report()))
        return self


def check_file(path: Path, others: Sequence[Path] = ()) -> AgentFile:
    """`others` hold what an export names by id, such as a squad's assistants."""
    document = read_document(path)
    if vendor_of(document.data):
        # Imported late, so that the other formats do not wait for the translators.
        from segue.formats.exports.files import import_path

        made = import_path(path, document, others)
        native = Document(made.document, None)
        return AgentFile(path, native, "native", made.agent, made.problems, made)
    if others:
        raise SegueError(f"{path}: is no Retell or Vapi export, so it takes no other files")
    if not isinstance(document.data, Mapping) or not document.data:
        raise SegueError(f"{path}:1: should hold an agent: a mapping with keys such as 'stages'")
    if "scenarios" in document.data:
        raise SegueError(f"{path}:1: holds scenarios, not an agent; run it with `segue test`")
    form = detect(document.data)
    agent, problems = translate(form, document.data, path.stem)
    if errors_in(problems) and (strange := _strange_keys(form, document.data)):
        raise SegueError(
            f"{path}:1: is in none of the formats that Segue reads: its own, Foundry's, Talqing's, "
            f"TalkifAI's, or an export from Retell or Vapi. "
            f"None has the keys {', '.join(strange)}."
        )
    agent, unread = knowledge.attach(agent, path.parent)
    return AgentFile(path, document, form, agent, problems + unread)


def _strange_keys(form: str, data: Data) -> list[str]:
    """The keys of a file that some other program wrote. A mistyped agent has none."""
    if FORMATS[form].detect(data) >= CERTAIN or data.keys() & _PROMPT_KEYS:
        return []
    known = {key for each in FORMATS.values() for key in each.keys}
    strange = [str(key)[:40] for key in data if key not in known][:MAX_STRANGE_KEYS]
    mistyped = all(get_close_matches(key, known, cutoff=0.8) for key in strange)
    return [] if mistyped or len(strange) < 2 else strange


def read_agent(path: Path) -> Agent:
    """Read an agent in any format, or raise `SegueError` with all of its problems."""
    return check_file(Path(path)).valid().agent
