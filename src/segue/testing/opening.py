"""The agent and the values that a scenario's call starts with."""

from collections.abc import Mapping
from typing import Any

from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.model import Agent, TurnDetection
from segue.call.services import AgentVersion
from segue.scenarios.schema import Script


def opening_agent(agent: Agent, script: Script, *, audio: bool) -> AgentVersion:
    detection = agent.audio.turn_detection
    if audio:
        detection = detection or TurnDetection()
    elif not any(turn.silence for turn in script.turns):  # It holds the idle timeout.
        detection = None
    changes: dict[str, object] = {
        "audio": agent.audio.model_copy(update={"turn_detection": detection, "speak": audio})
    }
    if script.stage not in (None, agent.entry):
        changes["greeting"] = None
    return AgentVersion(agent.model_copy(update=changes), 1, AGENT_PREFIX + agent.name)


def opening_values(script: Script, clock: Mapping[str, str]) -> dict[str, Mapping[str, Any]]:
    verdict = "machine_end_beep" if script.answered_by == "machine" else script.answered_by
    from_carrier = {
        "direction": script.direction,
        "human_phone_number": script.caller_number,
        "answered_by": verdict,
    }
    return {
        "vars": script.vars,
        "userdata": script.userdata,
        "remembered": script.remembered.model_dump() if script.remembered else {},
        "system_vars": {**clock, **{name: each for name, each in from_carrier.items() if each}},
    }
