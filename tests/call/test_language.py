"""The call's language: where it comes from, what follows it, and what it outlasts."""

import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import Traits
from segue.call.runner.line_cache import _sentences
from segue.languages.stock import stock_lines
from tests.call.sim import TODAY, Sim, agent_of, desk, tool

SPANISH = "Buenas, tengo una pregunta sobre mi factura."
ENGLISH = "Sorry, could we go over that again from the start?"
BOTH = {"languages": ["en", "es-MX"]}
STARTER = Traits(picks_routes=False, starter=True)
ES = stock_lines("es")


def language(sim):
    return sim.engine.call.language


def hints(sim):
    return sim.engine.call.session().hints


def turn(sim, text, reply="Bien."):
    sim.write(text)
    sim.model(reply)
    sim.wait(5000)


@pytest.mark.parametrize("how", ["write", "speak"])
def test_the_callers_words_set_the_language_for_the_model_the_voice_and_the_recogniser(how):
    sim = Sim(desk(**BOTH, voice={"en": "ann", "es": "ana"}))
    assert (hints(sim).language, hints(sim).languages) == ("auto", ("en", "es-MX"))
    getattr(sim, how)(SPANISH)
    sim.model("Dígame.")
    assert sim.facts(log.LanguageSet) == [log.LanguageSet("es-MX", "caller")]
    assert "The call is in Spanish" in sim.views[-1].instructions
    spoken = [job for job in sim.started if isinstance(job, effects.Synthesize)][-1]
    assert (spoken.voice.name, spoken.language) == ("ana", "es-MX")
    assert (hints(sim).language, hints(sim).languages) == ("es-MX", ("es-MX", "en"))
    assert sim.of(events.SessionUpdated)[-1].voice.name == "ana"


def test_an_english_agent_is_told_nothing_and_logs_nothing():
    sim = Sim(desk(language="en-GB"))
    turn(sim, SPANISH)
    assert sim.views[-1].instructions == "SHARED\n\nFRONT"
    assert not sim.facts(log.LanguageSet)


def test_short_turns_leave_it_and_a_sentence_changes_it():
    sim = Sim(desk(**BOTH))
    for text in (SPANISH, "ok", "Okay, great.", "John Smith", "4417", "john.smith@example.com"):
        turn(sim, text)
        assert language(sim) == "es-MX"
    turn(sim, ENGLISH)
    assert [fact.language for fact in sim.facts(log.LanguageSet)] == ["es-MX", "en"]


def test_it_outlasts_a_handoff_to_another_agent_and_a_crash():
    other = {"name": "other", "language": "en", "greeting": {"en": "Hello.", "es": "Hola."}}
    route = {"to": "agent:other", "announce": {"en": "One moment.", "es": "Le paso."}}
    sim = Sim(desk(route, **BOTH), others=[other])
    turn(sim, SPANISH, tool("handoff_to_other"))
    assert sim.said() == ["Le paso.", "Hola."]
    sim.crash()
    assert language(sim) == "es-MX"


@pytest.mark.parametrize(
    ("own", "expected"),
    [({}, "es"), ({"language": "de"}, "de"), ({"languages": ["en", "es"]}, "es")],
)
def test_an_agents_default_goes_on_to_a_target_that_can_take_it(own, expected):
    sim = Sim(desk({"to": "agent:other"}, language="es"), others=[{"name": "other", **own}])
    turn(sim, "Hola.", tool("handoff_to_other"))
    assert (sim.state.position.agent, language(sim)) == ("other", expected)


def test_a_stages_own_language_wins_only_while_it_is_active():
    document = desk(**BOTH)
    document["stages"]["billing"]["language"] = "de"
    sim = Sim(document)
    turn(sim, SPANISH, tool("handoff_to_billing"))
    sim.model("Guten Tag.")
    sim.wait(5000)
    assert (language(sim), hints(sim).language, hints(sim).languages) == ("de", "de", ())
    turn(sim, ENGLISH, tool("handoff_to_front"))
    assert (sim.stage, language(sim)) == ("front", "es-MX")


@pytest.mark.parametrize("wanted", ["es", "Spanish", "español"])
def test_a_step_sets_it_and_ends_detection(wanted):
    steps = [{"set_language": "{{userdata.language}}"}, {"say": "{{system_vars.language}}"}]
    sim = Sim(desk(**BOTH, hooks={"on_enter": steps}), userdata={"language": wanted})
    sim.wait(5000)
    turn(sim, ENGLISH)
    assert (sim.said()[0], language(sim), hints(sim).languages) == ("es-MX", "es-MX", ())


def test_auto_starts_detection_again():
    sim = Sim(desk(**BOTH, hooks={"on_enter": [{"set_language": "es"}, {"set_language": "auto"}]}))
    sim.wait(1000)
    assert language(sim) == "es-MX"
    turn(sim, ENGLISH)
    assert language(sim) == "en"


@pytest.mark.parametrize("listed", [BOTH, {}])
@pytest.mark.parametrize("wanted", ["", "Klingon please"])
def test_a_step_fails_on_what_is_no_language_of_the_agents(listed, wanted):
    hooks = {"on_enter": [{"set_language": "{{userdata.language}}"}]}
    sim = Sim(desk(**listed, hooks=hooks), userdata={"language": wanted})
    assert "the language has to be" in sim.facts(log.HookRan)[0].error
    assert not sim.facts(log.LanguageSet)


def test_a_clients_later_choice_wins():
    sim = Sim(desk(**BOTH))
    turn(sim, SPANISH)
    sim.feed(inputs.Configure(sim.engine.call.audio, log.Overrides(language="en")))
    assert language(sim) == "en"


