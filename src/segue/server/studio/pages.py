"""Studio's static files."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

import segue
from segue.server.http.cookies import STATIC_PATH
from segue.store.errors import NotFound

ROOT = Path(segue.__file__).with_name("studio")

# The system's MIME table may give .js as text/plain, which browsers refuse to run as a module.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {p.relative_to(ROOT).as_posix(): p for p in ROOT.rglob("*") if p.suffix in _TYPES}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "media", "connect")),
    *(f"{rule} 'none'" for rule in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-cache",
}

router = APIRouter()


@router.get("/")
async def index() -> FileResponse:
    return await static_file("index.html")


@router.get(STATIC_PATH + "{name:path}")
async def static_file(name: str) -> FileResponse:
    if not (path := _FILES.get(name)):
        raise NotFound("Studio has no such file.")
    return FileResponse(path, media_type=_TYPES[path.suffix], headers=_HEADERS)
