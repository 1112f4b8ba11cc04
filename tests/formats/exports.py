"""The Retell and Vapi samples, and ways to change and import them."""

import json
from pathlib import Path

from segue.formats import check_file

EXPORTS = Path(__file__).parents[1] / "data" / "exports"
SAMPLES = sorted(EXPORTS.glob("*.json"))


def sample(name):
    return json.loads((EXPORTS / f"{name}.json").read_text())


def written(data, name="export.json"):
    Path(name).write_text(json.dumps(data, indent=1))
    return Path(name)


def imported(data):
    return check_file(written(data))


def node(id, type="conversation", **keys):
    return {"id": id, "type": type, **keys}


def edge(to, prompt="Else"):
    return {"destination_node_id": to, "transition_condition": {"type": "prompt", "prompt": prompt}}


def equation(to, left, operator, right=None):
    equations = [{"left": left, "operator": operator, "right": right}]
    condition = {"type": "equation", "operator": "&&", "equations": equations}
    return {"destination_node_id": to, "transition_condition": condition}


def flow(*nodes, **keys):
    return {"start_node_id": nodes[0]["id"], "nodes": list(nodes), **keys}


def assistant(*tools, prompt="Help.", **keys):
    messages = [{"role": "system", "content": prompt}]
    return {"model": {"provider": "openai", "messages": messages, "tools": list(tools)}, **keys}
