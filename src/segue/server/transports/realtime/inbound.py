"""Acts on each event that a client sends."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from segue.agent.model import Agent
from segue.agent.problems import near_miss
from segue.agent.provider_choice import plain_name
from segue.call import inputs
from segue.call.events import Refusal
from segue.call.log.state import Item, Turn
from segue.call.ports import ToolCall
from segue.call.runner.runner import Runner
from segue.server.transports.realtime import (
    client_events,
    frames,
    options,
    token_powers,
    transcriber,
)
from segue.server.transports.realtime.outbound import Outbound
from segue.server.transports.realtime.response_requests import ResponseRequests
from segue.settings import Settings

T = TypeVar("T")
E = TypeVar("E", bound=client_events.ClientEvent)

_STALE = {
    ("conversation.item.create", "invalid_tool_call_id"),
    ("conversation.item.truncate", "item_not_found"),
    ("conversation.item.delete", "item_not_found"),
}
"""Refusals that a correct client can meet, as when its tool outlasts `timeout_s` or a resume."""


class Inbound:
    """Checks each client event, and turns it into a call to the runner or an `error` event."""

    def __init__(
        self, runner: Runner, out: Outbound, settings: Settings, trusted: bool = True
    ) -> None:
        self._runner, self._out, self._settings, self._trusted = runner, out, settings, trusted
        self.requests = ResponseRequests(out, runner.send)
        self.drop_unplayed: Callable[[], str | None] = lambda: None
        """Set by a transport that plays the audio itself. Gives the id of the response cut off."""
        self._handlers = {
            "session.update": self._update,
            "input_audio_buffer.append": self._append,
            "input_audio_buffer.commit": self._commit,
            "input_audio_buffer.clear": self._clear,
            "output_audio_buffer.clear": self._clear_output,
            "conversation.item.create": self._create,
            "conversation.item.retrieve": self._retrieve,
            "conversation.item.truncate": self._truncate,
            "conversation.item.delete": self._delete,
            "response.create": self._respond,
            "response.cancel": self._cancel,
        }

    async def receive(self, frame: str | None) -> None:
        event: dict[str, Any] = {}
        try:
            event = frames.parse(frame)
            kind = event.get("type")
            if not isinstance(kind, str):
                raise Refusal("invalid_event", "type: is required, as text", "type")
            if kind not in self._handlers:
                hint = near_miss(kind, self._handlers) or "."
                raise Refusal("invalid_event", f"Unknown event type '{kind[:80]}'{hint}", "type")
            if not self._trusted:
                token_powers.check_event(kind)
            await self._handlers[kind](event)
        except Refusal as refusal:
            self._refuse(refusal, event)

    def _refuse(self, refusal: Refusal, event: dict[str, Any]) -> None:
        kind, event_id = str(event.get("type")), event.get("event_id")
        if not self._out.dialect.hears_of_stale_items:
            if (kind, refusal.code) in _STALE:
                self._out.warn(refusal.code, str(refusal))
                return
            if (kind, refusal.code) == ("conversation.item.retrieve", "item_not_found"):
                # OpenAI's code, on which Pipecat fails the retrieval and not the call.
                refusal = Refusal("item_retrieve_invalid_item_id", str(refusal), refusal.param)
        self._out.refuse(refusal, event_id[:512] if isinstance(event_id, str) else None)

    async def _append(self, event: dict[str, Any]) -> None:
        await self._runner.send_audio(frames.audio_of(event.get("audio"), "audio"))

    async def _commit(self, event: dict[str, Any]) -> None:
        await self._runner.commit_audio()

    async def _clear(self, event: dict[str, Any]) -> None:
        await self._runner.clear_audio()
        self._out.send("input_audio_buffer.cleared")

    async def _clear_output(self, event: dict[str, Any]) -> None:
        cut, response_id = self.drop_unplayed(), self._out.response_id
        if response_id:
            self._runner.send(inputs.CancelResponse(response_id))
        self._out.send("output_audio_buffer.cleared", response_id=cut or response_id or "")

    async def _update(self, event: dict[str, Any]) -> None:
        now = self._runner.session()
        self._out.dialect = dialect = self._out.dialect.after_update(event)

        def read() -> tuple[client_events.SessionOptions, inputs.Configure]:
            update = frames.checked(client_events.SessionUpdate, event)
            asked = update.session
            # Blank instructions still replace those that the client itself set earlier.
            if dialect.sends_blank_instructions and now.overrides.instructions is None:
                asked = asked.model_copy(update={"instructions": asked.instructions or None})
            if dialect.sends_default_speed:
                asked = options.without_default_speed(asked, now)
            self._permit(update.model_copy(update={"session": options.without_no_ops(asked, now)}))
            return asked, options.configure(asked, now, self._may_transcribe_with)

        # Checking many tool schemas takes long enough to be heard on other calls.
        asked, change = await asyncio.to_thread(read)
        self._runner.send(change)
        self._warn(asked, "session")
        if asked.model not in (None, now.active.agent.name, plain_name(now.active.stage.model)):
            self._out.warn("ignored_parameter", "session.model: the agent sets the model")
        self._warn_of_transcriber(asked.audio.input.transcription, now.active.agent)

    def _may_transcribe_with(self, name: str) -> bool:
        return self._trusted and transcriber.is_offered(self._settings, name)

    def _warn_of_transcriber(self, asked: client_events.Transcription | None, agent: Agent) -> None:
        in_use = (transcriber.DEFAULT, agent.audio.transcriber or self._settings.stt.model)
        if (
            asked
            and asked.model
            and asked.model not in in_use
            and not self._may_transcribe_with(asked.model)
        ):
            needs = "an alias or a configured provider" if self._trusted else "a full key"
            message = f"session.audio.input.transcription.model: has no effect without {needs}"
            self._out.warn("ignored_parameter", message)

    async def _respond(self, event: dict[str, Any]) -> None:
        create, now = frames.checked(client_events.ResponseCreate, event), self._runner.session()
        asked = create.response
        self._permit(create.model_copy(update={"response": options.without_no_ops(asked, now)}))
        if asked.tools:
            self.requests.create(await asyncio.to_thread(options.request, asked, now))
        else:
            self.requests.create(options.request(asked, now))
        self._warn(asked, "response")

    async def _cancel(self, event: dict[str, Any]) -> None:
        asked = self._checked(client_events.ResponseCancel, event)
        self.requests.cancel(asked.response_id)

    async def _create(self, event: dict[str, Any]) -> None:
        asked = self._checked(client_events.ItemCreate, event)
        item, send = asked.item, self._runner.send
        if item.type == "function_call_output":
            call_id, output = _needed(item.call_id, "call_id"), _needed(item.output, "output")
            send(inputs.AddToolResult(call_id, output, item.id))
        elif item.type == "function_call":
            made = ToolCall(item.call_id or "", _needed(item.name, "name"), item.arguments or "{}")
            send(inputs.AddToolCall(made, item.id))
        else:
            await self._message(item, asked.previous_item_id)

    async def _message(self, item: client_events.Item, after: str | None) -> None:
        role, parts = _needed(item.role, "role"), _needed(item.content, "content")
        recorded = [part.audio for part in parts if part.audio and part.transcript is None]
        if not recorded:
            texts = [
                _needed(p.transcript if p.text is None else p.text, "content.text") for p in parts
            ]
            self._runner.send(inputs.AddMessage(role, "\n".join(texts), item.id, after))
        elif role == "user" and len(parts) == 1:
            await self._runner.send_recording(frames.audio_of(recorded[0], "item.content"), item.id)
        else:
            message = "item.content: audio must be the only part of a user message"
            raise Refusal("invalid_value", message, "item.content")

    async def _retrieve(self, event: dict[str, Any]) -> None:
        item_id = self._checked(client_events.ItemReference, event).item_id
        self._out.retrieved(self._find(item_id), item_id)

    async def _truncate(self, event: dict[str, Any]) -> None:
        asked = self._checked(client_events.ItemTruncate, event)
        self._runner.send(inputs.Truncate(asked.item_id, asked.audio_end_ms))

    async def _delete(self, event: dict[str, Any]) -> None:
        item_id = self._checked(client_events.ItemReference, event).item_id
        self._find(item_id)
        self._runner.send(inputs.DeleteItem(item_id))

    def _find(self, item_id: str) -> Item:
        item = self._runner.find_item(item_id)
        if item is None or (isinstance(item, Turn) and item.role == "system" and not self._trusted):
            raise Refusal("item_not_found", f"There is no item '{item_id}'.", "item_id")
        return item

    def _checked(self, model: type[E], event: dict[str, Any]) -> E:
        self._permit(asked := frames.checked(model, event))
        return asked

    def _permit(self, event: client_events.ClientEvent) -> None:
        if not self._trusted:
            token_powers.check_keys(event.type, event)

    def _warn(self, asked: client_events.Options, param: str) -> None:
        for path in options.ignored(asked):
            message = f"{param}.{path}: is not supported by Segue and has no effect"
            self._out.warn("ignored_parameter", message)


def _needed(value: T | None, key: str) -> T:
    if value is None:
        raise Refusal("missing_required_parameter", f"item.{key}: is required", f"item.{key}")
    return value
