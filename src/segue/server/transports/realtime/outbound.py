"""Translates the engine's events into Realtime server events."""

import base64
import json
import logging
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from segue.agent.provider_choice import plain_name
from segue.call import events
from segue.call.events import SessionUpdated
from segue.call.log import ResponseStatus
from segue.call.log.state import Item, ToolUse, Turn
from segue.call.ports import Usage
from segue.server.transports.realtime import server_objects
from segue.server.transports.realtime.dialects import DIALECTS, Dialect
from segue.server.transports.realtime.edges import edges
from segue.server.transports.realtime.server_objects import Json
from segue.settings.limits import Limits

logger = logging.getLogger(__name__)

_NOT_OPENAIS = ("warning", "session.handoff.", "session.tool.", "session.subagent.")


class Outbound:
    """Holds the response and the content part in progress, since later events repeat their ids."""

    def __init__(
        self,
        call_id: str,
        write: Callable[[str], None],
        trusted: bool = True,
        dialect: Dialect = DIALECTS["segue"],
        unread_bytes: int = Limits().unread_bytes,
    ) -> None:
        """A client that is not `trusted` is shown no instructions and no server-run tools."""
        self._trusted, self.dialect = trusted, dialect
        self._unread_bytes = unread_bytes
        self.audio_clock: Callable[[], int] = int
        self._call_id, self._write = call_id, write
        self._conversation_id = "conv_" + call_id.partition("_")[2]
        self._numbers = count(1)
        self._response: Json = {}
        self._part: Json = {}
        self._previous: str | None = None
        self._spoken = False

    @property
    def response_id(self) -> str | None:
        return self._response.get("id")

    def send(self, kind: str, **fields: Any) -> None:
        if not self.dialect.extra_events and kind.startswith(_NOT_OPENAIS):
            return
        event_id = f"event_{self._call_id[-8:]}{next(self._numbers):05x}"
        event = {"type": kind, "event_id": event_id, **fields}
        try:
            frame = to_json(event).decode()
        except PydanticSerializationError:  # Half a surrogate pair, from a provider or a tool.
            frame = json.dumps(event, ensure_ascii=False).encode(errors="replace").decode()
        self._write(frame)

    def _opened(self, now: SessionUpdated) -> None:
        first = self._session(now) | {"handoff": None}
        self.send("session.created", session=first, conversation_id=self._conversation_id)
        # Foundry's clients wait for this to learn the first stage.
        if len(now.active.agent.stages) > 1 or now.active.stage.routes:
            self.on_event(now)

    def refuse(self, refusal: events.Refusal, event_id: str | None = None) -> None:
        error = {"code": refusal.code, "message": str(refusal), "param": refusal.param}
        kind = "server_error" if refusal.code == "server_error" else "invalid_request_error"
        self.send("error", error={"type": kind, **error, "event_id": event_id})

    def warn(self, code: str, message: str) -> None:
        """About an event of the client's. If it takes no `warning`, the server's log has it."""
        if not self.dialect.extra_events:
            logger.info("Call %s: %s: %r", self._call_id, code, message)
        self.on_event(events.Notice(code, message))

    def empty_response(
        self, metadata: Mapping[str, str] | None, status: ResponseStatus = "completed"
    ) -> None:
        """Answer a request that never reached the call. No response may be in progress."""
        id = f"resp_{self._call_id[-8:]}e{next(self._numbers):05x}"
        self._response_started(events.ResponseStarted(id, None, metadata=metadata))
        self._response_ended(events.ResponseEnded(status, None, Usage()))

    def retrieved(self, item: Item, item_id: str) -> None:
        if isinstance(item, ToolUse) and item.id != item_id:
            self.send("conversation.item.retrieved", item=server_objects.result(item))
        else:
            self.send("conversation.item.retrieved", item=server_objects.item(item))

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.AudioSent():
                audio = base64.b64encode(event.audio)
                self.send("response.output_audio.delta", **self._part, delta=audio)
            case events.TextSent():
                kind = "output_audio_transcript" if self._spoken else "output_text"
                self.send(f"response.{kind}.delta", **self._part, delta=event.text)
            case events.ResponseStarted():
                self._response_started(event)
            case events.MessageStarted():
                self._message_started(event)
            case events.MessageEnded():
                self._message_ended(event.turn)
            case events.ClientCalled():
                self._client_called(event)
            case events.ResponseEnded():
                self._response_ended(event)
            case SessionUpdated():
                self._updated(event)
            case events.HandoffStarted():
                self.send("session.handoff.started", **server_objects.handoff_fields(event.info))
            case events.HandoffCompleted():
                times = {"prepare_duration_ms": event.prepare_ms, "duration_ms": event.total_ms}
                self.send(
                    "session.handoff.completed",
                    **server_objects.handoff_fields(event.info),
                    **times,
                )
            case events.HandoffAborted():
                error = {"error": _failure("handoff_failed", event.error)} if event.error else {}
                info = server_objects.handoff_fields(event.info)
                self.send("session.handoff.aborted", **info, reason=event.reason, **error)
            case events.ServerToolStarted() if self._trusted:
                self.send("session.tool.started", **server_objects.server_tool(event.use))
            case events.ServerToolFinished() if self._trusted:
                self.send("session.tool.completed", **server_objects.server_tool(event.use))
            case events.DelegateStarted(job):
                self.send("session.subagent.started", **server_objects.delegate(job))
            case events.DelegateEnded(job, "completed"):
                self.send("session.subagent.completed", **server_objects.delegate(job))
            case events.DelegateEnded(job, end):
                self.send("session.subagent.aborted", **server_objects.delegate(job), reason=end)
            case events.CallOpened(session):
                self._opened(session)
            case events.Notice() if self._trusted or event.code != "hook_failed":
                self.send("warning", warning={"code": event.code, "message": event.message})
            case _:
                self._conversation(event)

    def _updated(self, now: SessionUpdated) -> None:
        session = self._session(now)
        # `session.created` may still be waiting to be sent, and is about as long.
        room = self._unread_bytes - 2 * len(json.dumps(session))
        told = None if self._trusted else now.routes
        agent, stage = now.active.agent, now.active.position.stage
        session["handoff"] |= edges(agent, stage, now.language, room, told)
        self.send("session.updated", session=session)

    def _session(self, now: SessionUpdated) -> Json:
        shown = now if self._trusted else server_objects.public(now)
        named_choice = self.dialect.reads_named_tool_choice
        session = server_objects.session(shown, self._call_id, named_choice=named_choice)
        for node in () if self._trusted else session["handoff"]["nodes"]:
            node["description"] = ""
        return session

    def _conversation(self, event: events.Event) -> None:
        match event:
            case events.SpeechStarted():
                kind = "input_audio_buffer.speech_started"
                self.send(kind, item_id=event.item_id, audio_start_ms=event.at_ms)
            case events.SpeechStopped():
                kind = "input_audio_buffer.speech_stopped"
                self.send(kind, item_id=event.item_id, audio_end_ms=event.at_ms)
            case events.SilenceNoticed():
                end = self.audio_clock()
                span = {"audio_start_ms": max(0, end - event.duration_ms), "audio_end_ms": end}
                self.send("input_audio_buffer.timeout_triggered", item_id=event.item_id, **span)
            case events.ItemAdded(item=item, previous=previous):
                if isinstance(item, Turn) and item.spoken:
                    kind = "input_audio_buffer.committed"
                    self.send(kind, item_id=item.id, previous_item_id=previous)
                self._added(server_objects.item(item), previous)
            case events.ResultAdded():
                self._added(server_objects.result(event.use), event.use.id)
            case events.TranscriptDelta():
                part = {"item_id": event.item_id, "content_index": 0, "delta": event.text}
                self.send("conversation.item.input_audio_transcription.delta", **part)
            case events.TranscriptReady():
                kind = "conversation.item.input_audio_transcription"
                part = {"item_id": event.item_id, "content_index": 0}
                if event.error:
                    error = _failure("transcription_failed", event.error)
                    self.send(f"{kind}.failed", **part, error=error)
                    return
                used = {"type": "duration", "seconds": event.duration_ms / 1000}
                self.send(f"{kind}.completed", **part, transcript=event.text, usage=used)
            case events.ItemTruncated():
                part = {"item_id": event.item_id, "content_index": 0}
                self.send("conversation.item.truncated", **part, audio_end_ms=event.heard_ms)
            case events.ItemRemoved():
                self.send("conversation.item.deleted", item_id=event.item_id)

    def _added(self, item: Json, previous: str | None) -> None:
        for kind in ("conversation.item.added", "conversation.item.done"):
            self.send(kind, item=item, previous_item_id=previous)

    def _response_started(self, event: events.ResponseStarted) -> None:
        self._spoken = event.format is not None
        self._response = {
            "id": event.id,
            "object": "realtime.response",
            "conversation_id": self._conversation_id,
            "status": "in_progress",
            "status_details": None,
            "output": [],
            "output_modalities": ["audio" if self._spoken else "text"],
            "metadata": event.metadata,
            "usage": None,
        }
        if event.format:
            output = {
                "format": server_objects.audio_format(event.format),
                "voice": plain_name(event.voice),
            }
            self._response["audio"] = {"output": output}
        self.send("response.created", response=self._response)

    def _open_item(self, item: Json, previous: str | None) -> Json:
        place = {"response_id": self.response_id, "output_index": len(self._response["output"])}
        self._response["output"].append(item)
        self.send("response.output_item.added", **place, item=item)
        self.send("conversation.item.added", item=item, previous_item_id=previous)
        return place

    def _close_item(self, item: Json, index: int, previous: str | None) -> None:
        self._response["output"][index] = item
        place = {"response_id": self.response_id, "output_index": index}
        self.send("response.output_item.done", **place, item=item)
        self.send("conversation.item.done", item=item, previous_item_id=previous)

    def _content(self, text: str) -> Json:
        if self._spoken:
            return {"type": "audio", "transcript": text}
        return {"type": "text", "text": text}

    def _message_started(self, event: events.MessageStarted) -> None:
        place = self._open_item(server_objects.item(event.turn), event.previous)
        self._part = {**place, "item_id": event.turn.id, "content_index": 0}
        self._previous = event.previous
        self.send("response.content_part.added", **self._part, part=self._content(""))

    def _message_ended(self, turn: Turn) -> None:
        if self._spoken:
            self.send("response.output_audio.done", **self._part)
            self.send("response.output_audio_transcript.done", **self._part, transcript=turn.text)
        else:
            self.send("response.output_text.done", **self._part, text=turn.text)
        self.send("response.content_part.done", **self._part, part=self._content(turn.text or ""))
        self._close_item(server_objects.item(turn), self._part["output_index"], self._previous)

    def _client_called(self, event: events.ClientCalled) -> None:
        use, item = event.use, server_objects.item(event.use)
        place = self._open_item(item | {"status": "in_progress", "arguments": ""}, event.previous)
        about = {**place, "item_id": use.id, "call_id": use.call_id}
        kind = "response.function_call_arguments"
        self.send(f"{kind}.delta", **about, delta=use.arguments)
        self.send(f"{kind}.done", **about, name=use.name, arguments=use.arguments)
        self._close_item(item, place["output_index"], event.previous)

    def _response_ended(self, event: events.ResponseEnded) -> None:
        response, self._response = self._response, {}
        response |= {"status": event.status, "usage": server_objects.usage(event.usage)}
        if event.error:
            error = _failure("provider_failed", event.error)
            response["status_details"] = {"type": event.status, "error": error}
        elif event.reason:
            response["status_details"] = {"type": event.status, "reason": event.reason}
        self.send("response.done", response=response)


def _failure(code: str, message: str) -> Json:
    return {"type": "server_error", "code": code, "message": message}
