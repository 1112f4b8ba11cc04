"""Real `segue` processes on loopback, with a stand-in for the models and for a bank."""

import asyncio
import json
import os
import re
import signal
import sys
import tempfile
from collections import Counter, deque
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx2

from segue.call.prompt.view import INSTRUCTIONS
from tests.providers.fake_service import Answer, FakeService, calls, says, tone
from tests.server.client import KEY

ROOT = Path(__file__).parents[2]
STAGES = ("north", "east", "south")
PATIENCE_S = 240
BYTECODE = tempfile.TemporaryDirectory(prefix="segue-bytecode-")


class World(FakeService):
    """A model that does as each turn says: `chat REF`, `pay REF` or `go REF STAGE`.

    It keeps no state, so whatever it does twice, the history that it was sent made it do.
    """

    files = ("desk.json",)

    def __init__(self, speech_s=0.3, payment_s=0.2):
        super().__init__()
        self.requests = deque(maxlen=0)
        self.payments = Counter()
        self._payment_s, speech = payment_s, tone(speech_s)
        self.defaults |= {"chat": self._think, "speech": lambda _: speech, "pay": self._pay}

    def agent(self):
        pay = {
            "description": "Pay a bill.",
            "parameters": {"type": "object", "properties": {"ref": {"type": "string"}}},
            "http": {"url": f"{self.url}/pay", "body": {"ref": "{{args.ref}}"}},
        }
        stages = {
            name: {
                "instructions": f"You are at <{name}>.",
                "tools": ["pay"],
                "routes": [{"to": to, "when": f"Go {to}."} for to in STAGES if to != name],
            }
            for name in STAGES
        }
        limits = {"max_transfers": 100, "max_attempts": 1000}
        return {"name": "desk", "tools": {"pay": pay}, "stages": stages, "limits": limits}

    def variables(self, folder):
        """Those of a server that uses it, and has `desk.json` to serve in `folder`."""
        (Path(folder) / "desk.json").write_text(json.dumps(self.agent()))
        found = {"SEGUE_API_KEY": KEY, "SEGUE_PREDICT": "0", "SEGUE_TOOLS_ALLOW": "127.0.0.1"}
        found["SEGUE_LIMITS_MAX_LOAD"] = "0"  # A busy test machine must not shed its calls.
        for role in ("LLM", "STT", "TTS"):
            found |= {f"SEGUE_{role}_URL": self.url, f"SEGUE_{role}_MODEL": "m"}
        return found

    def _think(self, request):
        messages = request.body["messages"]
        if INSTRUCTIONS in json.dumps(messages):
            return says("A summary.")
        stage = re.search(r"You are at <(\w+)>", json.dumps(messages))[1]
        asked = (re.match(r"(chat|pay|go) (\w+) ?(\w*)", m["content"] or "") for m in messages)
        turns = [(at, found) for at, found in enumerate(asked) if found]
        if not turns:
            return says("Okay.")
        at, found = turns[-1]
        verb, ref, target = found.groups()
        results = [each["content"] for each in messages[at:] if each["role"] == "tool"]
        if verb == "pay" and not results:
            return calls("pay", {"ref": ref}, f"call_{ref}")
        if verb == "go" and stage != target:
            return calls(f"handoff_to_{target}", id=f"call_{ref}_{len(results)}")
        paid = verb == "pay" and "paid" in results[-1]
        return says(f"Here {stage} answers {ref}{' paid' * paid}.")

    def _pay(self, request):
        self.payments[request.body["ref"]] += 1
        done = asyncio.Event()
        asyncio.get_running_loop().call_later(self._payment_s, done.set)
        return Answer([done, b'"paid"'], content_type="application/json")


class Served:
    def __init__(self, process):
        self.process, self.output = process, ""

    @property
    def url(self):
        return re.search(r"Listening on (\S+);", self.output)[1]

    @property
    def workers(self):
        """The newest process of each."""
        found = re.findall(r"Worker (\d+) is ready, as process (\d+)", self.output)
        return {int(number): int(pid) for number, pid in found}

    async def read(self):
        async for line in self.process.stdout:
            self.output += line.decode()

    async def shows(self, text):
        await until(lambda: text in self.output or self.process.returncode is not None)
        assert text in self.output, self.output

    async def kill_worker(self, number):
        """`kill -9`, and wait for the replacement."""
        pid = self.workers[number]
        os.kill(pid, signal.SIGKILL)
        await until(lambda: self.workers[number] != pid)

    async def get(self, path):
        return await get(self.url + path)


async def get(url):
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=PATIENCE_S) as client:
        return await client.get(url, headers={"Authorization": f"Bearer {KEY}"})


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():  # noqa: ASYNC110 - other processes set no event
            await asyncio.sleep(0.05)


@asynccontextmanager
async def python(arguments, folder, variables, ready="Ready."):
    """A process that has printed `ready`, and that goes with all of its children."""
    inherited = {name: value for name, value in os.environ.items() if name[:6] != "SEGUE_"}
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)]))
    if inherited.pop("PYTHONDONTWRITEBYTECODE", None):  # Or each start compiles every import.
        inherited["PYTHONPYCACHEPREFIX"] = BYTECODE.name
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-u", *map(str, arguments)),
        cwd=folder,
        env=inherited | {"PYTHONPATH": path} | {k: str(v) for k, v in variables.items()},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    served = Served(process)
    reading = asyncio.create_task(served.read())
    try:
        await served.shows(ready)
        yield served
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
        await process.wait()
        reading.cancel()


def segue_serve(world, folder, *flags, **settings):
    variables = {f"SEGUE_{name.upper()}": value for name, value in settings.items()}
    arguments = ("-m", "segue", "serve", *world.files, "--port", 0, *flags)
    return python(arguments, folder, world.variables(folder) | variables)
