"""Reads a file that has one JSON object on each line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from segue.errors import SegueError

Line = TypeVar("Line", bound=BaseModel)
Item = TypeVar("Item")


def read_lines(path: Path, shape: type[Line], convert: Callable[[int, Line], Item]) -> list[Item]:
    """`convert` gets each line's number and value. Any error is given the file and the line."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SegueError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SegueError(f"{path}: not UTF-8 text; save the file as UTF-8") from None
    items = []
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                items.append(convert(number, _parse(line, shape)))
            except SegueError as error:
                raise SegueError(f"{path}:{number}: {error}") from None
    return items


def _parse(text: str, shape: type[Line]) -> Line:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise SegueError(
            f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
        ) from None
    except (RecursionError, ValueError):
        raise SegueError("the JSON is nested too deeply, or holds too long a number") from None
    if not isinstance(data, dict):
        raise SegueError('should be an object, such as {"text": "Hello"}')
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise SegueError("; ".join(causes)) from None
