"""Repairs a request that a service refuses, and remembers what worked for that model."""

import logging

import openai

from segue.providers.openai_compat.message_order import Json
from segue.providers.openai_compat.repairs import Repair, candidates

log = logging.getLogger(__name__)

MAX_TRIED = 8
MAX_REMEMBERED = 32
MAX_COMPLAINT = 4000
# llama.cpp and Ollama answer 500 when a chat template refuses the messages.
_REFUSALS = (400, 422, 500)


class Attempts:
    """Holds one request, and the repairs tried on it. `known` is shared by a model's requests."""

    def __init__(self, body: Json, known: list[Repair], *, reorder: bool) -> None:
        self._original, self._known, self._reorder = body, known, reorder
        self._in_use = list(known)
        self._tried: list[Repair] = []
        self._complaint = ""
        self.body = self._repaired(self._in_use)

    def repair(self, error: openai.APIError) -> bool:
        """Change `body` as the error suggests. False if there is nothing left to try."""
        if len(self._tried) >= MAX_TRIED or not (complaint := complaint_of(error)):
            return False
        if complaint == self._complaint:  # The last repair was beside the point.
            self._in_use.pop()
            self.body = self._repaired(self._in_use)
        self._complaint = complaint
        for repair in candidates(complaint, self.body, reorder=self._reorder):
            if repair in self._tried or repair in self._in_use:
                continue
            if (body := self._repaired([*self._in_use, repair])) != self.body:
                self._tried.append(repair)
                self._in_use.append(repair)
                self.body = body
                return True
        return False

    def accepted(self) -> None:
        """Remember the repairs, which only now are known to be right."""
        for repair in self._tried:
            if repair.lasting and repair in self._in_use and repair not in self._known:
                self._known.append(repair)
                model = self.body.get("model")
                log.warning("The chat model %.80r refused a request: now %s.", model, repair.change)
        del self._known[:-MAX_REMEMBERED]

    def _repaired(self, repairs: list[Repair]) -> Json:
        body = self._original
        for repair in sorted(repairs, key=lambda each: each.step):
            body = repair.apply(body)
        return body


def complaint_of(error: openai.APIError) -> str:
    """What a service said against a request, in lower case. Empty for any other failure."""
    if isinstance(error, openai.APIStatusError) and error.status_code not in _REFUSALS:
        return ""
    return _words(error.body)[:MAX_COMPLAINT].lower()


def _words(value: object, depth: int = 8) -> str:
    if isinstance(value, dict):
        # A validation error quotes the request under `input`, and a caller wrote part of that.
        value = [each for key, each in value.items() if key not in ("input", "request_id")]
    if isinstance(value, list):
        return " ".join(_words(each, depth - 1) for each in value) if depth else ""
    return value if isinstance(value, str) else ""
