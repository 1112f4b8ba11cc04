"""Finds a postcode, using the country's shapes to choose between letters and digits."""

import re
from collections.abc import Iterator

from segue.fields import english, spelling
from segue.fields.mention import Mention, Refused, Setting
from segue.fields.spelling import Sound
from segue.fields.turn import Turn

# 9 is a digit, A a letter, X either, and B a letter that ends a British code.
_SHAPES_OF = {
    "GB IM JE GG": ("A9 9BB", "A9X 9BB", "AA9 9BB", "AA9X 9BB"),
    "US PR": ("99999", "99999-9999"),
    "CA": ("A9A 9A9",),
    "IE": ("A9X XXXX",),
    "NL": ("9999 AA",),
    "AU NZ ZA AT BE CH DK NO HU PH LU BG": ("9999",),
    "DE FR ES IT MX FI TR MY ID TH KR PK UA KE": ("99999",),
    "IN SG CN RU RO NG CO": ("999999",),
    "SE CZ SK GR": ("999 99",),
    "PL": ("99-999",),
    "PT": ("9999-999",),
    "BR": ("99999-999",),
    "JP": ("999-9999",),
}
_SHAPES = {country: shapes for key, shapes in _SHAPES_OF.items() for country in key.split()}
_BRITISH_AREAS = """
    AB AL B BA BB BD BF BH BL BN BR BS BT BX CA CB CF CH CM CO CR CT CV CW DA DD DE DG DH DL DN DT
    DY E EC EH EN EX FK FY G GL GU GY HA HD HG HP HR HS HU HX IG IM IP IV JE KA KT KW KY L LA LD LE
    LL LN LS LU M ME MK ML N NE NG NN NP NR NW OL OX PA PE PH PL PO PR RG RH RM S SA SE SG SK SL SM
    SN SO SP SR SS ST SW SY TA TD TF TN TQ TR TS TW UB W WA WC WD WF WN WR WS WV YO ZE
"""
_ANY = tuple("X" * count + "9" * 3 for count in range(8))
_CLASSES = {"9": "[0-9]", "A": "[a-z]", "X": "[a-z0-9]", "B": "[abd-hjlnp-uw-z]"}
_CUE = r"(?:postcode|zip|(?:post|postal|zip) code)(?: is| should be)?"
_MOST_SOUNDS = 16
_MOST_DOUBT = 3.0


def find_postcodes(turn: Turn, setting: Setting) -> list[Mention]:
    if not setting.named("postcode"):
        return []
    shapes, asked = _SHAPES.get(setting.country, _ANY), bool(setting.asked("postcode"))
    lettered = "A" in shapes[0]
    mentions = []
    for run in spelling.runs(turn, longest_fragment=3 if lettered else 0):
        cued = any(turn.follows(sound.start, _CUE) for sound in run[:3])
        bare = setting.query.confirming or (lettered and not setting.asked("digits", "email"))
        if not (asked or cued or bare):
            continue
        found = min(_fits(turn, run, shapes), default=None) if len(run) <= _MOST_SOUNDS else None
        figures = any(each.best.isdecimal() and not each.readings[0][1] for each in run)
        started = (figures or sum(not each.readings[0][1] for each in run) > 1) and (
            len(run) > 2
            or all(w in english.CARRIERS or len(w) < 3 or w.isdecimal() for w in turn.left_over())
        )
        if (
            found
            and (figures or found[0] < 1.6)
            and found[0] <= (_MOST_DOUBT if asked or cued else 0.9)
        ):
            mentions.append(Mention("postcode", found[2], found[3], found[1]))
        elif cued or (asked and started):
            short = sum(len(sound.best) for sound in run) <= len(shapes[-1])
            mentions.append(
                Mention("postcode", run[0].start, run[-1].end, Refused(), partial=short)
            )
    mentions = [each for each in mentions if not isinstance(each.value, Refused)] or mentions
    for each in mentions:
        turn.claim(each.start, each.end)
    return mentions


def _fits(
    turn: Turn, run: list[Sound], shapes: tuple[str, ...]
) -> Iterator[tuple[float, str, int, int]]:
    """Each way to read the run as a postcode: its doubt, the code, and its tokens."""
    spare = [_is_carrier(turn, sound) for sound in run]
    for first in range(len(run)):
        for shape in shapes:
            slots = [_CLASSES[each] for each in shape if each in _CLASSES]
            best = {0: (0.6 * first, "")}
            for i in range(first, len(run)):
                best = _advance(best, run, i, slots)
                if len(slots) in best and all(spare[i + 1 :]):
                    doubt, text = best[len(slots)]
                    letters = iter(text.upper())
                    code = "".join(next(letters) if each in _CLASSES else each for each in shape)
                    if "B" in shape and re.split(r"\d", code)[0] not in _BRITISH_AREAS.split():
                        continue
                    yield doubt + 0.8 * (len(run) - 1 - i), code, run[first].start, run[i].end
        if not spare[first]:
            break


def _is_carrier(turn: Turn, sound: Sound) -> bool:
    return turn.word(sound.start) in english.CARRIERS and turn.word(sound.start) != "a"


def _advance(
    best: dict[int, tuple[float, str]], run: list[Sound], i: int, slots: list[str]
) -> dict[int, tuple[float, str]]:
    readings = list(run[i].readings)
    said, before = run[i].best, run[i - 1].best[-1] if i else ""
    readings += [(other, 1.5) for other in english.CONFUSED.get(said, "")]
    readings += [(text.replace("o", "0"), 0.5 + doubt) for text, doubt in readings if "o" in text]
    # Recognisers stutter ("n n n 4"), and write out the vowel in a letter's name ("d e t").
    if said.isalpha() and before == said[0]:
        readings.append((said[1:], 1.0))
    elif (
        (said == "e" and before in tuple("bcdgptv"))
        or (said == "a" and before in tuple("jk"))
        or (said == "a" and i + 1 < len(run) and run[i + 1].best in ("h", "r"))
    ):
        readings.append(("", 1.2))
    result: dict[int, tuple[float, str]] = {}
    for filled, (doubt, text) in best.items():
        for more, cost in readings:
            end = filled + len(more)
            if end <= len(slots) and all(map(re.fullmatch, slots[filled:end], more)):
                option = (doubt + cost, text + more)
                result[end] = min(option, result.get(end, option))
    return result
