"""`segue call`. It asks a running server, since the carrier must be able to reach the call."""

import json
import secrets
import time
from typing import Annotated, Any

import httpx2
import typer

from segue.display import printable
from segue.errors import SegueError
from segue.settings import load_settings

TIMEOUT_S = 90
POLL_EVERY_S = 1

Pairs = list[str] | None


def call(
    agent: Annotated[str, typer.Argument(help="The name or id of a published agent.")],
    to: Annotated[str, typer.Argument(help="The number to ring, such as +15550100123.")],
    var: Annotated[Pairs, typer.Option(help="One of vars: NAME=TEXT, or NAME:=JSON.")] = None,
    userdata: Annotated[Pairs, typer.Option(help="The same, for userdata.")] = None,
    idempotency_key: Annotated[
        str | None, typer.Option(help="A command that repeats this key does not dial again.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and print how it ended.")] = False,
    url: Annotated[
        str | None, typer.Option(help="The server, by default the one in the settings.")
    ] = None,
) -> None:
    """Have an agent ring a phone number. It needs an admin key in SEGUE_API_KEY."""
    values = {"vars": _read(var, "--var"), "userdata": _read(userdata, "--userdata")}
    settings, once = load_settings(), idempotency_key or secrets.token_hex(12)
    if settings.api_key is None:
        raise SegueError("Set SEGUE_API_KEY to an admin key of the server.")
    if not (once.isascii() and once.isprintable()):
        raise SegueError("--idempotency-key should be printable ASCII.")
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    url = url or settings.public_url or f"http://{host}:{settings.port}"
    headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"}
    try:
        with httpx2.Client(
            base_url=url, headers=headers, timeout=TIMEOUT_S, trust_env=False
        ) as api:
            body = {"agent_id": agent, "to": to, **values}
            placed = _json(api.post("/v1/calls", json=body, headers={"Idempotency-Key": once}))
            for warning in placed["warnings"]:
                typer.echo(printable(warning), err=True)
            typer.echo(f"{placed['session_id']} {placed['status']}")
            if wait:
                typer.echo(_end_reason(api, placed["session_id"]))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise SegueError(
            f"No answer from {url} ({error or type(error).__name__}). "
            f"To try again with no risk of a second call, add --idempotency-key {once}"
        ) from None


def _read(pairs: Pairs, flag: str) -> dict[str, Any]:
    values = {}
    for pair in pairs or ():
        name, found, value = pair.partition("=")
        if not (name.rstrip(":") and found):
            raise SegueError(f"{flag} {pair[:80]}: should be NAME=TEXT, or NAME:=JSON.")
        try:
            parsed = json.loads(value) if name.endswith(":") else value
            json.dumps(parsed, allow_nan=False)
        except (ValueError, RecursionError):
            raise SegueError(f"{flag} {name[:80]}=: what follows is not valid JSON.") from None
        values[name.removesuffix(":")] = parsed
    return values


def _json(reply: httpx2.Response) -> Any:
    try:
        body = reply.json()
        if reply.is_success:
            return body
        message = " ".join(filter(None, [body.get("session_id"), body["detail"]["message"]]))
    except (ValueError, KeyError, TypeError, AttributeError):
        message = f"{reply.url} answered {reply.status_code}, and not as a Segue server does."
    raise SegueError("\n".join(map(printable, message.splitlines())))


def _end_reason(api: httpx2.Client, id: str) -> str:
    while True:
        reason = _json(api.get(f"/v1/calls/{id}"))["session"]["close_reason"]
        if reason not in (None, "moved"):
            return str(reason)
        time.sleep(POLL_EVERY_S)
