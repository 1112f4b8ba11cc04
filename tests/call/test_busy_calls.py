"""Seeded random calls that use everything at once. Each must come to rest, its caller answered."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import Finish, RouteChoice, Traits
from segue.call.services import Outcome
from tests.call.sim import Sim, tool

URL = "https://desk.example/"
SLOW = (effects.Invoke, effects.RunDelegate, effects.Prepare)
GET = {"http": URL}
SECRET = "PIN4711"
"""The caller says it only in the private stage, or on the way into it."""
STAGES = ("front", "billing", "vault")
MODES = {
    "cascade": Traits(),
    "router": Traits(picks_routes=False, shares_cpu=True),
    "speech_to_speech": Traits(hears=True, speaks=True),
}


def random_agent(pick):
    def crossing(to):
        return {
            "to": to,
            "delay_ms": pick.choice([0, 0, 400]),
            "announce": pick.choice([None, "One moment."]),
            "cancel_on_interruption": pick.random() < 0.4,
        }

    def steps(*last):
        some = [GET, {"say": "A line."}, {"add_message": "A note."}, "generate_reply"]
        return pick.sample(some, pick.randrange(3)) + pick.sample(last, 1) * (pick.random() < 0.3)

    def hooks():
        leave = {"handoff": crossing(pick.choice(STAGES))}
        every = {
            "on_enter": steps(leave),
            "on_exit": steps(GET),
            "on_user_turn_completed": steps(leave),
            "on_failure": {"steps": steps(leave, {"transfer": "+15550100123"})},
            "on_silence": {"after_s": 20, "reprompts": 1},
        }
        return {name: hook for name, hook in every.items() if pick.random() < 0.25}

    tools = {
        "ask": {"timeout_s": 30},
        "fetch": GET,
        "note": {**GET, "silent": True},
        "work": {"steps": steps(GET)},
        "leave": {"steps": [GET, {"handoff": crossing(pick.choice(STAGES))}]},
        "bye": {"steps": ["end_call"]},
    }
    stages = {
        name: {
            "instructions": name.upper(),
            "tools": [*tools, f"only_{name}"],
            "private": name == "vault",
            "greeting": pick.choice([None, None, "Welcome."]),
            "knowledge": pick.choice([[], [], [{"text": name}]]),
            "hooks": hooks(),
            "routes": [
                {"when": to, **crossing(to), "context": pick.choice(contexts)}
                for to in STAGES
                if to != name
            ],
        }
        for name in STAGES
        for contexts in [["transcript", "none", *["summary"] * (name != "vault")]]
    }
    clerk = {"when": "Jobs.", "gap_s": 5, "progress": True, "timeout_s": 20}
    return {
        "audio": {"output": "pcmu"},
        "limits": {"max_transfers": 6},
        "delegates": {"clerk": clerk},
        "hooks": hooks(),
        "tools": tools | {f"only_{name}": GET for name in STAGES},
        "stages": stages,
    }


class Busy:
    def __init__(self, seed, traits, agent=random_agent):
        self.pick = pick = random.Random(seed)
        self.sim = Sim(
            agent(pick),
            traits,
            [effects.Prepare, effects.Synthesize],
            predict=True,
            client_runs_tools=seed % 3 > 0,
        )
        self.sound, self.untranscribed = None, []

    def run(self):
        sim = self.sim
        for bursts_left in reversed(range(5)):
            for _ in range(self.pick.randrange(5, 250)):
                self.step()
            if self.pick.random() < 0.4:
                self.crash()
            if bursts_left and self.settle():
                check_answered(sim)
                check_told(sim)
                check_cut_reply_is_given_again(sim)
        check_not_answered_twice(sim)
        sim.hang_up()
        check_views(sim)
        check_private(sim)

    def step(self):
        moves = [self.caller, self.transcript, self.client, self.clock] * 8 + [self.job] * 70
        moves += [self.typed, self.early_secret, self.keys, self.truncate, self.stale]
        with suppress(events.Refusal):
            self.pick.choice([*moves, *moves, self.crash])()

    def typed(self):
        self.sim.write(self.words("Typed."))

    def keys(self):
        self.sim.feed(inputs.KeyPressed(self.pick.choice("12#"), 0, 2500))

    def words(self, public):
        return f"{public} {SECRET}" if public and self.sim.stage == "vault" else public

    def early_secret(self):
        """The caller does not wait for the announcement of the private stage to end."""
        if (pending := self.sim.state.handoff) and pending.to == "vault":
            routes = self.sim.engine.call.active.stage.routes
            route = next((each for each in routes if each.to == "vault"), None)
            if pending.decider != "rule" and not route.cancel_on_interruption:
                self.sim.feed(inputs.AddMessage("user", SECRET))

    def truncate(self):
        if spoken := self.sim.of(events.MessageEnded):
            self.sim.feed(inputs.Truncate(spoken[-1].turn.id, self.pick.randrange(2000)))

    def stale(self):
        if done := [job for job in self.sim.started if job.id not in self.sim.jobs]:
            before = len(self.sim.entries)
            self.sim.feed(inputs.Failed(self.pick.choice(done).id, "late"))
            assert len(self.sim.entries) == before

    def caller(self):
        sim, chance = self.sim, self.pick.random()
        if self.sound is None:
            words = self.pick.choice([self.words("My bill.")] * 2 + ["Mm-hm.", ""])
            self.sound = sim.sound(), words
        elif chance < 0.2:
            sim.feed(inputs.SoundSustained(self.sound[0]))
        elif chance < 0.5:
            sim.feed(inputs.InterimTranscript(*self.sound))
        else:
            sim.finish(self.sound[0], None)
            self.untranscribed.append(self.sound)
            self.sound = None

    def transcript(self):
        if self.untranscribed:
            self.sim.feed(inputs.Transcribed(*self.untranscribed.pop(0)))

    def client(self):
        sim = self.sim
        uses = map(sim.state.tool_use, sorted(sim.state.open_calls))
        if use := next((use for use in uses if use.runner == "client"), None):
            sim.feed(inputs.AddToolResult(use.call_id, "Here."))
            sim.feed(inputs.CreateResponse())

    def clock(self):
        self.sim.wait(self.pick.choice([100, 300, 1500]))

    def crash(self):
        if not self.sim.state.ended:
            self.sound, self.untranscribed = None, []
            self.sim.crash(predict=True)

    def job(self, calm=False):
        sim, pick = self.sim, self.pick
        if not sim.jobs:
            return
        job = pick.choice(list(sim.jobs.values()))
        # Slow work is what lands in the middle of other things.
        if not calm and isinstance(job, SLOW) and pick.random() < 0.85:
            return
        if not calm and pick.random() < (0.2 if isinstance(job, effects.Prepare) else 0.06):
            sim.answer(job, inputs.Failed(job.id, "down", unknown=pick.random() < 0.5))
        elif isinstance(job, effects.Generate):
            self.generate(job, calm)
        elif isinstance(job, effects.ChooseRoute):
            route = pick.choice([None, job.query.routes[0].id])
            sim.answer(job, inputs.Routed(job.id, RouteChoice(route)))
        elif isinstance(job, effects.RunDelegate) and pick.random() < 0.5:
            sim.feed(inputs.DelegateReported(job.id, "Halfway."))
        elif isinstance(job, effects.RunDelegate):
            sim.answer(job, inputs.DelegateReported(job.id, "Solved.", "completed"))
        elif isinstance(job, effects.Prepare | effects.Synthesize):
            sim.complete(job)
        else:
            sim.answer(job, inputs.JobDone(job.id, Outcome("Found.")))

    def generate(self, job, calm):
        pick, chunks = self.pick, []
        names = [t.name for t in job.view.tools if t.name != "bye" or pick.random() < 0.2]
        if not calm and names and job.view.tool_choice != "none":
            for name in pick.sample(names, pick.choice([0, 1, 1, 2])):
                chunks.append(
                    tool(name, subagent_name="clerk", query=str(pick.random()), summary="So.")
                )
        if not chunks or pick.random() < 0.3:
            chunks = ["Some words. ", bytes(4000), *chunks]
        for chunk in chunks:
            self.sim.feed(inputs.Generated(job.id, chunk))
        self.sim.answer(job, inputs.Generated(job.id, Finish()))

    def settle(self):
        """Let everything finish, with no more faults. Says whether the call goes on."""
        sim = self.sim
        while self.sound:
            self.caller()
        while self.untranscribed:
            self.transcript()
        for _ in range(600):
            if sim.state.ended or (sim.engine.idle and not sim.jobs):
                return not sim.state.ended
            if sim.jobs:
                self.job(calm=True)
            else:
                assert sim.engine.call.deadline is not None, "it waits, and nothing will wake it"
                sim.wait(sim.engine.call.deadline - sim.now + 0.001)
        pytest.fail("the call never came to rest")


def check_answered(sim):
    """Since the last crash, the caller's words and each handoff led to something being said."""
    owed, batches = None, Counter(fact.batch for fact in sim.facts(log.ToolCalled))
    for entry in sim.entries:
        match fact := entry.fact:
            case log.CallResumed() | log.TurnAdded(role="assistant"):
                owed = None
            case log.ToolCalled(name="note") if batches[fact.batch] == 1:
                owed = None  # The author has said that this one needs no reply.
            case log.HandoffCompleted():
                owed = entry
            case log.TurnAdded(role="user") if "My bill." in sim.state.history[fact.id].text:
                owed = entry
    assert owed is None, owed


