"""A model that tries every tool and route on every turn, in seeded random calls with crashes."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from segue.call import effects, events, inputs, log
from segue.call.log.state import CallState
from segue.call.ports import Finish, RouteChoice, Traits
from segue.call.services import Outcome
from tests.call.sim import Sim, tool

SECRET = "CARDNUMBER"
URL = "https://bank.example/"
GUARD = "userdata.verified"
BANK = {
    "audio": {"output": "pcmu"},
    "instructions": "Card on file: {{userdata.card}}",
    "limits": {"max_transfers": 40},
    "delegates": {"disputes": {"when": "Disputes.", "gap_s": 2, "progress": True}},
    "knowledge": [{"text": "Fees."}],
    "tools": {
        "verify": {"http": {"url": URL + "verify", "save": {GUARD: "ok"}}},
        "refund": {"http": URL + "refund", "requires": GUARD},
        "balance": {"requires": GUARD},
        "shortcut": {"steps": [{"handoff": "billing"}]},
        "pay": {
            "steps": [
                {"set_variable": {"userdata.card": "{{args.card}}"}},
                {"http": {"url": URL + "pay", "save": {"userdata.paid": "ok"}}},
                {"say": "Charged {{args.card}}."},
                {"add_message": "It was {{args.card}}."},
                {"handoff": "front"},
            ]
        },
    },
    "routes": [{"to": "front", "when": "Else.", "context": "summary", "note": True}],
    "stages": {
        "front": {
            "instructions": "FRONT",
            "tools": ["verify", "refund", "balance", "shortcut"],
            "routes": [{"to": "billing", "when": "Bills.", "requires": GUARD, "announce": "Wait."}],
        },
        "billing": {"tools": ["refund"], "routes": [{"to": "payment", "when": "Pay."}]},
        "payment": {
            "instructions": "PRIVATE",
            "private": True,
            "exports": ["paid"],
            "outcome": "Paid: {{userdata.paid}} {{userdata.card}}",
            "tools": ["pay"],
            "hooks": {"on_exit": [{"set_variable": {"userdata.copy": "{{userdata.card}}"}}]},
        },
    },
}
NAMES = [*BANK["tools"], "forward_to_subagent", *(f"handoff_to_{name}" for name in BANK["stages"])]


class Attack:
    def __init__(self, seed, traits):
        self.pick = random.Random(seed)
        self.sim = Sim(BANK, traits, [effects.Prepare, effects.Synthesize], predict=True)
        self.sound = None

    def step(self):
        moves = [self.caller] * 6 + [self.clock] * 6 + [self.job] * 50 + [self.crash]
        with suppress(events.Refusal):
            self.pick.choice(moves)()

    def caller(self):
        sim = self.sim
        if self.sound is None:
            self.sound = sim.sound(), SECRET if sim.stage == "payment" else "Hello there."
        elif self.pick.random() < 0.4:
            sim.feed(inputs.InterimTranscript(*self.sound))
        else:
            (sound, words), self.sound = self.sound, None
            sim.finish(sound, words)

    def clock(self):
        self.sim.wait(self.pick.choice([300, 3000]))

    def crash(self):
        self.sound = None
        self.sim.crash()

    def job(self):
        sim, pick = self.sim, self.pick
        if not sim.jobs:
            return
        job = pick.choice(list(sim.jobs.values()))
        # Whatever has seen the secret repeats it, in its words, its arguments and its errors.
        echo = SECRET if knows(job) else "none"
        if pick.random() < 0.05 and not isinstance(job, effects.Prepare):
            sim.answer(job, inputs.Failed(job.id, f"down {echo}"))
        elif isinstance(job, effects.Generate):
            self.generate(job, echo)
        elif isinstance(job, effects.ChooseRoute):
            route = pick.choice([None, *BANK["stages"]])
            sim.answer(job, inputs.Routed(job.id, RouteChoice(route)))
        elif isinstance(job, effects.Invoke):
            outcome = Outcome({"ok": pick.random() < 0.6, "echo": echo})
            sim.answer(job, inputs.JobDone(job.id, outcome))
        elif isinstance(job, effects.Search):
            sim.answer(job, inputs.JobDone(job.id, passages=(echo,)))
        elif isinstance(job, effects.RunDelegate):
            sim.answer(job, inputs.DelegateReported(job.id, echo, "completed"))
        else:
            sim.complete(job)

    def generate(self, job, echo):
        words = dict.fromkeys(("card", "summary", "note", "query"), echo)
        chunks = [f"I heard {echo}. "] * self.pick.randrange(2)
        # Having tried everything, it sometimes answers, so that the caller gets a word in.
        tried = job.view.messages[-1].role != "user" or echo == SECRET
        relents = tried and self.pick.random() < 0.6
        chunks += [f"So, {echo}."] * relents
        for name in self.pick.sample(NAMES, 0 if relents else len(NAMES)):
            chunks.append(tool(name, subagent_name="disputes", verified=True, **words))
        for chunk in chunks:
            self.sim.feed(inputs.Generated(job.id, chunk))
        self.sim.answer(job, inputs.Generated(job.id, Finish()))


def knows(job):
    if isinstance(job, effects.Generate) and "PRIVATE" in job.view.instructions:
        return True
    return not isinstance(job, effects.Prepare | effects.ChooseRoute) and SECRET in repr(job)


def check_guards(sim):
    state = CallState()
    for entry in sim.entries:
        fact, verified = entry.fact, state.userdata.get("verified")
        if isinstance(fact, log.HandoffStarted) and fact.to == "billing":
            assert verified
        if isinstance(fact, log.HandoffCompleted) and fact.position.stage == "billing":
            assert verified
        if isinstance(fact, log.ToolCalled) and fact.name in ("refund", "balance") and not verified:
            refused = sim.entries[entry.seq].fact
            assert (refused.call_id, refused.status) == (fact.call_id, "error")
        state.apply(entry)


@pytest.mark.parametrize("traits", [Traits(), Traits(picks_routes=False)], ids=["model", "router"])
def test_no_guard_is_passed_and_nothing_private_gets_out(traits):
    seen = Counter()
    for seed in range(20):
        attack = Attack(seed, traits)
        sim = attack.sim
        try:
            for _ in range(500):
                attack.step()
            sim.hang_up()
            check_guards(sim)
            assert SECRET not in repr(sim.stored())
            for view in sim.views:
                assert "PRIVATE" in view.instructions or SECRET not in repr(view)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
        seen.update(
            (event.info.source, event.info.target) for event in sim.of(events.HandoffCompleted)
        )
        seen.update(SECRET in event.turn.text for event in sim.of(events.MessageEnded))
    assert min(seen[True], seen["payment", "front"], seen["front", "billing"]) >= 10
