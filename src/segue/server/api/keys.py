"""/v1/keys, and with it the routes of public keys."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from segue.agent.schema import Schema, Text
from segue.server.api import public_keys
from segue.server.http.dependencies import Admin, Page, Paging, TheRuntime
from segue.store.keys import Key, Scope

router = APIRouter()
router.include_router(public_keys.router)


class NewKey(Schema):
    name: Text = Field(max_length=200)
    scope: Scope


@dataclass(frozen=True, kw_only=True)
class MadeKey(Key):
    key: str
    """Shown only this once."""


@router.post("/v1/keys", status_code=201, tags=["keys"])
async def create_key(_: Admin, runtime: TheRuntime, body: NewKey) -> MadeKey:
    key, secret = await runtime.store.keys.create(body.name, body.scope)
    return MadeKey(**vars(key), key=secret)


@router.get("/v1/keys", tags=["keys"])
async def list_keys(_: Admin, runtime: TheRuntime, window: Paging) -> Page[Key]:
    return window.page(await runtime.store.keys.page(*window.span))


@router.delete("/v1/keys/{key_id}", tags=["keys"])
async def revoke_key(_: Admin, runtime: TheRuntime, key_id: str) -> Key:
    return await runtime.store.keys.revoke(key_id)
