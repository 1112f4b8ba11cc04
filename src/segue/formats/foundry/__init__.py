"""Microsoft Foundry's agent definitions."""

from segue.formats.format import CERTAIN, Format
from segue.formats.foundry import document
from segue.formats.foundry.wrapper import definition_in

_MARKERS = {"kind", "subagent_config", "model_type"}

FOUNDRY = Format(
    # Only the markers identify a definition, and they outrank the native format's `stages`.
    keys=frozenset(),
    detect=lambda data: 2 * CERTAIN if _MARKERS & definition_in(data).keys() else 0,
    translate=lambda data, name, tools: document.read(data, name),
)
