"""The flow with rules of a given size, as stages and as one prompt."""

from itertools import cycle, islice

from bench.model import prompt_of
from bench.script import FLOW, tokenize

UNREAD = "You have done all that you can here, and the next step is {}."
"""A condition that the router cannot read, so that the model's choice has to be guessed."""


def one_prompt(flow: dict) -> dict:
    """Every stage's instructions under its route's condition, with every tool and no handoff."""
    conditions = {route["to"]: route["when"] for route in flow["routes"]}
    parts = [
        f"{conditions.get(name, '')} {stage['instructions']}".strip()
        for name, stage in flow["stages"].items()
    ]
    return {"instructions": "\n\n".join([flow["instructions"], *parts]), "tools": flow["tools"]}


def size_of(flow: dict) -> int:
    """The tokens of the instructions and the tools, in one prompt."""
    agent = one_prompt(flow)
    tools = [{"function": {"name": name, **tool}} for name, tool in agent["tools"].items()]
    system = {"role": "system", "content": agent["instructions"]}
    return len(prompt_of({"tools": tools, "messages": [system]}))


def grown(size: int) -> dict:
    """The shared instructions and each stage's grow by one factor, each with its own words."""
    written = sum(len(tokenize(each["instructions"])) for each in (FLOW, *FLOW["stages"].values()))
    extra = (size - size_of(FLOW)) / written

    def longer(owner: dict) -> dict:
        words = tokenize(f" {owner['instructions']}")
        more = "".join(islice(cycle(words), round(len(words) * extra)))
        return {**owner, "instructions": owner["instructions"] + more}

    return {**longer(FLOW), "stages": {name: longer(each) for name, each in FLOW["stages"].items()}}


def unread(flow: dict) -> dict:
    routes = [{**route, "when": UNREAD.format(route["to"])} for route in flow["routes"]]
    return {**flow, "routes": routes}
