"""Endpointing: decides from voice activity and interim transcripts where an utterance ends."""

from collections.abc import Callable
from dataclasses import dataclass

from segue.agent.fields import DICTATED
from segue.agent.model import TurnDetection
from segue.audio.pcm import FRAME_MS
from segue.audio.turn_endings import ending_of
from segue.call import effects, inputs
from segue.call.engine.collect.collector import Collector, ValueEnding
from segue.call.engine.context import EngineContext
from segue.call.ports import Transcript

SUSTAINED_MS = 700
"""Speech that lasts this long is no cough or murmur, so it interrupts without a transcript."""
MAX_TURN_MS = 60_000
INTERIM_AFTER_MS = 96
SHARED_CPU_INTERIM_AFTER_MS = 192
"""Longer, since a needless transcript takes the CPU from an embedded model."""
MAX_INTERIMS = 6
LIVE_SETTLED_MS = 192
"""A streamed result that is not final stands for a pause once it is unchanged for this long."""
END_OF_TURN_SLACK_MS = 256
"""A service's end of turn still holds after this much more voice, which may be a breath."""
STALLED_MS = 1500
"""If audio stops arriving in mid-utterance, it ends this long after its silence would have."""
NUMBER_PAUSE_MS = 1500
VALUE_PAUSE_MS = 2500
"""How long a pause may last inside a field's value that is only partly said."""
HYSTERESIS = 0.7
"""It takes this share of the threshold to stay in speech, or soft word endings would be cut."""
MAX_DEFERRED_FRAMES = 4

_SEMANTIC_MS = {"high": (300, 2000), "medium": (500, 4000), "auto": (500, 4000), "low": (800, 8000)}
"""For each eagerness, the silence that ends a finished sentence and an unfinished one."""


@dataclass(slots=True)
class _Utterance:
    """The counts for one utterance. Each frame adds to them."""

    id: str
    duration_ms: int
    voiced_ms: int
    silent_ms: int = 0
    """The length of the current pause."""
    interim_requested: bool = False
    interim: str | None = None
    """The transcript as of the current pause, once it has come."""
    interims: int = 0
    value: ValueEnding = "pending"
    """How that transcript leaves the awaited field, if there is one."""
    live: Transcript | None = None
    """The latest from a streaming recogniser. Its words are then the interim transcripts."""
    live_silent_ms: int = 0
    live_voiced_ms: int = 0
    """These two are the counts at which it came."""


