"""What a provider can cache: the start of a prompt must stay the same."""

import random
from itertools import pairwise

import pytest

from segue.call import inputs
from segue.call.log import Overrides
from segue.call.ports import Traits
from tests.call.sim import Sim, desk, tool

KNOWLEDGE = [{"text": "Some facts."}]


def reusable(view):
    return [view.instructions[:end] for end in view.reusable]


def test_within_a_stage_each_prompt_extends_the_last_and_callers_share_its_start():
    def call(opening):
        sim = Sim(desk(channel="text"))
        sim.write(opening)
        sim.model(lookup := tool("lookup"))
        sim.result(lookup)
        sim.feed(inputs.CreateResponse())
        sim.model("Found.")
        sim.write("My bill.")
        sim.model(tool("handoff_to_billing"))
        sim.model("Which bill?")
        sim.write("The last.")
        return sim.views

    first, second = call("Hello."), call("Good morning.")
    for stage in (first[:3], first[3:]):
        assert len(stage) > 1
        for old, new in pairwise(stage):
            assert (new.tools, new.instructions) == (old.tools, old.instructions)
            assert new.messages[: len(old.messages)] == old.messages
    assert [(v.tools, v.instructions) for v in first] == [(v.tools, v.instructions) for v in second]
    # How the stage was reached comes after the part that is marked for reuse.
    assert reusable(first[-1]) == ["SHARED\n\nBILLING"] * 2 != [first[-1].instructions] * 2


@pytest.mark.parametrize(
    ("shared", "own", "common"),
    [
        ("Be brief.", "Help. Ask {{userdata.name}} why. Be kind.", "Be brief.\n\nHelp."),
        ("Be brief.", "{{userdata.name}} is calling.", "Be brief."),
        (" Say \\{{x}}.\nIt is for {{userdata.name}}.", "Help.", "Say {{x}}."),
        ("Greet {{userdata.name}}.", "Help.", ""),
    ],
)
def test_the_common_start_ends_before_the_sentence_with_a_value(shared, own, common):
    document = desk(channel="text", instructions=shared)
    document["stages"]["front"]["instructions"] = own
    for name in ("Al", "Dr. Beatrice"):
        sim = Sim(document, userdata={"name": name})
        sim.write("Hello.")
        (view,) = sim.views
        assert name in view.instructions
        assert reusable(view) == [common, view.instructions]


def test_a_clients_instructions_are_reusable_as_they_stand():
    sim, text = Sim(desk(channel="text")), "One. {{userdata.pin}} \\{{x}} {{{y}}}"
    sim.feed(inputs.Configure(sim.engine.call.audio, Overrides(instructions=text)))
    sim.write("Hello.")
    assert reusable(sim.views[0]) == [f"{text}\n\nFRONT"] * 2


def test_passages_of_any_length_leave_the_cut_of_a_long_call_where_it_is():
    def first_messages(passages):
        sim = Sim(desk(channel="text", knowledge=KNOWLEDGE), Traits(context_tokens=4096))
        for turn in range(150):
            sim.write(f"Question number {turn}, about this and that and more.")
            sim.found(*["word " * 60] * passages())
            sim.model("An answer that has some length to it, as answers do. And a question?")
        return [next(m.text for m in view.messages if m.role == "user") for view in sim.views]

    chance = random.Random(1)
    steady = first_messages(lambda: 0)
    assert len(set(steady)) > 3
    assert first_messages(lambda: chance.randrange(4)) == steady
