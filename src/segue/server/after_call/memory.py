"""Recalls a returning caller as a call begins, and remembers them once it has ended."""

import logging
import re
from datetime import timedelta
from typing import Any

from segue.agent.after_call import Memory
from segue.analytics.call_agents import inline_key
from segue.call.log.state import CallState
from segue.call.redaction.mask import REDACTED
from segue.errors import SegueError
from segue.store.calls import CallRow
from segue.store.columns import dumps, now
from segue.store.memories import Memories

logger = logging.getLogger(__name__)

MAX_VALUE_CHARACTERS = 4000
MAX_SUMMARY_CHARACTERS = 2000

_NUMBER = re.compile(r"\+[1-9][0-9]{6,14}")
# Twilio has given these for a withheld number. They spell ANONYMOUS, RESTRICTED and so on.
_WITHHELD = ("+266696687", "+7378742833", "+86282452253", "+2562533", "+8656696")


async def recall(memories: Memories, call: CallRow, memory: Memory | None) -> dict[str, Any]:
    """The `remembered` root. A call goes ahead without it if the database is away."""
    if not (memory and (contact := _contact(call))):
        return {}
    try:
        agent = call.agent_id or inline_key(call.agent)
        earlier = await memories.begin(call.id, agent, contact, memory.days)
    except SegueError as error:
        logger.warning("Call %s: earlier calls could not be recalled: %s", call.id, error)
        return {}
    values = {name: v for row in reversed(earlier) for name, v in row.userdata.items()}
    summaries = [row.summary for row in earlier if row.summary][: memory.summaries]
    return {
        "userdata": {name: v for name, v in values.items() if memory.keeps(name)},
        "summary": "\n".join(reversed(summaries)) or None,
    }


async def keep_userdata(
    memories: Memories, call: CallRow, memory: Memory, state: CallState
) -> None:
    """`state` is from the stored log, which has nothing that a private stage kept to itself."""
    kept = {
        name: value
        for name, value in state.userdata.items()
        if memory.keeps(name)
        and len(text := dumps(value)) <= MAX_VALUE_CHARACTERS
        and REDACTED not in text
    }
    at = call.ended_at or now()
    await memories.keep(call.id, userdata=kept, at=at, expires_at=at + timedelta(days=memory.days))


async def keep_summary(memories: Memories, call: CallRow, summary: str) -> None:
    await memories.keep(call.id, summary=summary[:MAX_SUMMARY_CHARACTERS])


def _contact(call: CallRow) -> str | None:
    """Callers who withhold their numbers all look alike, so none of them is remembered."""
    contact = call.contact or ""
    unknown = call.kind == "phone" and (contact in _WITHHELD or not _NUMBER.fullmatch(contact))
    return None if unknown else contact
