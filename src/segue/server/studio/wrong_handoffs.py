"""Turns a wrong handoff into an example for the right route, and a test."""

import asyncio
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from fastapi import APIRouter
from pydantic import BaseModel

from segue.agent.model import Agent, Route
from segue.agent.schema import Schema, Text
from segue.analytics.call_agents import CallAgents
from segue.call import log
from segue.call.log.state import Turn, replay
from segue.call.redaction.mask import REDACTED
from segue.errors import SegueError
from segue.registry.definition import Definition, Invalid
from segue.scenarios.from_call import scenario_from
from segue.server.http.dependencies import Admin, TheRuntime
from segue.server.runtime import Runtime
from segue.server.studio import edits
from segue.store.definitions import Record
from segue.store.errors import NotFound

router = APIRouter(prefix="/studio/api/calls/{call_id}/handoffs/{handoff_id}")


class Choice(BaseModel):
    route: str
    when: str


class Choices(BaseModel):
    words: str
    routes: list[Choice]


class Correction(Schema):
    route: Text


class Corrected(BaseModel):
    text: str
    """The test."""


@dataclass(frozen=True)
class _Handoff:
    before: Sequence[log.Entry]
    words: str
    record: Record
    draft: Agent
    others: dict[str, tuple[str | None, int, Route]]
    """The draft's other routes from that stage, each with its owner and its index there."""


@router.get("")
async def get_choices(_: Admin, runtime: TheRuntime, call_id: str, handoff_id: str) -> Choices:
    found = await _find(runtime, call_id, handoff_id)
    routes = [Choice(route=name, when=route.when) for name, (*_, route) in found.others.items()]
    return Choices(words=found.words, routes=routes)


@router.post("")
async def correct(
    _: Admin, runtime: TheRuntime, call_id: str, handoff_id: str, body: Correction
) -> Corrected:
    found = await _find(runtime, call_id, handoff_id)
    if body.route not in found.others:
        raise Invalid(f"The draft has no other route '{body.route}' from that stage.")
    stage, index, route = found.others[body.route]
    try:
        text = await asyncio.to_thread(
            scenario_from, found.before, f"Call {call_id} goes to {route.id}", route
        )
    except SegueError as error:
        raise Invalid(str(error)) from None
    values = {"examples": [*route.examples, found.words]}
    edit = edits.SetRoute(kind="route", stage=stage, index=index, values=values)

    def with_example(draft: Definition) -> Definition:
        edits.apply(edit, document := deepcopy(draft.document), found.draft)
        return replace(draft, document=document)

    if found.words not in route.examples:
        await runtime.registry.edit(found.record.id, with_example, found.record.revision)
    return Corrected(text=text)


async def _find(runtime: Runtime, call_id: str, handoff_id: str) -> _Handoff:
    call, entries = await runtime.store.calls.get(call_id), await runtime.calls.entries(call_id)
    for end, entry in enumerate(entries):  # noqa: B007
        if isinstance(taken := entry.fact, log.HandoffStarted) and taken.id == handoff_id:
            break
    else:
        raise NotFound(f"The call has no handoff '{handoff_id}'.")
    at = (await asyncio.to_thread(replay, entries[:end])).position
    words = await asyncio.to_thread(_words_before, entries, entry.seq)
    record = await runtime.store.agents.get(CallAgents(runtime.registry, call).key(at.origin))
    definition = Definition.load(record.draft)
    if definition.format != "native":
        raise Invalid("Only an agent in the native format has examples. Copy it as native first.")
    draft = (await runtime.registry.compiler.compile(definition, record.name)).agent
    if at.stage not in draft.stage_names:
        raise Invalid(f"The draft no longer has the stage '{at.stage}'.")
    own = draft.stages[at.stage].routes if draft.stages else ()
    others = {
        route.id: (owner, index, route)
        for owner, routes in ((None, draft.routes), (at.stage, own))
        for index, route in enumerate(routes)
        if route.id != taken.route and route.to != at.stage
    }
    return _Handoff(entries[:end], words, record, draft, others)


def _words_before(entries: Sequence[log.Entry], seq: int) -> str:
    """The caller's last request, with all its parts if they paused in it."""
    turns = [item for item in replay(entries).history.values() if isinstance(item, Turn)]
    parts: list[Turn] = []
    for turn in reversed([turn for turn in turns if turn.seq < seq]):
        if turn.role == "user":
            parts.insert(0, turn)
        elif parts and turn.text:
            break
    words = " ".join(turn.text for turn in parts if turn.text)
    if any(turn.private for turn in parts) or REDACTED in words:
        raise Invalid("That turn was private or redacted, so its words are not stored.")
    if not words:
        raise Invalid("The caller said nothing before that handoff.")
    return words
