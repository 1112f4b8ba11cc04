"""A conversation flow. Each node becomes one stage."""

from dataclasses import dataclass

from segue.agent.step_rules import MAX_STEPS
from segue.agent.templates import as_text
from segue.formats.exports import phone, requests
from segue.formats.exports.builder import OPEN, Builder, filled
from segue.formats.exports.part import LOST, Part
from segue.formats.exports.variables import identifier
from segue.formats.retell.edges import PLACEHOLDER, Edges, last_turns, read_edges, unconditional
from segue.formats.retell.fields import read_field
from segue.formats.retell.settings import model_of
from segue.formats.retell.tools import Tools, transfer
from segue.formats.translation import Native

MAX_NODES = 256
CHOOSE = "Take the route that fits, without speaking."
_TALKING = ("conversation", "subagent")
_EDITORS_GOODBYE = "Politely end the call"
_DUE = "userdata.node_due"
"""Names the stage whose tool or fields are still to come. Until then its routes are closed."""
_CAME_FROM = "userdata.node_before"


@dataclass(eq=False)
class Node:
    part: Part
    stage: str
    stages: dict[str, str]
    """The stage of each node that its edges can name."""
    parent: "Node | None"
    """The component node that it was unfolded from."""
    inner_start: str | None = None

    @property
    def kind(self) -> str:
        return self.part.text("type") or "conversation"


