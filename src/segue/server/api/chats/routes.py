"""/v1/chats and /v1/conversations. Each chat is the one session of its own conversation."""

import time
from itertools import count
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from segue.agent.schema import Schema, Text
from segue.analytics.results import shown_result
from segue.formats import FORMATS
from segue.registry.call_setup import CallRequest, book
from segue.registry.definition import Definition, Invalid
from segue.server.api.agents import lines
from segue.server.api.chats import sse
from segue.server.api.chats.view import ChatView, Shape
from segue.server.chats import status as chat_status
from segue.server.errors import Reply
from segue.server.http.auth import Principal
from segue.server.http.dependencies import (
    Admin,
    AgentFilter,
    Anyone,
    Caller,
    Page,
    PageRange,
    Paging,
    TheRuntime,
)
from segue.server.runtime import Runtime
from segue.store.calls import CallRow
from segue.store.errors import Conflict, NotFound
from segue.store.tables import MAX_NUMBER

router = APIRouter(prefix="/v1", tags=["chats"])

WAIT_S = 120
MAX_MESSAGE_CHARACTERS = 32_000
SCAN = 200

ChatStatus = Literal["all", "open", "ended"]


class NewChat(CallRequest):
    contact_key: Text | None = Field(None, max_length=200)
    secrets: dict[str, str] | None = None


class Message(Schema):
    client_message_id: UUID
    message: Text = Field(max_length=MAX_MESSAGE_CHARACTERS)
    stream: bool = False
    files: tuple[Any, ...] = ()


async def _chat(who: Anyone, runtime: TheRuntime, chat_id: str) -> ChatView:
    rows = await runtime.store.calls.page(1, kind="chat", id=chat_id, owner=_only(who))
    return _found(runtime, rows, f"chat '{chat_id[:200]}'")


async def _conversation(who: Anyone, runtime: TheRuntime, conversation_id: str) -> ChatView:
    rows = await runtime.store.calls.page(
        1, kind="chat", conversation_id=conversation_id, owner=_only(who)
    )
    return _found(runtime, rows, f"conversation '{conversation_id[:200]}'")


