"""Text-to-speech over the Realtime API, on connections that all calls share."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.errors import ProviderError
from segue.providers.realtime import config
from segue.providers.realtime.reading import read_aloud
from segue.providers.realtime.session import Session
from segue.providers.realtime.socket import Connector
from segue.providers.selection.openai_models import DEFAULT_VOICE, speech_model
from segue.providers.selection.targets import Target

MAX_CONNECTIONS = 64
IDLE_S = 180.0


class RealtimeSpeaker:
    """Holds the open sessions, and lends each to one sentence at a time. Creating it blocks.

    A sentence is an out-of-band response with an empty input, so a session holds nothing of it
    afterwards. A session keeps its first voice, since the service allows no change.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._connector = Connector(target.service)
        self._style = str(target.service.options.get("instructions") or "")
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)
        self._voices: dict[Session, str] = {}
        """Every session whose socket is still open."""
        self._idle: dict[Session, asyncio.TimerHandle] = {}
        """Those that are not lent, longest idle first."""
        self._lent = 0
        self._closed = False

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        if not any(map(str.isalnum, text)):  # Given no words, the model would make some up.
            return
        name = voice.name or DEFAULT_VOICE
        fields = config.for_voice(voice.model_copy(update={"name": name}))
        async with self._slots:
            self._lent += 1
            try:
                # A kept connection may turn out to be dead, which earns one try on a new one.
                for kept in dict.fromkeys([self._take(name), None]):
                    session, begun = kept or await self._connect(name), False
                    try:
                        session.configure(fields)
                        async with aclosing(read_aloud(session, text, self._style)) as pieces:
                            async for piece in pieces:
                                begun = True
                                yield piece
                        return
                    except ProviderError:
                        if begun or not (kept and kept.lost):
                            raise
                    finally:
                        self._put_back(session)
            finally:
                self._lent -= 1

    def _take(self, voice: str) -> Session | None:
        # The most recent first, so that spare ones stay idle and are closed.
        for session in reversed(list(self._idle)):
            if session.lost or session.expiring:
                self._close(session)
            elif self._voices[session] == voice and not session.unanswered:
                self._idle.pop(session).cancel()
                return session
        return None

    async def _connect(self, voice: str) -> Session:
        while self._idle and self._lent + len(self._idle) > MAX_CONNECTIONS:
            self._close(next(iter(self._idle)))
        socket = await self._connector.connect(speech_model(self._target.service))
        self._voices[session := Session(self._target, socket)] = voice
        session.socket.task.add_done_callback(lambda _: self._forget(session))
        if self._closed:
            session.end("the server is shutting down")
        return session

    def _put_back(self, session: Session) -> None:
        """One whose response was cancelled is lent again only once the service has ended that."""
        if not session.lost:
            loop = asyncio.get_running_loop()
            self._idle[session] = loop.call_later(IDLE_S, self._close_if_spare, session)

    def _close_if_spare(self, session: Session) -> None:
        """Each voice keeps one connection, so that a quiet server's next call need not wait."""
        alike = [each for each in self._idle if self._voices[each] == self._voices[session]]
        if session.unanswered or session.expiring or session is not alike[-1]:
            self._close(session)

    def _close(self, session: Session) -> None:
        if timer := self._idle.pop(session, None):
            timer.cancel()
        session.end("the connection was closed")

    def _forget(self, session: Session) -> None:
        self._close(session)
        del self._voices[session]

    async def aclose(self) -> None:
        self._closed = True
        sessions = list(self._voices)
        for session in sessions:
            self._close(session)
        await asyncio.gather(*(session.socket.task for session in sessions))
