"""Talqing's own client against a real server, with the model's requests read off the wire."""

import pytest
from talqing import TalqingAPIError

from segue.call.prompt import context_policy, view
from segue.languages.stock import stock_lines
from tests.vendors.conftest import edge, operation, text_agent
from tests.vendors.helpers import pair


def exchange(*texts, agent="Desk"):
    return [m for text in texts for m in (("user", text), ("assistant", f"{agent} here."))]


SUMMARY = 'use billing {"summary": "Charged twice."}'
HANDED = "Desk handed this conversation over. Do not ask again what this covers."


@pytest.mark.parametrize(
    ("policy", "ask", "opening", "history"),
    [
        (
            {},
            "use billing",
            context_policy.TAKEN_OVER,
            [*exchange("one", "two"), ("user", "use billing")],
        ),
        (
            {"context": "summary"},
            SUMMARY,
            context_policy.SUMMARIZED,
            [("system", f"{HANDED}\nSummary: Charged twice."), *exchange("two"), ("user", SUMMARY)],
        ),
        (
            {"context": "summary", "recent_turns": 1},
            SUMMARY,
            context_policy.SUMMARIZED,
            [("system", f"{HANDED}\nSummary: Charged twice."), ("user", SUMMARY)],
        ),
        (
            {"context": "summary"},
            "use billing",
            context_policy.TAKEN_OVER,
            [*exchange("one", "two"), ("user", "use billing")],
        ),
        ({"context": "none"}, "use billing", context_policy.NO_CONTEXT, [("system", view.OPEN)]),
        (
            {"context": "none", "recent_turns": 2},
            "use billing",
            context_policy.RECENT_ONLY,
            [*exchange("two"), ("user", "use billing")],
        ),
    ],
    ids=["transcript", "summary", "summary-1", "summary-missing", "none", "none-2"],
)
async def test_to_a_specialist_and_back(talker, model, policy, ask, opening, history):
    desk, billing = await pair(talker, policy, {"context": "none", "recent_turns": 1})
    chat = await talker.api.chats.create(agent_id=desk)
    for text in ("one", "two"):
        assert await talker.say(chat, text) == ["Desk here."]
    turn = await talker.send(chat, ask)
    assert (turn["items"][-1]["text"], turn["items"][-1]["agent_id"]) == ("Billing here.", billing)
    assert model.seen[0] == ("system", f"Billing\n\n{opening}")
    assert model.seen[1:] == history
    assert list(model.tools) == ["handoff_to_front_desk"]

    assert await talker.say(chat, "use front_desk") == ["Desk here."]
    assert model.seen == [
        ("system", f"Desk\n\n{context_policy.RECENT_ONLY}"),
        ("user", "use front_desk"),
    ]


async def test_the_tool_and_the_message_are_personalized(talker, model):
    out = {
        "description": "Bills of {{userdata.name}}",
        "context": "summary",
        "summary_prompt": "For {{vars.brand}}",
        "message": "Connecting you, {{userdata.name}}.",
    }
    hook = {"name": "arrive", "operations": [operation("say", text="Pulling up your bill.")]}
    desk, _ = await pair(talker, out, on_enter={"tool": hook})
    chat = await talker.api.chats.create(
        agent_id=desk, userdata={"name": "Ada"}, vars={"brand": "Acme"}
    )
    await talker.say(chat, "hello")
    tool = model.tools["handoff_to_billing"]
    assert (tool["description"], tool["parameters"]["required"]) == ("Bills of Ada", ["summary"])
    assert tool["parameters"]["properties"]["summary"]["description"] == "For Acme"
    said = await talker.say(chat, SUMMARY)
    assert said == ["Connecting you, Ada.", "Pulling up your bill.", "Billing here."]
    items = (await talker.api.chats.items.list(chat["id"]))["items"]
    (hop,) = [item["metadata"] for item in items if item["type"] == "agent_handoff"]
    assert (hop["from_agent_name"], hop["summary"], hop["via"]) == (
        "Desk",
        "Charged twice.",
        "handoffs",
    )


async def test_the_next_handoff_lands_on_a_republished_target(talker):
    desk, billing = await pair(talker)
    chat = await talker.api.chats.create(agent_id=desk)
    await talker.say(chat, "hello")
    version = (await talker.republish(billing, name="Accounts", prompt="New"))["version"]
    reply = (await talker.send(chat, "use handoff_to_billing"))["items"][-1]
    assert (reply["text"], reply["agent_version"]) == ("New here.", version)


@pytest.mark.parametrize("fate", ["deleted", "voice"])
async def test_a_target_that_is_gone_or_no_longer_fits(talker, model, fate):
    desk, billing = await pair(talker)
    chat = await talker.api.chats.create(agent_id=desk)
    if fate == "voice":
        await talker.republish(billing, channel="voice", handoffs=[])
    else:
        with pytest.raises(TalqingAPIError, match="used by 'Desk'"):
            await talker.api.agents.delete(billing)
        await talker.server.http("DELETE", f"/v1/agents/{billing}?force=true")
    assert await talker.say(chat, "use billing") == ["Desk here."]
    role, result = model.seen[-1]
    assert role == "tool" and stock_lines("en").unavailable in result


