"""The English that Babel and num2words do not supply. Other languages have a `speech` table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Wording:
    """One language's words. A field that is a regular expression says so."""

    signs: Mapping[str, str]
    """A pattern for a sign in prose, and its name. The first that matches is used."""
    regional_signs: Mapping[str, Mapping[str, str]]
    marks: Mapping[str, str]
    """The names of the marks in an address or a code."""
    letters: Mapping[str, str]
    """How to write a spelled letter that would be read as a word before another."""
    currencies: Mapping[str, tuple[str, str, str, str]]
    """One and several of the unit, then of its hundredth."""
    scales: Mapping[str, int]
    short_scales: Mapping[str, str]
    units: Mapping[str, str]
    """Abbreviations with one meaning, and Babel's name for each."""
    fractions: Mapping[str, str]
    streets: Mapping[str, str]
    compass: Mapping[str, str]
    to: str
    point: str
    oh: str
    hundred: str
    whole_hour: str
    plural: Callable[[str], str]
    half_days: tuple[str, str]
    money: str
    month_first: str
    day_first: str
    ordinal_suffix: str
    """A pattern, as are all those down to `counted`."""
    before_day: str
    before_month: str
    before_code: str
    before_long_code: str
    """These may also come before a quantity, so only four digits or more make a code."""
    before_year: str
    before_hour: str
    after_hour: str
    inside_value: str
    numeral: str
    phrase_start: str
    """Words before which a speaker may take a breath."""
    through: str
    either: str
    counted: str
    """The units that make a figure of an ordinal."""
    day_sets: Mapping[str, tuple[int, ...]]
    """A pattern for words that mean several days of the week, of which Monday is 0."""
    before_digits: tuple[tuple[str, str], ...]
    """Rewrites of a text before its number words become digits. `MONTH` is any month's name."""
    after_digits: tuple[tuple[str, str], ...]


_HOUR = r"(?<![\d:.,$£€-])(1[0-2]|[1-9])"

