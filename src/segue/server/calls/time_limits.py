"""Ends a call that has gone on for too long, or whose caller has taken no turn for too long."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from segue.call import log
from segue.call.log.end_reasons import EndReason
from segue.server.calls.live_call import LiveCall, Observer
from segue.settings.limits import Limits


@contextmanager
def keep_time(limits: Limits, live_call: LiveCall) -> Iterator[Observer]:
    loop = asyncio.get_running_loop()
    timers: dict[str, asyncio.TimerHandle] = {}

    def end_in(seconds: float, reason: str) -> None:
        if timer := timers.get(reason):
            timer.cancel()
        timers[reason] = loop.call_later(seconds, live_call.end, reason)

    def on_entry(entry: log.Entry) -> None:
        if timers and isinstance(entry.fact, log.TurnAdded) and entry.fact.role == "user":
            end_in(limits.idle_s, EndReason.IDLE)

    if live_call.call.kind != "chat":  # A chat has its own idle window, and lasts for days.
        longest = min(limits.call_s, live_call.call.booking.get("max_duration_s") or limits.call_s)
        end_in(longest - live_call.call.elapsed_ms() / 1000, EndReason.TIME_LIMIT)
        end_in(limits.idle_s, EndReason.IDLE)
    try:
        yield Observer(on_entry=on_entry)
    finally:
        while timers:
            timers.popitem()[1].cancel()
