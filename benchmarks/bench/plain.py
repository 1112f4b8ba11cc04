"""The embedded models run one after another, with each library's default settings.

`python -m bench.plain FILE` writes each turn's times to that file. It is a process of its own,
since llama.cpp's server cannot be stopped.

A turn is 500 ms of silence, faster-whisper, llama.cpp's whole answer with its prompt cache, and
then Piper's first sentence. Only the language, the temperature and the cap on tokens are set.
"""

import json
import os
import sys
import time
from pathlib import Path

import openai
import xllamacpp
from faster_whisper import WhisperModel
from piper import PiperVoice

from bench.recordings import model_path, recording
from bench.script import SILENCE_MS, read
from segue.agent.model import Agent


class Plain:
    def __init__(self) -> None:
        self._whisper = WhisperModel(str(model_path("stt")), device="cpu")
        self._piper = PiperVoice.load(model_path("tts"))
        params = xllamacpp.CommonParams()
        params.model.path = str(model_path("llm"))
        params.hostnames, params.port = ["127.0.0.1"], 0
        self._server = xllamacpp.Server(params)
        self._client = openai.OpenAI(
            base_url=f"{self._server.listening_address}/v1",
            api_key="none",
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )

    def turn(self, messages: list[dict[str, str]], say: str, longest: int | None) -> dict:
        audio = (recording(say) / 32768).astype("float32")
        began = time.monotonic()
        segments, _ = self._whisper.transcribe(audio, language="en")
        messages.append({"role": "user", "content": "".join(s.text for s in segments).strip()})
        heard = time.monotonic()
        # The length limit and the temperature are Segue's, so that the answers are alike.
        reply = self._client.chat.completions.create(
            model="", messages=messages, max_tokens=longest, temperature=0.3
        )
        messages.append({"role": "assistant", "content": reply.choices[0].message.content})
        written = time.monotonic()
        next(iter(self._piper.synthesize(messages[-1]["content"])))
        spoken = time.monotonic()
        steps = {"stt": heard - began, "llm": written - heard, "tts": spoken - written}
        steps = {name: seconds * 1000 for name, seconds in steps.items()}
        return {"say": say, "ms": SILENCE_MS + sum(steps.values()), **steps}


def main() -> None:
    plain, turns = Plain(), []
    for flow in read("embedded.yaml").values():
        agent = Agent.model_validate(flow["agent"])
        stage = agent.stage(agent.entry)
        prompt = {"role": "system", "content": stage.instructions}
        plain.turn([prompt], flow["lines"][-1], 1)  # As in Segue, the prompt is read beforehand.
        messages = [prompt]
        turns += [plain.turn(messages, say, stage.max_output_tokens) for say in flow["lines"][:-1]]
    Path(sys.argv[1]).write_text(json.dumps(turns))
    os._exit(0)


if __name__ == "__main__":
    main()
