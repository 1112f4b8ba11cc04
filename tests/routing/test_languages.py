"""Routing in other languages. The tests that load the multilingual encoder are marked."""

import json

import pytest
from typer.testing import CliRunner

from segue.agent.model import Agent
from segue.agent.tools import Source
from segue.call.ports import Message
from segue.cli.main import app
from segue.providers.local import sources
from segue.routing.cases import make_query, speaking
from segue.routing.conditions import DialogueAct, State, read_condition
from segue.routing.decision import decide
from segue.routing.encoder import Encoder
from segue.routing.multilingual import selection
from segue.routing.multilingual.selection import encoder_for, encoders_for, needs_multilingual
from segue.routing.precedents import Decision, Place
from segue.routing.router import SemanticRouter
from segue.settings import Settings
from segue.tools.toolbox import Toolbox
from tests.routing.conftest import desk

BANK = desk(
    payments="The caller wants to pay a bill.",
    cards="The caller has lost their card.",
    goodbye="The caller has no further questions.",
    staff="The caller asks for a human.",
)
OFFER = desk(
    taken="The caller agrees to travel insurance.", left="The caller declines travel insurance."
)
PETS = "Dogs under twenty kilograms are welcome in every room."
PARKING = "The garage has four chargers for electric cars."


@pytest.fixture
def route(encoder):
    def run(agent, text, asked=None, stage=None):
        history = (Message("assistant", asked),) if asked else ()
        query = make_query(agent, stage, text, history)
        return decide(encoder_for(encoder, query), query).route

    return run


def changed(agent, **keys):
    return Agent.model_validate(agent.document() | keys)


@pytest.mark.parametrize(
    ("agent", "needed"),
    [
        (BANK, False),
        (changed(BANK, language="en-GB", languages=["en-US"]), False),
        (desk(a="Café bookings", b="Trips to Las Vegas, El Paso or São Paulo"), False),
        (desk(a={"when": "Desserts", "examples": ["I want the crème brûlée"]}), False),
        (changed(BANK, language="es"), True),
        (changed(BANK, languages=["en", "hi"]), True),
        (changed(BANK, stages={"one": {}, "two": {"language": "de"}}), True),
        (desk(a="El cliente quiere pagar una factura."), True),
        (desk(a="客户想支付账单"), True),
        (desk(a={"when": "Bills", "examples": ["Ich möchte eine Rechnung bezahlen"]}), True),
        (changed(BANK, knowledge=[{"text": "Le garage est ouvert la nuit."}]), True),
    ],
)
def test_which_agents_need_the_multilingual_encoder(agent, needed):
    assert needs_multilingual(agent) == needed


async def test_an_english_agent_loads_nothing_more():
    router = SemanticRouter(Settings().models_dir)
    english = speaking(BANK, "en")
    await router.warm([BANK, english])
    assert (await router.choose(make_query(BANK, None, "Pay my Verizon bill"))).route == "payments"
    await router.choose(make_query(english, None, "Quiero pagar una factura"))
    assert router.encoder.multilingual._model is None


async def test_an_english_agents_knowledge_loads_nothing_more(monkeypatch):
    encoder, documents = Encoder(Settings().models_dir), [Source(text=PETS)]
    monkeypatch.setattr(selection, "_at_hand", lambda _: True)
    monkeypatch.setattr(encoder.multilingual, "encode", lambda *_: pytest.fail("It was used."))
    box = Toolbox(Settings(), encoder)
    await box.warm([Agent(name="hotel", language="en", knowledge=documents)])
    assert await box.search(documents, "Quiero saber si se admiten los perros") == ()
    await box.aclose()


def test_a_callers_words_start_no_download(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "multilingual", Encoder(tmp_path).multilingual)
    assert encoder_for(encoder, make_query(BANK, None, "Quiero pagar una factura")) is encoder


def test_without_the_extra_an_agent_is_read_as_english(encoder, monkeypatch, caplog):
    monkeypatch.setattr(selection, "can_run", lambda: False)
    assert selection.encoders_to_load(encoder, speaking(BANK, "es")) == [encoder]
    assert "`local` extra" in caplog.text


@pytest.mark.parametrize(
    ("text", "asked", "multilingual"),
    [
        ("I lost my card", None, False),
        ("Cancel card", None, False),
        ("Karte sperren", None, True),
        ("我的卡丢了", None, True),
        ("No.", "Is that all?", False),
        ("No.", "¿Quiere algo más?", True),
    ],
)
def test_english_turns_keep_the_english_encoder(encoder, text, asked, multilingual):
    agent = changed(BANK, languages=["en", "de", "es", "zh"])
    assert len(encoders_for(encoder, agent)) == 2
    query = make_query(agent, None, text, (Message("assistant", asked),) if asked else ())
    assert encoder_for(encoder, query).is_multilingual == multilingual


