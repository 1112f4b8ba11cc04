"""All of Studio's routes. They change with its pages, so they are no part of the API."""

from fastapi import APIRouter

from segue.server.studio import calls, editor, pages, signin, voices, wrong_handoffs

router = APIRouter(include_in_schema=False)
for part in (pages, signin, editor, voices, calls, wrong_handoffs):
    router.include_router(part.router)
