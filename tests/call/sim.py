"""Drives the engine in virtual time, and checks the rules of a call on everything that it does."""

import json
from collections import defaultdict
from dataclasses import replace
from itertools import count

from segue.audio.pcm import FRAME_MS
from segue.call import effects, events, inputs, log
from segue.call.engine.engine import Engine
from segue.call.events import SessionUpdated
from segue.call.log.state import replay
from segue.call.log.storage import from_record, to_record, withhold_private
from segue.call.ports import Finish, RouteChoice, ToolCall, Traits, Usage
from segue.call.services import Outcome
from segue.call.stage import ActiveStage
from segue.fields.reader import read
from segue.formats.translation import read_native

MS_PER_CHARACTER = 50
TODAY = "2027-03-01"
"""A Monday."""
_ids = count(1)


def agent_of(document):
    agent, problems = read_native({"name": "desk", **document})
    assert not [problem for problem in problems if problem.level == "error"]
    return agent


def desk(route=None, **top):
    """Two stages, each with a tool and a voice of its own."""
    return {
        "instructions": "SHARED",
        "voice": "ann",
        "tools": {"lookup": {}, "charge": {}},
        "stages": {
            "front": {
                "instructions": "FRONT",
                "tools": ["lookup"],
                "routes": [{"to": "billing", "when": "Bills.", **(route or {})}],
            },
            "billing": {
                "instructions": "BILLING",
                "voice": "bob",
                "tools": ["charge"],
                "routes": [{"to": "front", "when": "Anything else."}],
            },
        },
        **top,
    }


def tool(name, **arguments):
    return ToolCall(f"call{next(_ids)}", name, json.dumps(arguments))


def assert_valid_history(view):
    expected = []
    for message in view.messages:
        if message.role == "tool":
            assert message.id == expected.pop(0)
        else:
            assert not expected, "a tool call is missing its result"
            expected = [call.id for call in message.tool_calls]
    assert not expected
    assert view.messages[-1].role != "assistant"


