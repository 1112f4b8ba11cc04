"""Recovers a call from its log: ends whatever was in flight, and asks for any reply that is due."""

from itertools import takewhile

from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.collect.questions import report_failure
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.hooks import report_not_put_through
from segue.call.log.state import ToolUse, Turn
from segue.call.log.transfers import NOTE_PREFIX
from segue.call.prompt.context_policy import visible

CUT_OFF = "The call was cut off."
UNKNOWN = (
    "Error: the call was cut off while this was running, so whether it took effect is unknown. "
    "Tell the caller so. Do not make it again unless they ask."
)
LOST = "The line dropped, and the caller's last words were lost. Ask them to say that again."


def recover(call: EngineContext, agenda: Agenda, *, afresh: bool) -> None:
    state = call.state
    call.record(log.CallResumed(call.active.position, afresh))
    if handoff := state.handoff:
        call.record(log.HandoffAborted(handoff.id, "error", CUT_OFF))
        source, model = state.position.stage, call.active.stage.model
        info = events.HandoffInfo(
            handoff.id,
            handoff.route,
            handoff.call_id,
            source,
            handoff.to,
            model,
            None,
            state.stage_visit,
        )
        call.emit(events.HandoffAborted(info, "error", CUT_OFF))
    for use in sorted(map(state.tool_use, state.open_calls), key=lambda use: use.seq):
        if use.runner == "handoff":
            output = "Error: the line dropped, so the handoff was not made. It may be made again."
            call.record(log.ToolReturned(call.new_id("item"), use.call_id, output, "error"))
        else:
            call.record(log.ToolReturned(call.new_id("item"), use.call_id, UNKNOWN, "unknown"))
    for job in state.delegations.values():
        call.record(log.DelegateEnded(job.id, "failed"))
        text = f"The background job given to {job.name} was cut off, and its outcome is unknown."
        call.record(log.TurnAdded(call.new_id("item"), "system", text))
    turns = [item for item in state.history.values() if isinstance(item, Turn)]
    for turn in turns:
        if turn.text is None:
            call.record(log.TurnRevised(turn.id, "", cut=True))
    if state.collection.status == "confirmed" and call.active.stage.hooks.on_collected:
        call.record(log.HookRan("on_collected", CUT_OFF))
        report_failure(call, agenda, unknown=True)
    elif not afresh and call.active.agent.channel != "text":
        _request_unfinished_reply(call, agenda, turns)


def _request_unfinished_reply(call: EngineContext, agenda: Agenda, turns: list[Turn]) -> None:
    state = call.state
    collecting = call.active.stage.collect and state.collection.status == "open"
    if turns and turns[-1].id.startswith(NOTE_PREFIX) and state.transfer:
        report_not_put_through(call, agenda, state.transfer.hook)
        return
    spoken = [turn for turn in turns if turn.role != "system" and not turn.aside]
    said = [turn for turn in spoken if turn.role == "user" or turn.text is not None]
    # Only the stage that was told something private may ask for it again.
    own = said and call.active.can_see(said[-1].private)
    if own and said[-1].role == "user" and (said[-1].text is None or said[-1].private):
        agenda.request_reply(cue=None if collecting else LOST)
        return
    last = next(visible(state, call.active), None)
    arrived = state.arrival.seq if state.arrival else 0
    cut_off = bool(spoken) and spoken[-1].text is None
    if not said:
        if greeting := call.active.stage.greeting or call.active.agent.greeting:
            agenda.request_reply(greeting=greeting)
        elif collecting or cut_off:
            agenda.request_reply()
    elif (
        isinstance(last, ToolUse)
        or said[-1].role == "user"
        or said[-1].cut
        or said[-1].seq < arrived
    ):
        agenda.request_reply()
        unanswered = takewhile(lambda turn: turn.role == "user" and turn.seq > arrived, said[::-1])
        agenda.route_again(turn.id for turn in unanswered)
    elif collecting or cut_off or (last and last.role == "system"):
        agenda.request_reply()
