"""A text agent with a tool of each kind, for the stand-ins in `strict_services`."""

PARAMETERS = {"type": "object", "properties": {"tags": {"type": "array"}}}
TOOLS = {
    "lookup": {"parameters": PARAMETERS, "steps": [{"set_variable": {"userdata.found": "yes"}}]},
    "note": {"silent": True, "steps": [{"set_variable": {"userdata.noted": "yes"}}]},
    "tell": {"steps": [{"say": "One moment."}, {"generate_reply": "Explain the fee."}]},
    "move": {"steps": [{"handoff": {"to": "billing", "context": "summary"}}]},
}


def flow(route=None, front=None, **top):
    routes = [{"to": "billing", "when": "The caller asks about a bill.", **(route or {})}]
    stages = {
        "front": {"instructions": "FRONT", "tools": list(TOOLS), "routes": routes, **(front or {})},
        "billing": {"instructions": "BILLING"},
    }
    common = {"channel": "text", "instructions": "SHARED", "tools": TOOLS, "temperature": 0.7}
    return common | {"stages": stages} | top
