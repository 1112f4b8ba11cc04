"""What the Talk and Calls pages need beyond /v1."""

import asyncio

from fastapi import APIRouter
from pydantic import BaseModel

from segue.errors import SegueError
from segue.registry.call_setup import CallRequest, book
from segue.registry.definition import Invalid
from segue.scenarios.from_call import scenario_from
from segue.server.api.calls import IceServer, ice_servers
from segue.server.http.dependencies import Admin, Reader, TheRuntime
from segue.server.studio.graph import Graph, graph_of

router = APIRouter(prefix="/studio/api")


class Scenario(BaseModel):
    text: str


class Dialed(BaseModel):
    session_id: str
    channel: str
    ice_servers: list[IceServer]
    graph: Graph


@router.post("/dial")
async def dial(who: Admin, runtime: TheRuntime, body: CallRequest) -> Dialed:
    """Store a call for the page to connect to.

    A socket's address is too short for its values, and a browser is not told why one was refused.
    """
    runtime.calls.admission.check_new(who.id)
    booked = await book(runtime.registry, body)
    graph = await asyncio.to_thread(graph_of, booked.agent)
    call = await runtime.calls.create(booked.booking, "socket", who.id)
    return Dialed(
        session_id=call.id, channel=call.channel, ice_servers=ice_servers(runtime), graph=graph
    )


@router.get("/calls/{call_id}/scenario")
async def get_scenario(_: Reader, runtime: TheRuntime, call_id: str) -> Scenario:
    call, entries = await runtime.store.calls.get(call_id), await runtime.calls.entries(call_id)
    try:
        return Scenario(text=await asyncio.to_thread(scenario_from, entries, f"Call {call.id}"))
    except SegueError as error:
        raise Invalid(str(error)) from None
