"""Calls that were made with `store`, as Foundry's conversations."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Response
from fastapi.responses import FileResponse

from segue.call import log
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import ToolUse, replay
from segue.call.ports import Usage
from segue.server.api.calls import recorded_seconds
from segue.server.api.foundry.agents import make_router
from segue.server.api.foundry.paging import Cursor, Json, Paging
from segue.server.api.foundry.voice import PREFIX
from segue.server.http.dependencies import Admin, Reader, TheRuntime
from segue.server.transports.realtime import server_objects
from segue.store.calls import CallRow
from segue.store.errors import NotFound
from segue.store.recordings import RATE

router = make_router(f"{PREFIX}/conversations")


async def _call(_: Reader, runtime: TheRuntime, name: str, conversation_id: str) -> CallRow:
    agent_id = await runtime.store.agents.identify(name)
    for call in await runtime.store.calls.page(
        1, agent_id=agent_id, conversation_id=conversation_id, listed=True
    ):
        return call
    raise NotFound(f"There is no stored conversation '{conversation_id[:200]}'.")


Call = Annotated[CallRow, Depends(_call)]


async def _log(runtime: TheRuntime, call: Call) -> list[log.Entry]:
    return await runtime.calls.entries(call.id)


Log = Annotated[list[log.Entry], Depends(_log)]


@router.get("")
async def list_conversations(_: Reader, runtime: TheRuntime, name: str, cursor: Paging) -> Json:
    agent_id = await runtime.store.agents.identify(name)
    calls = await runtime.store.calls.listed(
        agent_id, *cursor.bounds, cursor.rising, cursor.limit + 1
    )
    return cursor.page(list(map(_conversation, calls)))


@router.get("/{conversation_id}")
async def get_conversation(call: Call, entries: Log) -> Json:
    used = [
        e.fact.usage for e in entries if isinstance(e.fact, log.ResponseLogged | log.TokensSpent)
    ]
    total = Usage(
        sum(each.input_tokens for each in used),
        sum(each.output_tokens for each in used),
        sum(each.cached_tokens for each in used),
    )
    return _conversation(call) | {"usage": server_objects.usage(total)}


@router.delete("/{conversation_id}", status_code=204)
async def delete_conversation(_: Admin, runtime: TheRuntime, call: Call) -> Response:
    await runtime.calls.delete(call.id)
    return Response(status_code=204)


@router.get("/{conversation_id}/items")
async def list_items(entries: Log, cursor: Paging) -> Json:
    return _page(_items(entries), cursor)


@router.get("/{conversation_id}/items/{item_id}")
async def get_item(entries: Log, item_id: str) -> Json:
    return _one(_items(entries), item_id)


@router.get("/{conversation_id}/responses")
async def list_responses(call: Call, entries: Log, cursor: Paging) -> Json:
    return _page(_responses(call, entries), cursor)


@router.get("/{conversation_id}/responses/{response_id}")
async def get_response(call: Call, entries: Log, response_id: str) -> Json:
    return _one(_responses(call, entries), response_id)


@router.get("/{conversation_id}/responses/{response_id}/items")
async def list_response_items(call: Call, entries: Log, response_id: str, cursor: Paging) -> Json:
    return _page(_one(_responses(call, entries), response_id)["output"], cursor)


@router.get("/{conversation_id}/audio")
async def describe_audio(runtime: TheRuntime, call: Call) -> Json:
    return {
        "conversation_id": call.conversation_id,
        "format": "wav",
        "sample_rate": RATE,
        "channels": 2,
        "channel_layout": {"left": "user", "right": "agent"},
        "duration_ms": round(await recorded_seconds(runtime, call) * 1000),
    }


@router.get("/{conversation_id}/audio/content", response_class=FileResponse)
async def get_audio(runtime: TheRuntime, call: Call) -> FileResponse:
    await recorded_seconds(runtime, call)
    return FileResponse(runtime.store.recordings.path(call.id), media_type="audio/wav")


def _conversation(call: CallRow) -> Json:
    ended = "failed" if call.end_reason == EndReason.SERVER_ERROR else "completed"
    return {
        "id": call.conversation_id,
        "object": "voice.conversation",
        "status": ended if call.ended_at else "in_progress",
        "created_at": int(call.started_at.timestamp()),
        "completed_at": call.ended_at and int(call.ended_at.timestamp()),
        "metadata": {"agent_session_id": call.id},
    }


def _items(entries: Sequence[log.Entry]) -> list[Json]:
    private = {entry.seq for entry in entries if entry.private}
    items = []
    for item in replay(entries).history.values():
        if item.seq in private or (isinstance(item, ToolUse) and item.runner == "handoff"):
            continue
        items.append(server_objects.item(item))
        if isinstance(item, ToolUse) and item.result:
            items.append(server_objects.result(item))
    return items


def _responses(call: CallRow, entries: Sequence[log.Entry]) -> list[Json]:
    items = {item["id"]: item for item in _items(entries)}
    responses, called, began = [], [], call.started_at.timestamp()
    for entry in entries:
        if isinstance(fact := entry.fact, log.ToolCalled):
            called.append(fact.id)
        elif isinstance(fact, log.ResponseLogged):
            responses.append(
                {
                    "id": fact.id,
                    "object": "realtime.response",
                    "conversation_id": call.conversation_id,
                    "status": fact.status,
                    "output": [items[id] for id in (fact.item_id, *called) if id in items],
                    "usage": server_objects.usage(fact.usage),
                    "created_at": int(began + fact.started_ms / 1000),
                    "completed_at": int(began + entry.at_ms / 1000),
                }
            )
            called = []
    return responses


def _one(items: list[Json], id: str) -> Json:
    for item in items:
        if item["id"] == id:
            return item
    raise NotFound(f"This conversation has no '{id[:200]}'.")


def _page(items: list[Json], cursor: Cursor) -> Json:
    ranks = {item["id"]: rank for rank, item in enumerate(items)}
    return cursor.page(
        cursor.select(
            items, lambda item: ranks[item["id"]], lambda id: ranks[_one(items, id)["id"]]
        )
    )
