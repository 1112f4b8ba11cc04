"""A speech-to-speech model acts on a turn before there are words for it."""

from segue.call import effects, inputs, log
from segue.call.ports import Traits, Usage
from tests.call.sim import Sim, tool
from tests.call.step_agents import URL, agent

HEARS = Traits(hears=True)


def untranscribed(document, *reply):
    sim = Sim(document, HEARS)
    sim.finish(sound := sim.sound(), None)
    if reply:
        sim.model(*reply)
    return sim, lambda: sim.feed(inputs.Transcribed(sound, "WORDS"))


def test_a_summary_waits_for_them_and_its_tokens_are_counted():
    leave = {"steps": [{"handoff": {"to": "billing", "context": "summary"}}]}
    sim, transcribe = untranscribed(agent(leave), tool("lookup"))
    transcribe()
    assert "user: WORDS" in sim.views[-1].messages[0].text
    sim.model("They want a bill.")
    assert sim.stage == "billing"
    assert sim.facts(log.TokensSpent) == [log.TokensSpent("summary", Usage(10, 2), used=())]


def test_so_does_a_delegate():
    forward = tool("forward_to_subagent", subagent_name="clerk", query="Do it.")
    sim, transcribe = untranscribed(agent(delegates={"clerk": {"when": "Jobs."}}), forward)
    transcribe()
    assert [message.text for message in sim.open(effects.RunDelegate)[0].messages] == [
        "WORDS",
        "Do it.",
    ]


def test_so_does_the_targets_search():
    document = agent(billing={"knowledge": [{"text": "Fees."}]})
    sim, transcribe = untranscribed(document, tool("handoff_to_billing"))
    transcribe()
    assert sim.found().text == "WORDS"


def test_so_does_a_turn_hook():
    sim, transcribe = untranscribed(agent(hooks={"on_user_turn_completed": [{"http": URL}]}))
    transcribe()
    assert sim.returns(None).arguments == {"user_message": "WORDS"}
