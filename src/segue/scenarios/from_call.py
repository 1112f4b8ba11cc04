"""A stored call as a scenario that expects what happened."""

import json
import re
from collections.abc import Sequence

from segue.agent.model import Route
from segue.call import log
from segue.errors import SegueError
from segue.formats.to_yaml import as_yaml
from segue.scenarios.saved_stubs import Json
from segue.scenarios.saved_turns import MASKED_VALUE, SavedTurns, is_masked


def scenario_from(entries: Sequence[log.Entry], title: str, then: Route | None = None) -> str:
    """A scenario file's text. Tools are stubbed with their results, so none runs again.

    With `then`, the last turn is expected to go on by that route.
    """
    if not entries or not isinstance(started := entries[0].fact, log.CallStarted):
        raise SegueError("This call never began, so there is nothing to make a scenario from.")
    saved = SavedTurns(entries, started.position)
    saved.build(then)
    stubs, setting = saved.stubs.document(), _setting(started)
    if is_masked([stubs, setting]):
        saved.lacks.append(MASKED_VALUE)
    turns = [turn for turn in saved.turns if turn.keys() - {"stage"}] or saved.turns
    scenario = {"name": title, "lacks": list(dict.fromkeys(saved.lacks)), **setting}
    scenario = {key: value for key, value in {**scenario, "stubs": stubs}.items() if value}
    if saved.delegates:
        scenario["live_delegates"] = False
    document = json.loads(json.dumps({"scenarios": [{**scenario, "turns": turns}]}))
    files = (re.sub(r"[^\w.-]+", "-", name) for name in dict.fromkeys(saved.agents))
    command = "segue test THIS_FILE" + "".join(f" --agent {name}.yaml" for name in files)
    return f"# Run with each agent's file: {command}\n{as_yaml(document)}"


def _setting(started: log.CallStarted) -> Json:
    line = started.system_vars
    outbound, verdict = line.get("direction") == "outbound", str(line.get("answered_by"))
    answered_by = next((each for each in ("human", "machine") if verdict.startswith(each)), None)
    return {
        "vars": dict(started.vars),
        "userdata": dict(started.userdata),
        # "Tomorrow" and the agent's hours must be the same whenever the scenario runs.
        "now": line.get("now"),
        "remembered": {key: value for key, value in started.remembered.items() if value},
        "caller_number": line.get("human_phone_number"),
        "direction": outbound and "outbound",
        "answered_by": outbound and answered_by,
    }
