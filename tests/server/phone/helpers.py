import json

from segue.call import log
from segue.call.log.state import Turn, replay
from segue.call.prompt.view import INSTRUCTIONS
from tests.call.sim import desk
from tests.providers.fake_service import calls, says
from tests.server.phone.carrier import PERSON


def bank(transfer=(), billing=(), **top):
    """`desk`, whose billing stage can reach a person. Each `on_exit` leaves a note in the log."""
    document = desk(**top)
    steps = [{"say": "Hold on."}, {"transfer": {"to": PERSON, "timeout_s": 20, **dict(transfer)}}]
    document["tools"]["person"] = {"steps": [{"set_variable": {"userdata.tier": "gold"}}, *steps]}
    leaving = {"on_exit": [{"add_message": {"role": "system", "text": "LEFT"}}]}
    document["stages"]["billing"] |= {"tools": ["person"], "hooks": leaving, **dict(billing)}
    return document


async def entries(carrier):
    return await carrier.server.hosted.runtime.calls.entries(carrier.id)


async def facts(carrier, kind):
    return [entry.fact for entry in await entries(carrier) if isinstance(entry.fact, kind)]


async def turns(carrier, role):
    items = replay(await entries(carrier)).history.values()
    return [item.text for item in items if isinstance(item, Turn) and item.role == role]


async def outcomes(carrier):
    return [fact.error for fact in await facts(carrier, log.TransferTried)]


async def at_rest(carrier, last):
    """Wait until the agent has said `last`, and the caller has heard it."""

    def rested():
        line = carrier.server.hosted.runtime.calls.live.get(carrier.id)
        runner = getattr(line, "runner", None)
        if not (runner and runner.status().idle and carrier.stream) or carrier.stream.buffer:
            return False
        items = reversed(runner._call.state.history.values())
        return next((item.text for item in items if isinstance(item, Turn)), None) == last

    await carrier.until(rested)


def prompts(fake, *, summaries=False):
    """What the model was sent, as JSON."""
    sent = [json.dumps(each.body["messages"]) for each in fake.requests if "messages" in each.body]
    return [text for text in sent if (INSTRUCTIONS in text) == summaries]


async def in_billing(fake, carrier):
    fake.chat += [calls("handoff_to_billing"), says("Billing here.")]
    await (await carrier.connected()).press("2#")
    await at_rest(carrier, "Billing here.")
    return carrier


async def transferred(fake, carrier):
    fake.chat.append(calls("person", id="call_2"))
    await carrier.stream.press("0#")
    await carrier.until(lambda: carrier.dialled)
