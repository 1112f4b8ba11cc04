import copy
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from segue.agent import expressions
from segue.agent.problems import errors_in
from segue.cli.check import check
from segue.cli.convert import convert
from segue.errors import SegueError
from segue.formats import check_file, read_agent, to_yaml
from segue.formats.document import Document
from segue.formats.exports import vendor_of
from segue.formats.exports.files import import_files
from tests.formats.exports import (
    EXPORTS,
    SAMPLES,
    assistant,
    edge,
    equation,
    flow,
    imported,
    node,
    sample,
    written,
)


def run(command, *paths):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, paths)))


def report(file):
    return "\n".join(file.report())


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_the_output_is_the_same_agent_without_its_keys(path):
    result = run(convert, path)
    Path("out.yaml").write_text(result.stdout)
    again = check_file(Path("out.yaml"))
    assert (again.agent, again.problems) == (read_agent(path), [])
    assert "made-up" not in result.stdout + result.stderr


def test_a_bom_crlf_and_an_array_change_nothing():
    text = json.dumps([sample("flow.retell")], indent="\t").replace("\n", "\r\n")
    Path("saved.json").write_bytes(text.encode("utf-8-sig"))
    assert read_agent(Path("saved.json")) == read_agent(EXPORTS / "flow.retell.json")


@pytest.mark.parametrize("name", ["flow.retell", "states.retell", "rooms.vapi"])
def test_an_export_is_found_under_keys_of_its_owners_own(name):
    file = imported({"saved_by": "me", "backup": {"items": [{"live": sample(name), "n": 1}]}})
    assert file.valid().agent == imported(sample(name)).agent
    assert "saved_by: is not imported" in report(file)
    assert "backup.items[0].n: is not imported" in report(file)


def test_a_wrapper_may_hold_what_its_export_names_by_id():
    squad, rooms = sample("squad.vapi"), sample("rooms.vapi")
    whole, spare = read_agent(EXPORTS / "squad.vapi.json"), assistant(name="Spare")
    for key in ("squad", "team"):
        file = imported({key: squad, "people": [rooms, spare]})
        assert file.valid().agent == whole
        assert "people[1]: is not imported: nothing names it" in report(file)
    written({"data": rooms}, "beside.json")
    assert imported(squad).valid().agent == whole


def test_an_agent_that_sends_an_export_in_a_request_is_not_one():
    http = {"url": "https://api.example.com", "body": assistant(firstMessage="Hi.")}
    assert not imported({"tools": {"create": {"http": http}}}).valid().imported


def test_another_programs_file_is_refused_in_one_line():
    graph = {"name": "Sync", "nodes": [{"id": "a", "type": "webhook"}], "connections": {}}
    with pytest.raises(SegueError, match=r"^export.json:1: is in none of .* nodes, connections.$"):
        imported(graph)
    assert "did you mean 'instructions'" in report(imported({"nme": "a", "instructons": "Help."}))


def test_each_loss_is_listed_at_its_line():
    data = sample("flow.retell")
    data["conversationFlow"]["nodes"][0]["a_later_feature"] = 0
    file = imported(data).valid()
    lines = file.path.read_text().splitlines()
    found = {each.split(": ")[2]: lines[int(each.split(":")[1]) - 1] for each in file.report()}
    assert "ambient_sound" in found["ambient_sound"]
    assert "a_later_feature" in found["conversationFlow.nodes[0].a_later_feature"]
    assert "nodes[1].edges[2]: is not imported: it leads nowhere" in report(file)


def test_settings_voices_and_context_plans():
    retell, vapi = (read_agent(EXPORTS / f"{n}.json") for n in ("flow.retell", "squad.vapi"))
    assert (retell.timezone, retell.voice.name) == ("America/Denver", "nova?provider=openai")
    assert retell.instructions == "You answer for {{vars.shop_name}}. It is {{system_vars.now}}."
    voice = vapi.stages["front_desk"].voice.name
    assert voice == "voice1?provider=elevenlabs&model=eleven_flash_v2_5"
    assert (vapi.model, vapi.audio.transcriber) == ("gpt-4o", "nova-3?provider=deepgram")
    handoff = vapi.tools["to_rooms"].steps[-1].handoff
    assert (handoff.context, handoff.recent_turns) == ("none", 2)


