"""Turns as people say them, in each language that has a file. Today is Monday 1 March 2027."""

import random

import pytest

from segue.agent.fields import CollectedField
from segue.call.ports import FieldQuery
from segue.fields.answers import yes_or_no
from segue.fields.reader import read
from segue.languages.stock import SHIPPED, language_data

BOOKING = {
    "day": {"type": "date", "min": "today"},
    "time": "time",
    "people": "number",
    "name": "name",
}
OTHERS = {
    "born": {"type": "date", "max": "today"},
    "amount": "money",
    "code": {"type": "digits", "length": 4},
    "phone": "phone",
    "email": "email",
    "address": "address",
    "reason": "text",
    "seat": {
        "type": "choice",
        "options": [
            {"en": "inside", "es": "dentro", "de": "drinnen"},
            {"en": "terrace", "es": "terraza", "de": "Terrasse"},
        ],
    },
}
HELD = {"day": "2027-03-05", "time": "20:00", "people": 4, "name": "Ana Ruiz"}


def reading(language, text, asked=None):
    """With nothing asked, the turn answers a read-back of `HELD`."""
    kinds = {asked: OTHERS[asked]} if asked in OTHERS else BOOKING
    fields = {name: CollectedField.model_validate(kind) for name, kind in kinds.items()}
    state = {"asked": (asked,)} if asked else {"values": HELD, "confirming": True}
    return read(FieldQuery(fields, text, language, today="2027-03-01", **state))


def rows(table):
    return [(language, *row) for language, own in table.items() for row in own]


