"""A caller who wants one visit, answers what is asked, and corrects what is read back wrong.

It knows nothing of Segue's readers. It goes by the agent's transcript, so it also notices a name
that sounds right and is spelled wrong.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, time, timedelta

from num2words import num2words

FIRST = "Anna David Maria Robert Linda Thomas Susan Daniel Karen Omar Priya Kevin Laura Victor"
LAST = (
    "Miller Garcia Wilson Patel Turner Nguyen Brooks Carter Murphy Novak Foster Bennett Kim Lopez"
)
NATO = (
    "Alpha Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliet Kilo Lima Mike November Oscar "
    "Papa Quebec Romeo Sierra Tango Uniform Victor Whiskey X-ray Yankee Zulu"
)
READ_BACK = re.compile(r"is (that|this) (right|correct)|confirm", re.IGNORECASE)
ASKS = {"name": r"\bname\b", "time": r"\btime\b", "day": r"\b(day|date|when)\b"}
YES = ("Yes.", "Yes, that's right.", "That's correct, thank you.", "Yes, please.")


@dataclass(frozen=True)
class Goal:
    name: str
    day: date
    time: time

    @classmethod
    def pick(cls, rng: random.Random) -> "Goal":
        name = f"{rng.choice(FIRST.split())} {rng.choice(LAST.split())}"
        day = date.today() + timedelta(rng.randint(2, 45))
        return cls(name, day, time(rng.randint(8, 16), rng.choice((0, 0, 15, 30, 30, 45))))

    @property
    def request(self) -> dict[str, str]:
        return {"name": self.name, "day": self.day.isoformat(), "time": f"{self.time:%H:%M}"}

    def missing_from(self, words: str) -> list[str]:
        minutes = f":{self.time:%M}" if self.time.minute else "(:00)?"
        written = {
            "day": rf"{self.day:%B} {self.day.day}(?!\d)",
            "time": rf"(?<![\d:]){self.time.hour % 12 or 12}{minutes} ?{self.time:%p}",
            "name": rf"(^|[,.] |\b[a-z]+ ){self.name}(?![\w-]| [A-Z])",
        }
        return [key for key, form in written.items() if not re.search(form, words)]


class BookingCaller:
    def __init__(self, rng: random.Random) -> None:
        self.goal = Goal.pick(rng)
        self.agreed = False
        """It has said yes to a read-back of its goal."""
        self._rng, self._tries = rng, Counter[str]()
        self._wrong: list[str] = []
        self._read_back = ""

    def answer(self, words: str) -> str:
        question = re.split(r"(?<=[.?!]) ", words.strip())[-1]
        if READ_BACK.search(question):
            self._wrong, self._read_back = self.goal.missing_from(words), words
            self.agreed = not self._wrong
            return f"No. {self._correct(self._wrong[0])}" if self._wrong else self._rng.choice(YES)
        if self._wrong and "change" in question:
            return self._correct(self._wrong[0])
        asked = [key for key, form in ASKS.items() if re.search(form, question, re.IGNORECASE)]
        if not self._tries:
            self._tries["opening"] += 1
            return "I would like to book an appointment."
        return " ".join(self._give(key) for key in asked or ("day", "time", "name"))

    def _give(self, key: str) -> str:
        if self._tries[key]:
            return self._correct(key)
        self._tries[key] += 1
        forms = ("{}.", "My name is {}.", "It's {}.") if key == "name" else ("{}.", "{}, please.")
        return self._rng.choice(forms).format(getattr(self, f"_{key}")())

    def _correct(self, key: str) -> str:
        self._tries[key] += 1
        if key != "name":
            return f"The {key} should be {getattr(self, f'_{key}')()}."
        first, last = self.goal.name.split()
        first_is_right = re.search(rf"\b{first}\b", self._read_back)
        which, word = ("last", last) if first_is_right else ("first", first)
        if self._tries[key] % 3 == 2:
            return f"The {which} name is {word}, spelled {', '.join(word.upper())}."
        if self._tries[key] % 3 == 0:
            code = {each[0]: each for each in NATO.split()}
            letters = ", ".join(f"{letter} for {code[letter]}" for letter in word.upper())
            return f"The {which} name is spelled {letters}."
        return f"The name is {self.goal.name}."

    def _name(self) -> str:
        return self.goal.name

    def _day(self) -> str:
        day = self.goal.day
        nth = num2words(day.day, to="ordinal")
        forms = [f"{day:%B} {nth}", f"the {nth} of {day:%B}", f"{day:%A}, {day:%B} {nth}"]
        return self._rng.choice(forms + [f"{day:%A}"] * 3 * ((day - date.today()).days < 7))

    def _time(self) -> str:
        moment = self.goal.time
        hour, next_hour = (num2words((moment.hour + n) % 12 or 12) for n in (0, 1))
        digital = f"{hour} {num2words(moment.minute)}" if moment.minute else hour
        half = ("A M", "in the morning") if moment.hour < 12 else ("P M", "in the afternoon")
        idioms = {0: f"{hour} o'clock", 15: f"quarter past {hour}", 30: f"half past {hour}"}
        idiom = idioms.get(moment.minute, f"quarter to {next_hour}")
        return self._rng.choice([*(f"{digital} {each}" for each in half), idiom])
