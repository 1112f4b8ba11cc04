"""Static files: Studio's, and those of the browser client and the widget."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

import segue
from segue.server.http.auth import WEB_PATH
from segue.server.http.cookies import STATIC_PATH
from segue.store.errors import NotFound

# The system's MIME table may give .js as text/plain, which browsers refuse to run as a module.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".ts": "text/plain",
}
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
_WEB_HEADERS = {
    "access-control-allow-origin": "*",
    "cross-origin-resource-policy": "cross-origin",
    "x-content-type-options": "nosniff",
    # Every view of every page that has the widget would otherwise fetch each file.
    "cache-control": "max-age=600",
}


def _files(folder: str) -> dict[str, Path]:
    root = Path(segue.__file__).with_name(folder)
    return {p.relative_to(root).as_posix(): p for p in root.rglob("*") if p.suffix in _TYPES}


_STUDIO, _WEB = _files("studio"), _files("web")

router = APIRouter()


@router.get("/")
async def index() -> FileResponse:
    return await static_file("index.html")


@router.get(STATIC_PATH + "{name:path}")
async def static_file(name: str) -> FileResponse:
    if not (path := _STUDIO.get(name)):
        raise NotFound("Studio has no such file.")
    return FileResponse(path, media_type=_TYPES[path.suffix], headers=_HEADERS)


@router.get(WEB_PATH + "{name:path}")
async def web_file(name: str) -> FileResponse:
    if not (path := _WEB.get(name)):
        raise NotFound("The client and the widget have no such file.")
    return FileResponse(path, media_type=_TYPES[path.suffix], headers=_WEB_HEADERS)
