"""The list of calls, a call's timeline, and the funnel."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from segue.analytics.filters import Cohort, Filter
from segue.analytics.funnel import Funnel
from segue.analytics.listing import CallList
from segue.analytics.timeline import SentView, Timeline
from segue.server.http.dependencies import Reader, TheRuntime
from segue.store.tables import MAX_NUMBER

router = APIRouter(prefix="/v1", tags=["analytics"])


class Search(Filter):
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=MAX_NUMBER)


@router.get("/analytics/calls")
async def search_calls(
    _: Reader, runtime: TheRuntime, search: Annotated[Search, Query()]
) -> CallList:
    """Newest first, each with its path through the stages and its outcome."""
    return await runtime.analytics.calls(search, search.limit, search.offset)


@router.get("/analytics/funnel")
async def get_funnel(_: Reader, runtime: TheRuntime, cohort: Annotated[Cohort, Query()]) -> Funnel:
    """The calls that reach, complete and drop at each stage."""
    return await runtime.analytics.funnel(cohort)


@router.get("/calls/{call_id}/timeline")
async def get_timeline(_: Reader, runtime: TheRuntime, call_id: str) -> Timeline:
    entries = await runtime.calls.entries(call_id)
    return await runtime.analytics.timeline(await runtime.store.calls.get(call_id), entries)


@router.get("/calls/{call_id}/responses/{response_id}/view")
async def get_view(_: Reader, runtime: TheRuntime, call_id: str, response_id: str) -> SentView:
    """What the model was sent for one response, rebuilt from the log."""
    call, entries = await runtime.store.calls.get(call_id), await runtime.calls.entries(call_id)
    return await runtime.analytics.view(call, entries, response_id)
