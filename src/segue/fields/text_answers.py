"""Decides which of a turn's words answer a `text` field that was asked for."""

from dataclasses import replace

from segue.fields import english, free_text
from segue.fields.mention import Mention, Setting
from segue.fields.turn import Turn


def with_text(
    turn: Turn, mentions: list[Mention], in_question: set[int], setting: Setting
) -> list[Mention]:
    """Gives the asked text field every clause that is not just another field's value."""
    name = setting.asked("text")[0]
    kept: list[Mention] = []
    spans = []
    for start, end in turn.parts(",.?!;"):
        inside = [
            each for each in mentions if start <= each.start < end and setting.named(each.type)
        ]
        if inside and not turn.unexplained(start, end):
            kept += inside
        elif end - 1 not in in_question and (
            inside
            or turn.left_over(start, end)
            or any(m.start in range(start, end) for m in mentions)
        ):
            spans.append((start, end))
    soft = english.FILLERS | (
        english.COURTESY | english.REPAIR | {"yes"} if kept or in_question else set()
    )
    spans = [
        span
        for span in spans
        if not all(w in soft or not w[0].isalnum() for w in turn.words[slice(*span)])
    ]
    if not spans:
        return kept
    patterned = setting.query.fields[name].pattern is not None
    spans = _last_attempt(turn, spans) if patterned else spans
    start, end = spans[0][0], spans[-1][1]
    text = turn.said(start, end).strip(" ,;")
    mention = Mention("text", start, end, text, (name,), sure=False)
    if patterned:
        forms = free_text.text_forms(text, setting.language)
        matched = free_text.matching(setting.query.fields[name].pattern or "", forms)
        rest = [word for word in turn.unexplained() if word.isalpha() and len(word) > 3]
        if matched and (
            not rest or matched in forms[:4] or all(w in english.ALPHABET for w in rest)
        ):
            turn.claim(start, end)
            mention = replace(mention, sure=True)
    return [*kept, mention]


def _last_attempt(turn: Turn, clauses: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The clauses of a code, without those that the caller takes back or rules out."""
    kept: list[tuple[int, int]] = []
    for start, end in clauses:
        if turn.word(start) == "not":
            continue
        cue = turn.leads(start, f"no|{english.SECOND_THOUGHT}")
        if cue and any(word.isdecimal() for word in turn.words[start:]):
            kept = []
        if turn.left_over(start + cue, end) or any(turn.claimed[start + cue : end]):
            kept.append((start + cue, end))
    return kept or clauses
