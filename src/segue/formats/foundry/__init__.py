"""Microsoft Foundry's agent definitions."""

from segue.formats.format import CERTAIN, Format
from segue.formats.foundry import translate

_MARKERS = {"kind", "subagent_config", "model_type"}

FOUNDRY = Format(
    # Only the markers identify a definition, and they outrank the native format's `stages`.
    keys=frozenset(),
    detect=lambda data: 2 * CERTAIN if _MARKERS & data.keys() else 0,
    translate=lambda data, name, tools: translate.translate(data, name),
)
