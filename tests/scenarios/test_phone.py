from segue.settings import Settings
from segue.testing import FlowTester, ScriptedModel
from tests.scenarios.test_scenarios import write

FIRST, SECOND = "+15550100123", "+15550100124"
BRIEF = "From {{system_vars.human_phone_number}}."
AGENT = {
    "name": "desk",
    "greeting": "Hello from the {{system_vars.direction}} line.",
    "hooks": {
        "on_voicemail": "Ring us.",
        "on_user_turn_completed": [
            {"if": "'press' in args.user_message", "then": [{"send_dtmf": 2}]},
            {
                "if": "'gas' in args.user_message",
                "then": [{"transfer": {"to": [FIRST, "{{vars.backup}}"], "brief": BRIEF}}],
            },
        ],
    },
}
GAS = {"caller_number": "+15550100001", "vars": {"backup": SECOND}}
OUT = {"direction": "outbound"}


def failures(*scenarios):
    with FlowTester(Settings(phone={"allowed_prefixes": "+1555"})) as tester:
        results = [
            tester.run(each, model=ScriptedModel()) for each in write(*scenarios, agent=AGENT)
        ]
    return [[line.split(": ", 1)[1] for line in each.failures] for each in results]


def test_scenarios_set_the_line_and_check_what_was_done_on_it():
    busy = {"stubs": {"transfer": [{"error": "Busy."}, {}]}}
    put_through = {"transfer": [FIRST, SECOND], "brief": "15550100001", "ended": True}
    menu = {"caller": "For parts press two.", "send_dtmf": 2, "never_says": "hello"}
    assert not any(
        failures(
            GAS
            | busy
            | {"turns": [{"says": "inbound"}, {"caller": "I smell gas.", **put_through}]},
            OUT | {"turns": [{"never_says": "hello"}, {"caller": "Yes?", "says": "outbound"}]},
            OUT
            | {"turns": [{"caller": "Speak after the beep.", "voicemail": True, "says": "ring"}]},
            OUT | {"answered_by": "machine", "turns": [{"voicemail": True, "says": "ring us"}]},
            OUT | {"turns": [menu, {"caller": "Parts.", "says": "hello", "send_dtmf": False}]},
        )
    )


def test_each_miss_is_named():
    turn = {
        "caller": "gas",
        "transfer": False,
        "brief": "leak",
        "send_dtmf": "1",
        "voicemail": True,
    }
    assert failures(GAS | {"turns": [turn]}) == [
        [
            f"expected no transfer, but there was a transfer to {FIRST}",
            "expected 'leak' in the brief: From +15550100001.",
            "expected the keys 1, but they were (none)",
            "expected the call to end as voicemail",
        ]
    ]
