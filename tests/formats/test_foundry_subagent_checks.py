import pytest

from segue.agent.problems import dotted
from segue.formats import translate

SECOND = "subagent_config.subagents[1]"
LONG = "Explain each charge in plain words. " * 1000


def definition(model, usual="azure-standard", shared="Be brief.", **own):
    common = {"source": "inline", "interface": "voice", "description": "A stage"}
    members = [{"id": "$entrypoint", **common}, {"id": "billing", **common, **own}]
    return {
        "kind": "voice",
        "model": model,
        "instructions": shared,
        "audio": {"output": {"voice": "first", "voice_type": usual}},
        "subagent_config": {"subagent_type": "inline", "subagents": members},
    }


def warnings(document):
    _, problems = translate("foundry", document, "desk")
    assert all(problem.level == "warning" for problem in problems)
    return {dotted(problem.place): problem.message for problem in problems}


@pytest.mark.parametrize(
    ("model", "usual", "own", "cause"),
    [
        ("gpt-realtime", "azure-standard", "azure-custom", None),
        ("gpt-realtime", "openai", "openai", None),
        ("gpt-realtime", "openai", None, None),
        ("azure-realtime", "azure-realtime-native", "azure-realtime-native", None),
        ("gpt-4.1", "azure-standard", "azure-standard", None),
        ("gpt-4.1", "azure-standard", "openai", "'gpt-4.1' is cascaded"),
        ("gpt-realtime", "azure-standard", "openai", "text to speech makes"),
        ("gpt-realtime", "openai", "azure-standard", "the realtime model makes"),
        ("gpt-realtime", "openai", "azure-realtime-native", "only the azure-realtime"),
        ("gpt-4.1", "azure-standard", "avatar-voice-sync", "no avatar"),
    ],
)
def test_a_subagents_voice_suits_the_output_path(model, usual, own, cause):
    found = warnings(definition(model, usual, audio_output={"voice": "second", "voice_type": own}))
    assert list(found) == ([f"{SECOND}.audio_output"] if cause else [])
    assert all(cause in message for message in found.values())


def test_effective_instructions_fit_the_model():
    found = warnings(definition("gpt-realtime", shared=LONG, instructions=LONG))
    assert list(found) == [f"{SECOND}.instructions"]
    assert "16,384" in found[f"{SECOND}.instructions"]
    alone = {"instructions": LONG, "inherit_base_instructions": False}
    assert not warnings(definition("gpt-realtime", shared=LONG, **alone))
    assert not warnings(definition("gpt-4.1", shared=LONG, instructions=LONG))
    assert warnings(definition("gpt-4.1", instructions=LONG * 12))


def test_a_warning_is_placed_in_a_wrapped_graph():
    node = {"id": "billing", "description": "Bills", "config": {"instructions": LONG * 2}}
    graph = {"kind": "voice", "model": "gpt-realtime", "handoff": {"nodes": [node]}}
    assert list(warnings({"definition": graph})) == [
        "definition.handoff.nodes[0].config.instructions"
    ]
