"""The stock `openai` client, with every event that it knows checked against its own types."""

import asyncio
import base64
import json
from pathlib import Path
from typing import get_args

import httpx2
import numpy as np
from openai import AsyncOpenAI
from openai.types.realtime import RealtimeServerEvent

from segue.audio import codec
from segue.audio.wav import read_wav

KEY = "test-key"
DATA = Path(__file__).parents[1] / "data"
SPEECH = read_wav(DATA / "speech.wav")
KNOWN = {
    get_args(model.model_fields["type"].annotation)[0]: model
    for model in get_args(get_args(RealtimeServerEvent)[0])
}


class Client:
    def __init__(self, connection):
        self.connection, self.events = connection, []

    async def send(self, kind, **fields):
        await self.connection.send({"type": kind, **fields})

    async def update(self, **session):
        await self.send("session.update", session={"type": "realtime", **session})
        return (await self.until("session.updated"))["session"]

    async def write(self, text):
        content = [{"type": "input_text", "text": text}]
        item = {"type": "message", "role": "user", "content": content}
        await self.send("conversation.item.create", item=item)
        await self.send("response.create")

    async def speak(self, encoding="pcm", audio=SPEECH, silence_s=1.2, packet=4801):
        rate = 24000 if encoding == "pcm" else 8000
        samples = np.concatenate(
            [audio.at(rate).samples, np.zeros(int(rate * silence_s), np.int16)]
        )
        data = codec.encode(samples, encoding)
        for start in range(0, len(data), packet):
            chunk = base64.b64encode(data[start : start + packet]).decode()
            await self.connection.input_audio_buffer.append(audio=chunk)

    async def until(self, kind, *, timeout=120):
        async with asyncio.timeout(timeout):
            while True:
                event = json.loads(await self.connection.recv_bytes())
                if event["type"] in KNOWN:
                    KNOWN[event["type"]].model_validate(event)
                self.events.append(event)
                if event["type"] == kind:
                    return event
                assert event["type"] != "error", event

    async def response(self):
        return (await self.until("response.done"))["response"]

    async def answer(self):
        """The words of the next response that has any."""
        while True:
            for item in (await self.response())["output"]:
                for part in item.get("content", ()):
                    if words := part.get("text") or part.get("transcript"):
                        return words

    async def greeted(self):
        """Wait for the first response, which may have ended while the call was being opened."""
        if not self.of("response.done"):
            await self.response()

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def kinds(self, *prefixes):
        return [event["type"] for event in self.events if event["type"].startswith(prefixes)]


class Server:
    def __init__(self, hosted, stack):
        self.hosted, self.url, self._stack = hosted, hosted.url, stack

    async def call(self, agent="desk", key=KEY, text=False, **options):
        openai = await self._stack.enter_async_context(
            AsyncOpenAI(base_url=f"{self.url}/v1", api_key=key)
        )
        connecting = openai.realtime.connect(model=agent, **options)
        client = Client(await self._stack.enter_async_context(connecting))
        await client.until("session.created")
        # A refused event marks the end of what the server sends unasked.
        await client.send("conversation.item.retrieve", item_id="none")
        await client.until("error")
        client.events.pop()
        if text:
            await client.update(output_modalities=["text"])
        return client

    async def http(self, method, path, key=KEY, headers=None, **options):
        headers = {**({"Authorization": f"Bearer {key}"} if key else {}), **(headers or {})}
        # Loading the system's CAs for plain HTTP would take longer than the request.
        plain = {"base_url": self.url, "trust_env": False, "verify": False}
        async with httpx2.AsyncClient(**plain, timeout=60) as client:
            return await client.request(method, path, headers=headers, **options)

    async def api(self, method, path, body=None, status=None, **options):
        """The JSON of a request that must succeed, or give `status`."""
        reply = await self.http(method, path, json=body, **options)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json()

    async def publish(self, config):
        agent = await self.api("POST", "/v1/agents", {"config": config})
        await self.api("POST", f"/v1/agents/{agent['id']}/publish")
        return agent["id"]

    async def key(self, scope):
        return (await self.api("POST", "/v1/keys", {"name": scope, "scope": scope}))["key"]

    async def hang_up(self, call):
        """Close a call, and return its id once all of it is stored."""
        id = call.events[0]["session"]["id"]
        line = self.hosted.runtime.calls.live.get(id)
        await call.connection.close()
        if line:
            await line.closed.wait()
        return id
