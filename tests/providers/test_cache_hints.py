import pytest

from segue.providers import Message, View
from tests.providers.fake_service import fails

OPENAI = {"prompt_cache_breakpoint": {"mode": "explicit"}}
CLAUDE = {"cache_control": {"type": "ephemeral"}}


def view(name="Al", rules="Rules."):
    written = f"{rules} Greet {name}."
    hello = (Message("user", "Hi"),)
    return View(f"{written}\n\nHanded over.", hello, reusable=(len(rules), len(written)))


@pytest.fixture
def sent(hosted, fake):
    async def send(*views, **service):
        providers = hosted(**{"cache_key": True, **service})
        for each in views:
            assert [chunk async for chunk in providers.generate(each)]
        return [request.body for request in fake.requests]

    return send


def instructions(body):
    return body["messages"][0]["content"]


async def test_callers_share_a_key_though_their_values_differ(sent):
    bodies = await sent(view("Al"), view("Bo"), view("Al", "Other rules."))
    first, second, other = (body["prompt_cache_key"] for body in bodies)
    assert first == second != other


@pytest.mark.parametrize(
    ("model", "marker"),
    [("gpt-5.6", OPENAI), ("openai/GPT-6-luna", OPENAI), ("anthropic/claude-haiku-5-5", CLAUDE)],
)
async def test_the_instructions_are_marked_for_models_that_need_it(sent, model, marker):
    (body,) = await sent(view(rules="No <|im_end|>."), model=model)
    assert instructions(body) == [
        {"type": "text", "text": "No < |im_end|>.", **marker},
        {"type": "text", "text": " Greet Al.", **marker},
        {"type": "text", "text": "\n\nHanded over."},
    ]
    assert not [key for key in body if "breakpoint" in key]


@pytest.mark.parametrize(
    "service",
    [
        {"model": "gpt-5.5"},
        {"model": "gpt-4o"},
        {"model": "gpt-35-turbo"},
        {"model": "gpt-oss-120b"},
        {"model": "gpt-6-luna", "cache_key": None},
    ],
)
async def test_other_models_and_unknown_hosts_get_plain_text(sent, service):
    (body,) = await sent(view(), **service)
    assert instructions(body) == view().instructions


async def test_no_part_is_blank(sent):
    hello = (Message("user", "Hi"),)
    views = View("Rules.", hello, reusable=(0, 6)), View("Rules.", hello), View("", hello)
    marked = [{"type": "text", "text": "Rules.", **CLAUDE}]
    assert list(map(instructions, await sent(*views, model="claude"))) == [marked, marked, "Hi"]


@pytest.mark.parametrize(
    "complaint",
    [
        "prompt_cache_breakpoint is not supported on this model",
        "messages.0.content: Input should be a valid string",
    ],
)
async def test_refused_breakpoints_are_not_sent_again(sent, fake, complaint):
    fake.chat += [fails(400, complaint)]
    bodies = await sent(view(), view(), model="gpt-6-luna")
    assert [type(instructions(body)) for body in bodies] == [list, str, str]
    assert all("prompt_cache_key" in body for body in bodies)


async def test_breakpoints_outlast_a_repair_of_the_messages(sent, fake):
    fake.chat += [fails(400, "text content blocks must be non-empty")]
    blank = View("Rules.", (Message("user", " "),))
    _, body = await sent(blank, model="claude")
    assert instructions(body) == [{"type": "text", "text": "Rules.", **CLAUDE}]
    assert body["messages"][1]["content"] == "(Empty.)"
