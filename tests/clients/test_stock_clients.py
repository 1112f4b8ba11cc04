"""The real clients, with only an address and a key set. Each runs in a process of its own."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.call.sim import desk
from tests.providers.fake_service import calls, calls_each, fails, hears, says, tone
from tests.server.client import KEY

pytestmark = pytest.mark.services

every_client = pytest.mark.parametrize("name", ["pipecat", "livekit", "openai_agents"])
GREETING = "Welcome to the desk."


class Program:
    def __init__(self, process):
        self._process, self.reports = process, []

    def tell(self, command):
        self._process.stdin.write(f"{command}\n".encode())

    async def until(self, kind, value=None):
        async with asyncio.timeout(120):
            while (report := await self._next()) is not None:
                if report[0] == kind and value in (None, report[1].strip()):
                    return
        pytest.fail(f"It ended without {kind} {value}")

    async def finish(self):
        self._process.stdin.close()
        async with asyncio.timeout(120):
            while await self._next():
                pass
            assert await self._process.wait() == 0

    def of(self, kind):
        return [value.strip() for each, value in self.reports if each == kind]

    async def _next(self):
        if not (line := await self._process.stdout.readline()):
            return None
        self.reports.append(report := json.loads(line))
        assert report[0] != "error", report[1]
        return report


@asynccontextmanager
async def running(name, server, *options):
    path = Path(__file__).parent / "programs" / f"with_{name}.py"
    # Nothing in the environment may point a client at its vendor, or at a proxy.
    kept = {key: os.environ[key] for key in ("PATH", "PYTHONPATH", "HOME") if key in os.environ}
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(
        sys.executable, str(path), server.url, KEY, *options, env=kept, **pipes
    )
    try:
        yield (program := Program(process))
        await program.finish()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def will_hear(fake, words):
    """As a real service does, it refuses a model that it does not have."""
    fake.defaults["transcriptions"] = lambda request: (
        hears(words) if request.body["model"] == "m" else fails(404)
    )


def chats(fake):
    return [request.body for request in fake.requests if "chat" in request.path]


async def stored_turns(server):
    (call,) = (await server.api("GET", "/v1/calls"))["items"]
    transcript = (await server.api("GET", f"/v1/calls/{call['id']}"))["transcript"]
    return [(each["role"], each["text"]) for each in transcript]


@every_client
async def test_a_spoken_call_with_a_handoff_a_tool_and_an_interruption(serve, fake, name):
    server = await serve(desk(greeting=GREETING), predict=False, early_start=False)
    async with running(name, server, "ask-first") as program:
        await program.until("agent", GREETING)

        will_hear(fake, "About my bill.")
        fake.chat += [calls("handoff_to_billing"), calls("balance", id="call_2")]
        fake.chat.append(says("This takes a minute. ", "Never heard."))
        fake.speech.append(tone(100))
        program.tell("speak")
        await program.until("caller", "About my bill.")
        for _ in range(40):  # LiveKit mutes the caller for 3 s, while it learns the echo.
            await program.until("audio")

        will_hear(fake, "Just tell me the total.")
        fake.chat.append(says("It is forty pounds."))
        program.tell("speak")
        await program.until("interrupted")
        await program.until("agent", "It is forty pounds.")

    assert program.of("caller") == ["About my bill.", "Just tell me the total."]
    system, *history = chats(fake)[-1]["messages"]
    assert system["content"].startswith("SHARED\n\nBILLING")
    assert "Forty pounds." in str(history) and "Never heard" not in str(history)
    turns = await stored_turns(server)
    # A client may cut the greeting short, by its own estimate of what had been played.
    assert GREETING.startswith(turns[0][1]) and turns[1] == ("user", "About my bill.")
    assert turns[-2:] == [("user", "Just tell me the total."), ("assistant", "It is forty pounds.")]


@every_client
async def test_a_clients_tool_beside_a_slow_handoff_gets_one_answer(serve, fake, name):
    """The client asks for a response to its result, and cannot know that a handoff is pending."""
    agent = desk({"delay_ms": 1500}, greeting=GREETING)
    server = await serve(agent, predict=False, early_start=False)
    async with running(name, server, "ask-first") as program:
        await program.until("agent", GREETING)
        will_hear(fake, "About my bill.")
        fake.chat.append(calls_each("balance", "handoff_to_billing"))
        fake.defaults["chat"] = lambda _: says("It is forty pounds.")
        program.tell("speak")
        await program.until("agent", "It is forty pounds.")
    assert "BILLING" in chats(fake)[-1]["messages"][0]["content"]
    assert "Forty pounds." in str(chats(fake)[-1])
    assert (await stored_turns(server))[2:] == [("assistant", "It is forty pounds.")]


@pytest.mark.parametrize("late", [False, True])
async def test_livekits_first_reply_is_the_greeting(serve, fake, late):
    server = await serve(desk(greeting=GREETING), predict=False)
    fake.speech.append(tone(2))
    async with running("livekit", server, *([] if late else ["ask-first"])) as program:
        if late:
            await program.until("audio")
            program.tell("ask")
        await program.until("asked")
    assert program.of("agent") == [GREETING]
    assert await stored_turns(server) == [("assistant", GREETING)]
    assert not chats(fake)
