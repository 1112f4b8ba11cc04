"""Turn-taking: which of the caller's sounds are turns, and which of those are barge-ins."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from segue.call import events, inputs, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.engine.input.backchannels import (
    is_more_than_backchannel,
    may_become_backchannel,
    words_in,
)
from segue.call.engine.input.transcript_deltas import TranscriptDeltas
from segue.call.engine.steps.language import follow_caller

UNTRANSCRIBED = "[not transcribed]"


@dataclass(slots=True)
class _Sound:
    """How far one sound has got towards being a turn."""

    id: str
    start_ms: int
    """Negative for audio that the client committed, which has no detected start."""
    announced: bool = False
    """The client has had `speech_started`, so it will become an item whatever it holds."""
    ended: inputs.SoundEnded | None = None
    ended_at: float = 0
    committed: bool = False
    """It is in the history, though perhaps without its words."""
    answered: bool = False
    transcript: inputs.Transcribed | None = None
    owes_reply: bool = False
    """It cut off an answer or got the holding line, so a reply is due even if it has no words."""
    interim: str | None = None
    private: str | None = None
    deltas: TranscriptDeltas = field(default_factory=TranscriptDeltas)


class AgentSpeech(Protocol):
    @property
    def protected(self) -> bool: ...

    def ignores_backchannel(self) -> bool: ...

    def hold_for_transcript(self, since: float) -> bool: ...


class Turns:
    """Holds each sound from its start until its transcript is in the history.

    A sound is announced, committed and then settled. One that starts while the agent speaks only
    pauses playback, until its length or its words confirm a barge-in; otherwise it is dropped.
    Over a protected line it does neither, and waits for the line to end.
    """

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        agent: AgentSpeech,
        interrupt: Callable[[bool], bool],
        on_wordless: Callable[[str], None],
    ) -> None:
        """`interrupt` is told whether the barge-in may abort a handoff."""
        self._call, self._agenda, self._agent, self._interrupt = call, agenda, agent, interrupt
        self._sounds: dict[str, _Sound] = {}
        self._on_wordless, self._closed = on_wordless, False

    def __contains__(self, item_id: str) -> bool:
        return item_id in self._sounds

    @property
    def unconfirmed(self) -> bool:
        """A sound over the agent has not yet proved to be a barge-in, or only noise."""
        waiting = any(not sound.announced for sound in self._sounds.values())
        return waiting and not self._agent.protected

    @property
    def caller_has_turn(self) -> bool:
        """The caller is speaking, or their words are awaited, so the agent starts nothing."""
        return not self._closed and any(not sound.answered for sound in self._sounds.values())

    @property
    def likely_turn(self) -> tuple[str, str] | None:
        """The id and words of a turn that will be answered unless the caller goes on."""
        detection = self._call.audio.turn_detection
        if len(self._sounds) != 1 or not (detection and detection.create_response):
            return None
        (sound,) = self._sounds.values()
        text = (sound.interim or "").strip()
        same_stage = self._call.active.can_see(sound.private)
        return (sound.id, text) if sound.announced and same_stage and words_in(text) else None

    def started(self, started: inputs.SoundStarted) -> None:
        private = self._call.active.privacy
        self._sounds[started.id] = _Sound(started.id, started.at_ms, private=private)

    def interim(self, interim: inputs.InterimTranscript) -> None:
        if sound := self._sounds.get(interim.id):
            sound.interim = interim.text
            if not self._ignores(text := interim.text or ""):
                self._confirm(sound, aborts_handoff=self._says_something(text))

    def live(self, live: inputs.LiveTranscript) -> None:
        if sound := self._sounds.get(live.id):
            text = live.so_far.text
            if not (self._ignores(text) or may_become_backchannel(text, self._call.language)):
                self._confirm(sound, aborts_handoff=self._says_something(text))
            sound.deltas.revise(text, final=live.so_far.final)
            self._send_delta(sound)

    def _send_delta(self, sound: _Sound) -> None:
        if sound.announced and (text := sound.deltas.take()):
            self._call.emit(events.TranscriptDelta(sound.id, text))

    def sustained(self, sound_id: str) -> None:
        if sound := self._sounds.get(sound_id):
            self._confirm(sound)

    def ended(self, ended: inputs.SoundEnded) -> None:
        if ended.id not in self._sounds and not self._closed:
            self._sounds[ended.id] = _Sound(ended.id, -1, announced=True)
        if sound := self._sounds.get(ended.id):
            sound.ended, sound.ended_at = ended, self._call.now
            sound.private = sound.private or ended.private or self._call.active.privacy
            if ended.manual:
                self._confirm(sound)

    def dropped(self, sound_id: str | None) -> None:
        sound = self._sounds.pop(sound_id, None) if sound_id else None
        if sound and sound.owes_reply:
            self._agenda.request_reply()

    def transcribed(self, transcript: inputs.Transcribed) -> None:
        if sound := self._sounds.get(transcript.id):
            sound.transcript = transcript

    def advance(self, *, agent_busy: bool, needs_transcript: Callable[[], bool]) -> bool:
        detection = self._call.audio.turn_detection
        interruptible = agent_busy and detection is not None and detection.interrupt_response
        in_order, protected = True, self._agent.protected
        for sound in self._sounds.values():
            if not sound.ended:
                sound.private = sound.private or self._call.active.privacy
            heard = None if sound.announced or not sound.transcript else sound.transcript.text
            if heard is not None and (interruptible or protected) and self._ignores(heard):
                del self._sounds[sound.id]
            elif not (sound.announced or interruptible or protected):
                self._announce(sound)
            elif heard is not None and not protected:
                self._confirm(sound, aborts_handoff=self._says_something(heard))
            elif sound.announced and sound.ended and not sound.committed and in_order:
                self._commit(sound, sound.ended)
                if not needs_transcript():
                    self._answer(sound, sound.ended)
            elif sound.committed and sound.ended and sound.transcript:
                self._settle(sound, sound.ended, sound.transcript)
                self._react(sound, sound.ended, sound.transcript)
            else:
                in_order = in_order and sound.committed
                continue
            return True
        detected = bool(detection and detection.create_response)
        return detected and not agent_busy and self._hold()

    def _hold(self) -> bool:
        """The holding line, if the caller has finished and only a transcript is awaited."""
        waiting = [sound for sound in self._sounds.values() if not sound.answered]
        if not waiting or not all(sound.ended and not sound.ended.manual for sound in waiting):
            return False
        if held := self._agent.hold_for_transcript(waiting[-1].ended_at):
            waiting[-1].owes_reply = True
        return held

    def close(self, *, hung_up: bool) -> None:
        """The call is ending, so no sound may hold up the goodbye or cut it off."""
        self._closed = True
        if not hung_up:  # Announcing one now would make the client drop the goodbye.
            self._sounds = {key: sound for key, sound in self._sounds.items() if sound.announced}

    def store_last_words(self) -> bool:
        """After `close`, log the sounds' words as they come. Says whether any are still awaited."""
        for sound in list(self._sounds.values()):
            ended, transcript = sound.ended, sound.transcript
            if transcript and self._says_something(transcript.text):
                self._announce(sound)
            if ended and sound.announced and not sound.committed:
                self._commit(sound, ended)
            if ended and transcript and sound.committed:
                self._settle(sound, ended, transcript)
            elif transcript or not ended:
                del self._sounds[sound.id]
        return bool(self._sounds)

    def _says_something(self, text: str) -> bool:
        return is_more_than_backchannel(text, self._call.language)

    def _ignores(self, text: str) -> bool:
        if self._says_something(text):
            return False
        return not words_in(text) or self._agent.ignores_backchannel()

    def _confirm(self, sound: _Sound, *, aborts_handoff: bool = True) -> None:
        if sound.announced or self._closed or self._agent.protected:
            return
        # Earlier sounds are announced too, so that the history keeps the order of speech.
        for each in self._sounds.values():
            self._announce(each)
            if each is sound:
                break
        sound.owes_reply = self._interrupt(aborts_handoff)

    def _announce(self, sound: _Sound) -> None:
        if not sound.announced:
            sound.announced = True
            self._call.emit(events.SpeechStarted(sound.id, sound.start_ms))

    def _commit(self, sound: _Sound, ended: inputs.SoundEnded) -> None:
        call = self._call
        if sound.start_ms >= 0:
            call.emit(events.SpeechStopped(sound.id, ended.at_ms))
        previous = call.last_item_id()
        turn = log.TurnAdded(sound.id, "user", None, spoken=True)
        call.record_as(sound.private or call.caller_privacy, turn)
        call.emit(events.ItemAdded(call.turn(sound.id), previous))
        sound.committed = True

    def _settle(self, sound: _Sound, ended: inputs.SoundEnded, heard: inputs.Transcribed) -> None:
        call, text = self._call, heard.text.strip()
        del self._sounds[sound.id]
        # A model that heard the turn itself must keep it, whether or not there are words for it.
        kept = text or (UNTRANSCRIBED if sound.answered and heard.error else "")
        call.record(log.TurnRevised(sound.id, kept))
        sound.deltas.revise(text, final=True)
        self._send_delta(sound)
        call.emit(events.TranscriptReady(sound.id, text, ended.duration_ms, heard.error))
        follow_caller(call, text)

    def _react(self, sound: _Sound, ended: inputs.SoundEnded, heard: inputs.Transcribed) -> None:
        if sound.answered:
            return
        if heard.error:
            self._agenda.failed()
        elif words_in(heard.text):
            self._answer(sound, ended)
        else:
            self._on_wordless(sound.id)
            if sound.owes_reply:
                self._agenda.request_reply()

    def _answer(self, sound: _Sound, ended: inputs.SoundEnded) -> None:
        sound.answered = True
        self._agenda.caller_spoke(sound.id)
        detection = self._call.audio.turn_detection
        if detection and detection.create_response and not ended.manual:
            self._agenda.request_reply()
