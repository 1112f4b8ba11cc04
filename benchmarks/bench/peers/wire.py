"""What the peers share: the flow, and a WebSocket that carries bare PCM both ways."""

import json
import sys
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path

import aiohttp
import uvicorn
from fastapi import FastAPI, WebSocket

FLOW = json.loads(Path(sys.argv[1]).read_text())
URL, PORT = sys.argv[2], int(sys.argv[3])
ENTRY = next(iter(FLOW["stages"]))
IN_RATE, OUT_RATE = 16000, 24000
SILENCE_S = FLOW["audio"]["turn_detection"]["silence_duration_ms"] / 1000
STREAMING = json.loads(sys.argv[4])
"""The recogniser's options, or false if speech is sent and fetched as files."""
STREAM_URL = URL.replace("http", "ws", 1)
KEY = "benchmark"


def instructions(stage: str) -> str:
    return f"{FLOW['instructions']}\n\n{FLOW['stages'][stage]['instructions']}"


def routes(stage: str) -> list[dict]:
    own = FLOW["stages"][stage].get("routes", [])
    return [route for route in [*own, *FLOW["routes"]] if route["to"] != stage]


def tools(stage: str) -> list[dict]:
    names = FLOW["stages"][stage].get("tools", [])
    return [{"name": name, **FLOW["tools"][name]} for name in names]


@cache
def http() -> aiohttp.ClientSession:
    return aiohttp.ClientSession()


async def run_tool(name: str, arguments: dict) -> dict:
    async with http().post(f"{URL}/tools/{name}", json=arguments) as response:
        return await response.json()


def serve(answer: Callable[[WebSocket], Awaitable[None]]) -> None:
    app = FastAPI()

    @app.get("/readyz")
    async def ready() -> None:
        return None

    @app.websocket("/v1/realtime")
    async def call(socket: WebSocket) -> None:
        await socket.accept()
        await answer(socket)

    uvicorn.run(app, host="127.0.0.1", port=PORT, log_level="warning", ws_per_message_deflate=False)