ANSWERS = {
    "en": [
        ("day", "The twelfth of March, please.", "2027-03-12"),
        ("time", "Quarter to nine in the evening.", "20:45"),
        ("people", "Four, no, sorry, five.", 5),
    ],
    "es": [
        ("day", "Para el doce de marzo, por favor.", "2027-03-12"),
        ("day", "Pasado mañana.", "2027-03-03"),
        ("day", "Mañana por la mañana", "2027-03-02"),
        ("day", "el miercoles de la semana que viene", "2027-03-10"),
        ("day", "El próximo viernes.", "2027-03-05"),
        ("day", "El día 9.", "2027-03-09"),
        ("day", "El martes 9", "2027-03-09"),
        ("day", "El primero de abril.", "2027-04-01"),
        ("day", "Dentro de dos semanas.", "2027-03-15"),
        ("day", "El jueves, no, perdón, el viernes.", "2027-03-05"),
        ("day", "El martes no puedo, mejor el jueves.", "2027-03-04"),
        ("day", "¿Puede ser el sábado?", "2027-03-06"),
        ("day", "El, eh, tres de, eh, abril.", "2027-04-03"),
        ("day", "4/5/2027", "2027-05-04"),
        ("time", "A las ocho y media de la tarde.", "20:30"),
        ("time", "A la una y cuarto.", "13:15"),
        ("time", "Sobre las diez menos veinte de la noche.", "21:40"),
        ("time", "Las nueve y diez de la mañana", "09:10"),
        ("day", "El 3 abr 2027", "2027-04-03"),
        ("time", "Ocho y veinte.", "08:20"),
        ("time", "A la 1", "13:00"),
        ("time", "Al mediodía.", "12:00"),
        ("time", "A las 21:30 h", "21:30"),
        ("time", "A las dos, digo, a las tres.", "15:00"),
        ("people", "Somos veintitrés.", 23),
        ("people", "Para una persona.", 1),
        ("people", "Una mesa para seis.", 6),
        ("people", "Cuatro, bueno, no, cinco.", 5),
        ("name", "Me llamo Juan de la Cruz.", "Juan de la Cruz"),
        ("name", "A nombre de Julio Domingo.", "Julio Domingo"),
        ("name", "Soy María José Núñez", "María José Núñez"),
        ("name", "Olga, O-L-G-A.", "Olga"),
        ("born", "El tres de mayo de mil novecientos ochenta y cinco.", "1985-05-03"),
        ("amount", "Veinte euros con cincuenta.", 20.5),
        ("amount", "1.250,75 €", 1250.75),
        ("code", "Es el cuarenta y cuatro diecisiete.", "4417"),
        ("code", "cero uno dos nueve", "0129"),
        (
            "phone",
            "Seis uno dos, treinta y cuatro, cincuenta y seis, setenta y ocho.",
            "+34612345678",
        ),
        ("email", "julio punto ruiz arroba correo punto es", "julio.ruiz@correo.es"),
        ("address", "Vivo en la calle Mayor 12.", "la calle Mayor 12"),
        ("reason", "Se me ha roto un diente.", "Se me ha roto un diente."),
        ("seat", "En la terraza, por favor.", "terrace"),
    ],
    "fr": [
        ("day", "Le douze mars, s'il vous plaît.", "2027-03-12"),
        ("day", "Après-demain.", "2027-03-03"),
        ("day", "Aujourd'hui si possible.", "2027-03-01"),
        ("day", "Vendredi prochain.", "2027-03-05"),
        ("day", "Le 1er avril.", "2027-04-01"),
        ("day", "Le vingt-et-un mars", "2027-03-21"),
        ("day", "Jeudi, euh, non, plutôt samedi.", "2027-03-06"),
        ("day", "Dans une semaine.", "2027-03-08"),
        ("time", "À dix-neuf heures trente.", "19:30"),
        ("time", "Vers huit heures moins le quart du soir.", "19:45"),
        ("time", "Midi et demi.", "12:30"),
        ("time", "Minuit moins dix.", "23:50"),
        ("name", "Monsieur Le Gall", "Le Gall"),
        ("time", "20h15", "20:15"),
        ("time", "Quinze heures.", "15:00"),
        ("time", "À une heure et demie de l'après-midi.", "13:30"),
        ("people", "On sera six.", 6),
        ("people", "Deux personnes, pardon, trois.", 3),
        ("name", "Je m'appelle Jean-Luc de Villiers.", "Jean-Luc de Villiers"),
        ("name", "C'est au nom de Claire D'Angelo.", "Claire D'Angelo"),
        ("born", "Le quatorze juillet mille neuf cent quatre-vingt-douze.", "1992-07-14"),
        ("amount", "Quatre-vingt-dix-sept euros cinquante.", 97.5),
        ("code", "quarante-quatre, soixante-dix-sept", "4477"),
        (
            "phone",
            "Zéro six, douze, trente-quatre, cinquante-six, soixante-dix-huit.",
            "+33612345678",
        ),
    ],
    "de": [
        ("day", "Am zwölften März, bitte.", "2027-03-12"),
        ("day", "Übermorgen.", "2027-03-03"),
        ("day", "Am 3. Oktober.", "2027-10-03"),
        ("day", "Am 9.4.", "2027-04-09"),
        ("day", "Nächste Woche Dienstag.", "2027-03-09"),
        ("day", "Donnerstag, äh, nein, lieber Freitag.", "2027-03-05"),
        ("day", "Nicht Dienstag, sondern Mittwoch.", "2027-03-03"),
        ("day", "In vierzehn Tagen.", "2027-03-15"),
        ("time", "Um halb acht abends.", "19:30"),
        ("time", "Viertel nach drei.", "15:15"),
        ("time", "Fünf vor halb zwei.", "13:25"),
        ("time", "Um neunzehn Uhr dreißig.", "19:30"),
        ("time", "Gegen ein Uhr.", "13:00"),
        ("time", "Zehn vor sieben am Abend", "18:50"),
        ("people", "Wir sind zu viert.", 4),
        ("people", "Für einundzwanzig Personen.", 21),
        ("people", "Drei, nein, Entschuldigung, vier.", 4),
        ("name", "Mein Name ist Ursula von Berg.", "Ursula von Berg"),
        ("name", "Auf den Namen Müller, bitte.", "Müller"),
        ("born", "Am dritten Mai neunzehnhundertfünfundachtzig.", "1985-05-03"),
        ("name", "Thomas Gut", "Thomas Gut"),
        ("amount", "Zweihundertfünfzig Euro.", 250),
        ("code", "vier vier zwo sieben", "4427"),
        ("seat", "Lieber drinnen.", "inside"),
    ],
    "it": [
        ("day", "Il dodici marzo, per favore.", "2027-03-12"),
        ("day", "Dopodomani.", "2027-03-03"),
        ("day", "Venerdì prossimo, grazie mille.", "2027-03-05"),
        ("day", "Il primo aprile.", "2027-04-01"),
        ("day", "L'otto marzo", "2027-03-08"),
        ("day", "Giovedì, anzi no, sabato.", "2027-03-06"),
        ("day", "Tra una settimana.", "2027-03-08"),
        ("time", "Alle otto e mezza di sera.", "20:30"),
        ("time", "All'una e un quarto.", "13:15"),
        ("time", "Verso le nove meno dieci di sera.", "20:50"),
        ("time", "Alle venti e trenta.", "20:30"),
        ("time", "A mezzogiorno.", "12:00"),
        ("people", "Siamo in sei.", 6),
        ("people", "Per due persone, anzi tre.", 3),
        ("name", "Mi chiamo Giulia De Luca.", "Giulia De Luca"),
        ("born", "Il tre maggio millenovecentottantacinque.", "1985-05-03"),
        ("amount", "Trentadue euro e cinquanta.", 32.5),
        ("code", "quattro quattro uno sette", "4417"),
    ],
    "pt": [
        ("day", "Dia doze de março, por favor.", "2027-03-12"),
        ("day", "Depois de amanhã.", "2027-03-03"),
        ("day", "Na sexta-feira.", "2027-03-05"),
        ("day", "Pode ser na quinta?", "2027-03-04"),
        ("day", "Terça da semana que vem.", "2027-03-09"),
        ("day", "No dia vinte.", "2027-03-20"),
        ("day", "Quarta, não, desculpa, sexta.", "2027-03-05"),
        ("time", "Às oito e meia da noite.", "20:30"),
        ("time", "Às duas e quinze.", "14:15"),
        ("time", "Meio-dia e meia.", "12:30"),
        ("time", "Dez para as sete da noite.", "18:50"),
        ("time", "19h30", "19:30"),
        ("people", "Somos duas pessoas.", 2),
        ("people", "Quatro, quer dizer, cinco.", 5),
        ("name", "Meu nome é João dos Santos.", "João dos Santos"),
        ("born", "Três de maio de mil novecentos e oitenta e cinco.", "1985-05-03"),
        ("amount", "Cento e vinte reais e cinquenta centavos.", 120.5),
        ("name", "É a Maria da Silva.", "Maria da Silva"),
        ("amount", "R$ 45,90", 45.9),
        ("code", "quatro meia meia sete", "4667"),
    ],
}


