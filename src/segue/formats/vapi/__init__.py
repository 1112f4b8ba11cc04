"""Vapi's squads and assistants."""

from collections.abc import Sequence

from segue.formats.exports.builder import Builder, one_at_a_time
from segue.formats.exports.part import Part
from segue.formats.vapi.squad import Squad

BUILT_IN = {
    "customer.number": "human_phone_number",
    "phoneNumber.number": "agent_phone_number",
    "now": "now",
    "date": "date",
    "time": "time",
    "month": "date",
    "day": "date",
    "year": "date",
}
HARMLESS = frozenset(
    [
        "id",
        "orgId",
        "createdAt",
        "updatedAt",
        "metadata",
        "isServerUrlSecretSet",
        "strict",
        "numberE164CheckEnabled",
        "blocking",
        "latestVersion",
        "$schema",
    ]
)
"""Keys that do not change what happens on a call."""

_ASSISTANT_KEYS = ("model", "firstMessage", "voice", "transcriber", "systemPrompt")


def translate(builder: Builder, entries: Sequence[Part]) -> None:
    found = list(map(_requested, entries))
    squads = [each for each in found if each.has("members")]
    assistants = [each for each in found if any(map(each.has, _ASSISTANT_KEYS))]
    if workflow := next((each for each in found if each.has("nodes")), None):
        workflow.error("is a Vapi workflow; only squads and assistants are imported")
    elif not (squads or assistants):
        found[0].error("holds no squad or assistant; give it together with the one that uses it")
    elif squads[1:]:
        one_at_a_time("squad", squads)
    elif not squads and len(own := _rivals(assistants)) > 1:
        one_at_a_time("assistant", own)
    else:
        main = (squads or assistants)[0]
        builder.origins[()] = main.place
        Squad(builder, found).read(main)
        for each in found:
            # Another file may be a list of everything in the account.
            if not each.read and (each.place[0] == main.place[0] or len(each.place) == 1):
                each.drop("nothing names it by its id or name")


def _requested(entry: Part) -> Part:
    """A request to create a call holds the squad or the assistant under its name."""
    return next((entry.part(key) for key in ("squad", "assistant") if entry.data.get(key)), entry)


def _rivals(assistants: Sequence[Part]) -> list[Part]:
    """Those in the first one's file. The other files hold what it hands off to."""
    return [each for each in assistants if each.place[0] == assistants[0].place[0]]
