"""A stage's fields, from the first question to the hook, with the real readers."""

import pytest

from segue.call import effects, events, inputs, log
from segue.call.ports import Traits
from segue.call.services import Outcome
from segue.languages.stock import stock_lines
from tests.call.sim import TODAY, Sim, tool
from tests.call.test_turn_detector import SPEECH, silence_until_the_end

STARTER = Traits(picks_routes=False, starter=True)
DAY, TIME, NAME = "Which day?", "What time?", "What name?"
BOOK = {"http": {"url": "https://crm.example/visits", "body": {"day": "{{collected.day}}"}}}
ALL = "Friday at 3 pm, my name is Dana Reyes."
HELD = {"day": "2027-03-05", "time": "15:00", "name": "Dana Reyes"}
READ_BACK = "Dana Reyes, Friday, March 5 at 3 PM. Is that right?"
PERSON = [{"to": "person", "when": "The caller wants a person."}]
CODE = {"code": {"type": "digits", "length": 6, "ask": "Which code?"}}


def booking(**own):
    stage = {
        "instructions": "Parking is free.",
        "collect": {
            "day": {"type": "date", "ask": DAY, "min": "today"},
            "time": {"type": "time", "ask": TIME, "min": "08:00", "max": "17:30"},
            "name": {"type": "name", "ask": NAME},
        },
        "confirm": "{{collected.name}}, {{collected.day}} at {{collected.time}}. Is that right?",
        "hooks": {"on_collected": [BOOK, {"say": "Booked."}]},
        **own,
    }
    return {"stages": {"booking": stage, "person": {"instructions": "PERSON"}}}


def one_field(fields, **own):
    return booking(collect=fields, confirm=None, hooks={}, **own)


def start(document=None, traits=STARTER, **options):
    sim = Sim(document or booking(), traits, system_vars={"now": f"{TODAY}T09:00"}, **options)
    sim.wait(5000)
    return sim


def say(sim, *lines):
    """Each line is spoken, and its answer heard out. Gives the last thing that the agent said."""
    for line in lines:
        sim.speak(line)
        while sim.open(effects.ChooseRoute):
            sim.route(None)
        sim.wait(8000)
    return sim.said()[-1]


def held(sim):
    return dict(sim.state.collection.values)


def requests(sim):
    return [job for job in sim.started if isinstance(job, effects.Invoke)]


@pytest.mark.parametrize("traits", [STARTER, Traits()])
def test_a_booking_needs_no_model(traits):
    sim = start(traits=traits)
    say(sim, "Friday.", "Three pm.", "Dana Reyes.")
    assert (sim.said(), held(sim)) == ([DAY, TIME, NAME, READ_BACK], HELD)
    say(sim, "Yes.")
    assert sim.returns({}).scope["collected"] == HELD
    sim.wait(5000)
    assert (sim.said()[-1], sim.views, len(requests(sim))) == ("Booked.", [], 1)
    sim.hang_up()


def test_the_first_question_follows_the_greeting():
    assert start(booking(greeting="Hello.")).said() == ["Hello.", DAY]


def test_several_values_in_one_turn_go_straight_to_the_read_back():
    assert say(start(), ALL) == READ_BACK


def test_the_turn_that_led_to_the_stage_is_read():
    document = booking()
    front = {"routes": [{"to": "booking", "when": "A visit."}]}
    sim = start({"stages": {"front": front, **document["stages"]}})
    sim.speak("I'd like to come in on Friday.")
    sim.route(sim.open(effects.ChooseRoute)[0].query.routes[0].id)
    sim.wait(5000)
    assert (sim.said(), held(sim)) == ([TIME], {"day": "2027-03-05"})


@pytest.mark.parametrize("correction", ["No, 4 pm.", "Yes, but make it 4 pm.", "4 pm, not 3 pm."])
def test_a_correction_is_read_back_before_anything_is_done(correction):
    sim = start()
    assert say(sim, ALL, correction) == READ_BACK.replace("3 PM", "4 PM")
    assert not requests(sim)


