"""Retell's tools. A custom one sends the request that Retell would."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from segue.agent.templates import escape, paths
from segue.formats.exports import phone, requests
from segue.formats.exports.builder import Builder, filled, within
from segue.formats.exports.part import LOST, Part
from segue.formats.exports.variables import identifier
from segue.formats.retell import calendar
from segue.formats.translation import Native

_TYPES = {"enum": "string", "number": "number", "boolean": "boolean"}


class Tools:
    def __init__(self, builder: Builder, owners: Sequence[Part]) -> None:
        """`owners` are the flow and its components, or the LLM."""
        self._builder = builder
        self._servers = [server for owner in owners for server in owner.parts("mcps")]

    def offer(self, stage: str | None, tools: Iterable[Part]) -> None:
        for part in tools:
            if tool := self.read(part):
                if steps := tool.pop("steps", None):
                    tool |= requests.running(steps)
                self._builder.add_tool(stage, part, self.name(part), tool)

    @staticmethod
    def name(part: Part) -> str:
        return part.text("name") or part.text("type")

    def read(self, part: Part) -> Native | None:
        """The native tool, in its long form. None if it is lost."""
        builder, kind = self._builder, part.text("type") or "custom"
        tool: Native | None
        match kind:
            case "custom":
                tool = self._custom(part)
            case "end_call":
                tool = {"steps": [*self._last_words(part), {"end_call": True}]}
            case "transfer_call":
                step = transfer(builder, part)
                tool = {"steps": [*self._last_words(part), step]} if step else None
            case "press_digit":
                tool = phone.key_presses()
            case "extract_dynamic_variable":
                tool = self.extraction(part)
            case "mcp":
                part.skip("input_schema")
                tool = self.mcp(part, part.text("name"))
                tool = tool and tool | self._while_running(part)
            case "check_availability_cal" | "book_appointment_cal":
                tool = calendar.tool(builder, part)
            case _:
                part.drop(f"Segue has no '{kind}' tool")
                return None
        part.dropped = tool is None
        return tool and {"description": part.text("description"), **tool}

    def mcp(self, part: Part, name: str) -> Native | None:
        wanted = part.text("mcp_id")
        named = [each for each in self._servers if wanted in (each.text("id"), each.text("name"))]
        if not named and len(self._servers) != 1:
            part.warn(f"the tool {LOST}: the file has no MCP server '{wanted}'", "mcp_id")
            return None
        server, builder = (named or self._servers)[0], self._builder
        url = requests.address(builder, server, "url", mcp=True)
        for key, each in requests.values(builder, server, "query_params").items():
            url += f"{'&' if '?' in url else '?'}{quote(key)}={quote(each, safe='{}')}"
        headers = requests.values(builder, server, "headers")
        if any(not p.startswith("secrets.") for t in (url, *headers.values()) for p in paths(t)):
            server.drop("an MCP server's address and headers can hold only secrets, not variables")
            return None
        own = {"url": url, "headers": headers, "tool": name, "save": self._saved(part)}
        return {"mcp": filled(own | {"timeout_s": requests.timeout(server, "timeout_ms", 1000)})}

    def _custom(self, part: Part) -> Native:
        builder = self._builder
        arguments = requests.arguments(builder, part, "parameters")
        tool = {"parameters": arguments.schema} | self._while_running(part)
        if not part.text("url"):
            part.warn("has no url, so the connected client must run it")
            return tool
        method, at_root = part.text("method").upper() or "POST", part.flag("args_at_root")
        http = filled(
            {
                "url": requests.address(builder, part, "url"),
                "method": method,
                "headers": requests.values(builder, part, "headers"),
                "query": requests.values(builder, part, "query_params"),
                "timeout_s": requests.timeout(part, "timeout_ms", 1000),
                "save": self._saved(part),
            }
        )
        steps: list[Native] = []
        if method in ("GET", "DELETE"):
            http["query"] = arguments.values | http.get("query", {})
        else:
            steps, args = arguments.whole(part)
            name = escape(self.name(part))
            http["body"] = args if at_root else {"name": name, "args": args, "call": self._call()}
        return tool | {"steps": [*steps, {"http": http}]}

    def _call(self) -> Native:
        given = self._builder.given()
        return {
            "call_id": "{{request.call_id}}",
            "direction": "{{system_vars.direction}}",
            "from_number": "{{system_vars.human_phone_number}}",
            "to_number": "{{system_vars.agent_phone_number}}",
            "retell_llm_dynamic_variables": {name: f"{{{{vars.{name}}}}}" for name in given},
        }

    def _saved(self, part: Part) -> dict[str, str]:
        return {
            self._builder.variables.saved(name, by_server=True): requests.result_path(str(path))
            for name, path in part.mapping("response_variables").items()
        }

    def _while_running(self, part: Part) -> Native:
        """Where Retell's model would word the line, the agent's holding line stands in."""
        tool: Native = {"silent": True} if part.flag("speak_after_execution") is False else {}
        key = "execution_message_description"
        fixed = part.text("execution_message_type") == "static_text"
        if not part.flag("speak_during_execution"):
            part.skip(key)
            return tool
        return tool | {
            "interim_after_ms": 0,
            "interim": self._builder.text(part, key) if fixed else None,
        }

    def _last_words(self, part: Part) -> list[Native]:
        words = self._builder.text(part, "execution_message_description")
        fixed = part.text("execution_message_type") == "static_text"
        if part.flag("speak_during_execution") is False or not words:
            return []
        return [{"say" if fixed else "generate_reply": words}]

    def extraction(self, part: Part) -> Native | None:
        properties = {
            identifier(each.text("name")): filled(
                {
                    "type": _TYPES.get(each.text("type"), "string"),
                    "description": each.text("description"),
                    "enum": each.texts("choices"),
                }
            )
            for each in part.parts("variables")
        }
        if not properties:
            part.drop("it has no variables")
            return None
        values = {name: f"{{{{args.{name}}}}}" for name in properties}
        steps = requests.Arguments(None, values, list(values)).saved(self._builder)
        return {"parameters": {"type": "object", "properties": properties}, "steps": steps}


def transfer(builder: Builder, part: Part) -> Native | None:
    """The step for a transfer node or tool. Early exports have the number in the tool itself."""
    destination, option = part.part("transfer_destination") or part, part.part("transfer_option")
    destination.skip("type")
    if (number := phone.phone_number(builder, destination, "number")) is None:
        option.dropped = True
        return None
    step: Native = {"to": number}
    if option.text("type") not in ("", "cold_transfer"):
        whisper = option.part("private_handoff_option")
        if whisper.text("type") == "prompt":
            whisper.drop("no model writes a brief; give the transfer a `brief`")
        step |= phone.warm(builder.text(whisper, "message"))
    if ring := option.number(key := "transfer_ring_duration_ms"):
        step["timeout_s"] = int(within(ring / 1000, 5, 120, option, key))
    return {"transfer": step}
