"""Chat, transcription, speech and tools on loopback: `python -m bench.simulator PORT`.

Each system has an account of its own, at `/ACCOUNT/v1`, with its own cache and ledger.
"""

import asyncio
import json
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from bench import model, script, streams
from bench.recordings import Recogniser


@dataclass
class Account:
    ms_per_character: int = 20
    cache: model.PrefixCache = field(default_factory=model.PrefixCache)
    ledger: list[model.Json] = field(default_factory=list)


async def _until(start: float, ms: float) -> None:
    """Delays count from a request's arrival, so the simulator's own work is inside them."""
    await asyncio.sleep(start + ms / 1000 - time.monotonic())


class Simulator:
    def __init__(self) -> None:
        self._recogniser = Recogniser([line.say for line in script.SPOKEN])
        self._accounts: dict[str, Account] = defaultdict(Account)
        self._ids = count(1)

    def _account(self, request: web.Request) -> Account:
        return self._accounts[request.match_info["account"]]

    async def chat(self, request: web.Request) -> web.StreamResponse:
        start, account, number = time.monotonic(), self._account(request), next(self._ids)
        body = await request.json()
        reply, prompt = model.reply_to(body, f"call_{number}"), model.prompt_of(body)
        blocks = model.blocks_of(prompt)
        entry = {
            "say": reply.line and reply.line.say,
            "at": start,
            "kind": reply.kind,
            "input": len(prompt),
            "known": account.cache.known(blocks),
            "output": 0,
            "finished": False,
        }
        account.ledger.append(entry)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})

        def event(choices: list[model.Json], **more: object) -> bytes:
            head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0}
            chunk = {**head, "model": body["model"], "choices": choices, **more}
            return f"data: {json.dumps(chunk)}\n\n".encode()

        limit = body.get("max_tokens") or body.get("max_completion_tokens")
        await response.prepare(request)
        await _until(start, script.FIRST_TOKEN_MS)
        account.cache.keep(blocks)
        for n, delta in enumerate(reply.deltas[:limit]):
            await _until(start, script.FIRST_TOKEN_MS + n * script.TOKEN_MS)
            role = {} if n else {"role": "assistant"}
            await response.write(event([{"index": 0, "delta": role | delta}]))
            entry["output"] += 1
        entry["finished"] = True
        usage = {"prompt_tokens": len(prompt), "completion_tokens": entry["output"]}
        await response.write_eof(
            event([{"index": 0, "delta": {}, "finish_reason": reply.finish}])
            + event([], usage={**usage, "total_tokens": sum(usage.values())})
            + b"data: [DONE]\n\n"
        )
        return response

    async def transcribe(self, request: web.Request) -> web.Response:
        start = time.monotonic()
        async for part in await request.multipart():
            if part.name == "file":
                text = self._recogniser.transcribe(await part.read())
        await _until(start, script.SPEECH_STEP_MS)
        return web.json_response({"text": text})

    async def speak(self, request: web.Request) -> web.Response:
        start = time.monotonic()
        text = (await request.json())["input"].strip()
        audio = script.speech(text, text, self._account(request).ms_per_character)
        headers = {"Content-Type": "audio/pcm", "X-Request-Id": f"speech_{next(self._ids)}"}
        await _until(start, script.SPEECH_STEP_MS)
        return web.Response(body=audio, headers=headers)

    async def recognition_stream(self, request: web.Request) -> web.WebSocketResponse:
        return await streams.recognise(request, self._recogniser)

    async def synthesis_stream(self, request: web.Request) -> web.WebSocketResponse:
        return await streams.synthesize(request, self._account(request).ms_per_character)

    async def tool(self, request: web.Request) -> web.Response:
        start, asked = time.monotonic(), [request.match_info["name"], await request.json()]
        line = next(each for each in script.MIXED if each.tool and each.tool[:2] == asked)
        await _until(start, script.TOOL_MS)
        return web.json_response(line.tool[2])

    async def settle(self, request: web.Request) -> web.Response:
        """Hand over the ledger and start a new one."""
        account = self._account(request)
        ledger, account.ledger = account.ledger, []
        account.ms_per_character = int(request.query.get("pace", account.ms_per_character))
        return web.json_response(ledger)

    async def other(self, request: web.Request) -> web.Response:
        """For health checks, and for clients that open their connection ahead of time."""
        return web.json_response({"object": "list", "data": []})


def main() -> None:
    simulator, app = Simulator(), web.Application(client_max_size=64 << 20)
    app.router.add_post("/{account}/v1/chat/completions", simulator.chat)
    app.router.add_post("/{account}/v1/audio/transcriptions", simulator.transcribe)
    app.router.add_post("/{account}/v1/audio/speech", simulator.speak)
    app.router.add_get("/{account}/v1/listen", simulator.recognition_stream)
    app.router.add_get("/{account}/v1/tts/websocket", simulator.synthesis_stream)
    app.router.add_post("/{account}/v1/tools/{name}", simulator.tool)
    app.router.add_post("/{account}/settle", simulator.settle)
    app.router.add_get("/{path:.*}", simulator.other)
    port = int(sys.argv[1])
    web.run_app(app, host="127.0.0.1", port=port, handler_cancellation=True, access_log=None)


if __name__ == "__main__":
    main()
