"""Warming gives way to calls. The models are stand-ins, whose steps a test lets through."""

import asyncio
from types import SimpleNamespace

import pytest

from segue.agent.model import Agent
from segue.providers import Finish, Message, View, Voice
from segue.providers.local import loading, priority
from segue.providers.local.llama import Llama
from segue.providers.local.priority import Priority
from segue.server.runtime import open_runtime
from segue.settings import Settings


class SteppedLlama(Llama):
    """The real slots and priorities. It records each request, and holds those that only read."""

    context_tokens = 4096

    def __init__(self, rig, service, shared):
        super().__init__(None, service, shared, starter=True)
        self.rig = rig

    async def _run(self, view, slot):
        reads, stage = view.max_output_tokens == 1, view.instructions.split()[0]
        await self.rig.step(f"{'read' if reads else 'answer'} {stage}", slot.id, reads)
        yield Finish()


class SteppedVoice:
    language = "en"

    def __init__(self, rig, shared):
        self.rig, self.shared = rig, shared

    async def speak(self, text, voice, language):
        with self.shared.speech():
            await self.rig.step(f"say {text}", None, text == "Sorry.")
        return
        yield


class Rig:
    """Holds the steps that began, in order, and the slot that each of them last used."""

    def __init__(self):
        self.begun, self.slots, self.gate = asyncio.Queue(), {}, asyncio.Semaphore(0)
        self.running = set()

    async def step(self, name, slot, held):
        self.slots[name] = slot
        self.begun.put_nowait(name)
        self.running.add(name)
        try:
            if held:
                await self.gate.acquire()
        finally:
            self.running.remove(name)

    async def next(self, *, release=False):
        if release:
            self.gate.release()
        return await asyncio.wait_for(self.begun.get(), 10)


def agent(name="a"):
    stages = {stage: {"instructions": f"{name}-{stage}"} for stage in ("front", "middle", "back")}
    stages["back"]["voice"] = "en_US-john-medium"
    return Agent.model_validate(
        {"name": name, "apology": "Sorry.", "holding_line": "", "stages": stages}
    )


@pytest.fixture
async def rig(monkeypatch, tmp_path):
    made = Rig()

    async def load(target, _, __, shared):
        made.priority = shared
        if target.role == "llm":
            return SteppedLlama(made, target.service, shared)
        if "john" in target.name:
            await made.step("load the second voice", None, False)
        return SteppedVoice(made, shared) if target.role == "tts" else SimpleNamespace(listen=None)

    monkeypatch.setattr(loading, "load", load)
    monkeypatch.setattr(priority, "QUIET_S", 0)
    async with open_runtime(Settings(data_dir=tmp_path, models_dir=tmp_path), []) as runtime:
        made.publish = runtime._warm_later
        made.call = runtime.catalog.for_call(lambda *_: None)
        yield made


async def answer(rig, instructions):
    return [
        chunk async for chunk in rig.call.generate(View(instructions, (Message("user", "Hi"),)))
    ]


async def test_the_entry_stage_is_first_and_fixed_lines_are_last(rig):
    rig.publish(agent())
    assert await rig.next() == "read a-front"
    assert await rig.next(release=True) == "load the second voice"
    assert await rig.next() == "read a-middle"
    assert await rig.next(release=True) == "read a-back"
    assert await rig.next(release=True) == "say Sorry."


async def test_a_turn_takes_over_what_was_read_and_warming_goes_on(rig):
    rig.publish(agent())
    assert await rig.next() == "read a-front"
    await answer(rig, "a-front")
    assert await rig.next() == "answer a-front"
    assert rig.slots["answer a-front"] == rig.slots["read a-front"]
    # The entry stage is not read again, which would erase the call's history.
    assert [await rig.next(), await rig.next()] == ["load the second voice", "read a-middle"]

    slot = rig.slots["read a-middle"]
    await answer(rig, "a-front")
    assert [await rig.next(), await rig.next()] == ["answer a-front", "read a-middle"]
    assert rig.slots["read a-middle"] == slot


async def test_a_fixed_line_pauses_no_reply_and_gives_way_to_speech(rig):
    rig.publish(agent())
    for _ in range(3):
        rig.gate.release()
    while await rig.next() != "say Sorry.":
        pass
    assert not rig.priority._speech
    assert not [piece async for piece in rig.call.speak("Hello.", Voice(), None)]
    assert [await rig.next(), await rig.next()] == ["say Hello.", "say Sorry."]


async def test_a_new_agent_goes_before_an_older_ones_later_stages(rig):
    rig.publish(agent())
    rig.gate.release()
    while await rig.next() != "read a-middle":
        pass
    rig.publish(agent("b"))
    assert await rig.next() == "read b-front"
    assert rig.running == {"read b-front"}
    steps = [await rig.next(release=True) for _ in range(5)]
    assert steps[-1] == "read a-middle" and "read a-front" not in steps


@pytest.mark.parametrize("first", [True, False])
async def test_only_what_a_first_turn_needs_goes_on_while_a_caller_speaks(first):
    shared, rig = Priority(), Rig()
    warming = asyncio.create_task(shared.warm(lambda: rig.step("work", None, True), first=first))
    await rig.next()
    shared.hearing()
    for _ in range(10):
        await asyncio.sleep(0)
    assert bool(rig.running) is first and rig.begun.empty()
    rig.gate.release()
    await warming


async def test_reading_ahead_for_a_call_goes_before_warming():
    shared, rig = Priority(), Rig()
    warming = asyncio.create_task(shared.warm(lambda: rig.step("warm", None, True)))
    assert await rig.next() == "warm"
    await shared.when_free(lambda: rig.step("ahead", None, False))
    assert [await rig.next(), await rig.next()] == ["ahead", "warm"]
    warming.cancel()
    with pytest.raises(asyncio.CancelledError):
        await warming
    assert not rig.running
