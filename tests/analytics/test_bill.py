"""Bills, checked against what the provider was really sent."""

import asyncio
import io
import wave
from collections import Counter, defaultdict

import pytest

from segue.analytics.bill import bill_for
from segue.analytics.usage import UseKey
from segue.errors import SegueError
from segue.server.calls.shared_services import SharedServices
from segue.settings import Settings, load_settings
from tests.analytics.shop import get
from tests.call.test_delegate_call import CLERK, DESK
from tests.providers.fake_service import DONE, STALL, Answer, calls, delta, fails, says, usage
from tests.server.test_prediction import AGENT

TEXT = {"channel": "text"}
# One for each token, second and character, so that a cost can be read as a count.
EACH = {"input": 1e6, "output": 1e6, "per_minute": 60, "per_million_characters": 1e6}


@pytest.fixture
def priced(serve, fake, monkeypatch):
    monkeypatch.setattr(SharedServices, "short_of_cpu", False)

    def start(*agents, **settings):
        service = {"url": fake.url, "model": "m", "prices": EACH}
        return serve(*agents, **dict.fromkeys(("llm", "stt", "tts"), service) | settings)

    return start


async def finish(server, call):
    return await get(server, f"/v1/calls/{await server.hang_up(call)}")


async def one_turn(server, words="Hello."):
    call = await server.call()
    await call.write(words)
    await call.answer()
    return await finish(server, call)


def sent(fake, path):
    return [request.body for request in fake.requests if request.path.endswith(path)]