def by_language():
    document = desk(**BOTH, routes=[{"to": "spanish", "language": "es"}])
    document["stages"]["spanish"] = {"routes": [{"to": "billing", "when": "Bills."}]}
    return document


def test_a_route_by_language_needs_no_model_or_router_and_is_taken_once():
    sim = Sim(by_language())
    sim.write(SPANISH)
    assert (sim.stage, sim.facts(log.HandoffStarted)[0].decider) == ("spanish", "rule")
    assert not [job for job in sim.started if isinstance(job, effects.ChooseRoute)]
    assert len(sim.views) == 1 and "FRONT" not in sim.views[0].instructions
    sim.model(tool("handoff_to_billing"))
    assert [each.name for each in sim.views[-1].tools] == ["charge", "handoff_to_front"]
    sim.model("Dígame.")
    assert (sim.stage, sim.state.handoffs) == ("billing", 2)


def test_a_route_by_language_waits_for_the_caller_to_show_it():
    sim = Sim(desk({"when": None, "language": "en"}, **BOTH, greeting="Hello."))
    sim.wait(5000)
    turn(sim, "ok")
    assert sim.stage == "front"
    sim.write(ENGLISH)
    assert sim.stage == "billing"


@pytest.mark.parametrize(
    "guard", [{"language": "es"}, {"requires": "system_vars.language == 'es-MX'"}]
)
def test_a_route_with_a_condition_is_open_only_in_its_language(guard):
    sim = Sim(desk(guard, **BOTH))
    turn(sim, ENGLISH)
    turn(sim, SPANISH)
    offered = ["handoff_to_billing" in [each.name for each in view.tools] for view in sim.views]
    assert (offered, sim.stage) == ([False, True], "front")


def test_the_apology_the_holding_line_and_a_failed_handoff_are_in_the_language():
    sim = Sim(desk({"to": "agent:gone", "decide": "router"}, language="es"), hold=[effects.Prepare])
    sim.write("Hola.")
    sim.route(None)
    sim.wait(6000)
    sim.fail(effects.Generate)
    sim.wait(8000)
    sim.write("Una factura.")
    sim.route("gone")
    sim.fail(effects.Prepare)
    sim.wait(8000)
    assert sim.said() == [ES.holding, ES.apology, ES.unavailable]


def test_a_murmur_in_the_language_does_not_interrupt():
    sim = Sim(desk(language="es"))
    sim.write("Hola.")
    sim.model("Le explico cómo funciona todo esto, paso a paso y con mucha calma. " * 3)
    sim.wait(1000)
    sim.speak("Vale, de acuerdo.")
    assert sim.said("user") == ["Hola."]


FORM = {
    "language": "es",
    "channel": "text",
    "stages": {
        "form": {
            "collect": {
                "day": {"type": "date", "min": "today", "description": "the day of the visit"},
                "seat": {"type": "choice", "options": [{"en": "inside", "es": "dentro"}, "bar"]},
                "dog": {"type": "yes_no", "description": {"es": "si viene con perro"}},
            },
            "confirm": "Hoy, {{system_vars.date}}: {{collected.day}}, {{collected.seat}}, "
            "{{collected.dog}}. ¿Correcto?",
        }
    },
}


def test_a_form_with_no_questions_of_its_own_says_no_english():
    sim = Sim(FORM, STARTER, system_vars={"now": TODAY})
    for text in ("Azul.", "Ayer.", "Un momento.", "El viernes.", "Dentro.", "Sí.", "No."):
        sim.write(text)
    sim.write("El día.")
    sim.write("Mañana.")
    sim.write("Sí, gracias.")
    assert sim.said() == [
        "¿Me puede decir la fecha?",
        "Perdone, no le he entendido. ¿Me puede decir la fecha?",
        "Lo siento, esa fecha ya ha pasado. ¿Me puede decir la fecha?",
        "Claro, tómese su tiempo.",
        "¿Me puede decir la opción? ¿dentro o bar?",
        "¿Me puede decir si viene con perro? ¿Sí o no?",
        "Hoy, lunes, 1 de marzo de 2027: viernes 5 de marzo, dentro, sí. ¿Correcto?",
        "¿Qué dato debo cambiar?",
        "¿Me puede decir la fecha?",
        "Hoy, lunes, 1 de marzo de 2027: martes 2 de marzo, dentro, sí. ¿Correcto?",
        ES.thanks,
    ]
    assert sim.state.collection.values == {"day": "2027-03-02", "seat": "inside", "dog": True}


def test_asking_for_a_language_gets_the_question_again_in_it():
    collect = {"day": "date", "name": {"type": "name", "ask": {"en": "Name?", "es": "¿Nombre?"}}}
    sim = Sim({**BOTH, "channel": "text", "stages": {"form": {"collect": collect}}}, STARTER)
    for text in ("I would like to come on Friday.", "En español, por favor."):
        sim.write(text)
    assert (sim.said()[-2:], sim.views) == (["Name?", "¿Nombre?"], [])
    assert not sim.facts(log.FieldMissed)
    sim.write("I am Will Smith from the office")
    assert language(sim) == "es-MX"


def test_lines_are_rendered_in_advance_in_each_languages_voice():
    agent = agent_of({**BOTH, "voice": {"en": "ann", "es": "ana"}})
    rendered = {(text, voice.name) for text, voice, _ in _sentences(agent)}
    assert {(ES.holding, "ana"), ("One moment, please.", "ann")} <= rendered
    assert (ES.holding, "ann") not in rendered
