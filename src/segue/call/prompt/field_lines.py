"""What the server says while it collects fields, where the author has written nothing."""

from segue.agent.field_display import display
from segue.agent.fields import TODAY, CollectedField
from segue.agent.model import Stage
from segue.call.ports import Rejection
from segue.call.prompt.fields import subject

NOT_UNDERSTOOD = "Sorry, I didn't catch that."
NEEDED = "I do need that to go on."
TAKE_YOUR_TIME = "Of course, take your time."
WHICH_IS_WRONG = "Which part should I change?"
GIVING_UP = "I'm sorry, I couldn't get those details."
NOT_DONE = "I'm sorry, that didn't go through."
MAYBE_DONE = "I'm sorry, I can't tell whether that went through."
THANKS = "Thank you, I have everything I need."

_NOUNS = {"phone": "phone number", "email": "email address", "money": "amount", "digits": "number"}


def question(name: str, field: CollectedField) -> str:
    """For a field with no `ask`, when no model can be trusted to word one."""
    text = f"Could you tell me {subject(name, field)}?"
    if field.type == "yes_no":
        return f"{text} Yes or no?"
    return f"{text} {_listed(field.options)}?" if field.options else text


def question_cue(name: str, field: CollectedField) -> str:
    """From this, a capable model words the question."""
    options = f" The choices are {_listed(field.options)}." if field.options else ""
    return f"In one short question, and with nothing else, ask for {subject(name, field)}.{options}"


def reason(field: CollectedField, why: Rejection, language: str | None, today: str) -> str:
    if why == "length" and field.length:
        return f"Sorry, I need {field.length} digit{'s' * (field.length > 1)}."
    bound = {"below_min": field.min, "above_max": field.max}.get(why)
    if bound is None:
        if field.type == "choice":
            return f"Sorry, it has to be {_listed(field.options)}."
        return (
            f"Sorry, that isn't a valid {_NOUNS.get(field.type, field.type.replace('_', ' or '))}."
        )
    if bound == TODAY:
        return f"Sorry, that date is in the {'past' if why == 'below_min' else 'future'}."
    if field.type in ("date", "time"):
        limit = "earliest" if why == "below_min" else "latest"
        value: str | float = str(bound).zfill(5)
    else:
        limit = "least" if why == "below_min" else "most"
        value = int(number) if (number := float(bound)).is_integer() else number
    return (
        f"Sorry, the {limit} I can take is {display(field, value, language, today, aloud=False)}."
    )


def fixed_lines(stage: Stage) -> list[str]:
    """The stage's lines that may be rendered in advance. Some sentences of them are templates."""
    if not stage.collect:
        return []
    asks = [field.ask or question(name, field) for name, field in stage.collect.items()]
    return [*asks, *([stage.confirm, WHICH_IS_WRONG] if stage.confirm else []), NOT_UNDERSTOOD]


def _listed(options: tuple[str, ...]) -> str:
    return f"{', '.join(options[:-1])} or {options[-1]}"
