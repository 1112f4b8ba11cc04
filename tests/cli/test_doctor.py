"""`segue doctor`, against stand-ins that work and that fail in each way."""

import asyncio
import re
import socket
import sys
import types
from pathlib import Path

import pytest

from segue.agent.model import Agent
from segue.doctor.examination import examine
from segue.doctor.speech import SENTENCE
from segue.doctor.wording import lines_of
from segue.providers import Finish
from segue.settings import Settings
from tests.cli.helpers import on, segue
from tests.providers.fake_service import STALL, Answer, FakeService, calls, fails, hears, says, tone
from tests.providers.fake_upstream import FakeUpstream, Reply

SECRET = "sk-very-secret-key"


def capable(request):
    tools = [tool["function"]["name"] for tool in request.body.get("tools", ())]
    last = request.body["messages"][-1]
    if not tools or last["role"] == "tool":
        return says("Certainly.")
    return (
        calls(tools[-1], id="call_2")
        if "bill" in last["content"]
        else calls(tools[0], {"number": "4711"})
    )


def working(fake):
    fake.defaults |= {"chat": capable, "transcriptions": lambda _: hears(SENTENCE)}
    return fake


@pytest.fixture
def doctor(fake, tmp_path):
    working(fake)

    async def run(*agents, **changes):
        service = {"url": fake.url, "model": "m", "key": SECRET, "timeout_s": 60}
        roles = {role: service | changes.pop(role, {}) for role in ("llm", "stt", "tts")}
        report = await examine(Settings(**roles, **changes, models_dir=tmp_path / "m"), agents)
        text = "\n".join(line for line, _ in lines_of(report))
        assert SECRET not in text
        assert ("FAIL" in text) == any(subject.failed for subject in report.subjects)
        return text

    return run


def steps(text, mark):
    return re.findall(rf"^  {mark} +(\w+(?: \w+)?)  ", text, re.MULTILINE)


async def test_the_command_passes_and_fails(fake):
    patient = {f"SEGUE_{role}_TIMEOUT_S": "60" for role in ("LLM", "STT", "TTS")}
    code, output = await segue("doctor", **on(working(fake)), **patient)
    expected = ["reply", "tool call", "tool result", "handoff", "transcribe", "speak"]
    assert (code, steps(output, "ok"), output.count(" ms\n")) == (0, expected, 6)
    fake.defaults["chat"] = lambda _: fails(401, f"Incorrect key {SECRET}")
    Path("a.yaml").write_text("channel: text\ninstructions: Help.")
    code, output = await segue("doctor", "a.yaml", **on(fake), **patient, SEGUE_LLM_KEY=SECRET)
    assert (code, steps(output, "FAIL"), steps(output, "ok")) == (1, ["reply"], [])
    assert "Correct llm.key (SEGUE_LLM_KEY)." in output and SECRET not in output


def with_tools(answer):
    return lambda request: answer if request.body.get("tools") else capable(request)


def after_tool(answer):
    return lambda r: answer if r.body["messages"][-1]["role"] == "tool" else capable(r)


def never_hands_off(request):
    return says("Which?") if "bill" in request.body["messages"][-1]["content"] else capable(request)


HTML = Answer([b"<html>"], content_type="text/html")


@pytest.mark.parametrize(
    ("kind", "answer", "step", "advice"),
    [
        ("chat", fails(404, "The model `m` does not exist."), "reply", "models in llm.model"),
        ("chat", fails(404, "Not Found"), "reply", "Check llm.url"),
        ("chat", HTML, "reply", "Check llm.url"),
        ("chat", fails(429, "You exceeded your current quota."), "reply", "Add credit"),
        ("chat", fails(503, f"Overloaded for {SECRET}"), "reply", "llm.fallback"),
        (
            "chat",
            fails(400, "This model takes no 'logit_bias': unknown parameter"),
            "reply",
            "llm.options",
        ),
        ("chat", says("Okay."), "tool call", "llm.picks_routes"),
        ("chat", with_tools(fails(400, "m does not support tools")), "tool call", "calls tools"),
        ("chat", after_tool(fails(400, "Bad role order.")), "tool result", "llm.options"),
        ("chat", after_tool(says("")), "tool result", "reasoning_effort"),
        ("chat", never_hands_off, "handoff", "llm.picks_routes"),
        ("speech", fails(400, "Invalid voice 'alloy' for this model."), "speak", "tts.voices"),
        ("speech", fails(404, "The model `m` does not exist."), "speak", "tts.model"),
        ("speech", Answer([bytes(9600)], content_type="audio/pcm"), "speak", "tts.voices"),
        ("speech", Answer([b"ID3\4abcd"], content_type="audio/mpeg"), "speak", "16-bit PCM"),
        ("transcriptions", fails(403), "transcribe", "stt.key"),
        ("transcriptions", HTML, "transcribe", "stt.url"),
        ("transcriptions", hears("Thank you."), "transcribe", "tts.sample_rate"),
    ],
)
async def test_each_fault_names_its_setting(doctor, fake, kind, answer, step, advice):
    fake.defaults[kind] = answer if callable(answer) else lambda _: answer
    text = await doctor()
    assert steps(text, "FAIL") == [step] and advice in text


