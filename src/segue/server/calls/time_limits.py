"""Ends a call that has gone on for too long, or whose caller has been gone for too long."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from segue.call import log
from segue.server.calls.live_call import LiveCall, Watcher
from segue.settings.limits import Limits

TIME_LIMIT = "time_limit"
IDLE = "idle"


@contextmanager
def keep_time(limits: Limits, live_call: LiveCall) -> Iterator[Watcher]:
    loop = asyncio.get_running_loop()
    timers: dict[str, asyncio.TimerHandle] = {}

    def end_in(seconds: float, reason: str) -> None:
        if timer := timers.get(reason):
            timer.cancel()
        timers[reason] = loop.call_later(seconds, live_call.end, reason)

    def logged(entry: log.Entry) -> None:
        if timers and isinstance(entry.fact, log.TurnAdded) and entry.fact.role == "user":
            end_in(limits.idle_s, IDLE)

    if live_call.call.kind != "chat":  # A chat has its own idle window, and lasts for days.
        end_in(limits.call_s - live_call.call.elapsed_ms() / 1000, TIME_LIMIT)
        end_in(limits.idle_s, IDLE)
    try:
        yield Watcher(lambda _: None, logged=logged)
    finally:
        while timers:
            timers.popitem()[1].cancel()
