"""Turn-taking: which of the caller's sounds are turns, and which of those interrupt."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from segue.call import events, inputs, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext

UNTRANSCRIBED = "[not transcribed]"

_MURMUR = re.compile(
    r"(?:(?:m+(?:h+m*)?|h+m+|u+h+|u+m+|a+h+a?|o+h+|huh|ok(?:ay)?|ye(?:s|ah|p)|yup|right|sure|"
    r"alright|all right|i see|got it|cool|great)(?: |$)){1,3}"
)


def words_in(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


@dataclass(slots=True)
class _Sound:
    id: str
    start_ms: int
    announced: bool = False
    """The client has been told, so it will become an item whatever it holds."""
    ended: inputs.SoundEnded | None = None
    committed: bool = False
    answered: bool = False
    heard: inputs.Transcribed | None = None
    silenced_agent: bool = False
    interim: str | None = None
    private: str | None = None


class Turns:
    def __init__(self, call: EngineContext, agenda: Agenda, interrupt: Callable[[], bool]) -> None:
        self._call, self._agenda, self._interrupt = call, agenda, interrupt
        self._sounds: dict[str, _Sound] = {}

    @property
    def unsure(self) -> bool:
        """A sound over the agent has not yet proved to be an interruption, or only noise."""
        return any(not sound.announced for sound in self._sounds.values())

    @property
    def caller_has_floor(self) -> bool:
        return any(not sound.answered for sound in self._sounds.values())

    @property
    def likely_turn(self) -> tuple[str, str] | None:
        """The id and words of a turn that will be answered unless the caller goes on."""
        detection = self._call.audio.turn_detection
        if len(self._sounds) != 1 or not (detection and detection.create_response):
            return None
        (sound,) = self._sounds.values()
        text = (sound.interim or "").strip()
        same_stage = sound.private in (None, self._call.active.privacy)
        return (sound.id, text) if sound.announced and same_stage and words_in(text) else None

    def started(self, started: inputs.SoundStarted) -> None:
        self._sounds[started.id] = _Sound(
            started.id, started.at_ms, private=self._call.active.privacy
        )

    def interim(self, heard: inputs.InterimTranscript) -> None:
        if sound := self._sounds.get(heard.id):
            sound.interim = heard.text
            words = words_in(heard.text or "")
            if words and not _MURMUR.fullmatch(words):
                self._confirm(sound)

    def close(self) -> None:
        """The call is ending, so nothing may hold the floor or cut off the goodbye."""
        self._sounds.clear()

    def sustained(self, sound_id: str) -> None:
        if sound := self._sounds.get(sound_id):
            self._confirm(sound)

    def ended(self, ended: inputs.SoundEnded) -> None:
        if ended.id not in self._sounds:
            self._sounds[ended.id] = _Sound(ended.id, -1, announced=True)
        sound = self._sounds[ended.id]
        sound.ended = ended
        sound.private = sound.private or ended.private or self._call.active.privacy
        if ended.manual:
            self._confirm(sound)

    def dropped(self, sound_id: str) -> None:
        sound = self._sounds.pop(sound_id, None)
        if sound and sound.silenced_agent:
            self._agenda.request_reply()

    def transcribed(self, heard: inputs.Transcribed) -> None:
        if sound := self._sounds.get(heard.id):
            sound.heard = heard

    def advance(self, *, busy: bool, ending: bool, needs_words: Callable[[], bool]) -> bool:
        """`busy`: the agent has the floor. `ending`: it is about to give it up."""
        detection = self._call.audio.turn_detection
        interruptible = busy and detection is not None and detection.interrupt_response
        in_order = True
        for sound in self._sounds.values():
            if not sound.ended:
                sound.private = sound.private or self._call.active.privacy
            if not sound.announced and not interruptible:
                self._announce(sound)
            elif not sound.announced and sound.heard:
                words = words_in(sound.heard.text)
                # A "yes" over the end of a question answers it; earlier, it only means "go on".
                if words and (ending or not _MURMUR.fullmatch(words)):
                    self._confirm(sound)
                else:
                    del self._sounds[sound.id]
            elif sound.announced and sound.ended and not sound.committed and in_order:
                self._commit(sound, sound.ended, at_once=not needs_words())
            elif sound.committed and sound.ended and sound.heard:
                self._settle(sound, sound.ended, sound.heard)
            else:
                in_order = in_order and sound.committed
                continue
            return True
        return False

    def _confirm(self, sound: _Sound) -> None:
        if sound.announced:
            return
        # Earlier sounds are announced too, so that the history keeps the order of speech.
        for each in self._sounds.values():
            self._announce(each)
            if each is sound:
                break
        sound.silenced_agent = self._interrupt()

    def _announce(self, sound: _Sound) -> None:
        if not sound.announced:
            sound.announced = True
            self._call.emit(events.SpeechStarted(sound.id, sound.start_ms))

    def _commit(self, sound: _Sound, ended: inputs.SoundEnded, *, at_once: bool) -> None:
        call = self._call
        if sound.start_ms >= 0:
            call.emit(events.SpeechStopped(sound.id, ended.at_ms))
        previous = call.last_item_id()
        turn = log.TurnAdded(sound.id, "user", None, spoken=True)
        call.record_as(sound.private or call.active.privacy, turn)
        call.emit(events.ItemAdded(call.turn(sound.id), previous))
        sound.committed = True
        if at_once:
            self._answer(sound, ended)

    def _settle(self, sound: _Sound, ended: inputs.SoundEnded, heard: inputs.Transcribed) -> None:
        call = self._call
        del self._sounds[sound.id]
        # A model that heard the turn itself must keep it, whether or not there are words for it.
        words = heard.text.strip() or (UNTRANSCRIBED if sound.answered and heard.error else "")
        call.record(log.TurnRevised(sound.id, words))
        call.emit(
            events.TranscriptReady(sound.id, heard.text.strip(), ended.duration_ms, heard.error)
        )
        if sound.answered:
            return
        if heard.error:
            self._agenda.failed()
        elif words_in(heard.text):
            self._answer(sound, ended)
        elif sound.silenced_agent:
            self._agenda.request_reply()

    def _answer(self, sound: _Sound, ended: inputs.SoundEnded) -> None:
        sound.answered = True
        self._agenda.caller_spoke(sound.id)
        detection = self._call.audio.turn_detection
        if detection and detection.create_response and not ended.manual:
            self._agenda.request_reply()