def test_a_language_is_listed_once():
    data = sample("states.retell") | {"language": ["en-US", "es-ES", "en-IN"]}
    assert imported(data).valid().agent.languages == ("en-US", "es-ES")


def test_a_squad_takes_its_assistants_files_or_names_them():
    squad, rooms = written(sample("squad.vapi")), EXPORTS / "rooms.vapi.json"
    assert "members[1]: the assistant assistant-rooms is in none" in run(check, squad).stdout
    result = run(convert, squad, rooms)
    assert "Book a room" in result.stdout
    assert f"{rooms}:4: warning: voicemailMessage: is not imported" in result.stderr
    assert run(check, "--graph", squad, rooms).stdout.count("flowchart") == 1
    written(sample("rooms.vapi"), "a.json")
    written(sample("rooms.vapi") | {"name": "Older"}, "b.json")
    assert "a different version of assistant-rooms" in report(check_file(squad))


def test_a_retell_agent_takes_its_flows_file():
    agent = sample("flow.retell")
    graph = agent.pop("conversationFlow") | {"conversation_flow_id": "flow_1"}
    assert "add the file of flow_1" in report(imported(agent))
    written(graph, "flow.json")
    assert imported(agent).valid().agent == read_agent(EXPORTS / "flow.retell.json")


@pytest.mark.parametrize(
    ("left", "operator", "right", "value", "holds"),
    [
        ("{{x}}", "==", "5", 5, True),
        ("x", "==", "5", "5", True),
        ("x", "!=", "true", True, False),
        ("x", "==", '"gold"', "gold", True),
        ("x", "==", 'a" or "b', "c", False),
        ("x", ">", "9", "10", True),
        ("x", "exists", None, 0, True),
        ("x", "not_exist", None, None, True),
        ("x", "contains", "old", "gold", True),
        ("Leeds, York", "not_contains", "{{x}}", "York", False),
        ("{{class}}", "exists", None, None, False),
    ],
)
def test_equations(left, operator, right, value, holds):
    data = flow(node("a", "branch", edges=[equation("b", left, operator, right)]), node("b"))
    test = imported(data).valid().agent.stages["a"].hooks.on_enter[0].check.expression
    assert expressions.holds(test, {"vars": {"x": value}}) is holds


def test_an_equation_may_be_written_as_text():
    def imported_with(*equations):
        condition = {"type": "equation", "equations": list(equations)}
        own = edge("b") | {"transition_condition": condition}
        return imported(flow(node("a", "branch", edges=[own]), node("b"))).valid()

    file = imported_with('{{tier}} == "gold"', "{{age}} >= 18", "{{ban}} not exists")
    test = file.agent.stages["a"].hooks.on_enter[0].check.expression
    assert test == 'vars.tier == "gold" and vars.age >= 18 and vars.ban == null'
    assert "edges[0]: is not imported" in report(imported_with("{{a}} == 1 || {{b}} == 2"))


def test_an_edges_own_examples_are_kept():
    example = {"destination_node_id": "b", "transcript": [{"role": "user", "content": "Later."}]}
    own = edge("b", "Busy.") | {"finetune_transition_examples": [example]}
    agent = imported(flow(node("a", edges=[own]), node("b"))).valid().agent
    assert agent.stages["a"].routes[0].examples == ("Later.",)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("{{ customer.number }}", "{{system_vars.human_phone_number}}"),
        ('{{name | default: "you" | upcase}}', '{{vars.name | default: "you"}}'),
        ('{{"now" | date: "%H:%M", "Europe/Rome"}}', "{{system_vars.time}}"),
        ("{{say this, then that}} {{", "\\{{say this, then that}} \\{{"),
        ("{{secrets.KEY}}", "{{vars.secrets.KEY}}"),
    ],
)
def test_templates(theirs, ours):
    assert imported(assistant(prompt=theirs)).valid().agent.stages["main"].instructions == ours


