import pytest

from segue.formats import detect, tool_ids, translate
from tests.formats.editing import by_place, edited

OPERATIONS = "tools.0.tool.operations"
HANDOFF = f"{OPERATIONS}.1.then.0.config"
TRANSFER = {"kind": "transfer", "config": {"destination": "+15550100123"}}


def desk(changes=None, tools=None):
    return edited("desk.talqing.yaml", changes, tools)


def test_handoffs_become_routes_to_agents_and_members():
    agent, problems = desk()
    assert problems == []
    assert [(route.tool_name, route.to[:10]) for route in agent.routes] == [
        ("handoff_to_billing", "agent:7f1c"),
        ("handoff_to_tier_2_support", "team:Tier "),
    ]
    assert (agent.limits.max_transfers, agent.limits.on_limit) == (25, "relay")
    assert agent.greeting.text == "Hello {{userdata.name}}. This call is recorded."
    request, branch = agent.tools["find_account"].steps
    assert request.http.save == {"userdata.tier": "account.tier"}
    assert branch.then[0].handoff.summary == "Account {{args.number}}"


def test_recording_is_off_unless_asked_for():
    assert desk()[0].recording
    assert not desk({"recording": ...})[0].recording


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("handoffs.1.name", " Billing ", "by the route 'Billing'"),
        ("handoffs.1.name", "billing!", "'handoff_to_billing' is taken"),
        ("handoffs.1.name", "---", "letter or digit"),
        ("handoffs.1.description", " ", "blank"),
        ("handoffs.1.recent_turns", 2, "only under context summary or none"),
        ("handoffs.0.recent_turns", 11, "10"),
        ("handoffs.1.summary_prompt", "Sum up.", "only under context summary"),
        ("handoffs.0.message", "Hi {{name}}", "unknown root"),
        ("handoffs.0.description", "{{userdate.name}}", "did you mean 'userdata'"),
        ("handoffs.0.summary_prompt", "{{args.x}}", "unknown root"),
        ("handoffs.0.mesage", "x", "did you mean 'message'"),
        ("prompt", "{{secrets.KEY}}", "unknown root"),
        ("max_steps", 0, "1"),
        ("silence.timeout", 0, "1"),
        ("tasks", [{"name": "a"}], "not supported"),
        ("faqs.0", {"faq_id": "a"}, "stores no FAQs"),
        ("tools.0", {}, "exactly one of tool_id and tool"),
        ("tools.0.tool.name", "find account", "a tool's name"),
        ("tools.0.tool.json_schema", {"type": "thing"}, "JSON Schema"),
        (f"{OPERATIONS}.0.kind", "code", "'code' is not supported"),
        (f"{OPERATIONS}.0.kind", "frontend_rpc", "'frontend_rpc' is not supported"),
        (f"{OPERATIONS}.0.config.url", "ftp://a", "http://"),
        (f"{OPERATIONS}.0.config.timeout", 121, "120"),
        (f"{HANDOFF}.summary", None, "is required under context summary"),
        (HANDOFF, {}, "exactly one of target_agent_id and agent_name"),
    ],
)
def test_each_rule_names_its_place(path, value, cause):
    assert cause in by_place(desk({path: value})[1])[path]


@pytest.mark.parametrize(
    ("changes", "place", "cause"),
    [
        ({"tools.0.tool.name": "handoff_to_billing"}, "handoffs.0.name", "another tool"),
        ({"on_enter.tool.name": "handoff_to_billing"}, "handoffs.0.name", "on_enter hook"),
        ({"llm.builtin_tools": [{"type": "handoff_to_billing"}]}, "handoffs.0.name", "built-in"),
        ({"channel": "text"}, "greeting", "text agent"),
        ({"prompt": "It is {{system_vars.now}}."}, "timezone", "is required"),
        ({"on_enter.tool.operations": [TRANSFER]}, "on_enter.tool.operations.0.kind", "hook"),
        ({"tools.0.tool.long_running_task": True}, f"{OPERATIONS}.1.then.0.kind", "long-running"),
        (
            {
                "realtime.model": "m",
                "on_user_turn_completed.tool": {"name": "t", "operations": [{"kind": "end_call"}]},
            },
            "on_user_turn_completed",
            "cascade",
        ),
    ],
)
def test_rules_that_span_fields(changes, place, cause):
    assert cause in by_place(desk(changes)[1])[place]


def test_a_feature_that_segue_lacks_is_named_only_when_it_is_on():
    off = {"analysis": {"enabled": False, "summary": True}, "conversation.context": "none"}
    assert desk(off | {"vision_input.screenshare.enabled": False})[1] == []
    on = {"elapsed_time": True, "vision_input.screenshare.enabled": True, "tts.stability": 0.4}
    assert set(by_place(desk(on)[1], "warning")) == {
        "elapsed_time",
        "vision_input",
        "tts.stability",
    }


