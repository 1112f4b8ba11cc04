"""A caller who speaks through failures, and checks all that the server has told them."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import asynccontextmanager, suppress

import httpx2
import numpy as np

from segue.errors import SegueError
from segue.testing.connection import dial
from tests.production.caller import FRAME_S, PHONE
from tests.production.rig import PATIENCE_S, get
from tests.production.spoken_world import PRIVATE, PUBLIC, RATE, STAGES
from tests.server.client import KEY

TURNS_PER_CALL = 30
ANSWER_S = 45
QUIET_S = 0.5
_codes = itertools.count(100_001)


class SpokenCaller:
    """It never asks for one thing twice, so any repeated request is the server's doing."""

    def __init__(self, connection, url, world, name):
        self.connection, self.name, self._url, self._world = connection, name, url, world
        self.faults, self.counts = [], Counter()
        self._chance, self._told = random.Random(name), {}
        self._stage, self._last_words = STAGES[0], ""
        self._unsent = np.zeros(0, np.int16)
        self._leaving = False
        """It has asked to leave its stage, and has not heard the answer to that or a later turn."""
        self._responding = self._owed = self._dropped = self._answered = False
        self._unfinished = set()
        """The agent's messages of this turn whose audio has come, and whose end has not."""
        self._news = asyncio.Event()

    async def turn(self):
        self.counts["turns"] += 1
        words = self._next_words()
        self._owed = self._dropped = self._answered = False
        self._unsent, self._unfinished = self._world.utterance(words), set()
        try:
            async with asyncio.timeout(ANSWER_S):
                while await self._something_happens() or not self._may_go_on():
                    pass
        except TimeoutError:
            stored = await self._stored()
            last = stored["transcript"][-1]
            if last["id"] in self._unfinished and _is_answer(last["text"]):
                # Its worker died between storing the answer and sending `response.done`.
                self.counts["answers with no end"] += 1
                self._last_words = self._told[last["id"]] = last["text"]
                return
            entries = _listed(stored["log"][-16:])
            self.faults.append(f"{self.connection.call_id}: no answer to '{words}'{entries}")

    async def audit(self):
        stored = await self._stored()
        private = {entry["fields"].get("id") for entry in stored["log"] if entry["private"]}
        kept = {turn["id"]: turn["text"] for turn in stored["transcript"]}
        lost = [
            text for id, text in self._told.items() if id not in private and kept.get(id) != text
        ]
        leaks = [n for n, entry in enumerate(stored["log"]) if PRIVATE in str(entry)]
        for at in leaks[:1]:
            entries = _listed(stored["log"][max(0, at - 24) : at + 1])
            self.faults.append(f"{self.connection.call_id}: private words are stored{entries}")
        return [*self.faults, *(f"{self.connection.call_id} lost: {text}" for text in lost)]

    async def listen(self):
        async for event in self.connection:
            match event["type"]:
                case "session.created":
                    self.counts["resumes"] += 1
                    self._dropped, self._responding = True, False
                    self._unsent = self._unsent[:0]  # Its end would be heard as all of it.
                case "session.updated":
                    self._stage = event["session"]["handoff"]["active_node_id"]
                case "conversation.item.input_audio_transcription.completed":
                    if words := event["transcript"]:
                        self._told[event["item_id"]], self._owed = words, True
                        self._answered = False
                case "response.created":
                    self._responding = True
                case "response.output_audio.delta":
                    self._unfinished.add(event["item_id"])
                case "response.done":
                    self._unfinished -= {item["id"] for item in event["response"]["output"]}
                    self._responding = False
                    self._heard(event["response"])
                case "session.subagent.started":
                    self.counts["jobs"] += 1
            self._news.set()
        raise AssertionError(f"{self.name}: the call ended: {self.connection.socket.close_reason}")

    async def stream(self):
        size = int(RATE * FRAME_S)
        while True:
            frame, self._unsent = self._unsent[:size], self._unsent[size:]
            await self.connection.append(np.pad(frame, (0, size - len(frame))), PHONE)
            await asyncio.sleep(FRAME_S)

    async def _stored(self):
        while True:
            with suppress(httpx2.RemoteProtocolError, httpx2.ReadError):  # Its worker was killed.
                return (await get(f"{self._url}/v1/calls/{self.connection.call_id}")).json()

    def _next_words(self):
        # The handoff that it asked for may come at any moment, and end the privacy.
        self._leaving &= f"{self.name}x{self.counts['turns'] - 1}." not in self._last_words
        private = self._stage == "vault" and not self._leaving
        ref = f"{PRIVATE if private else PUBLIC}{self.name}x{self.counts['turns']}"
        if self._stage == "form" and "Your code?" in self._last_words:
            return str(next(_codes))
        if self._stage == "form" and "Right?" in self._last_words:
            self.counts["confirmations"] += 1
            return "Yes."
        self.counts["private turns"] += private
        verbs = {"desk": ["chat", "pay", "job", "job", "go", "go"], "vault": ["chat", "pay", "go"]}
        verb = self._chance.choice(verbs.get(self._stage, ["go"]))
        self._leaving |= verb == "go"
        target = self._chance.choice([stage for stage in STAGES if stage != self._stage])
        return f"{verb} {ref} {target if verb == 'go' else ''}".strip()

    def _heard(self, response):
        for item in response["output"] if response["status"] == "completed" else ():
            words = self._told[item["id"]] = item["content"][0]["transcript"]
            if _is_answer(words):
                self._last_words, self._answered = words, True

    async def _something_happens(self):
        self._news.clear()
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._news.wait(), QUIET_S)

    def _may_go_on(self):
        """Speech that a crash cut off before it was a turn gets no answer."""
        settled = (self._owed and self._answered) or (self._dropped and not self._owed)
        return settled and not (self._responding or len(self._unsent))


def _is_answer(words):
    """An announcement or a holding line is none, nor is a line that a crash emptied."""
    return bool(words) and not words.startswith("One ")


def _listed(log):
    return "".join(f"\n  {e['at_ms']} {e['kind']} {e['private']} {e['fields']}"[:200] for e in log)


@asynccontextmanager
async def speaking_crowd(url, world, count):
    """Callers who ring again and again until the block ends. It gives one for each call made."""
    callers, stop = [], asyncio.Event()

    async def call(name):
        async with dial(url, KEY, "desk", PATIENCE_S) as connection, asyncio.TaskGroup() as own:
            caller = SpokenCaller(connection, url, world, name)
            await connection.use_format(PHONE)
            await anext(aiter(connection))  # Until `session.created`, a drop cannot be resumed.
            callers.append(caller)
            tasks = [own.create_task(caller.listen()), own.create_task(caller.stream())]
            while caller.counts["turns"] < TURNS_PER_CALL and not stop.is_set():
                await caller.turn()
            for task in tasks:
                task.cancel()

    async def ring(line):
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            begun, name = len(callers), f"c{line}n{number}"
            try:
                await call(name)
            except* SegueError:
                if any(caller.name == name for caller in callers[begun:]):
                    raise
                await asyncio.sleep(0.2)  # A worker died as it was answering.

    async with asyncio.TaskGroup() as group:
        for line in range(count):
            group.create_task(ring(line))
        yield callers
        stop.set()
