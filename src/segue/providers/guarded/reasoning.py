"""What is known about how a chat model reasons before it answers."""

import re
from dataclasses import dataclass
from typing import Any, Self

_OPENED_BY_TEMPLATE = re.compile(r"deepseek-r1|qwq|-thinking\b", re.IGNORECASE)


@dataclass
class Reasoning:
    """Each generation reads this, and corrects it by what the model did."""

    unopened: bool = False
    """The chat template writes the opening tag, so a reply is reasoning until the closing one."""
    needs_room: bool = False
    """Its reasoning counts against the limit on output tokens, and has used that up."""

    @classmethod
    def expected_of(cls, name: str | None) -> Self:
        return cls(unopened=bool(_OPENED_BY_TEMPLATE.search(name or "")))


def reasoning_of(provider: Any, name: str | None) -> Reasoning:
    """The provider's own record, if it keeps one between requests."""
    kept = provider.reasoning_of(name) if hasattr(provider, "reasoning_of") else None
    return kept if isinstance(kept, Reasoning) else Reasoning()