def test_the_keys_of_a_phone_line_have_their_meaning():
    fields = [{"name": "job", "description": "It."}, {"name": "paid", "type": "boolean"}]
    warm = {"kind": "transfer", "config": TRANSFER["config"] | {"mode": "warm"}}
    agent, problems = desk(
        {
            "analysis": {"fields": fields, "outcome": {"prompt": "Booked."}, "summary": False},
            "conversation": {"context": "summary", "summary_limit": 3, "initialize_userdata": True},
            "keypad_input": {"enabled": True, "terminator": "*", "timeout": 4},
            "max_duration_seconds": 300,
            "voicemail_detection": {"enabled": True, "message": "Call us, {{userdata.name}}."},
            OPERATIONS: [{"kind": "send_dtmf", "config": {"digits": "1w{{args.number}}"}}, warm],
        }
    )
    assert by_place(problems) == {}
    analysis, memory = agent.analysis, agent.memory
    assert (analysis.success, analysis.summary) == ("Booked.", False)
    assert {name: f.type for name, f in analysis.fields.items()} == {
        "job": "text",
        "paid": "yes_no",
    }
    assert (memory.summaries, memory.userdata, memory.prefill) == (3, "all", True)
    assert "{{remembered.summary" in agent.instructions
    assert (agent.keypad.terminator, agent.keypad.pause_s) == ("*", 4)
    assert agent.limits.max_duration_s == 300
    assert agent.hooks.on_voicemail.say == "Call us, {{userdata.name}}."
    keys, person = agent.tools["find_account"].steps
    assert (keys.send_dtmf, person.transfer.warm) == ("1w{{args.number}}", True)


def test_they_can_be_switched_off():
    blocks = ("analysis", "keypad_input", "voicemail_detection")
    agent, problems = desk({key: {"enabled": False} for key in blocks})
    assert (problems, agent.analysis, agent.memory) == ([], None, None)
    assert (agent.keypad.enabled, agent.hooks.on_voicemail.detect) == (False, False)


def test_their_faults_are_placed_in_the_config():
    _, problems = desk(
        {
            "analysis.fields": [{"name": "a b"}, {"name": "c"}, {"name": "c"}],
            "max_duration_seconds": -1,
            "voicemail_detection.message": "{{args.x}}",
            OPERATIONS: [{"kind": "send_dtmf", "config": {"digits": "x"}}],
        }
    )
    assert set(by_place(problems)) == {f"{OPERATIONS}.0.config.digits"}
    assert set(by_place(problems, "warning")) >= {
        *("analysis.fields.0", "analysis.fields.2.name"),
        *("max_duration_seconds", "voicemail_detection.message"),
    }


def test_stored_tools_are_written_in():
    changes = {"tools": [{"tool_id": "t1"}], "on_exit.tool_id": "t2"}
    stored = {"t1": {"name": "person", "operations": [TRANSFER]}, "t2": {"name": "bye"}}
    agent, problems = desk(changes, stored)
    assert (problems, agent.tools["person"].steps[0].transfer.to) == ([], "+15550100123")
    assert set(by_place(desk(changes, {})[1])) == {"tools.0.tool_id", "on_exit.tool_id"}
    assert tool_ids("talqing", {"tools": [{"tool_id": "a"}, 7], "on_exit": {"tool_id": "b"}}) == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("data", "form"),
    [
        ({"prompt": "Hi"}, "talqing"),
        ({"tools": []}, "talqing"),
        ({"recording": {"enabled": False}}, "talqing"),
        ({"promt": "Hi", "handoffs": []}, "talqing"),
        ({"prompt": "Hi", "stages": {}}, "native"),
        ({"instructions": "Hi", "tools": []}, "native"),
        ({"instructions": "Hi", "subagents": []}, "native"),
        ({"sysMsg": "Hi", "model": "m", "stt": "a"}, "talkifai"),
    ],
)
def test_detection(data, form):
    assert detect({"name": "a", **data}) == form


def test_a_config_with_only_shared_keys_means_the_same_either_way():
    data = {"name": "a", "channel": "voice", "greeting": "Hello.", "language": "fr"}
    native, talqing = (translate(form, data, "a")[0] for form in ("native", "talqing"))
    assert native.stage("main") == talqing.stage("main")
    assert native.model_dump(exclude={"limits", "voice"}) == talqing.model_dump(
        exclude={"limits", "voice"}
    )


def test_a_greeting_that_is_not_interruptible_is_protected():
    data = {"channel": "voice", "greeting": "Recorded.", "greeting_interruptible": False}
    agent, problems = translate("talqing", data, "a")
    assert (agent.greeting.text, agent.greeting.interruptible, problems) == ("Recorded.", False, [])


def test_an_avatar_is_kept_and_its_substitution_is_warned_of():
    avatar = {"provider": "anam", "avatar_id": "a"}
    agent, problems = desk({"channel": "video", "avatar": avatar})
    assert agent.avatar == avatar
    assert "embedded face" in by_place(problems, "warning")["avatar"]


@pytest.mark.parametrize(
    "block",
    [
        {"analysis": {"enabled": True, "tone": "warm"}},
        {"analysis": {"fields": [{"name": "urgent", "type": "date"}], "outcome": "solved"}},
        {"analysis": {"fields": [{"name": "Is it urgent?"}, {"name": "a"}, {"name": "a"}]}},
        {"conversation": {"context": "everything"}},
        {"keypad_input": {"terminator": "9"}},
        {"voicemail_detection": {"action": "hang_up"}},
    ],
)
def test_what_a_released_config_could_hold_is_warned_of_and_not_refused(block):
    _, problems = desk(block)
    assert {each.level for each in problems if each.place[0] in block} == {"warning"}
