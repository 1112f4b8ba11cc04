import pytest

from segue.routing.conditions import DialogueAct, read_condition

STATES = {
    DialogueAct.FINISH: [
        "The caller has confirmed and is ready to finish.",
        "The caller has confirmed the summarized request and is ready to finish the conversation.",
        "The caller needs nothing else and is ready to finish.",
        "User says goodbye or wants to hang up",
        "When the customer has no further questions",
        "The conversation is over.",
        "The caller is done.",
        "The caller indicates they have everything they need.",
        "The guest wants to end the call.",
        "The caller is satisfied and has nothing more to ask.",
        "Wraps up the call and says goodbye",
        "The patient is finished.",
        "The caller's issue is resolved and they need no more help.",
        "Caller is ready to wrap things up",
        "The caller thanks you and signs off.",
    ],
    DialogueAct.PERSON: [
        "The caller asks for a human.",
        "The customer wants to speak to a manager or supervisor.",
        "Escalate to a live agent",
        "User explicitly requests a real person",
        "The caller would like to talk to someone on the team.",
        "The caller insists on speaking with a human representative.",
    ],
    DialogueAct.UPSET: ["The caller is angry or frustrated.", "The customer sounds upset"],
    DialogueAct.AGREE: [
        "The caller agrees to the terms.",
        "The caller has confirmed the order.",
        "The caller says yes.",
        "Customer accepts the offer",
        "The caller is happy with the quote and wants to go ahead.",
        "The order has been confirmed by the caller.",
    ],
    DialogueAct.DECLINE: [
        "The caller declines the offer.",
        "The caller is not interested.",
        "The caller does not consent to recording.",
        "The caller says no.",
    ],
    DialogueAct.GIVE: [
        "The caller has given their name and date of birth.",
        "Once the customer has provided an order number",
        "The caller's name and address have been collected.",
    ],
}


@pytest.mark.parametrize(("act", "when"), [(a, w) for a, every in STATES.items() for w in every])
def test_a_state_is_read_from_any_wording(act, when):
    condition = read_condition(when)
    assert {state.act for state in condition.states} == {act}
    assert (condition.topic, condition.otherwise) == ("", False)


@pytest.mark.parametrize(
    ("when", "topic"),
    [
        ("The caller wants help with an appointment.", "an appointment"),
        ("Handles technical troubleshooting", "technical troubleshooting"),
        ("Use when the user asks about refunds", "refunds"),
        ("Transfer to this agent for shipping questions", "shipping questions"),
        ("This agent specializes in mortgages.", "mortgages"),
        ("Responsible for returns and exchanges", "returns and exchanges"),
        ("The tenant is calling about a repair.", "a repair"),
        ("The caller wants to confirm a reservation.", "confirm a reservation"),
        ("The caller has a declined card.", "a declined card"),
        ("The caller wants to end their subscription.", "end their subscription"),
        ("The caller is upset and wants a refund.", "upset and wants a refund"),
        ("The caller wants to find a travel agent.", "find a travel agent"),
        ("The caller asks whether their loan is approved.", "their loan is approved"),
        ("The caller wants to make a call.", "make a call"),
        ("The caller asks about {{vars.product}} warranties.", "warranties"),
    ],
)
def test_a_topic_loses_its_preamble_and_is_not_taken_for_a_state(when, topic):
    condition = read_condition(when)
    assert (condition.topic, condition.states, condition.otherwise) == (topic, (), False)


@pytest.mark.parametrize(
    "when",
    [
        "Anything else.",
        "anything that is not a billing question",
        "The caller asks about something other than billing.",
        "The caller has a question that is not about billing.",
        "The request is outside this stage's topic.",
        "The caller changes the subject.",
        "All other enquiries",
        "Non-billing questions",
        "The question is not related to billing.",
        "None of the above",
        "When the user needs help with something you cannot handle",
    ],
)
def test_a_catch_all_names_no_topic(when):
    condition = read_condition(when)
    assert (condition.otherwise, condition.topic, condition.states) == (True, "", ())


def test_an_exception_is_kept_apart_from_the_topic():
    condition = read_condition("The caller asks about orders or deliveries, but not refunds.")
    assert (condition.parts, condition.excluded) == (("orders", "deliveries"), "refunds")


def test_a_condition_may_hold_a_topic_and_a_state():
    condition = read_condition("The caller wants to complain, or asks for a manager.")
    assert (condition.topic, condition.states[0].act) == ("complain", DialogueAct.PERSON)
