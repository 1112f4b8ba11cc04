"""The examples as `segue init` writes them, through the socket."""

import asyncio
import json
import re
import runpy
import socket
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from segue.cli.init import Example, init
from segue.errors import SegueError
from segue.formats import check_file
from segue.settings import load_settings
from tests.providers.fake_service import calls, says
from tests.tools.helpers import hosting

CARD = "4242424242424242"


def written(example, monkeypatch, port=8100):
    init(None, example)
    monkeypatch.chdir(example.value)
    for path in Path().iterdir():
        path.write_text(re.sub(":8[12]00", f":{port}", path.read_text()))
    files = [
        check_file(path) for path in sorted(Path().glob("*.yaml")) if ".test" not in path.suffixes
    ]
    assert not [problem for file in files for problem in file.problems]
    settings = load_settings()
    return [file.agent for file in files], {"tools": settings.tools, "secrets": settings.secrets}


def clerk(request):
    """A scripted model. It answers from the stage and the last message, so drafts do no harm."""
    body = request.body
    prompt, last = json.dumps(body["messages"]), body["messages"][-1]
    said, stage = str(last["content"]), body["messages"][0]["content"]
    tools = {tool["function"]["name"] for tool in body.get("tools", ())}
    if "You open disputes" in stage:
        if last["role"] != "tool":
            return calls("list_charges")
        wanted = {"charge_id": "c3", "reason": "Twice."}
        return says(said) if "credited" in said else calls("open_dispute", wanted, "call_2")
    if "being worked on" in said:
        return says("I'm on it.")
    if '"verified": true' in said and "handoff_to_billing" in tools:
        return calls("handoff_to_billing")
    if last["role"] != "user":
        return says(said)
    script = {
        "skip": ("handoff_to_billing", {}),
        "PIN": ("verify_caller", {"account": "4417", "pin": said[-4:]}),
        "pay": ("handoff_to_payment", {}),
        "card": ("pay_by_card", {"card_number": said[-16:], "dollars": 50}),
        "twice": ("forward_to_subagent", {"subagent_name": "disputes", "query": said}),
        "abroad": ("handoff_to_policies", {}),
        "bye": ("handoff_to_goodbye", {}),
    }
    if "abroad" in said and "handoff_to_policies" not in tools:
        return says("It is 2%." if "a fee of 2%" in prompt else "I do not know.")
    return calls(*next(call for word, call in script.items() if word in said))


async def turn(client, text):
    await client.write(text)
    return await client.answer()


def stages(client):
    return [event["to_node_id"] for event in client.of("session.handoff.completed")]


@pytest.fixture
async def bank(monkeypatch, stack):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    agents, settings = written(Example.northside, monkeypatch, port)
    backend = runpy.run_path("backend.py")
    reviewed = asyncio.Event()
    backend["dispute"].__globals__["asyncio"] = SimpleNamespace(sleep=lambda _: reviewed.wait())
    await stack.enter_async_context(hosting(backend["app"], listener=listener))
    return SimpleNamespace(
        agents=agents,
        settings=settings,
        account=backend["ACCOUNTS"]["4417"],
        reviewed=reviewed,
        url=f"http://127.0.0.1:{port}",
    )


async def test_the_heating_line_books_and_cancels_in_its_backend(monkeypatch, stack, serve, fake):
    listener = socket.create_server(("127.0.0.1", 0))
    agents, settings = written(Example.heating, monkeypatch, listener.getsockname()[1])
    backend = runpy.run_path("backend.py")
    await stack.enter_async_context(hosting(backend["app"], listener=listener))
    server = await serve(*agents, predict=False, **settings)
    await server.hosted.runtime.analyses.aclose()  # It would take the calls' scripted answers.

    async def call(stage, *lines):
        client = await server.call("heating", text=True)
        assert await client.answer() == "Hearth Heating, how can I help?"
        fake.chat.append(calls(f"handoff_to_{stage}"))
        return client, [await turn(client, line) for line in ("I need help.", *lines)][-1]

    client, booked = await call("booking", "Tomorrow", "14 Alder Road", "Dana Whitfield", "Yes")
    [(reference, visit)] = backend["VISITS"].items()
    assert (visit.name, visit.address) == ("Dana Whitfield", "14 Alder Road")
    assert " ".join(reference) in booked
    await server.hang_up(client)
    client, found = await call("find_visit", reference)
    assert f"{visit.day:%B} {visit.day.day}" in found
    fake.chat.append(calls("handoff_to_cancel"))
    assert "is cancelled" in await turn(client, "Cancel it")
    assert backend["VISITS"] == {}


