import pytest

from segue.audio.spoken.language import language_of
from segue.call import effects, events, inputs, log
from segue.call.ports import Finish, Message, Traits, Usage, View
from segue.call.prompt.grounding import Sources
from tests.call.sim import Sim, desk, tool

STARTER = Traits(starter=True)
STOCK = "I'm sorry, I don't have that information."


def ungrounded(shown, reply, language=None):
    return Sources().ungrounded(reply, View("", (Message("user", shown),)), language_of(language))


@pytest.mark.parametrize(
    ("shown", "reply"),
    [
        ("", "The first one, or the second one?"),
        ("", "One second, one moment, please."),
        ("", "First, which one?"),
        ("", "May I help? See [the menu](menu) today."),
        ("", "1. Call us."),
        ("twenty-five seats", "We have 25."),
        ("25 seats", "We have twenty-five."),
        ("15:00", "At 3 pm."),
        ("3 pm", "At 15:00, which is three o'clock, so come at three."),
        ("Can I come at three?", "3 PM it is."),
        ("at 205 PM", "At 2:05 PM."),
        ("11 pm", "At 23:00."),
        ("half past two", "At 2:30 PM."),
        ("quarter to four", "At 3:45."),
        ("14:30", "At two thirty pm."),
        ("12:00", "At noon."),
        ("Open 9 to 5.", "From 9 am to 5 pm."),
        ("Open 09:00-17:00.", "We open 9 to 5."),
        ('{"price": 75.00}', "It is $75."),
        ("$75", "It is seventy-five dollars, so 75.00."),
        ('{"price": "\\u00a34.50"}', "It is four pounds fifty."),
        ("1200000", "About $1.2 million."),
        ("+14155550132", "Call (415) 555-0132."),
        ("(415) 555-0132", "Call +1 415 555 0132."),
        ("415-555-0132", "Call four one five, five five five, oh one three two."),
        ("four one five five five five zero one three two", "I have 415-555-0132."),
        ("+44 20 7946 0958", "Call 020 7946 0958."),
        ("4 4 1 7", "The card ending in 4417."),
        ("4111111111114417", "The card ending in 4417."),
        ("S W 1 A, 1 A A", "That is SW1A 1AA."),
        ("ab12cd", "That is AB12CD."),
        ("2027-03-09T15:00:00Z", "On Tuesday, March 9 at 3 pm."),
        ("2027-03-09", "On the ninth of March, twenty twenty-seven."),
        ("March 1", "On March first."),
        ("In March. The ninth.", "On March 9."),
        ("Mon-Fri", "We open on Wednesdays."),
        ("weekends", "Come on Sunday."),
        ("https://www.example.com/help/cards", "See example.com/help."),
        ("dana at example dot com", "I have dana@example.com."),
        ("12 Maple Street", "It is at 12 Maple St."),
        ("number 12, Maple Street", "It is at 12 Maple St."),
    ],
)
def test_a_figure_may_be_written_in_any_way(shown, reply):
    assert ungrounded(shown, reply) is None


@pytest.mark.parametrize(
    ("shown", "reply", "figure"),
    [
        ("", "It takes five days.", "5"),
        ("", "It takes one hour.", "1"),
        ("", "On the third floor.", "3rd"),
        ("We have 3 rooms.", "At 3 pm.", "3 pm"),
        ("It takes 3 to 5 days.", "At 3 pm.", "3 pm"),
        ("3 am", "At 3 pm.", "3 pm"),
        ("3 pm", "We have 3 rooms.", "3"),
        ("£75", "It is $75.", "$75"),
        ("75%", "It is $75.", "$75"),
        ("Room 415, box 555, PIN 0132", "Call 415-555-0132.", "415-555-0132"),
        ("555-0132", "Call 415-555-0132.", "415-555-0132"),
        ("9 seats in March", "On March 9.", "March 9"),
        ("2027-03-09", "On March 9, 2028.", "March 9, 2028"),
        ("Monday", "See you on Tuesday.", "Tuesday"),
        ("Monday to Friday", "Come on Saturday.", "Saturday"),
        ("", "It opens in June.", "June"),
        ("example.com", "See example.com/refunds.", "example.com/refunds"),
        ("example.com", "Write to help@example.com.", "help@example.com"),
        ("AB12CD", "It is AB12CE.", "AB12CE"),
        ("[insert date]", "It is on [insert date].", "[insert date]"),
        ("", "It is on [insert date, ", "[insert date, "),
        ("", "Hello {{name}}.", "{{name}"),
        ("", "Call XXX-XXXX.", "XXX"),
    ],
)
def test_an_invented_figure_is_found(shown, reply, figure):
    assert ungrounded(shown, reply) == figure


