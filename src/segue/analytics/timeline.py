"""One call in full: what happened, why each route was taken, and what the model was sent."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from segue.agent.fields import Value
from segue.analytics import timeline_events
from segue.analytics.bill import Bill
from segue.analytics.call_agents import CallAgents
from segue.analytics.hidden_handoffs import Handoffs
from segue.analytics.listing import CallLine
from segue.analytics.results import AnalysisResult
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call import log
from segue.call.log.state import replay
from segue.call.ports import Message, ToolSpec
from segue.call.prompt.view import build_view
from segue.call.stage import ActiveStage
from segue.store.errors import NotFound


class Timeline(timeline_events.Shown):
    call: CallLine
    stages: list[timeline_events.Stay]
    events: list[timeline_events.Event]
    """In the log's order. A response is logged when it ends, so it follows its turn."""
    collected: dict[str, Value]
    """The fields' values, confirmed or not, apart from a private stage's."""
    analysis: AnalysisResult | None = None
    tokens: timeline_events.Tokens
    bill: Bill
    handoffs: Handoffs
    recording_s: float | None
    """The length of `/v1/calls/{id}/recording`, if there is one."""


class SentView(timeline_events.Shown):
    agent: str
    version: int
    stage: str
    instructions: str
    messages: list[Message]
    tools: list[ToolSpec]
    tool_choice: str
    model: str | None
    temperature: float | None
    max_output_tokens: int | None
    caveats: list[str]
    """Where this may differ from what was sent."""


def total(stays: Sequence[timeline_events.Stay]) -> timeline_events.Tokens:
    kinds = timeline_events.Tokens.model_fields
    return timeline_events.Tokens(
        **{kind: sum(getattr(s.tokens, kind) for s in stays) for kind in kinds}
    )


async def explain(builder: TimelineBuilder, agents: CallAgents) -> None:
    """Give each handoff its route's condition."""
    for event in builder.events:
        if isinstance(event, timeline_events.HandoffEvent) and event.decider != "rule":
            stay = builder.stays[event.stay]
            outline = await agents.outline(stay.origin, stay.version)
            conditions = outline.conditions.get(stay.stage, {}) if outline else {}
            event.when, event.requires = conditions.get(event.route, (None, None))


async def rebuild_view(
    entries: Sequence[log.Entry], response_id: str, agents: CallAgents
) -> SentView:
    sent = _sent(entries, response_id)
    before = [entry for entry in entries if entry.seq <= sent.seq]
    state = await asyncio.to_thread(replay, before)
    at, opening = state.position, _opening(before)
    agent = await agents.agent(at.origin, at.version)
    opening_agent = await agents.agent(opening.origin, opening.version)
    if agent is None or opening_agent is None:
        name = at.agent if agent is None else opening.agent
        raise NotFound(
            f"Version {at.version if agent is None else opening.version} of '{name}' "
            "has been deleted, so what the model was sent cannot be rebuilt."
        )
    active = ActiveStage(at, agent, sent.traits)
    view: dict[str, Any] = asdict(
        await asyncio.to_thread(build_view, state, active, opening_agent.limits, sent.ask)
    )
    caveats = [
        f"The tool '{name}' is shown as the agent declares it. What its function or MCP server "
        "added during the call is not in the log."
        for name, tool in active.tools.items()
        if tool.python or tool.mcp
    ]
    if sent.traits.hears:
        caveats.append("The model heard the caller's audio rather than these transcripts.")
    place = {"agent": at.agent, "version": at.version, "stage": at.stage}
    return SentView.model_validate(view | place | {"caveats": caveats})


def _sent(entries: Sequence[log.Entry], response_id: str) -> log.Sent:
    for entry in entries:
        if isinstance(fact := entry.fact, log.ResponseLogged) and fact.id == response_id:
            if entry.private:
                raise NotFound("This response was made in a private stage, so it was not kept.")
            if fact.sent is None:
                raise NotFound("This response was fixed words, so no model was asked.")
            return fact.sent
    raise NotFound(f"This call has no response '{response_id[:200]}'.")


def _opening(entries: Sequence[log.Entry]) -> log.Position:
    """The position at which the call last started. That agent's limits apply to the whole call."""
    return next(
        fact.position
        for fact in (entry.fact for entry in reversed(entries))
        if isinstance(fact, log.CallStarted) or (isinstance(fact, log.CallResumed) and fact.afresh)
    )
