"""/v1/keys."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import Field

from segue.agent.schema import Schema, Text
from segue.server.http.dependencies import Admin, Page, Paging, TheRuntime
from segue.store.keys import Key, Scope

router = APIRouter(prefix="/v1/keys", tags=["keys"])


class NewKey(Schema):
    name: Text = Field(max_length=200)
    scope: Scope


@dataclass(frozen=True, kw_only=True)
class MadeKey(Key):
    key: str
    """Shown only this once."""


@router.post("", status_code=201)
async def create_key(_: Admin, runtime: TheRuntime, body: NewKey) -> MadeKey:
    key, secret = await runtime.store.keys.create(body.name, body.scope)
    return MadeKey(**vars(key), key=secret)


@router.get("")
async def list_keys(_: Admin, runtime: TheRuntime, window: Paging) -> Page[Key]:
    return window.page(await runtime.store.keys.page(*window.span))


@router.delete("/{key_id}")
async def revoke_key(_: Admin, runtime: TheRuntime, key_id: str) -> Key:
    return await runtime.store.keys.revoke(key_id)
