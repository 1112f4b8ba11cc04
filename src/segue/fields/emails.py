"""Finds an email address, written or spoken: "dana dot w at example dot com"."""

from email_validator import EmailNotValidError, validate_email

from segue.fields import english, spelling
from segue.fields.mention import Mention, Outcome, Refused, Setting
from segue.fields.turn import Turn, is_word

_SIGNS = (".", "_", "-", "+", "@")
_EDGE = (english.CARRIERS | english.REPAIR | {"email", "mail", "address"}) - {"a", "i", "will"}
_MOST_TOKENS = 120


def find_emails(turn: Turn, setting: Setting) -> list[Mention]:
    if not setting.named("email"):
        return []
    asked = bool(setting.asked("email"))
    pieces = _pieces(turn)
    mentions: list[Mention] = []
    # From the right, since the first "at" in "reach me at dana at example.com" is only a word.
    for at in reversed([i for i, piece in enumerate(pieces) if piece == "@"][-8:]):
        if turn.claimed[at]:
            continue
        start, end = _local_start(turn, pieces, at), _domain_end(turn, pieces, at)
        domain = "".join(pieces[at + 1 : end]).strip(".")
        written = turn.word(at) == "@"
        if start < at and (written or "." in domain or (asked and not domain[:1].isdigit())):
            value = _checked("".join(pieces[start:at]) + "@" + domain)
            open_ended = isinstance(value, Refused) or turn.word(end - 1) == "dot"
            mentions.append(Mention("email", start, end, value, partial=open_ended))
            turn.claim(start, end)
    return mentions


def _checked(address: str) -> Outcome:
    try:
        return validate_email(address, check_deliverability=False).normalized
    except EmailNotValidError:
        return Refused()


def _pieces(turn: Turn) -> list[str]:
    """What each token adds to an address."""
    pieces = [english.EMAIL_SIGNS.get(word, word) for word in turn.words]
    for i, word in enumerate(turn.words):
        glued = turn.joined(i) and turn.joined(i + 1)
        lettered = (
            len(turn.word(i - 1)) == 1 == len(turn.word(i + 1)) and turn.word(i - 1).isalpha()
        )
        if word == "," or (word == "." and not glued) or (word == "-" and lettered):
            pieces[i] = ""
        elif is_word(word) and (_is_written(turn, i) or _is_glossed(turn, i)):
            same = i and turn.tokens[i - 1].start == turn.tokens[i].start
            pieces[i] = "" if same else turn.said(i, i + 1).lower()
    for found in turn.find(rf"(?:, )?(?:{english.EMAIL_ASIDES})(?: ,)?"):
        pieces[found.start : found.end] = [""] * (found.end - found.start)
    for run in spelling.runs(turn):
        for sound in run:
            nato = len(run) > 2 and turn.word(sound.start) in english.ALPHABET
            if sound.end - sound.start > 1 or (nato and not _is_written(turn, sound.start)):
                pieces[sound.start : sound.end] = [sound.best] + [""] * (
                    sound.end - sound.start - 1
                )
    return pieces


def _is_glossed(turn: Turn, i: int) -> bool:
    """The "es" of "punto es" is no verb, and the "julio" of "julio arroba" is no month."""
    beside = {turn.word(i - 1), turn.word(i + 1)} & english.EMAIL_SIGNS.keys()
    word = turn.word(i).isalpha() and turn.word(i) not in english.EMAIL_SIGNS
    return turn.glossed and word and bool(beside) and turn.said(i, i + 1).isalpha()


def _is_written(turn: Turn, i: int) -> bool:
    before = turn.joined(i) and turn.word(i - 1) in _SIGNS
    return before or (turn.joined(i + 1) and turn.word(i + 1) in _SIGNS and turn.joined(i + 2))


def _local_start(turn: Turn, pieces: list[str], at: int) -> int:
    start = at
    written = turn.word(at) == "@" and turn.joined(at)
    while start > max(0, at - _MOST_TOKENS) and not turn.claimed[start - 1]:
        word, piece = turn.word(start - 1), pieces[start - 1]
        if piece == "@" or not (is_word(word) or piece in (*_SIGNS, "")):
            break
        same = turn.tokens[start - 1].start == turn.tokens[start].start
        tied = turn.joined(start) or (same and _is_written(turn, start))
        if not tied and (start == at or not written or len(word) == 1):
            needed = start == at or pieces[start] in _SIGNS
            tied = needed or not piece or word not in _EDGE
        # A comma after a whole word ends an earlier clause, once some of the address is found.
        parted = word == "," and len(turn.word(start - 2)) > 1 and any(pieces[start:at])
        if not tied or parted:
            break
        start -= 1
    while start < at and not pieces[start]:
        start += 1
    return start


def _domain_end(turn: Turn, pieces: list[str], at: int) -> int:
    end, dotted = at + 1, False
    while end < min(len(turn), at + _MOST_TOKENS) and not turn.claimed[end]:
        word, piece = turn.word(end), pieces[end]
        if piece == "@" or not (is_word(word) or piece in (".", "-", "")):
            break
        spelt = len(word) == 1 and word.isalpha() and len(turn.word(end - 1)) == 1 and piece != "i"
        goes_on = piece in (".", "-") or pieces[end - 1] in (".", "-") or spelt
        if dotted and not (goes_on or (turn.joined(end) and piece)):
            break
        dotted = dotted or piece == "."
        end += 1
    return end