@pytest.mark.parametrize(
    ("act", "wording"),
    [
        ("AGREE", "El cliente dice que sí.|L'appelant est d'accord.|Der Anrufer stimmt zu."),
        ("AGREE", "Il cliente accetta.|O cliente concorda.|Der Kunde ist einverstanden."),
        ("DECLINE", "El cliente no acepta.|Le client dit non.|Der Anrufer stimmt nicht zu."),
        ("DECLINE", "Il cliente rifiuta.|O cliente diz que não.|Der Kunde lehnt ab."),
        ("FINISH", "El cliente se despide.|Der Anrufer möchte das Gespräch beenden."),
        ("PERSON", "Le client veut parler à un conseiller.|O cliente quer falar com um atendente."),
    ],
)
def test_states_are_read_in_the_shipped_languages(act, wording):
    for text in wording.split("|"):
        assert read_condition(text).states == (State(DialogueAct[act]),), text


def test_topics_facts_and_catch_alls_are_told_apart_in_other_languages():
    topic = read_condition("Der Anrufer möchte um Hilfe im Haushalt oder im Garten bitten.")
    assert topic.parts == ("um hilfe im haushalt", "im garten bitten")
    assert read_condition("Cualquier otra cosa.").otherwise
    assert not read_condition("El pago ha fallado en la caja.").readable
    assert read_condition("ग्राहक बिल भरना चाहता है").readable


def test_a_condition_on_the_language_spoken(encoder):
    agent = desk(
        spanish="Handles Spanish-speaking callers",
        french="The caller speaks French.",
        german="For callers who prefer German",
    )
    turns = {
        "Hola, quiero pagar una factura": "spanish",
        "Bonjour, je voudrais un rendez-vous": "french",
        "Ich habe meine Karte verloren": "german",
        "Do you speak French?": "french",
        "Spanish, please": "spanish",
        "I don't speak German": None,
        "Book my trip to Las Vegas": None,
    }
    for text, expected in turns.items():
        assert decide(encoder, make_query(agent, None, text)).route == expected, text


@pytest.mark.models
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "Quiero pagar la factura de la luz", "payments"),
        ("es", "No quiero pagar una factura, he perdido mi tarjeta", "cards"),
        ("es", "No quiero pagar una factura", None),
        ("es", "Hola, buenos días", None),
        ("es", "Eso es todo, gracias. Adiós.", "goodbye"),
        ("fr", "J'ai perdu ma carte bancaire", "cards"),
        ("fr", "Je voudrais parler à une vraie personne", "staff"),
        ("de", "Ich habe im Zug um acht meine Karte verloren", "cards"),
        ("de", "Wie wird das Wetter morgen?", None),
        ("pt", "Preciso pagar uma conta no banco", "payments"),
        ("hi", "मेरा कार्ड खो गया है", "cards"),
        ("ar", "أريد دفع الفاتورة", "payments"),
        ("ja", "カードをなくしました", "cards"),
        ("nl", "Dat is alles, tot ziens", "goodbye"),
        ("es", "\ud800 ...", None),
        ("es", "?", None),
    ],
)
def test_turns_in_other_languages(route, language, text, expected):
    assert route(speaking(BANK, language), text) == expected


@pytest.mark.models
@pytest.mark.parametrize(
    ("language", "asked", "yeses", "noes", "neither"),
    [
        ("en", "Would you like travel insurance?", "Yes, please", "No thanks", "I don't know"),
        (
            "es",
            "¿Quiere un seguro de viaje?",
            "Sí|Si, por favor|Claro que sí|Vale, perfecto|Sí lo quiero",
            "No|No, gracias|Claro que no|No me interesa",
            "No sé|No entiendo|Sí, pero ¿cuánto cuesta?|Si no es caro",
        ),
        (
            "fr",
            "Voulez-vous une assurance voyage ?",
            "Oui|Oui, merci|D’accord",
            "Non merci|Pas du tout|Je n'en veux pas",
            "Je ne sais pas|Oui mais pas maintenant",
        ),
        (
            "de",
            "Möchten Sie eine Reiseversicherung?",
            "Ja|Ja, gerne|Einverstanden",
            "Nein danke|Lieber nicht|Natürlich nicht",
            "Ich weiß nicht|Vielleicht",
        ),
        (
            "it",
            "Vuole un'assicurazione di viaggio?",
            "Sì|Va bene, grazie",
            "No, grazie|Assolutamente no",
            "Non lo so|Quanto costa?",
        ),
        (
            "pt",
            "Quer um seguro de viagem?",
            "Sim|Pode ser|Claro",
            "Não|Não, obrigada",
            "Não sei|No sábado",
        ),
        (
            "ru",
            "Вам нужна туристическая страховка?",
            "Да",
            "Нет, спасибо",
            "Я не знаю",
        ),
    ],
)
def test_yes_and_no(route, language, asked, yeses, noes, neither):
    agent = speaking(OFFER, language)
    wanted = {"taken": yeses, "left": noes, None: neither}
    expected = {text: to for to, texts in wanted.items() for text in texts.split("|")}
    assert {text: route(agent, text, asked) for text in expected} == expected


