"""Each language's file is whole, and its values are said as its speakers say them."""

from string import Formatter
from typing import get_args

import pytest

from segue.agent.fields import FieldType
from segue.audio.speakable import speakable
from segue.audio.turn_endings import ending_of
from segue.languages.stock import SHIPPED, language_data, stock_lines


def blanks(line):
    return {name for _, name, _, _ in Formatter().parse(line) if name}


@pytest.mark.parametrize("code", sorted(set(SHIPPED) - {"en"}))
def test_a_file_has_its_own_version_of_every_line(code):
    data, english = language_data(code), stock_lines("en").model_dump(exclude={"nouns"})
    for name, line in english.items():
        own = getattr(data.lines, name)
        assert blanks(own) == blanks(line)
        assert own != line or name == "which_option"
    assert set(data.lines.nouns) == set(get_args(FieldType))
    assert data.speech and data.reading


@pytest.mark.parametrize(
    ("code", "written", "said"),
    [
        ("es", "A las 20:45.", "A las veinte y cuarenta y cinco."),
        ("es", "A las 21:00 horas.", "A las veintiuna horas."),
        ("es", "A la 1:00.", "A la una."),
        ("es", "Para 1 persona, 21 días.", "Para una persona, veintiún días."),
        ("es", "Son 12,50 €.", "Son doce euros con cincuenta."),
        ("es", "Pesa 2,5 kg.", "Pesa dos coma cinco kilogramos."),
        ("es", "A ana@correo.com", "A ana arroba correo punto com"),
        ("fr", "Le 1er mars à 1h05.", "Le premier mars à une heure cinq."),
        ("fr", "À 21:00, pour 1 personne.", "À vingt et une heures, pour une personne."),
        ("de", "Am 3. Oktober um 1:30 Uhr.", "Am dritten Oktober um ein Uhr dreißig."),
        ("de", "Am Freitag, 5. März.", "Am Freitag, fünften März."),
        ("de", "Der 5. März kostet 1 €.", "Der fünfte März kostet ein Euro."),
        ("it", "Il 1 maggio alle 20:30.", "Il primo maggio alle venti e trenta."),
        ("it", "Alle 01:15, dalle 1:00.", "All'una e quindici, dall'una."),
        ("pt", "Às 2:00, para 2 pessoas.", "Às duas horas, para duas pessoas."),
        ("pt", "Às 14h30.", "Às catorze e trinta."),
    ],
)
def test_values_are_said_with_their_agreement(code, written, said):
    assert speakable(written, code) == said


@pytest.mark.parametrize(
    ("code", "text", "ending"),
    [
        ("es", "Quería una mesa para", "unfinished"),
        ("es", "Es el cuatro, cuatro, uno", "number"),
        ("es", "Quería una mesa.", "finished"),
        ("fr", "C'est au nom de", "unfinished"),
        ("fr", "Voilà ce qu'on a", "finished"),
        ("de", "Ich komme am", "unfinished"),
        ("de", "Ich rufe wieder an", "finished"),
        ("it", "Un attimo.", "unfinished"),
        ("pt", "Eu queria falar com", "unfinished"),
    ],
)
def test_an_unfinished_sentence_is_known(code, text, ending):
    assert ending_of(text, code) == ending
