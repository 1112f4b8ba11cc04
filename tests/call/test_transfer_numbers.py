"""Which values a transfer may ring, both as `segue check` sees it and in a call."""

import pytest

from segue.call import effects, inputs, log
from segue.call.log import transfers
from segue.call.services import Outcome
from segue.formats.translation import read_native
from segue.languages.stock import stock_lines
from tests.call.sim import Sim, tool

NUMBER, OTHER = "+15550100123", "+15550100124"
RING = {"transfer": "{{userdata.to}}"}


def fetch(name="userdata.to"):
    return {"http": {"url": "https://crm.example", "save": {name: "."}}}


def copy(name, source):
    return {"set_variable": {name: "{{" + source + "}}"}}


def run(*steps, stage=(), **started):
    stages = {"main": {"tools": ["person"], **dict(stage)}}
    sim = Sim({"tools": {"person": {"steps": list(steps)}}, "stages": stages}, **started)
    sim.write("A person, please.")
    sim.model(tool("person"))
    return sim


def rung(sim, refused=()):
    for job in sim.open(effects.CheckNumbers):
        sim.answer(job, inputs.JobDone(job.id, Outcome(list(refused))))
    return [number for fact in sim.facts(log.TransferBegan) for number in (fact.to, *fact.then)]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([{"transfer": "{{collected.phone}}"}], "the caller controls collected.phone"),
        ([{"transfer": [NUMBER, "{{system_vars.human_phone_number}}"]}], "the caller controls"),
        ([copy("tooldata.n", "args.n"), copy("userdata.to", "tooldata.n"), RING], "from args.n"),
        ([{"transfer": "+1555{{vars.n}}"}], "or one token"),
        ([{"transfer": 15550100123}], "in quotes"),
        ([{"transfer": [NUMBER] * 6}], "1 to 5"),
        ([{"send_dtmf": "12x"}], "keys 0-9"),
    ],
)
def test_the_check_names_the_cause(steps, cause):
    _, problems = read_native({"name": "a", "tools": {"t": {"steps": steps}}})
    assert any(cause in each.message and each.level == "error" for each in problems), problems


def test_a_servers_answer_may_be_copied_and_listed_but_must_be_allowed():
    sim = run(fetch("tooldata.rota"), copy("userdata.to", "tooldata.rota"), RING)
    sim.returns([NUMBER, "soon", "+19005550100", OTHER])
    assert rung(sim, refused=["+19005550100"]) == [NUMBER, OTHER]


def test_only_what_the_definition_does_not_hold_is_held_to_the_prefixes():
    to = ["{{vars.n}}", '{{userdata.none | default: "+15550100125"}}', OTHER]
    sim = run({"transfer": to}, vars={"n": NUMBER})
    assert sim.open(effects.CheckNumbers)[0].numbers == (NUMBER,)
    assert rung(sim, refused=[NUMBER]) == ["+15550100125", OTHER]


def test_userdata_that_no_server_gave_is_not_rung():
    _, [warning] = read_native(
        {"name": "a", "tools": {"t": {"description": "T.", "steps": [RING]}}}
    )
    assert "no step here saves userdata.to" in warning.message
    sim = run(RING, userdata={"to": NUMBER})
    assert not rung(sim)
    assert "not a server's answer" in sim.facts(log.ToolReturned)[0].output


@pytest.mark.parametrize("overwritten", [False, True])
def test_the_source_is_followed_across_agents_and_a_crash(overwritten):
    steps = [fetch(), *[copy("userdata.to", "args.n")] * overwritten, {"handoff": "agent:other"}]
    other = {"name": "other", "tools": {"person": {"steps": [RING]}}}
    sim = Sim({"tools": {"note": {"steps": steps}}}, others=[other])
    sim.write("Ring this number.")
    sim.model(tool("note", n=OTHER))
    sim.returns(NUMBER)
    sim.crash()
    sim.model(tool("person"))
    assert rung(sim) == ([] if overwritten else [NUMBER])


def test_a_private_stages_brief_is_not_stored():
    sim = run({"transfer": {"to": NUMBER, "brief": "Card {{args.card}}."}}, stage={"private": True})
    [began] = sim.facts(log.TransferBegan)
    assert (began.warm, began.text) == (True, "")


def test_a_failed_transfer_from_on_collected_resumes_as_a_failed_transfer():
    hooks = {"on_collected": [{"transfer": NUMBER}]}
    sim = Sim(
        {"stages": {"main": {"collect": {"ok": {"type": "yes_no", "ask": "Now?"}}, "hooks": hooks}}}
    )
    sim.wait(3000)
    sim.speak("Yes.")
    sim.wait(3000)
    sim.entries += transfers.outcome(sim.entries, "Nobody answered.", 0)
    sim.crash()
    sim.wait(3000)
    assert sim.said()[-1] == stock_lines("en").not_put_through
    assert len(sim.said("system")) == 1
