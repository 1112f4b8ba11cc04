"""Changes the call's language, for a caller's words or for a `set_language` step."""

from itertools import islice

from segue.agent.fields import DICTATED
from segue.agent.language_rules import is_language
from segue.call import log
from segue.call.engine.context import EngineContext
from segue.call.log.state import Turn
from segue.call.prompt.language import call_language, candidates, is_settled, language_of
from segue.languages import detection
from segue.languages.tags import AUTO, closest

_FROM_ANYWHERE = ("name", "address", "choice", *DICTATED)
"""A value of these types may be in any language, whatever the caller speaks."""


def follow_caller(call: EngineContext, text: str) -> None:
    """Take the language of a turn that has just entered the history, if its words show one."""
    state, among = call.state, candidates(call.state, call.active)
    if not among:
        return
    items = state.history.values()
    turns = (item for item in items if isinstance(item, Turn) and item.role == "user")
    standing: detection.Standing = "opening" if len([*islice(turns, 2)]) < 2 else "unsettled"
    asked = call.active.stage.collect.get(state.collection.asked or "")
    value_due = asked is not None and asked.type in _FROM_ANYWHERE
    if value_due and is_settled(state) and not asks_for_language(call, text):
        return
    if value_due or is_settled(state):
        standing = "settled"
    found = detection.detect(text, among, among[0], standing)
    if found and (found != among[0] or not is_settled(state)):
        _change(call, log.LanguageSet(found, "caller"))


def asks_for_language(call: EngineContext, text: str) -> bool:
    """Whether the turn is only a request such as "in English, please". One word may be a name."""
    among = candidates(call.state, call.active)
    return bool(among and len(text.split()) > 1 and detection.asked_for(text, among))


def set_language(call: EngineContext, wanted: str) -> str | None:
    """Perform the step, or say why not."""
    agent, wanted = call.active.agent, wanted.strip()
    if wanted == AUTO:
        if (now := call_language(call.state, agent)) and call.state.language:
            _change(call, log.LanguageSet(now, "caller"))
        return None
    if agent.languages:
        listed = agent.call_languages
        tag = closest(wanted, listed) or detection.named(wanted, listed)
        if tag is None:
            return f"the language has to be one of {', '.join(listed)}."
    elif not is_language(tag := wanted):
        return "the language has to be a tag, such as es or pt-BR."
    _change(call, log.LanguageSet(tag, "step"))
    return None


def _change(call: EngineContext, fact: log.LanguageSet) -> None:
    if fact != call.state.language:
        before = language_of(call.state, call.active)
        call.record(fact)
        if language_of(call.state, call.active) != before:
            call.emit(call.session())
