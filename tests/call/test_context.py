import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import Traits
from segue.call.prompt import context_policy
from tests.call.sim import Sim, desk, tool

TEXT = {"channel": "text"}


def lines(view):
    return [(message.role, message.text) for message in view.messages]


def three_turns(route, traits=None):
    sim = Sim(desk(route, **TEXT), traits)
    for number in (1, 2):
        sim.write(f"q{number}")
        if sim.open(effects.ChooseRoute):
            sim.route(None)
        sim.model(call := tool("lookup", n=number))
        sim.result(call)
        sim.feed(inputs.CreateResponse())
        sim.model(f"a{number}")
    sim.write("q3")
    return sim


@pytest.mark.parametrize(
    ("route", "opening", "expected"),
    [
        ({"context": "none"}, context_policy.NO_CONTEXT, []),
        ({"context": "none", "recent_turns": 1}, context_policy.RECENT_ONLY, ["q3"]),
        (
            {"context": "none", "recent_turns": 9},
            context_policy.RECENT_ONLY,
            ["q1", "a1", "q2", "a2", "q3"],
        ),
        ({"context": "summary"}, context_policy.SUMMARIZED, ["q2", "a2", "q3"]),
    ],
)
def test_a_narrowed_target_gets_whole_turns_and_no_tool_calls(route, opening, expected):
    sim = three_turns(route)
    sim.model(tool("handoff_to_billing", summary="GIST"))
    view = sim.views[-1]
    assert view.instructions.endswith(opening)
    assert [text for role, text in lines(view) if role != "system"] == expected
    assert ("GIST" in view.messages[0].text) == (route["context"] == "summary")


@pytest.mark.parametrize("arguments", [{}, {"summary": " "}, {"summary": 4}])
def test_without_a_summary_the_transcript_crosses(arguments):
    sim = three_turns({"context": "summary"})
    sim.model(tool("handoff_to_billing", **arguments))
    assert ("user", "q1") in lines(sim.views[-1])
    assert sim.facts(log.HandoffCompleted)[0].briefing.fallback


def test_a_later_transcript_hop_sees_behind_a_narrow_one():
    sim = three_turns({"context": "summary"})
    sim.model(tool("handoff_to_billing", summary="GIST"))
    sim.model(tool("handoff_to_front"))
    assert ("user", "q1") in lines(sim.views[-1])
    assert "GIST" not in repr(sim.views[-1])


def test_the_router_has_its_summary_written_by_a_call_of_its_own():
    route = {"context": "summary", "summary_prompt": "Name the invoice."}
    sim = three_turns(route, Traits(picks_routes=False))
    sim.route("billing")
    assert "Name the invoice." in sim.views[-1].messages[0].text
    assert sim.stage == "front"
    sim.model("GIST")
    assert "GIST" in sim.views[-1].messages[0].text
    assert "GIST" not in "".join(event.text for event in sim.of(events.TextSent))


def test_a_note_and_an_opening_reach_the_target():
    sim = three_turns({"note": True, "opening": "Ask for the invoice.", "tool": "to_money"})
    sim.model(tool("to_money", note="Paid twice."))
    assert lines(sim.views[-1])[-2:] == [
        ("system", "A note from front: Paid twice."),
        ("system", "Ask for the invoice."),
    ]


def test_passages_come_just_before_the_question_and_only_for_that_turn():
    sim = Sim(desk(knowledge=[{"text": "Fees."}], **TEXT))
    for question, passages in (("fee?", ("It is 5.",)), ("thanks", ())):
        sim.write(question)
        assert sim.found(*passages).text == question
        assert ("It is 5." in repr(sim.views[-1])) == bool(passages)
        assert sim.views[-1].messages[-1].text == question
        sim.model("Yes.")
