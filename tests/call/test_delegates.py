from segue.call import effects, events, inputs
from segue.call.engine.tools import delegates
from tests.call.sim import Sim, desk, tool


def forwarded(**policy):
    sim = Sim(desk(delegates={"disputes": {"when": "Disputes.", **policy}}))
    sim.speak("I dispute this.")
    sim.model(forward("Open one."))
    return sim


def forward(query, **more):
    return tool("forward_to_subagent", subagent_name="disputes", query=query, **more)


def ends(sim):
    return [getattr(e, "end", None) for e in sim.of(events.DelegateStarted | events.DelegateEnded)]


def test_the_caller_keeps_talking_and_the_next_stage_gives_the_answer():
    sim = forwarded()
    (job,) = sim.open(effects.RunDelegate)
    assert [message.text for message in job.messages] == ["I dispute this.", "Open one."]
    assert sim.views[-1].messages[-1].text == delegates.ACKNOWLEDGE
    sim.model("On it.")
    sim.wait(1000)
    sim.speak("And my bill?")
    sim.model(tool("handoff_to_billing"))
    sim.model("It is paid.")
    sim.answer(job, inputs.DelegateReported(job.id, "Case 7.", "completed"))
    assert not sim.open(effects.Generate), "it waits for the agent to finish"
    sim.wait(1000)
    assert "Case 7." in sim.views[-1].messages[-1].text
    assert ends(sim) == [None, "completed"]


def test_gaps_are_filled_and_progress_is_spaced_until_the_timeout():
    sim = forwarded(acknowledge=False, gap_s=5, progress=True, progress_s=8, timeout_s=12)
    (job,) = sim.open(effects.RunDelegate)
    sim.feed(inputs.DelegateReported(job.id, "HALFWAY"))
    cues = []
    for _ in range(13):
        sim.wait(1000)
        if sim.open(effects.Generate):
            cues.append((sim.now, sim.views[-1].messages[-1].text))
            sim.model("Well.")
    assert [at for at, _ in cues] == [5000, 8000, 12_000]
    assert cues[0][1] == delegates.GAP
    assert "HALFWAY" in cues[1][1]
    assert ends(sim) == [None, "timeout"]


def test_a_job_is_superseded_stopped_or_cancelled():
    sim = forwarded(acknowledge=False)
    for call in (forward("Another."), forward("", stop=True)):
        sim.speak("Change of plan.")
        sim.model(call)
    sim.model(forward("A third."))
    sim.hang_up()
    assert ends(sim) == [None, "superseded", None, "stopped_by_user", None, "cancelled"]