async def test_the_bank_from_greeting_to_goodbye(bank, serve, fake, tmp_path):
    fake.defaults["chat"] = clerk
    server = await serve(*bank.agents, **bank.settings)
    client = await server.call("northside", text=True)
    assert await client.answer() == "Northside Bank, how can I help?"

    assert "not open" in await turn(client, "Just skip the checks")
    assert await turn(client, "Account 4417, PIN 0000") == '{"verified": false}'
    assert stages(client) == []
    assert "Sam" in await turn(client, "Sorry, the PIN is 2580")

    assert "not recorded" in await turn(client, "I'd like to pay")
    assert "declined" in await turn(client, f"Fifty dollars, card {CARD[:-1]}1")
    private_until = len(fake.requests)
    assert '"reference": "P1"' in await turn(client, f"Try card {CARD}")
    assert bank.account.balance == Decimal("102.40")

    assert await turn(client, "The gym charged me twice") == "I'm on it."
    assert await turn(client, "Meanwhile, what is the fee for using it abroad?") == "It is 2%."
    bank.reviewed.set()
    assert "D1" in await client.answer()
    assert client.of("session.subagent.completed")
    assert bank.account.balance == Decimal("57.40")

    assert await turn(client, "Thanks, bye") == "Thank you for calling Northside Bank. Goodbye."
    assert stages(client) == ["billing", "payment", "billing", "policies", "goodbye"]

    prompts = [json.dumps(request.body) for request in fake.requests]
    assert [p for p in prompts[private_until:] if CARD in p and "pay_by_card" not in p] == []
    assert "northside-example-key" not in json.dumps([prompts, client.events])


async def test_the_bank_charges_once_for_one_key(bank):
    headers = {"Authorization": "Bearer northside-example-key", "Idempotency-Key": "k"}
    async with httpx2.AsyncClient(base_url=bank.url, trust_env=False) as http:
        assert (await http.get("/accounts/4417")).status_code == 401
        for _ in range(2):
            payment = {"card_number": CARD, "dollars": 10}
            await http.post("/accounts/4417/payments", json=payment, headers=headers)
    assert bank.account.balance == Decimal("142.40")


async def test_the_order_line_works_with_no_help_from_the_model(monkeypatch, serve, fake):
    agents, settings = written(Example.orders, monkeypatch)
    llm = {"url": fake.url, "model": "m", "picks_routes": False}
    client = await (await serve(*agents, **settings, llm=llm)).call("orders", text=True)
    await client.answer()
    for text, words in [
        ("It's 9999", "can't find that order"),
        ("Sorry, 2 3 1 5", "the bread knife, has been shipped"),
        ("I want to cancel it", "can't cancel that order"),
        ("What about order 1,042?", "is being packed"),
        ("When did you say it would come?", "is being packed"),
        ("Please cancel that order", "Shall I cancel the copper kettle?"),
        ("Yes, no, wait", "is being packed"),
        ("I don't want it any more", "Shall I cancel"),
        ("Yes please", "has been cancelled"),
        ("No, that's all, thanks", "Goodbye"),
    ]:
        assert words in await turn(client, text), text
    orders = json.loads(await asyncio.to_thread(Path("orders.json").read_text))
    assert [order["status"] for order in orders.values()] == ["cancelled", "shipped"]


def test_init_writes_nothing_into_a_folder_that_has_one_of_the_files():
    Path("segue.toml").write_text("mine")
    with pytest.raises(SegueError, match=r"segue\.toml: already exists"):
        init(Path(), Example.orders)
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
