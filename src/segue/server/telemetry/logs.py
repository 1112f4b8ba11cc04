"""The server's own log, as text or as JSON that names the call and its stage."""

import asyncio
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from segue.analytics.timeline_builder import TimelineBuilder

logger = logging.getLogger("segue.calls")

_running: dict[str, TimelineBuilder] = {}
"""Global, as logging itself is."""


@contextmanager
def following(call_id: str, timeline: TimelineBuilder) -> Iterator[None]:
    _running[call_id] = timeline
    try:
        yield
    finally:
        if _running.get(call_id) is timeline:
            del _running[call_id]


def note(call_id: str, event: str, text: str, **fields: str) -> None:
    """Log a step of a call. `text` has a `%s` for each field, and none holds what was said."""
    extra = {"fields": {"event": event, **fields}}
    logger.info(f"Call %s: {text}", call_id, *fields.values(), extra=extra)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if call_id := _call_of(record):
            line["call_id"] = call_id
            if (timeline := _running.get(call_id)) and timeline.stays:
                line |= timeline.stays[-1].model_dump(include={"agent", "version", "stage"})
        if record.name == logger.name:
            line |= getattr(record, "fields", {})
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def _call_of(record: logging.LogRecord) -> str | None:
    """The call that the message names, or whose task wrote it.

    A context variable would also mark the shared tasks that a call happened to start.
    """
    if str(record.msg).startswith("Call %s") and isinstance(record.args, tuple) and record.args:
        return str(record.args[0])
    with suppress(RuntimeError):  # It comes from a thread.
        if task := asyncio.current_task():
            return next((part for part in task.get_name().split(":") if part in _running), None)
    return None


def use_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
