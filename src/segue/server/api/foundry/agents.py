"""Foundry's agents and versions. The project's name is not used: a server is one project."""

import re
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Depends
from pydantic import Field

from segue.agent.schema import Schema
from segue.formats.foundry.wrapper import definition_in, is_wrapped
from segue.registry.definition import Definition
from segue.server.api.agents import lines
from segue.server.api.foundry.paging import Json, Paging
from segue.server.errors import ApiError
from segue.server.http.dependencies import Admin, Reader, TheRuntime
from segue.server.runtime import Runtime
from segue.store.definitions import Record, Version
from segue.store.errors import Conflict, NotFound

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?")


async def _any_project(project: str) -> None:
    """Declares the parameter, for the OpenAPI document."""


def make_router(prefix: str = "") -> APIRouter:
    prefix = "/api/projects/{project}/agents" + prefix
    return APIRouter(prefix=prefix, tags=["foundry"], dependencies=[Depends(_any_project)])


router = make_router()


class NewVersion(Schema):
    definition: dict[str, Any]
    description: str | None = Field(None, max_length=512)
    metadata: dict[str, str] = Field(default_factory=dict, max_length=16)
    draft: bool = False


@router.post("/{name}/versions")
async def create_version(_: Admin, runtime: TheRuntime, name: str, body: NewVersion) -> Json:
    if is_wrapped(body.definition):
        raise ApiError(400, "definition: holds another definition; send only the inner one.")
    record = None
    with suppress(NotFound):
        record = await runtime.store.agents.get(name)
    if record and not _is_foundry(record):
        raise Conflict(f"The agent '{name}' is in another format. Change it over /v1/agents.")
    if not record and not _NAME.fullmatch(name):
        message = "A name is 1 to 63 letters, digits and hyphens, with no hyphen at either end."
        raise ApiError(400, message)
    published = await runtime.registry.put(
        record.name if record else name,
        Definition("foundry", body.definition),
        {"description": body.description, "metadata": body.metadata},
        live=not body.draft,
    )
    return _version(published.version) | {"warnings": lines(published.warnings)}


@router.get("")
async def list_agents(
    _: Reader, runtime: TheRuntime, cursor: Paging, kind: str | None = None
) -> Json:
    records = [
        record
        for record in await runtime.store.agents.page()
        if _is_foundry(record)
        and kind in (None, definition_in(record.draft["document"]).get("kind"))
    ]
    chosen = cursor.select(records, lambda record: record.id, str)
    return cursor.page([await _agent(runtime, record) for record in chosen])


@router.get("/{name}")
async def get_agent(_: Reader, runtime: TheRuntime, name: str) -> Json:
    return await _agent(runtime, await _find(runtime, name))


@router.delete("/{name}")
async def delete_agent(_: Admin, runtime: TheRuntime, name: str, force: bool = False) -> Json:
    record = await runtime.store.agents.delete((await _find(runtime, name)).id, force=force)
    return {"object": "agent.deleted", "name": record.name, "deleted": True}


@router.post("/{name}:enable", status_code=204)
async def enable_agent(_: Admin, runtime: TheRuntime, name: str) -> None:
    await runtime.store.agents.set_disabled((await _find(runtime, name)).id, False)


@router.post("/{name}:disable", status_code=204)
async def disable_agent(_: Admin, runtime: TheRuntime, name: str) -> None:
    """New calls are refused, on every transport. Those that have begun go on."""
    await runtime.store.agents.set_disabled((await _find(runtime, name)).id, True)


@router.get("/{name}/versions")
async def list_versions(
    _: Reader, runtime: TheRuntime, name: str, cursor: Paging, include_drafts: bool = False
) -> Json:
    agents, record = runtime.store.agents, await _find(runtime, name)
    stamps = [s for s in await agents.stamps(record.id) if include_drafts or "draft" not in s.notes]
    chosen = cursor.select(stamps, lambda s: s.number, lambda id: _number(id.rpartition(":")[2]))
    return cursor.page([_version(await agents.version(record.id, each.number)) for each in chosen])


@router.get("/{name}/versions/{version}")
async def get_version(_: Reader, runtime: TheRuntime, name: str, version: str) -> Json:
    record = await _find(runtime, name)
    number = None if version == "latest" else _number(version)
    return _version(await runtime.store.agents.version(record.id, number))


@router.delete("/{name}/versions/{version}")
async def delete_version(
    _: Admin, runtime: TheRuntime, name: str, version: str, force: bool = False
) -> Json:
    record = await _find(runtime, name)
    await runtime.store.agents.delete_version(record.id, _number(version), force=force)
    deleted = {"object": "agent.version.deleted", "deleted": True}
    return {**deleted, "name": record.name, "version": version}


def _is_foundry(record: Record) -> bool:
    return Definition.load(record.draft).format == "foundry"


async def _find(runtime: Runtime, name: str) -> Record:
    record = await runtime.store.agents.get(name)
    if not _is_foundry(record):
        raise NotFound(f"The agent '{name}' is in another format. Read it over /v1/agents.")
    return record


def _number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text):
        raise NotFound(f"There is no version '{text[:80]}'.")
    return int(text)


async def _agent(runtime: Runtime, record: Record) -> Json:
    latest = None
    with suppress(NotFound):  # It may have only drafts.
        latest = _version(await runtime.store.agents.version(record.id))
    state = "disabled" if record.disabled else "enabled"
    states = {"state": state, "configuration_state": state}
    about = {"object": "agent", "id": record.id, "name": record.name}
    return {**about, **states, "versions": {"latest": latest}}


def _version(version: Version) -> Json:
    notes, document = version.notes, Definition.load(version.source).document
    definition = definition_in(document)
    if definition.get("kind") == "voice":
        # Without this, Microsoft's client reads it as a definition of no particular kind.
        definition = {"sub_protocol": "realtime", **definition}
    return {
        "object": "agent.version",
        "id": f"{notes['name']}:{version.number}",
        "name": notes["name"],
        "version": str(version.number),
        "created_at": int(version.published_at.timestamp()),
        "description": notes.get("description", document.get("description")),
        "metadata": notes.get("metadata", {}),
        "draft": "draft" in notes,
        "status": "active",
        "definition": definition,
    }