class Sim:
    def __init__(
        self,
        document,
        traits=None,
        hold=(),
        others=(),
        predict=False,
        max_drafts=3,
        early_start=True,
        client_runs_tools=True,
        **started,
    ):
        """Speech, preparation and readings answer at once, unless their job's type is in `hold`."""
        self.traits, self.hold = traits or Traits(), set(hold)
        self.agents = {agent.name: agent for agent in map(agent_of, (document, *others))}
        agent = next(iter(self.agents.values()))
        active = self.prepare_stage(agent, agent.entry)
        self._options = {"early_start": early_start, "client_runs_tools": client_runs_tools}
        self._options["max_drafts"] = max_drafts
        self.engine = Engine("sess_test", active, predict=predict, **self._options)
        self.audio_ms, self._utterance_effects = 0, []
        self.now, self.more_text = 0.0, defaultdict(list)
        self.entries, self.events, self.started, self.jobs = [], [], [], {}
        self._response = self._handoff = None
        self._take(self.engine.begin(log.CallStarted(active.position, **started)))
        self._serve()

    @property
    def state(self):
        return self.engine.call.state

    @property
    def stage(self):
        return self.state.position.stage

    @property
    def views(self):
        return [job.view for job in self.started if isinstance(job, effects.Generate)]

    def prepare_stage(self, agent, stage):
        return ActiveStage(log.Position(agent.name, 1, stage), agent, self.traits)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def open(self, kind):
        return [job for job in self.jobs.values() if isinstance(job, kind)]

    def said(self, role="assistant"):
        turns = self.state.history.values()
        return [turn.text for turn in turns if getattr(turn, "role", None) == role and turn.text]

    def statuses(self):
        return [event.status for event in self.of(events.ResponseEnded)]

    def feed(self, happened):
        seq = self.state.seq
        try:
            batch = self.engine.handle(happened, self.now)
        except events.Refusal:
            assert (self.state.seq, self.engine.call.effects) == (seq, []), "a refusal had effects"
            raise
        self._take(batch)
        self._serve()

    def answer(self, job, happened):
        self.jobs.pop(job.id, None)
        self.feed(happened)

    def wait(self, ms):
        end = self.now + ms
        while (deadline := self.engine.call.deadline) is not None and deadline <= end:
            assert deadline > self.now
            self.now = deadline
            self.feed(inputs.Tick())
        self.now = end

    def write(self, text):
        self.feed(inputs.AddMessage("user", text))
        self.feed(inputs.CreateResponse())

    def sound(self):
        sound = f"sound{next(_ids)}"
        self.feed(inputs.SoundStarted(sound, round(self.now)))
        return sound

    def hear(self, score, ms):
        """Frames of the caller's audio in real time, each with this chance of speech."""
        for _ in range(ms // FRAME_MS):
            self.wait(FRAME_MS)
            self.audio_ms += FRAME_MS
            self.feed(inputs.VoiceActivity(score, self.audio_ms))

    def listener(self, kind):
        """What the turn detector has told the listener to do."""
        return [effect for effect in self._utterance_effects if isinstance(effect, kind)]

    def finish(self, sound, text):
        self.feed(inputs.SoundEnded(sound, round(self.now), 500))
        if text is not None:
            self.feed(inputs.Transcribed(sound, text))

    def speak(self, text):
        self.finish(self.sound(), text)

    def model(self, *chunks, finish=True):
        """Answer the one generation that is in flight."""
        (job,) = self.open(effects.Generate)
        for chunk in chunks:
            self.feed(inputs.Generated(job.id, chunk))
        if finish:
            self.answer(job, inputs.Generated(job.id, Finish(Usage(10, 2))))

    def route(self, route):
        (job,) = self.open(effects.ChooseRoute)
        self.answer(job, inputs.Routed(job.id, RouteChoice(route)))
        return job.query

    def fail(self, kind, error="down"):
        job = self.open(kind)[0]
        self.answer(job, inputs.Failed(job.id, error))

    def result(self, call, output="done"):
        self.feed(inputs.AddToolResult(call.id, output))

    def returns(self, value, **userdata):
        """Answer the oldest server-side action."""
        job = self.open(effects.Invoke)[0]
        self.answer(job, inputs.JobDone(job.id, Outcome(value, userdata)))
        return job.invocation

    def found(self, *passages):
        (job,) = self.open(effects.Search)
        self.answer(job, inputs.JobDone(job.id, passages=passages))
        return job

    def facts(self, kind):
        return [entry.fact for entry in self.entries if isinstance(entry.fact, kind)]

    def stored(self):
        """The log as it would come back from the store."""
        entries = [withhold_private(entry) for entry in self.entries]
        return [
            replace(e, fact=from_record(*json.loads(json.dumps(to_record(e.fact)))))
            for e in entries
        ]

    def crash(self, afresh=False, predict=False):
        """Go on in a new engine that has only the stored log."""
        self.entries, opening = self.stored(), next(iter(self.agents.values()))
        at = self.entries[0].fact.position if afresh else replay(self.entries).position
        self.engine = Engine(
            "sess_test",
            self.prepare_stage(self.agents[at.agent], at.stage),
            predict=predict,
            **self._options,
        )
        self.jobs, self._response = {}, None
        self._take(self.engine.resume(list(self.entries), opening, self.now, afresh=afresh))
        self._serve()
        self.wait(300)

    def complete(self, job):
        if isinstance(job, effects.Synthesize):
            per_ms = job.format.rate // 1000 * (2 if job.format.encoding == "pcm" else 1)
            audio = bytes(len(job.text) * MS_PER_CHARACTER * per_ms)
            self.answer(job, inputs.Synthesized(job.id, audio, last=True))
            return
        if isinstance(job, effects.ReadFields):
            self.answer(job, inputs.FieldsRead(job.id, read(replace(job.query, today=TODAY))))
            return
        if isinstance(job, effects.TranscribeAgain):
            self.answer(job, inputs.JobDone(job.id, Outcome("")))
            return
        agent = (
            self.agents.get(job.to.removeprefix("agent:")) if ":" in job.to else job.source.agent
        )
        if agent is None:
            self.answer(job, inputs.Failed(job.id, "no such agent"))
        else:
            if ":" in job.to and not job.speculative:
                self.answer(job, inputs.AgentFound(job.id, agent))
            target = self.prepare_stage(agent, agent.entry if ":" in job.to else job.to)
            self.answer(job, inputs.Prepared(job.id, target))

    def _serve(self):
        for kind in (
            effects.Prepare,
            effects.Synthesize,
            effects.ReadFields,
            effects.TranscribeAgain,
        ):
            while kind not in self.hold and (jobs := self.open(kind)):
                self.complete(jobs[0])

    def _take(self, batch):
        for effect in batch:
            if isinstance(effect, log.Entry):
                assert effect.seq == len(self.entries) + 1
                self.entries.append(effect)
            elif isinstance(effect, effects.UtteranceEffect):
                self._utterance_effects.append(effect)
            elif isinstance(effect, effects.MoreText):
                assert effect.job in self.jobs and None not in self.more_text[effect.job]
                self.more_text[effect.job].append(effect.text)
            elif isinstance(effect, effects.Cancel):
                self.jobs.pop(effect.job, None)
            elif isinstance(effect, effects.Job):
                self.jobs[effect.id] = effect
                self.started.append(effect)
                if isinstance(effect, effects.Generate):
                    assert_valid_history(effect.view)
            else:
                self._check(effect)
                self.events.append(effect)

    def _check(self, event):
        match event:
            case events.ResponseStarted():
                assert self._response is None, "two responses at once"
                self._response = event
            case events.ResponseEnded():
                assert self._response is not None
                self._response = None
            case events.TextSent() | events.AudioSent() | events.ClientCalled():
                assert self._response is not None
            case events.HandoffStarted():
                assert self._handoff is None, "two handoffs at once"
                self._handoff = event.info.id
            case events.HandoffCompleted() | events.HandoffAborted():
                assert self._handoff == event.info.id
                self._handoff = None
                if isinstance(event, events.HandoffCompleted):
                    assert isinstance(self.events[-1], SessionUpdated)

    def hang_up(self):
        """End the call, and check that nothing is left open."""
        self.feed(inputs.HangUp())
        self.wait(600_000)  # Tools and hooks go on until their own timeouts.
        assert (self._response, self._handoff, self.jobs) == (None, None, {})
        facts = [entry.fact for entry in self.entries]
        called = [fact.call_id for fact in facts if isinstance(fact, log.ToolCalled)]
        returned = [fact.call_id for fact in facts if isinstance(fact, log.ToolReturned)]
        assert sorted(called) == sorted(returned)
        again = replay(self.entries)
        assert again == self.state
        assert list(again.history) == list(self.state.history)