def check_cut_reply_is_given_again(sim):
    """If a crash came in the middle of a message, the agent speaks after it, in any stage."""
    speaking = owed = None
    for entry in sim.entries:
        match fact := entry.fact:
            case log.TurnAdded(role="assistant"):
                speaking, owed = None if fact.aside else entry, None
            case log.TurnAdded(role="user") | log.ToolCalled():
                speaking = owed = None
            case log.TurnRevised() if speaking and fact.id == speaking.fact.id:
                speaking = None
            case log.CallResumed():
                owed = owed or speaking
    assert owed is None, owed


def check_told(sim):
    """A result that came on its own was put to the model, whatever greeting came between."""
    news, batches, handing = None, {}, set()
    for entry in sim.entries:
        match fact := entry.fact:
            case log.CallResumed():
                news = None
            case log.ToolCalled(name="fetch"):
                batches[fact.call_id] = fact.batch
            case log.ToolCalled() if fact.runner == "handoff" or fact.name == "leave":
                handing.add(fact.batch)
            case log.ToolReturned() if fact.call_id in batches:
                news = news if batches[fact.call_id] in handing else entry
            case log.TurnAdded(role="system") if "Solved." in fact.text and not entry.private:
                news = entry
            case log.ResponseLogged() if news and fact.sent and fact.sent.seq >= news.seq:
                news = None
    assert news is None, news