@pytest.mark.parametrize(("language", "asked", "text", "value"), rows(ANSWERS))
def test_an_answer_gives_its_value(language, asked, text, value):
    found = reading(language, text, asked)
    assert found.values == {asked: value}
    assert found.act is None


WHOLE = {
    "en": "A table for four on Friday at half past eight in the evening.",
    "es": "Quería una mesa para cuatro el viernes a las ocho y media de la tarde.",
    "fr": "Je voudrais une table pour quatre personnes vendredi à vingt heures trente.",
    "de": "Ich hätte gern einen Tisch für vier Personen am Freitag um halb neun abends.",
    "it": "Vorrei un tavolo per quattro venerdì alle otto e mezza di sera.",
    "pt": "Queria uma mesa para quatro na sexta às oito e meia da noite.",
}


@pytest.mark.parametrize("language", SHIPPED)
def test_one_turn_fills_several_fields_with_no_model(language):
    found = reading(language, WHOLE[language], "day")
    assert found.values == {"day": "2027-03-05", "time": "20:30", "people": 4}
    assert found.plain


AFTER_READ_BACK = {
    "en": [("Yes, that's right.", True, {}), ("No, make it five people.", False, {"people": 5})],
    "es": [
        ("Sí, eso es, muchas gracias.", True, {}),
        ("si", True, {}),
        ("Vale, perfecto.", True, {}),
        ("No, no es correcto.", False, {}),
        ("No, el sábado.", False, {"day": "2027-03-06"}),
        ("no el sabado", False, {"day": "2027-03-06"}),
        ("El sábado, no el viernes.", None, {"day": "2027-03-06"}),
        ("Sí, pero somos cinco.", None, {"people": 5}),
        ("Mejor a las nueve.", None, {"time": "21:00"}),
        ("No sé, creo que sí.", None, {}),
        ("Sí, si no llueve.", None, {}),
        ("Si hay sitio fuera.", None, {}),
    ],
    "fr": [
        ("Oui, c'est bien ça, merci.", True, {}),
        ("Non, ce n'est pas ça.", False, {}),
        ("Non, plutôt samedi.", False, {"day": "2027-03-06"}),
        ("Oui, mais on sera cinq.", None, {"people": 5}),
        ("Pas vendredi, jeudi.", None, {"day": "2027-03-04"}),
        ("Je ne sais pas.", None, {}),
    ],
    "de": [
        ("Ja, genau, das stimmt.", True, {}),
        ("Passt, danke.", True, {}),
        ("Nein, das stimmt nicht.", False, {}),
        ("Nein, um halb neun.", False, {"time": "20:30"}),
        ("Ja, aber wir sind fünf Personen.", None, {"people": 5}),
        ("Vielleicht.", None, {}),
    ],
    "it": [
        ("Sì, va bene, grazie.", True, {}),
        ("Esatto.", True, {}),
        ("No, non va bene.", False, {}),
        ("No, facciamo sabato.", False, {"day": "2027-03-06"}),
        ("Sì, però siamo in cinque.", None, {"people": 5}),
        ("Non lo so.", None, {}),
    ],
    "pt": [
        ("Sim, isso mesmo, obrigada.", True, {}),
        ("Tá bom.", True, {}),
        ("Não, está errado.", False, {}),
        ("Não, no sábado.", False, {"day": "2027-03-06"}),
        ("No sábado.", None, {"day": "2027-03-06"}),
        ("Sim, mas somos cinco.", None, {"people": 5}),
        ("Não tenho certeza.", None, {}),
    ],
}


