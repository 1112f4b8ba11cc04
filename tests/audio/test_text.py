import random
from itertools import pairwise

import pytest

from segue.audio.sentences import MAX_CHARS, Splitter, ends_sentence, splitter_for
from segue.audio.speakable import speakable


def split(chunks, language=None):
    splitter = Splitter(language)
    return [part for chunk in chunks for part in splitter.push(chunk)] + splitter.flush()


@pytest.mark.parametrize(
    "sentences",
    [
        ["It costs $3.5 million. ", "Is that OK?"],
        ["That is 3. ", "Then 4."],
        ["Dr. Johnson is in at 9 a.m. sharp. ", "Ask for J. R. Smith."],
        ["Come at 9 a.m. Tuesday."],
        ["See No. 5 on Jan. 3. ", "No. ", "Really!"],
        ['He said "Go." ', "So I went."],
        ["Steps:\n", "1. Call us.\n", "2. Wait."],
        ["你好。", "再见。"],
    ],
)
def test_sentences_are_the_same_however_the_text_is_chunked(sentences):
    text, pick = "".join(sentences), random.Random(0)
    assert split([text]) == split(text) == sentences
    for _ in range(20):
        cuts = [0, *sorted(pick.sample(range(len(text)), 3)), len(text)]
        assert split(text[a:b] for a, b in pairwise(cuts)) == sentences


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("hi", ["नमस्ते। ", "आप कैसे हैं? ", "ठीक है।"]),
        (None, ["नमस्ते।", "ठीक है।"]),
        ("ar", ["مرحبا، كيف حالك؟ ", "أنا بخير."]),
        (None, ["كيف حالك؟ ", "أنا بخير."]),
        ("ur", ["ٹھیک ہے۔ ", "شکریہ۔"]),
        ("zh-CN", ["你好！", "他说：“好。”", "“真的？！”", "再见。"]),
        ("ja", ["「はい。」", "そうですか？", "どうぞ。"]),
        ("el", ["Τι κάνεις; ", "Καλά."]),
        ("am", ["ሰላም። ", "ደህና ነኝ።"]),
        ("de-AT", ["Wir sehen uns am 3. Oktober. ", "Das sind ca. 5 Tage, z. B. Montag. ", "Gut."]),
        ("de", ["Er sagte „Ja.“ ", "Dann ging er."]),
        ("es", ["No. ", "La Sra. García no está. ", "¿Algo más? ", "¡Gracias!"]),
        ("fr", ["M. Martin a dit « Oui. » ", "Merci ! ", "Au revoir."]),
        ("it", ["No. ", "Il dott. Rossi arriva. ", "Grazie."]),
        ("pt_BR", ["A Dra. Silva chega hoje. ", "Obrigado."]),
        ("en", ["We open at nine; Sam is in. ", "Call Acme Inc. ", "They know."]),
    ],
)
def test_sentences_end_in_every_script(language, sentences):
    text = "".join(sentences)
    assert split([text], language) == split(text, language) == sentences
    assert all(map(ends_sentence, sentences))


@pytest.mark.parametrize("text", ["word " * 500, "x" * 2000, "one, two, " * 200])
def test_a_run_on_is_cut_without_loss(text):
    parts = split(text)
    assert "".join(parts) == text
    assert max(map(len, parts)) <= MAX_CHARS


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Press * for the menu, or **#** to end.", "Press star for the menu, or pound to end."),
        ("Press `*`, or dial *67.", "Press star, or dial star sixty-seven."),
        ("* Paris → Rome", "Paris to Rome"),
        ("> 50 people", "more than fifty people"),
        ("> A quote", "A quote"),
        ("**Yes**, _that_ is `right` 🙂!", "Yes, that is right!"),
        ("## Hours\n", "Hours"),
        ("- See [our site](https://example.com).", "See our site."),
        ("| Mon | 9 am |", "Monday, nine AM"),
        ("It is well-known that user_name stays.", "It is well-known that user_name stays."),
        ("👩‍👩‍👧 --- ✅", ""),
    ],
)
def test_markdown_and_emoji_are_not_read_aloud(written, spoken):
    assert speakable(written) == spoken


@pytest.mark.parametrize(
    "value",
    [
        "Tuesday, March 9",
        "March 9, 1985",
        "S W 1 A, A 1 A",
        "one thousand, two hundred",
        "four one five, five five five",
        "(415) 555-0132",
        "dana.w@example.com",
    ],
)
def test_no_piece_ends_inside_a_value(value):
    splitter = Splitter(first_clause=True)
    assert splitter.push(f"That is down as {value} for you") == []


@pytest.mark.parametrize("value", ["March 9, 1985", "020 7946 0958"])
def test_a_run_on_is_not_cut_between_digits(value):
    for lead in range(MAX_CHARS - 20, MAX_CHARS):
        parts = split(["word " * 40 + "x" * (lead - 200) + f" {value} and so on and on and on"])
        assert any(value in part for part in parts)


def test_a_dotted_day_ends_no_sentence():
    assert splitter_for("de").push("Bis zum 9. März 2027. Danke") == ["Bis zum 9. März 2027. "]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("we have a lift for people who need it", "we have a lift for people "),
        ("if you come early, you can", "if you come early, "),
        ("we have a lift for peo", ""),
        ("we are in town", ""),
        ("it costs five dollars and fifty cents", ""),
        ("it costs one hundred and a bit ", ""),
        ("we usually open Monday to Friday ", ""),
        ("come at a quarter to closing ", ""),
        ("write to j dot smith at example dot com ", ""),
        ("you can come on March 9, 2027 ", "you can come "),
    ],
)
def test_a_phrase_of_an_unfinished_sentence_parts_no_value(text, phrase):
    splitter = Splitter()
    assert splitter.push(text) == []
    assert "".join(splitter.take_phrase()) == phrase
    assert splitter.flush() == [text.removeprefix(phrase)]
