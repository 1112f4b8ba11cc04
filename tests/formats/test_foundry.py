import pytest

from segue.agent.compatibility import mismatches
from segue.agent.problems import dotted
from segue.formats import translate
from tests.formats.editing import by_place, edited

SUBAGENTS = "subagent_config.subagents"
CONDITION = f"{SUBAGENTS}.0.handoff_conditions.0"


def garage(changes=None):
    return edited("garage.foundry.yaml", changes)


def test_defaults():
    agent, problems = garage()
    (route,) = agent.stage("$entrypoint").routes
    assert (problems, agent.limits.max_transfers, agent.limits.attempts) == ([], 16, 16)
    assert (route.delay_ms, route.cancel_on_interruption, route.reply) == (0, False, "auto")
    assert agent.stage("repairs").instructions == "You answer for a garage.\n\nAsk what is broken."
    assert agent.audio.turn_detection.silence_duration_ms == 800


def test_a_stage_without_a_voice_takes_the_entrypoints():
    agent, _ = garage({f"{SUBAGENTS}.0.audio_output": {"voice": "entry"}})
    voices = [agent.stage(name).voice.name for name in agent.stages]
    assert voices == ["entry", "en-US-GuyNeural", "entry"]


def test_two_stages_may_each_have_their_own_tool_of_one_name():
    agent, problems = garage(
        {f"{SUBAGENTS}.2.tools": [{"type": "function", "name": "book", "description": "Other"}]}
    )
    described = [agent.tools_of(agent.stage(n))["book"].description for n in ("repairs", "close")]
    assert (problems, described) == ([], ["", "Other"])


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (f"{SUBAGENTS}.1.id", "Repairs", "should match"),
        (f"{SUBAGENTS}.0.id", "front", "must be $entrypoint"),
        (f"{SUBAGENTS}.2.id", "repairs", "two subagents"),
        (f"{SUBAGENTS}.1.source", "remote", "'inline'"),
        (f"{SUBAGENTS}.1.description", None, "should be text"),
        (f"{SUBAGENTS}.1.parallel_tool_calls", True, "must be false"),
        (f"{SUBAGENTS}.1.tools.0.name", "handoff", "generated handoff tool"),
        (f"{SUBAGENTS}.1.tool_choice", {"type": "function", "name": "x"}, "stage's tools"),
        (f"{SUBAGENTS}.1.temperature", 2.5, "less than or equal to 2"),
        (f"{SUBAGENTS}.1.handoff_conditions.0.id", "to_repairs", "two conditions"),
        (f"{CONDITION}.target", "repair", "did you mean 'repairs'"),
        (f"{CONDITION}.condition", "x" * 501, "500"),
        (f"{CONDITION}.delay_ms", 10_001, "10000"),
        (f"{CONDITION}.delay_ms", True, "number"),
        (f"{CONDITION}.target_response", "never", "'auto' or 'none'"),
        ("subagent_config.handoff_policy.max_transfers", 101, "100"),
        ("subagent_config.handoff_policy.max_attempts", 15, "at least max_transfers"),
        (SUBAGENTS, [], "2 to 32"),
        ("handoff_policy", {}, "unknown key"),
    ],
)
def test_each_rule_names_its_place(path, value, cause):
    assert cause in by_place(garage({path: value})[1])[path]


def test_more_than_128_conditions():
    many = [{"id": f"c{n}", "target": "close", "condition": "x"} for n in range(128)]
    assert "128" in garage({f"{SUBAGENTS}.0.handoff_conditions": many})[1][0].message


def test_what_a_realtime_model_rules_out():
    changes = {f"{SUBAGENTS}.1.model": "small", f"{CONDITION}.transfer_message": "Hold on."}
    assert garage(changes)[1] == []
    _, problems = garage({**changes, "model": "gpt-realtime"})
    assert [problem.place[-1] for problem in problems] == ["model"]
    _, problems = garage({**changes, "model": "gpt-realtime", "audio.output.voice_type": "openai"})
    assert {problem.place[-1] for problem in problems} == {"model", "transfer_message"}


def test_a_field_with_no_effect_is_a_warning():
    (problem,) = garage({"audio.output.pitch": "+5%"})[1]
    assert (problem.level, problem.place) == ("warning", ("audio", "output", "pitch"))


def depot(changes=None):
    return edited("depot.foundry.yaml", changes)


