"""Agents whose tools are step lists."""

from segue.call import effects, log
from tests.call.sim import Sim, desk, tool

URL = "https://crm.example/x"


def agent(lookup=None, route=None, front=None, billing=None, **top):
    document = desk(route, **top)
    document["tools"]["lookup"] = lookup or {}
    document["stages"]["front"] |= front or {}
    document["stages"]["billing"] |= billing or {}
    return document


def called(document, *, traits=None, **arguments):
    sim = Sim(document, traits)
    sim.write("Please.")
    if sim.open(effects.ChooseRoute):
        sim.route(None)
    sim.model(tool("lookup", **arguments))
    return sim


def last_result(sim):
    return sim.facts(log.ToolReturned)[-1]
