"""One signed POST, in the Standard Webhooks scheme."""

import asyncio
import base64
import hmac
import logging
import time

import httpx2

from segue.errors import SegueError
from segue.settings.webhooks import Webhooks
from segue.tools.transport import HEADERS, explain


class WebhookSender:
    """Holds the HTTP client for the webhook URL."""

    def __init__(self, settings: Webhooks) -> None:
        self._settings = settings
        # The address is the operator's own, so it may be private and needs no guard.
        self._client = httpx2.AsyncClient(headers=HEADERS, timeout=None, trust_env=False)
        logging.getLogger("httpx2").setLevel(logging.WARNING)  # It logs URLs, which hold secrets.

    async def post(self, id: str, body: bytes) -> None:
        """Raises `SegueError` unless the answer is a 2xx. The answer's body is never read."""
        settings, timestamp = self._settings, str(int(time.time()))
        signature = hmac.digest(settings.key, f"{id}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": timestamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        request = self._client.stream("POST", str(settings.url), content=body, headers=headers)
        try:
            async with asyncio.timeout(settings.timeout_s), request as reply:
                if not reply.is_success:
                    raise SegueError(f"The receiver answered {reply.status_code}.")
        except TimeoutError:
            raise SegueError(f"The receiver took more than {settings.timeout_s:g} s.") from None
        except httpx2.HTTPError as error:
            raise SegueError(f"The receiver {explain(error)}.") from None

    async def aclose(self) -> None:
        await self._client.aclose()