def test_no_key_is_kept_or_shown():
    keys = [f"made-up-value-{n}" for n in range(6)] + ["sk-" + "made1up" * 4, "Z9" * 20]
    custom = {
        "type": "custom",
        "name": "a",
        "url": f"https://me:{keys[0]}@example.com/?token={keys[1]}&code={keys[7]}",
        "headers": {"X-Api-Key": keys[2], "X-Other": "{{crm_token}}", "Accept": "text/plain"},
        "parameters": {"properties": {"apiKey": {"const": keys[3]}}},
    }
    cal = {"type": "book_appointment_cal", "name": "b", "cal_api_key": keys[4], "event_type_id": 1}
    file = imported(
        {
            "general_prompt": f"Use {keys[2]} or {keys[6]}.",
            "general_tools": [custom, cal],
            "default_dynamic_variables": {"crm_token": keys[5]},
        }
    ).valid()
    shown = to_yaml.as_yaml(file.agent) + json.dumps(file.document.data) + report(file)
    assert [key for key in keys if key in shown] == []
    assert file.agent.tools["a"].http.headers == {
        "X-Api-Key": "{{secrets.X_API_KEY}}",
        "X-Other": "{{secrets.CRM_TOKEN}}",
        "Accept": "text/plain",
    }
    assert "held a key, which was removed" in report(file)


def test_keys_in_schemas_paths_and_prose_are_not_shown():
    keys = [f"madeup{n}madeup{n}madeup{n}madeup{n}" for n in range(7)]
    properties = {
        "api_key": {"type": "string", "default": keys[0]},
        "token": {"type": "string", "enum": [keys[1]]},
        "login": {"type": "object", "properties": {"secret": {"const": keys[2]}}},
    }
    function = {"name": "f", "parameters": {"properties": properties}}
    tools = [
        {"function": function, "server": {"url": f"https://example.com/bot1234567:{keys[3]}/send"}},
        {"type": "mcp", "server": {"url": f"https://example.com/s/{keys[4]}==/mcp"}},
    ]
    prompt = f"Send Bearer {keys[5]}, or ?api_key={keys[6]}."
    result = run(convert, written(assistant(*tools, prompt=prompt)))
    assert [key for key in keys if key in result.stdout + result.stderr] == []
    assert "https://example.com/s/{{secrets.MCP_KEY}}==/mcp" in result.stdout
    Path("twice.json").write_text('{"general_prompt": "", "key": "made-up", "key": "made-up"}')
    assert run(check, "twice.json").stdout.endswith('found duplicate key "key"\n')


def test_ordinary_values_are_not_taken_for_keys():
    given = {"key_contact": "Dana", "auth_status": "new", "email_signature": "Best wishes"}
    prompt = "Fill in key_points_of_the_call_for_2027."
    agent = imported({"general_prompt": prompt, "default_dynamic_variables": given}).valid().agent
    assert ({n: v.default for n, v in agent.vars.items()}, agent.instructions) == (given, prompt)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"start_node_id": "x", "nodes": [node("a")]}, "start_node_id: there is no node 'x'"),
        (flow(node("a"), node("a")), "nodes[1].id: another node has the same id"),
        (flow(node("a", edges="b")), "nodes[0].edges: should be a list"),
        (flow(*(node(str(n)) for n in range(257))), "more than the limit of 256 nodes"),
        ([assistant(), assistant()], "[1]: is a second assistant"),
        ({"all": [assistant(name="A"), assistant(name="B")]}, "second assistant of 2 (A, B); save"),
        ({"nodes": [], "edges": []}, "is a Vapi workflow"),
        ({"response_engine": {"type": "custom-llm"}}, "is a custom LLM"),
    ],
)
def test_a_refusal_names_its_cause(data, cause):
    file = imported(data)
    assert errors_in(file.problems) and cause in report(file)


