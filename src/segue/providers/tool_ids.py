"""Tool call ids, which some services leave out, use again, or take in only one shape."""

import re
import secrets
from base64 import b32encode
from hashlib import sha256


def claim_id(wanted: str, taken: set[str]) -> str:
    """`wanted` if it is free, or else a new id. It is added to `taken`."""
    chosen = wanted if wanted and wanted not in taken else f"call_{secrets.token_hex(12)}"
    taken.add(chosen)
    return chosen


def plain_id(call_id: str) -> str:
    """Nine letters and digits, which is the narrowest rule of any service. An id keeps its form."""
    if re.fullmatch("[a-zA-Z0-9]{9}", call_id):
        return call_id
    return b32encode(sha256(call_id.encode()).digest())[:9].decode()
