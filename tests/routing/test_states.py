import pytest

from tests.routing.conftest import desk

MORE = "Is there anything else I can help with?"
SUMMARY = "So that is two seats on Friday. Is that right?"
NOTED = "I have noted that."
OFFER = "Would you like to add breakdown cover for five pounds a month?"


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        (SUMMARY, "Yes, that's right. That's all I need. Goodbye."),
        (SUMMARY, "yep all correct nothing else thanks"),
        (SUMMARY, "Correct, and I think we're done here."),
        (SUMMARY, "That is right, thank you very much, have a nice day"),
        (SUMMARY, "Sounds good, see you then!"),
        (SUMMARY, "Perfect. That's it from me."),
        (SUMMARY, "Yes, that's correct, I have no other questions."),
        (SUMMARY, "Looks good, we can wrap up now."),
        (SUMMARY, "Exactly right. I'm all set, thanks for your help."),
        (MORE, "No thanks."),
        (MORE, "no that was going to be it"),
        (MORE, "Nope, I'm good."),
        (MORE, "No, you've been very helpful, thank you."),
        (MORE, "no that's all the help i needed today thank you"),
        (MORE, "Not today, cheers"),
        (MORE, "I think that's it."),
        (MORE, "I don't think so."),
        (NOTED, "okay well thank you for your help that's all i needed"),
        (NOTED, "I've got to go now."),
        (NOTED, "Great, that takes care of everything."),
        (NOTED, "Good night."),
        ("Will that be all?", "Yes, thank you."),
    ],
)
def test_the_caller_finishes(choose, prompt, text):
    agent = desk(end="The caller has confirmed and is ready to finish.")
    assert choose(agent, prompt, text).route == "end"


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        (SUMMARY, "Yes."),
        (SUMMARY, "No."),
        (SUMMARY, "No, that's wrong."),
        (SUMMARY, "Yes, that's all correct, but can I add a third seat?"),
        (SUMMARY, "What day did I just ask for?"),
        (MORE, "Yes, one more thing."),
        (MORE, "No, wait, I gave you the wrong address."),
        (MORE, "Before I say goodbye, what does it cost?"),
        (NOTED, "I'm not done yet."),
        (NOTED, "Don't hang up."),
        (NOTED, "Is that all?"),
        (NOTED, "Thanks."),
        (NOTED, "I need to go to the dentist."),
        (NOTED, "That's all I need to change, my surname."),
        (NOTED, "Can I see you on Monday?"),
        (NOTED, "I'd like to see you about my knee."),
        ("Do you have a fever?", "No."),
        ("When suits you?", "I'm done at five."),
    ],
)
def test_the_caller_has_not_finished(choose, prompt, text):
    agent = desk(end="The caller has confirmed and is ready to finish.")
    assert choose(agent, prompt, text).route is None


@pytest.mark.parametrize(
    ("prompt", "text", "to"),
    [
        (OFFER, "Yes please.", "sale"),
        (OFFER, "Sure, why not.", "sale"),
        (OFFER, "Go on then, sign me up.", "sale"),
        (OFFER, "Yes, I'd like that.", "sale"),
        (OFFER, "No thanks.", "close"),
        (OFFER, "I don't need breakdown cover.", "close"),
        (OFFER, "I'm not interested.", "close"),
        (OFFER, "I'm not sure.", None),
        (OFFER, "Okay, what does it include?", None),
        (OFFER, "Yes, but only if it is cheaper.", None),
        ("Is it raining where you are?", "Yes.", None),
        (MORE, "Yes.", None),
    ],
)
def test_a_yes_or_no_counts_only_for_the_question_in_the_condition(choose, prompt, text, to):
    agent = desk(
        sale="The caller agrees to breakdown cover.", close="The caller declines breakdown cover."
    )
    assert choose(agent, prompt, text).route == to


@pytest.mark.parametrize(
    ("turns", "to"),
    [
        (["Can I speak to a real person?"], "staff"),
        (["Operator."], "staff"),
        (["Just get me a human please"], "staff"),
        (["I don't want to talk to a robot."], "staff"),
        (["Shall I connect you to a representative?", "Yes please."], "staff"),
        (["This is ridiculous, I've been waiting for weeks."], "staff"),
        (["Shall I connect you to a representative?", "No."], None),
        (["Am I talking to a real person?"], None),
        (["I don't need to speak to a manager."], None),
        (["A table for one person."], None),
        (["Put me through to the pharmacy."], None),
        (["I'm not angry, just curious."], None),
    ],
)
def test_the_caller_wants_a_person_or_is_upset(choose, turns, to):
    assert choose(desk(staff="The caller asks for a human, or is angry."), *turns).route == to