def test_server_tools_and_delegates():
    agent, problems = depot()
    assert (problems, agent.recording) == ([], True)
    stock, end, transfer = agent.tools.values()
    assert (stock.mcp.only, stock.mcp.headers) == (("count",), {"Authorization": "Bearer abc"})
    assert (stock.interim, stock.interim_after_ms) == ("One moment.", 900)
    assert [step.kinds for step in end.steps] == [["end_call"]]
    assert transfer.parameters["required"] == ["target", "summary"]
    numbers = {step.check.right: step.then[0].transfer.to for step in transfer.steps[1:]}
    assert numbers == {"sales": "+15550100123", "night desk": "+15550100124"}
    delegate = agent.stage("main").delegates["tracer"]
    assert (delegate.version, delegate.timeout_s, delegate.gap_s) == (3, 30, 10)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("tools.0.require_approval", "always", "must be 'never'"),
        ("tools.0.server_url", None, "is required"),
        ("tools.0.allowed_tools.read_only", True, "list the tool names"),
        ("tools.0.type", "toolbox", "'toolbox' are not supported"),
        ("tools.1.name", "send_sms", "'send_sms' is not supported"),
        ("tools.2.targets.0.destinations.0.type", "sip", "'phone_number'"),
        (f"{SUBAGENTS}.0", {"id": "a", "source": "inline"}, "cannot be mixed"),
        (f"{SUBAGENTS}.0.invoke_timeout_seconds", 4, "5"),
    ],
)
def test_what_is_refused_among_tools_and_delegates(path, value, cause):
    assert cause in by_place(depot({path: value})[1])[path]


def test_a_delegate_among_inline_subagents():
    _, problems = garage({f"{SUBAGENTS}.2": {"agent_name": "a", "agent_capabilities": "b"}})
    assert "cannot be mixed" in by_place(problems)[f"{SUBAGENTS}.2"]


def test_a_prompt_agent_is_a_text_agent():
    data = {"kind": "prompt", "model": "m", "instructions": "Trace.", "top_p": 0.5}
    agent, problems = translate("foundry", {**data, "reasoning": {"effort": "low"}}, "tracer")
    assert (agent.channel, agent.instructions, agent.reasoning_effort) == ("text", "Trace.", "low")
    assert list(by_place(problems, "warning")) == ["top_p"]


def library(changes=None):
    return edited("library.agent.json", changes)


def test_a_wrapped_definition_with_a_graph_becomes_stages():
    agent, problems = library()
    assert (agent.name, agent.voice.name) == ("library", "en-GB-SoniaNeural")
    assert (agent.stage_names, agent.limits.max_transfers) == (
        ["$entrypoint", "loans", "goodbye"],
        4,
    )
    entry, loans, goodbye = map(agent.stage, agent.stage_names)
    assert [list(agent.tools_of(each)) for each in (entry, loans)] == [["opening_hours"], ["renew"]]
    assert loans.instructions == "You answer for a library. Ask which book."
    assert goodbye.instructions == entry.instructions
    (start,), (finish,) = entry.routes, loans.routes
    assert (start.id, start.to, start.when) == ("start", "loans", "The call begins.")
    assert (finish.announce, finish.reply) == ("All done.", "none")
    assert {(dotted(each.place), each.level) for each in problems} == {
        ("definition.audio.input.turn_detection.profile", "warning"),
        ("definition.audio.input.turn_detection.threshold_assistant_speaking", "warning"),
        ("definition.greeting.fallback_text", "warning"),
    }


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("descripton", "x", "did you mean 'description'"),
        ("name", "x" * 201, "200"),
        ("definition.tools.0.type", "toolbox", "not supported"),
        ("definition.audio.output.voice.nmae", "x", "did you mean 'name'"),
        ("definition.subagent_config", {"subagents": []}, "together with handoff"),
        ("definition.handoff", [], "mapping"),
        ("definition.handoff.nodes", 3, "should be a list"),
        ("definition.handoff.max_transfers", 101, "100"),
        ("definition.handoff.nodes.1.id", "loans", "two subagents"),
        ("definition.handoff.nodes.0.config.instruction", "x", "did you mean 'instructions'"),
        ("definition.handoff.nodes.0.config.handoff_conditions", [], "unknown key"),
        ("definition.handoff.nodes.0.config.tools.0.type", "toolbox", "not supported"),
        ("definition.handoff.edges.0.source", "loan", "did you mean 'loans'"),
        ("definition.handoff.edges.1.target", "loan", "did you mean 'loans'"),
        ("definition.handoff.edges.1.description", "x" * 501, "500"),
        ("definition.handoff.edges.0.delay_ms", -1, "0"),
    ],
)
def test_a_fault_in_such_a_file_is_reported_where_it_was_written(path, value, cause):
    _, problems = library({path: value})
    at = [each for each in problems if ".".join(map(str, each.place)) == path]
    assert [(each.level, cause in each.message) for each in at] == [("error", True)], problems


def test_a_realtime_models_own_voice_cannot_announce_however_it_is_named():
    _, problems = library({"definition.audio.output.voice": {"type": "openai", "name": "ash"}})
    assert "edges[0].transfer_message: needs a text-to-speech voice" in str(
        list(map(str, problems))
    )


def test_an_avatar_makes_a_video_agent_and_is_warned_of():
    lisa = {"type": "video_avatar", "character": "lisa", "video": {"bitrate": 1}}
    agent, problems = garage({"avatar": lisa, "output_modalities": ["avatar"]})
    assert (agent.channel, agent.audio.speak) == ("video", True)
    assert agent.avatar == {"provider": "azure", "type": "video_avatar", "character": "lisa"}
    assert not list(mismatches(agent.model_copy(update={"channel": "voice"}), agent))
    assert [(each.place, "embedded face" in each.message) for each in problems] == [
        (("avatar",), True)
    ]
