"""Drafts for several targets, after a tool, and from the first tokens of a handoff call."""

import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import Finish, RouteChoice, ToolCallStarted, Usage
from tests.call.sim import Sim, tool

TARGETS = ("yes", "no", "later", "lawyer")


def flow(**top):
    routes = [{"to": name, "when": f"It is {name}."} for name in TARGETS]
    ask = {"instructions": "ask", "routes": routes, "tools": ["look"]}
    stages = {"ask": ask, **{name: {"instructions": name} for name in TARGETS}}
    return {"stages": stages, "tools": {"look": {"http": {"url": "https://a.example"}}}, **top}


def drafts(sim):
    return {job.view.instructions.split()[0]: job for job in sim.open(effects.Generate)}


def likely(sim, *routes):
    (job,) = sim.open(effects.ChooseRoute)
    sim.answer(job, inputs.Routed(job.id, RouteChoice(None, likely=routes)))
    return job.query


def write(sim, stage, *chunks, finish=True):
    job = drafts(sim)[stage]
    for chunk in chunks:
        sim.feed(inputs.Generated(job.id, chunk))
    if finish:
        sim.answer(job, inputs.Generated(job.id, Finish(Usage(10, 2))))


def synthesized(sim):
    return [job.text for job in sim.started if isinstance(job, effects.Synthesize)]


def asked(document=None, **options):
    sim = Sim(document or flow(), predict=True, **options)
    sim.speak("Well, maybe.")
    return sim


@pytest.mark.parametrize("cap", [1, 3, 8])
def test_the_likeliest_are_drafted_up_to_the_cap(cap):
    sim = asked(max_drafts=cap)
    likely(sim, *TARGETS)
    assert list(drafts(sim)) == ["ask", *TARGETS[:cap]]


def test_a_target_that_needs_no_model_does_not_count_against_the_cap():
    document = flow()
    document["stages"]["yes"]["greeting"] = "Good."
    sim = asked(document)
    likely(sim, *TARGETS)
    write(sim, "ask", tool("handoff_to_yes"))
    assert (len(sim.views), synthesized(sim)) == (4, ["Good."])


def test_only_the_first_guess_is_synthesized_until_the_model_names_another():
    sim = asked()
    likely(sim, *TARGETS)
    for name in TARGETS[:3]:
        write(sim, name, f"It is {name}.")
    assert synthesized(sim) == ["It is yes."]
    write(sim, "ask", ToolCallStarted("handoff_to_later"), finish=False)
    assert synthesized(sim) == ["It is yes.", "It is later."]
    assert (len(sim.facts(log.DraftWasted)), sim.of(events.AudioSent)) == (2, [])
    write(sim, "ask", tool("handoff_to_later"))
    assert sim.of(events.AudioSent) and len(sim.views) == 4


@pytest.mark.parametrize(
    ("kind", "unclear", "clear", "whole"),
    [
        ("per_route", ("look", ""), ("handoff_to_lawyer", ""), tool("handoff_to_lawyer")),
        (
            "single",
            ("handoff", '{"route": "la'),
            ("handoff", '{"route": "law'),
            tool("handoff", route="lawyer"),
        ),
    ],
)
def test_a_target_that_was_not_guessed_starts_on_its_name(kind, unclear, clear, whole):
    sim = asked(flow(handoff_tool=kind))
    likely(sim)
    write(sim, "ask", ToolCallStarted(*unclear), finish=False)
    assert list(drafts(sim)) == ["ask"]
    write(sim, "ask", ToolCallStarted(*clear), finish=False)
    write(sim, "lawyer", "Go on.")
    assert not sim.of(events.HandoffStarted)
    write(sim, "ask", whole)
    assert (sim.stage, len(sim.views), sim.facts(log.DraftWasted)) == ("lawyer", 2, [])


def test_a_name_that_the_model_does_not_finish_changes_nothing():
    sim = asked()
    write(sim, "ask", ToolCallStarted("handoff_to_no"), finish=False)
    write(sim, "no", "WRONG.")
    write(sim, "ask", "Tell me more.")
    sim.wait(2000)
    assert (sim.stage, sim.said()) == ("ask", ["Tell me more."])


def test_targets_are_drafted_again_with_a_tools_result():
    sim = asked()
    assert not likely(sim).after_tool
    write(sim, "ask", tool("look"))
    sim.returns("in stock")
    query = likely(sim, "no", "yes")
    assert (query.after_tool, query.text) == (True, "Well, maybe.")
    assert "in stock" in drafts(sim)["yes"].view.messages[-1].text
    write(sim, "yes", "We have it.")
    write(sim, "ask", tool("handoff_to_yes"))
    assert sim.of(events.AudioSent) and len(sim.views) == 4


def test_without_prediction_nothing_is_drafted():
    sim = Sim(flow())
    sim.speak("Well, maybe.")
    write(sim, "ask", ToolCallStarted("handoff_to_no"), finish=False)
    assert list(sim.jobs.values()) == [drafts(sim)["ask"]]


@pytest.mark.parametrize("ending", ["interrupted", "refused"])
def test_a_generation_that_is_cut_off_logs_an_estimate(ending):
    sim = Sim(flow())
    sim.speak("Well, maybe.")
    if ending == "refused":
        sim.fail(effects.Generate)
    else:
        sim.model("A few words of an answer", finish=False)
        sim.feed(inputs.CancelResponse())
    logged, billed = sim.facts(log.ResponseLogged)[0], ending == "interrupted"
    assert (logged.estimated, logged.usage.input_tokens > 0) == (billed, billed)
    assert logged.usage.output_tokens == (6 if billed else 0)
