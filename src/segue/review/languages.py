"""Says what each of an agent's languages lacks."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from segue.agent import templates
from segue.agent.lines import PerLanguage, given_in
from segue.agent.model import HOLDING_LINE, Agent, Route
from segue.agent.problems import Place, Problem, dotted
from segue.languages.stock import SHIPPED, language_data, name_of
from segue.languages.tags import AUTO, closest, code_of, in_voice_name

_SPOKEN = ("greeting", "announce", "ask", "confirm", "say", "interim", "options")
_WITH_STOCK_LINE = {"apology": Agent.model_fields["apology"].default, "holding_line": HOLDING_LINE}
_MOST_NAMED = 4


def lacks(agent: Agent) -> Iterator[Problem]:
    """Lines and stock data. What the settings lack is left to `unheard` and `unspoken`."""
    lines = list(_lines(agent, ())) if agent.languages else []
    for place, tag in _named(agent):
        if language_data(tag) is None:
            message = (
                f"Segue has no stock data for {_name(tag)}, so its own lines are in English, and "
                f"it reads no yes or no; it has data for {', '.join(SHIPPED)}"
            )
            yield Problem(place, message, "warning")
    for tag in agent.call_languages if agent.languages else ():
        missing = [at for at, line in lines if _is_missing(agent, at, line, tag)]
        if missing:
            more = f" and {len(missing) - _MOST_NAMED} more" * (len(missing) > _MOST_NAMED)
            named = ", ".join(map(dotted, missing[:_MOST_NAMED])) + more
            yield Problem(_place(agent, tag), f"there is no {_name(tag)} for {named}", "warning")
    if not agent.languages:
        for place, route in agent.handoffs():
            if isinstance(route, Route) and route.language and not _may_change(agent):
                message = "no language is ever detected, since the agent lists no `languages`"
                yield Problem((*place, "language"), message, "warning")


def unheard(agent: Agent, recogniser: str) -> Iterator[Problem]:
    """For an agent whose recogniser is this embedded one, which knows only English."""
    for place, tag in _named(agent):
        if code_of(tag) != "en":
            message = f"the embedded recogniser {recogniser} knows only English, not {_name(tag)}"
            yield Problem(place, message, "warning")


def unspoken(agent: Agent, embedded: Callable[[str | None], str | None]) -> Iterator[Problem]:
    """`embedded` gives the embedded voice that a name leads to, if it leads to one."""
    warned: set[str] = set()
    for stage in agent.stage_names:
        for tag in agent.languages_of(stage):
            name = agent.voice_in(stage, tag).name
            used = embedded(name) or name
            own = in_voice_name((used or "").rpartition("/")[2].rpartition(":")[2])
            if tag and tag != AUTO and own and code_of(own) != code_of(tag) and tag not in warned:
                warned.add(tag)
                message = (
                    f"there is no {_name(tag)} voice, so {used} speaks it; name one, as in "
                    f"voice: {{{code_of(tag)}: NAME}}"
                )
                place = next(at for at, each in _named(agent) if code_of(each) == code_of(tag))
                yield Problem(place, message, "warning")


def _name(tag: str) -> str:
    return name_of(tag) or f"'{tag[:40]}'"


def _place(agent: Agent, tag: str) -> Place:
    listed = closest(tag, agent.languages)
    return ("languages", agent.languages.index(listed)) if listed else ("language",)


def _named(agent: Agent) -> Iterator[tuple[Place, str]]:
    """Each language that a call can be in, at the first place that names it."""
    named = [(_place(agent, tag), tag) for tag in agent.call_languages]
    named += [
        (("stages", n, "language"), s.language) for n, s in agent.stages.items() if s.language
    ]
    seen = {AUTO}
    for place, tag in named:
        if code_of(tag) not in seen:
            seen.add(code_of(tag))
            yield place, tag


def _may_change(agent: Agent) -> bool:
    return any(step.set_language for _, step in agent.all_steps())


def _lines(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    """Each line that a caller may hear word for word."""
    if isinstance(value, str):
        key = next(part for part in reversed(place) if isinstance(part, str))
        if place[-2:] == ("greeting", "text"):
            yield place[:-1], value
        elif key in _SPOKEN or (len(place) == 1 and key in _WITH_STOCK_LINE):
            yield place, value
    elif isinstance(value, Route) and value.language:
        return  # It is open in one language, so one announcement is enough.
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if name not in ("parameters", "vars", "http", "python", "set_variable", "avatar"):
                yield from _lines(getattr(value, name), (*place, field.alias or name))
    elif isinstance(value, dict | tuple):
        for part, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _lines(each, (*place, part))


def _is_missing(agent: Agent, place: Place, line: str, tag: str) -> bool:
    if place[0] == "stages" and agent.stages[str(place[1])].language:
        return False
    if place[0] in _WITH_STOCK_LINE and language_data(tag):
        stock = line == _WITH_STOCK_LINE[str(place[0])]
        if stock or isinstance(line, PerLanguage):
            return False
    if isinstance(line, PerLanguage):
        return given_in(line, tag) is None
    worded = any(map(str.isalpha, templates.render(line, {})))
    return worded and tag != agent.call_languages[0]
