"""Drafts through a real server: on the first tokens, from stored calls, and within the budget."""

import asyncio
from dataclasses import replace

import pytest

from segue.routing import prediction
from segue.server.calls.learning import learn
from segue.server.calls.shared_services import SharedServices
from tests.providers.fake_service import DONE, Answer, calls, delta, fails, fragment, says
from tests.routing.test_prediction import UNREAD

AGENT = {
    "stages": {
        "ask": {"routes": [{"to": to, "when": when} for to, when in UNREAD.items()]},
        **{to: {"instructions": to} for to in UNREAD},
    }
}


class Model:
    """Hands off to `refund`, once every draft that will be made has been asked for."""

    def __init__(self, fake):
        fake.defaults["chat"] = self
        self.drafted, self.wanted, self.ready = [], 3, asyncio.Event()

    def __call__(self, request):
        if "tools" in request.body:
            handoff = calls("handoff_to_refund")
            return replace(handoff, parts=[*[self.ready] * bool(self.wanted), *handoff.parts])
        self.drafted.append(request.body["messages"][0]["content"].split()[0])
        if len(self.drafted) >= self.wanted:
            self.ready.set()
        return says("Here.")

    async def call(self, server, wanted):
        self.drafted, self.wanted = [], wanted
        self.ready.clear()
        call = await server.call(text=True)
        await call.write("The box is soaked.")
        assert await call.answer() == "Here."
        return await server.hang_up(call)


async def test_stored_calls_narrow_the_drafts_until_they_are_deleted(serve, fake, monkeypatch):
    monkeypatch.setattr(prediction, "ENOUGH_EXAMPLES", 1)
    monkeypatch.setattr(SharedServices, "short_of_cpu", False)
    server, model = await serve(AGENT), Model(fake)
    runtime = server.hosted.runtime
    id = await model.call(server, 3)
    assert sorted(model.drafted) == sorted(UNREAD)
    await learn(runtime.shared.router.precedents, runtime.store.calls, busy=False)
    second = await model.call(server, 1)
    assert model.drafted == ["refund"]
    for each in (id, second):
        await runtime.store.calls.delete(each)
    await learn(runtime.shared.router.precedents, runtime.store.calls, busy=True)
    await model.call(server, 3)
    assert sorted(model.drafted) == sorted(UNREAD)


@pytest.mark.parametrize("pressure", ["rate limit", "cpu"])
async def test_under_pressure_only_the_named_target_is_drafted(serve, fake, monkeypatch, pressure):
    server, model = await serve(AGENT), Model(fake)
    if pressure == "cpu":
        monkeypatch.setattr(SharedServices, "short_of_cpu", True)
    else:
        fake.defaults["chat"] = lambda _: fails(429)
        call = await server.call(text=True)
        await call.write("Hello.")
        await call.answer()
        await server.hang_up(call)
        fake.defaults["chat"] = model
    name, rest = fragment(0, "c", "handoff_to_trace", ""), fragment(0, None, None, "{}")
    fake.chat.append(Answer([name, model.ready, rest, delta("tool_calls"), DONE]))
    await model.call(server, 1)
    assert model.drafted == ["trace"]
