from segue.analytics.timeline_builder import TimelineBuilder
from segue.call import log
from segue.call.ports import Usage

FRONT, BILLING = log.Position("desk", 1, "front"), log.Position("desk", 1, "billing")


def narrate(*timed):
    facts = [(0, log.CallStarted(FRONT)), *timed]
    return TimelineBuilder(log.Entry(seq, at, fact) for seq, (at, fact) in enumerate(facts, 1))


def asks(at, id, text="Well?"):
    return [(at, log.TurnAdded(id, "user", None, spoken=True)), (at, log.TurnRevised(id, text))]


def replies(started, first_output, ended):
    logged = log.ResponseLogged(
        f"r{started}", "completed", Usage(7, 3), None, first_output, None, started
    )
    return [(ended, logged)]


def waits(told):
    return {id: turn.timing.wait_ms for id, turn in told.turns.items()}


def test_a_wait_runs_through_a_handoff_to_the_first_output():
    told = narrate(
        *asks(1000, "a"),
        *replies(1000, None, 1200),
        (1200, log.HandoffStarted("h", "billing", "billing", "c", "router", {"billing": 0.8})),
        (1250, log.DraftWasted(Usage(40, 2))),
        (1300, log.HandoffCompleted("h", BILLING)),
        *replies(1300, 150, 4000),
        *replies(4000, 10, 5000),
    )
    assert waits(told) == {"a": 450}
    handoff = next(event for event in told.events if event.type == "handoff")
    assert (handoff.decider, handoff.scores) == ("router", {"billing": 0.8})
    assert [(stay.tokens.input, stay.tokens.wasted) for stay in told.stays] == [(7, 42), (14, 0)]


def test_only_the_last_words_before_a_response_wait_for_it():
    told = narrate(
        *asks(1000, "went on"),
        *asks(2000, "last"),
        *asks(2050, "noise", ""),
        *asks(2500, "during"),
        *replies(2100, 100, 3000),
        *replies(3000, 100, 3500),
    )
    assert waits(told) == {"went on": None, "last": 200, "noise": None, "during": 600}


def test_the_time_that_a_line_was_down_is_no_wait():
    told = narrate(
        *asks(1000, "a"), (60_000, log.CallResumed(FRONT)), *replies(60_000, 100, 61_000)
    )
    assert waits(told) == {"a": None}
    assert len(told.stays) == 1


def test_hooks_delegates_and_transfers_keep_the_stage_where_they_began():
    told = narrate(
        (10, log.DelegateStarted("d", "c", "research")),
        (20, log.HookRan("on_exit", "It broke.")),
        (30, log.HandoffCompleted("h", BILLING)),
        (40, log.DelegateEnded("d", "timeout")),
        (50, log.TransferTried("+15550100")),
    )
    assert [(event.type, event.stay) for event in told.events] == [
        ("delegate", 0),
        ("hook", 0),
        ("transfer", 1),
    ]
    assert (told.events[0].status, told.events[0].ended_ms) == ("timeout", 40)
