import pytest

from segue.formats import translate
from tests.formats.editing import by_place, edited

CHILD = {"name": "Sales", "description": "New orders", "sysMsg": "Sell."}


def store(changes=None, tools=None):
    return edited("store.talkifai.yaml", changes, tools)


def offered(agent, name):
    stage = agent.stage(name)
    return [*agent.tools_of(stage), *(route.tool_name for route in stage.routes)]


def test_each_member_has_its_automatic_tools_and_the_parents_functions():
    agent, problems = store()
    assert problems == []
    assert {name: offered(agent, name) for name in agent.stages} == {
        "main": ["end_call", "transfer_to_technical_support", "transfer_to_billing_specialist"],
        "technical_support": ["end_call", "return_to_parent", "transfer_to_billing_specialist"],
        "billing_specialist": [
            "end_call",
            "check_invoice",
            "return_to_parent",
            "transfer_to_technical_support",
        ],
    }


def test_what_a_subagent_has_of_its_own():
    agent, _ = store()
    stages = [agent.stage(name) for name in ("technical_support", "billing_specialist")]
    assert [(s.instructions, s.model, s.temperature, s.voice.name) for s in stages] == [
        ("Walk the caller through the fault.", "gpt_4o_mini", 0.3, "guy"),
        ("Explain invoices.", "gpt_4_1", 0.7, "ava"),
    ]


def test_function_calling_gates_only_the_additions():
    agent, problems = store({"subagents.1.functionCallingEnabled": False})
    assert agent.stage("billing_specialist").tools == ("end_call",)
    assert list(by_place(problems, "warning")) == ["subagents.1.enabledCustomFunctions"]


def test_other_functions_are_python_tools_or_stored_tools():
    changes = {
        "subagents.1.enabledFunctions": ["web_search"],
        "subagents.1.enabledCustomFunctions": ["t1"],
    }
    agent, problems = store(changes, {"t1": {"name": "refund"}})
    assert agent.stage("billing_specialist").tools == ("end_call", "web_search", "refund")
    assert (agent.tools["web_search"].python.name, by_place(problems)) == ("web_search", {})
    assert (
        "no published tool"
        in by_place(store(changes, {})[1])["subagents.1.enabledCustomFunctions.0"]
    )


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("subagents.0.name", "x" * 101, "100"),
        ("subagents.1.name", "technical  support", "is taken"),
        ("subagents.0.description", "x" * 501, "500"),
        ("subagents.0.sysMsg", "x" * 5001, "5000"),
        ("subagents.0.sysMsg", ..., "is required"),
        ("subagents.0.sysMsg", "{{system_vars.nope}}", "not a system variable"),
        ("subagents.0.temperature", 1.1, "1"),
        ("subagents.0.subagents", [CHILD], "cannot be nested"),
        ("subagents.0.sysmsg", "x", "did you mean 'sysMsg'"),
        ("customFunctions.0.endpoint", "billing", "http://"),
    ],
)
def test_each_rule_names_its_place(path, value, cause):
    assert cause in by_place(store({path: value})[1])[path]


@pytest.mark.parametrize("kind", ["realtime", "text"])
def test_only_a_pipeline_agent_has_subagents(kind):
    assert (
        "only be added to pipeline" in by_place(store({"agentArchitecture": kind})[1])["subagents"]
    )
    assert store({"agentArchitecture": kind, "subagents": []})[1] == []


def test_any_name_makes_a_valid_tool_name():
    agent, problems = store({"subagents.0.name": "支持", "subagents.1.name": "b" * 100})
    assert (problems, [len(name) for name in offered(agent, "main")]) == ([], [8, 22, 64])


def test_a_parent_in_another_format():
    agent, problems = edited("desk.talqing.yaml", {"subagents": [CHILD]})
    assert problems == []
    assert offered(agent, "sales")[:2] == ["find_account", "return_to_parent"]
    assert agent.stage("sales").knowledge == agent.knowledge != ()
    agent, problems = edited("depot.foundry.yaml", {"subagents": [CHILD]})
    assert (problems, agent.handoff_tool, offered(agent, "main")[-1]) == (
        [],
        "per_route",
        "transfer_to_sales",
    )


def test_a_subagent_can_enable_a_tool_that_the_native_parent_only_defines():
    child = CHILD | {"functionCallingEnabled": True, "enabledCustomFunctions": ["quote"]}
    data = {"tools": {"quote": {}}, "stages": {"front": {}}, "subagents": [child]}
    agent, problems = translate("native", data, "a", {})
    assert (problems, offered(agent, "sales")) == ([], ["quote", "return_to_parent"])
    assert agent.stage("sales").routes[0].to == "front"


def test_a_transfer_tool_cannot_take_a_functions_name():
    data = {"tools": {"transfer_to_sales": {}}, "subagents": [CHILD]}
    assert "is taken" in by_place(translate("native", data, "a")[1])["subagents.0.name"]


def test_subagents_inherit_knowledge():
    agent, _ = store({"knowledge": [{"text": "We open at nine."}]})
    assert [each.text for each in agent.stage("technical_support").knowledge] == [
        "We open at nine."
    ]


def with_children(count):
    children = [CHILD | {"name": f"Team {number}"} for number in range(count)]
    return translate("talkifai", {"sysMsg": "Route.", "subagents": children}, "store")


def test_subagents_are_limited_only_as_stages_are():
    agent, problems = with_children(129)
    assert len(offered(agent, "team_128")) == len(offered(agent, "main")) == 129
    assert [(each.level, "128 tools" in each.message) for each in problems] == [("warning", True)]
    _, (problem,) = with_children(256)
    assert (problem.level, problem.place) == ("error", ("subagents",))
    assert "256 stages" in problem.message


def test_several_languages_are_those_that_a_caller_may_speak():
    agent, problems = store({"languages": ["en", "es"]})
    assert (problems, agent.language, agent.languages) == ([], None, ("en", "es"))
    for listed in (["en", "multi"], ["en-US", "en-GB", "en-US", "es"]):
        assert store({"languages": listed, "subagents.0.language": "fr"})[1] == []


def test_a_parent_may_have_a_voice_for_each_language():
    voices = {"languages": ["en", "es"], "voice": {"en": "ava", "es": "elvira"}}
    document = {"name": "a", **voices, "subagents": [CHILD | {"voiceId": "guy"}]}
    agent, problems = translate("native", document, "a")
    assert (problems, agent.stage("sales").voice.name) == ([], "guy")
