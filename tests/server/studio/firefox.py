"""Stock Firefox, driven over WebDriver BiDi with real pointer and key events.

Playwright's own BiDi client opens each page with a command that Firefox ESR does not have.
"""

import asyncio
import itertools
import json
import os
import re
import shutil
from contextlib import asynccontextmanager

from websockets.asyncio.client import connect

from segue.server.studio.signin import sessions_of

PATIENCE_S = 60
CONTROL, ENTER = "\ue009", "\ue006"
OFFLINE = {
    "network.dns.disabled": True,
    "network.dns.native_https_query": False,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "media.peerconnection.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
}
NAMED = """(selector, name) => [...document.querySelectorAll(selector)].findLast((each) =>
  (each.ariaLabel ?? (each.labels?.[0] ?? each).textContent) === name
  && !each.disabled && !each.ariaBusy && each.checkVisibility())"""
FIELDS = "input, textarea"


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.faults = socket, itertools.count(), []

    async def send(self, method, **params):
        id = next(self._ids)
        await self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        async with asyncio.timeout(PATIENCE_S):
            while (message := json.loads(await self._socket.recv())).get("id") != id:
                if message["params"]["type"] == "javascript":
                    self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def editor(self, server, where):
        """A signed-in tab that shares no cookie or storage with another."""
        user = await self.send("browser.createUserContext")
        tab = Tab(
            self, (await self.send("browsingContext.create", type="window", **user))["context"]
        )
        await tab.send("browsingContext.setViewport", viewport={"width": 1440, "height": 900})
        await tab.go(await sessions_of(server.hosted.runtime).link(server.url))
        await tab.sees("Funnel")
        await tab.go(f"{server.url}/#/{where}")
        return tab


class Tab:
    def __init__(self, browser, context):
        self._browser, self._context = browser, context

    async def send(self, method, **params):
        return await self._browser.send(method, context=self._context, **params)

    async def go(self, url):
        await self.send("browsingContext.navigate", url=url, wait="complete")

    async def until(self, function, *texts):
        """The function's first result that is an element or true."""
        for _ in range(PATIENCE_S * 10):
            reply = await self._browser.send(
                "script.callFunction",
                functionDeclaration=function,
                arguments=[{"type": "string", "value": text} for text in texts],
                target={"context": self._context},
                awaitPromise=True,
            )
            if reply["result"].get("value"):
                return reply["result"]
            await asyncio.sleep(0.1)
        raise AssertionError(f"Firefox never showed {texts}")

    async def sees(self, text, within="body"):
        found = "(t, s) => [...document.querySelectorAll(s)].some((e) => e.textContent.includes(t))"
        await self.until(found, text, within)

    async def holds(self, label, text):
        await self.until(f"(s, name, t) => ({NAMED})(s, name)?.value === t", FIELDS, label, text)

    async def click(self, name, selector="button"):
        element = {"sharedId": (await self.until(NAMED, selector, name))["sharedId"]}
        origin = {"type": "element", "element": element}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._act(
            "pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses]
        )

    async def fill(self, label, text):
        await self.click(label, FIELDS)
        keys = [("keyDown", CONTROL), ("keyDown", "a"), ("keyUp", "a"), ("keyUp", CONTROL)]
        keys += [(kind, key) for key in text.replace("\n", ENTER) for kind in ("keyDown", "keyUp")]
        await self._act("key", [{"type": kind, "value": key} for kind, key in keys])

    async def _act(self, kind, actions):
        await self.send(
            "input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}]
        )


@asynccontextmanager
async def start_firefox(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "These tests need Firefox on PATH."
    prefs = (f"user_pref({json.dumps(key)}, {json.dumps(to)});\n" for key, to in OFFLINE.items())
    profile.mkdir()
    (profile / "user.js").write_text("".join(prefs))
    # With these it accepts the settings server above, and opens no socket off this machine.
    env = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    env |= {"MOZ_CRASHREPORTER_DISABLE": "1", "PATH": os.environ["PATH"], "HOME": str(profile)}
    flags = ["--headless", "--remote-debugging-port=0", "--profile", profile]
    with (log := profile / "stderr").open("w") as stderr:
        process = await asyncio.create_subprocess_exec(program, *flags, env=env, stderr=stderr)
    try:
        async with asyncio.timeout(PATIENCE_S):
            while not (address := re.search(r"listening on (ws://\S+)\n", log.read_text())):
                assert process.returncode is None, log.read_text()
                await asyncio.sleep(0.1)
        async with connect(f"{address[1]}/session", proxy=None, max_size=None) as socket:
            firefox = Firefox(socket)
            await firefox.send("session.new", capabilities={})
            await firefox.send("session.subscribe", events=["log.entryAdded"])
            yield firefox
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
