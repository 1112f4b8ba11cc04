"""What the server says while it collects fields, where the author has written nothing."""

from segue.agent.field_display import display
from segue.agent.fields import TODAY, CollectedField
from segue.agent.lines import given_in, in_language
from segue.agent.model import Stage
from segue.call.ports import Rejection
from segue.call.prompt.fields import subject
from segue.languages.stock import stock_lines


def question(name: str, field: CollectedField, language: str | None) -> str:
    """For a field with no `ask`, when no model can be trusted to word one."""
    lines = stock_lines(language)
    # A field's name and its one description are taken to be English.
    usual = subject(name, field) if lines is stock_lines("en") else lines.nouns[field.type]
    own = (given_in(field.description, language) or "").strip().rstrip(".")
    text = lines.question.format(subject=own or usual)
    if field.type == "yes_no":
        return f"{text} {lines.yes_or_no}"
    if field.options:
        return f"{text} {lines.which_option.format(options=_listed(field, language))}"
    return text


def question_cue(name: str, field: CollectedField, language: str | None) -> str:
    """From this, a capable model words the question."""
    options = f" The choices are {_listed(field, language)}." if field.options else ""
    return f"In one short question, and with nothing else, ask for {subject(name, field)}.{options}"


def reason(field: CollectedField, why: Rejection, language: str | None, today: str) -> str:
    lines, low = stock_lines(language), why == "below_min"
    if why == "length" and field.length:
        return lines.digits.format(count=field.length) if field.length > 1 else lines.one_digit
    bound = {"below_min": field.min, "above_max": field.max}.get(why)
    if bound is None:
        if field.type == "choice":
            return lines.not_an_option.format(options=_listed(field, language))
        return lines.invalid.format(noun=lines.nouns[field.type])
    if bound == TODAY:
        return lines.in_the_past if low else lines.in_the_future
    if field.type in ("date", "time"):
        line = lines.earliest if low else lines.latest
        value: str | float = str(bound).zfill(5)
    else:
        line = lines.least if low else lines.most
        value = int(number) if (number := float(bound)).is_integer() else number
    return line.format(value=display(field, value, language, today, aloud=False))


def fixed_lines(stage: Stage, language: str | None) -> list[str]:
    """The stage's lines that may be rendered in advance. Some sentences of them are templates."""
    if not stage.collect:
        return []
    lines = stock_lines(language)
    asks = [field.ask or question(name, field, language) for name, field in stage.collect.items()]
    confirming = [stage.confirm, lines.which_is_wrong] if stage.confirm else []
    return [in_language(line, language) for line in (*asks, *confirming, lines.not_understood)]


def _listed(field: CollectedField, language: str | None) -> str:
    *others, last = (in_language(option, language) for option in field.options)
    return stock_lines(language).either.format(others=", ".join(others), last=last)
