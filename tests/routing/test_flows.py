"""Whole agents, as their files stand."""

import pytest

from segue.formats import read_agent
from segue.routing.cases import make_query
from segue.routing.router import SemanticRouter
from segue.settings import Settings
from tests.routing.conftest import desk
from tests.routing.helpers import EXAMPLES


@pytest.mark.parametrize(
    ("name", "stages"),
    [
        ("clinic", ["reception", *["appointments"] * 6]),
        ("bank", [*["cards"] * 4, "branches", "goodbye"]),
    ],
)
@pytest.mark.parametrize("reply", ["I see.", "Is that right?", "Is there anything else?"])
def test_each_examples_caller_takes_its_path(choose, name, stages, reply):
    agent = read_agent(EXAMPLES / f"{name}.yaml")
    stage, path = agent.entry, []
    for line in (EXAMPLES / f"{name}.caller.txt").read_text().splitlines():
        stage = choose(agent, reply, line, stage=stage).route or stage
        path.append(stage)
    assert path == stages


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("um my card was stolen can you send me another", "cards"),
        ("hi my name is ann lee i need to know my checking balance", "accounts"),
        ("hello this is tom hill i'd like to move money to my savings", "payments"),
        ("hi my name is sue park i want to set up an appointment", "branches"),
        ("i forgot my password", "online_banking"),
        ("hi sam my name is joe king i was wondering when the branch closes", "branches"),
        ("my name is mary banks", None),
    ],
)
def test_unpunctuated_transcripts_reach_the_banks_stages(choose, text, to):
    agent = read_agent(EXAMPLES / "bank.yaml")
    assert choose(agent, "Northside Bank, how can I help?", text).route == to


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("Hi there, what do you do?", None),
        ("Where do I park?", None),
        ("I don't need an appointment.", None),
        ("Can I move my appointment to another day?", "scheduling"),
        ("I need to reschedule.", "scheduling"),
        ("I'd like to book a visit with the doctor.", "scheduling"),
        ("Can I come in for a checkup next week?", "scheduling"),
    ],
)
def test_a_lone_route_with_a_short_condition(choose, text, to):
    assert choose(desk(scheduling="The caller wants help with an appointment."), text).route == to


async def test_once_warm_the_router_keeps_nothing_that_a_caller_says():
    router = SemanticRouter(Settings().models_dir)
    agent = read_agent(EXAMPLES / "bank.yaml")
    await router.warm([agent])
    choice = await router.choose(make_query(agent, "cards", "Pay my bill, I'm Zebedee"))
    assert choice.route == "payments"
    assert not any("zebedee" in text for text in router.encoder._cache)


async def test_a_stage_without_routes_needs_no_encoder(tmp_path):
    router = SemanticRouter(tmp_path / "models")
    assert (await router.choose(make_query(desk(), None, "Hello"))).route is None
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("Is this the clinic?", None),
        ("Where is Maple Street?", None),
        ("Are you open on Saturday?", None),
        ("Can I make an appointment at the clinic?", "appointments"),
    ],
)
def test_naming_the_business_is_not_asking_for_what_it_does(choose, text, to):
    assert choose(read_agent(EXAMPLES / "clinic.yaml"), text).route == to


def test_a_front_desks_last_answer_does_not_hold_the_caller_back(choose):
    agent = desk(scheduling="The caller wants help with an appointment.")
    text = "Can I change the time of my booking?"
    assert choose(agent, "We close at six.", text).route == "scheduling"
