"""Runs the manual's own examples."""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from tests.server.client import KEY
from tests.server.webrtc.caller import eventually

pytestmark = pytest.mark.timeout(120)


def python_in(page):
    text = (Path(__file__).parents[3] / "docs" / page).read_text()
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.S))


async def test_the_lamp_avatar(serve, dial, tmp_path, monkeypatch):
    (tmp_path / "lamp.py").write_text(python_in("browser.md"))
    monkeypatch.syspath_prepend(tmp_path)
    agent = {"channel": "video", "greeting": "Hello.", "avatar": {"provider": "lamp"}}
    server = await serve(agent, avatars={"lamp": {"factory": "lamp:Lamp", "options": {"size": 64}}})
    call = await dial(server, video=True, look=lambda frame: frame.to_ndarray()[0, 0] > 128)
    await eventually(lambda: call.loud() and {lit for _, lit in call.pictures} == {True, False})


@pytest.mark.services
async def test_foundrys_client_publishes_and_calls(serve):
    server = await serve(tls=True, predict=False)
    script = python_in("from-foundry.md").replace("https://127.0.0.1:8443", server.url)
    trust = dict.fromkeys(("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"), str(server.hosted.authority))
    variables = os.environ | trust | {"SEGUE_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, env=variables, stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0].decode().split() == ["1", "Okay."]