class Flow:
    def __init__(self, builder: Builder, flow: Part) -> None:
        self._builder, self._flow = builder, flow
        self._components = flow.parts("components")
        owners = [flow, *self._components]
        self._tools = Tools(builder, owners)
        self._defined = [tool for owner in owners for tool in owner.parts("tools")]
        self._nodes: list[Node] = []
        self._waits = self._goes_back = False

    def read(self) -> None:
        builder, flow = self._builder, self._flow
        builder.agent["instructions"] = builder.text(flow, "global_prompt")
        builder.origins["instructions",] = (*flow.place, "global_prompt")
        if self._add_nodes(flow, None) is None:
            return
        first = self._nodes[0]
        speaker = [flow.text("start_speaker"), first.part.text("start_speaker")]
        self._waits = (speaker[0] or speaker[1]) == "user"
        self._goes_back = any(
            node.part.part("global_node_setting").parts("go_back_conditions")
            for node in self._nodes
        )
        for node in self._nodes:
            self._read_node(node)
        for node in self._nodes:
            self._read_global(node)
        opening = builder.stages[first.stage]
        speaks = opening.get("greeting") or unconditional(
            first.part, "skip_response_edge", first.stages
        )
        if not (self._waits or speaks) and first.kind not in ("end", "transfer_call"):
            builder.agent["greeting"] = OPEN
            if first.kind not in (*_TALKING, "branch", "component"):
                first.part.warn(
                    "is the first node, so it runs after a greeting and the caller's answer"
                )
        used = set(builder.origins.values())
        self._tools.offer(None, (t for t in self._defined if t.place not in used and not t.dropped))
        for component in self._components:
            if "nodes" not in component.read:
                component.drop("no node uses it")

    def _add_nodes(self, owner: Part, parent: Node | None) -> str | None:
        """Make the stages of a flow or a component, and give the first one."""
        start, parts = owner.text("start_node_id"), owner.parts("nodes")
        parts.sort(key=lambda part: part.text("id") != start)
        if not parts:
            owner.error("should list at least one node", "nodes")
        elif start and parts[0].text("id") != start:
            owner.error(f"there is no node '{start}'", "start_node_id")
        elif len(self._nodes) + len(parts) > MAX_NODES:
            owner.error(f"has more than the limit of {MAX_NODES} nodes, with components", "nodes")
        else:
            stages: dict[str, str] = {}
            nodes = []
            for part in parts:
                stage = self._builder.add_stage(part, part.text("name"), part.text("id"))
                if stages.setdefault(part.text("id"), stage) != stage:
                    part.error("another node has the same id", "id")
                nodes.append(Node(part, stage, stages, parent))
            self._nodes += nodes
            for node in nodes:
                if node.kind == "component" and (component := self._component(node)):
                    node.inner_start = self._add_nodes(component, node)
            return nodes[0].stage
        return None

    def _component(self, node: Node) -> Part | None:
        wanted = node.part.text("component_id")
        node.part.skip("component_type")
        keys = ("conversation_flow_component_id", "id", "name")
        outer = node.parent
        while outer and outer.part is not node.part:
            outer = outer.parent
        named = (each for each in self._components if wanted in [each.text(key) for key in keys])
        return None if outer else next(named, None)

    def _read_node(self, node: Node) -> None:
        builder, part = self._builder, node.part
        part.skip("start_speaker")
        if part.has("model_choice") and builder.agent.get("pipeline") != "realtime":
            builder.stages[node.stage]["model"] = model_of(part)
        match node.kind:
            case "conversation" | "subagent":
                self._conversation(node)
            case "press_digit":
                self._conversation(node)
                tool = {"description": phone.PRESS_KEYS} | phone.key_presses()
                builder.add_tool(node.stage, part, "press_digit", tool)
            case "function" | "mcp":
                self._function(node)
            case "extract_dynamic_variables":
                self._extraction(node)
            case "branch" | "logic_split":
                self._branch(node.stage, self._edges(node))
            case "component" if node.inner_start:
                builder.add_steps(node.stage, "on_enter", [{"handoff": node.inner_start}])
            case "end" if node.parent:
                builder.add_steps(node.stage, "on_enter", self._last_words(part))
                self._branch(node.stage, self._edges(node.parent))
            case "end":
                builder.add_steps(
                    node.stage, "on_enter", [*self._last_words(part), {"end_call": True}]
                )
            case "transfer_call":
                self._transfer(node)
            case "component":
                self._pass_through(node, "its component is not in the file, or holds itself")
            case kind:
                self._pass_through(node, f"Segue has no '{kind}' node")

    def _edges(self, node: Node) -> Edges:
        return read_edges(self._builder, node.part, node.stages)

    def _instruction(self, part: Part) -> tuple[str, bool]:
        """Its words, and whether they are said as they stand."""
        if isinstance(part.data.get("instruction"), str):
            return self._builder.text(part, "instruction"), False
        instruction = part.part("instruction")
        return self._builder.text(instruction, "text"), instruction.text("type") == "static_text"

    def _last_words(self, part: Part) -> list[Native]:
        (words, fixed), speaks = self._instruction(part), part.flag("speak_during_execution")
        if not words or speaks is False or (speaks is None and words == _EDITORS_GOODBYE):
            return []
        return [{"say" if fixed else "generate_reply": words}]

    def _conversation(self, node: Node) -> None:
        builder, part, stage = self._builder, node.part, self._builder.stages[node.stage]
        words, fixed = self._instruction(part)
        if onward := unconditional(part, "skip_response_edge", node.stages):
            stage["instructions"] = "" if fixed else words
            line: Native = {"say": words} if fixed else {"generate_reply": True}
            steps = [line] if words else []
            builder.add_steps(node.stage, "on_enter", [*steps, {"handoff": onward.to}])
            for edge in part.parts("edges"):
                edge.drop("the node moves on without waiting for an answer")
            return
        if not (fixed and words):
            stage["instructions"] = words
        elif self._waits and node is self._nodes[0]:
            stage["instructions"] = f"Begin with exactly these words: {words}"
        else:
            stage["greeting"] = words
        self._tools.offer(node.stage, [*self._named_tools(part), *part.parts("tools")])
        if self._goes_back and not part.part("global_node_setting"):
            builder.add_steps(node.stage, "on_enter", [{"set_variable": {_CAME_FROM: node.stage}}])
        edges = self._edges(node)
        if builder.agent.get("pipeline") == "realtime":
            edges.add_routes(builder, node.stage, every=True)
        else:
            builder.add_steps(node.stage, "on_user_turn_completed", edges.rules())
            edges.add_routes(builder, node.stage)

    def _named_tools(self, part: Part) -> list[Part]:
        found = (self._tool(part, "tool_ids", wanted) for wanted in part.texts("tool_ids"))
        return list(filter(None, found))

    def _tool(self, part: Part, key: str, wanted: str) -> Part | None:
        for name in ("tool_id", "name"):
            for tool in self._defined:
                if tool.data.get(name) == wanted:
                    return tool
        part.warn(f"the tool '{wanted}' {LOST}: the file does not define it", key)
        return None

    def _function(self, node: Node) -> None:
        part = node.part
        source, tool, name = part, None, part.text("mcp_tool_name")
        if node.kind == "mcp":
            tool = self._tools.mcp(part, name)
        elif defined := self._tool(part, "tool_id", part.text("tool_id")):
            source, tool, name = defined, self._tools.read(defined), self._tools.name(defined)
        if tool is None:
            self._pass_through(node, "its tool was lost")
        else:
            self._call_tool(node, self._edges(node), source, name, tool)

    def _call_tool(self, node: Node, edges: Edges, source: Part, name: str, tool: Native) -> None:
        """Make the stage call the tool once, and then follow its edges."""
        builder, part, stage = self._builder, node.part, self._builder.stages[node.stage]
        if part.flag("wait_for_result") is False:
            part.warn(f"{LOST}: the call waits for the tool", "wait_for_result")
        words, fixed = self._instruction(part)
        tool.pop("silent", None)  # The model has to go on, to choose a route.
        if part.flag("speak_during_execution"):
            tool |= {"interim_after_ms": 0} | ({"interim": words} if fixed else {})
        steps, ruled = tool.pop("steps", []), False
        if steps and steps[-1].keys() & {"end_call", "transfer"}:
            tool["steps"] = steps
        elif steps:
            ruled = True
            # Retell follows the edges whether or not the request succeeds.
            steps = [each | {"on_error": "continue"} if "http" in each else each for each in steps]
            if not edges.settled:
                # Or the stage would force the tool again on the caller's next turn.
                tool["requires"] = f'{_DUE} == "{node.stage}"'
                steps.insert(0, {"set_variable": {_DUE: ""}})
                builder.add_steps(node.stage, "on_enter", [{"set_variable": {_DUE: node.stage}}])
            tool |= requests.running(steps + edges.rules())
        name = builder.add_tool(node.stage, source, name, tool)
        task = f"Call {name} once." + ("" if ruled and edges.settled else f" Then: {CHOOSE}")
        stage["instructions"] = "\n".join(
            filter(None, (task, self._given(part), "" if fixed else words))
        )
        if ruled:
            # A choice is not forced straight after a tool's result, which a handoff is.
            builder.add_steps(node.stage, "on_enter", [{"add_message": f"Call {name} now."}])
            stage["tool_choice"] = name
        edges.add_routes(
            builder, node.stage, every=not ruled, requires=f"not {_DUE}" if ruled else None
        )

    def _given(self, part: Part) -> str:
        mapping, template = part.mapping("parameter_mapping"), self._builder.variables.template
        return "\n".join(
            template(f"For {name}, give: {as_text(value)}", part, "parameter_mapping")
            for name, value in mapping.items()
        )

    def _extraction(self, node: Node) -> None:
        builder, part, variables = self._builder, node.part, self._builder.variables
        edges, fields, copies = self._edges(node), {}, []
        if len(edges.prose) == 1 and not edges.fallback:
            edges.fallback = edges.prose.pop()  # The node cannot speak, so it has no other way on.
        if any(map(self._needs_the_model, part.parts("variables"))):
            tool = {"description": "Note these values from the conversation so far."}
            tool |= self._tools.extraction(part) or {}
            self._call_tool(node, edges, part, f"note_{node.stage}", tool)
            return
        for variable in part.parts("variables"):
            name = identifier(variable.text("name"))
            variables.found.collected.add(name)
            needed = variable.flag("required") or name in variables.known.used
            fields[name] = read_field(variable) | {"required": needed}
            if name in variables.defaults or name in variables.known.saved:
                value = f"{{{{collected.{name}}}}}"
                copy = {"set_variable": {variables.saved(name): value}}
                copies.append({"if": {"left": value, "op": "exists"}, "then": [copy]})
        if not fields:
            self._branch(node.stage, edges)
            return
        if any(each["required"] for each in fields.values()):
            part.warn(
                "a value that the flow uses is asked for, unless the last turn gave it", "variables"
            )
        builder.stages[node.stage]["collect"] = fields
        if edges.prose:
            builder.stages[node.stage]["instructions"] = f"Once the values are in: {CHOOSE}"
            builder.add_steps(node.stage, "on_enter", [{"set_variable": {_DUE: node.stage}}])
            copies.append({"set_variable": {_DUE: ""}})
        for hook in ("on_collected", "on_collect_failed"):
            builder.add_steps(node.stage, hook, copies + edges.rules())
        edges.add_routes(builder, node.stage, requires=f"not {_DUE}")

    def _needs_the_model(self, variable: Part) -> bool:
        """A text field holds the caller's own words, which an equation would seldom match."""
        name = identifier(variable.text("name"))
        compared = name in self._builder.variables.known.compared
        return not name.isascii() or (compared and read_field(variable)["type"] == "text")

    def _branch(self, stage: str, edges: Edges) -> None:
        builder = self._builder
        builder.add_steps(stage, "on_enter", edges.rules())
        edges.add_routes(builder, stage)
        if edges.prose:
            builder.stages[stage]["instructions"] = CHOOSE
        if edges.prose and edges.fallback:
            builder.add_steps(stage, "on_enter", [{"add_message": "Choose a route now."}])
            builder.stages[stage]["tool_choice"] = "required"

    def _transfer(self, node: Node) -> None:
        builder, part = self._builder, node.part
        failed, words = unconditional(part, "edge", node.stages), self._last_words(part)
        builder.stages[node.stage]["instructions"] = "You are transferring the caller."
        if step := transfer(builder, part):
            if failed and builder.agent.get("pipeline") != "realtime":
                # In case the model has not taken the route by the time the caller speaks.
                builder.add_steps(node.stage, "on_user_turn_completed", [{"handoff": failed.to}])
            builder.add_steps(node.stage, "on_enter", [*words, step])
            if failed:
                builder.add_route(
                    node.stage, failed.part, {"to": failed.to, "when": "The transfer failed."}
                )
        elif failed:
            builder.add_steps(node.stage, "on_enter", [{"handoff": failed.to}])

    def _pass_through(self, node: Node, why: str) -> None:
        """A lost node stays as a stage, to be filled in, and acts as if its work had failed."""
        part, edges = node.part, self._edges(node)
        part.drop(f"{why}; its stage only leads on")
        for key in ("failed_edge", "edge", "success_edge"):
            edges.fallback = edges.fallback or unconditional(part, key, node.stages)
        self._builder.stages[node.stage]["description"] = f"Not imported: {why}."
        note = "The action that was due here is not available, and was not done."
        self._builder.add_steps(node.stage, "on_enter", [{"add_message": note}])
        self._branch(node.stage, edges)

    def _read_global(self, node: Node) -> None:
        builder, setting = self._builder, node.part.part("global_node_setting")
        if not setting:
            return
        if PLACEHOLDER.fullmatch(when := builder.text(setting, "condition")):
            setting.drop("it has no condition")
            return
        routes = builder.agent.setdefault("routes", [])
        # A stage's own route of the same name would hide this one.
        own = (route["to"] for stage in builder.stages.values() for route in stage["routes"])
        name = f"{node.stage}_anytime" if node.stage in own else None
        examples = list(last_turns(setting.parts("positive_finetune_examples")))
        builder.origins["routes", len(routes)] = setting.place
        routes.append(filled({"to": node.stage, "name": name, "when": when, "examples": examples}))
        if conditions := setting.parts("go_back_conditions"):
            self._go_back(node, conditions)

    def _go_back(self, node: Node, conditions: list[Part]) -> None:
        steps = [
            {"if": f'{_CAME_FROM} == "{each.stage}"', "then": [{"handoff": each.stage}]}
            for each in self._nodes
            if each.kind in _TALKING and not each.part.part("global_node_setting")
        ]
        reasons = []
        for each in conditions:
            condition = each.part("transition_condition")
            if condition.text("type") == "equation" or not 0 < 2 * len(steps) <= MAX_STEPS:
                each.drop(
                    "only a prose condition goes back, in a flow of up to 100 conversation nodes"
                )
            else:
                reasons.append(condition.text("prompt"))
        if reasons:
            description = f"Return to the earlier conversation when: {' Or: '.join(reasons)}"
            tool = {"description": description, "steps": steps}
            self._builder.add_tool(node.stage, conditions[0], "go_back", tool)
