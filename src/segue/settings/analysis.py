"""How the analysis of ended calls is run. Each agent says what it asks."""

from typing import Annotated

from pydantic import Field

from segue.settings.section import Section


class AnalysisSettings(Section):
    model: str | None = None
    """For agents whose `analysis` names none. Without it, each uses its own chat model."""
    timeout_s: float = Field(120, gt=0, le=3600)
    retry_after_s: tuple[Annotated[float, Field(ge=0, le=86_400)], ...] = Field(
        (5, 60), max_length=20
    )
    at_once: int = Field(4, ge=1, le=100)
    """For each worker, so that a wave of hang-ups leaves the model to the live calls."""