def test_a_bare_no_asks_which_value_is_wrong():
    sim = start()
    assert say(sim, ALL, "No.") == stock_lines("en").which_is_wrong
    assert say(sim, "The time.") == TIME
    assert say(sim, "Nine am.") == READ_BACK.replace("3 PM", "9 AM")


def test_a_yes_to_which_is_wrong_books_nothing():
    sim = start()
    assert (say(sim, ALL, "No.", "Yes."), requests(sim)) == (READ_BACK, [])


@pytest.mark.parametrize(("heard_ms", "booked"), [(300, 0), (2600, 1)])
def test_a_yes_counts_only_once_the_values_have_been_heard(heard_ms, booked):
    sim = start()
    sim.speak(ALL)
    sim.wait(heard_ms)
    say(sim, "Yes, that is right.")
    assert len(requests(sim)) == booked


@pytest.mark.parametrize(
    ("before", "line", "answer"),
    [
        ((), "The 30th of February.", f"Sorry, that isn't a valid date. {DAY}"),
        ((), "January 4th, 2020.", f"Sorry, that date is in the past. {DAY}"),
        (("Friday.",), "Nine pm.", f"Sorry, the latest I can take is 5:30 PM. {TIME}"),
        ((), "9" * 30_000, None),
        ((), "星期八吧", None),
    ],
    ids=["no such day", "past", "late", "long", "script"],
)
def test_a_bad_value_gets_the_reason_and_the_question_again(before, line, answer):
    said = say(start(), *before, line)
    assert said == answer if answer else said.endswith(DAY)


def test_spent_attempts_run_the_failure_hook():
    sim = start(booking(hooks={"on_collect_failed": [{"handoff": "person"}]}))
    say(sim, "Hello?", "Blue.", "Green.")
    assert sim.stage == "booking"
    say(sim, "Red.")
    assert (sim.stage, sim.facts(log.CollectionEnded)) == (
        "person",
        [log.CollectionEnded("failed", "day")],
    )


def test_with_no_failure_hook_the_caller_is_told():
    assert say(start(), "Blue.", "Green.", "Red.") == stock_lines("en").giving_up


def test_a_side_question_is_answered_and_spends_no_attempt():
    sim = start()
    say(sim, "Friday. Is there parking?")
    assert "day: Friday, March 5" in repr(sim.views[-1])
    sim.model("Parking is free.")
    sim.wait(5000)
    assert (sim.said()[-2:], sim.facts(log.FieldMissed)) == (["Parking is free.", TIME], [])


def test_say_that_again_repeats_the_question():
    sim = start()
    assert (say(sim, "Could you say that again?"), sim.facts(log.FieldMissed)) == (DAY, [])


def test_a_caller_who_asks_for_a_moment_is_not_hurried():
    sim = start()
    assert say(sim, "Hold on a second.") == stock_lines("en").take_your_time
    assert say(sim, "Friday.") == TIME


def test_an_optional_field_can_be_declined():
    sim = start(one_field({"email": {"type": "email", "ask": "Any email?", "required": False}}))
    assert (say(sim, "No thanks."), held(sim)) == (stock_lines("en").thanks, {})


@pytest.mark.parametrize("line", ["Get me a person.", "Operator."])
def test_the_router_sees_what_could_be_a_name(line):
    sim = start(booking(routes=PERSON))
    say(sim, "Friday at 3 pm.")
    sim.speak(line)
    sim.route(sim.open(effects.ChooseRoute)[0].query.routes[0].id)
    assert (sim.stage, sim.facts(log.FieldsSet)[1:]) == ("person", [])


def test_a_model_that_decides_routes_sees_it_too():
    sim = start(booking(routes=PERSON), Traits())
    say(sim, "Friday at 3 pm.")
    assert sim.views == []
    sim.speak("I smell gas.")
    sim.model(tool("handoff_to_person"))
    assert (sim.stage, sim.facts(log.FieldsSet)[1:]) == ("person", [])


def test_a_newer_turn_cancels_the_models_check_of_the_one_before():
    sim = start(booking(routes=PERSON), Traits())
    say(sim, "Friday at 3 pm.")
    sim.speak("Purple fog.")
    sim.speak("I smell gas.")
    (check,) = sim.open(effects.Generate)
    assert check.view.messages[-1].text == "I smell gas."


