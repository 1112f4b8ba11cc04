import asyncio
import io
import os
import threading
from pathlib import Path

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from segue.agent.tools import Source
from segue.cli.init import EXAMPLES
from segue.errors import SegueError
from segue.formats import read_agent
from segue.tools import knowledge
from segue.tools import toolbox as toolbox_module
from segue.tools.passages import MAX_CHARACTERS, passages

POLICIES = [Source(text=(EXAMPLES / "northside/policies.md").read_text())]
PETS = "Dogs are welcome in every room."


def pdf(*lines, password=None):
    writer, out = PdfWriter(), io.BytesIO()
    page = writer.add_blank_page(600, 800)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): fonts})
    content = ContentStream(None, writer)
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    content.set_data(f"BT /F 10 Tf 12 TL 40 760 Td {shown} ET".encode())
    page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(out)
    return out.getvalue()


def attached(name, data):
    if data is not None:
        Path(name).write_bytes(data)
    Path("agent.yaml").write_text(f"stages:\n  desk:\n    knowledge: [{name}]\n")
    return read_agent(Path("agent.yaml")).stage("desk").knowledge


@pytest.fixture
async def box(toolbox, monkeypatch):
    monkeypatch.setattr(toolbox_module, "INDEX_WAIT_S", 120)
    return toolbox()


def test_passages_follow_the_structure():
    document = (
        "---\ntitle: Guide\n---\n# Guide\n\nRooms\n-----\n\n### Pets\n\n<!-- draft -->\n\n"
        "**Dogs** are [welcome](https://hotel.test).\n\nNot allowed:\n\n- Cats\n- Birds\n\n"
        "##\xa0Prices\n\n| Room | Night |\n| - | - |\n| Twin | $90 |\n\n```\n# not a heading\n```\n"
    )
    assert list(map(str, passages(document))) == [
        "Rooms, Pets: Dogs are welcome.",
        "Rooms, Pets, Not allowed: Cats; Birds;",
        "Prices: Room: Twin; Night: $90. # not a heading",
    ]


def test_headings_with_nothing_under_them_are_kept():
    found = " ".join(
        map(str, passages("# Guide\n## Open daily\n## Closed in May\nSorry.\n## No dogs"))
    )
    assert all(words in found for words in ("Open daily", "Closed in May: Sorry.", "No dogs"))


@pytest.mark.parametrize("glue", [". ", " ", "", "。"])
def test_a_long_paragraph_is_cut_and_nothing_is_lost(glue):
    document = glue.join(f"Word{n}" for n in range(3000))
    found = [passage.text for passage in passages(document)]
    assert max(map(len, found)) <= MAX_CHARACTERS
    assert "".join(found).replace(" ", "") == document.replace(" ", "")


@pytest.mark.parametrize(
    ("question", "words"),
    [("What if I pay my card late?", "$25"), ("Someone stole my wallet", "replacement card")],
)
async def test_the_answer_comes_first_and_the_result_is_short(box, question, words):
    found = await box.search([Source(text=PETS), *POLICIES], question)
    assert words in found[0]
    assert sum(map(len, found)) <= 500


@pytest.mark.parametrize("turn", ["Hello", "Yes please", "What's the weather like?", "", "\ud800"])
async def test_nothing_is_found_when_nothing_bears_on_the_turn(box, turn):
    assert await box.search([*POLICIES, Source(text="<!-- -->"), Source(file="x")], turn) == ()


async def test_a_code_picks_its_own_row(box):
    rows = "".join(
        f"| E{n} | Replace part {n * 7} of the pump and restart it. |\n" for n in range(40)
    )
    source = Source(text=f"| Error code | What to do |\n| - | - |\n{rows}")
    assert "E27;" in (await box.search([source], "It shows error E27"))[0]


async def test_a_document_is_indexed_once_off_the_loop_and_within_a_bound(toolbox, monkeypatch):
    cut, seen = knowledge.passages, []
    monkeypatch.setattr(knowledge, "CACHED_CHARACTERS", 2 * len(PETS))
    monkeypatch.setattr(toolbox_module, "INDEX_WAIT_S", 120)
    box = toolbox()
    monkeypatch.setattr(
        knowledge, "passages", lambda d, _: seen.append(threading.get_ident()) or cut(d)
    )
    same = (box.search([Source(name=str(n), text=PETS)], "Are dogs welcome?") for n in range(3))
    assert await asyncio.gather(*same) == [(PETS,)] * 3
    assert len(seen) == 1 and seen[0] != threading.get_ident()
    for text in (PETS, PETS + " Cats too.", PETS):
        await box.search([Source(text=text)], "dogs")
    assert len(seen) == 3


async def test_a_turn_does_not_wait_for_a_slow_index(box, monkeypatch):
    cut, go = knowledge.passages, threading.Event()
    monkeypatch.setattr(toolbox_module, "INDEX_WAIT_S", 0)
    monkeypatch.setattr(knowledge, "passages", lambda d, _: go.wait(60) and cut(d))
    assert await box.search([Source(text=PETS)], "Are dogs welcome?") == ()
    go.set()
    async with asyncio.timeout(120):
        while not await box.search([Source(text=PETS)], "Are dogs welcome?"):  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_a_pdf_is_searched_by_paragraph(box):
    lines = ["Dogs under twenty kilograms are welcome in every room for a small", "nightly fee."]
    lines += [
        "The garage on Quay Street has four chargers for electric cars, and it",
        "never shuts.",
    ]
    found = await box.search(attached("guide.PDF", pdf(*lines)), "Can I bring my dog?")
    assert found == (" ".join(lines[:2]),)


def test_a_file_saved_on_windows_reads_the_same():
    text = POLICIES[0].text
    assert attached("a.md", text.replace("\n", "\r\n").encode("utf-8-sig"))[0].text == text


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.md", None, "No such file"),
        ("a.md", b" \n", "has no text"),
        ("a.txt", "Café".encode("cp1252"), "not UTF-8 text"),
        ("a.txt", "Cafe".encode("utf-16-le"), "not UTF-8 text"),
        ("a.txt", b"{\\rtf1 Hello}", "not UTF-8 text"),
        ("a.txt", b"x" * 2_000_001, "limit of 2,000,000 characters"),
        ("a.pdf", pdf(), "a scan needs"),
        ("a.pdf", pdf("Hello")[:200], "cannot be read as a PDF"),
        ("a.pdf", pdf("Hello", password="p"), "locked with a password"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_is_named_with_its_line(name, data, message):
    with pytest.raises(SegueError, match=f"agent.yaml:3: error: .*{name}: .*{message}"):
        attached(name, data)


def test_a_pipe_is_not_read():
    os.mkfifo("pipe")
    with pytest.raises(SegueError, match="not a file"):
        attached("pipe", None)


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        (None, "हमारी दुकान कमरा {} में सुबह नौ बजे खुलती है।"),
        (None, "هل يفتح المتجر رقم {} في الصباح الباكر؟"),
        ("de", "Raum {} öffnet am 3. Oktober wieder für alle Gäste."),
    ],
)
def test_a_passage_ends_with_a_sentence_in_any_script(language, sentence):
    found = passages(" ".join(map(sentence.format, range(40))), language)
    assert len(found) > 3
    assert all(passage.text.endswith(sentence[-5:]) for passage in found)
