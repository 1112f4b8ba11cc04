"""/api/agents/{id}/subagents. They are kept in the parent's document, under `subagents`."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query

from segue.agent.model import Agent
from segue.agent.problems import read
from segue.agent.provider_choice import plain_name
from segue.formats.talkifai.schema import Subagent
from segue.formats.talkifai.translate import PIPELINE_ONLY, takes_subagents
from segue.registry.definition import Definition, Invalid, merge
from segue.server.errors import ApiError
from segue.server.http.dependencies import Anyone, Reader, TheRuntime
from segue.server.runtime import Runtime
from segue.store.columns import new_id, now
from segue.store.definitions import Document, Record
from segue.store.errors import NotFound

router = APIRouter(prefix="/api/agents/{agent_id}/subagents", tags=["talkifai"])

_REQUIRED = {
    "name": "Subagent name is required",
    "sysMsg": "System message is required",
    "description": "Description is required",
}
_SERVER_KEYS = ("id", "agentId", "createdAt", "updatedAt")


async def _editor(who: Anyone) -> None:
    if who.scope != "admin":
        raise ApiError(403, "You don't have permission to edit this agent: that needs an admin key")


Editor = Annotated[None, Depends(_editor)]
Fields = Annotated[dict[str, Any], Body()]


@router.get("")
async def list_subagents(_: Reader, runtime: TheRuntime, agent_id: str) -> dict[str, Any]:
    record, definition, agent = await _parent(runtime, agent_id)
    return {"subagents": [_shown(child, record, agent) for child in _children(definition)]}


@router.post("", status_code=201)
async def create_subagent(
    _: Editor, runtime: TheRuntime, agent_id: str, body: Fields
) -> dict[str, Any]:
    record, _definition, agent = await _parent(runtime, agent_id)
    created, id = _timestamp(now()), "subagent_" + new_id().replace("-", "")
    child = _valid({"id": id, **_given(body), "createdAt": created, "updatedAt": created})
    if not takes_subagents(agent):
        raise Invalid(PIPELINE_ONLY)
    await _change(runtime, record, lambda children: [*children, child])
    return {"subagent": _shown(child, record, agent)}


@router.put("")
async def update_subagent(
    _: Editor, runtime: TheRuntime, agent_id: str, body: Fields
) -> dict[str, Any]:
    """Keys that are left out stay as they are, and null restores a default."""
    record, _definition, agent = await _parent(runtime, agent_id)
    id, patch = _wanted(body.get("id")), {**_given(body), "updatedAt": _timestamp(now())}

    def edit(children: list[Document]) -> list[Document]:
        index = _find(children, id)
        children[index] = _valid(merge(children[index], {**patch, "id": id}))
        return children

    children = await _change(runtime, record, edit)
    return {"subagent": _shown(children[_find(children, id)], record, agent)}


@router.delete("")
async def delete_subagent(
    _: Editor,
    runtime: TheRuntime,
    agent_id: str,
    subagent_id: Annotated[str, Query(alias="subagentId")] = "",
) -> dict[str, Any]:
    record, id = await runtime.store.agents.get(agent_id), _wanted(subagent_id)

    def edit(children: list[Document]) -> list[Document]:
        del children[_find(children, id)]
        return children

    await _change(runtime, record, edit)
    return {"success": True, "message": "Subagent deleted successfully"}


async def _parent(runtime: Runtime, ref: str) -> tuple[Record, Definition, Agent]:
    """The parent's live version, or its draft if it has never been published."""
    registry, record = runtime.registry, await runtime.store.agents.get(ref)
    if (number := record.published_version) is None:
        draft = Definition.load(record.draft)
        return record, draft, (await registry.compiler.compile(draft, record.name)).agent
    live = Definition.load((await runtime.store.agents.version(record.id, number)).source)
    return record, live, (await registry.release(record.id, number)).agent


async def _change(
    runtime: Runtime, record: Record, edit: Callable[[list[Document]], list[Document]]
) -> list[Document]:
    def edited(parent: Definition) -> Definition:
        return replace(parent, document={**parent.document, "subagents": edit(_children(parent))})

    if record.published_version is None:
        stored = (await runtime.registry.edit(record.id, edited)).draft
    else:
        stored = (await runtime.registry.amend(record.id, edited)).version.source
    return _children(Definition.load(stored))


def _children(parent: Definition) -> list[Document]:
    return list(parent.document.get("subagents") or ())


def _id(child: Document) -> str:
    """A subagent written into the parent's document by hand may have no id, so derive one."""
    return child.get("id") or "subagent_" + hashlib.sha256(child["name"].encode()).hexdigest()[:32]


def _find(children: list[Document], id: str) -> int:
    for index, child in enumerate(children):
        if _id(child) == id:
            return index
    raise NotFound("Subagent not found")


def _wanted(id: object) -> str:
    if not isinstance(id, str) or not id:
        raise Invalid("Subagent ID is required")
    return id


def _given(body: Document) -> Document:
    return {key: value for key, value in body.items() if key not in _SERVER_KEYS}


def _valid(child: Document) -> Document:
    for key, message in _REQUIRED.items():
        if not str(child.get(key) or "").strip():
            raise Invalid(message)
    if problems := read(Subagent, child)[1]:
        raise Invalid("The subagent is not valid", problems)
    return child


def _shown(child: Document, parent: Record, agent: Agent) -> Document:
    fields = Subagent.model_validate(child)
    return fields.model_dump(by_alias=True, exclude={"subagents"}) | {
        "id": _id(child),
        "agentId": parent.id,
        "model": fields.model or plain_name(agent.stage(agent.entry).model),
        "createdAt": fields.created_at or _timestamp(parent.created_at),
        "updatedAt": fields.updated_at or _timestamp(parent.created_at),
    }


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
