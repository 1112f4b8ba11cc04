"""Who a request is from, and what they may do."""

import hmac
from dataclasses import dataclass
from typing import Literal

from starlette.requests import HTTPConnection

from segue.registry.call_setup import CallRequest, Choice
from segue.server.errors import ApiError
from segue.server.http.cookies import Sessions, is_public
from segue.settings import Settings
from segue.store.calls import CallRow
from segue.store.keys import SETTINGS_KEY, TOKEN_PREFIX, Keys, Scope, Token, digest

PROTOCOL_PREFIX = "openai-insecure-api-key."
"""How OpenAI's browser clients send a credential: as one of the socket's subprotocols."""
WEB_PATH, PUBLIC_API_PATH = "/web/", "/v1/public/"
"""These answer a page of any origin, with no credential. A public key lists its own origins."""


@dataclass(frozen=True)
class Principal:
    id: str
    """A key's id. For a call token, that of the key that made it."""
    scope: Scope | Literal["token", "visitor"]
    token: Token | None = None
    origin: str = ""
    """The visitor's page, on a route that answers any origin."""

    def need(self, *scopes: Scope) -> "Principal":
        if self.scope not in ("admin", *scopes):
            wanted = " or ".join((*scopes, "admin"))
            raise ApiError(403, f"This needs a key with the {wanted} scope.")
        return self

    def owns(self, call: CallRow) -> bool:
        """Whether they may take part in the call."""
        if self.token:
            return call.token_id == self.token.id
        return self.scope == "admin" or (self.scope == "call" and call.owner == self.id)

    def may_book(self, request: CallRequest) -> None:
        """An inline or changed agent could send the server's secrets anywhere."""
        choices: tuple[Choice, ...] = request.agent_team.members if request.agent_team else ()
        if self.scope != "admin" and any(
            each.agent is not None or each.agent_override or each.agent_version == "draft"
            for each in (request, *choices)
        ):
            raise ApiError(403, "An inline agent, an override or a draft needs an admin key.")


async def authenticate(connection: HTTPConnection, settings: Settings, keys: Keys) -> Principal:
    if connection.scope["path"].startswith((WEB_PATH, PUBLIC_API_PATH)):
        return Principal("", "visitor", origin=connection.headers.get("origin", "").lower())
    if is_public(connection.scope["path"]):
        return Principal("", "visitor")
    scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = connection.headers.get("x-api-key", "")
    secret, own = secret.strip(), settings.api_key
    if own and secret and hmac.compare_digest(digest(secret), digest(own.get_secret_value())):
        return Principal(SETTINGS_KEY, "admin")
    if secret and not secret.startswith(TOKEN_PREFIX) and (key := await keys.find(secret)):
        return Principal(key.id, key.scope)
    if connection.scope["type"] == "websocket":
        secret = secret or _from_browser(connection)
        if secret.startswith(TOKEN_PREFIX) and (token := await keys.find_token(secret)):
            return Principal(token.key_id, "token", token)
    if not secret and (holder := await Sessions(settings, keys).signed_in(connection)):
        return Principal(holder.key_id, holder.scope)
    raise ApiError(401, "Send a valid key as a Bearer token.", "invalid_api_key")


def _from_browser(socket: HTTPConnection) -> str:
    """Only a call token may come this way, since addresses end up in logs."""
    for offered in socket.scope.get("subprotocols", ()):
        if offered.startswith(PROTOCOL_PREFIX):
            return str(offered.removeprefix(PROTOCOL_PREFIX))
    return socket.query_params.get("token", "")
