"""Loads and runs the `@tool` functions that the operator has registered."""

import asyncio
import copy
import hashlib
import importlib
import importlib.util
import inspect
import json
import logging
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic_core import to_json

from segue.agent.steps import Python
from segue.agent.tools import Tool
from segue.call.services import Invocation, Outcome
from segue.errors import SegueError
from segue.providers.threads import in_background
from segue.toolkit import MARK, ToolContext, ToolError
from segue.tools.signatures import Signature

MAX_THREADS = 32

log = logging.getLogger(__name__)


class PythonTools:
    """Holds the functions loaded at start-up, and the threads that are running them."""

    def __init__(self, modules: Sequence[str]) -> None:
        self.functions: dict[str, tuple[Callable[..., Any], Signature]] = {}
        self._free = asyncio.Semaphore(MAX_THREADS)
        self._threads: set[asyncio.Task[Any]] = set()
        for module in dict.fromkeys(modules):
            try:
                self._register(_load(module))
            except Exception as error:  # Importing runs the operator's code.
                raise SegueError(f"setting tools.python: {module}: {_cause(error)}") from None

    def _register(self, module: ModuleType) -> None:
        values = (each for each in vars(module).values() if callable(each))
        marked = [each for each in values if isinstance(getattr(each, MARK, None), str)]
        if not marked:
            raise SegueError("has no function marked with @tool")
        for function in marked:
            name = getattr(function, MARK)
            if name in self.functions and self.functions[name][0] is not function:
                raise SegueError(f"another tool is already named '{name}'")
            try:
                self.functions[name] = function, Signature(function)
            except Exception as error:
                raise SegueError(f"the tool '{name}': {str(error).splitlines()[0]}") from None

    def described(self, tool: Tool, python: Python) -> Tool:
        """Fill in from the function whatever the agent's file leaves out."""
        if python.name not in self.functions:
            return tool
        signature = self.functions[python.name][1]
        own = tool.parameters.get("properties") or python.args is not None
        parameters = tool.parameters if own else signature.parameters
        description = tool.description or signature.description
        return tool.model_copy(update={"description": description, "parameters": parameters})

    async def run(self, python: Python, invocation: Invocation) -> Outcome:
        if python.name not in self.functions:
            raise SegueError(f"The Python tool '{python.name}' is not registered on this server.")
        function, signature = self.functions[python.name]
        scope, arguments = copy.deepcopy((dict(invocation.scope), dict(invocation.arguments)))
        context = ToolContext(
            userdata=dict(scope.get("userdata", {})),
            vars=scope.get("vars", {}),
            system_vars=scope.get("system_vars", {}),
            call_id=invocation.call_id,
            idempotency_key=invocation.key,
        )
        before = {name: to_json(value) for name, value in context.userdata.items()}

        def call() -> Any:
            with _contained(python.name):
                return function(**signature.bind(arguments, context))

        value = call() if inspect.iscoroutinefunction(function) else await self._in_thread(call)
        with _contained(python.name):
            value = await value if inspect.isawaitable(value) else value
            after = {name: to_json(value) for name, value in context.userdata.items()}
            changed = {
                str(name): json.loads(after.get(name, b"null"))
                for name in before | after
                if before.get(name) != after.get(name)
            }
            return Outcome(json.loads(to_json(value)), changed)

    async def _in_thread(self, call: Callable[[], Any]) -> Any:
        """A thread cannot be stopped, so one that has timed out holds its slot until it ends."""
        await self._free.acquire()
        task = asyncio.create_task(in_background(call))
        self._threads.add(task)
        task.add_done_callback(self._ended)
        await asyncio.wait([task])
        return task.result()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._threads.discard(task)
        self._free.release()
        if not task.cancelled():
            task.exception()

    async def aclose(self) -> None:
        for task in self._threads:
            task.cancel()
        await asyncio.gather(*self._threads, return_exceptions=True)


@contextmanager
def _contained(name: str) -> Iterator[None]:
    try:
        yield
    except (ToolError, SegueError) as error:
        raise SegueError(str(error) or "The tool failed.") from None
    except (Exception, SystemExit) as error:
        # Its text may hold a secret, or what was said in a private stage.
        frames = traceback.extract_tb(error.__traceback__)[2:]
        trail = "".join(f"\n  {each.filename}:{each.lineno} in {each.name}" for each in frames)
        log.error("The Python tool '%s' raised %s%s", name, type(error).__name__, trail)
        raise SegueError("The tool failed unexpectedly.") from None


def _load(name: str) -> ModuleType:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise SegueError("there is no such file")
    unique = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(unique, path)
    assert spec and spec.loader
    if str(path.parent) not in sys.path:  # So that it can import the files beside it.
        sys.path.append(str(path.parent))
    module = sys.modules[unique] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _cause(error: Exception) -> str:
    if isinstance(error, SegueError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"line {each.lineno}: " for each in frames if each.name == "<module>"]
    return f"{''.join(lines[:1])}{type(error).__name__}: {error}"