def with_a_delegate_at_work():
    sim = start(booking() | {"delegates": {"stock": {"when": "Stock."}}}, Traits())
    sim.speak("Do you have it in stock?")
    sim.model("I will ask.", tool("forward_to_subagent", subagent_name="stock", query="Is it in?"))
    sim.wait(8000)
    return sim


def delegate_reports(sim):
    (job,) = sim.open(effects.RunDelegate)
    sim.answer(job, inputs.DelegateReported(job.id, "Two are left.", "completed"))


@pytest.mark.parametrize("heard", [False, True])
def test_a_delegates_report_is_told_though_an_answer_cuts_in_before_it(heard):
    sim = with_a_delegate_at_work()
    delegate_reports(sim)
    if heard:
        sim.model("There are two left, and more will come next week.")
        sim.wait(1500)
    sim.feed(inputs.SoundSustained(sound := sim.sound()))
    sim.finish(sound, "Friday.")
    if not heard:
        sim.model("There are two left.")
    sim.wait(8000)
    assert sim.said()[-2].startswith("There are two left") and sim.said()[-1] == TIME


def test_a_reply_that_began_before_a_delegates_report_does_not_count_as_telling_it():
    sim = with_a_delegate_at_work()
    sim.speak("Is there any parking?")
    delegate_reports(sim)
    sim.model("There is.")
    sim.wait(2000)
    sim.feed(inputs.SoundSustained(sound := sim.sound()))
    sim.finish(sound, "Friday.")
    sim.model("There are two left.")
    sim.wait(8000)
    assert sim.said()[-3:] == ["There is.", "There are two left.", TIME]


def test_a_report_that_the_model_fails_to_tell_does_not_hold_up_the_questions():
    sim = with_a_delegate_at_work()
    delegate_reports(sim)
    sim.fail(effects.Generate)
    sim.wait(8000)
    say(sim, "Friday.")
    assert sim.said()[-1] == TIME and not sim.open(effects.Generate)


def test_a_models_values_pass_the_same_checks():
    sim = start(traits=Traits())
    sim.speak("Same as my last visit.")
    sim.model(tool("record_fields", day="2027-03-05", time="23:00"))
    sim.wait(8000)
    assert held(sim) == {"day": "2027-03-05"}
    assert sim.said()[-1] == f"Sorry, the latest I can take is 5:30 PM. {TIME}"


@pytest.mark.parametrize("traits", [STARTER, Traits()])
def test_a_field_with_no_ask_is_worded_by_a_capable_model_only(traits):
    sim = start(one_field({"day": {"type": "date", "description": "the day of the visit"}}), traits)
    if not traits.starter:
        sim.model("Could you tell me the day of the visit?")
        sim.wait(5000)
    assert (sim.said()[-1], bool(sim.views)) == (
        "Could you tell me the day of the visit?",
        not traits.starter,
    )


def test_a_yes_counts_when_a_holding_line_came_before_the_question():
    sim = start(one_field({"parking": "yes_no"}), Traits())
    sim.model("Do you need parking?")
    sim.wait(5000)
    assert sim.said() == ["One moment, please.", "Do you need parking?"]
    say(sim, "Yes.")
    assert held(sim) == {"parking": True}


def test_a_clear_step_asks_again_and_needs_a_new_yes():
    taken = {"if": 'collected.time == "15:00"', "then": [{"say": "Taken."}, {"clear": ["time"]}]}
    sim = start(booking(hooks={"on_collected": [{**taken, "else": [BOOK]}]}))
    say(sim, ALL, "Yes.")
    assert sim.said()[-2:] == ["Taken.", TIME]
    assert (say(sim, "4 pm."), requests(sim)) == (READ_BACK.replace("3 PM", "4 PM"), [])
    say(sim, "Yes.")
    assert len(requests(sim)) == 1


def test_a_second_yes_books_nothing_more():
    sim = start()
    say(sim, ALL, "Yes.", "Yes.")
    sim.returns({})
    say(sim, "Yes.")
    assert len(requests(sim)) == 1


def test_a_failed_hook_is_never_passed_off_as_done():
    sim = start()
    say(sim, ALL, "Yes.")
    sim.fail(effects.Invoke)
    sim.wait(8000)
    assert sim.said()[-1] == stock_lines("en").not_done


