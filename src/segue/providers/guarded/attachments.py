"""Marks each attachment with the model that made it, and shows it to no other."""

import json
import logging
from dataclasses import replace
from hashlib import sha256
from urllib.parse import urlsplit

from segue.call.ports import Attachment, Message, View
from segue.providers.selection.targets import Target

log = logging.getLogger(__name__)

MAX_BYTES = 128_000
_CHARACTERS_PER_TOKEN = 3


def marked(attachment: Attachment | None, target: Target) -> Attachment | None:
    """The attachment as the log is to keep it, or None if it cannot be kept."""
    if attachment is None:
        return None
    try:
        stored = json.dumps(dict(attachment.data), ensure_ascii=False, allow_nan=False)
        kept = Attachment(_mark(target) + attachment.service, json.loads(stored))
        if len((kept.service + stored).encode()) <= MAX_BYTES:
            return kept
    except (AttributeError, TypeError, ValueError, RecursionError):
        pass
    log.warning("%s attached something that is too large or not JSON. It is lost.", target.label)
    return None


def has_attachments(view: View) -> bool:
    return any(m.attachment or any(c.attachment for c in m.tool_calls) for m in view.messages)


def with_own_attachments(view: View, target: Target, spare_tokens: int) -> View:
    """Those of the current turn are always kept, and older ones while the context has room."""
    mark, room, current = _mark(target), spare_tokens * _CHARACTERS_PER_TOKEN, True

    def own(attachment: Attachment | None) -> Attachment | None:
        if attachment and attachment.service.startswith(mark) and (current or room > 0):
            return replace(attachment, service=attachment.service.removeprefix(mark))
        return None

    messages: list[Message] = []
    for message in reversed(view.messages):
        current = current and message.role != "user"
        # A reply's calls repeat what its text has, and it is sent only once.
        found = (own(message.attachment), *(own(call.attachment) for call in message.tool_calls))
        room -= max(len(str(each.data)) if each else 0 for each in found)
        calls = tuple(replace(call, attachment=own(call.attachment)) for call in message.tool_calls)
        messages.append(replace(message, tool_calls=calls, attachment=own(message.attachment)))
    return replace(view, messages=tuple(reversed(messages)))


def _mark(target: Target) -> str:
    """The same on every worker. It names the model, since one gateway serves many vendors."""
    url = urlsplit(target.service.url or "")
    address = url.netloc.rpartition("@")[2] + url.path.rstrip("/")
    source = json.dumps([target.provider, address, target.service.factory, target.name])
    return sha256(source.encode()).hexdigest()[:16] + ":"
