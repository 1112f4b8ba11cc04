"""What agents remember of a returning caller."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from segue.server.http.dependencies import Admin, Reader, TheRuntime

router = APIRouter(prefix="/v1/contacts", tags=["contacts"])


class RememberedCall(BaseModel):
    call_id: str
    agent: str
    userdata: dict[str, Any]
    summary: str | None
    at: datetime
    expires_at: datetime


class Remembered(BaseModel):
    items: list[RememberedCall]


class Forgotten(BaseModel):
    calls: int


@router.get("/{contact_key:path}/memory")
async def get_memory(_: Reader, runtime: TheRuntime, contact_key: str) -> Remembered:
    """What each of the contact's latest calls has left, newest first."""
    rows = await runtime.store.memories.of(contact_key)
    return Remembered(items=[RememberedCall(**vars(row)) for row in rows])


@router.delete("/{contact_key:path}/memory")
async def erase_memory(_: Admin, runtime: TheRuntime, contact_key: str) -> Forgotten:
    """For every agent, and for calls that are under way. The calls themselves stay."""
    return Forgotten(calls=await runtime.store.memories.erase(contact_key))