def test_entering_a_finished_stage_again_clears_its_fields():
    document = booking(hooks={"on_collected": [{"handoff": "person"}]})
    document["stages"]["person"] = {
        "greeting": "See you on {{collected.day}}.",
        "hooks": {"on_user_turn_completed": [{"handoff": "booking"}]},
    }
    sim = start(document)
    assert say(sim, ALL, "Yes.") == "See you on Friday, March 5."
    assert (say(sim, "Another one, please."), held(sim)) == (DAY, {})


def test_a_guard_can_read_a_field():
    large = [{"to": "person", "when": "A table.", "requires": "collected.guests > 8"}]
    fields = {"guests": {"type": "number", "ask": "How many?"}, "day": {"type": "date", "ask": DAY}}
    sim = start(one_field(fields, routes=large))
    sim.speak("Twelve.")
    sim.route(sim.open(effects.ChooseRoute)[0].query.routes[0].id)
    assert sim.stage == "person"


def test_a_resumed_call_keeps_its_values_and_asks_again():
    sim = start()
    say(sim, "Friday.")
    sim.crash()
    sim.wait(5000)
    assert (sim.said()[-1], held(sim)) == (TIME, {"day": "2027-03-05"})


def test_a_crash_during_the_hook_does_not_run_it_again():
    sim = start()
    say(sim, ALL, "Yes.")
    sim.crash()
    sim.wait(8000)
    assert sim.said()[-1] == stock_lines("en").maybe_done
    say(sim, "Yes.")
    assert len(requests(sim)) == 1


def test_private_values_are_never_stored_and_are_asked_again():
    sim = start(booking(private=True))
    say(sim, ALL)
    assert held(sim) == HELD
    assert not any(word in repr(sim.stored()) for word in ("Dana", "2027-03-05", "15:00", "Friday"))
    sim.crash()
    sim.wait(5000)
    assert (sim.said()[-1], held(sim)) == (DAY, {})


def test_a_typed_call_collects_too():
    sim = start({**booking(), "channel": "text"})
    sim.write(ALL)
    sim.write("yes")
    assert (sim.said(), len(requests(sim))) == ([DAY, READ_BACK], 1)


def test_the_keypad_answers_without_a_pause():
    sim = start(one_field(CODE))
    for key in "042117":
        sim.feed(inputs.KeyPressed(key, 0, 2500))
    assert held(sim) == {"code": "042117"}


@pytest.mark.parametrize("first", ["For to won.", ""])
def test_a_turn_that_gave_nothing_is_transcribed_again_for_the_type(first):
    sim = start(one_field(CODE), hold=[effects.TranscribeAgain])
    sim.speak(first)
    (job,) = sim.open(effects.TranscribeAgain)
    assert (job.expected.type, job.expected.length) == ("digits", 6)
    sim.answer(job, inputs.JobDone(job.id, Outcome("4 2 1 0 0 7")))
    assert (held(sim), sim.said("user")) == ({"code": "421007"}, ["4 2 1 0 0 7"])


def test_a_turn_that_takes_a_route_is_not_transcribed_again():
    sim = start(one_field(CODE, routes=PERSON), hold=[effects.TranscribeAgain])
    sim.speak("Operator.")
    assert not sim.open(effects.TranscribeAgain)
    sim.route(sim.open(effects.ChooseRoute)[0].query.routes[0].id)
    assert sim.stage == "person"


def test_a_reader_that_fails_costs_one_more_question():
    sim = start(hold=[effects.ReadFields])
    sim.speak("Friday.")
    sim.fail(effects.ReadFields)
    sim.wait(8000)
    assert sim.said()[-1].endswith(DAY)
    assert [notice.code for notice in sim.of(events.Notice)] == ["fields_failed"]


@pytest.mark.parametrize("kind", ["server_vad", "semantic_vad"])
def test_the_turn_waits_inside_a_value_and_ends_as_soon_as_it_is_whole(kind):
    def silence_after(interim):
        sim = start({**one_field(CODE), "audio": {"turn_detection": {"type": kind}}})
        sim.hear(SPEECH, 640)
        return silence_until_the_end(sim, interim)

    assert silence_after("042 117") < 400 < 2000 < silence_after("042")


