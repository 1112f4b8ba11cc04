import pytest

from segue.languages.detection import detect
from segue.languages.stock import SHIPPED

OPENINGS = {
    "en": ["Hi, I'd like to book a table.", "Cancel my order", "My card was stolen!"],
    "es": ["Hola", "Necesito ayuda", "quiero cancelar mi pedido", "Buenas, ¿a qué hora abren?"],
    "fr": ["Bonjour.", "J'ai perdu ma carte", "Oui, je voudrais prendre rendez-vous."],
    "de": ["Guten Tag.", "Ich habe eine Frage", "Meine Karte wurde gestohlen."],
    "it": ["Buongiorno", "Vorrei prenotare un tavolo", "Ho perso la mia carta di credito."],
    "pt": ["Bom dia!", "Quero marcar uma consulta", "Oi, perdi o meu cartão."],
}
NO_EVIDENCE = [
    *("ok", "Okay, okay.", "no", "No, no, no.", "mm-hm", "", "?", "4417", "12/03/2027"),
    *("José García de la Fuente", "maria gonzalez rodriguez", "Giuseppe Di Stefano"),
    *("John Smith", "Jean-Pierre Dubois", "François", "Calle Mayor 12", "French", "[keypad] 1"),
    *("cuatro cuatro uno siete", "four four one seven", "ana.ruiz@correo.es", "A B 1 2 C D"),
    "\ud800 \x00",
]


@pytest.mark.parametrize(("code", "text"), [(c, t) for c, own in OPENINGS.items() for t in own])
def test_an_opening_shows_its_language(code, text):
    assert detect(text, SHIPPED, "en", "opening") == code


@pytest.mark.parametrize("current", SHIPPED)
@pytest.mark.parametrize("standing", ["unsettled", "settled"])
def test_murmurs_names_and_numbers_change_nothing(current, standing):
    found = {text: detect(text, SHIPPED, current, standing) for text in NO_EVIDENCE}
    assert {text: code for text, code in found.items() if code not in (None, current)} == {}


@pytest.mark.parametrize(
    ("current", "text", "expected"),
    [
        ("en", "Spanish, please.", "es-MX"),
        ("en", "Español", "es-MX"),
        ("es-MX", "¿Habla inglés?", "en"),
        ("es-MX", "Sorry, I don't understand you.", "en"),
        ("en", "Perdone, no entiendo lo que me dice.", "es-MX"),
        ("en", "My name is José García.", "en"),
        ("en", "I'd like the arroz con pollo, please.", "en"),
        ("en", "Muchas gracias.", "en"),
        ("es-MX", "Quiero cancelar el plan Family Unlimited Plus.", "es-MX"),
        ("en", "Je voudrais parler à quelqu'un, s'il vous plaît.", "en"),
        ("en", "Я хочу поговорить с оператором о моём счёте.", "en"),
    ],
)
def test_a_settled_call_changes_only_for_a_sentence_or_a_request(current, text, expected):
    assert (detect(text, ["en", "es-MX"], current, "settled") or current) == expected


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("ja", "予約をしたいのですが。"),
        ("nl", "Ik wil graag een afspraak maken."),
        ("hi", "मुझे मदद चाहिए"),
    ],
)
def test_a_language_with_no_file_is_detected_too(code, text):
    assert detect(text, ["en", code], "en", "opening") == code
