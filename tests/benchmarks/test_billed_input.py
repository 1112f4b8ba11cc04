"""The arithmetic of the token benchmark."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


def test_rules_grow_to_their_size_with_the_shared_part_in_proportion():
    rules = importlib.import_module("bench.rules")

    def share(flow):
        return len(flow["instructions"]) / len(rules.one_prompt(flow)["instructions"])

    flow = rules.grown(10_000)
    assert rules.size_of(flow) == pytest.approx(10_000, abs=5)
    assert share(flow) == pytest.approx(share(rules.FLOW), abs=0.01)


def test_a_short_prefix_is_not_cached_and_a_long_one_is_rounded_down():
    ledger = [{"input": 1200, "known": known} for known in (1008, 1136)]
    totals = importlib.import_module("bench.tokens").totals(ledger)
    assert totals == {"calls": 2, "input": 2400, "cached": {"openai": 1024, "blocks": 2144}}


def test_break_even_is_the_last_crossing_and_a_target_needs_both_prices():
    tables = importlib.import_module("bench.token_tables")
    sizes = [1000, 2000, 4000, 10_000]

    def calls(*counts):
        totals = ({"input": total, "cached": {"openai": cached}} for total, cached in counts)
        return {str(size): {"warm": each} for size, each in zip(sizes, totals, strict=True)}

    systems = {
        "one-prompt": calls((100, 0), (100, 0), (100, 0), (1000, 1000)),
        "segue-off": calls((90, 0), (110, 0), (70, 0), (70, 0)),
    }
    result = {"sizes": sizes, "systems": systems}
    assert tables.break_even(result, "segue-off", 0.1) == "2,500"
    assert tables.TARGETS[0][2](result) == ("0.70× at a tenth, 0.28× at a quarter", False)
