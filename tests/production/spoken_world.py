"""Stand-ins for callers who speak, to an agent with a delegate, fields and a private stage.

Each utterance is real speech with a tone mixed in, by whose pitch the stand-in recogniser knows
its words. Private speech has one more tone, which can be looked for in a recording.
"""

import io
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from segue.agent.tools import DELEGATE_TOOL
from segue.call.prompt.view import INSTRUCTIONS
from tests.production.rig import World
from tests.providers.fake_service import Answer, calls, hears, says
from tests.server.client import SPEECH
from tests.server.phone.receiver import SECRET

PUBLIC, PRIVATE = "openword", "hushword"
PUBLIC_HZ, PRIVATE_HZ = 2100, 2300
"""The tones that mark each kind of speech, the agent's included."""
LOWEST_HZ, STEP_HZ, PITCHES = 2500, 8, 128
RATE, TONE_LEVEL = 8000, 1500
STAGES = ("desk", "form", "vault")
_TURN = re.compile(rf"\b(chat|pay|job|go) ((?:{PUBLIC}|{PRIVATE})\w+) ?(\w*)|Yes\.|\d{{6}}")


def sine(hz, count, rate=RATE):
    return TONE_LEVEL * np.sin(2 * np.pi * hz * np.arange(count) / rate)


def level(samples, rate, pitches):
    """How loud each pitch is."""
    spectrum = np.abs(np.fft.rfft(samples, 4 * rate)) * 2 / max(len(samples), 1)
    return spectrum[4 * np.asarray(pitches)]


class SpokenWorld(World):
    """The model does as a turn says: `chat`, `pay`, `job` or `go`, each with its reference."""

    files = ("clerk.json", "desk.json")

    def __init__(self):
        super().__init__(payment_s=0.6)
        self.sent_on = {"traces": Counter(), "hook": Counter(), "other stages": Counter()}
        self._speech, self._words, self._said = SPEECH.at(RATE).samples[: RATE * 3 // 2], {}, 0
        self.defaults |= {"transcriptions": self._hear, "speech": self._speak}
        self.defaults |= {"traces": self._receive, "hook": self._receive}

    def utterance(self, words):
        self._said += 1
        pitch = LOWEST_HZ + STEP_HZ * (self._said % PITCHES)
        self._words[pitch], count = words, len(self._speech)
        mark = sine(PRIVATE_HZ if PRIVATE in words else PUBLIC_HZ, count)
        return (0.8 * self._speech + sine(pitch, count) + mark).astype(np.int16)

    def agent(self):
        agent, code = super().agent(), {"type": "digits", "length": 6, "ask": "Your code?"}
        send = {"http": {"url": f"{self.url}/pay", "body": {"ref": "{{collected.code}}"}}}
        own = {
            "desk": {"tools": ["pay"], "delegates": {"clerk": {"when": "A job is given."}}},
            "vault": {"tools": ["pay"], "private": True},
            "form": {
                "collect": {"code": code},
                "confirm": "That is {{collected.code}}. Right?",
                "hooks": {"on_collected": [send, {"handoff": "desk"}]},
            },
        }
        routes = [{"to": to, "when": f"Go {to}.", "announce": "One second."} for to in STAGES]
        stages = {name: {"instructions": f"You are at <{name}>.", **own[name]} for name in STAGES}
        return agent | {"stages": stages, "routes": routes, "recording": True}

    def variables(self, folder):
        clerk = {"name": "clerk", "channel": "text", "instructions": "You are at <clerk>."}
        clerk["tools"] = self.agent()["tools"]
        (Path(folder) / "clerk.json").write_text(json.dumps(clerk))
        return super().variables(folder) | {
            "SEGUE_PREDICT": "1",
            "SEGUE_TRACES_URL": f"{self.url}/traces",
            "SEGUE_TRACES_CONTENT": "1",
            "SEGUE_WEBHOOKS_URL": f"{self.url}/hook",
            "SEGUE_WEBHOOKS_SECRET": SECRET,
            "OTEL_BSP_SCHEDULE_DELAY": "200",  # A worker here lives for only a few seconds.
        }

    def marks(self, folders, output):
        """For each place, how often the public mark and the private one are found there."""
        found = {place: Counter(counts) for place, counts in self.sent_on.items()}
        found |= {"files": Counter(), "recordings": Counter(), "log": _count(output.encode())}
        for path in (path for each in folders for path in Path(each).rglob("*") if path.is_file()):
            if path.suffix == ".wav":
                found["recordings"] += _tones(path)
            else:
                found["files"] += _count(path.read_bytes())
        return found

    def _hear(self, request):
        samples, rate = soundfile.read(io.BytesIO(request.body["file"]), dtype="int16")
        pitches = list(self._words)
        levels = level(samples, rate, pitches)
        return hears(self._words[pitches[levels.argmax()]] if levels.max() > 200 else "")

    def _speak(self, request):
        pitch = PRIVATE_HZ if PRIVATE in request.body["input"] else 220
        return Answer([sine(pitch, 9600, 24000).astype("<i2").tobytes()], content_type="audio/pcm")

    def _receive(self, request):
        self.sent_on[request.path.rpartition("/")[2]] += _count(repr(request.body).encode())
        return Answer([b""], content_type="application/json")

    def _think(self, request):
        messages = request.body["messages"]
        text = json.dumps(messages)
        if "You are at <vault>" not in text:
            self.sent_on["other stages"] += _count(text.encode())
        if INSTRUCTIONS in text:
            return says(f"A summary of {PUBLIC}." if PUBLIC in text else "A summary.")
        stage = re.search(r"You are at <(\w+)>", text)[1]
        turns = [
            (at, found)
            for at, each in enumerate(messages)
            if each["role"] == "user" and (found := _TURN.findall(each["content"]))
        ]
        at, [*_, (verb, ref, target)] = turns[-1] if turns else (0, [("", "", "")])
        if not verb:
            return says("Okay.")
        results = [each["content"] for each in messages[at:] if each["role"] == "tool"]
        # A model that is told of an unknown outcome tries again, as the worst ones do.
        again = not results or (len(results) < 3 and "unknown" in json.dumps(messages[-1]))
        id = f"call_{ref[-8:]}_{len(results)}"
        if verb == "pay" and again:
            return calls("pay", {"ref": ref}, id)
        if verb == "job" and again:
            return calls(DELEGATE_TOOL, {"subagent_name": "clerk", "query": f"pay {ref}"}, id)
        if verb == "go" and stage != target and len(results) < 3:
            return calls(f"handoff_to_{target}", id=id)
        return says(f"Here {stage} answers {ref}.")


def _count(data):
    return Counter({word: data.count(word.encode()) for word in (PUBLIC, PRIVATE)})


def _tones(path):
    """How many tenths of a second have each mark. The speech itself is far quieter there."""
    audio, rate = soundfile.read(path, dtype="int16")
    size, found = rate // 10, Counter()
    frames = audio[: len(audio) // size * size].T.reshape(-1, size)
    for word, pitch in ((PUBLIC, PUBLIC_HZ), (PRIVATE, PRIVATE_HZ)):
        wave = np.exp(-2j * np.pi * pitch * np.arange(size) / rate)
        found[word] = int((np.abs(frames @ wave) * 2 / size > TONE_LEVEL / 2).sum())
    return found
