"""Reads keys that were pressed, by turning them into the words that they stand for."""

import re

from segue.agent.fields import CollectedField

PREFIX = "[keypad]"


def keys_in(text: str) -> str | None:
    """The keys of a keypad turn, without the # that ends an entry."""
    match = re.fullmatch(r"\[keypad\]([0-9*# ]*)", text.strip())
    return match[1].replace(" ", "").strip("#") if match else None


def as_answer(keys: str) -> bool | None:
    return {"1": True, "2": False}.get(keys)


def as_words(keys: str, field: CollectedField) -> str | None:
    """None if the keys cannot be a value of this field. The star is a point or a separator."""
    if not re.fullmatch(r"[0-9]+(?:\*[0-9]+){0,2}", keys) or len(keys) > 64:
        return None
    match field.type:
        case "number" | "money":
            return keys.replace("*", ".")
        case "date" if "*" in keys:
            return keys.replace("*", "/")
        case "date":
            return f"{keys[:2]}/{keys[2:]}" if len(keys) == 4 else keys
        case "time":
            return keys.replace("*", ":")
        case "choice" if keys in field.options:
            return keys
        case "choice" if keys.isdecimal() and 1 <= int(keys) <= len(field.options):
            return field.options[int(keys) - 1]
        case "digits" | "phone" | "postcode" | "text" if "*" not in keys:
            return keys
    return None
