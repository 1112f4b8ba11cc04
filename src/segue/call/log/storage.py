"""The log as it leaves the engine: JSON, with only markers for what was private."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, assert_never

from pydantic import TypeAdapter, ValidationError

from segue.call import log
from segue.errors import SegueError

WITHHELD = "[private]"

KINDS: dict[str, type[log.Fact]] = {
    "CallStarted": log.CallStarted,
    "CallResumed": log.CallResumed,
    "UserdataSet": log.UserdataSet,
    "LanguageSet": log.LanguageSet,
    "Configured": log.Configured,
    "TurnAdded": log.TurnAdded,
    "TurnRevised": log.TurnRevised,
    "ItemDeleted": log.ItemDeleted,
    "ToolCalled": log.ToolCalled,
    "ToolReturned": log.ToolReturned,
    "HandoffStarted": log.HandoffStarted,
    "TargetIsPrivate": log.TargetIsPrivate,
    "HandoffCompleted": log.HandoffCompleted,
    "HandoffAborted": log.HandoffAborted,
    "DelegateStarted": log.DelegateStarted,
    "DelegateActing": log.DelegateActing,
    "DelegateEnded": log.DelegateEnded,
    "FieldsSet": log.FieldsSet,
    "FieldAsked": log.FieldAsked,
    "FieldMissed": log.FieldMissed,
    "CollectionEnded": log.CollectionEnded,
    "SilenceNoticed": log.SilenceNoticed,
    "HookRan": log.HookRan,
    "TransferBegan": log.TransferBegan,
    "TransferTried": log.TransferTried,
    "DraftWasted": log.DraftWasted,
    "TextDropped": log.TextDropped,
    "TokensSpent": log.TokensSpent,
    "AudioTranscribed": log.AudioTranscribed,
    "ResponseLogged": log.ResponseLogged,
    "CallEnded": log.CallEnded,
}
"""The name under which each kind of fact is stored. A released name never changes."""
_NAMES = {kind: name for name, kind in KINDS.items()}


class UnreadableFact(SegueError):
    """A stored entry has a kind or a value that this release does not know."""


def withhold_private(entry: log.Entry) -> log.Entry:
    if entry.private is None:
        return entry
    fact = entry.fact
    match fact:
        case log.TurnAdded():
            fact = replace(fact, text=fact.text and "")  # None shows a resume that it was cut off.
        case log.TurnRevised():
            fact = replace(fact, text="", attachment=None, played=None)
        case log.ToolCalled():
            fact = replace(fact, arguments="{}", attachment=None)
        case log.ToolReturned():
            fact = replace(fact, output=WITHHELD)
        case log.TextDropped():
            fact = replace(fact, text="", figure="")
        case log.UserdataSet():
            fact = log.UserdataSet({})
        case log.FieldsSet():
            fact = log.FieldsSet(dict.fromkeys(fact.values))
        case log.HandoffStarted():
            fact = replace(fact, scores={}, to_beat=None)
        case log.ResponseLogged():
            fact = replace(fact, sent=None, error=fact.error and WITHHELD)
        case log.HookRan() | log.HandoffAborted():
            fact = replace(fact, error=fact.error and WITHHELD)
        case (
            log.CallStarted()
            | log.CallResumed()
            | log.LanguageSet()
            | log.Configured()
            | log.ItemDeleted()
            | log.TargetIsPrivate()
            | log.HandoffCompleted()
            | log.DelegateStarted()
            | log.DelegateActing()
            | log.DelegateEnded()
            | log.FieldAsked()
            | log.FieldMissed()
            | log.CollectionEnded()
            | log.SilenceNoticed()
            | log.TransferBegan()
            | log.TransferTried()
            | log.DraftWasted()
            | log.TokensSpent()
            | log.AudioTranscribed()
            | log.CallEnded()
        ):
            pass  # These hold nothing that a caller or a tool supplied in the stage.
        case _:
            assert_never(fact)
    return replace(entry, fact=fact)


def to_record(fact: log.Fact) -> tuple[str, dict[str, Any]]:
    """A fact's kind and its fields. Both are a storage format."""
    kind = _NAMES[type(fact)]
    return kind, _adapter(kind).dump_python(fact, mode="json")


def from_record(kind: str, fields: dict[str, Any]) -> log.Fact:
    if kind in KINDS:
        with suppress(ValidationError):
            return _adapter(kind).validate_python(fields)
    raise UnreadableFact(
        f"The call's log holds a '{kind[:80]}' entry that this version of Segue cannot read. "
        "A newer version probably wrote it, and only that can read or resume the call."
    )


@cache
def _adapter(kind: str) -> TypeAdapter[log.Fact]:
    return TypeAdapter(KINDS[kind])
