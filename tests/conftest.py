import os
import signal
from contextlib import AsyncExitStack

import pytest

from segue.server.process.event_loop import new_event_loop
from segue.server.process.hosting import host
from segue.settings import Settings
from tests.call.sim import agent_of
from tests.postgres import Cluster
from tests.providers.fake_service import FakeService
from tests.server.client import KEY, Server


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, and our servers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_asyncio_loop_factories():
    return {"loop": new_event_loop}  # The one that serves real calls.


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("SEGUE_") and name != "SEGUE_MODELS_DIR":
            monkeypatch.delenv(name)


@pytest.fixture
async def fake():
    async with FakeService() as service:
        yield service


@pytest.fixture(scope="session")
def postgres():
    """A throwaway cluster, which a test may `stop()` and `start()`. Mark its users `services`."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/data/segue.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def serve(fake, tmp_path):
    """Starts real servers on loopback, with every provider on the fake service."""
    async with AsyncExitStack() as stack:

        async def start(*agents, warm=True, **changes):
            service = {"url": fake.url, "model": "m"}
            settings = {
                "llm": service | {"strict_roles": False},
                "stt": service,
                "tts": service,
                "api_key": KEY,
            }
            settings |= {"port": 0, "data_dir": tmp_path / "data", **changes}
            # The other tests that run at once would decide whether this one's calls are shed.
            settings["limits"] = {"max_load": 0, **dict(settings.get("limits", {}))}
            loaded = [agent_of(each) if isinstance(each, dict) else each for each in agents]
            hosted = await stack.enter_async_context(host(Settings(**settings), loaded))
            if warm:
                await hosted.runtime.warm()
                fake.requests.clear()  # Warming has rendered the apologies.
            return Server(hosted, stack)

        yield start
