"""Sign-in links, and the sessions that a cookie stands for. Each acts as the key that made it."""

import hmac
import secrets
from datetime import timedelta
from typing import NamedTuple, cast
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from segue.server.errors import ApiError
from segue.settings import Settings
from segue.store.keys import SETTINGS_KEY, Keys, Scope, digest

LINK_PREFIX = "sgl_"
SESSION_PREFIX = "sgs_"
LIFETIMES = {LINK_PREFIX: timedelta(minutes=15), SESSION_PREFIX: timedelta(days=7)}

STATIC_PATH = "/studio/static/"
REDEEM_PATH = "/studio/sign-in"


class Holder(NamedTuple):
    key_id: str
    scope: Scope


def is_public(path: str) -> bool:
    return path in ("/", REDEEM_PATH) or path.startswith(STATIC_PATH)


def cookie_name(connection: HTTPConnection) -> str:
    """Cookies ignore the port, so two servers on one machine would sign each other out."""
    port = connection.headers.get("host", "").rpartition(":")[2]
    return f"segue_{port}" if port.isascii() and port.isdigit() else "segue"


class Sessions:
    """Issues and checks sign-in links and cookies. The database holds them."""

    def __init__(self, settings: Settings, keys: Keys) -> None:
        self._settings, self._keys = settings, keys

    async def link(self, server_url: str) -> str:
        """Studio's address. If there is an admin key, it signs its first visitor in."""
        url = urlsplit(self._settings.public_url or server_url)
        host = f"localhost:{url.port}" if url.hostname in ("0.0.0.0", "::") else url.netloc
        admins = [k.id for k in await self._keys.page() if k.scope == "admin" and not k.revoked_at]
        key_id = SETTINGS_KEY if self._settings.api_key else next(iter(admins), None)
        # A browser sends a fragment to no server, in neither the request nor a Referer.
        fragment = f"#sign-in={await self._issue(LINK_PREFIX, key_id)}" if key_id else ""
        return f"{url.scheme}://{host}/{fragment}"

    async def redeem(self, link: str) -> Holder | None:
        holder = await self._holder(LINK_PREFIX, link)
        return holder if holder and await self._keys.passes.remove(digest(link)) else None

    async def begin(self, key_id: str) -> str:
        return await self._issue(SESSION_PREFIX, key_id)

    async def end(self, connection: HTTPConnection) -> None:
        await self._keys.passes.remove(digest(connection.cookies.get(cookie_name(connection), "")))

    async def signed_in(self, connection: HTTPConnection) -> Holder | None:
        secret = connection.cookies.get(cookie_name(connection), "")
        holder = await self._holder(SESSION_PREFIX, secret)
        if holder and not self._from_studio(connection):
            raise ApiError(403, "Only Studio's own pages may use its cookie.", "origin_not_allowed")
        return holder

    def _from_studio(self, connection: HTTPConnection) -> bool:
        """SameSite alone would trust other ports and sibling domains."""
        headers = connection.headers
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return False
        if "origin" not in headers:
            return connection.scope.get("method") in ("GET", "HEAD")
        own = (headers.get("host", ""), urlsplit(self._settings.public_url or "").netloc)
        return headers["origin"].lower().partition("://")[2] in {n.lower() for n in own if n}

    async def _issue(self, prefix: str, key_id: str) -> str:
        secret = prefix + secrets.token_urlsafe(32)
        seal = self._seal(secret) if key_id == SETTINGS_KEY else ""
        await self._keys.passes.add(digest(secret), key_id, seal, LIFETIMES[prefix])
        return secret

    async def _holder(self, prefix: str, secret: str) -> Holder | None:
        found = await self._keys.passes.find(digest(secret)) if secret.startswith(prefix) else None
        if found and found.key_id == SETTINGS_KEY:
            intact = hmac.compare_digest(found.seal, self._seal(secret))
            return Holder(SETTINGS_KEY, "admin") if intact else None
        return Holder(found.key_id, cast(Scope, found.scope)) if found and found.scope else None

    def _seal(self, secret: str) -> str:
        """Breaks when the settings' key changes. The database alone cannot test guesses at it."""
        key = self._settings.api_key
        return digest(f"{secret} {key.get_secret_value() if key else ''}")
