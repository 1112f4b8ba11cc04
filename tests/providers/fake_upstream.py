"""A strict Realtime upstream on a loopback socket, written from OpenAI's published types.

Events in both directions are checked against those types. An event with an unknown key, or one
that breaks a documented rule, gets an error and is noted in `faults`.
"""

import asyncio
import base64
import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import get_args
from urllib.parse import parse_qs, urlsplit

import numpy as np
from openai.types.realtime import RealtimeClientEvent
from pydantic import BaseModel, TypeAdapter
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from tests.server.client import KNOWN

KEY = "upstream-secret-key"
CLIENT_EVENT = TypeAdapter(get_args(RealtimeClientEvent)[0])
LEVEL = 1234
"""Every sample of the model's own voice."""
VOICES = ("alloy", "ash", "ballad", "coral", "echo", "sage", "shimmer", "verse", "marin", "cedar")


@dataclass
class Reply:
    text: str = ""
    call: str | None = None
    arguments: str = "{}"
    seconds: float = 0.2
    then: str = "done"
    """`done`, `fail`, `drop`, or `hang` until it is cancelled. `mute` never even begins."""
    written: bool = False
    """It comes as text, though audio was asked for."""


@dataclass
class Asked:
    """What the model had before it for one response."""

    session: dict
    response: dict
    items: list

    @property
    def history(self):
        return [brief(item) for item in self.items]

    @property
    def tools(self):
        return [tool["name"] for tool in self.session["tools"]]


def brief(item):
    if item["type"] == "function_call":
        return ("call", item["name"])
    if item["type"] == "function_call_output":
        return ("output", item["output"])
    part = item["content"][0]
    if part["type"] == "input_audio":
        return ("audio", round(item["_ms"], -2))
    return (item["role"], part.get("text") or part.get("transcript") or round(item["_ms"]))


class Refused(Exception):
    pass


def need(condition, code):
    if not condition:
        raise Refused(code)


def no_extras(value):
    if isinstance(value, BaseModel):
        need(not value.model_extra, f"unknown_parameter {value.model_extra}")
        value = [getattr(value, name) for name in value.model_fields_set]
    for each in value if isinstance(value, list) else ():
        no_extras(each)


def merge(into, news):
    for key, value in news.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            merge(into[key], value)
        else:
            into[key] = value


def public(item):
    return {key: value for key, value in item.items() if not key.startswith("_")}


@dataclass
class FakeUpstream:
    replies: deque = field(default_factory=deque)
    readings: deque = field(default_factory=deque)
    """For out-of-band responses, which otherwise read their instructions' last paragraph."""
    transcripts: deque = field(default_factory=deque)
    """Text, None for a failure, or an event to wait for before the next entry."""
    asked: list = field(default_factory=list)
    sessions: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    refuse: list = field(default_factory=list)
    """Types of event to refuse, once each."""
    lifetime_s: float = 3600
    status: int | None = None
    models: tuple = ()
    """If given, no other model exists."""

    async def __aenter__(self):
        self.ids = count(1)
        self._server = await serve(self._serve, "127.0.0.1", 0, process_request=self._admit)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self._server.wait_closed()
        assert not self.faults

    @property
    def settings(self):
        return {"url": self.url, "key": KEY}

    def _admit(self, socket, request):
        keys = (request.headers.get("api-key"), request.headers.get("Authorization"))
        if urlsplit(request.path).path != "/v1/realtime":
            return socket.respond(404, "")
        if self.status or not {KEY, f"Bearer {KEY}"} & set(keys):
            return socket.respond(self.status or 401, "")
        return None

    async def _serve(self, socket):
        self.sessions.append(session := Session(self, socket))
        try:
            await session.run()
        except* ConnectionClosed:
            pass
        except* Exception as error:
            self.faults.append(error)
        session.closed.set()


