"""A phone transfer as the stored log shows it. No engine runs the call while it rings."""

from collections.abc import Sequence
from dataclasses import replace

from segue.call import log
from segue.call.log.state import ToolUse, replay
from segue.call.log.storage import withhold_private

NOTE_PREFIX = "item_transfer"


def failure(error: str) -> str:
    return f"the transfer failed, and you still have the call. {error}"


def note(id: str, error: str) -> log.TurnAdded:
    """Tells the model what a hook has no result for, and a private tool's result is not stored."""
    text = f"The caller could not be put through: {error} Help them."
    return log.TurnAdded(id, "system", text)


def next_number(began: log.TransferBegan) -> log.TransferBegan | None:
    return replace(began, to=began.then[0], then=began.then[1:]) if began.then else None


def ringing(entries: Sequence[log.Entry]) -> tuple[int, log.TransferBegan] | None:
    """The transfer that awaits its outcome, with its entry's number."""
    for entry in reversed(entries):
        if isinstance(entry.fact, log.TransferBegan):
            return entry.seq, entry.fact
        if isinstance(entry.fact, log.TransferTried | log.CallResumed):
            break
    return None


def answered(entries: Sequence[log.Entry]) -> bool:
    return any(isinstance(e.fact, log.TransferTried) and not e.fact.error for e in entries)


def outcome(
    entries: Sequence[log.Entry], error: str | None, at_ms: int, *, caller_left: bool = False
) -> list[log.Entry]:
    """The entries that settle the ringing number, if there is one, and begin any next one."""
    if (found := ringing(entries)) is None:
        return []
    (seq, began), state = found, replay(entries)
    facts: list[tuple[log.Fact, str | None]] = [(log.TransferTried(began.to, error), None)]
    if error and not caller_left and (following := next_number(began)):
        facts.append((following, None))
    else:
        cause, use = error and failure(error), state.history.get(began.run)
        if isinstance(use, ToolUse) and use.result is None:
            output = f"Error: {cause}" if cause else "Done."
            result = log.ToolReturned(f"{use.id}r", use.call_id, output, "error" if error else "ok")
            facts.append((result, use.private))
        if began.hook:
            facts.append((log.HookRan(began.hook, cause), None))
        if cause:
            facts.append((note(f"{NOTE_PREFIX}{seq}", cause), None))
    at_ms = max(at_ms, entries[-1].at_ms)
    return [
        withhold_private(log.Entry(state.seq + n, at_ms, fact, private))
        for n, (fact, private) in enumerate(facts, 1)
    ]
