"""Segue as a Ray Serve application: each replica is a worker, and Ray does the scheduling."""

import logging
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ray import serve
from starlette.types import Receive, Scope, Send

from segue.agent.problems import explain
from segue.agent.schema import Schema
from segue.errors import SegueError
from segue.formats import check_file
from segue.server.app import make_app
from segue.server.process.event_loop import settle
from segue.server.runtime import open_runtime
from segue.settings import load_settings

OTHER_REQUESTS = 200
"""Room beside the calls, so that a full replica refuses a call before Ray queues it."""
TARGET_LOAD = 0.6


class Arguments(Schema):
    files: tuple[Path, ...] = ()
    """Agent files, at paths that every node has."""


class _Ingress:
    """Ray wants the app before the replica has a runtime, and in a form that it can pickle."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            replica: Any = serve.get_replica_context().servable_object
            await replica.answer(scope, receive, send)
            return
        for _ in ("startup", "shutdown"):
            await send({"type": f"{(await receive())['type']}.complete"})


class Replica:
    async def __init__(self, files: tuple[Path, ...]) -> None:  # type: ignore[misc]
        settings = load_settings()
        url = settings.database_url.get_secret_value() if settings.database_url else ""
        if not url.startswith("postgres"):
            raise SegueError("Replicas share only PostgreSQL: set SEGUE_DATABASE_URL.")
        logging.getLogger("segue").setLevel(settings.log_level.upper())
        async with AsyncExitStack() as stack:
            agents = [check_file(path).valid() for path in files]
            runtime = await stack.enter_async_context(open_runtime(settings, agents))
            await runtime.warm()
            settle()
            self.answer, self._stack = make_app(runtime), stack.pop_all()

    async def check_health(self) -> None:
        """Answering shows that the calls' event loop runs.

        The database is left out: replacing every replica while it is away would drop the calls.
        """

    async def __del__(self) -> None:
        if stack := getattr(self, "_stack", None):
            await stack.aclose()


def build(arguments: Mapping[str, Any]) -> Any:
    """The application. A Serve config file can override any of its deployment's options."""
    try:
        files = Arguments.model_validate(arguments).files
    except ValidationError as error:
        raise SegueError("\n".join(f"args.{each}" for each in explain(Arguments, error))) from None
    settings = load_settings()
    most = settings.limits.max_calls
    deployment = serve.deployment(
        name="Segue",
        max_ongoing_requests=most + OTHER_REQUESTS,
        # A socket is an ongoing request for as long as its call lasts.
        autoscaling_config={
            "min_replicas": 2,
            "max_replicas": 8,
            "target_ongoing_requests": max(1, most * TARGET_LOAD),
        },
        health_check_period_s=5,
        health_check_timeout_s=30,
        graceful_shutdown_timeout_s=settings.drain_s,
    )
    return deployment(serve.ingress(_Ingress())(Replica)).bind(files)
