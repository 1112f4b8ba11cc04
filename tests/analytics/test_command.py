import asyncio
import csv
import json
import re

import pytest
from typer.testing import CliRunner

from segue.analytics import queries
from segue.cli.calls import app
from segue.errors import SegueError
from tests.analytics.clinic import CLINIC, visit
from tests.analytics.shop import get, listed, whole_call

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e\r\nforged"


@pytest.fixture
def segue(tmp_path, monkeypatch):
    def run(work, *_):
        """As `run`, on a thread that cannot have signal handlers."""
        asyncio.run(work)

    monkeypatch.setattr("segue.cli.common.stored_calls.run", run)

    async def invoke(*arguments, data_dir=tmp_path / "data"):
        line = [*arguments, "--data-dir", str(data_dir)]
        result = await asyncio.to_thread(CliRunner().invoke, app, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


async def test_list_show_and_stats(shop, segue):
    bought = await whole_call(shop, ">cart", ">pay", "4111-1111", ">done")
    left = await whole_call(shop, HOSTILE)
    lines = (await segue("list", "--outcome", "completed")).splitlines()
    assert re.fullmatch(rf"{bought} .* shop v1 .* completed +front > cart > pay > done", lines[1])
    assert lines[2] == "1 of 1 call."
    shown = await segue("show", bought)
    assert "to cart by the model (Buying.), completed" in shown
    assert "[private]" in shown and "4111-1111" not in shown
    stats = await segue("stats", "--agent", "shop")
    assert "2 calls: 1 completed, 1 dropped" in stats
    assert re.search(r"^front +2 +1 +1 ", stats, re.MULTILINE)
    assert json.loads(await segue("stats", "--json")) == await get(shop, "/v1/analytics/funnel")
    assert await segue("rebuild") == "Summarized 2 calls.\n"

    shown = await segue("show", left)
    view = await segue("show", left, "--response", re.search(r"resp_\w+", shown)[0])
    assert "FRONT" in view
    for text in (shown, view, await segue("export", "--format", "csv")):
        assert r"\x1b]0;title\x07\x9b2J\u202e\r\nforged" in text
    exported = await segue("export")
    assert exported.isascii() and "\x1b" not in exported
    assert json.loads(exported.splitlines()[0])["events"][0]["text"] == HOSTILE


async def test_show_and_stats_give_the_bill_at_the_prices_of_the_day(shop, segue, tmp_path):
    id = await whole_call(shop, ">cart")
    await whole_call(shop, "Hello.")
    shown = await segue("show", id)
    assert "Bill (USD): unpriced; chat unpriced, transcription 0, speech 0" in shown
    assert "Unpriced: chat, llm/m: set input, output" in shown
    assert "Hidden: 0 of the model's 1 handoffs, 0%" in shown
    (tmp_path / "segue.toml").write_text('currency = "EUR"\n[llm.prices]\ninput = 1\noutput = 4')
    assert "Bill (EUR): 0.0000600; chat 0.0000600," in await segue("show", id)
    stats = await segue("stats")
    assert "Per call: 0.0000450" in stats
    assert re.search(r"^chat +llm/m +0.0000900 +30 input, 15 output$", stats, re.MULTILINE)


async def test_a_formula_in_a_csv_export_stays_text(shop, segue, tmp_path, monkeypatch):
    monkeypatch.setattr(queries, "STREAM_BATCH", 2)
    formulas = [
        "=1+1",
        "+1+1",
        "-1+1",
        "@SUM(A1)",
        " =1+1",
        "\t=1+1",
        "＝1+1",
        'a";=1+1;"',
        "a\n=1",
    ]
    for formula in formulas:
        id = await whole_call(shop, formula)
        await shop.hosted.runtime.store.calls.change(id, lambda _, to=formula: {"contact": to})
    path = tmp_path / "calls.csv"
    await segue("export", "-o", str(path))
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == await listed(shop)
    assert (rows[-1]["contact_key"], rows[-1]["transcript"]) == (
        "'=1+1",
        "user: =1+1\nassistant: Okay.",
    )
    for delimiter in ",;":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]
    with pytest.raises(SegueError, match="File exists"):
        await segue("export", "-o", str(path))


async def test_a_call_is_printed_as_a_scenario(shop, segue):
    assert "- caller: hello\n" in await segue("scenario", await whole_call(shop, "hello"))


async def test_delete_asks_first_and_mistakes_cost_nothing(shop, segue, tmp_path):
    first, second, third = [await whole_call(shop, "hello") for _ in range(3)]
    for arguments, message in [
        (["delete"], "Give either"),
        (["delete", first, "sess_none"], "no call 'sess_none'"),
        (["delete", "--agent", "shop"], "would delete 3 calls"),
        (["delete", "--agent", "", "--yes"], "no agent"),
        (["delete", "--end", "soon", "--yes"], "--end: "),
        (["list", "--outcome", "won"], "--outcome: "),
    ]:
        with pytest.raises(SegueError, match=message):
            await segue(*arguments)
    with pytest.raises(SegueError, match="no database in"):
        await segue("list", data_dir=tmp_path / "typo")
    assert await segue("delete", first) == "Deleted 1 call.\n"
    assert await listed(shop) == [third, second]
    assert await segue("delete", "--end", "2999-01-01", "--yes") == "Deleted 2 calls.\n"
    assert await segue("list") == "No calls.\n"


async def test_show_and_stats_have_the_fields(serve, segue):
    id = await visit(await serve(CLINIC), "Dana")
    shown = await segue("show", id)
    assert "Collected: name=Dana\nFields of booking: open at day\n" in shown
    assert re.search(r"collected +name=Dana\n.* asked +day\n", shown)
    assert re.search(r"^booking +day +1 +0 +0 +1$", await segue("stats"), re.MULTILINE)