def test_a_lost_node_still_leads_on():
    sms = node("a", "sms", success_edge=edge("b"), failed_edge=edge("c"))
    file = imported(flow(sms, node("b"), node("c"))).valid()
    assert file.agent.stages["a"].hooks.on_enter[-1].handoff.to == "c"
    assert "Segue has no 'sms' node" in report(file)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_a_wrong_value_anywhere_is_never_a_crash(path):
    def slots(value):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield value, key
                yield from slots(value[key])

    pick, original = random.Random(0), [json.loads(path.read_text())]
    if "members" in original[0]:
        original.append(sample("rooms.vapi"))
    for _ in range(60):
        data = copy.deepcopy(original)
        holder, key = pick.choice(list(slots(data)))
        holder[key] = pick.choice([None, 7, -1e99, True, "", "{{", "é", [], [[]], [{}], {"a": []}])
        if vendor_of(data):
            made = import_files([("f", Document(data, None))])
            assert len(made.report(made.problems)) == len(made.problems)


def test_other_formats_do_not_load_the_translators():
    Path("a.yaml").write_text("instructions: Help.")
    code = "import sys, segue.formats as f; f.read_agent('a.yaml'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60)
    assert "segue.formats.native" in loaded and "segue.formats.exports.files" not in loaded


async def test_an_export_is_served_as_native_and_is_no_api_format(serve):
    data = sample("states.retell")
    data["retellLlmData"]["states"][0]["tools"] = []
    server = await serve(imported(data).valid(), warm=False)
    assert list((await server.api("GET", "/v1/agents/Vet"))["config"]["stages"]) == [
        "triage",
        "booking",
    ]
    refused = await server.http("POST", "/v1/agents", json={"config": data})
    assert refused.is_client_error and "is a Retell export; convert it first" in refused.text


def test_analysis_length_and_keypad_settings():
    retell = flow(node("a"), node("b")) | {
        "max_call_duration_ms": 90_000,
        "user_dtmf_options": {"termination_key": "*", "timeout_ms": 1500},
        "post_call_analysis_data": [
            {"type": "enum", "name": "Which job?", "choices": ["Repair"]},
            {"type": "boolean", "name": "urgent"},
            {"type": "system-presets", "name": "call_successful", "description": "Booked?"},
        ],
    }
    properties = {
        "Which job?": {"type": "string", "enum": ["Repair"]},
        "urgent": {"type": "boolean"},
        "parts": {"type": "array"},
    }
    data = {"enabled": True, "schema": {"type": "object", "properties": properties}}
    vapi = assistant(
        maxDurationSeconds=90,
        keypadInputPlan={"enabled": True, "delimiters": ["*"], "timeoutSeconds": 1.5},
        analysisPlan={"structuredDataPlan": data, "successEvaluationPrompt": "Booked?"},
    )
    for export in (retell, vapi):
        agent = (file := imported(export).valid()).agent
        assert (agent.limits.max_duration_s, agent.analysis.success) == (90, "Booked?")
        assert (agent.keypad.terminator, agent.keypad.pause_s) == ("*", 1.5)
        types = {name: field.type for name, field in agent.analysis.fields.items()}
        assert types == {"Which_job": "choice", "urgent": "yes_no"}
    assert "properties.parts: is not imported" in report(file)


@pytest.mark.parametrize(
    ("form", "cause"), [("```json\n{}\n```", "fence"), ("// Old\n{}", "comment")]
)
def test_an_export_that_was_pasted_or_annotated_says_so(form, cause):
    Path("a.json").write_text(form.format(json.dumps(sample("states.retell"), indent=1)))
    with pytest.raises(SegueError, match=f"a.json:1: not valid JSON: remove the .*{cause}"):
        check_file(Path("a.json"))
