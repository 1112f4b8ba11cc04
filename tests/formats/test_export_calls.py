"""Scripted calls to imported agents take the original's path, and send the vendor's requests."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from segue.formats import to_yaml
from segue.settings import Settings
from segue.testing import FlowTester, ScriptedModel, load_scenarios
from tests.formats.exports import assistant, edge, equation, flow, imported, node, sample, written


@pytest.fixture
def backend():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.path, self.headers, json.loads(body or "null")))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(server.answer).encode())

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer, server.status = [], {}, 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def call(backend):
    address = f"127.0.0.1:{backend.server_port}"
    secrets = dict.fromkeys(("AUTHORIZATION", "API_KEY", "VAPI_SECRET"), "from-the-settings")
    tools, phone = {"allow": [address], "public": False}, {"allowed_prefixes": ["+1555"]}
    settings = Settings(tools=tools, secrets=secrets, phone=phone)

    def run(export, replies, *turns, **script):
        text = to_yaml.as_yaml(imported(export).valid().agent)
        Path("agent.yaml").write_text(re.sub(r"https://[\w.]+", f"http://{address}", text))
        scenario = {"name": "call", "live_tools": True, "turns": turns, **script}
        path = written({"agent": "agent.yaml", "scenarios": [scenario]}, "call.test.yaml")
        model = ScriptedModel(*replies)
        tester.run(load_scenarios(path)[0], model=model).assert_passed()
        assert len(model.views) == len(replies)
        return model.views

    with FlowTester(settings) as tester:
        yield run


LOOK_UP = [("handoff_to_look_up", {}), ("find_repair", {"ticket": "41"})]


def test_a_flow_passes_a_function_a_branch_and_a_spoken_node(call, backend):
    backend.answer = {"repair": {"ready": True}}
    views = call(
        sample("flow.retell"),
        LOOK_UP,
        {"says": "Spokes, how can I help"},
        {
            "caller": "Is ticket 41 done?",
            "handoff": ["look_up", "is_it_ready", "ready", "goodbye"],
            "says": ["Your bike is ready", "Thanks for calling"],
            "ended": True,
        },
    )
    assert views[1].tool_choice == "find_repair"
    [(path, headers, body)] = backend.requests
    assert (path, headers["Authorization"]) == ("/repairs", "Bearer from-the-settings")
    assert (body["name"], body["args"]) == ("find_repair", {"ticket": "41"})
    assert body["call"]["call_id"] == "sess_scenario"
    assert body["call"]["retell_llm_dynamic_variables"] == {"shop_name": "Spokes"}


def test_a_failed_request_and_a_failed_transfer_follow_their_edges(call, backend):
    backend.status = 500
    call(
        sample("flow.retell"),
        [*LOOK_UP, ("handoff_to_sorry", {}), "Can I take a message?"],
        {"caller": "Ticket 41?", "handoff": ["look_up", "is_it_ready", "workshop", "sorry"]},
        {"caller": "Ring me back.", "handoff": "goodbye", "ended": True},
        stubs={"transfer": {"error": "busy"}},
    )


def test_a_failed_transfer_is_answered_after_a_generated_line(call):
    line, number = (
        {"type": "prompt", "text": "Say that you will connect."},
        {"number": "+15550100123"},
    )
    dial = node(
        "dial", "transfer_call", instruction=line, transfer_destination=number, edge=edge("end")
    )
    call(
        flow(node("ask", always_edge=edge("dial")), dial, node("end", "end"), start_speaker="user"),
        ["One moment.", ("handoff_to_end", {})],
        {"caller": "A person, please.", "handoff": ["dial", "end"]},
        stubs={"transfer": {"error": "busy"}},
    )


def test_an_extracted_variable_is_a_field_and_a_function_runs_once(call, backend):
    views = call(
        sample("flow.retell"),
        [("handoff_to_which_day", {}), ("book", {"bikes": 2}), "Hm.", ("handoff_to_goodbye", {})],
        {"caller": "Service two bikes tomorrow.", "handoff": ["which_day", "book"]},
        {"caller": "Did it work?", "ended": True},
        now="2027-03-08",
    )
    assert [body for _, _, body in backend.requests] == [{"bikes": 2, "day": "2027-03-09"}]
    offered = [{tool.name for tool in view.tools} - {"handoff_to_hours"} for view in views[1:]]
    assert offered == [{"book"}, {"handoff_to_goodbye"}, {"handoff_to_goodbye"}]


def test_a_global_node_goes_back(call):
    call(
        sample("flow.retell"),
        [("handoff_to_hours", {}), "Nine to five.", ("go_back", {})],
        {"caller": "When are you open?", "stage": "hours"},
        {"caller": "Thanks.", "stage": "welcome"},
    )


def test_compared_text_is_extracted_by_the_model(call):
    variables = [{"type": "string", "name": "month", "description": "As a number."}]
    edges = [equation("yes", "{{month}}", "==", "{{expected}}")]
    export = flow(
        node("ask", always_edge=edge("note")),
        node("note", "extract_dynamic_variables", variables=variables, edges=edges),
        node("yes", "end"),
        start_speaker="user",
    )
    turn = {"caller": "In March.", "handoff": ["note", "yes"]}
    call(export, [("note_note", {"month": "3"})], turn, vars={"expected": 3})


def test_a_component_is_unfolded_and_a_first_branch_is_silent(call):
    line = {"type": "static_text", "text": "What is your name?"}
    inner = flow(node("ask", instruction=line, always_edge=edge("exit")), node("exit", "end"))
    export = flow(
        node("first", "branch", else_edge=edge("check")),
        node("check", "component", component_id="c", else_edge=edge("done")),
        node("done", "end"),
        components=[inner | {"conversation_flow_component_id": "c"}],
    )
    opening = {"stage": "ask", "says": "What is your name"}
    call(export, [], opening, {"caller": "Dana.", "handoff": ["exit", "done"], "ended": True})


def test_states_carry_an_edges_parameters(call, backend):
    replies = [("transition_to_booking", {"pet": "Rex"}), ("free_slots", {"day": "Monday"}), "Ten?"]
    views = call(
        sample("states.retell"),
        [*replies, ("end_call", {}), "Goodbye."],
        {"says": "this is the vet", "stage": "triage"},
        {"caller": "Rex is limping.", "handoff": "booking"},
        {"caller": "Bye.", "ended": True},
    )
    assert "You answer for a vet.\n\nBook a visit for Rex." in views[1].instructions
    assert backend.requests[0][0] == "/slots?api_key=from-the-settings&day=Monday"


def test_the_calls_id_and_a_key_are_sent_beside_an_optional_argument(call, backend):
    properties = {"call": {"const": "{{call_id}}"}, "api_key": {"const": "k"}, "note": {}}
    tool = {"name": "log", "url": "https://example.com", "parameters": {"properties": properties}}
    export = {"general_prompt": "Help.", "begin_message": "Hi.", "general_tools": [tool]}
    call(export, [("log", {"note": "Late."}), "Noted."], "I am late.")
    sent = {"call": "sess_scenario", "api_key": "from-the-settings", "note": "Late."}
    assert backend.requests[0][2]["args"] == sent


def test_a_squad_hands_off_and_sends_a_tool_calls_message(call, backend):
    written(sample("rooms.vapi"), "rooms.json")
    replies = [("to_rooms", {"guest": "Dana"}), ("reserve", {"nights": 2}), "It is yours."]
    views = call(
        sample("squad.vapi"),
        [*replies, ("handoff_to_front_desk", {}), "What else?"],
        {"says": "Harbour Hotel"},
        {"caller": "Two nights, for Dana.", "handoff": "rooms", "says": "Let me reserve that"},
        {"caller": "Parking?", "stage": "front_desk", "never_says": "Harbour Hotel"},
    )
    assert views[1].instructions.startswith("Book a room for Dana.")
    [(_, headers, body)] = backend.requests
    [made] = body["message"]["toolCallList"]
    assert (headers["X-Vapi-Secret"], body["message"]["type"]) == (
        "from-the-settings",
        "tool-calls",
    )
    assert made["function"] == {"name": "reserve", "arguments": {"nights": 2}}
    assert made["id"] == headers["Idempotency-Key"] and body["message"]["toolCalls"] == [made]


def test_an_api_request_sends_its_own_body_and_says_its_line(call, backend):
    backend.answer = {"order": {"state": "packed"}}
    tool = {
        "type": "apiRequest",
        "name": "order",
        "url": "https://shop.example.com/orders/{{id}}",
        "headers": {"type": "object", "properties": {"Api-Key": {"value": "k"}}},
        "body": {"properties": {"id": {"type": "string", "enum": []}}, "required": ["id"]},
        "parameters": [{"key": "source", "value": "phone"}],
        "variableExtractionPlan": {"aliases": [{"key": "state", "value": "{{$.order.state}}"}]},
        "messages": [{"type": "request-complete", "content": "It is {{state}}."}],
    }
    call(assistant(tool), [("order", {"id": "7"})], {"caller": "Order 7?", "says": "It is packed"})
    [(path, headers, body)] = backend.requests
    assert (path, headers["Api-Key"]) == ("/orders/7", "from-the-settings")
    assert body == {"id": "7", "source": "phone"}


def test_a_warm_transfer_to_a_variable_has_its_brief(call):
    whisper = {"type": "static_message", "message": "For {{shop}}."}
    dial = node(
        "dial",
        "transfer_call",
        transfer_destination={"type": "predefined", "number": "{{on_call}}"},
        transfer_option={"type": "warm_transfer", "private_handoff_option": whisper},
    )
    plan = {"mode": "warm-transfer-say-message", "message": "For {{shop}}."}
    numbers = [{"type": "number", "number": "{{on_call}}", "transferPlan": plan}]
    numbers.append({"type": "number", "number": "+15550100999"})
    vapi = assistant({"type": "transferCall", "destinations": numbers})
    rung = {"transfer": "+15550100123", "brief": "For Spokes"}
    given = {"on_call": "+15550100123", "shop": "Spokes"}
    call(flow(dial), [], rung, vars=given)
    reply = ("transferCall", {"destination": "vars.on_call"})
    call(vapi, [reply], {"caller": "A person.", **rung}, vars=given)


def test_only_a_server_may_save_a_number_to_ring():
    ring = {"type": "transfer_call", "transfer_destination": {"number": "{{to}}"}}
    fetch = {"name": "find", "url": "https://a.example", "response_variables": {"to": "phone"}}
    note = {"type": "extract_dynamic_variable", "variables": [{"name": "to"}]}
    served = imported({"general_prompt": "Hi.", "general_tools": [ring, fetch]}).valid()
    assert served.agent.tools["transfer_call"].steps[0].transfer.to == "{{userdata.to}}"
    said = imported({"general_prompt": "Hi.", "general_tools": [ring, fetch, note]}).valid()
    assert "transfer_call" not in said.agent.tools
    assert "only from the call's creator or a server" in "".join(said.report())


def test_keys_are_pressed_and_a_message_is_left(call):
    menu = node("menu", "press_digit", instruction={"type": "prompt", "text": "Reach sales."})
    turn = {"caller": "For sales, press 2.", "send_dtmf": "2"}
    call(flow(menu, start_speaker="user"), [("press_digit", {"keys": "2"})], turn)
    call(assistant({"type": "dtmf"}), [("dtmf", {"keys": "2"})], turn)
    action = {"action": {"type": "static_text", "text": "Ring us."}}
    left, machine = {"says": "Ring us", "voicemail": True}, {"answered_by": "machine"}
    retell = {"general_prompt": "Hi.", "voicemail_option": action}
    for export in (retell, assistant(voicemailMessage="Ring us.")):
        call(export, [], left, direction="outbound", **machine)