ENGLISH = Wording(
    signs={
        r"\*": "star",
        r"#(?=\d)|\bNo\.(?= ?\d)": "number",
        r"(?<=\b[A-G])#": "sharp",
        r"#(?=\w)": "hashtag",
        r"#": "pound",
        r"\bA ?[→⇒↔]": "A-to",
        r"[→⇒↔]|[-=]>": "to",
        r"←": "from",
        r"↑": "up",
        r"↓": "down",
        r"≥|>=": "at least",
        r"≤|<=": "at most",
        r">(?= ?[\d$£€])": "more than",
        r"<(?= ?[\d$£€])": "less than",
        r"(?<= )>(?= )": "then",
        r"[~≈](?= ?[\d$£€])": "about",
        r"×": "times",
        r"±": "plus or minus",
        r"(?<![^\s(])[-−](?=[$£€]?\d)": "minus",
        r"(?<=\d)\+": "plus",
        r"\b[Ee]xt\.?(?= ?\d)": "extension",
        r"\bApt\b\.?": "Apartment",
        r"\bSte\b\.?(?= \d)": "Suite",
        r"(?<=\d)/(?=(?:hour|day|night|week|month|year|person)\b)": "per",
    },
    regional_signs={region: {"#": "hash"} for region in ("GB", "IE", "AU", "NZ", "IN", "ZA")},
    marks={
        ".": "dot",
        "@": "at",
        "/": "slash",
        "-": "dash",
        "_": "underscore",
        "+": "plus",
        ":": "colon",
        "?": "question mark",
        "=": "equals",
        "&": "and",
        "#": "hash",
        "%": "percent",
        "~": "tilde",
    },
    letters={"A": "A-"},
    currencies={
        "$": ("dollar", "dollars", "cent", "cents"),
        "£": ("pound", "pounds", "penny", "pence"),
        "€": ("euro", "euros", "cent", "cents"),
        "₹": ("rupee", "rupees", "paisa", "paise"),
        "¥": ("yen", "yen", "sen", "sen"),
    },
    scales={"thousand": 3, "million": 6, "billion": 9, "trillion": 12},
    short_scales={"k": "thousand", "K": "thousand", "m": "million", "M": "million"}
    | {"bn": "billion", "B": "billion"},
    units={
        "mph": "speed-mile-per-hour",
        "mi": "length-mile",
        "ft": "length-foot",
        "lb": "mass-pound",
        "lbs": "mass-pound",
        "oz": "mass-ounce",
        "hr": "duration-hour",
        "hrs": "duration-hour",
        "min": "duration-minute",
        "mins": "duration-minute",
    },
    fractions={"1/2": "one half", "1/3": "one third", "2/3": "two thirds"}
    | {"1/4": "one quarter", "3/4": "three quarters", "24/7": "twenty-four seven"},
    streets={
        "St": "Street",
        "Ave": "Avenue",
        "Rd": "Road",
        "Blvd": "Boulevard",
        "Dr": "Drive",
        "Ln": "Lane",
        "Ct": "Court",
        "Pl": "Place",
        "Sq": "Square",
        "Hwy": "Highway",
        "Pkwy": "Parkway",
        "Way": "Way",
    },
    compass={"N": "North", "S": "South", "E": "East", "W": "West"},
    to="to",
    point="point",
    oh="oh",
    hundred="hundred",
    whole_hour="o'clock",
    plural=lambda word: word[:-1] + "ies" if word.endswith("y") else word + "s",
    half_days=("AM", "PM"),
    money="{whole} and {cents}",
    month_first="{month} {day}",
    day_first="the {day} of {month}",
    ordinal_suffix="st|nd|rd|th",
    before_day="the",
    before_month="of",
    before_code=r"end(?:ing|s)(?: in| with)?|pin|(?:pass|post|zip )?code|zip|digits|otp|cvv|"
    r"ext\.?|extension|call|dial",
    before_long_code=r"number|no\.|reference|ref\.?|id|account|card|order|confirmation|ticket|"
    r"booking|policy|invoice",
    before_year="in|since|year",
    before_hour="at|by|until|till|from|around|about|before|after|between|opens?",
    after_hour=r"on|in|at|or|and|to|then|please|today|tomorrow|tonight|this|next|every|daily|is|"
    r"works|would|if|sharp|\w+days?",
    inside_value=r"\w{3,6}(?<!to)(?<!yester)(?<!holi)(?<!birth)day|mon|tues?|wed|thu|thurs|fri|sat|"
    r"thousand|[mb]illion|zero|two|three|four|five|six|seven|eight|nine|\w+teenth|\S*(?:fif|nin)th",
    numeral=r"one|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|"
    r"half|quarter|o'clock|noon|midnight|[ap]m",
    phrase_start=r"and|but|or|so|because|if|when|while|where|which|who|that|to|for|from|with|"
    r"without|in|on|by|near|is|are",
    through="to|through|thru|until|till",
    either="and|or",
    counted="floor|street|avenue|century|grade|birthday|anniversary|percentile",
    day_sets={
        "weekdays?": (0, 1, 2, 3, 4),
        "weekends?": (5, 6),
        "every day|daily|(?:7|seven) days a week|24/7": tuple(range(7)),
    },
    before_digits=(
        (r"(?<=\d) (?=thousand|[mb]illion|trillion)", ""),
        (r"\b(MONTH) (?:the )?first\b", r"\1 1st"),
        (r"\b(MONTH) (?:the )?second\b", r"\1 2nd"),
        (r"(?<!ty[ -])\bfirst(?= of (?:MONTH)\b| floor)", "1st"),
        (r"(?<!ty[ -])\bsecond(?= of (?:MONTH)\b| floor)", "2nd"),
        (r"(?<!ty[ -])\bsecond\b", "moment"),
        (
            r"(?<!ty[ -])(?<!and )\bone(?= (?:[ap]\.?m\b|o.clock|dollar|pound|euro|cent|percent|"
            r"hour|day|week|month|year))",
            "1",
        ),
        (r"\b(half past|quarter past|quarter to) one\b", r"\1 1"),
        (r"\b(?:12 |twelve )?(?:noon|midday)\b", "12 pm"),
        (r"\b(?:12 |twelve )?midnight\b", "12 am"),
        (r"\bdouble (oh|zero|one|two|three|four|five|six|seven|eight|nine)\b", r"\1 \1"),
        (r"(?<=\w) dot (?=\w)", "."),
    ),
    after_digits=(
        (r"(?<=\d) oh oh\b", " 0 0"),
        (r"(?<=\d)(,?) oh(?= \d)", r"\1 0"),
        (r"\boh(?= \d \d)", "0"),
        (r"(?<!\d )\b(19|20) (\d) ?(\d)\b(?![ :-]?\d)", r"\1\2\3"),
        (rf"(?<!\d ){_HOUR}[ .]?([0-5]) ?(\d)(?= ?[ap]\.?m\b| in the )", r"\1:\2\3"),
        (rf"\b(at|by|until|around) {_HOUR} ([0-5]) ?(\d)\b(?![ -]?\d)", r"\1 \2:\3\4"),
        (rf"\bhalf past {_HOUR}\b", r"\1:30"),
        (rf"\bquarter past {_HOUR}\b", r"\1:15"),
        *((rf"\bquarter to {hour % 12 + 1}\b", f"{hour}:45") for hour in range(1, 13)),
        (rf"{_HOUR} o.clock\b", r"\1:00"),
        (rf"{_HOUR}(:\d\d)? in the morning\b", r"\1\2 am"),
        (rf"{_HOUR}(:\d\d)? (?:in the (?:afternoon|evening)|tonight)\b", r"\1\2 pm"),
        (r"(?<=\d) (dollar|euro|pound)s? (?:and )?(\d\d)\b(?: cents| pence)?", r".\2 \1s"),
        (r"(?<![\d.])(\d\d) (?:cents|pence)\b", r"0.\1"),
    ),
)

WORDINGS = {"en": ENGLISH}

# Commonly written alike in every language.
UNITS = {
    "%": "concentr-percent",
    "°C": "temperature-celsius",
    "°F": "temperature-fahrenheit",
    "°": "angle-degree",
    "km/h": "speed-kilometer-per-hour",
    "km": "length-kilometer",
    "cm": "length-centimeter",
    "mm": "length-millimeter",
    "kg": "mass-kilogram",
    "mg": "mass-milligram",
    "ml": "volume-milliliter",
    "kWh": "energy-kilowatt-hour",
    "MB": "digital-megabyte",
    "GB": "digital-gigabyte",
    "TB": "digital-terabyte",
}
CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "₹": "INR", "¥": "JPY"}
