from segue.agent.model import Voice
from segue.call import effects, inputs
from segue.call.log import Overrides
from segue.call.ports import ToolSpec, Traits
from segue.call.prompt import token_budget
from tests.call.sim import Sim, desk, tool

SMALL = Traits(context_tokens=1024)


def size(view):
    return token_budget.tokens(view.instructions) + sum(
        token_budget.tokens(m.text) for m in view.messages
    )


def test_a_long_call_fits_keeps_its_instructions_and_seldom_moves_its_prefix():
    sim = Sim(desk(channel="text"), SMALL)
    for turn in range(200):
        sim.write(f"Question number {turn}, please.")
        sim.model(call := tool("lookup", turn=turn))
        sim.result(call, "A result.")
        sim.feed(inputs.CreateResponse())
        sim.model("An answer.")
    assert all(size(view) < 1024 and view.messages[0].role == "user" for view in sim.views)
    assert sim.views[-1].instructions == "SHARED\n\nFRONT"
    assert sim.views[-1].messages[-3].text == "Question number 199, please."
    assert len({view.messages[0].text for view in sim.views}) < len(sim.views) / 3


def test_one_huge_turn_is_cut_but_keeps_the_question():
    sim = Sim(desk(channel="text"), SMALL)
    sim.write("Why? " + "word " * 5000)
    for _ in range(3):
        sim.model(call := tool("lookup"))
        sim.result(call, "9" * 50_000)
        sim.feed(inputs.CreateResponse())
    assert all(size(view) < 1024 for view in sim.views)
    assert all(view.messages[0].text.startswith("Why?") for view in sim.views)
    assert sim.views[-1].messages[-1].text.endswith(token_budget.CUT)


def test_supplied_text_is_never_a_template():
    document = desk(channel="text", instructions="Name: {{userdata.name}}")
    sim = Sim(document, userdata={"name": "{{userdata.pin}}", "pin": "1234"})
    sim.write("{{userdata.pin}}")
    assert "1234" not in repr(sim.views[0])
    assert sim.views[0].instructions.startswith("Name: {{userdata.pin}}")


def test_stages_apply_on_top_of_what_the_client_sets():
    sim = Sim(desk())
    extra = ToolSpec("extra", "", {})
    overrides = Overrides(instructions="CLIENT", voice=Voice(name="cy"), tools=(extra,))
    sim.feed(inputs.Configure(sim.engine.call.audio, overrides))
    sim.speak("Bill.")
    sim.model("Sure.", tool("handoff_to_billing"))
    sim.wait(1000)
    sim.model("Yes?")
    assert sim.views[-1].instructions.startswith("CLIENT\n\nBILLING")
    assert [each.name for each in sim.views[-1].tools] == ["charge", "extra", "handoff_to_front"]
    jobs = [job for job in sim.started if isinstance(job, effects.Synthesize)]
    assert [job.voice.name for job in jobs] == ["cy", "bob"]


def test_a_stage_can_leave_out_the_shared_instructions_and_pick_its_model():
    document = desk(model="large")
    document["stages"]["front"] |= {"inherit_instructions": False, "model": "small"}
    sim = Sim(document)
    sim.speak("Bill.")
    sim.model(tool("handoff_to_billing"))
    assert sim.views[0].instructions == "FRONT"
    assert [view.model for view in sim.views] == ["small", "large"]
