import json

from segue.registry.definition import Definition
from tests.analytics.shop import dial, get, listed, whole_call
from tests.call.sim import desk
from tests.providers.fake_service import calls, says


def of(timeline, kind):
    return [event for event in timeline["events"] if event["type"] == kind]


async def test_it_tells_who_took_each_route_and_why(shop):
    id = await whole_call(shop, ">cart", "!missing", ">complaints")
    timeline = await get(shop, f"/v1/calls/{id}/timeline")
    assert [(s["agent"], s["stage"], s["came_by"]) for s in timeline["stages"]] == [
        ("shop", "front", "start"),
        ("shop", "cart", "handoff"),
        ("complaints", "main", "handoff"),
    ]
    assert [(h["decider"], h["when"], h["status"], h["stay"]) for h in of(timeline, "handoff")] == [
        ("model", "Buying.", "completed", 0),
        ("model", "A complaint.", "completed", 1),
    ]
    assert [(tool["name"], tool["status"]) for tool in of(timeline, "tool")] == [
        ("missing", "error")
    ]
    assert timeline["tokens"] == {"input": 60, "output": 30, "cached": 0, "wasted": 0}
    assert timeline["call"] == (await get(shop, "/v1/analytics/calls"))["items"][0]


async def test_each_view_is_what_the_model_got_even_after_a_new_version(shop, fake):
    id = await whole_call(shop, "hello", ">cart", "!missing", ">complaints")
    changed = {"name": "shop", "channel": "text", "instructions": "NEW"}
    await publish(shop, changed)
    responses = of(await get(shop, f"/v1/calls/{id}/timeline"), "response")
    for response, request in zip(responses, fake.requests, strict=True):
        view = await get(shop, f"/v1/calls/{id}/responses/{response['id']}/view")
        texts = [view["instructions"], *(message["text"] for message in view["messages"])]
        assert texts == [message["content"] or "" for message in request.body["messages"]]
        offered = [tool["function"] for tool in request.body.get("tools", ())]
        assert view["tools"] == offered


async def publish(server, document):
    await server.hosted.runtime.registry.put(document["name"], Definition.of(document))


async def test_private_turns_are_only_markers(shop):
    id = await whole_call(shop, ">cart", ">pay", "my card is 4111-1111", ">done")
    timeline = await get(shop, f"/v1/calls/{id}/timeline")
    assert [stay["private"] for stay in timeline["stages"]] == [False, False, True, False]
    shown = [timeline]
    for response in of(timeline, "response"):
        reply = await shop.http("GET", f"/v1/calls/{id}/responses/{response['id']}/view")
        assert (reply.status_code == 200) == response["has_view"] == (not response["private"])
        shown.append(reply.json())
    assert "4111-1111" not in json.dumps(shown)
    assert (await get(shop, "/v1/analytics/calls", q="4111-1111"))["total"] == 0


async def test_a_spoken_turn_shows_where_its_time_went(serve, fake):
    server = await serve(desk(recording=True))
    caller = await dial(server, "desk")
    await caller.client.speak()
    await caller.client.answer()
    timeline = await get(server, f"/v1/calls/{await caller.hang_up()}/timeline")
    timing = of(timeline, "turn")[0]["timing"]
    assert timing["speech_ended_ms"] <= timing["transcribed_ms"] <= timing["first_output_ms"]
    assert timing["drafted_ms"] <= timing["first_token_ms"] <= timing["first_output_ms"]
    assert timing["wait_ms"] == timing["first_output_ms"] - timing["speech_ended_ms"]
    assert timeline["recording_s"] > 0
    view = await get(server, f"/v1/calls/{caller.id}/responses/{timing['response_id']}/view")
    sent = [each.body["messages"] for each in fake.requests if "messages" in each.body][-1]
    assert [view["instructions"], view["messages"][0]["text"]] == [m["content"] for m in sent]


async def test_a_models_broken_text_is_shown_and_counted(any_shop, fake):
    fake.chat.extend([calls("no\0\ud800tool"), says("Half of it.")])
    id = await whole_call(any_shop, "hello", "again")
    timeline = await get(any_shop, f"/v1/calls/{id}/timeline")
    last = of(timeline, "response")[-1]["id"]
    view = await get(any_shop, f"/v1/calls/{id}/responses/{last}/view")
    assert view["messages"][-2]["text"] == of(timeline, "turn")[1]["text"]
    [tool] = (await get(any_shop, "/v1/analytics/funnel"))["stages"][0]["failed_tools"]["each"]
    assert await listed(any_shop, tool["query"]) == await listed(any_shop, q="half") == [id]


async def test_it_names_the_rule_and_the_model(shop):
    stages = {
        "a": {"tools": ["onward"]},
        "b": {"hooks": {"on_enter": [{"handoff": "c"}]}},
        "c": {},
    }
    tools = {"onward": {"steps": [{"handoff": "b"}]}}
    await publish(shop, {"name": "shop", "channel": "text", "tools": tools, "stages": stages})
    timeline = await get(shop, f"/v1/calls/{await whole_call(shop, '!onward')}/timeline")
    assert [each["rule"] for each in of(timeline, "handoff")] == ["onward", "on_enter"]
    assert {each["model"] for each in of(timeline, "response")} == {"m"}
