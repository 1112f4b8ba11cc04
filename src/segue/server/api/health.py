"""/healthz, /readyz and /metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.exposition import choose_encoder

from segue.server.errors import Reply
from segue.server.http.dependencies import Reader, TheRuntime

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> Reply:
    return Reply({"status": "ok"})


@router.get("/readyz")
async def ready(runtime: TheRuntime) -> Reply:
    if runtime.calls.admission.draining:
        return Reply({"status": "draining"}, 503)
    if not runtime.ready:
        return Reply({"status": "warming"}, 503)
    if runtime.calls.admission.overloaded:
        return Reply({"status": "overloaded"}, 503)
    if runtime.store.log_writer.failing or not await runtime.store.database.answers():
        return Reply({"status": "database unavailable"}, 503)
    return Reply({"status": "ready"})


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(_: Reader, runtime: TheRuntime, request: Request) -> Response:
    """The metrics of the workers on this port, for Prometheus."""
    encode, media_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(runtime.telemetry.exposed), media_type=media_type)
