"""A phone transfer as the stored log shows it. No engine runs the call while it rings."""

from collections.abc import Sequence

from segue.call import log
from segue.call.log.state import ToolUse, replay
from segue.call.log.storage import withhold_private

NOTE_PREFIX = "item_transfer"


def failure(error: str) -> str:
    return f"the transfer failed, and you still have the call. {error}"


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


def outcome(entries: Sequence[log.Entry], error: str | None, at_ms: int) -> list[log.Entry]:
    """The entries that settle the ringing transfer, if there is one. A resumed call reads them."""
    if (found := ringing(entries)) is None:
        return []
    (seq, began), state = found, replay(entries)
    facts: list[tuple[log.Fact, str | None]] = [(log.TransferTried(began.to, error), None)]
    use = state.history.get(began.run)
    if isinstance(use, ToolUse) and use.result is None:
        output = f"Error: {failure(error)}" if error else "Done."
        result = log.ToolReturned(f"{use.id}r", use.call_id, output, "error" if error else "ok")
        facts.append((result, use.private))
    if error:
        # A hook has no result to say this in, and a private tool's result is not stored.
        note = f"You tried to reach a person, but {failure(error)} Tell the caller, and help them."
        facts.append((log.TurnAdded(f"{NOTE_PREFIX}{seq}", "system", note), None))
    at_ms = max(at_ms, entries[-1].at_ms)
    return [
        withhold_private(log.Entry(state.seq + n, at_ms, fact, private))
        for n, (fact, private) in enumerate(facts, 1)
    ]
