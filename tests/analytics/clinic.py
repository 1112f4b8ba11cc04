"""A flow that collects fields, and needs no model to do it."""

from tests.analytics.shop import dial

BOOKING = {
    "collect": {
        "name": {"type": "name", "ask": "What name?"},
        "day": {"type": "date", "ask": "Which day?", "min": "2020-01-01", "attempts": 2},
    },
    "confirm": "{{collected.name}} on {{collected.day}}. Is that right?",
}
CLINIC = {"name": "clinic", "channel": "text", "stages": {"booking": BOOKING}}

PIN = "739154"
VAULT = {
    "name": "vault",
    "channel": "text",
    "stages": {
        "verify": {
            "private": True,
            "collect": {
                "pin": {"type": "digits", "length": 6, "ask": "Your PIN?"},
                "born": {"type": "date", "ask": "Your date of birth?"},
            },
            "hooks": {"on_collect_failed": [{"clear": ["pin", "born"]}, {"say": "Sorry."}]},
        }
    },
}


async def visit(server, *lines, agent="clinic"):
    """Answer each question with a line, and then hang up."""
    caller = await dial(server, agent)
    if not caller.client.of("response.done"):
        await caller.client.answer()
    return await (await caller.say(*lines)).hang_up()
