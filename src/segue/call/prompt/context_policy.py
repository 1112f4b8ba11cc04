"""Context policies: what the target of a handoff is told, and which of the past it may see."""

from collections.abc import Iterator

from segue.agent.handoff_options import HandoffOptions
from segue.call.log import Briefing
from segue.call.log.state import CallState, Item, ToolUse
from segue.call.ports import Message
from segue.call.stage import ActiveStage

TAKEN_OVER = (
    "This conversation has already been handed to you, and you can see all of it. Deal with the "
    "caller's latest message yourself. Do not greet them anew or offer to connect them."
)
SUMMARIZED = (
    "This conversation has already been handed to you, with a summary and its last few messages. "
    "Deal with the caller's latest message yourself. Do not greet them anew."
)
RECENT_ONLY = (
    "This conversation has already been handed to you, with only its last few messages. "
    "Deal with the caller's latest message yourself. Do not greet them anew."
)
NO_CONTEXT = (
    "This conversation has been handed to you, and you have not been told what came before. "
    "When you first speak, introduce yourself briefly and find out what the caller needs."
)
FROM_PRIVATE = (
    "This conversation has been handed to you from a private step, whose turns you cannot see. "
    "Carry on from that step's outcome. Do not greet the caller anew or ask what was said there."
)
NO_OUTCOME = "The private step is over."
SUMMARY_TURNS = 2
MAX_NOTE_CHARACTERS = 4000


def brief(source: ActiveStage, options: HandoffOptions, summary: str | None) -> Briefing:
    name = source.agent.name if options.agent else source.position.stage
    turns, veiled = options.recent_turns or 0, bool(source.privacy)
    if options.context != "summary":
        return Briefing(options.context, turns, source=name, veiled=veiled)
    if veiled:
        return Briefing("none", turns or SUMMARY_TURNS, source=name, veiled=True)
    if not (summary and summary.strip()):
        return Briefing(source=name, fallback=True)
    return Briefing("summary", turns or SUMMARY_TURNS, summary.strip()[:MAX_NOTE_CHARACTERS], name)


def opening_line(state: CallState) -> str:
    if state.arrival is None:
        return ""
    briefing = state.arrival.briefing
    if briefing.veiled:
        return FROM_PRIVATE
    if briefing.context == "none":
        return RECENT_ONLY if briefing.recent_turns else NO_CONTEXT
    return SUMMARIZED if briefing.context == "summary" else TAKEN_OVER


def summary_of(state: CallState) -> list[Message]:
    briefing = state.arrival.briefing if state.arrival else Briefing()
    if not briefing.summary:
        return []
    lead = f"{briefing.source} handed this conversation over. Do not ask again what this covers."
    return [Message("system", f"{lead}\nSummary: {briefing.summary}", id="summary")]


def visible(state: CallState, active: ActiveStage) -> Iterator[Item]:
    """The items that the stage may see, newest first."""
    arrival = state.arrival
    boundary = arrival.seq if arrival and arrival.briefing.context != "transcript" else 0
    turns_left = arrival.briefing.recent_turns if arrival else 0
    for item in reversed(state.history.values()):
        if item.seq < boundary and not turns_left:
            return
        if not active.can_see(item.private) or not _says_something(item, active):
            continue
        if item.seq >= boundary:
            yield item
        elif not isinstance(item, ToolUse) and item.role != "system":
            turns_left -= item.role == "user"
            yield item


def _says_something(item: Item, active: ActiveStage) -> bool:
    if isinstance(item, ToolUse):
        # A handoff that worked shows in the instructions. Only a failed one needs its call.
        return item.runner != "handoff" or bool(item.result and item.result.status != "ok")
    if item.text is None:
        return active.traits.hears and item.role == "user"
    return bool(item.text.strip()) and not item.aside
