import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import Finish, Traits, Usage
from tests.call.sim import Sim, desk, tool


def generations(sim):
    return {
        "billing" if "BILLING" in job.view.instructions else "front": job
        for job in sim.open(effects.Generate)
    }


def answer(sim, stage, *chunks):
    job = generations(sim)[stage]
    for chunk in chunks:
        sim.feed(inputs.Generated(job.id, chunk))
    sim.answer(job, inputs.Generated(job.id, Finish(Usage(10, 2))))


def kinds(sim):
    return [type(event).__name__ for event in sim.events]


def test_a_right_prediction_answers_at_once_with_the_same_events():
    plain = Sim(desk())
    plain.speak("My bill.")
    plain.model(tool("handoff_to_billing"))
    plain.model("It is due.")
    sim = Sim(desk(), predict=True)
    sim.speak("My bill.")
    sim.route("billing")
    answer(sim, "billing", "It is due.")
    assert not sim.of(events.AudioSent)
    answer(sim, "front", tool("handoff_to_billing"))
    assert sim.of(events.AudioSent)
    assert (kinds(sim), sim.views) == (kinds(plain), plain.views)


def test_a_wrong_prediction_leaves_only_its_tokens():
    sim = Sim(desk(), predict=True)
    sim.speak("My bill.")
    sim.route("billing")
    answer(sim, "billing", "WRONG.", tool("charge"))
    answer(sim, "front", "I can help.")
    sim.wait(2000)
    assert "WRONG" not in repr((sim.events, sim.entries))
    assert not sim.facts(log.ToolCalled)
    assert sim.facts(log.DraftWasted) == [log.DraftWasted(Usage(10, 2), used=())]


@pytest.mark.parametrize(
    ("route", "target"),
    [
        ({"context": "summary"}, {}),
        ({}, {"private": True}),
        ({}, {"hooks": {"on_enter": [{"say": "Hi."}]}}),
    ],
)
def test_nothing_is_predicted_across_a_summary_a_hook_or_a_private_stage(route, target):
    document = desk(route)
    document["stages"]["billing"] |= target
    sim = Sim(document, predict=True)
    sim.speak("My bill.")
    sim.route("billing")
    assert list(generations(sim)) == ["front"]


def test_the_reply_never_waits_for_a_prediction():
    sim = Sim(desk(), predict=True)
    sim.speak("Hello.")
    sim.model("Hello to you.")
    sim.fail(effects.ChooseRoute)
    assert sim.of(events.AudioSent)
    assert not sim.of(events.Notice)


def test_an_answer_begun_in_the_closing_silence_is_heard_only_once_it_ends():
    sim = Sim(desk(), Traits(picks_routes=False))
    sound = sim.sound()
    sim.feed(inputs.InterimTranscript(sound, "My bill."))
    sim.route("billing")
    answer(sim, "billing", "It is due.")
    assert [type(entry.fact) for entry in sim.entries] == [log.CallStarted]
    sim.finish(sound, "My bill.")
    assert (sim.stage, len(sim.views), sim.jobs) == ("billing", 1, {})
    assert sim.of(events.AudioSent)


def test_it_is_discarded_if_the_caller_goes_on():
    sim = Sim(desk())
    sound = sim.sound()
    sim.feed(inputs.InterimTranscript(sound, "Pay it"))
    sim.model(tool("lookup"), finish=False)
    sim.feed(inputs.InterimTranscript(sound, None))
    assert not sim.jobs
    sim.finish(sound, "Pay it tomorrow.")
    assert sim.views[-1].messages[-1].text == "Pay it tomorrow."
    assert not sim.facts(log.ToolCalled)


@pytest.mark.parametrize(("words", "statuses"), [("Wait.", ["cancelled"]), ("Mm-hm.", [])])
def test_words_over_the_agent_are_judged_without_waiting_for_the_silence(words, statuses):
    sim = Sim(desk())
    sim.speak("Hello.")
    sim.model("Here is a rather long answer that goes on for several seconds more.")
    sim.feed(inputs.InterimTranscript(sim.sound(), words))
    assert sim.statuses() == statuses


@pytest.mark.parametrize("route", [None, "billing"])
def test_a_local_model_reads_ahead_for_this_stage_and_the_next_while_the_agent_speaks(route):
    sim = Sim(desk(), Traits(picks_routes=False, shares_cpu=True), predict=True)
    sim.speak("Hello.")
    sim.route(None)
    sim.model("Hello to you.")
    own, target = sim.open(effects.Preread)
    ahead = target if route else own
    sim.wait(2000)
    sim.speak("My bill.")
    sim.route(route)
    view = sim.views[-1]
    assert (ahead.view.instructions, ahead.view.messages[:2]) == (
        view.instructions,
        view.messages[:2],
    )


FEES = {"knowledge": [{"text": "Fees."}]}
ORDINARY = {
    "announced": desk({"announce": "One moment."}),
    "with_a_note_unused": desk({"note": True}),
    "no_context": desk({"context": "none", "recent_turns": 1, "opening": "Begin."}),
    "text": desk(channel="text"),
    "knowledge": desk(**FEES),
    "another_agent": desk({"to": "agent:other", "name": "billing"}),
    "one_step": desk(limits={"max_steps": 1}),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_a_right_prediction_is_reused(case):
    other = {"name": "other", "instructions": "BILLING"}
    sim = Sim(ORDINARY[case], others=[other], predict=True)
    sim.write("My bill.")
    if sim.open(effects.Search):
        sim.found("Fees.")
    sim.route("billing")
    answer(sim, "billing", "It is due.")
    answer(sim, "front", tool("handoff_to_billing"))
    sim.wait(3000)
    assert (sim.said()[-1], len(sim.views), sim.facts(log.DraftWasted)) == ("It is due.", 2, [])


def test_the_target_drafts_while_the_model_is_heard_saying_that_it_will_hand_off():
    sim = Sim(desk())
    sim.speak("My bill.")
    sim.model("Of course. Let me pass you to billing. ", tool("handoff_to_billing"))
    assert sim.stage == "front"
    answer(sim, "billing", "It is due.")
    sim.wait(4000)
    assert (sim.said()[-1], len(sim.views)) == ("It is due.", 2)


def test_an_early_start_searches_for_both_stages_in_turn():
    document = desk()
    for name, stage in document["stages"].items():
        stage["knowledge"] = [{"text": name}]
    sim = Sim(document, predict=True)
    sim.feed(inputs.InterimTranscript(sim.sound(), "My bill."))
    assert sim.found().sources[0].text == "front"
    sim.route("billing")
    assert sim.found().sources[0].text == "billing"
    assert len(generations(sim)) == 2
