"""What a call token can and cannot do to a call, and to the operator's record of it."""

import pytest

from segue.agent.schema import Schema
from segue.analytics.record import for_summary
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call.engine.commands import MAX_BYTES
from segue.call.events import Refusal
from segue.call.log.state import replay
from segue.server.transports.realtime import client_events, token_powers
from tests.call.sim import desk
from tests.providers.fake_service import says

NEEDS_A_KEY = {
    *("instructions", "tools", "tool_choice", "temperature", "max_output_tokens"),
    *("reasoning", "audio.output.voice", "audio.output.speed"),
}
EVENTS = {
    "session.update": client_events.SessionUpdate,
    "response.create": client_events.ResponseCreate,
    "response.cancel": client_events.ResponseCancel,
    "conversation.item.create": client_events.ItemCreate,
    "conversation.item.retrieve": client_events.ItemReference,
    "conversation.item.delete": client_events.ItemReference,
    "conversation.item.truncate": client_events.ItemTruncate,
}


def with_each_key(model):
    """Each key's path, with an event in which only that key is set."""
    for name, field in model.model_fields.items():
        part = field.annotation
        nested = isinstance(part, type) and issubclass(part, Schema)
        if nested and name != "reasoning":
            for path, value in with_each_key(part):
                yield f"{name}.{path}", model.model_construct(**{name: value})
        else:
            yield name, model.model_construct(**{name: "other"})


@pytest.mark.parametrize("kind", EVENTS)
def test_every_key_of_every_event_is_either_listed_or_refused(kind):
    refused = set()
    for path, event in with_each_key(EVENTS[kind]):
        try:
            token_powers.check_keys(kind, event)
        except Refusal as refusal:
            assert (refusal.code, refusal.param) == ("forbidden", path)
            refused.add(path.partition(".")[2])
    expected = {"session.update": NEEDS_A_KEY, "response.create": NEEDS_A_KEY}
    expected["conversation.item.create"] = {"type", "role"}
    assert refused == expected.get(kind, set())


def test_an_event_that_is_not_listed_is_refused():
    with pytest.raises(Refusal, match="full key"):
        token_powers.check_event("session.something_new")


async def with_token(server, **options):
    made = await server.api("POST", "/v1/calls/token", {"agent_id": "desk"})
    return await server.call(key=made["participant_token"], **options)


async def test_it_reads_no_description_and_no_closed_routes_announcement(serve):
    agent = desk({"announce": "OPEN"})
    closed = {"to": "vault", "when": "Gold.", "announce": "CLOSED", "requires": "userdata.gold"}
    agent["stages"]["front"]["routes"].append(closed)
    agent["stages"]["vault"] = {"description": "DESCRIBED"}
    server = await serve(agent, predict=False)
    by_token, by_key = await with_token(server, text=True), await server.call(text=True)
    for call, seen in ((by_token, [True, False, False]), (by_key, [True] * 3)):
        assert [word in repr(call.events) for word in ("OPEN", "CLOSED", "DESCRIBED")] == seen


async def test_the_record_keeps_what_it_deletes_or_truncates(serve, fake):
    server = await serve({}, predict=False)
    call = await with_token(server)
    fake.chat.append(says("There is a fee."))
    await call.write("I agree to the fee.")
    await call.answer()
    mine, theirs = (event["item"]["id"] for event in call.of("conversation.item.added"))
    await call.send("conversation.item.truncate", item_id=theirs, content_index=0, audio_end_ms=0)
    await call.send("conversation.item.delete", item_id=mine)
    await call.until("conversation.item.deleted")
    content = [{"type": "input_text", "text": "I refuse."}]
    again = {"id": mine, "type": "message", "role": "user", "content": content}
    await call.send("conversation.item.create", item=again)
    await call.until("conversation.item.added")
    id = await server.hang_up(call)
    transcript = (await server.api("GET", f"/v1/calls/{id}"))["transcript"]
    assert [(turn["text"], turn["deleted"], turn["unheard"]) for turn in transcript] == [
        ("I agree to the fee.", True, None),
        ("", False, "There is a fee."),
        ("I refuse.", False, None),
    ]
    entries = await server.hosted.runtime.calls.entries(id)
    whole = for_summary(replay(entries), TimelineBuilder(entries).events)
    assert [turn.text for turn in whole.history.values()] == [
        "I agree to the fee. [deleted by the client]",
        " [truncated by the client: There is a fee.]",
        "I refuse.",
    ]


@pytest.mark.parametrize("text", ["x" * 900_000, "x" * 200_000 + "🙂"], ids=["narrow", "wide"])
async def test_a_calls_text_is_limited_even_if_items_are_deleted(serve, text):
    call = await with_token(await serve({"channel": "text"}))
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    for number in range(MAX_BYTES // text.__sizeof__()):
        await call.send("conversation.item.create", item={**item, "id": f"item{number}"})
        await call.send("conversation.item.delete", item_id=f"item{number}")
        await call.until("conversation.item.deleted")
    await call.send("conversation.item.create", item=item)
    assert (await call.until("error"))["error"]["code"] == "conversation_too_long"
    await call.write("Hello.")
    assert await call.answer() == "Okay."