def check_views(sim):
    """A model, real or guessed, gets one stage's instructions and tools, and no other's secret."""
    for view in sim.views:
        stage = view.instructions.partition("\n")[0].lower()
        own = {tool.name for tool in view.tools if tool.name.startswith("only_")}
        assert own == ({f"only_{stage}"} if stage in STAGES else set())
        assert stage == "vault" or SECRET not in repr(view)


def check_private(sim):
    assert SECRET not in repr(sim.stored())
    for job in sim.started:
        if isinstance(job, effects.RunDelegate):
            assert SECRET not in repr(job.messages)
        elif isinstance(job, effects.ChooseRoute):
            assert job.query.stage == "vault" or SECRET not in repr(job.query)


def check_not_answered_twice(sim):
    """No plain reply follows another with nothing new between them."""
    answered_up_to, latest = None, 0
    replies = {fact.item_id for fact in sim.facts(log.ResponseLogged)}
    for entry in sim.entries:
        fact = entry.fact
        if not isinstance(fact, log.ResponseLogged):
            own = isinstance(fact, log.TurnAdded | log.TurnRevised) and fact.id in replies
            if not (own or isinstance(fact, log.DraftWasted)):
                latest = entry.seq
        elif fact.status == "completed" and fact.sent and not fact.sent.ask.cue:
            assert answered_up_to is None or latest > answered_up_to, entry
            answered_up_to = fact.sent.seq
        else:
            answered_up_to = None


@pytest.mark.parametrize("mode", MODES)
def test_a_busy_call_comes_to_rest_with_the_caller_answered(mode):
    seen = Counter()
    for seed in range(30):
        busy = Busy(seed, MODES[mode])
        try:
            busy.run()
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
        seen.update(type(entry.fact).__name__ for entry in busy.sim.entries)
        seen["private"] += SECRET in repr(busy.sim.views)
    reached = ("HandoffCompleted", "HandoffAborted", "HookRan", "DelegateEnded", "CallResumed")
    guesses = () if mode == "speech_to_speech" else ("DraftWasted",)
    for fact in (*reached, *guesses, "private"):
        assert seen[fact] >= 3, f"the random calls hardly reached {fact}"
