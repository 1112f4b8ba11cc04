"""/v1/tools: step lists with drafts and versions, which an agent pins when it is published."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Body

from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.model import Agent
from segue.agent.problems import Problem, errors_in
from segue.agent.schema import Schema
from segue.formats.talqing import schema
from segue.formats.talqing.translate import translate_tool
from segue.registry.definition import Invalid, Malformed
from segue.server.api.agents import Done, Verdict, lines
from segue.server.api.tool_trial import TrialRequest, try_tool
from segue.server.http.dependencies import Admin, Page, Paging, Reader, TheRuntime
from segue.server.runtime import Runtime
from segue.store.definitions import Document, NewVersion, Record, VersionInfo
from segue.store.errors import NotFound, Stale
from segue.store.replaced_drafts import ReplacedDraft

router = APIRouter(prefix="/v1/tools", tags=["tools"])

Fields = Annotated[dict[str, Any], Body()]

_DEFAULTS = schema.Tool(name="unnamed").model_dump(mode="json")


class Publish(Schema):
    changelog: str | None = None


@router.post("", status_code=201)
async def create_tool(_: Admin, runtime: TheRuntime, body: Fields) -> Document:
    draft = _without_nulls(body)
    await _well_formed(draft)
    return _reply(await runtime.store.tools.create(draft["name"], draft), [])


@router.get("")
async def list_tools(_: Reader, runtime: TheRuntime, paging: Paging) -> Page[Document]:
    return paging.page([_reply(each) for each in await runtime.store.tools.page(*paging.span)])


@router.get("/{tool_id}")
async def get_tool(_: Reader, runtime: TheRuntime, tool_id: str) -> Document:
    return await _full(runtime, await runtime.store.tools.get(tool_id))


@router.patch("/{tool_id}")
async def patch_tool(_: Admin, runtime: TheRuntime, tool_id: str, body: Fields) -> Document:
    """Each key that is sent is replaced whole."""
    definitions = runtime.store.tools
    while True:
        record = await definitions.get(tool_id)
        draft = _without_nulls(record.draft | body)
        await _well_formed(draft)
        with suppress(Stale):
            return await _full(
                runtime, await definitions.save(record.id, draft["name"], draft, record.revision)
            )


@router.delete("/{tool_id}")
async def delete_tool(_: Admin, runtime: TheRuntime, tool_id: str) -> Done:
    await runtime.store.tools.delete(tool_id)
    return Done()


@router.post("/{tool_id}/validate")
async def validate_tool(_: Reader, runtime: TheRuntime, tool_id: str) -> Verdict:
    problems = await _problems(runtime, await runtime.store.tools.get(tool_id))
    return Verdict(errors=lines(errors_in(problems)), warnings=_warnings(problems))


@router.post("/{tool_id}/publish")
async def publish_tool(
    _: Admin, runtime: TheRuntime, tool_id: str, body: Publish | None = None
) -> Document:
    while True:
        record = await runtime.store.tools.get(tool_id)
        if errors_in(problems := await _problems(runtime, record)):
            raise Invalid("The tool cannot be published", problems)
        new_version = NewVersion(record.draft, notes={"changelog": body and body.changelog})
        with suppress(Stale):
            version = await runtime.store.tools.publish(record, new_version)
            return _version_fields(version) | {
                "tool_id": record.id,
                "warnings": _warnings(problems),
            }


@router.get("/{tool_id}/versions/{version}")
async def get_tool_version(_: Reader, runtime: TheRuntime, tool_id: str, version: int) -> Document:
    found = await runtime.store.tools.version(tool_id, version)
    return _DEFAULTS | found.source | _version_fields(found)


@router.post("/{tool_id}/versions/{version}/rollback")
async def roll_back_tool(_: Admin, runtime: TheRuntime, tool_id: str, version: int) -> Document:
    return await _full(runtime, await runtime.store.tools.roll_back(tool_id, version))


@router.get("/{tool_id}/drafts")
async def list_replaced_tool_drafts(
    _: Reader, runtime: TheRuntime, tool_id: str, paging: Paging
) -> Page[ReplacedDraft]:
    drafts = await runtime.store.tools.replaced(tool_id)
    return paging.page(drafts[paging.offset :][: paging.limit + 1])


@router.post("/{tool_id}/drafts/{replaced}/restore")
async def restore_tool_draft(
    _: Admin, runtime: TheRuntime, tool_id: str, replaced: int
) -> Document:
    draft = await runtime.store.tools.replaced_draft(tool_id, replaced)
    return await _full(runtime, await runtime.store.tools.save(tool_id, draft["name"], draft, None))


@router.post("/{tool_id}/run")
async def run_tool(
    _: Admin, runtime: TheRuntime, tool_id: str, body: TrialRequest | None = None
) -> Document:
    """Run the draft once. Requests are really sent; what needs a caller is only reported."""
    agent, _problems = await _well_formed((await runtime.store.tools.get(tool_id)).draft)
    return await try_tool(agent, body or TrialRequest(), runtime.shared.tools)


def _without_nulls(fields: Document) -> Document:
    return {key: value for key, value in fields.items() if value is not None}


async def _well_formed(draft: Document) -> tuple[Agent, list[Problem]]:
    agent, problems = await asyncio.to_thread(translate_tool, draft)
    if errors_in(problems):
        raise Malformed("The tool is not valid", problems)
    return agent, problems


async def _problems(runtime: Runtime, record: Record) -> list[Problem]:
    agent, problems = await _well_formed(record.draft)
    unmet = runtime.shared.tools.problems(agent)
    problems += [Problem(("operations",), each.message, each.level) for each in unmet]
    for to in dict.fromkeys(options.to for _, options in agent.handoffs()):
        try:
            if to.startswith(AGENT_PREFIX):
                await runtime.store.agents.locate(to.removeprefix(AGENT_PREFIX))
        except NotFound as error:
            problems.append(Problem(("operations",), str(error)))
    return problems


def _warnings(problems: list[Problem]) -> list[str]:
    return lines([each for each in problems if each.level == "warning"])


def _version_fields(version: VersionInfo) -> Document:
    changelog = version.notes.get("changelog")
    return {"version": version.number, "published_at": version.published_at, "changelog": changelog}


async def _full(runtime: Runtime, record: Record) -> Document:
    return _reply(record, list(map(_version_fields, await runtime.store.tools.stamps(record.id))))


def _reply(record: Record, versions: list[Document] | None = None) -> Document:
    keys = ("id", "created_at", "updated_at", "published_version", "published_at")
    stored = {key: getattr(record, key) for key in keys}
    return _DEFAULTS | record.draft | stored | {"versions": versions, "created_by": None}