@pytest.mark.parametrize(
    ("turns", "to"),
    [
        (["Your name?", "Ann Lee.", "And your date of birth?", "The third of May, 1980."], "next"),
        (["Your date of birth?", "It's 3 May 1980, and my name is Ann Lee."], "next"),
        (["Your name?", "Ann Lee."], None),
        (["Your name?", "Ann Lee.", "And your date of birth?", "Why do you need that?"], None),
    ],
)
def test_every_detail_must_have_been_given(choose, turns, to):
    agent = desk(next="The caller has given their name and date of birth.")
    assert choose(agent, *turns).route == to


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ("Ann Lee, 202 555 0134.", "next"),
        ("Ann Lee.", None),
        ("It's Ann Lee, and my number is two oh two.", None),
        ("I'll have to look the number up.", None),
    ],
)
def test_a_detail_must_be_of_its_type(choose, text, to):
    agent = desk(next="The caller has given their name and phone number.")
    assert choose(agent, "Your name and number, please?", text).route == to


def test_a_detail_of_no_known_type_counts_once_its_question_is_answered(choose):
    agent = desk(next="The caller has given the colour.")
    assert choose(agent, "Which colour is it?", "Dark green.").route == "next"
    assert choose(agent, "Which colour is it?", "Hold on.").route is None


def test_a_request_outranks_the_no_that_came_with_it(choose):
    agent = desk(end="The caller is done.", parcels="The caller wants to track a parcel.")
    assert choose(agent, MORE, "No, just tell me where my parcel is.").route == "parcels"


SLOTS = "I have Monday at ten or Friday at noon. Which suits you?"
MIND = "Do you mind if I record this?"
GOOD_TIME = "Do you have a minute to talk?"
STEERING = {
    SUMMARY: {
        "right": "The caller confirms the booking.",
        "fix": "The caller says a detail is wrong.",
        "drop": "The caller no longer wants the seats.",
    },
    SLOTS: {"pick": "The caller picks one of the slots.", "none": "Neither slot works."},
    MIND: {"yes": "The caller allows recording.", "no": "The caller objects to recording."},
    MORE: {"more": "The caller has another question.", "end": "The caller is done."},
    GOOD_TIME: {
        "talk": "The caller has time to talk.",
        "later": "The caller is busy.",
        "never": "The caller asks not to be called again.",
    },
}


@pytest.mark.parametrize(
    ("prompt", "text", "to"),
    [
        (SUMMARY, "Yes, two on Friday.", "right"),
        (SUMMARY, "Yes, three on Friday.", "fix"),
        (SUMMARY, "Yes, that should be fine.", "right"),
        (SUMMARY, "Yes, that's what I asked for.", "right"),
        (SUMMARY, "It's Sunday, not Friday.", "fix"),
        (SUMMARY, "No.", "fix"),
        (SUMMARY, "Forget that, make it Sunday.", "fix"),
        (SUMMARY, "No, forget the whole thing.", "drop"),
        (SUMMARY, "Right, hang on.", None),
        (SLOTS, "Friday, please.", "pick"),
        (SLOTS, "The earlier one.", "pick"),
        (SLOTS, "I can't do either.", "none"),
        (SLOTS, "Not Monday.", None),
        (SLOTS, "Sunday at ten.", None),
        (MIND, "No, go ahead.", "yes"),
        (MIND, "Yes, I do.", "no"),
        (MIND, "No.", None),
        (MORE, "Yes, where do I park?", "more"),
        (MORE, "Could you say that again?", None),
        (GOOD_TIME, "Sure.", "talk"),
        (GOOD_TIME, "Can you call me back tomorrow?", "later"),
        (GOOD_TIME, "I'm busy, and stop calling me.", "never"),
    ],
)
def test_the_caller_steers_the_call(choose, prompt, text, to):
    assert choose(desk(**STEERING[prompt]), prompt, text).route == to


def test_a_yes_that_meets_two_routes_takes_neither(choose):
    agent = desk(one="The caller agrees.", other="The caller says yes.")
    assert choose(agent, OFFER, "Yes.").route is None


@pytest.mark.parametrize(
    ("text", "to"),
    [("A refund, please.", "refund"), ("How long would a refund take?", None)],
)
def test_asking_about_an_option_is_not_choosing_it(choose, text, to):
    agent = desk(refund="The caller wants a refund.", repair="The caller wants a repair.")
    assert choose(agent, "Would you prefer a refund or a repair?", text).route == to