async def test_the_cap_of_25_covers_edges_and_operations(talker, model):
    back = {"name": "go_back", "operations": [operation("handoff", agent_name="Desk")]}
    members = [
        {"name": "Desk", "agent": text_agent("Desk", handoffs=[edge("Billing")])},
        {"name": "Billing", "agent": text_agent("Billing", tools=[{"tool": back}])},
    ]
    chat = await talker.api.chats.create(agent_team={"members": members})
    for hop in range(25):
        ask, speaker = ("use go_back", "Desk") if hop % 2 else ("use billing", "Billing")
        assert await talker.say(chat, ask) == [f"{speaker} here."]
    assert await talker.say(chat, "use go_back") == ["Billing here."]
    assert stock_lines("en").limit_reached in model.seen[-1][1]


async def test_a_name_is_resolved_in_the_calls_team(talker):
    made = await talker.api.agents.create(
        config=text_agent("Desk", handoffs=[edge("Tier 2 support")])
    )
    (warning,) = (await talker.api.agents.publish(made["id"]))["warnings"]
    assert "Tier 2 support" in warning
    with pytest.raises(TalqingAPIError, match="no member 'Tier 2 support'") as refused:
        await talker.api.chats.create(agent_id=made["id"])
    assert refused.value.status_code == 400
    members = [
        {"name": "Desk", "agent_id": made["id"]},
        {"name": "Tier 2 support", "agent": text_agent("Second", handoffs=[edge("Desk")])},
    ]
    chat = await talker.api.chats.create(agent_team={"members": members})
    assert await talker.say(chat, "use handoff_to_tier_2_support") == ["Second here."]
    assert await talker.say(chat, "use handoff_to_desk") == ["Desk here."]


EXPRESSIVE = {"tts": {"provider": "p", "model": "m", "expressive": True}}
VIDEO = {"channel": "video", "avatar": {"provider": "anam", "avatar_id": "a"}}


TEAMS = [
    ({}, {"channel": "text"}, "errors", "text agent"),
    ({}, {"realtime": {"model": "gpt-realtime"}}, "errors", "realtime pipeline"),
    (VIDEO, {**VIDEO, "avatar": {"provider": "anam", "avatar_id": "b"}}, "errors", "avatar"),
    (EXPRESSIVE, {}, "errors", "expressive"),
    (EXPRESSIVE, {"tts": {**EXPRESSIVE["tts"], "model": "n"}}, "errors", "expressive"),
    (EXPRESSIVE, {"tts": {**EXPRESSIVE["tts"], "voice": "other"}}, None, ""),
    ({}, EXPRESSIVE, None, ""),
    (VIDEO, VIDEO, None, ""),
    (
        {"recording": {"enabled": False}},
        {"recording": {"enabled": True}},
        "warnings",
        "recording",
    ),
]


async def test_validation_across_a_team(talker):
    for n, (source, target, level, cause) in enumerate(TEAMS):
        to = await talker.publish(f"Target {n}", **{"channel": "voice", **target})
        config = {"name": f"Source {n}", "handoffs": [edge("Target", to)], **source}
        made = await talker.api.agents.create(config=config)
        verdict = await talker.api.agents.validate(made["id"])
        assert bool(verdict["errors"]) == (level == "errors"), (n, verdict)
        assert level is None or any(cause in line for line in verdict[level]), (n, verdict)


async def test_a_video_agent_can_start(talker):
    made = await talker.api.calls.token(agent_id=await talker.publish("Face", **VIDEO))
    assert made["participant_token"]


async def test_on_a_voice_call_the_message_the_hook_and_the_greeting_come_in_order(talker):
    steps = [
        operation("say", text="Looking you up."),
        operation("set_variable", store="userdata", key="name", value="Ada"),
    ]
    billing = await talker.publish(
        "Billing",
        channel="voice",
        greeting="Hello {{userdata.name}}.",
        on_enter={"tool": {"name": "look", "operations": steps}},
    )
    await talker.publish(
        "Desk", channel="voice", handoffs=[edge("Billing", billing, message="Hold on.")]
    )
    call = await talker.server.call("Desk")
    await call.write("use billing")
    assert [await call.answer() for _ in range(3)] == ["Hold on.", "Looking you up.", "Hello Ada."]


async def test_an_unpublished_target_stops_a_publish(talker):
    draft = await talker.api.agents.create(config=text_agent("Billing"))
    with pytest.raises(TalqingAPIError, match="has not been published"):
        await talker.publish("Desk", handoffs=[edge("Billing", draft["id"])])
