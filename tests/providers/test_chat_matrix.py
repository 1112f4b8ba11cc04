"""Each kind of request that the engine makes, against each service's rules."""

import json

import pytest
from openai import AsyncOpenAI

from segue.tools.knowledge import Knowledge
from tests.providers.strict_services import ANSWER, SERVICES
from tests.providers.two_stages import flow
from tests.server.client import KEY, Client

PASSAGE = "Parking is free."
FIELDS = {"day": {"type": "date", "description": "the day of the visit"}}

# For each kind: the agent, what the caller writes, and what the model must be sent at the end.
KINDS = {
    "prompted-greeting": (flow(greeting={"prompt": "Greet warmly."}), [], "Greet warmly."),
    "fixed-greeting": (flow(greeting="Hello."), ["Hi."], "Hello."),
    "knowledge": (flow(knowledge=[{"text": PASSAGE}]), ["Hi.", "Can I park?"], PASSAGE),
    "after-say": (flow(), ["use tell"], "Explain the fee."),
    "tool": (flow(reasoning_effort="minimal"), ["use lookup", "Thanks."], '"role": "tool"'),
    "forced-tool": (flow(front={"tool_choice": "lookup"}), ["use lookup"], '"role": "tool"'),
    "user-after-tool": (flow(), ["use note", "Hello?"], '"role": "tool"'),
    "transcript": (flow(), ["use lookup", "use billing"], '"role": "tool"'),
    "announced": (flow({"announce": "One moment."}), ["use billing"], "BILLING"),
    "summary-argument": (flow({"context": "summary"}), ["use billing"], "Summary: A bill."),
    "summary-request": (flow(), ["Hi.", "use move"], f"Summary: {ANSWER}"),
    "no-context": (flow({"context": "none"}), ["use billing"], "You speak first."),
    "fields": (flow(front={"collect": FIELDS}), [], "the day of the visit"),
    "side-question": (
        flow(front={"collect": {"day": FIELDS["day"] | {"ask": "Which day?"}}}),
        ["Is there parking?"],
        "the day of the visit",
    ),
}


@pytest.fixture(autouse=True)
def _knowledge_without_a_model(monkeypatch):
    async def prepare(*_):
        pass

    async def search(*_):
        return (PASSAGE,)

    monkeypatch.setattr(Knowledge, "prepare", prepare)
    monkeypatch.setattr(Knowledge, "search", search)


async def converse(openai, kind):
    async with openai.realtime.connect(model=kind) as connection:
        await write_lines(Client(connection), kind)


async def write_lines(client, kind):
    agent, lines, _ = KINDS[kind]

    async def until_answered(start):
        while not any(event.get("text") == ANSWER for event in client.events[start:]):
            response = await client.response()
            assert response["status"] == "completed", (kind, response["status_details"])

    if lines and ("greeting" in agent or "collect" in agent["stages"]["front"]):
        await client.response()
    for line in lines or [None]:
        start = len(client.events)
        if line:
            await client.write(line)
        if line == "use note":  # It asks for no reply.
            await client.response()
        else:
            await until_answered(start)
        assert "PRIVATE" not in json.dumps(client.events), kind


@pytest.mark.parametrize("rules", SERVICES)
async def test_every_kind_of_request_is_answered(serve, fake, rules):
    fake.defaults["chat"] = service = rules()
    # Each kind has a model of its own, so none gains from what another has learned.
    agents = [agent | {"name": kind, "model": kind} for kind, (agent, *_) in KINDS.items()]
    server = await serve(*agents, predict=False, llm={"url": fake.url}, warm=False)
    # One client serves all the calls, since making one takes longer than a call does.
    async with AsyncOpenAI(base_url=f"{server.url}/v1", api_key=KEY) as openai:
        for kind, (_, _, expected) in KINDS.items():
            await converse(openai, kind)
            if service.refusals:
                service.refusals.clear()
                await converse(openai, kind)
                assert not service.refusals, kind
            sent = service.accepted[-1]["messages"]
            assert sent[0]["role"] == "system" and sent[0]["content"].startswith("SHARED"), kind
            assert expected in json.dumps(sent), kind
            assert not [m for m in sent if m["role"] == "tool" and "Error" in m["content"]], kind
