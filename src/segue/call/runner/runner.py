"""Runs one call: feeds the engine, performs its effects, and owns every task that they need."""

import asyncio
import logging
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from segue.agent.model import AudioFormat
from segue.audio.codec import decode
from segue.audio.pcm import Pcm
from segue.audio.text_stream import TextStream
from segue.call import effects, inputs, log
from segue.call.engine.engine import Engine
from segue.call.events import AudioSent, Ended, Event, Refusal, ResponseStarted, SessionUpdated
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import Item
from segue.call.log.storage import withhold_private
from segue.call.redaction.redactor import Redactor
from segue.call.runner import jobs
from segue.call.runner.client import CallStatus, Client
from segue.call.runner.listener import Listener
from segue.call.runner.recorder import Recorder
from segue.call.services import Outcome, Services
from segue.errors import OutcomeUnknown, SegueError

T = TypeVar("T")
DelegateRunner = Callable[[effects.RunDelegate, Services, jobs.Send], Awaitable[None]]

logger = logging.getLogger(__name__)


class Runner:
    """All that a transport can do with a running call. `start.py` makes one.

    It holds the engine, a task for each job, and one timer for the engine's next deadline. The
    client's inputs, the jobs' results and that timer move it on. A method that is given bad input
    raises `Refusal`, and leaves the call as it was.
    """

    def __init__(
        self,
        engine: Engine,
        services: Services,
        client: Client,
        run_delegate: DelegateRunner,
        redactor: Redactor,
        *,
        private: bool,
    ) -> None:
        self._engine, self._call, self.id = engine, engine.call, engine.call.id
        self._services, self._client, self._run_delegate = services, client, run_delegate
        self._redactor = redactor
        self._recorder = Recorder(self._call, services.recording_sink, redactor, self._now)
        self._listener = Listener(
            engine, services, self._recorder, self.send, self._spawn, self._now
        )
        self._loop = asyncio.get_running_loop()
        self._origin = self._loop.time() - self._call.now / 1000
        self._tasks: dict[str, asyncio.Task[Any]] = {}
        self._texts: dict[str, TextStream] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_deadline: float | None = None
        self._queued: deque[inputs.Input] = deque()
        self._performing = self._stopped = False
        self._private = private or self._call.active.privacy is not None
        """The call holds private words. An error can quote them, so its text is not logged."""
        self._ended, self._changed = asyncio.Event(), asyncio.Event()
        self._logged = 0
        self._format: AudioFormat | None = None
        """The current response's."""

    def send(self, happened: inputs.Input) -> None:
        """From inside `on_event` it is queued, and dropped if the call then refuses it."""
        self._send(happened, 0)

    async def send_audio(self, data: bytes) -> None:
        """Add to the input buffer, in the session's input format."""
        await self._listener.append(data)

    async def send_recording(self, data: bytes, item_id: str | None) -> None:
        """Add a whole spoken turn."""
        await self._listener.add_recording(data, item_id)

    async def commit_audio(self) -> None:
        await self._listener.commit()

    async def clear_audio(self) -> None:
        await self._listener.clear()

    def press_key(self, key: str) -> None:
        keypad = self._call.active.agent.keypad
        pause_ms = (keypad.pause_s or self._services.keypad_pause_s) * 1000
        if keypad.enabled:
            self.send(inputs.KeyPressed(key, self._listener.audio_ms, pause_ms))

    def session(self) -> SessionUpdated:
        return self._call.session()

    def find_item(self, item_id: str) -> Item | None:
        return self._call.find(item_id)

    def status(self) -> CallStatus:
        call = self._call
        scope = call.scope()
        return CallStatus(
            self._engine.idle,
            len(call.state.delegations),
            self._listener.audio_ms,
            call.state.ended,
            scope["userdata"],
            scope["collected"],
            bool(call.active.privacy),
        )

    async def wait_idle(self) -> None:
        """Return once the agent, its tools and its delegates have finished, or the call has."""
        while not self._ended.is_set() and (not self._engine.idle or self._call.state.delegations):
            self._changed.clear()
            await self._changed.wait()

    def skip_ahead(self, ms: float) -> float:
        """Move an idle call's clock on, but not past its next deadline. Says by how much."""
        if (deadline := self._call.deadline) is not None:
            ms = max(0, min(ms, deadline - self._now()))
        self._origin -= ms / 1000
        self._set_timer(None)
        self._send(inputs.Tick(), self._now() + 0.001)  # Rounding must not fall short of it.
        return ms

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """No time passes for an idle call, so a test's own work is not taken for silence."""
        began = self._loop.time()
        self._set_timer(None)
        try:
            yield
        finally:
            self._origin += self._loop.time() - began
            self._set_timer(self._call.deadline)

    async def aclose(self, reason: str = EndReason.HUNG_UP) -> None:
        """Hang up. Running tools, `on_exit` and the last transcript get a few seconds."""
        try:
            self.send(inputs.HangUp(reason))
            await self._ended.wait()
        finally:
            await self._release()

    def open(self, first: list[effects.Effect]) -> None:
        """Perform the effects with which the engine began or resumed. Only `start.py` calls it."""
        self._run_step(lambda: first)

    def _now(self) -> float:
        return (self._loop.time() - self._origin) * 1000

    def _send(self, happened: inputs.Input, not_before: float) -> None:
        if self._performing:
            self._queued.append(happened)
            return
        now = max(self._now(), not_before, self._call.now)
        self._run_step(lambda: self._engine.handle(happened, now))

    def _run_step(self, step: Callable[[], list[effects.Effect]]) -> None:
        if self._stopped:
            return
        self._performing = True
        try:
            self._perform(step())
            while self._queued:
                with suppress(Refusal):
                    self._perform(self._engine.handle(self._queued.popleft(), self._call.now))
        except Refusal:
            raise
        except Exception as error:
            # A fault in the engine ends this call, and leaves the others alone.
            self._log_fault("the engine", error)
            self._stopped, reason = True, EndReason.SERVER_ERROR
            last = log.Entry(self._logged + 1, round(self._call.now), log.CallEnded(reason))
            self._perform([last, Ended(reason)])
        finally:
            self._performing = False

    def _perform(self, batch: list[effects.Effect]) -> None:
        self._redactor.follow(self._call.active.agent)
        self._private |= self._redactor.enabled
        for effect in batch:
            if isinstance(effect, Event):
                self._follow_audio(effect)
                self._client.on_event(effect)
                self._changed.set()
                if isinstance(effect, Ended):
                    self._ended.set()
            elif isinstance(effect, log.Entry):
                self._private |= bool(effect.private or self._call.active.privacy)
                self._logged = effect.seq
                entry = self._redactor.apply(effect, self._call.state, self._call.active)
                if self._services.journal:
                    self._services.journal.append(withhold_private(entry))
            elif isinstance(effect, effects.Job):
                self._start_job(effect)
            elif isinstance(effect, effects.MoreText):
                if text := self._texts.get(effect.job):
                    text.write(effect.text)
            elif isinstance(effect, effects.UtteranceEffect):
                self._listener.perform(effect)
            elif task := self._tasks.get(effect.job):
                task.cancel()
        self._set_timer(self._call.deadline)

    def _follow_audio(self, event: Event) -> None:
        if isinstance(event, ResponseStarted):
            self._format = event.format
        elif isinstance(event, AudioSent) and self._format:
            audio = Pcm(decode(event.audio, self._format.encoding), self._format.rate)
            self._listener.played(audio)
            self._recorder.agent(audio)
        self._recorder.on_event(event)

    def _set_timer(self, deadline: float | None) -> None:
        if deadline == self._timer_deadline:
            return
        if self._timer:
            self._timer.cancel()
        self._timer_deadline = deadline
        if deadline is not None:
            self._timer = self._loop.call_at(self._origin + deadline / 1000, self._tick, deadline)

    def _tick(self, deadline: float) -> None:
        self._timer_deadline = None
        self._send(inputs.Tick(), deadline)

    async def _release(self) -> None:
        self._stopped = True
        self._set_timer(None)
        await self._listener.clear()
        tasks = list(self._tasks.values())
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._services.providers.aclose()

    def _spawn(self, name: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._tasks[name] = task = self._loop.create_task(work, name=f"{self.id}:{name}")
        task.add_done_callback(lambda _: self._tasks.pop(name))
        return task

    def _start_job(self, job: effects.Job) -> None:
        task = self._spawn(job.id, self._run_job(job))
        if isinstance(job, effects.Synthesize):
            self._texts[job.id] = TextStream(job.text, closed=not job.more)
            task.add_done_callback(lambda _: self._texts.pop(job.id))

    async def _run_job(self, job: effects.Job) -> None:
        try:
            if isinstance(job, effects.RunDelegate):
                guarded = replace(job, private=job.private or self._redactor.enabled)
                await self._run_delegate(guarded, self._services, self.send)
            elif isinstance(job, effects.Synthesize):
                await jobs.synthesize(job, self._texts[job.id], self._services, self.send)
            elif isinstance(job, effects.TranscribeAgain):
                words = await self._listener.transcribe_again(job.item_id, job.expected)
                self.send(inputs.JobDone(job.id, Outcome(words)))
            else:
                await jobs.perform(job, self._services, self._client.carrier, self.send)
        except SegueError as error:
            cause = f"{type(job).__name__} failed" if self._private else error
            logger.warning("Call %s: %s", self.id, cause)
            self.send(inputs.Failed(job.id, str(error), isinstance(error, OutcomeUnknown)))
        except TimeoutError:
            self.send(inputs.Failed(job.id, f"{type(job).__name__} timed out."))
        except Exception as error:
            self._log_fault(type(job).__name__, error)
            self.send(inputs.Failed(job.id, "An internal error occurred."))

    def _log_fault(self, what: str, error: Exception) -> None:
        if self._private:
            frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            logger.error("Call %s: %s raised %s\n%s", self.id, what, type(error).__name__, frames)
        else:
            logger.error("Call %s: %s failed", self.id, what, exc_info=error)