@pytest.mark.parametrize(("language", "text", "answer", "values"), rows(AFTER_READ_BACK))
def test_a_read_back_is_confirmed_refused_or_corrected(language, text, answer, values):
    found = reading(language, text)
    assert (found.answer, found.values) == (answer, values)


ACTS = {
    "es": [
        ("Un momento, por favor.", "wait"),
        ("¿Me lo puede repetir?", "repeat"),
        ("¿Abren el domingo?", "question"),
        ("Quiero hablar con un encargado.", None),
    ],
    "fr": [
        ("Attendez.", "wait"),
        ("Est-ce qu'il y a un parking ?", "question"),
        ("Bonjour.", "greeting"),
    ],
    "de": [("Wie bitte?", "repeat"), ("Was kostet das?", "question"), ("Ich brauche Hilfe.", None)],
    "it": [("Un attimo.", "wait"), ("Quanto costa?", "question"), ("Non ho capito.", "repeat")],
    "pt": [
        ("Só um momento.", "wait"),
        ("Onde fica o restaurante?", "question"),
        ("Boa noite.", "greeting"),
    ],
}


@pytest.mark.parametrize("asked", ["day", "name", "people"])
@pytest.mark.parametrize(("language", "text", "act"), rows(ACTS))
def test_other_turns_fill_nothing(language, text, act, asked):
    found = reading(language, text, asked)
    assert (found.values, found.act) == ({}, act)


@pytest.mark.parametrize(
    ("language", "text", "field"),
    [
        ("es", "La hora está mal.", "time"),
        ("fr", "Le nom est faux.", "name"),
        ("de", "Das Datum stimmt nicht.", "day"),
        ("it", "L'orario è sbagliato.", "time"),
        ("pt", "O nome está errado.", "name"),
    ],
)
def test_a_field_is_called_wrong(language, text, field):
    assert reading(language, text).disputed == (field,)


@pytest.mark.parametrize("language", SHIPPED)
def test_each_listed_yes_and_no_is_read_as_one(language):
    data = language_data(language)
    assert [word for word in data.yes if yes_or_no(word, language) is not True] == []
    assert [word for word in data.no if yes_or_no(word, language) is not False] == []


@pytest.mark.parametrize("language", sorted(set(SHIPPED) - {"en"}))
def test_any_jumble_of_a_languages_words_can_be_read(language):
    words = [word for each in language_data(language).reading.words.values() for word in each]
    odd = "0 1 5 12 20 31 99 2027 3.10 8:30 , . ? - ' @ İ ß \u0301 Ana l'"
    words += odd.split() * 12
    chance = random.Random(language)
    for _ in range(100):
        text = " ".join(chance.choices(words, k=chance.randint(0, 8)))
        asked = chance.choice([None, *BOOKING, *OTHERS])
        assert set(reading(language, text, asked).values) <= {*BOOKING, asked}