def test_other_languages_are_read_too():
    assert ungrounded("2027-03-09, 22", "Am Dienstag, 9. März: zweiundzwanzig.", "de") is None
    assert ungrounded("", "Un moment, mardi.", "fr") == "mardi"


def asked(traits=None, *, spoken=True, **top):
    document = {"instructions": "A visit is $75.", "audio": {"speak": spoken}, **top}
    sim = Sim(document, traits)
    sim.write("How much?")
    return sim


def synthesized(sim):
    return [job.text for job in sim.started if isinstance(job, effects.Synthesize)]


def sent(sim):
    return [event.text for event in sim.of(events.TextSent)]


@pytest.mark.parametrize("spoken", [True, False])
def test_a_sentence_with_an_invented_figure_is_dropped_and_logged(spoken):
    sim = asked(spoken=spoken, grounding="figures")
    sim.model(*"It is $75. Call 555-0132 to book. Anything else?")
    sim.wait(10_000)
    assert sim.said() == ["".join(sent(sim))] == ["It is $75. Anything else?"]
    assert synthesized(sim) == ["It is seventy-five dollars.", "Anything else?"] * spoken
    (response,) = sim.facts(log.ResponseLogged)
    dropped = log.TextDropped(response.id, "Call 555-0132 to book.", "555-0132")
    assert (sim.facts(log.TextDropped), response.status) == ([dropped], "completed")
    assert dropped in [entry.fact for entry in sim.stored()]
    sim.hang_up()


@pytest.mark.parametrize(
    ("traits", "grounding", "said"),
    [(None, None, "It is $9."), (STARTER, None, STOCK), (STARTER, "off", "It is $9.")],
)
def test_it_is_the_default_only_with_the_starter_model(traits, grounding, said):
    sim = asked(traits, grounding=grounding)
    sim.model("It is $9.")
    sim.wait(10_000)
    assert (sim.said(), sim.statuses()) == ([said], ["completed"])


def test_the_first_clause_is_spoken_as_early_as_without_grounding():
    sim = asked(grounding="figures")
    sim.model("Thanks for asking, i", finish=False)
    assert synthesized(sim) == ["Thanks for asking,"]
    sim.model("t is $9.")
    sim.wait(10_000)
    assert sim.said() == [f"Thanks for asking, {STOCK}"]


@pytest.mark.parametrize("grounding", ["figures", "off"])
def test_a_slow_models_sentence_is_begun_before_the_audio_runs_out(grounding):
    sim = asked(grounding=grounding)
    sim.model("Thanks for asking, we have a lift for people who ", finish=False)
    assert synthesized(sim) == ["Thanks for asking,"]
    sim.wait(700)
    assert synthesized(sim) == ["Thanks for asking,", "we have a lift"]
    sim.model("need one.")
    sim.wait(10_000)
    assert sim.said() == ["Thanks for asking, we have a lift for people who need one."]


def test_such_a_phrase_is_held_to_the_grounds_too():
    sim = asked(grounding="figures")
    sim.model("Thanks for asking, it costs $9 a visit for people who ", finish=False)
    sim.wait(700)
    sim.model("book. Shall I?")
    sim.wait(10_000)
    assert sim.said() == ["Thanks for asking, Shall I?"]


def test_a_dropped_first_clause_takes_its_sentence_along():
    sim = asked(grounding="figures")
    sim.model(*"For $9 a visit, you get a lot. Shall I book?")
    sim.wait(10_000)
    assert sim.said() == ["Shall I book?"]
    assert [fact.text for fact in sim.facts(log.TextDropped)] == ["For $9 a visit, you get a lot."]


@pytest.mark.parametrize("traits", [None, STARTER])
def test_text_is_not_delayed_with_grounding_off(traits):
    sim = asked(traits, spoken=False, grounding="off")
    sim.model("It ", "is", finish=False)
    assert sent(sim) == ["It ", "is"]


