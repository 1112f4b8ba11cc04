"""A request's body, checked for size and shape before anything is built from it."""

import asyncio
import json
import math
from typing import Any

from starlette.requests import Request

from segue.formats.document import MAX_DEPTH, MAX_VALUES
from segue.server.errors import ApiError

READ_TIMEOUT_S = 30
ENVELOPE_DEPTH = 4
"""An agent inside a team inside a request may be as deep as one in a file."""


async def read_json(request: Request, limit: int) -> bytes:
    if body := await read_body(request, limit, READ_TIMEOUT_S):
        await asyncio.to_thread(parse_json, body, "The body")
    return body


async def read_body(request: Request, limit: int, timeout_s: float) -> bytes:
    too_large = ApiError(413, f"The body is larger than the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(timeout_s):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise ApiError(408, f"The body did not arrive in {timeout_s:g} s.") from None
    return bytes(body)


def parse_json(text: str | bytes, name: str) -> Any:
    try:
        data = json.loads(text, object_pairs_hook=_unique)
        _measure(data, name)
    except RecursionError:
        raise _too_deep(name) from None
    except UnicodeError:
        raise ApiError(400, f"{name} is not valid Unicode text.") from None
    except ValueError as error:
        raise ApiError(400, f"{name} is not valid JSON: {error}.") from None
    return data


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key '{key[:80]}' is given twice")
        mapping[key] = value
    return mapping


def _measure(data: Any, name: str) -> None:
    level, total = [data], 0
    for _ in range(MAX_DEPTH + ENVELOPE_DEPTH + 1):
        if (total := total + len(level)) > MAX_VALUES:
            raise ApiError(413, f"{name} holds more than the limit of {MAX_VALUES:,} values.")
        below: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                below += (*value, *value.values())
            elif isinstance(value, list):
                below += value
            elif isinstance(value, str):
                value.encode()  # Raises for half of a surrogate pair.
            elif isinstance(value, float) and not math.isfinite(value):
                raise ValueError("a number is not finite")
        if not (level := below):
            return
    raise _too_deep(name)


def _too_deep(name: str) -> ApiError:
    limit = MAX_DEPTH + ENVELOPE_DEPTH
    return ApiError(400, f"{name} is nested deeper than the limit of {limit} levels.")
