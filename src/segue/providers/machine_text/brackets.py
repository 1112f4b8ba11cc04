"""Finds the end of a JSON value or an argument list that arrives in pieces."""

_LONGEST_KEY = 32


class Brackets:
    """Holds the depth and the open string so far, and the keys of the outermost objects."""

    def __init__(self) -> None:
        self.keys: list[str] = []
        """Those that the last piece completed."""
        self._depth = self._key_depth = 0
        self._quote = self._string = ""
        self._escaped = False

    def feed(self, text: str) -> int | None:
        """The index after the bracket that closes the first one, if it is in this piece."""
        self.keys = []
        for index, char in enumerate(text):
            if self._quote:
                if char == self._quote and not self._escaped:
                    self._quote = ""
                elif len(self._string) < _LONGEST_KEY:
                    self._string += char
                self._escaped = char == "\\" and not self._escaped
            elif char in "([{":
                self._depth += 1
                if char == "{" and not self._key_depth:
                    self._key_depth = self._depth
            elif not self._depth:
                continue
            elif char in "\"'":
                self._quote, self._string = char, ""
            elif char == ":" and self._depth == self._key_depth:
                self.keys.append(self._string)
            elif char in ")]}":
                self._depth -= 1
                if not self._depth:
                    return index + 1
        return None