def test_a_reply_that_calls_a_tool_needs_no_stock_line():
    sim = asked(grounding="figures", tools={"lookup": {}})
    sim.model("It may be $9.", tool("lookup", price=9))
    assert (sim.said(), sim.facts(log.ToolCalled)[0].arguments) == ([], '{"price": 9}')


def test_a_tool_result_is_grounds_and_its_arguments_are_not():
    sim, call = asked(grounding="figures", tools={"lookup": {}}), tool("lookup", price=9)
    sim.model(call)
    sim.result(call, '{"price": 12}')
    sim.feed(inputs.CreateResponse())
    sim.model("It was $9. It is $12.")
    sim.wait(10_000)
    assert sim.said() == ["It is $12."]


def test_fixed_lines_and_a_model_with_its_own_voice_are_left_alone():
    sim = Sim({"greeting": "One. Two. Call 555-0132."}, STARTER)
    sim.wait(10_000)
    assert sim.said() == ["One. Two. Call 555-0132."]
    sim = asked(Traits(speaks=True), grounding="figures")
    sim.model("It is $9.", bytes(4800))
    sim.wait(10_000)
    assert sim.said() == ["It is $9."]


def test_a_summary_is_neither_checked_nor_shortened():
    sim = Sim(desk({"context": "summary", "decide": "router"}), STARTER)
    sim.write("My bill?")
    sim.route("billing")
    sim.model("They owe $9. They ask why. They wait.")
    assert sim.state.arrival.briefing.summary == "They owe $9. They ask why. They wait."


@pytest.mark.parametrize(
    ("language", "line"), [("de", "Dazu habe ich leider keine Informationen."), ("nl", "Pardon?")]
)
def test_the_stock_line_is_the_languages_own_or_else_the_agents_apology(language, line):
    sim = asked(grounding="figures", language=language, apology="Pardon?")
    sim.model("Circa 45 Euro.")
    sim.wait(10_000)
    assert sim.said() == [line]


def test_a_private_stage_stores_no_dropped_words():
    sim = asked(grounding="figures", stages={"vault": {"private": True, "instructions": "Help."}})
    sim.model("Your PIN is 0042.")
    (fact,) = [e.fact for e in sim.stored() if isinstance(e.fact, log.TextDropped)]
    assert (fact.text, fact.figure) == ("", "")


def test_a_draft_that_is_never_promoted_logs_no_drop():
    sim = Sim(desk(grounding="figures"), predict=True)
    sim.write("My bill?")
    sim.route("billing")
    source, guess = sim.open(effects.Generate)
    sim.feed(inputs.Generated(guess.id, "You owe $9. Pay now."))
    sim.feed(inputs.Generated(source.id, "Which bill?"))
    sim.answer(source, inputs.Generated(source.id, Finish()))
    sim.wait(10_000)
    sim.hang_up()
    assert sim.facts(log.DraftWasted)
    assert not sim.facts(log.TextDropped)


@pytest.mark.parametrize("chunks", [list, lambda text: [text], lambda text: [text[:9], text[9:]]])
@pytest.mark.parametrize(("spoken", "grounding"), [(True, None), (False, None), (False, "off")])
def test_the_starter_model_is_stopped_after_two_sentences(spoken, grounding, chunks):
    sim = asked(STARTER, spoken=spoken, grounding=grounding)
    sim.model(*chunks("Yes. It is $75. Also this. And more"), finish=False)
    assert not sim.open(effects.Generate)
    sim.wait(10_000)
    assert (sim.said(), sim.statuses()) == (["Yes. It is $75. "], ["completed"])
    usage = sim.facts(log.ResponseLogged)[0].usage
    assert usage.input_tokens > 0 < usage.output_tokens


def test_the_starter_model_may_call_a_tool_after_too_many_sentences():
    sim = asked(STARTER, tools={"lookup": {}})
    sim.model("Yes. I will look. Hold on. Looking now.", tool("lookup"))
    sim.wait(10_000)
    assert (sim.said(), len(sim.facts(log.ToolCalled))) == (["Yes. I will look. "], 1)


def test_running_out_of_tokens_after_two_sentences_is_no_loss():
    sim = asked(STARTER, tools={"lookup": {}})
    sim.model("Yes. No. Maybe", Finish(Usage(9, 9), "max_output_tokens"), finish=False)
    sim.wait(10_000)
    assert sim.statuses() == ["completed"]