class Session:
    def __init__(self, fake, socket):
        self.fake, self.socket = fake, socket
        self.model = parse_qs(urlsplit(socket.request.path).query)["model"][0]
        audio = {"input": {"turn_detection": {"type": "server_vad"}}, "output": {"voice": "alloy"}}
        self.config = {"type": "realtime", "instructions": "Defaults.", "tools": [], "audio": audio}
        self.items, self.events, self.buffer = [], [], b""
        self.spoken, self.active = False, {}
        self.closed, self._arrived = asyncio.Event(), asyncio.Event()

    async def received(self, kind, times=1):
        while len(self.kinds(kind)) < times:
            self._arrived.clear()
            await self._arrived.wait()

    def kinds(self, prefix):
        return [event["type"] for event in self.events if event["type"].startswith(prefix)]

    async def send(self, kind, **fields):
        event = {"type": kind, "event_id": f"event_{next(self.fake.ids)}", **fields}
        KNOWN[kind].model_validate(event)
        await self.socket.send(json.dumps(event))

    async def error(self, code, event_id=None):
        error = {"type": "invalid_request_error", "code": code, "message": f"Refused: {code}."}
        await self.send("error", error={**error, "event_id": event_id})

    async def expire(self):
        await self.error("session_expired")
        await self.socket.close()

    async def run(self):
        if self.fake.models and self.model not in self.fake.models:
            await self.error("model_not_found")
            return
        expires_at = int(time.time() + self.fake.lifetime_s)
        await self.send("session.created", session={**self.config, "expires_at": expires_at})
        async with asyncio.TaskGroup() as self.tasks:
            while True:
                self.events.append(event := json.loads(await self.socket.recv()))
                self._arrived.set()
                if event["type"] in self.fake.refuse:
                    self.fake.refuse.remove(event["type"])
                    await self.error("invalid_value", event.get("event_id"))
                    continue
                try:
                    no_extras(CLIENT_EVENT.validate_python(event))
                    await getattr(self, event["type"].replace(".", "_"))(event)
                except Refused as refused:
                    if str(refused) != "response_cancel_not_active":  # Documented as safe.
                        self.fake.faults.append((str(refused), event))
                    await self.error(str(refused), event.get("event_id"))

    def find(self, item_id):
        item = next((item for item in self.items if item["id"] == item_id), None)
        need(item, "item_not_found")
        return item

    async def session_update(self, event):
        output = event["session"].get("audio", {}).get("output", {})
        if isinstance(voice := output.get("voice", VOICES[0]), str) and voice not in VOICES:
            await self.error(f"invalid_value for voice: {voice}", event.get("event_id"))
            return
        need(not (self.spoken and "voice" in output), "cannot_update_voice")
        need(0.25 <= output.get("speed", 1) <= 1.5, "invalid_speed")
        need(not (self.active and "speed" in output), "speed_changed_in_response")
        heard = event["session"].get("audio", {}).get("input", {}).get("transcription") or {}
        need(not (heard.get("model") == "gpt-transcribe" and "language" in heard), "use_languages")
        need(not set("<>\r\n") & set("".join(heard.get("keywords", ()))), "invalid_keyword")
        merge(self.config, event["session"])
        await self.send("session.updated", session=self.config)

    async def input_audio_buffer_append(self, event):
        need(self.config["audio"]["input"]["turn_detection"] is None, "turn_detection_is_on")
        self.buffer += base64.b64decode(event["audio"])

    async def input_audio_buffer_clear(self, event):
        self.buffer = b""
        await self.send("input_audio_buffer.cleared")

    async def input_audio_buffer_commit(self, event):
        ms, self.buffer = len(self.buffer) / 48, b""
        need(ms >= 100, "input_audio_buffer_commit_empty")
        item = {"id": f"item_{next(self.fake.ids)}", "type": "message", "role": "user", "_ms": ms}
        self.items.append(item := item | {"content": [{"type": "input_audio"}]})
        await self.send("input_audio_buffer.committed", item_id=item["id"])
        await self.send("conversation.item.added", item=public(item))
        if self.config["audio"]["input"].get("transcription"):
            script = self.fake.transcripts
            gate = script.popleft() if script and isinstance(script[0], asyncio.Event) else None
            self.tasks.create_task(
                self.transcribe(item, gate, script.popleft() if script else "Hi.")
            )

    async def transcribe(self, item, gate, text):
        if gate:
            await gate.wait()
        kind = "conversation.item.input_audio_transcription"
        place = {"item_id": item["id"], "content_index": 0}
        if text is None:
            await self.send(f"{kind}.failed", **place, error={"message": "No such deployment."})
        elif item in self.items:
            usage = {"type": "duration", "seconds": item["_ms"] / 1000}
            await self.send(f"{kind}.completed", **place, transcript=text, usage=usage)

    async def conversation_item_create(self, event):
        item, after = event["item"], event.get("previous_item_id")
        need(
            len(item["id"]) <= 32 and len(item.get("call_id", "")) <= 32, "string_above_max_length"
        )
        need(all(each["id"] != item["id"] for each in self.items), "duplicate_item_id")
        need(all(part["type"] != "output_audio" for part in item.get("content", ())), "no_audio")
        at = len(self.items) if after is None else 0
        if after not in (None, "root"):
            at = self.items.index(self.find(after)) + 1
        if item["type"] == "function_call_output":
            need(item["call_id"] in [each.get("call_id") for each in self.items[:at]], "no_call")
        self.items.insert(at, item)
        await self.send("conversation.item.added", item=item)

    async def conversation_item_delete(self, event):
        self.items.remove(self.find(event["item_id"]))
        await self.send("conversation.item.deleted", item_id=event["item_id"])

    async def conversation_item_truncate(self, event):
        item = self.find(event["item_id"])
        need(item["content"][0]["type"] == "output_audio", "unsupported_content_type")
        need(event["audio_end_ms"] <= item["_ms"], "audio_is_shorter")
        item["_ms"], item["content"] = event["audio_end_ms"], [{"type": "output_audio"}]
        fields = {key: event[key] for key in ("item_id", "content_index", "audio_end_ms")}
        await self.send("conversation.item.truncated", **fields)

    async def response_cancel(self, event):
        need(event.get("response_id") in self.active, "response_cancel_not_active")
        self.active[event["response_id"]].set()

    async def response_create(self, event):
        asked, script = event["response"], self.fake.replies
        apart = asked.get("conversation") == "none"
        need(apart or not self.active, "conversation_already_has_active_response")
        need(len(asked["output_modalities"]) == 1, "invalid_modalities")
        need(asked.get("max_output_tokens", 1) <= 4096, "invalid_max_output_tokens")
        seen = json.loads(json.dumps([self.config, asked, asked.get("input", self.items)]))
        self.fake.asked.append(Asked(*seen))
        usual = asked.get("instructions", "").rpartition("\n\n")[2] if apart else "Okay."
        script = self.fake.readings if apart else script
        reply = script.popleft() if script else Reply(usual)
        if reply.then != "mute":
            response = {"id": f"resp_{next(self.fake.ids)}", "metadata": asked.get("metadata")}
            self.active[response["id"]] = asyncio.Event()
            await self.send("response.created", response={**response, "status": "in_progress"})
            spoken = asked["output_modalities"] == ["audio"] and not reply.written
            self.tasks.create_task(
                self.respond(response, reply, spoken, [] if apart else self.items)
            )

    async def respond(self, response, reply, spoken, items):
        output = []

        async def add(**fields):
            output.append(item := {"id": f"item_{next(self.fake.ids)}", **fields})
            items.append(item)
            place = {"response_id": response["id"], "output_index": len(output) - 1}
            await self.send("response.output_item.added", **place, item=public(item))
            return {**place, "item_id": item["id"], "content_index": 0}

        if reply.text and spoken:
            part = {"type": "output_audio", "transcript": reply.text}
            ms = reply.seconds * 1000
            place = await add(type="message", role="assistant", content=[part], _ms=ms)
            await self.send("response.output_audio_transcript.delta", **place, delta=reply.text)
            self.spoken, audio = True, np.full(int(ms * 24), LEVEL, "<i2").tobytes()
            for start in range(0, len(audio), 48_001):
                delta = base64.b64encode(audio[start : start + 48_001]).decode()
                await self.send("response.output_audio.delta", **place, delta=delta)
        elif reply.text:
            part = {"type": "output_text", "text": reply.text}
            place = await add(type="message", role="assistant", content=[part])
            await self.send("response.output_text.delta", **place, delta=reply.text)
        if reply.call:
            call_id = f"call_{next(self.fake.ids)}"
            await add(
                type="function_call", name=reply.call, arguments=reply.arguments, call_id=call_id
            )
        if reply.then == "drop":
            await self.socket.close(1011)
            return
        if reply.then == "hang":
            await self.active[response["id"]].wait()
        status = {"done": "completed", "fail": "failed", "hang": "cancelled"}[reply.then]
        details = {
            "type": status,
            "error": {"code": "rate_limit_exceeded"} if reply.then == "fail" else None,
        }
        usage = {
            "input_tokens": 30,
            "output_tokens": 7,
            "input_token_details": {
                "cached_tokens": 20,
                "audio_tokens": 12,
                "cached_tokens_details": {"audio_tokens": 8},
            },
            "output_token_details": {"audio_tokens": 5},
        }
        response |= {"status": status, "status_details": details, "usage": usage}
        del self.active[response["id"]]
        with suppress(ConnectionClosed):
            await self.send(
                "response.done", response={**response, "output": [*map(public, output)]}
            )
