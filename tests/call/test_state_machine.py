"""Seeded random calls. `Sim` checks event order, valid histories and replay; this adds the rest."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from segue.call import effects, events, inputs, log
from segue.call.log.state import Turn
from segue.call.ports import Finish, RouteChoice, Traits, Transcript
from tests.call.sim import Sim, desk, tool

TOOLS = {"front": {"lookup"}, "billing": {"charge"}}
NAMES = ["lookup", "charge", "made_up", *["handoff_to_billing", "handoff_to_front"] * 2]
LINES = ["About my bill.", "{{userdata.pin}}", "mm-hm", "", "Wait, no."]
MODES = {
    "cascade": Traits(),
    "router": Traits(picks_routes=False),
    "streaming": Traits(streams_speech=True),
    "speech_to_speech": Traits(hears=True, speaks=True),
}


class Upstream:
    """A speech-to-speech service: it keeps its own conversation, which each view must explain."""

    def __init__(self):
        self.audio, self.items = set(), []

    def sync(self, view):
        wanted = [message.id for message in view.messages if message.role == "user"]
        for message in view.messages:
            assert message.text or message.role != "user" or message.id in self.audio
        kept = [item for item in self.items if item in wanted]
        assert wanted[: len(kept)] == kept, "the view reordered turns that were already sent"
        self.items = wanted


class Machine:
    def __init__(self, seed, traits):
        self.random = pick = random.Random(seed)
        route = {
            "delay_ms": pick.choice([0, 0, 400]),
            "announce": pick.choice([None, "One moment."]),
            "cancel_on_interruption": pick.random() < 0.5,
        }
        limits = {"max_transfers": 5, "on_limit": pick.choice(["hide", "relay"])}
        document = desk(route, limits=limits, audio={"output": "pcmu"})
        hold = [effects.Prepare, effects.Synthesize]
        self.sim = Sim(document, traits, hold, userdata={"pin": "PIN"})
        self.upstream = Upstream()
        self.sound, self.untranscribed = None, []

    def step(self):
        moves = [self.caller, self.transcript, self.client, self.clock, self.stale, *[self.job] * 7]
        with suppress(events.Refusal):
            self.random.choice(moves)()

    def caller(self):
        sim = self.sim
        if self.sound is None:
            self.sound = sim.sound()
            self.upstream.audio.add(self.sound)
        elif sim.traits.streams_speech and self.random.random() < 0.5:
            so_far = Transcript(self.random.choice(LINES), self.random.random() < 0.5)
            sim.feed(inputs.LiveTranscript(self.sound, so_far))
        elif self.random.random() < 0.3:
            sim.feed(inputs.SoundSustained(self.sound))
        else:
            sim.finish(self.sound, None)
            self.untranscribed.append(self.sound)
            self.sound = None

    def transcript(self):
        if self.untranscribed:
            sound = self.untranscribed.pop(self.random.randrange(len(self.untranscribed)))
            failed = self.random.random() < 0.1
            text = "" if failed else self.random.choice(LINES)
            self.sim.feed(inputs.Transcribed(sound, text, "down" if failed else None))

    def client(self):
        sim, pick = self.sim, self.random
        calls, spoken = sim.of(events.ClientCalled), sim.of(events.MessageStarted)
        if calls and pick.random() < 0.6:
            sim.feed(inputs.AddToolResult(pick.choice(calls[-3:]).use.call_id, "{{userdata.pin}}"))
            sim.feed(inputs.CreateResponse())
        elif spoken and pick.random() < 0.4:
            sim.feed(inputs.Truncate(spoken[-1].turn.id, pick.randrange(2000)))
        elif pick.random() < 0.3:
            sim.feed(inputs.CancelResponse())
        else:
            sim.write("Typed.")

    def clock(self):
        self.sim.wait(self.random.choice([20, 300, 3000]))

    def stale(self):
        done = [job for job in self.sim.started if job.id not in self.sim.jobs]
        if done:
            before = len(self.sim.entries)
            self.sim.feed(inputs.Failed(self.random.choice(done).id, "late"))
            assert len(self.sim.entries) == before

    def job(self, calm=False):
        sim, pick = self.sim, self.random
        if not sim.jobs:
            return
        job = pick.choice(list(sim.jobs.values()))
        if not calm and pick.random() < (0.3 if isinstance(job, effects.Prepare) else 0.07):
            sim.answer(job, inputs.Failed(job.id, "down"))
        elif isinstance(job, effects.ChooseRoute):
            route = pick.choice([None, job.query.routes[0].id])
            sim.answer(job, inputs.Routed(job.id, RouteChoice(route)))
        elif not isinstance(job, effects.Generate):
            sim.complete(job)
        elif not calm and pick.random() < 0.3:
            sim.feed(inputs.Generated(job.id, tool(pick.choice(NAMES), n=pick.randrange(3))))
        else:
            if calm or pick.random() < 0.4:
                sim.feed(inputs.Generated(job.id, "Some words. "))
                sim.feed(inputs.Generated(job.id, bytes(4000)))
            if calm or pick.random() < 0.6:
                sim.answer(job, inputs.Generated(job.id, Finish()))

    def settle(self):
        """Let everything finish, with no more faults."""
        while self.sound:
            self.caller()
        while self.untranscribed:
            self.transcript()
        for _ in range(200):
            if not self.sim.jobs and self.sim.engine.call.deadline is None:
                return
            self.job(calm=True)
            self.sim.wait(0 if self.sim.jobs else 70_000)
        pytest.fail("the call never came to rest")


def check_views(machine):
    for view in machine.sim.views:
        stage = "billing" if "BILLING" in view.instructions else "front"
        assert view.instructions.startswith(f"SHARED\n\n{stage.upper()}")
        assert {each.name for each in view.tools if "handoff" not in each.name} == TOOLS[stage]
        assert "PIN" not in repr(view)
        if machine.sim.traits.hears:
            machine.upstream.sync(view)


def check_events(sim):
    stage, sent, shown = "front", 0, ""
    for event in sim.events:
        match event:
            case events.HandoffCompleted():
                stage = event.info.target
            case events.ClientCalled():
                assert event.use.name in TOOLS[stage]
            case events.ResponseStarted():
                assert event.format.encoding == "pcmu"
            case events.MessageStarted():
                sent, shown = 0, ""
            case events.AudioSent():
                sent += len(event.audio)
            case events.TextSent():
                shown += event.text
            case events.MessageEnded():
                assert shown.startswith(event.turn.text)
                assert sent or not event.turn.text
    assert stage == sim.stage
    assert sim.state.handoffs <= 5
    committed = [e.item.id for e in sim.of(events.ItemAdded) if e.item.spoken]
    assert committed == [event.item_id for event in sim.of(events.SpeechStarted)]
    assert sorted(committed) == sorted(event.item_id for event in sim.of(events.TranscriptReady))


def check_answered(sim):
    """The caller's last words were followed by a response that no sound cut off."""
    turns = [item for item in sim.state.history.values() if isinstance(item, Turn)]
    last = max((t.seq for t in turns if t.role == "user" and t.spoken and t.text), default=None)
    if last is not None:
        assert any(isinstance(entry.fact, log.ResponseLogged) for entry in sim.entries[last:])
    endings = sim.of(events.ResponseEnded)
    assert not endings or endings[-1].reason != "turn_detected" or sim.said("user")[-1] == "Typed."


@pytest.mark.parametrize("mode", MODES)
def test_the_rules_hold(mode):
    seen = Counter()
    for seed in range(120):
        machine = Machine(seed, MODES[mode])
        try:
            for _ in range(200):
                machine.step()
            machine.settle()
            check_views(machine)
            check_events(machine.sim)
            check_answered(machine.sim)
            machine.sim.hang_up()
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
        seen.update(type(event).__name__ for event in machine.sim.events)
        seen.update(machine.sim.statuses())
        seen.update(event.reason for event in machine.sim.of(events.HandoffAborted))
    for outcome in (
        "HandoffCompleted",
        "ClientCalled",
        "failed",
        "cancelled",
        "error",
        "user_interruption",
    ):
        assert seen[outcome] >= 3, f"the random calls hardly reached {outcome}"
