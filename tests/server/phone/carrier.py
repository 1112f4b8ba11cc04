"""A carrier on loopback, written from Twilio's docs. Its signatures come from Twilio's library.

It runs TwiML, plays a stream's audio in real time, returns marks, and rings numbers. Every address
that it is given must be under PUBLIC, and goes to the server in `carrier.server`, as by a proxy.
"""

import asyncio
import base64
import json
import uuid
from collections import deque
from contextlib import suppress
from itertools import count
from urllib.parse import urlencode
from xml.etree import ElementTree

import httpx2
import numpy as np
from twilio.request_validator import RequestValidator
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from segue.audio import codec
from tests.server.client import SPEECH

TOKEN = "twilio-auth-token"
PUBLIC = "https://voice.example.com/segue"
VOICE = f"{PUBLIC}/phone/twilio/voice"
ACCOUNT = "AC" + "0" * 32
CALLER, LINE, PERSON = "+15550100001", "+15550100002", "+15550100123"


def sign(url, form=None, token=TOKEN):
    return {"X-Twilio-Signature": RequestValidator(token).compute_signature(url, form or {})}


async def until(condition):
    async with asyncio.timeout(120):
        while not (found := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return found


class Carrier:
    voice = VOICE

    def __init__(self, server, **form):
        self.server = server
        self.form = {
            "AccountSid": ACCOUNT,
            "CallSid": f"CA{uuid.uuid4().hex}",
            "From": CALLER,
            "To": LINE,
            "Direction": "inbound",
            "CallStatus": "in-progress",
            "CallerCity": "",
            **form,
        }
        self.done = []
        """The verbs that it has begun, other than Redirect and Pause."""
        self.said, self.dialled, self.caller_ids = [], [], []
        self.outcomes = asyncio.Queue()
        """What becomes of each number that it rings. `completed` ends an answered one."""
        self.briefs, self.keys = [], asyncio.Queue()
        """What a person who is rung has heard, and the key that they press, or None, each time."""
        self.stream = self.task = self.id = None
        self.stall_at_ms = None

    def dial_in(self, url=None):
        self.task = asyncio.create_task(self._run(url or self.voice))
        return self

    async def until(self, condition):
        def met():
            found = condition()
            assert found or not self.task.done(), (self.task.exception(), self.done)
            return found

        return await until(met)

    async def connected(self, times=1):
        await self.until(lambda: self.done.count("Connect") >= times and self.stream)
        return self.stream

    async def hang_up(self):
        self.form["CallStatus"] = "completed"
        await self.stream.send("stop", accountSid=ACCOUNT, callSid=self.form["CallSid"])
        await self.stream.socket.close()
        await self.task

    def local(self, url):
        public, own = PUBLIC, self.server.url
        if url.startswith("wss"):
            public, own = (each.replace("http", "ws", 1) for each in (public, own))
        assert url.startswith(public + "/"), url
        return own + url.removeprefix(public)

    async def post(self, url, headers=None, **more):
        url, form = url.partition("#")[0], self.form | more
        async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=60) as client:
            headers = self.sign(url, form) if headers is None else headers
            headers = {"Content-Type": "application/x-www-form-urlencoded", **headers}
            return await client.post(self.local(url), content=urlencode(form), headers=headers)

    def sign(self, url, form):
        return sign(url, form)

    async def fetch(self, url, **more):
        reply = await self.post(url, **more)
        assert reply.status_code == 200, reply.text
        assert reply.headers["content-type"].startswith("text/xml")
        root = ElementTree.fromstring(reply.content)
        assert root.tag == "Response"
        return deque(root)

    async def open(self, url, parameters, headers=None, **start):
        assert "?" not in url, "a stream's address cannot have a query"
        headers = sign(url) if headers is None else headers
        socket = await connect(self.local(url), additional_headers=headers, proxy=None)
        stream = Stream(self, socket)
        await socket.send(
            json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        )
        fields = {
            "streamSid": stream.sid,
            "accountSid": ACCOUNT,
            "callSid": self.form["CallSid"],
            "tracks": ["inbound"],
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
            "customParameters": parameters,
        }
        await stream.send("start", **fields | start)
        return stream

    async def _run(self, url):
        verbs = await self.fetch(url)
        while verbs and self.form["CallStatus"] != "completed":
            verb = verbs.popleft()
            if verb.tag == "Redirect":
                verbs = await self.fetch(verb.text)
            elif verb.tag != "Pause":
                self.done.append(verb.tag)
                if verb.tag == "Hangup":
                    return
                if verb.tag == "Say":
                    self.said.append(verb.text)
                elif verb.tag == "Dial":
                    verbs = await self._dial(verb, verbs)
                else:
                    await self._connect(verb.find("Stream"))

    async def _connect(self, noun):
        self.id = noun.get("url").rpartition("/")[2]
        parameters = {each.get("name"): each.get("value") for each in noun}
        assert all(len(name + value) < 500 for name, value in parameters.items())
        with suppress(InvalidStatus, OSError):
            self.last = self.stream = await self.open(noun.get("url"), parameters)
            await self.stream.run()
        self.stream = None

    async def _dial(self, verb, rest):
        number = verb.find("Number")
        self.caller_ids.append(verb.get("callerId"))
        self.dialled.append((number.text, int(verb.get("timeout"))))
        outcome = await self.outcomes.get()
        if outcome == "answered":
            child = {"ParentCallSid": self.form["CallSid"], "CallSid": f"CA{uuid.uuid4().hex}"}
            if "answered" in number.get("statusCallbackEvent", ""):
                assert (await self.post(number.get("statusCallback"), **child)).is_success
            if number.get("url") and not await self._screen(number.get("url"), child):
                outcome = "completed"
            else:
                self.done += ["bridged"] * bool(number.get("url"))
                outcome = await self.outcomes.get()
        if action := verb.get("action"):
            return await self.fetch(action, DialCallStatus=outcome)
        return rest

    async def _screen(self, url, child):
        """Runs the person's own TwiML. They are joined to the caller unless it hangs up."""
        verbs = await self.fetch(url, **child)
        while verbs:
            verb = verbs.popleft()
            if verb.tag == "Hangup":
                return False
            assert (verb.tag, verb.get("numDigits")) == ("Gather", "1")
            self.briefs.append((verb.find("Say").text, verb.find("Say").get("language")))
            if key := await self.keys.get():
                verbs = await self.fetch(verb.get("action"), Digits=key, **child)
        return True


