"""The language that a call is in, and what a model and a recogniser are told of it."""

from segue.agent.model import Agent
from segue.call.log.state import CallState
from segue.call.stage import ActiveStage
from segue.languages.stock import name_of
from segue.languages.tags import AUTO, closest, code_of

SETTLED = "The call is in {name}. Write only in {name}, unless you are instructed otherwise."
UNSETTLED = "Write in the caller's language if it is one of {names}, and until then in {name}."


def call_language(state: CallState, agent: Agent) -> str | None:
    """A step's or the caller's, or else the client's, or else an agent's."""
    given, client, own = state.language, state.overrides.language, agent.call_languages
    if given and given.by != "agent":
        chosen = given.language
    elif client and not (client == AUTO and agent.languages):
        chosen = client
    elif given and (not own or closest(given.language, agent.languages)):
        chosen = given.language
    else:
        return own[0] if own else None
    # A client's "en" must not take the country, and so the currency, from an agent's "en-GB".
    listed = closest(chosen, own)
    return listed if listed and chosen == code_of(chosen) else chosen


def language_of(state: CallState, active: ActiveStage) -> str | None:
    """The language in which the stage both listens and speaks."""
    return active.own_language or call_language(state, active.agent)


def is_settled(state: CallState) -> bool:
    """Whether anything but an agent's default has shown the call's language."""
    shown = state.language is not None and state.language.by != "agent"
    return shown or state.overrides.language not in (None, AUTO)


def candidates(state: CallState, active: ActiveStage) -> tuple[str, ...]:
    """What the next turn may be found to be in, the present one first. Empty if it is fixed."""
    listed, now = active.agent.call_languages, language_of(state, active)
    chosen = state.language is not None and state.language.by == "step"
    if not now or len(listed) < 2 or chosen or active.own_language:
        return ()
    return (now, *(tag for tag in listed if code_of(tag) != code_of(now)))


def recogniser_language(state: CallState, active: ActiveStage) -> str | None:
    """A recogniser that is held to the wrong language translates, or writes nonsense."""
    if candidates(state, active) and not is_settled(state):
        return AUTO
    language, client = language_of(state, active), state.overrides.language
    # A client is shown the tag that it sent.
    return (
        client if client and not active.own_language and client == code_of(language) else language
    )


def instruction(state: CallState, active: ActiveStage) -> str:
    """Nothing, for a call that can only be in English."""
    language, open_to = language_of(state, active), candidates(state, active)
    name = name_of(language) if language else None
    if name and open_to and not is_settled(state):
        return UNSETTLED.format(names=", ".join(name_of(tag) or tag for tag in open_to), name=name)
    several = len(active.agent.call_languages) > 1 or bool(
        state.language and state.language.by != "agent"
    )
    return SETTLED.format(name=name) if name and (several or code_of(language) != "en") else ""
