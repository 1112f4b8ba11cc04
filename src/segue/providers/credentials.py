"""A service's key, and keeping it out of messages."""

import os
from collections.abc import Iterator
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote, urlsplit

from segue.settings import Service


def key_of(service: Service) -> str:
    if service.key:
        return service.key.get_secret_value().strip()
    return os.environ.get(service.key_env, "").strip() if service.key_env else ""


def is_loopback(url: str) -> bool:
    """Loopback addresses bypass any proxy, which would otherwise see the key."""
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def scrub(text: str, service: Service) -> str:
    """The text without anything from the service's settings that may be a secret."""
    headers = [value.get_secret_value() for value in service.headers.values()]
    secrets = {key_of(service), urlsplit(service.url or "").password or ""}
    # Short values here are words such as "preview", which a message needs in order to be read.
    others = [
        *headers,
        *(value.rpartition(" ")[2] for value in headers),
        *service.query.values(),
        *_strings(service.options),
    ]
    secrets.update(value for value in others if len(value) >= 8)
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "[hidden]").replace(quote(secret, safe=""), "[hidden]")
    return text


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
