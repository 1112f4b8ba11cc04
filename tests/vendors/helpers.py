"""Talqing agents that several tests share."""

from tests.vendors.conftest import edge


async def pair(talker, out=None, back=None, **billing_config):
    billing = await talker.publish("Billing", **billing_config)
    desk = await talker.publish("Desk", handoffs=[edge("Billing", billing, **(out or {}))])
    await talker.republish(billing, handoffs=[edge("Front desk", desk, **(back or {}))])
    return desk, billing
