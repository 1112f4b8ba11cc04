"""One set of failures, worded in each API's own shape."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from segue.agent.problems import dotted
from segue.call.log.storage import UnreadableFact
from segue.errors import SegueError
from segue.registry.definition import Invalid, Malformed
from segue.store.columns import dumps
from segue.store.errors import Conflict, NotFound, Unavailable

HANDLED = (SegueError, RequestValidationError, HTTPException)

_STATUS = (
    (Malformed, 422),
    (Invalid, 400),
    (NotFound, 404),
    (Conflict, 409),
    (UnreadableFact, 409),
    (Unavailable, 503),
)


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return dumps(content).encode()


class ApiError(SegueError):
    def __init__(
        self, status: int, message: str, code: str | None = None, errors: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.status, self.errors = status, list(errors)
        self.code = code or ("invalid_request" if status in (400, 422) else _name(status))


async def refusal(connection: HTTPConnection, cause: Exception) -> Reply:
    error, path = _as_api_error(cause), connection.scope["path"]
    status, message = error.status, str(error)
    if (
        isinstance(cause, HTTPException)
        and status in (404, 405)
        and path.startswith("/api/projects/")
    ):
        # Microsoft's client has many operations, and shows its user only this message.
        message = f"Segue does not support {connection.scope.get('method', 'GET')} {path[:200]}."
    body: dict[str, Any]
    if connection.scope["type"] == "websocket" or path.startswith("/api/projects/"):
        status = 400 if status == 422 else status
        kind = "server_error" if status >= 500 else "invalid_request_error"
        details = [{"code": error.code, "message": each} for each in error.errors]
        body = {"error": {"code": error.code, "message": message, "type": kind, "details": details}}
    elif path.startswith("/api/"):
        status = 400 if status == 422 else status
        body = {"success": False, "error": message, "code": error.code.upper()}
    else:
        body = {"detail": {"message": message, "errors": error.errors}}
    headers: Mapping[str, str] | None = getattr(cause, "headers", None)
    return Reply(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else headers)


def _as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, HTTPException):
        return ApiError(error.status_code, str(error.detail))
    if isinstance(error, RequestValidationError):
        # The input is left out, since it may hold a secret.
        found = [
            f"{dotted(tuple(each['loc'][1:] or each['loc']))}: "
            + ("unknown key" if each["type"] == "extra_forbidden" else each["msg"])
            for each in error.errors()[:20]
        ]
        return ApiError(422, f"The request is not valid: {'; '.join(found)}", errors=found)
    status = next((status for kind, status in _STATUS if isinstance(error, kind)), 500)
    problems = error.problems if isinstance(error, Invalid) else []
    return ApiError(status, str(error), errors=list(map(str, problems)))


def _name(status: int) -> str:
    return {413: "too_large"}.get(status) or HTTPStatus(status).name.lower()