def test_an_okay_to_take_your_time_is_no_yes():
    sim = start()
    assert (say(sim, ALL, "Hold on.", "Okay."), requests(sim)) == (READ_BACK, [])
    say(sim, "Okay.")
    assert (len(requests(sim)), sim.facts(log.FieldMissed)) == (1, [])


@pytest.mark.parametrize("line", ["Yes.", "No."])
def test_an_answer_to_are_you_still_there_says_nothing_of_the_values(line):
    silence = {"after_s": 10, "say": "Are you still there?"}
    sim = start(booking(hooks={"on_collected": [BOOK], "on_silence": silence}))
    say(sim, ALL)
    sim.wait(8000)
    assert sim.said()[-1] == silence["say"]
    assert (say(sim, line), requests(sim)) == (READ_BACK, [])


def test_a_yes_to_the_models_own_question_books_nothing():
    sim = start()
    say(sim, ALL, "Is there parking?")
    sim.model("There is. Would you like directions to it?")
    sim.wait(1900)
    assert (say(sim, "Yes please."), requests(sim)) == (READ_BACK, [])


def test_a_yes_to_another_line_fills_no_field():
    sim = start(one_field({"cover": {"type": "yes_no", "ask": "Insurance?"}}))
    assert (say(sim, "Hang on.", "Okay."), held(sim)) == ("Insurance?", {})
    say(sim, "No.")
    assert held(sim) == {"cover": False}


def test_a_yes_answers_a_question_that_a_model_worded_after_a_preface():
    sim = start(one_field({"cover": "yes_no"}), Traits())
    for line in ("I'd rather not say.", "Yes."):
        while sim.open(effects.Generate):
            sim.model("Would you like insurance?")
            sim.wait(5000)
        say(sim, line)
    assert held(sim) == {"cover": True}


def test_a_no_beside_an_unchanged_value_asks_which_is_wrong():
    assert say(start(), ALL, "No, Friday.") == stock_lines("en").which_is_wrong


OPTIONAL = {"day": {"type": "date", "ask": DAY}, "email": {"type": "email", "required": False}}
EMAIL = "Could you tell me the email?"


@pytest.mark.parametrize("line", ["Friday, jo@example.com", "Friday."])
def test_clearing_an_optional_field_asks_for_it_and_runs_the_hook_no_more(line):
    hooks = {"on_collected": [BOOK, {"clear": ["email"]}]}
    sim = start(booking(collect=OPTIONAL, confirm=None, hooks=hooks))
    say(sim, line)
    sim.returns({})
    sim.wait(5000)
    assert (sim.said()[-1], len(requests(sim))) == (EMAIL, 1)


def test_an_optional_value_that_is_called_wrong_is_asked_for():
    sim = start(booking(collect=OPTIONAL, confirm="{{collected.day}}, {{collected.email}}?"))
    assert say(sim, "Friday, jo@example.com", "The email is wrong.") == EMAIL


@pytest.mark.parametrize(
    ("agents", "clients", "read_back"),
    [("en-US", "en-GB", "Tuesday 4 May?"), ("en-GB", "en", "Tuesday 4 May?")],
)
def test_values_are_read_and_said_in_one_language(agents, clients, read_back):
    document = booking(collect={"day": {"type": "date", "ask": DAY}}, confirm="{{collected.day}}?")
    sim = start({**document, "language": agents})
    sim.feed(inputs.Configure(sim.engine.call.audio, log.Overrides(language=clients)))
    assert say(sim, "4/5/2027") == read_back


@pytest.mark.parametrize(("first", "booked"), [("Yet.", 1), ("Yes, if it is free.", 0)])
def test_a_second_transcript_cannot_make_a_yes_by_leaving_words_out(first, booked):
    sim = start(hold=[effects.TranscribeAgain])
    say(sim, ALL, first)
    (job,) = sim.open(effects.TranscribeAgain)
    sim.answer(job, inputs.JobDone(job.id, Outcome("Yes.")))
    assert len(requests(sim)) == booked
