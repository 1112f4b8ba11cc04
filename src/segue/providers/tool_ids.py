"""Tool call ids, which some services leave out or use again."""

import secrets


def claim_id(wanted: str, taken: set[str]) -> str:
    """`wanted` if it is free, or else a new id. It is added to `taken`."""
    chosen = wanted if wanted and wanted not in taken else f"call_{secrets.token_hex(12)}"
    taken.add(chosen)
    return chosen