def seconds(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return file.getnframes() / file.getframerate()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_a_private_spoken_turn_is_billed_for_all_that_was_sent(priced, fake):
    server = await priced({"stages": {"vault": {"private": True}}})
    fake.defaults["chat"] = lambda _: says("Your code is safe.")
    call = await server.call()
    for turn in (1, 2):
        # A pause that is too short to end the turn has it transcribed early, and then again.
        before = len(sent(fake, "speech"))
        await call.speak(silence_s=0.3)
        await until(lambda: len(sent(fake, "speech")) > before)  # noqa: B023
        await call.speak()
        await call.answer()
        assert len(sent(fake, "transcriptions")) >= 2 * turn
    detail = await finish(server, call)
    bill = detail["bill"]
    heard = sum(seconds(body["file"]) for body in sent(fake, "transcriptions"))
    # A request can be cancelled on its way, and is then counted though it never arrived.
    assert heard - 0.01 <= bill["transcription"]["amount"] <= heard * 2
    assert bill["speech"]["amount"] == sum(len(body["input"]) for body in sent(fake, "speech"))
    assert bill["wasted"]["amount"] >= 2 * (15 + len("Your code is safe."))
    parts = (bill[part]["amount"] for part in ("chat", "transcription", "speech"))
    assert bill["total"] == {"amount": pytest.approx(sum(parts)), "unpriced": False}
    assert [entry["kind"] for entry in detail["log"]].count("AudioTranscribed") == 2
    assert "safe" not in repr(detail)


async def test_each_model_has_its_price_and_a_fallback_is_billed_as_itself(
    priced, fake, database_url
):
    small = {"input": 2, "cached_input": 0.5, "output": 8}
    llm = {"url": fake.url, "model": "m", "fallback": ["spare"]}
    llm["prices"] = {"input": 900, "output": 900, "models": {"m": small}}
    spare = {"url": fake.url, "model": "big", "prices": {"input": 10}}
    server = await priced(TEXT, llm=llm, providers={"spare": spare}, database_url=database_url)
    fake.chat.append(Answer([delta(content="Hi."), delta("stop"), usage(1000, 50, 600), DONE]))
    cost = pytest.approx((400 * 2 + 600 * 0.5 + 50 * 8) / 1e6)
    assert (await one_turn(server))["bill"]["total"] == {"amount": cost, "unpriced": False}

    fake.chat.append(fails(400))
    (line,) = (await one_turn(server))["bill"]["lines"]
    assert (line["provider"], line["model"]) == ("spare", "big")
    assert (line["cost"], line["missing"]) == (None, ["output"])

    bill = (await get(server, "/v1/analytics/funnel", agent="desk"))["bill"]
    assert bill["total"] == bill["chat"] == {"amount": cost, "unpriced": True}
    assert bill["per_call"]["amount"] * 2 == cost
    assert bill["lines"][1] == line and not bill["speech"]["unpriced"]
    assert (await get(server, "/v1/analytics/funnel", end="2001-01-01"))["bill"]["lines"] == []


@pytest.mark.parametrize("ending", [[STALL], [delta("stop"), DONE]], ids=["cut", "no usage"])
async def test_tokens_that_were_not_reported_are_estimated(priced, fake, ending):
    server = await priced(TEXT | {"instructions": "Be brief. " * 100})
    fake.chat.append(Answer([delta(content="Well now. " * 8), *ending]))
    call = await server.call()
    await call.write("Hello.")
    await call.until("response.output_text.delta" if STALL in ending else "response.done")
    bill = (await finish(server, call))["bill"]
    assert bill["estimated"] == bill["total"] and 250 < bill["total"]["amount"] < 500


async def test_a_refused_request_and_a_line_from_the_cache_cost_nothing(priced, fake):
    server = await priced({})
    fake.defaults["chat"] = lambda _: fails(400)
    assert (await one_turn(server))["bill"]["lines"] == []
    assert not sent(fake, "speech")


async def test_a_voice_that_fails_is_not_billed(priced, fake):
    spare = {"url": fake.url, "model": "other", "prices": EACH}
    tts = spare | {"model": "m", "fallback": ["spare"]}
    server = await priced({}, tts=tts, providers={"spare": spare})
    fake.speech.append(fails(400))
    _, line = (await one_turn(server))["bill"]["lines"]
    assert (line["provider"], line["model"], line["cost"]) == ("spare", "other", len("Okay."))


async def test_cancelled_guesses_are_wasted_and_the_right_one_hides_the_handoff(priced, fake):
    server, drafted = await priced(AGENT | TEXT), asyncio.Event()

    def model(request):
        if "tools" in request.body:
            return Answer([drafted, 0.02, *calls("handoff_to_refund").parts])
        if len(sent(fake, "completions")) == 4:
            drafted.set()
        right = request.body["messages"][0]["content"].startswith("refund")
        return Answer([drafted, 0.3, *says("Here.").parts] if right else [STALL])

    fake.defaults["chat"] = model
    detail = await one_turn(server, "The box is soaked.")
    wasted = [entry["fields"] for entry in detail["log"] if entry["kind"] == "DraftWasted"]
    tokens = sum(each["usage"]["input_tokens"] for each in wasted)
    assert len(wasted) == 2 and tokens > 0
    for shown in (detail, await get(server, "/v1/analytics/funnel")):
        amounts = [shown["bill"][part]["amount"] for part in ("wasted", "estimated", "total")]
        assert amounts == [tokens, tokens, tokens + 30]
        assert shown["handoffs"] == {"hidden": 1, "waited": 0, "direct": 0, "hidden_share": 1}


@pytest.mark.parametrize(
    ("route", "target", "counted"),
    [
        ({}, {}, "waited"),
        ({}, {"greeting": "Billing here."}, "hidden"),
        ({"delay_ms": 1000}, {}, "hidden"),
        ({"context": "summary"}, {"greeting": "Billing here."}, "waited"),
    ],
)
async def test_a_handoff_with_no_guess(priced, fake, route, target, counted):
    routes = [{"to": "billing", "when": "A bill.", **route}]
    agent = {"handoff_tool": "single", "stages": {"front": {"routes": routes}, "billing": target}}
    server = await priced(agent | TEXT, predict=False)
    fake.chat.extend([calls("handoff", {"route": "billing"}), Answer([0.02, *says("Yes.").parts])])
    detail = await one_turn(server)
    assert detail["handoffs"][counted] == 1
    assert detail["handoffs"]["hidden_share"] == (counted == "hidden")
    assert detail["bill"]["total"]["amount"] == 15 * len(sent(fake, "completions"))


async def test_a_rules_handoff_is_left_out_of_the_share(priced, fake):
    tools = {"pay": {"steps": [{"handoff": "billing"}]}}
    stages = {"front": {"tools": ["pay"]}, "billing": {}}
    server = await priced(TEXT | {"tools": tools, "stages": stages}, predict=False)
    fake.chat.append(calls("pay"))
    handoffs = (await one_turn(server))["handoffs"]
    assert handoffs == {"hidden": 0, "waited": 0, "direct": 1, "hidden_share": None}
    assert (await get(server, "/v1/analytics/funnel"))["handoffs"] == handoffs


async def test_a_delegate_is_billed_to_the_call_that_asked(priced, fake):
    server = await priced(DESK, CLERK | {"model": "clerical"})
    fake.chat.append(calls("forward_to_subagent", {"subagent_name": "clerk", "query": "Check."}))
    call = await server.call()
    await call.write("Please.")
    await call.until("session.subagent.completed")
    line = (await finish(server, call))["bill"]["lines"][0]
    assert (line["model"], line["cost"]) == ("clerical", 15)


def test_an_embedded_model_is_free_and_a_removed_provider_is_unpriced():
    used = defaultdict(Counter)
    used[UseKey("llm", "local", "starter", False, False)].update(input=500)
    used[UseKey("tts", "gone", "v", False, False)].update(characters=9)
    bill = bill_for(used, Settings(llm={"prices": EACH}))
    assert [line.cost for line in bill.lines] == [0, None]
    assert (bill.chat.unpriced, bill.speech.unpriced) == (False, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("input = -1", "input: Input should be greater than or equal to 0"),
        ("input = nan", "input: Input should be a finite number"),
        ("output = inf", "output: Input should be a finite number"),
        ("output = true", "output: Input should be a valid number"),
        ("models.m.inptu = 1", "models.m.inptu: unknown key"),
    ],
)
def test_a_bad_price_is_refused_by_name(tmp_path, line, message):
    (tmp_path / "segue.toml").write_text(f"[llm.prices]\n{line}")
    with pytest.raises(SegueError, match=f"setting llm.prices.{message}"):
        load_settings()


def test_prices_can_come_from_a_variable(monkeypatch):
    monkeypatch.setenv("SEGUE_STT_PRICES", '{"per_minute": 0.006}')
    assert load_settings().stt.prices.per_minute == 0.006