async def _item_window(
    limit: Annotated[int, Query(ge=1, le=500)] = 200,
    offset: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> PageRange:
    return PageRange(limit, offset)


Chat = Annotated[ChatView, Depends(_chat)]
Conversation = Annotated[ChatView, Depends(_conversation)]
ItemPaging = Annotated[PageRange, Depends(_item_window)]
Order = Literal["asc", "desc"]


@router.post("/chats", status_code=201)
async def create_chat(who: Caller, runtime: TheRuntime, body: NewChat) -> Shape:
    if body.secrets:
        raise Invalid("secrets: a chat cannot bring its own; use the server's settings.")
    who.may_book(body)
    runtime.calls.admission.check_new(who.id)
    booked = await book(runtime.registry, body)
    if (agent := booked.agent).channel != "text":
        raise Invalid(f"'{agent.name}' is a {agent.channel} agent, and a chat needs a text agent.")
    if body.contact_key and (agent_id := booked.booking.seats[0].agent_id):
        same = {"contact": body.contact_key, "agent_id": agent_id, "owner": _only(who)}
        for earlier in await _rows(runtime, PageRange(SCAN, 0), "open", **same):
            await runtime.chats.end(earlier.id, "replaced")
    metadata: dict[str, Any] = {"chat": {"created_at": time.time()}}
    if FORMATS[await _opening_format(runtime, body)].chat_outlasts_end_call:
        metadata[chat_status.OUTLASTS_END_CALL] = True
    row = await runtime.calls.create(
        booked.booking, "chat", who.id, contact=body.contact_key, metadata=metadata
    )
    warnings = [each for each in booked.warnings if each.level == "warning"]
    return ChatView(runtime.chats, row).chat() | {"warnings": lines(warnings)}


@router.get("/chats")
async def list_chats(
    who: Anyone,
    runtime: TheRuntime,
    window: Paging,
    agent_id: AgentFilter,
    contact_key: str | None = None,
    status: ChatStatus = "all",
    metadata: str | None = None,
) -> Page[Shape]:
    equal = {"agent_id": agent_id, "contact": contact_key, "owner": _only(who)}
    rows = [] if metadata else await _rows(runtime, window, status, **equal)  # No chat has any.
    return window.page([await _shown(runtime, ChatView(runtime.chats, row)) for row in rows])


@router.get("/chats/{chat_id}")
async def get_chat(runtime: TheRuntime, chat: Chat) -> Shape:
    return await _shown(runtime, chat)


async def _shown(runtime: Runtime, chat: ChatView) -> Shape:
    return (await chat.refresh()).chat(shown_result(await runtime.store.analyses.of(chat.row.id)))


@router.get("/chats/{chat_id}/items")
async def list_chat_items(chat: Chat, window: ItemPaging, order: Order = "asc") -> Page[Shape]:
    """With `desc`, pages count from the newest item. Each page is still oldest first."""
    step = 1 if order == "asc" else -1
    items = (await chat.refresh()).items()[::step][window.offset :][: window.limit + 1]
    page = window.page([chat.item(item) for item in items])
    return page.model_copy(update={"items": page.items[::step]})


@router.post("/chats/{chat_id}/messages")
async def send_message(_: Caller, runtime: TheRuntime, chat: Chat, body: Message) -> Response:
    """Answers when the turn is over, or with `running` after 120 s."""
    if body.files:
        raise Invalid("files: are not supported; send their text as the message.")
    id, deadline = str(body.client_message_id), time.monotonic() + WAIT_S
    with runtime.calls.admission.slot(chat.row.id, chat.row.owner):
        window = await runtime.chats.send(chat.transcript, id, body.message)
    await chat.refresh()

    def result() -> Shape:
        return chat.turn(id, {**(window.texts if window else {}), id: body.message})

    if body.stream:
        return sse.turn_events(chat, id, result)
    while chat.outcome(id)[0] == "running" and time.monotonic() < deadline:
        await chat.changed()
    return Reply(result())


@router.post("/chats/{chat_id}/end", status_code=202)
async def end_chat(_: Caller, runtime: TheRuntime, chat: Chat) -> Shape:
    await runtime.chats.end(chat.row.id, "ended_by_client")
    return await _shown(runtime, chat)


@router.delete("/chats/{chat_id}", status_code=204)
async def delete_chat(_: Admin, runtime: TheRuntime, chat: Chat) -> None:
    if not chat_status.ending(chat.row):
        raise Conflict("The chat is open. End it first.")
    await runtime.calls.delete(chat.row.id)


@router.get("/conversations")
async def list_conversations(
    who: Anyone,
    runtime: TheRuntime,
    window: Paging,
    agent_id: AgentFilter,
    contact_key: str | None = None,
    status: Literal["active", "inactive", "all"] = "active",
) -> Page[Shape]:
    equal = {"agent_id": agent_id, "contact": contact_key, "owner": _only(who)}
    rows = [] if status == "inactive" else await _rows(runtime, window, "all", **equal)
    return window.page([await get_conversation(ChatView(runtime.chats, row)) for row in rows])


@router.get("/conversations/{conversation_id}")
async def get_conversation(chat: Conversation) -> Shape:
    return (await chat.refresh()).conversation()


@router.get("/conversations/{conversation_id}/items")
async def list_conversation_items(
    chat: Conversation, window: ItemPaging, order: Order = "asc"
) -> Page[Shape]:
    return await list_chat_items(chat, window, order)


@router.get("/conversations/{conversation_id}/events")
async def watch_conversation(chat: Conversation) -> Response:
    """Server-sent events: a snapshot, then each item and turn, until the chat ends."""
    return sse.conversation_events(await chat.refresh())


@router.delete("/conversations/{conversation_id}", status_code=204)
async def delete_conversation(who: Admin, runtime: TheRuntime, chat: Conversation) -> None:
    await delete_chat(who, runtime, chat)


async def _opening_format(runtime: Runtime, request: CallRequest) -> str:
    """The format of the agent that answers, for a request that has been booked."""
    choice = request.agent_team.members[0] if request.agent_team else request
    if choice.agent_id is None:
        definition = Definition.of(choice.agent or {})
    else:
        agents = runtime.store.agents
        record = await agents.get(choice.agent_id)
        if choice.agent_version == "draft":
            definition = Definition.load(record.draft)
        else:
            version = await agents.version(record.id, choice.agent_version)
            definition = Definition.load(version.source)
    return definition.patched(choice.agent_override or {}).format


def _only(who: Principal) -> str | None:
    """A key with the call scope reaches only the chats that it made."""
    return None if who.scope in ("admin", "read") else who.id


def _found(runtime: Runtime, rows: list[CallRow], what: str) -> ChatView:
    if not rows:
        raise NotFound(f"There is no {what}.")
    return ChatView(runtime.chats, rows[0])


async def _rows(
    runtime: Runtime, window: PageRange, status: ChatStatus, **equal: Any
) -> list[CallRow]:
    calls = runtime.store.calls
    if status == "all":
        return await calls.page(*window.span, kind="chat", **equal)
    # No column says whether a chat is open: while it is idle, its call has ended.
    found: list[CallRow] = []
    for offset in count(0, SCAN):
        rows = await calls.page(SCAN, offset, kind="chat", **equal)
        found += [row for row in rows if bool(chat_status.ending(row)) == (status == "ended")]
        if len(rows) < SCAN or len(found) >= sum(window.span):
            break
    return found[window.offset : sum(window.span)]
