"""Seeded random calls through stages with fields, in which a turn may be read as anything."""

from collections import Counter

import pytest

from segue.call import effects, inputs, log
from segue.call.ports import FieldReading
from tests.call.test_busy_calls import MODES, SECRET, URL, Busy, check_private, random_agent

BOOK = {"http": f"{URL}book"}


def collecting_agent(pick):
    document = random_agent(pick)
    for name, stage in document["stages"].items():
        after = pick.choice([[], [{"say": "Done."}], [{"clear": ["a"]}], [{"handoff": "front"}]])
        stage["collect"] = {
            "a": {"type": pick.choice(["name", "digits"]), "ask": pick.choice([None, "A?"])},
            "b": {"type": "digits", "ask": "B?", "required": pick.random() < 0.7},
        }
        stage["confirm"] = name + " {{collected.a}}/{{collected.b}}. Right?"
        stage["hooks"]["on_collected"] = [BOOK, *after]
    return document


class BusyCollecting(Busy):
    def __init__(self, seed, traits):
        super().__init__(seed, traits, collecting_agent)
        self.sim.hold |= {effects.ReadFields, effects.TranscribeAgain}

    def run(self):
        for _ in range(5):
            for _ in range(self.pick.randrange(5, 500)):
                self.step()
            if self.settle():
                check_never_left_waiting(self.sim)
        self.sim.hang_up()

    def job(self, calm=False):
        if not (jobs := self.sim.open(effects.ReadFields)):
            super().job(calm)
            return
        if not calm and self.pick.random() < 0.5:
            return
        pick, query = self.pick, jobs[0].query
        value = SECRET if self.sim.stage == "vault" else str(pick.randrange(1000))
        readings = [
            *[{"values": dict.fromkeys(query.asked, value)}] * 4,
            *[{"answer": True}] * 4 * query.confirming,
            {"values": {"a": value, "b": value}, "answer": pick.choice([None, True])},
            {"rejected": {"b": "length"}},
            {"disputed": ("a",)},
            {"answer": False},
            {"act": pick.choice([None, "greeting", "question", "repeat", "wait", "skip"])},
        ]
        reading = FieldReading(**pick.choice(readings), plain=pick.random() < 0.7)
        self.sim.answer(jobs[0], inputs.FieldsRead(jobs[0].id, reading))


def check_never_left_waiting(sim):
    """A call that is at rest with fields open has said something since they last changed."""
    if sim.state.collection.status == "open":
        since = sim.entries[sim.state.collection.changed_seq :]
        assert any(isinstance(entry.fact, log.ResponseLogged) for entry in since)


def check_booked_only_what_was_read_back(sim):
    """Each request follows a confirmation of its own, and that follows a read-back."""
    asked, confirmed = None, 0
    for entry in sim.entries:
        match entry.fact:
            case log.FieldAsked(field=asked):
                pass
            case log.FieldsSet() | log.HandoffCompleted():
                asked = None
            case log.CollectionEnded(status="confirmed"):
                assert asked == log.READ_BACK, entry
                asked, confirmed = None, confirmed + 1
    invoked = [job.invocation for job in sim.started if isinstance(job, effects.Invoke)]
    booked = [each for each in invoked if each.action.url == BOOK["http"]]
    assert len(booked) <= confirmed
    assert all("a" in each.scope["collected"] for each in booked)
    return len(booked)


@pytest.mark.parametrize("mode", MODES)
def test_a_busy_call_books_only_what_was_agreed(mode):
    seen = Counter()
    for seed in range(20):
        busy = BusyCollecting(seed, MODES[mode])
        try:
            busy.run()
            seen["booked"] += check_booked_only_what_was_read_back(busy.sim)
            check_private(busy.sim)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
        seen.update(type(entry.fact).__name__ for entry in busy.sim.entries)
    for fact in ("booked", "FieldMissed", "CallResumed", "HandoffCompleted"):
        assert seen[fact] >= 3, f"the random calls hardly reached {fact}"
