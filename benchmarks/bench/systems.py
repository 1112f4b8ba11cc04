"""Starts the simulator and the systems under test, each as a process of its own on loopback.

Each uses its OpenAI-compatible adapters, with telemetry off and one voice for every stage. Segue
has its defaults, and "off" sets `SEGUE_PREDICT` and `SEGUE_EARLY_START` to false.
"""

import asyncio
import json
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from bench import script
from bench.recordings import recording

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
KEY = "benchmark"
START_S = 600
PEERS = {"livekit": "livekit-agents", "pipecat": "pipecat-ai", "openai": "openai-agents"}
SEGUE_OFF = {"SEGUE_PREDICT": "false", "SEGUE_EARLY_START": "false"}
RECOGNISER = {"eager_eot_threshold": 0.5, "audio_chunk_duration_ms": 20}
"""The options of LiveKit's plugin for Flux, which Segue uses too."""

# Keys, proxies and exporters of whoever runs this must not reach a system under test.
_HIDDEN = ("SEGUE_", "OPENAI_", "LIVEKIT_", "PIPECAT_", "OTEL_", "HTTP_", "HTTPS_", "ALL_PROXY")
_PRIVATE = {
    "OTEL_SDK_DISABLED": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
}


@dataclass(frozen=True)
class Options:
    peers: Path
    samples: int
    only: Sequence[str] = ()
    calls: Sequence[int] = ()

    def wants(self, system: str) -> bool:
        return not self.only or system in self.only


@dataclass(frozen=True)
class System:
    name: str
    url: str
    process: psutil.Process
    agent: str = ""
    """The one that callers get unless they name another."""
    refusals_ms: list[float] = field(default_factory=list)
    """How long it took to refuse each call that it was too busy for."""

    @property
    def realtime(self) -> bool:
        return self.name not in PEERS

    def cpu_s(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._family())

    def memory_mb(self) -> float:
        return sum(each.memory_info().rss for each in self._family()) / 1e6

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@asynccontextmanager
async def launch(
    name: str,
    command: Sequence[Any],
    port: int,
    env: dict[str, str],
    core: int | None = None,
    agent: str = "",
) -> AsyncIterator[System]:
    """Run `command` in an empty folder, from when it is ready until the block ends."""
    kept = {k: v for k, v in os.environ.items() if not k.upper().startswith(_HIDDEN)}
    if models := os.environ.get("SEGUE_MODELS_DIR"):
        kept["SEGUE_MODELS_DIR"] = models
    paths = [str(ROOT), *([] if name in PEERS else filter(None, [kept.get("PYTHONPATH")]))]
    log = RESULTS / f"{name}.log"
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            *map(str, [*([] if core is None else ["taskset", "-c", core]), *command]),
            cwd=folder,
            env={**kept, **_PRIVATE, **env, "PYTHONPATH": os.pathsep.join(paths)},
            stdout=output,
            stderr=output,
        )
        try:
            url = f"http://127.0.0.1:{port}"
            async with asyncio.timeout(START_S), aiohttp.ClientSession() as http:
                while not await _ready(http, url):
                    if process.returncode is not None:
                        raise RuntimeError(f"{name} did not start: see results/{log.name}")
                    await asyncio.sleep(0.2)
            yield System(name, url, psutil.Process(process.pid), agent)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _ready(http: aiohttp.ClientSession, url: str) -> bool:
    with suppress(aiohttp.ClientError):
        async with http.get(f"{url}/readyz") as response:
            return response.ok
    return False


def simulator(core: int | None = None):
    for line in script.SPOKEN:
        recording(line.say)
    port = free_port()
    return launch("simulator", [sys.executable, "-m", "bench.simulator", port], port, {}, core)


async def settle(providers: System, account: str, **query: int) -> list[dict[str, Any]]:
    """The model calls that an account has made since the last time."""
    url = f"{providers.url}/{account}/settle"
    async with aiohttp.ClientSession() as http, http.post(url, params=query) as response:
        return await response.json()


def _saved(name: str, agent: dict[str, Any]) -> Path:
    path = RESULTS / "agents" / f"{name}.{agent['name']}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(agent))
    return path


def segue(
    name: str,
    providers: System | None,
    agents: Sequence[dict[str, Any]] = (script.FLOW,),
    env: dict[str, str] | None = None,
    core: int | None = None,
    streaming: bool = False,
):
    """With no `providers`, it runs its embedded models."""
    port, own = free_port(), {"SEGUE_API_KEY": KEY}
    if providers:
        url = f"{providers.url}/{name}/v1"
        own |= {f"SEGUE_{role}_URL": url for role in ("LLM", "STT", "TTS")}
        own |= {"SEGUE_LLM_MODEL": "simulated", "SEGUE_LLM_STRICT_ROLES": "false"}
        own |= {"SEGUE_TOOLS_ALLOW": "127.0.0.1", **(_streams(url) if streaming else {})}
    files = [_saved(name, agent) for agent in agents]
    command = [sys.executable, "-m", "segue", "serve", *files, "--port", port]
    return launch(name, command, port, own | (env or {}), core, agents[0]["name"])


def _streams(url: str) -> dict[str, str]:
    return {
        "SEGUE_STT_PLUGIN": "deepgram:STTv2",
        "SEGUE_STT_URL": f"{url}/listen",
        "SEGUE_STT_KEY": KEY,
        "SEGUE_STT_OPTIONS": json.dumps(RECOGNISER),
        "SEGUE_TTS_PLUGIN": "cartesia",
        "SEGUE_TTS_KEY": KEY,
    }


def peer(
    name: str,
    providers: System,
    options: Options,
    core: int | None = None,
    flow: dict[str, Any] = script.FLOW,
    streaming: bool = False,
):
    port, url = free_port(), f"{providers.url}/{name}/v1"
    python, speech = options.peers / "bin" / "python", json.dumps(streaming and RECOGNISER)
    command = [python, "-m", f"bench.peers.on_{name}", _saved(name, flow), url, port, speech]
    env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}
    return launch(name, command, port, env, core, flow["name"])