class Stream:
    def __init__(self, carrier, socket):
        self.socket, self.sid = socket, f"MZ{uuid.uuid4().hex}"
        self.audio = bytearray()
        self.played_ms = self.clears = 0
        self.buffer = deque()
        """The audio and the marks that are still to play."""
        self._carrier, self._numbers = carrier, count(1)

    async def send(self, event, **fields):
        frame = {"event": event, "sequenceNumber": str(next(self._numbers)), "streamSid": self.sid}
        with suppress(ConnectionClosed):
            await self.socket.send(json.dumps(frame | {event: fields}))

    async def speak(self):
        await self.play(np.concatenate([SPEECH.at(8000).samples, np.zeros(8000, np.int16)]))

    async def play(self, samples):
        data = codec.encode(samples, "pcmu")
        for n, start in enumerate(range(0, len(data), 160)):
            payload = base64.b64encode(data[start : start + 160]).decode()
            place = {"track": "inbound", "chunk": str(n + 1), "timestamp": str(n * 20)}
            await self.send("media", **place, payload=payload)

    async def press(self, keys):
        for key in keys:
            await self.send("dtmf", track="inbound_track", digit=key)

    def drop(self):
        self.socket.transport.abort()

    async def run(self):
        playing = asyncio.create_task(self._play())
        try:
            with suppress(ConnectionClosed):
                async for text in self.socket:
                    await self._take(json.loads(text))
        finally:
            playing.cancel()
            self.drop()

    def check(self, frame):
        assert frame["streamSid"] == self.sid

    async def _take(self, frame):
        self.check(frame)
        if frame["event"] == "media":
            audio = base64.b64decode(frame["media"]["payload"], validate=True)
            self.audio += audio
            self.buffer.append(len(audio) / 8)
        elif frame["event"] == "mark":
            self.buffer.append(frame["mark"]["name"])
        else:
            assert frame["event"] == "clear"
            self.clears += 1
            cleared, self.buffer = self.buffer, deque()
            if cleared:
                self._carrier.stall_at_ms = None
            for name in cleared:
                if isinstance(name, str):
                    await self.send("mark", name=name)

    async def _play(self):
        while True:
            stall, buffer = self._carrier.stall_at_ms, self.buffer
            if buffer and isinstance(buffer[0], str):
                await self.send("mark", name=buffer.popleft())
            elif buffer and (stall is None or self.played_ms < stall):
                await asyncio.sleep(buffer[0] / 1000)
                self.played_ms += buffer.popleft()
            else:
                await asyncio.sleep(0.01)