@pytest.mark.models
def test_an_answer_counts_only_for_its_own_question(route):
    assert route(speaking(OFFER, "es"), "Sí", "¿Se llama usted Ana García?") is None
    bank = speaking(BANK, "es")
    assert route(bank, "No, gracias", "¿Puedo ayudarle en algo más?") == "goodbye"
    assert route(bank, "No, gracias", "¿Quiere un recibo?") is None
    assert route(bank, "Sí", "¿Quiere pagar una factura?") == "payments"


@pytest.mark.models
def test_conditions_in_another_language(route):
    agent = desk(
        a="El cliente quiere pedir una cita.",
        b="El cliente acepta el seguro de viaje.",
        c="El cliente rechaza el seguro de viaje.",
    )
    assert route(agent, "Necesito cita con el médico") == "a"
    assert route(agent, "I need an appointment") == "a"
    assert [route(agent, each, "¿Quiere un seguro de viaje?") for each in ("Sí", "No")] == [
        "b",
        "c",
    ]


@pytest.mark.models
def test_a_subagent_for_a_language_keeps_its_callers(route):
    back = {"to": "desk", "when": "Anything else."}
    stages = {"desk": {"routes": [{"to": "es", "when": "The caller speaks Spanish."}]}}
    agent = changed(BANK, stages=stages | {"es": {"language": "es", "routes": [back]}})
    assert route(agent, "Quiero pagar una factura") == "es"
    assert route(agent, "Quiero pagar una factura", stage="es") is None


@pytest.mark.models
def test_precedents_are_kept_in_the_agents_own_encoder():
    precedents = SemanticRouter(Settings().models_dir).precedents
    place = Place("test", "desk", False)
    precedents.wanted["test"] = True
    precedents.update(["1"], {"1": [Decision(place, "Ya he pagado", "paid")]})
    assert precedents.examples(place) is None
    assert precedents.examples(place, multilingual=True).routes == ("paid",)


@pytest.mark.models
async def test_knowledge_is_found_across_languages(encoder):
    documents = [Source(text=f"{PETS} Cats are too.\n\n{PARKING} It never shuts.")]
    box = Toolbox(Settings(), encoder)
    await box.warm([Agent(name="hotel", languages=("en", "es"), knowledge=documents)])
    turns = ("¿Se admiten perros?", "Where can I charge my car?", "Buenos días")
    found = [" ".join(await box.search(documents, turn)) for turn in turns]
    await box.aclose()
    assert [(PETS in each, PARKING in each) for each in found] == [(1, 0), (0, 1), (0, 0)]


@pytest.mark.models
@pytest.mark.parametrize("declared", [{"language": "it"}, {}])
def test_the_command_takes_a_cases_language_or_sees_it(tmp_path, declared):
    file, cases = tmp_path / "bank.json", tmp_path / "cases.jsonl"
    file.write_text(json.dumps(BANK.document()))
    cases.write_text(json.dumps({"text": "Ho perso la mia carta"} | declared))
    result = CliRunner().invoke(app, ["route", str(file), "--cases", str(cases), "--json"])
    assert json.loads(result.stdout)["to"] == "cards"


@pytest.mark.parametrize(("language", "repo"), [("en", "ENGLISH"), ("fr", "MULTILINGUAL")])
def test_pull_fetches_the_encoder_that_an_agent_needs(tmp_path, monkeypatch, language, repo):
    pulled, file = [], tmp_path / "bank.json"
    file.write_text(json.dumps(speaking(BANK, language).document()))
    monkeypatch.setattr(selection, "can_run", lambda: True)
    monkeypatch.setattr(sources, "pull", lambda *_: None)
    monkeypatch.setattr(sources, "pull_encoder", lambda _, name: pulled.append(name))
    result = CliRunner().invoke(app, ["models", "pull", str(file)])
    assert (result.exit_code, pulled) == (0, [getattr(sources, f"{repo}_ENCODER")])
