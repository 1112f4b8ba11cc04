"""What the Talk and Calls pages need beyond /v1."""

import asyncio

from fastapi import APIRouter
from pydantic import BaseModel

from segue.errors import SegueError
from segue.registry.call_setup import CallRequest, book
from segue.registry.definition import Invalid
from segue.scenarios.from_call import scenario_from
from segue.server.api.agents import Done
from segue.server.http.dependencies import Admin, Reader, TheRuntime

router = APIRouter(prefix="/studio/api")


class Scenario(BaseModel):
    text: str


@router.post("/dial")
async def check_call(_: Admin, runtime: TheRuntime, body: CallRequest) -> Done:
    """Whether the call could start. A browser is not told why a socket was refused."""
    await book(runtime.registry, body)
    return Done()


@router.get("/calls/{call_id}/scenario")
async def get_scenario(_: Reader, runtime: TheRuntime, call_id: str) -> Scenario:
    call, entries = await runtime.store.calls.get(call_id), await runtime.calls.entries(call_id)
    try:
        return Scenario(text=await asyncio.to_thread(scenario_from, entries, f"Call {call.id}"))
    except SegueError as error:
        raise Invalid(str(error)) from None
