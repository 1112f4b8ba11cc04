"""The web app."""

from fastapi import FastAPI

from segue import __version__
from segue.server.api import agents, analytics, calls, contacts, health, keys, outbound, tools
from segue.server.api import talkifai as subagents
from segue.server.api.chats import routes as chats
from segue.server.api.foundry import agents as foundry_agents
from segue.server.api.foundry import conversations, voice
from segue.server.errors import HANDLED, Reply
from segue.server.http.middleware import RequestGuard, refuse
from segue.server.runtime import Runtime
from segue.server.studio import routes as studio
from segue.server.transports.carriers import CARRIERS
from segue.server.transports.phone import routes as phone
from segue.server.transports.realtime import routes as realtime
from segue.server.transports.webrtc import routes as webrtc

ROUTERS = (
    health.router,
    realtime.router,
    webrtc.router,
    agents.router,
    calls.router,
    outbound.router,
    analytics.router,
    contacts.router,
    keys.router,
    foundry_agents.router,
    conversations.router,
    voice.router,
    tools.router,
    chats.router,
    subagents.router,
    studio.router,
    *map(phone.router_for, CARRIERS.values()),
)


def make_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(
        title="Segue",
        version=__version__,
        description="Send an API key as `Authorization: Bearer KEY`.",
        responses={"4XX": {"description": "A refusal, in the error shape of the route's API."}},
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Reply,
    )
    app.state.runtime = runtime
    app.add_middleware(RequestGuard, settings=runtime.settings, keys=runtime.store.keys)
    for kind in HANDLED:
        app.add_exception_handler(kind, refuse)
    for router in ROUTERS:
        app.include_router(router)
    return app
