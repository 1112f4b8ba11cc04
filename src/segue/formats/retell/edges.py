"""A node's edges, sorted by who decides them: a rule, or the model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from segue.formats.exports.builder import Builder, filled
from segue.formats.exports.part import Part
from segue.formats.retell.equations import read_equations
from segue.formats.translation import Native

PLACEHOLDER = re.compile(r"Describe the (transition )?condition( to \w+ to this node)?\.?|")
_ALWAYS = re.compile(r"(?i)always( (transition|proceed|continue|end))?\.?")
_MAX_EXAMPLES = 200


@dataclass(frozen=True)
class Edge:
    part: Part
    to: str
    condition: str = ""
    examples: tuple[str, ...] = ()


@dataclass
class Edges:
    equations: list[Edge] = field(default_factory=list)
    prose: list[Edge] = field(default_factory=list)
    fallback: Edge | None = None
    """Taken when no other is: an `else_edge`, or one that is always taken."""

    @property
    def settled(self) -> bool:
        """Whether rules alone always lead on."""
        return self.fallback is not None and not self.prose

    def rules(self) -> list[Native]:
        """Steps that try the equations in order. The fallback waits for any prose conditions."""
        steps: list[Native] = [
            {"if": each.condition, "then": [{"handoff": each.to}]} for each in self.equations
        ]
        return steps + ([{"handoff": self.fallback.to}] if self.fallback and self.settled else [])

    def add_routes(
        self, builder: Builder, stage: str, *, every: bool = False, requires: str | None = None
    ) -> None:
        """Routes for what `rules` leaves to the model, or for `every` edge."""
        for each in self.equations if every else ():
            route = {"to": each.to, "when": "As soon as this route is offered."}
            builder.add_route(stage, each.part, route | {"requires": each.condition})
        for each in self.prose:
            own = {"when": each.condition, "examples": list(each.examples), "requires": requires}
            builder.add_route(stage, each.part, {"to": each.to} | filled(own))
        if self.fallback and (self.prose or every):
            rest = {"when": "No other route applies.", "otherwise": True, "requires": requires}
            builder.add_route(stage, self.fallback.part, {"to": self.fallback.to} | rest)


def target(edge: Part, stages: Mapping[str, str]) -> str | None:
    """The stage that an edge leads to. A dangling one is listed as lost."""
    node = edge.text("destination_node_id")
    if edge and node not in stages:
        edge.drop(f"there is no node '{node}'" if node else "it leads nowhere")
    return stages.get(node) if edge else None


def unconditional(node: Part, key: str, stages: Mapping[str, str]) -> Edge | None:
    edge = node.part(key)
    edge.skip("transition_condition", "condition")
    return Edge(edge, to) if (to := target(edge, stages)) else None


def read_edges(builder: Builder, node: Part, stages: Mapping[str, str]) -> Edges:
    others = [unconditional(node, key, stages) for key in ("always_edge", "else_edge")]
    edges = Edges(fallback=others[0] or others[1])
    examples = node.parts("finetune_transition_examples")
    for each in examples:
        if each.text("destination_node_id") not in stages:
            each.drop("only an example that leads to a node is kept")
    for edge in node.parts("edges"):
        if (to := target(edge, stages)) is None:
            continue
        condition, older = edge.part("transition_condition"), builder.text(edge, "condition")
        words = builder.text(condition, "prompt") or older
        if condition.text("type") == "equation":
            if test := read_equations(builder.variables, condition):
                edges.equations.append(Edge(edge, to, test))
            else:
                edge.drop("its equation is empty, or is not a comparison of variables and values")
        elif _ALWAYS.fullmatch(words):
            edges.fallback = Edge(edge, to)
        else:
            if PLACEHOLDER.fullmatch(words):
                edge.warn("has no condition, so it is taken when the node's task is done")
                words = "This stage's task is done."
            own = [e for e in examples if stages.get(e.text("destination_node_id")) == to]
            for each in edge.parts("finetune_transition_examples"):
                if stages.get(each.text("destination_node_id")) == to:
                    own.append(each)
                else:
                    each.drop("only an example that leads along its edge is kept")
            edges.prose.append(Edge(edge, to, words, last_turns(own)))
    return edges


def last_turns(examples: list[Part]) -> tuple[str, ...]:
    """The caller's last words in each example transcript."""
    found: list[str] = []
    for example in examples:
        turns = example.parts("transcript")
        said = [turn.text("content") for turn in turns if turn.data.get("role") == "user"]
        found += filter(None, said[-1:])
        for turn in turns:
            turn.dropped = True
    return tuple(found[:_MAX_EXAMPLES])
