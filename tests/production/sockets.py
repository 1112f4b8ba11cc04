"""A plain WebSocket client, for what the stock client would not send."""

import json
from contextlib import suppress

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.server.client import KEY

AGENT = {"instructions": "Help."}


def opening(url, key=KEY, query="", **options):
    address = f"{url.replace('http', 'ws')}/v1/realtime?model=desk{query}"
    headers = {"Authorization": f"Bearer {key}"}
    return connect(address, additional_headers=headers, proxy=None, max_size=None, **options)


async def refusal(url, *arguments):
    with pytest.raises(InvalidStatus) as refused:
        await opening(url, *arguments)
    reply = refused.value.response
    return (
        reply.status_code,
        json.loads(reply.body)["error"]["code"],
        "retry-after" in reply.headers,
    )


async def first(call, kind):
    while (event := json.loads(await call.recv()))["type"] != kind:
        pass
    return event


async def closing(call):
    with suppress(ConnectionClosed):
        while True:
            await call.recv()
    return call.close_code


def message(text, id=None):
    item = {"id": id, "type": "message", "role": "user"}
    item["content"] = [{"type": "input_text", "text": text}]
    return json.dumps({"type": "conversation.item.create", "item": item})
