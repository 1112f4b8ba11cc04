"""One attempt at an ended call's analysis. It reads only the stored log."""

import asyncio
import logging
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from segue.agent.after_call import Analysis
from segue.agent.model import Agent
from segue.analytics.results import USES, StoredResult
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import CallState, Turn, replay
from segue.call.meter import Meter, Use
from segue.call.ports import Chunk, Finish, ToolCall, Usage, View
from segue.call.prompt.token_budget import tokens
from segue.errors import SegueError
from segue.providers.catalog import Catalog
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.server.after_call import memory, question
from segue.settings.analysis import AnalysisSettings
from segue.store import Store
from segue.store.analyses import AnalysisRow
from segue.store.columns import now
from segue.store.errors import Unavailable

logger = logging.getLogger(__name__)


class Analyst:
    def __init__(
        self, settings: AnalysisSettings, store: Store, registry: Registry, catalog: Catalog
    ) -> None:
        self._settings, self._store = settings, store
        self._registry, self._catalog = registry, catalog

    async def attempt(self, row: AnalysisRow) -> None:
        """Store a result, or a failure with the time to try again. Raises `Unavailable`."""
        used: list[Use] = []
        waits, due_at = self._settings.retry_after_s[row.attempts - 1 :], None
        try:
            if row.attempts > len(self._settings.retry_after_s) + 2:
                raise SegueError("Its worker stopped during each attempt.")
            async with asyncio.timeout(self._settings.timeout_s):
                result = await self._analyse(row, used)
        except Unavailable:
            raise
        except Exception as error:
            cause = self._cause(row, error)
            result = StoredResult(status="pending" if waits else "failed", error=cause)
            due_at = now() + timedelta(seconds=waits[0]) if waits else None
        if result is None:
            await self._store.analyses.remove(row)
            return
        spent = row.used + USES.dump_python(used, mode="json")
        await self._store.analyses.save(
            replace(row, due_at=due_at, result=result.model_dump(), used=spent)
        )

    def _cause(self, row: AnalysisRow, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            cause = f"It took more than {self._settings.timeout_s:g} s."
        else:
            cause = str(error) if isinstance(error, SegueError) else "An internal error occurred."
        # A bad answer's fault quotes the call, which belongs in the store and not in the log.
        logged = (
            "The model's answer was refused." if isinstance(error, question.BadAnswer) else cause
        )
        unexpected = not isinstance(error, SegueError | TimeoutError)
        logger.warning("Call %s: analysis failed: %s", row.call_id, logged, exc_info=unexpected)
        return cause

    async def _analyse(self, row: AnalysisRow, used: list[Use]) -> StoredResult | None:
        """None if the agent only remembers `userdata`, and so has nothing to ask."""
        call = await self._store.calls.get(row.call_id)
        entries = (await self._store.calls.entries(call.id))[: row.seq]
        state = await asyncio.to_thread(replay, entries)
        directory = CallDirectory(self._registry, CallSetup.model_validate(call.booking))
        agent = (await directory.opening()).agent
        if agent.memory:  # Before the model is asked, since the caller may ring straight back.
            await memory.keep_userdata(self._store.memories, call, agent.memory, state)
        if not (analysis := self._asked_by(agent)).asks_anything:
            return None
        if reason := _nothing_to_read(state):
            return StoredResult(status="skipped", skip_reason=reason)
        timeline = await asyncio.to_thread(TimelineBuilder, entries)
        answer = await self._ask(analysis, state, timeline, row.result.get("error"), used)
        result = question.result_of(analysis, answer)
        if agent.memory and agent.memory.summaries and result.summary:
            await memory.keep_summary(self._store.memories, call, result.summary)
        return result

    def _asked_by(self, agent: Agent) -> Analysis:
        analysis = agent.analysis or Analysis(summary=False)
        own = agent.model if agent.pipeline == "cascade" else None
        summary = analysis.summary or bool(agent.memory and agent.memory.summaries)
        model = analysis.model or self._settings.model or own
        return analysis.model_copy(update={"summary": summary, "model": model})

    async def _ask(
        self,
        analysis: Analysis,
        state: CallState,
        timeline: TimelineBuilder,
        last_error: str | None,
        used: list[Use],
    ) -> str:
        reader = Agent(name=state.position.agent, channel="text", model=analysis.model)
        meter, chunks = Meter(), list[Chunk]()
        async with aclosing(self._catalog.for_call(lambda *_: None)) as providers:
            traits = await providers.prepare(reader, reader.entry, speech=False)
            view = question.view_of(analysis, state, timeline, traits.context_tokens, last_error)
            try:
                async with aclosing(providers.generate(view, meter=meter)) as stream:
                    async for chunk in stream:
                        chunks.append(chunk)
            finally:
                if chunks and meter.asked:
                    usage, estimated = _usage(view, chunks)
                    used.append(Use(meter.asked, usage.amounts(), estimated))
        return _answer(chunks)


def _nothing_to_read(state: CallState) -> str | None:
    if state.ended == EndReason.VOICEMAIL:
        return "The call reached voicemail."
    turns = (item for item in state.history.values() if isinstance(item, Turn))
    if not any(turn.role == "user" and turn.text for turn in turns):
        return "None of the caller's words are stored."
    return None


def _answer(chunks: list[Chunk]) -> str:
    called = (chunk.arguments for chunk in chunks if isinstance(chunk, ToolCall))
    return next(called, None) or "".join(chunk for chunk in chunks if isinstance(chunk, str))


def _usage(view: View, chunks: list[Chunk]) -> tuple[Usage, bool]:
    """As the service reported it, or else worked out from the text; and whether it was."""
    if isinstance(last := chunks[-1], Finish) and last.usage.amounts():
        return last.usage, False
    sent = f"{view.instructions}{view.messages[0].text}{view.tools[0].parameters}"
    return Usage(tokens(sent), len(_answer(chunks)) // 4), True
