"""/v1/agents."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel

from segue.agent.problems import Problem
from segue.agent.schema import Schema, Text, Whole
from segue.formats import FORMATS, MAX_REPORTED
from segue.registry.definition import Compiled, Definition
from segue.server.http.dependencies import Admin, Page, Paging, Reader, TheRuntime
from segue.server.runtime import Runtime
from segue.store.definitions import Record, VersionInfo
from segue.store.replaced_drafts import ReplacedDraft

router = APIRouter(prefix="/v1/agents", tags=["agents"])


class NewAgent(Schema):
    config: dict[str, Any]
    name: Text | None = None
    """For a config that has none, such as a Foundry definition."""


class Guarded(Schema):
    revision: Whole | None = None
    """If it is given, the request is refused unless the draft is still at it."""


class Change(Guarded):
    config: dict[str, Any]


class VersionStamp(BaseModel):
    version: int
    published_at: datetime


class AgentReply(BaseModel):
    id: str
    name: str
    """What callers dial."""
    draft_name: str
    """It becomes `name` when the draft is published."""
    format: str
    config: dict[str, Any]
    revision: int
    created_at: datetime
    updated_at: datetime
    published_version: int | None
    published_at: datetime | None
    versions: list[VersionStamp] | None


class VersionReply(VersionStamp):
    format: str
    config: dict[str, Any]
    tool_versions: dict[str, int]


class DraftReply(BaseModel):
    revision: int
    format: str
    config: dict[str, Any]


class Verdict(BaseModel):
    errors: list[str]
    warnings: list[str]


class PublishReply(VersionStamp):
    agent_id: str
    warnings: list[str]


class Done(BaseModel):
    ok: Literal[True] = True


@router.post("", status_code=201)
async def create_agent(_: Admin, runtime: TheRuntime, body: NewAgent) -> AgentReply:
    return _reply(await runtime.registry.create(Definition.of(body.config), body.name or ""), [])


@router.get("")
async def list_agents(_: Reader, runtime: TheRuntime, paging: Paging) -> Page[AgentReply]:
    return paging.page([_reply(each) for each in await runtime.store.agents.page(*paging.span)])


@router.post("/validate")
async def validate_config(_: Admin, runtime: TheRuntime, body: NewAgent) -> Verdict:
    """What a publish would say about a config, which is not saved."""
    return _validation_result(
        await runtime.registry.check(Definition.of(body.config), body.name or "")
    )


@router.get("/{agent_id}")
async def get_agent(_: Reader, runtime: TheRuntime, agent_id: str) -> AgentReply:
    return await _full(runtime, await runtime.store.agents.get(agent_id))


@router.patch("/{agent_id}")
async def patch_agent(_: Admin, runtime: TheRuntime, agent_id: str, body: Change) -> AgentReply:
    """Absent keys stay, null clears, objects merge, and lists replace."""
    record = await runtime.registry.edit(
        agent_id, lambda draft: draft.patched(body.config), body.revision
    )
    return await _full(runtime, record)


@router.put("/{agent_id}")
async def replace_agent(_: Admin, runtime: TheRuntime, agent_id: str, body: Change) -> AgentReply:
    draft = Definition.of(body.config)
    record = await runtime.registry.edit(agent_id, lambda old: draft, body.revision)
    return await _full(runtime, record)


@router.delete("/{agent_id}")
async def delete_agent(_: Admin, runtime: TheRuntime, agent_id: str, force: bool = False) -> Done:
    await runtime.store.agents.delete(agent_id, force=force)
    return Done()


@router.post("/{agent_id}/validate")
async def validate_agent(_: Reader, runtime: TheRuntime, agent_id: str) -> Verdict:
    return _validation_result(await runtime.registry.validate(agent_id))


@router.post("/{agent_id}/publish")
async def publish_agent(
    _: Admin, runtime: TheRuntime, agent_id: str, body: Guarded | None = None
) -> PublishReply:
    published = await runtime.registry.publish(agent_id, body.revision if body else None)
    version = published.version
    return PublishReply(
        agent_id=version.definition_id,
        version=version.number,
        published_at=version.published_at,
        warnings=lines(published.warnings),
    )


@router.get("/{agent_id}/versions")
async def list_versions(
    _: Reader, runtime: TheRuntime, agent_id: str, paging: Paging
) -> Page[VersionStamp]:
    versions = await runtime.store.agents.stamps(agent_id)
    return paging.page(_version_list(versions[paging.offset :][: paging.limit + 1]))


@router.get("/{agent_id}/versions/{version}")
async def get_version(
    _: Reader,
    runtime: TheRuntime,
    agent_id: str,
    version: int,
    format: Literal["native"] | None = None,
) -> VersionReply:
    """As it was submitted or, with `format=native`, as it runs."""
    found = await runtime.store.agents.version(agent_id, version)
    shown = Definition(format, found.compiled) if format else Definition.load(found.source)
    pinned = found.notes.get("tools", {})
    for each in FORMATS[shown.format].pinned_tools(shown.document):
        each["tool_version"] = pinned.get(each["tool_id"])
    return VersionReply(
        version=found.number,
        published_at=found.published_at,
        format=shown.format,
        config=shown.document,
        tool_versions=pinned,
    )


@router.post("/{agent_id}/versions/{version}/rollback")
async def roll_back(
    _: Admin, runtime: TheRuntime, agent_id: str, version: int, body: Guarded | None = None
) -> AgentReply:
    record = await runtime.registry.roll_back(agent_id, version, body.revision if body else None)
    return await _full(runtime, record)


@router.get("/{agent_id}/drafts")
async def list_replaced_drafts(
    _: Reader, runtime: TheRuntime, agent_id: str, paging: Paging
) -> Page[ReplacedDraft]:
    """The drafts that saves, rollbacks and publishes have replaced, the newest first."""
    drafts = await runtime.store.agents.replaced(agent_id)
    return paging.page(drafts[paging.offset :][: paging.limit + 1])


@router.get("/{agent_id}/drafts/{replaced}")
async def get_replaced_draft(
    _: Reader, runtime: TheRuntime, agent_id: str, replaced: int
) -> DraftReply:
    draft = Definition.load(await runtime.store.agents.replaced_draft(agent_id, replaced))
    return DraftReply(revision=replaced, format=draft.format, config=draft.document)


@router.post("/{agent_id}/drafts/{replaced}/restore")
async def restore_draft(
    _: Admin, runtime: TheRuntime, agent_id: str, replaced: int, body: Guarded | None = None
) -> AgentReply:
    record = await runtime.registry.restore(agent_id, replaced, body.revision if body else None)
    return await _full(runtime, record)


def lines(problems: list[Problem]) -> list[str]:
    return [str(problem) for problem in problems[:MAX_REPORTED]]


def _validation_result(compiled: Compiled) -> Verdict:
    return Verdict(errors=lines(compiled.errors), warnings=lines(compiled.warnings))


def _version_list(versions: Iterable[VersionInfo]) -> list[VersionStamp]:
    return [VersionStamp(version=each.number, published_at=each.published_at) for each in versions]


async def _full(runtime: Runtime, record: Record) -> AgentReply:
    return _reply(record, _version_list(await runtime.store.agents.stamps(record.id)))


def _reply(record: Record, versions: list[VersionStamp] | None = None) -> AgentReply:
    draft = Definition.load(record.draft)
    fields = {"format": draft.format, "config": draft.document, "versions": versions}
    return AgentReply.model_validate(vars(record) | fields | {"draft_name": record.draft_name})