class TurnDetector:
    """Holds the utterance in progress, if any, and how much speech and silence it has had.

    Each frame's score moves it on. It reports to the engine as `Sound…` inputs, and tells the
    listener which audio to transcribe through `UtteranceEffect`s.
    """

    def __init__(
        self,
        call: EngineContext,
        report: Callable[[inputs.Input], None],
        collector: Collector,
        *,
        early_start: bool,
    ) -> None:
        self._collector = collector
        self._call, self._report, self._early_start = call, report, early_start
        self._utterance: _Utterance | None = None
        self._lead_frames = self._lead_voiced_ms = 0
        self._audio_ms, self._heard_at = 0, 0.0
        self._scoring = False

    def frames_needed(self, detection: TurnDetection) -> int:
        """Nothing can be decided in fewer frames than this, so the listener may gather them."""
        if self._utterance:
            return 1
        missing = -((self._lead_voiced_ms - detection.speech_duration_ms) // FRAME_MS)
        return min(max(missing, 1), MAX_DEFERRED_FRAMES)

    def is_urgent(self, frames: int) -> bool:
        """Whether so many more frames, if they are silent, will start work on the answer."""
        if (utterance := self._utterance) is None:
            return False
        before, after = utterance.silent_ms, utterance.silent_ms + frames * FRAME_MS
        return before < self._interim_after_ms <= after or after >= self._silence_needed(utterance)

    def audio_arrived(self, arrived: inputs.AudioArrived) -> None:
        self._heard_at, self._scoring = self._call.now, arrived.scoring

    def add_frame(self, activity: inputs.VoiceActivity) -> bool:
        """Says whether the frame changed anything for the rest of the engine. Most do not."""
        self._audio_ms, self._heard_at, self._scoring = activity.at_ms, self._call.now, False
        if (detection := self._call.audio.turn_detection) is None:
            return False
        if (utterance := self._utterance) is None:
            return self._await_speech(activity.score >= detection.threshold, detection)
        utterance.duration_ms += FRAME_MS
        if activity.score >= detection.threshold * HYSTERESIS:
            changed = self._add_speech(utterance)
        else:
            changed = self._add_silence(utterance, detection)
        return changed or self._is_over(utterance) or self._live_interim(utterance) is not None

    def add_interim(self, interim: inputs.InterimTranscript) -> None:
        utterance = self._utterance
        if utterance and utterance.id == interim.id and utterance.interim_requested:
            utterance.interim = interim.text

    def add_live(self, live: inputs.LiveTranscript) -> None:
        if (utterance := self._utterance) and utterance.id == live.id:
            utterance.live = live.so_far
            utterance.live_silent_ms = utterance.silent_ms
            utterance.live_voiced_ms = utterance.voiced_ms

    def _live_interim(self, utterance: _Utterance) -> str | None:
        """Streamed words that should now stand for the pause, in place of any that do."""
        live = utterance.live
        if not (live and utterance.interim_requested) or live.text == utterance.interim:
            return None
        in_pause = utterance.live_voiced_ms == utterance.voiced_ms
        unchanged_ms = utterance.silent_ms - (utterance.live_silent_ms if in_pause else 0)
        settled = in_pause and (live.final or live.likely_final)
        return live.text if settled or unchanged_ms >= LIVE_SETTLED_MS else None

    def advance(self) -> bool:
        if (utterance := self._utterance) is None:
            return False
        if (text := self._live_interim(utterance)) is not None:
            utterance.value = "pending"
            self._report(inputs.InterimTranscript(utterance.id, text))
            return True
        if utterance.interim is not None and utterance.value == "pending":
            awaited = self._collector.awaited_type()
            utterance.value = self._collector.ending_of(utterance.interim) if awaited else "none"
        heard_at = self._call.now if self._scoring else self._heard_at
        stalled_at = heard_at + STALLED_MS + self._silence_needed(utterance)
        if over := self._is_over(utterance) or self._call.reached(stalled_at):
            self.end_utterance()
        return over

    def end_utterance(self) -> None:
        if utterance := self._utterance:
            self._utterance = None
            self._call.effects.append(effects.CloseUtterance(utterance.id, utterance.silent_ms))
            self._report(inputs.SoundEnded(utterance.id, self._audio_ms, utterance.duration_ms))

    def forget(self, sound_id: str | None) -> None:
        """The client has committed or cleared the audio itself."""
        if sound_id is None or (self._utterance and self._utterance.id == sound_id):
            self._utterance, self._lead_frames, self._lead_voiced_ms = None, 0, 0

    def _await_speech(self, voiced: bool, detection: TurnDetection) -> bool:
        self._lead_voiced_ms = voiced_ms = self._lead_voiced_ms + FRAME_MS if voiced else 0
        padded = -(-(detection.prefix_padding_ms + voiced_ms) // FRAME_MS)
        self._lead_frames = frames = min(self._lead_frames + 1, padded)
        if not voiced or voiced_ms < detection.speech_duration_ms:
            return False
        self._lead_frames = self._lead_voiced_ms = 0
        self._utterance = new = _Utterance(self._call.new_id("item"), frames * FRAME_MS, voiced_ms)
        self._call.effects.append(effects.OpenUtterance(new.id, frames))
        self._report(inputs.SoundStarted(new.id, self._audio_ms - new.duration_ms))
        return True

    def _add_speech(self, utterance: _Utterance) -> bool:
        before, utterance.silent_ms = utterance.voiced_ms, 0
        utterance.voiced_ms += FRAME_MS
        if resumed := utterance.interim_requested:
            utterance.interim_requested, utterance.interim, utterance.value = False, None, "pending"
            self._call.effects.append(effects.DiscardInterim(utterance.id))
            self._report(inputs.InterimTranscript(utterance.id, None))
        if sustained := before <= SUSTAINED_MS < utterance.voiced_ms:
            self._report(inputs.SoundSustained(utterance.id))
        return resumed or sustained

    def _add_silence(self, utterance: _Utterance, detection: TurnDetection) -> bool:
        utterance.silent_ms += FRAME_MS
        if utterance.interim_requested or utterance.silent_ms < self._interim_after_ms:
            return False
        early = self._early_start and utterance.interims < MAX_INTERIMS
        needed = detection.type == "semantic_vad" or self._collector.awaited_type()
        if self._call.active.traits.hears or not (early or needed):
            return False
        utterance.interim_requested, utterance.interims = True, utterance.interims + 1
        if not utterance.live:
            self._call.effects.append(effects.TranscribeInterim(utterance.id))
        return True

    @property
    def _interim_after_ms(self) -> int:
        shared = self._call.active.traits.shares_cpu
        return SHARED_CPU_INTERIM_AFTER_MS if shared else INTERIM_AFTER_MS

    def _is_over(self, utterance: _Utterance) -> bool:
        if self._call.audio.turn_detection is None:  # It was turned off, so the client commits.
            return False
        needed = max(self._silence_needed(utterance), 1)
        return utterance.silent_ms >= needed or utterance.duration_ms >= MAX_TURN_MS

    def _silence_needed(self, utterance: _Utterance) -> int:
        if (detection := self._call.audio.turn_detection) is None:
            return 0
        usual, awaited = self._usual_silence(utterance, detection), self._collector.awaited_type()
        if not awaited:
            return usual
        if not utterance.interim_requested:  # With a model that hears, none ever is.
            unread = self._call.active.traits.hears and awaited in DICTATED
            return max(usual, NUMBER_PAUSE_MS) if unread else usual
        if utterance.value == "complete":
            return 0
        if utterance.value in ("pending", "unfinished") or self._ending(utterance) == "unfinished":
            return max(usual, VALUE_PAUSE_MS)
        return max(usual, NUMBER_PAUSE_MS) if utterance.value == "unclear" else usual

    def _usual_silence(self, utterance: _Utterance, detection: TurnDetection) -> int:
        semantic = detection.type == "semantic_vad"
        timed = "silence_duration_ms" in detection.model_fields_set
        least, most = _SEMANTIC_MS[detection.eagerness]
        live = utterance.live
        if live and live.text and live.end_of_turn is not None and (semantic or not timed):
            recent = utterance.voiced_ms - utterance.live_voiced_ms <= END_OF_TURN_SLACK_MS
            return INTERIM_AFTER_MS if live.end_of_turn and recent else most
        if not semantic:
            return detection.silence_duration_ms
        if timed:
            least = detection.silence_duration_ms
        if utterance.interim is None:
            return max(least, most) if utterance.interim_requested else least
        waits = {"finished": 0, "number": NUMBER_PAUSE_MS, "unfinished": most}
        return max(least, waits[self._ending(utterance)])

    def _ending(self, utterance: _Utterance) -> str:
        return ending_of(utterance.interim or "", self._call.language)
