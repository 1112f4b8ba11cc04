"""Whether the caller has finished saying the value that was asked for."""

from typing import Literal

from segue.fields import english, spelling
from segue.fields.assignment import Assignment
from segue.fields.mention import Refused, Setting
from segue.fields.turn import Turn, is_word

_ANY = r"(?:name|number|address|code|postcode|email|birth) is|it is|double|triple|as in"
_TRAILS = {
    "date": r"the|of|next|this|on|the (?:20|30)|(?:\d\w*|of) [a-z]+ (?:19|20)",
    "time": r"past|quarter(?: to)?|half|at|around|(?:5|10|20|25) to|in the|\d+ oh",
    "number": r"point|100+ and|\d*00 and|about",
    "money": r"point|\d*00 and|about|(?:dollars|pounds|euros) and",
    "name": rf"{english.NAME_CUE}|spelled|spelt|[a-z] for|mr|mrs|ms",
    "email": r"dot|at|underscore|dash|hyphen",
    "address": r"(?:live|am|are) (?:at|on|in)|^\d+|apartment|flat|unit",
}


def ending(
    turn: Turn, setting: Setting, result: Assignment
) -> Literal["complete", "unfinished"] | None:
    name = next((each for each in setting.query.asked if each in setting.query.fields), None)
    if name is None:
        return None
    field, source = setting.query.fields[name], result.sources.get(name)
    end = len(turn)
    while end and (not is_word(turn.word(end - 1)) or turn.word(end - 1) in ("um", "uh", "er")):
        end -= 1
    last = source is not None and source.end >= end
    if field.type not in ("text", "yes_no", "choice") and turn.follows(end, _ANY):
        return "unfinished"
    if last and source and source.partial:
        return "unfinished"
    if last and field.length and not isinstance(result.outcomes[name], Refused):
        return "complete"
    if field.type in _TRAILS and turn.follows(end, _TRAILS[field.type]):
        return "unfinished"
    if source is None and field.type in ("name", "email", "postcode"):
        spelt = any(r[-1].end >= end and not r[-1].readings[0][1] for r in spelling.runs(turn))
        dotted = field.type == "email" and bool({"dot", "underscore"} & set(turn.words))
        return "unfinished" if spelt or dotted else None
    return None
