"""The stubs of a scenario that is made from a stored call."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]


class SavedStubs:
    """Holds each tool's and hook's results in order, with the request that each one answered."""

    def __init__(self) -> None:
        self._results: dict[str, list[tuple[Json, Json]]] = defaultdict(list)
        self._written: Json = {}

    def wrote(self, userdata: Mapping[str, Any]) -> None:
        """These go with the next result."""
        self._written |= userdata

    def add(self, name: str, request: Json, result: Json) -> None:
        written, self._written = self._written, {}
        self._results[name].append((request, result | ({"userdata": written} if written else {})))

    def document(self) -> dict[str, list[Json]]:
        return {name: _stubs(results) for name, results in self._results.items()}


def _stubs(results: list[tuple[Json, Json]]) -> list[Json]:
    """Requests are named only where the results differ, since a model words them differently."""
    requests, answers = zip(*results, strict=True)
    if all(answer == answers[0] for answer in answers):
        return [answers[0]]
    if all(request == requests[0] for request in requests):
        return list(answers)
    return [({"request": request} if request else {}) | answer for request, answer in results]
