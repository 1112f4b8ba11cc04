"""The results of `bench.tokens` as Markdown, and their targets."""

from collections.abc import Callable
from itertools import pairwise

from bench.tables import number, table

SHOWN = (2000, 10_000, 30_000)
JUDGED = 10_000
ONE_PROMPT = "one-prompt"
STAGED = {
    "segue-off": "No guessing",
    "segue": "Default",
    "unread": "Default, no condition is a topic",
}
PRICES = {0.1: "a tenth", 0.25: "a quarter"}
CACHES = {
    "OpenAI's, warm": ("openai", "warm"),
    "OpenAI's, cold": ("openai", "cold"),
    "vLLM's, warm": ("blocks", "warm"),
}


def billed(
    result: dict, name: str, size: int, price: float, rule: str = "openai", call: str = "warm"
) -> float:
    """In tokens at the full price."""
    totals = result["systems"][name][str(size)][call]
    return totals["input"] - (1 - price) * totals["cached"][rule]


def ratio(result: dict, name: str, size: int, price: float, *cache: str) -> float:
    own, single = (billed(result, each, size, price, *cache) for each in (name, ONE_PROMPT))
    return own / single


def break_even(result: dict, name: str, price: float, *cache: str) -> str:
    """The size from which stages stay cheaper, on a straight line between two measured sizes."""

    def excess(size: int) -> float:
        own, single = (billed(result, each, size, price, *cache) for each in (name, ONE_PROMPT))
        return own - single

    sizes = result["sizes"]
    if excess(sizes[-1]) >= 0:
        return f"none up to {number(sizes[-1])}"
    for large, small in pairwise(reversed(sizes)):
        if excess(small) >= 0:
            share = excess(small) / (excess(small) - excess(large))
            return number(round(small + share * (large - small), -2))
    return f"under {number(sizes[0])}"


def _estimate_errors(result: dict, name: str) -> str:
    errors = [
        estimate["ratio"][str(price)] / ratio(result, name, int(size), price) - 1
        for size, estimate in result["estimates"][name].items()
        for price in PRICES
    ]
    return f"{min(errors):+.0%} to {max(errors):+.0%}"


def tokens(result: dict) -> list[str]:
    def prices(cell: Callable[..., object], *before: object, cache: tuple[str, str]) -> str:
        shown = (cell(result, *before, price, *cache) for price in PRICES)
        return " / ".join(each if isinstance(each, str) else f"{each:.2f}×" for each in shown)

    ratios = [
        [
            kind,
            label,
            *(prices(ratio, name, size, cache=cache) for size in SHOWN),
            prices(break_even, name, cache=cache),
        ]
        for kind, cache in CACHES.items()
        for name, label in STAGED.items()
    ]
    counts = []
    for name, label in (STAGED | {ONE_PROMPT: "One prompt"}).items():
        calls = (result["systems"][name][str(size)]["warm"] for size in SHOWN)
        cells = (
            f"{c['calls']} / {number(c['input'])} / {number(c['cached']['openai'])}" for c in calls
        )
        counts.append([label, *cells])
    sizes = [f"{number(size)} tokens" for size in SHOWN]
    return [
        f"### Billed input in a call of {result['turns']} turns (simulated providers)",
        "Five stages against one prompt, by the size of the rules. Each cell has cached input at "
        f"{' / '.join(PRICES.values())} of the price.",
        table(["Cache", "Stages", *sizes, "Break-even, tokens"], ratios),
        "Model calls / input tokens / those of them that are cached, with OpenAI's cache warm.",
        table(["Agent", *sizes], counts),
        f"Over all sizes and both prices, the ratio that `segue check` estimates is off by "
        f"{_estimate_errors(result, 'segue-off')} with no guessing, and by "
        f"{_estimate_errors(result, 'unread')} where no condition is a topic.",
    ]


def _judge(name: str, most: float | None) -> Callable[[dict], tuple[str, bool | None]]:
    def judge(result: dict) -> tuple[str, bool | None]:
        ratios = {words: ratio(result, name, JUDGED, price) for price, words in PRICES.items()}
        text = ", ".join(f"{each:.2f}× at {words}" for words, each in ratios.items())
        return text, most and max(ratios.values()) <= most

    return judge


_MEASURE = f"Billed input to one prompt, {number(JUDGED)} tokens of rules"
TARGETS = [
    (f"{_MEASURE}, no guessing", "0.6×", _judge("segue-off", 0.6)),
    (f"{_MEASURE}, default", "1×", _judge("segue", 1)),
    (f"{_MEASURE}, default, no condition is a topic", "1×", _judge("unread", 1)),
]
