"""What the operator lets an agent's tools reach."""

import json
import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator
from pydantic_settings import NoDecode

from segue.settings.section import Section


def _listed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if re.match(r'\s*\[\s*["\]]', value):
        return json.loads(value)
    return [each.strip() for each in value.split(",") if each.strip()]


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)]
"""A list, which an environment variable may give as JSON or with commas."""


@dataclass(frozen=True, slots=True)
class Allowance:
    """One entry of the allow list."""

    place: IPv4Network | IPv6Network | str
    port: int | None

    @classmethod
    def read(cls, entry: str) -> "Allowance":
        ported = re.fullmatch(r"(\[.+\]|[^:]+):([0-9]{1,5})", entry)
        host, port = (ported[1], int(ported[2])) if ported else (entry, None)
        if port is None or 0 < port < 65536:
            try:
                return cls(ip_network(host.strip("[]"), strict=False), port)
            except ValueError:
                if re.fullmatch(r"(\*\.)?([\w-]+\.)*[a-z][\w-]*\.?", host, re.ASCII | re.I):
                    return cls(host.lower().rstrip("."), port)
        raise ValueError(
            f"'{entry}' should be a host, *.domain, address or network, with an optional port, "
            "such as crm.internal:8080 or 10.0.0.0/8"
        )


class McpCommand(Section):
    """An MCP server that is run as a child process."""

    command: str = Field(min_length=1)
    args: tuple[str, ...] = Field((), repr=False)
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    cwd: Path | None = None


class Tools(Section):
    allow: Names = ()
    """What requests may reach besides public addresses."""
    public: bool = True
    """False leaves only what `allow` names."""
    python: Names = ()
    """The modules and `.py` files whose `@tool` functions an agent may name."""
    mcp: dict[str, McpCommand] = Field(default_factory=dict)
    max_result_bytes: int = Field(262_144, ge=1024, le=4_194_304)
    knowledge_characters: int = Field(500, ge=100, le=20_000)
    """The most that one search adds to a prompt."""

    @field_validator("allow")
    @classmethod
    def _readable(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        for entry in entries:
            Allowance.read(entry)
        return entries
