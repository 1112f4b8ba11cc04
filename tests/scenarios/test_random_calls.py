"""Any random call, saved and replayed with its model's replies, passes."""

import random
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

from segue.agent.fields import RECORD_TOOL
from segue.agent.tools import DELEGATE_TOOL
from segue.call import effects, inputs, log
from segue.call.events import Refusal
from segue.call.log.end_reasons import EndReason
from segue.scenarios import saved_turns
from segue.testing import FlowTester, ScriptedModel
from tests.call.sim import TODAY, Sim, tool
from tests.scenarios.test_saved_calls import FETCH, OTHER, SHOP, WORDS, barge_in, saved

BACK = {"to": "front", "when": "Anything else."}
BOOKING = {
    "collect": {
        "day": {"type": "date", "ask": "Which day would suit you?", "min": "today"},
        "time": {"type": "time", "max": "17:30", "attempts": 2},
        "name": {"type": "name", "ask": "What name is it under?"},
    },
    "confirm": "That's {{collected.name}}, {{collected.day}} at {{collected.time}}. Is that right?",
    "routes": [BACK],
    "hooks": {
        "on_collected": [
            {"http": FETCH},
            {"if": "not userdata.verified", "then": [{"clear": ["time"]}]},
            {"if": "userdata.verified", "then": [{"handoff": "help"}]},
        ],
        "on_collect_failed": [{"say": "I could not book that."}, {"handoff": "front"}],
        "on_silence": {"after_s": 20, "reprompts": 1, "say": "Are you there?"},
    },
}
ANSWERS = {
    "day": ("March 9.", "Tomorrow at ten.", "The third of March 2020."),
    "time": ("Half past two.", "At 9 am.", "At 11 pm."),
    "name": ("Dana Reyes.", "My name is Omar."),
    log.READ_BACK: ("Yes.", "Yes, that's right.", "No.", "No, make it March 12."),
    log.WHICH_IS_WRONG: ("The time.", "It should be Friday."),
}
ASIDES = ("Is there any parking?", "Hold on.", "Can you repeat that?", "Yes.", "Purple fog.")
DELEGATES = {
    "disputes": {"when": "Disputes.", "agent": "back_office", "timeout_s": 50},
    "stock": {"when": "Stock.", "acknowledge": False},
}
RARE_SEEDS = (65, 112, 205, 214, 231, 439, 726, 794, 1526, 1641, 1721)
RARE_SEEDS += (10050, 10295, 10487, 10575, 10758, 10953, 11091, 20203, 30231, 30406, 31419, 40507)
"""Each has a moment that few calls have."""


def shop(rng, *, fields, delegates):
    stages = dict(SHOP["stages"])
    if fields:
        route = {"to": "booking", "when": "Visits."}
        front = stages["front"] | {"routes": [*stages["front"]["routes"], route]}
        first = {"booking": BOOKING} if rng.random() < 0.5 else {}
        stages = first | stages | {"front": front, "booking": BOOKING}
    return SHOP | {"stages": stages} | ({"delegates": DELEGATES} if delegates else {})


