"""Runs one call: feeds the engine, performs its effects, and owns every task that they need."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from segue.agent.model import Agent
from segue.call import effects, inputs, log
from segue.call.engine.engine import Engine
from segue.call.events import Ended, Event, Refusal
from segue.call.log.storage import redact
from segue.call.runner import jobs
from segue.call.runner.delegate_call import run_delegate
from segue.call.runner.listener import Listener
from segue.call.runner.recorder import Recorder
from segue.call.services import Services
from segue.call.stage import ActiveStage
from segue.errors import OutcomeUnknown, SegueError

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Runner:
    def __init__(
        self, call_id: str, active: ActiveStage, services: Services, emit: Callable[[Event], None]
    ) -> None:
        self.id = call_id
        self._engine = Engine(call_id, active, predict=services.predict)
        self.call = self._engine.call
        self._recorder = Recorder(self.call, services.recording_sink, self._now)
        self.listener = Listener(self.call, services, self._recorder, self.feed, self._spawn)
        self._services, self._emit = services, emit
        self._loop = asyncio.get_running_loop()
        self._origin = self._loop.time()
        self._tasks: dict[str, asyncio.Task[Any]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._armed: float | None = None
        self._broken = False
        self.holds_private_data = active.privacy is not None
        """The call holds something private. An error can quote that, so its text is not logged."""
        self._ended = asyncio.Event()
        self._logged = 0

    @property
    def idle(self) -> bool:
        return self._engine.idle

    @property
    def over(self) -> bool:
        return self._ended.is_set()

    def begin(self, started: log.CallStarted) -> None:
        self._perform(self._engine.begin(started))

    def resume(
        self,
        entries: Sequence[log.Entry],
        opening: Agent,
        afresh: bool = False,
        elapsed_ms: float = 0,
    ) -> None:
        """Go on from a stored log, `elapsed_ms` after the call began."""
        now = max(elapsed_ms, entries[-1].at_ms)
        self._origin = self._loop.time() - now / 1000
        self._perform(self._engine.resume(entries, opening, now, afresh=afresh))

    def feed(self, happened: inputs.Input, not_before: float = 0.0) -> None:
        if self._broken:
            return
        now = max(self._now(), not_before, self.call.now)
        try:
            self._perform(self._engine.handle(happened, now))
        except Refusal:
            raise
        except Exception as error:
            # A fault in the engine ends this call, and leaves the others alone.
            self._log_fault("the engine", error)
            self._broken = True
            last = log.Entry(self._logged + 1, round(now), log.CallEnded("server_error"))
            self._perform([last, Ended("server_error")])

    async def aclose(self, reason: str = "hung_up") -> None:
        """Hang up. Running tools and `on_exit` get a few seconds to finish."""
        try:
            self.feed(inputs.HangUp(reason))
            await self._ended.wait()
        finally:
            await self._release()

    def _now(self) -> float:
        return (self._loop.time() - self._origin) * 1000

    async def _release(self) -> None:
        self._broken = True
        if self._timer:
            self._timer.cancel()
        await self.listener.clear()
        tasks = list(self._tasks.values())
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._services.providers.aclose()

    def _perform(self, batch: list[effects.Effect]) -> None:
        for effect in batch:
            if isinstance(effect, Event):
                self._recorder.note(effect)
                self._emit(effect)
                if isinstance(effect, Ended):
                    self._ended.set()
            elif isinstance(effect, log.Entry):
                self.holds_private_data |= bool(effect.private or self.call.active.privacy)
                self._logged = effect.seq
                if self._services.journal:
                    self._services.journal.append(redact(effect))
            elif isinstance(effect, effects.Job):
                self._spawn(effect.id, self._run(effect))
            elif task := self._tasks.get(effect.job):
                task.cancel()
        if (deadline := self.call.deadline) != self._armed:
            if self._timer:
                self._timer.cancel()
            self._armed = deadline
            if deadline is not None:
                self._timer = self._loop.call_at(
                    self._origin + deadline / 1000, self._wake, deadline
                )

    def _wake(self, deadline: float) -> None:
        self._armed = None
        self.feed(inputs.Tick(), not_before=deadline)

    def _spawn(self, name: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._tasks[name] = task = self._loop.create_task(work, name=f"{self.id}:{name}")
        task.add_done_callback(lambda _: self._tasks.pop(name))
        return task

    async def _run(self, job: effects.Job) -> None:
        try:
            if isinstance(job, effects.RunDelegate):
                await run_delegate(job, self._services, Runner, self.feed)
            else:
                await jobs.perform(job, self._services, self.feed)
        except SegueError as error:
            cause = f"{type(job).__name__} failed" if self.holds_private_data else error
            logger.warning("Call %s: %s", self.id, cause)
            self.feed(inputs.Failed(job.id, str(error), isinstance(error, OutcomeUnknown)))
        except TimeoutError:
            self.feed(inputs.Failed(job.id, f"{type(job).__name__} timed out."))
        except Exception as error:
            self._log_fault(type(job).__name__, error)
            self.feed(inputs.Failed(job.id, "An internal error occurred."))

    def _log_fault(self, what: str, error: Exception) -> None:
        if self.holds_private_data:
            frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            logger.error("Call %s: %s raised %s\n%s", self.id, what, type(error).__name__, frames)
        else:
            logger.error("Call %s: %s failed", self.id, what, exc_info=error)
