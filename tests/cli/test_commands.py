import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

from segue.audio.pcm import Pcm
from segue.providers import Hints
from segue.providers.catalog import Catalog
from segue.providers.local.sources import STARTERS
from segue.settings import Settings
from segue.testing.connection import dial
from tests.cli.helpers import on, segue, start
from tests.providers.fake_service import calls, says
from tests.server.client import DATA


async def test_init_writes_a_valid_file_and_never_overwrites(tmp_path):
    assert (await segue("init"))[0] == 0
    code, output = await segue("check", "agent.yaml")
    assert code == 0
    assert output.startswith("agent.yaml: ok (native agent 'clinic': 3 stages, 1 route)\n")
    assert "one big prompt" in output
    assert (await segue("check", "--graph", "agent.yaml"))[1].startswith("flowchart LR\n")
    (tmp_path / "agent.yaml").write_text("stages: {a: {voise: x}}")
    assert (await segue("init"))[0] == 1
    status, output = await segue("check", "agent.yaml")
    assert (status, output.split(": ")[:2]) == (1, ["agent.yaml:1", "error"])


async def test_chat_loads_no_speech_model(fake, tmp_path):
    fake.chat += [calls("handoff", {"route": "to_repairs"}), says("What [bold]broke?")]
    models = {"SEGUE_MODELS_DIR": str(tmp_path / "models")}
    _, output = await segue(
        "chat", DATA / "garage.foundry.yaml", typed="Brakes.\n", **on(fake, "LLM"), **models
    )
    assert "$entrypoint -> repairs" in output
    assert "starter model" not in output
    assert "repairs  What [bold]broke?" in output
    assert not [path for path in tmp_path.rglob("*") if re.search("whisper|piper", path.name)]


@pytest.mark.models
async def test_chat_shows_its_progress_and_says_once_that_the_starter_answers(tmp_path):
    (tmp_path / "agent.yaml").write_text("name: desk\ninstructions: Be brief.\n")
    small = {"SEGUE_LLM_MODEL": STARTERS[2], "SEGUE_LLM_THREADS": "1"}
    _, output = await segue("chat", "agent.yaml", typed="Hello.\n", **small)
    assert re.search(r"the chat model .*135M(.|\n)*Reading the prompt of desk", output), output
    assert output.count("starter model") == 1 and "\x1b" not in output


async def test_talk_plays_recordings_and_saves_both_sides(fake):
    arguments = ("talk", DATA / "garage.foundry.yaml", "--phone", "--wav", DATA / "speech.wav")
    _, output = await segue(*arguments, "--save", "call.wav", **on(fake))
    assert re.search(r"caller  Hello\.\n +wait .*\n +\$entrypoint  Okay\.", output), output
    assert np.abs(soundfile.read("call.wav")[0]).max(axis=0).min() > 0.1


async def test_serve_shows_a_new_key_once_and_keeps_it(fake):
    shown = []
    for _ in range(2):
        server = await start("serve", DATA / "garage.foundry.yaml", "--port", 0, **on(fake))
        try:
            output = (await server.stdout.readuntil(b"Ready.")).decode()
            shown += re.findall(r"once\): (\S+)", output)
            async with dial(
                re.search(r"http://[\d.:]+", output)[0], shown[0], "garage.foundry"
            ) as call:
                assert "session.created" in await call.socket.recv()
        finally:
            server.terminate()
            assert await server.wait() == 0
    assert len(shown) == 1


@pytest.mark.parametrize(
    ("toml", "cause"),
    [("prot = 1", "setting prot: unknown key"), ("port = ", "segue.toml: Invalid")],
)
async def test_bad_settings_name_the_cause(tmp_path, toml, cause):
    (tmp_path / "segue.toml").write_text(toml)
    status, output = await segue("serve")
    assert (status, cause in output) == (1, True)


@pytest.mark.models
async def test_the_demo_books_a_visit_and_can_be_understood():
    status, output = await segue("demo")
    assert status == 0
    assert re.findall(r"handoff  (\w+ -> \w+)", output) == [
        "reception -> appointments",
        "appointments -> goodbye",
    ]
    (request,) = json.loads(Path("segue-demo.json").read_text())
    assert (request["body"]["name"], request["body"]["time"]) == ("Peter Johnson", "15:30")
    samples, rate = soundfile.read(Path("segue-demo.wav"), dtype="int16")
    catalog = Catalog(Settings())
    try:
        stream = catalog.for_call(lambda *_: None).listen(Hints())
        stream.push(Pcm(np.ascontiguousarray(samples[:, 1]), rate).at(16000).samples)
        heard = set(re.findall(r"[a-z]+", (await stream.transcript()).lower()))
    finally:
        await catalog.aclose()
    lines = re.findall(r"^ *(?:reception|appointments|goodbye)  (.*)", output, re.MULTILINE)
    said = re.findall(r"[a-z]+", " ".join(lines).lower())
    assert sum(word in heard for word in said) > 0.75 * len(said)