class RandomCall:
    """It keeps each of the model's replies, under the words and reports that it had seen."""

    def __init__(self, seed):
        self.rng, self.replies = random.Random(seed), defaultdict(deque)
        self.typed, self.lines = self.rng.random() < 0.3, 0
        channel = {"channel": "text"} if self.typed else {}
        agent = shop(self.rng, fields=seed % 2, delegates=seed % 4 > 1)
        self.agents = agent | channel, OTHER | channel
        clock = {"now": f"{TODAY}T09:00+00:00"}
        self.sim = Sim(self.agents[0], others=self.agents[1:], system_vars=clock)
        self.sim.wait(3000)
        for _ in range(self.rng.randint(3, 50)):
            if not self.sim.engine.ending:
                self.step()
        while jobs := self.sim.open(effects.Invoke):
            self.serve(jobs[0])
        if self.rng.random() < 0.8:
            self.sim.hang_up()

    def step(self):
        sim, rng = self.sim, self.rng
        if (jobs := sim.open(effects.RunDelegate)) and rng.random() < 0.2:
            end = rng.choice(("completed", "completed", "failed"))
            sim.answer(job := rng.choice(jobs), inputs.DelegateReported(job.id, 'Case "7".', end))
        elif sim.engine.idle and rng.random() < 0.2:
            sim.wait(20_000)
        elif sim.engine.idle and self.typed and rng.random() < 0.1:
            sim.feed(inputs.HangUp(EndReason.IDLE))
            sim._options["caller_speaks_first"] = True  # A chat resumes only for a message.
            sim.crash(afresh=True)
        elif jobs := sim.open(effects.Invoke):
            if not self.typed and rng.random() < 0.3:
                self.speak()
            self.serve(jobs[0])
        elif clients := [id for id in sim.state.open_calls if self.is_clients(id)]:
            sim.feed(inputs.AddToolResult(clients[0], f"Aisle {rng.randint(1, 9)}"))
            with suppress(Refusal):  # A delegate's report has already started the reply.
                sim.feed(inputs.CreateResponse())
        elif sim.engine.idle or (not self.typed and rng.random() < 0.25):
            self.speak()
        elif jobs := sim.open(effects.Generate):
            self.reply(jobs[0].view)
        else:
            sim.wait(rng.choice((300, 1500, 3000)))

    def speak(self):
        self.lines += 1
        words = f"This is line {self.lines}"
        if self.sim.stage == "booking":
            answers = ANSWERS.get(self.sim.state.collection.asked)
            words = self.rng.choice(answers if answers and self.rng.random() < 0.8 else ASIDES)
        self.sim.write(words) if self.typed else barge_in(self.sim, words)

    def is_clients(self, call_id):
        return self.sim.state.tool_use(call_id).runner == "client"

    def serve(self, job):
        self.sim.wait(20)
        if self.rng.random() < 0.2:
            self.sim.fail(effects.Invoke)
        else:
            self.sim.returns({"ok": self.rng.random() < 0.7})

    def reply(self, view):
        names = [each.name for each in view.tools] + ["handoff_to_vault", "missing"]
        names += [name for name in names if name in (DELEGATE_TOOL, "handoff_to_booking")] * 3
        talks = 0.8 if self.sim.stage == "booking" else 0.4
        if view.tool_choice == "none" or self.rng.random() < talks:
            reply = WORDS
            self.sim.model(WORDS)
        else:
            name = self.rng.choice(names)
            reply = name, self.arguments(name)
            self.sim.model(tool(name, **reply[1]))
        self.replies[said_in(view), view.tool_choice].append((reports_in(view), reply))

    def arguments(self, name):
        choose = self.rng.choice
        if name == DELEGATE_TOOL:
            job = {"subagent_name": choose(list(DELEGATES)), "query": choose(("One.", "Two."))}
            return job | choose(({}, {}, {}, {"stop": True}))
        if name == RECORD_TOOL:
            return choose(({"day": "2027-04-05"}, {"time": "11:15"}))
        return choose(({}, {"n": 1}, {"n": 2})) if name == "lookup" else {}

    def again(self, view):
        """A delegate's report may now fall one reply sooner or later, which only adds words."""
        replies, reports = self.replies[said_in(view), view.tool_choice], reports_in(view)
        while replies and replies[0][0] < reports and replies[0][1] == WORDS:
            replies.popleft()
        return replies.popleft()[1] if replies and replies[0][0] <= reports else WORDS


def said_in(view):
    return " ".join(each.text for each in view.messages if each.role == "user" and each.id)


def reports_in(view):
    return sum("The background job given" in each.text for each in view.messages)


def replay(tester, seed):
    call = RandomCall(seed)
    scenario = saved(call.sim, *call.agents)
    result = tester.run(scenario, model=ScriptedModel(call.again))
    shown = [*result.failures, *result.transcript, Path("made.yaml").read_text()]
    assert result.passed, "\n".join([f"seed {seed}", *shown])
    assert set(scenario.script.lacks) <= {saved_turns.UNANSWERED}, seed
    turns = scenario.script.turns
    made = len(call.sim.facts(log.HandoffCompleted))
    assert sum(len(turn.handoff or ()) for turn in turns) == made, seed
    return turns


def test_any_call_passes_when_it_is_replayed_with_its_models_replies():
    with FlowTester() as tester:
        turns = [turn for seed in (*range(40), *RARE_SEEDS) for turn in replay(tester, seed)]
    seen = {(action, turn.interrupts) for turn in turns for action in turn.actions}
    actions = ("caller", "hangs_up", "delegate")
    cuts = {(action, at) for action in actions for at in ("reply", "handoff")}
    cuts |= {("caller", at) for at in ("tool", "hook", "question", "thinking")}
    assert seen >= cuts | {("silence", None), ("goes_idle", None), ("delegate", None)}
    assert {name for turn in turns for name in turn.collected} == set(BOOKING["collect"])