async def test_a_closed_port_and_a_stall(doctor, fake):
    fake.defaults["speech"] = lambda _: Answer([STALL], content_type="audio/pcm")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://user:{SECRET}@127.0.0.1:{unused.getsockname()[1]}/v1"
        text = await doctor(llm={"url": url, "key": None}, tts={"timeout_s": 0.2})
    assert "that the service is running" in text and "raise tts.timeout_s" in text
    assert steps(text, "warn") == ["transcribe"]


async def test_hosted_checks_run_at_once(doctor, fake):
    spoken, asked = asyncio.Event(), asyncio.Event()

    def after(own, other, answer):
        own.set()
        return Answer([other, *answer.parts], content_type=answer.content_type)

    fake.defaults["chat"] = lambda request: after(asked, spoken, capable(request))
    fake.defaults["speech"] = lambda _: after(spoken, asked, tone())
    assert (await doctor()).endswith("3 working, 0 failed")


async def test_a_fallback_is_tried_and_hides_no_failure(doctor, fake):
    fake.defaults["chat"] = lambda _: fails(500)
    async with FakeService() as backup:
        providers = {"backup": {"url": working(backup).url, "model": "b"}}
        text = await doctor(llm={"fallback": ["backup"]}, providers=providers)
    first, second = text.split("chat [providers.backup]")
    assert steps(first, "FAIL") == ["reply"] and "handoff" in steps(second, "ok")


async def test_an_agents_own_models_and_voices_are_tried(doctor, fake):
    def hear(request):
        return hears(SENTENCE if len(request.body["file"]) < 40_000 else "Mumble.")

    fake.defaults["speech"] = lambda request: tone(1 if request.body["voice"] == "slow" else 0.3)
    fake.defaults["transcriptions"] = hear
    fake.defaults["chat"] = lambda r: (
        capable(r) if r.body["model"] == "m" else fails(404, "No model.")
    )
    stages = {"a": {"temperature": 0.3}, "b": {"model": "typo", "voice": "slow"}}
    agent = Agent(name="a", voice="fine", model="gpt_4o_mini", stages=stages)
    text = await doctor(agent, providers={"unused": {"url": fake.url}})
    assert steps(text, "FAIL") == ["reply", "speak"] and "unused" not in text
    assert "[aliases.models]" in text and "'Mumble.'" in text and "'gpt_4o_mini'" in text
    assert {r.body.get("temperature") for r in fake.requests if r.body["model"] == "m"} == {
        0.3,
        None,
    }


async def test_a_named_providers_role_is_worked_out(doctor, fake, monkeypatch):
    class OnlyChats:
        async def generate(self, view):
            yield "Hello."
            yield Finish()

    monkeypatch.setitem(sys.modules, "own", types.SimpleNamespace(make=OnlyChats))
    providers = {
        "ears": {"url": fake.url, "model": "whisper-large"},
        "mouth": {"url": fake.url, "voices": ["v"]},
        "own": {"factory": "own:make", "picks_routes": False},
    }
    text = await doctor(providers=providers)
    roles = re.findall(r"^(\w+) \[providers\.(\w+)", text, re.MULTILINE)
    assert roles == [("chat", "own"), ("transcription", "ears"), ("speech", "mouth")]
    assert text.endswith("6 working, 0 failed") and steps(text, "warn") == ["tool call"]


async def test_a_missing_plugin_names_its_package(doctor):
    text = await doctor(stt={"url": None, "plugin": "no_such_vendor"})
    assert steps(text, "FAIL") == ["load"] and "livekit-plugins-no-such-vendor" in text


async def test_nothing_is_downloaded_unasked(tmp_path):
    report = await examine(Settings(models_dir=tmp_path / "m"), [])
    text = "\n".join(line for line, _ in lines_of(report))
    assert text.count("--embedded fetches") == 3 and not (tmp_path / "m").exists()


async def test_a_refused_voice_and_a_shutdown_date_are_warnings(doctor, fake):
    fake.speech.append(fails(400, "No such voice."))
    text = await doctor(Agent(name="a", voice="en_US-john-medium"), llm={"model": "gpt-4.1"})
    assert "onyx speaks in its place" in text and "2027-01-14" in text and "FAIL" not in text


class Scripted(list):
    """Answers by what the upstream was last asked, since the checks run in no fixed order."""

    def __init__(self, upstream):
        super().__init__([None])
        self._upstream = upstream

    def popleft(self):
        asked = self._upstream.asked[-1]
        role, words = asked.history[-1]
        if not asked.tools or role == "output":
            return Reply("Certainly.")
        return Reply(call=asked.tools[-1 if "bill" in words else 0], arguments='{"number": "1"}')


@pytest.mark.parametrize(
    ("changes", "transcript", "failed", "advice"),
    [
        ({}, SENTENCE, [], "0 failed"),
        ({}, None, ["transcribe"], "realtime.transcriber"),
        ({"key": SECRET}, SENTENCE, ["reply"], "realtime.key"),
        ({"model": "typo"}, SENTENCE, ["reply"], "realtime.model"),
        ({"voices": ["nova"]}, SENTENCE, ["speak"], "realtime.voices"),
    ],
)
async def test_speech_to_speech(doctor, changes, transcript, failed, advice):
    async with FakeUpstream(models=("gpt-realtime",)) as upstream:
        upstream.replies = Scripted(upstream)
        upstream.transcripts.append(transcript)
        realtime = upstream.settings | {"timeout_s": 60} | changes
        text = await doctor(Agent(name="a", pipeline="realtime"), realtime=realtime)
    assert steps(text, "FAIL") == failed and advice in text
    assert failed or len(steps(text, "ok")) == 6
