"""Seeded damage to good events and definitions gives refusals, and never a fault."""

import copy
import json
import logging
import random
from importlib.resources import files

import pytest
from ruamel.yaml import YAML

from segue.errors import SegueError
from segue.formats import check_file
from tests.production.sockets import first, opening
from tests.server.client import DATA

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    1e308,
    "",
    " ",
    "\0",
    "{{",
    "agent:",
    "é" * 300,
    "$entrypoint",
]
ODD += [[], {}, [None], [[]], [{}], {"": None}, {"type": None}, {"type": []}, {"$ref": "#"}]
SCRAPS = [*"{}[]:,\"'&*!|>-?#%\\\n\t\0\ufeff", "<<: ", "!!binary ", "\\ud800", "1e999", "---\n"]
DEFINITIONS = [*sorted(DATA.glob("*.yaml")), files("segue") / "examples" / "bank.yaml"]
DEFINITIONS.append(files("segue") / "examples" / "northside" / "agent.yaml")

TOOL = {"type": "function", "name": "f", "parameters": {"type": "object", "properties": {"a": {}}}}
SIDE = {"format": {"type": "audio/pcm", "rate": 24000}}
DETECTION = {"type": "server_vad", "threshold": 0.5, "silence_duration_ms": 500}
HEARING = SIDE | {"turn_detection": DETECTION, "transcription": {"model": "m", "language": "en"}}
OPTIONS = {"instructions": "Be brief.", "tools": [TOOL], "tool_choice": "auto"}
OPTIONS |= {"output_modalities": ["text"], "max_output_tokens": 50}
AUDIO = {"input": HEARING, "output": SIDE | {"voice": "ash", "speed": 1}}
ITEMS = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
    {"type": "message", "role": "user", "content": [{"type": "input_audio", "audio": "AAAA"}]},
    {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}", "id": "i"},
    {"type": "function_call_output", "call_id": "c", "output": "ok"},
]
EVENTS = [
    {"type": "session.update", "session": {"type": "realtime", "audio": AUDIO, **OPTIONS}},
    {"type": "response.create", "response": OPTIONS | {"metadata": {"a": "b"}}, "event_id": "e"},
    {"type": "response.cancel", "response_id": "r"},
    {"type": "input_audio_buffer.append", "audio": "AAAA" * 2000},
    *({"type": f"input_audio_buffer.{verb}"} for verb in ("commit", "clear")),
    {"type": "output_audio_buffer.clear"},
    *({"type": "conversation.item.create", "item": i, "previous_item_id": "root"} for i in ITEMS),
    *({"type": f"conversation.item.{verb}", "item_id": "i"} for verb in ("retrieve", "delete")),
    {"type": "conversation.item.truncate", "item_id": "i", "content_index": 0, "audio_end_ms": 1},
]


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def reshaped(data, chance):
    data = copy.deepcopy(data)
    for _ in range(chance.randint(1, 2)):
        if found := list(slots(data)):
            (owner, key), (other, its) = chance.choice(found), chance.choice(found)
            if chance.random() < 0.2:
                del owner[key]
            else:
                owner[key] = copy.deepcopy(
                    other[its] if chance.random() < 0.3 else chance.choice(ODD)
                )
    return json.dumps(data)


def scratched(text, chance):
    at = chance.randrange(len(text))
    return text[:at] + chance.choice(SCRAPS) + text[at + chance.choice([0, 1, 20]) :]


@pytest.mark.parametrize("source", DEFINITIONS, ids=lambda path: path.name)
def test_damaged_definitions(source, tmp_path, rounds=30):
    chance, text = random.Random(source.name), source.read_text()
    data, path, refused = YAML(typ="safe").load(text), tmp_path / "agent.yaml", []
    for number in range(rounds):
        path.write_text(reshaped(data, chance) if number % 4 else scratched(text, chance))
        try:
            check_file(path).valid()
        except SegueError as error:
            refused.append(str(error))
    assert refused
    assert all(message.startswith(str(path)) for message in refused)


async def test_damaged_events(serve, caplog, rounds=1500):
    server, chance = await serve({"instructions": "Help."}), random.Random(1)
    async with opening(server.url, max_queue=None) as call:
        for number in range(rounds):
            event = chance.choice(EVENTS)
            whole = json.dumps(event)
            await call.send(reshaped(event, chance) if number % 4 else scratched(whole, chance))
        await call.send('{"type": "last", "event_id": "last"}')
        while (error := (await first(call, "error"))["error"])["event_id"] != "last":
            assert error["type"] == "invalid_request_error"
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
