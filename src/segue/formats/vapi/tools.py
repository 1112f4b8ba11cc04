"""Vapi's tools. A function sends the `tool-calls` message that Vapi would."""

from collections.abc import Mapping

from segue.agent.templates import as_text, escape, paths
from segue.formats.exports import phone, requests
from segue.formats.exports.builder import Builder, filled, within
from segue.formats.exports.part import LOST, Part
from segue.formats.exports.variables import TOKEN
from segue.formats.translation import Native
from segue.formats.vapi.assistant import Layers

END_CALL = "End the call, once the conversation is over."
TRANSFER = "Transfer the caller."
_KEPT_LINES = ("request-start", "request-response-delayed", "request-complete", "request-failed")


def name_of(tool: Part) -> str:
    return tool.part("function").text("name") or tool.text("name")


def lines(builder: Builder, tool: Part) -> Native:
    """What the tool says at each moment, with a text for each language if it has them."""
    found: Native = {}
    for message in tool.parts("messages"):
        kind = message.text("type")
        if message.raw("conditions") or message.text("role") == "system":
            message.drop("only a fixed line with no conditions is kept")
        elif kind in found or kind not in _KEPT_LINES:
            message.drop("a tool has one line for each moment")
        else:
            contents = message.parts("contents")
            texts = {each.text("language"): builder.text(each, "text") for each in contents}
            for each in contents:
                each.skip("type")
            plain = builder.text(message, "content")
            found[kind] = filled(texts) or plain
    return filled(found)


class Tools:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def offer(self, stage: str, part: Part, assistant: Layers) -> None:
        builder, kind = self._builder, part.text("type") or "function"
        # Early assistants list bare functions, with no tool around them.
        function = part.part("function") or part
        name, description = name_of(part) or kind, function.text("description")
        description = part.text("description") or description
        tool: Native | None
        match kind:
            case "function":
                tool = self._function(part, function, assistant)
            case "apiRequest":
                name = part.text("name") or name
                tool = self._request(part)
            case "endCall":
                words = lines(builder, part).get("request-start")
                tool, description = self._end_call(assistant, words), description or END_CALL
            case "transferCall":
                self._transfers(stage, part, name, description)
                return
            case "dtmf":
                tool, description = phone.key_presses(), description or phone.PRESS_KEYS
            case "mcp":
                tool = self._mcp(part)
            case _:
                part.drop(f"Segue has no '{kind}' tool")
                return
        if tool is not None:
            builder.add_tool(stage, part, name, {"description": description} | tool)

    def offer_built_in(self, stage: str, assistant: Layers) -> None:
        """The tools that older assistants turn on with a setting."""
        builder = self._builder
        listed = [
            builder.tools[key].get("steps", [{}])[-1] for key in builder.stages[stage]["tools"]
        ]
        if assistant.flag(key := "endCallFunctionEnabled") and {"end_call": True} not in listed:
            tool = {"description": END_CALL} | self._end_call(assistant, None)
            builder.add_tool(stage, assistant.having(key), "endCall", tool)
        if assistant.flag(key := "dialKeypadFunctionEnabled"):
            tool = {"description": phone.PRESS_KEYS} | phone.key_presses()
            builder.add_tool(stage, assistant.having(key), "dtmf", tool)
        owner = assistant.having(key := "forwardingPhoneNumber")
        if owner.text(key) and (number := phone.phone_number(builder, owner, key)):
            tool = {"description": TRANSFER, "steps": [{"transfer": number}]}
            builder.add_tool(stage, owner, "transferCall", tool)

    def _end_call(self, assistant: Layers, words: str | None) -> Native:
        last = assistant.template(self._builder, "endCallMessage")
        return {"steps": [*({"say": each} for each in (words, last) if each), {"end_call": True}]}

    def _transfers(self, stage: str, part: Part, name: str, description: str) -> None:
        """With several numbers, the model chooses by a `destination` argument, as on Vapi."""
        builder, start = self._builder, lines(self._builder, part).get("request-start")
        steps: dict[str, list[Native]] = {}
        uses = []
        for each in part.parts("destinations"):
            if each.text("type") == "assistant":
                continue
            if number := phone.phone_number(builder, each, "number"):
                words, label = builder.text(each, "message") or start, number.strip("{}")
                step = {"transfer": {"to": number} | self._plan(each.part("transferPlan"))}
                steps[label] = [*([{"say": words}] if words else []), step]
                uses.append(f"{label}: {each.text('description')}".strip(": "))
        if not steps:
            part.drop("it has no number to transfer to")
            return
        tool: Native = {"description": "\n".join([description or TRANSFER, *uses])}
        if len(steps) == 1:
            tool["steps"] = next(iter(steps.values()))
        else:
            properties = {"destination": {"type": "string", "enum": list(steps)}}
            tool["parameters"] = {
                "type": "object",
                "properties": properties,
                "required": ["destination"],
            }
            tool["steps"] = [
                {"if": f'args.destination == "{n}"', "then": s} for n, s in steps.items()
            ]
        builder.add_tool(stage, part, name, tool)

    def _plan(self, plan: Part) -> Native:
        if not (mode := plan.text("mode")).startswith("warm-"):
            return {}
        fixed = isinstance(plan.data.get("message"), str) and not mode.endswith("summary")
        if not (brief := self._builder.text(plan, "message") if fixed else ""):
            plan.warn("the transfer is warm, but only a fixed message becomes its `brief`", "mode")
        return phone.warm(brief)

    def _server(self, *owners: Part, mcp: bool = False) -> Native | None:
        """The address of the first that has one."""
        builder = self._builder
        for owner in owners:
            server = owner.part("server") if owner.data.get("server") else None
            holder, key = (server, "url") if server and server.text("url") else (owner, "serverUrl")
            if not holder.data.get(key):
                continue
            owner.skip("serverUrl")
            headers = requests.values(builder, holder, "headers")
            for part, name in ((holder, "secret"), (owner, "serverUrlSecret")):
                if secret := part.text(name):
                    headers["X-Vapi-Secret"] = requests.value(
                        builder, "vapi_secret", secret, part, name
                    )
            if owner.data.get("isServerUrlSecretSet") and not headers:
                owner.warn(
                    f"the secret {LOST}; add an X-Vapi-Secret header", "isServerUrlSecretSet"
                )
            url, seconds = (
                requests.address(builder, holder, key, mcp=mcp),
                requests.timeout(holder, "timeoutSeconds"),
            )
            return filled({"url": url, "headers": headers, "timeout_s": seconds})
        return None

    def _arguments(self, part: Part, owner: Part, key: str) -> requests.Arguments:
        arguments = requests.arguments(self._builder, owner, key)
        for each in (
            part.parts("parameters") if isinstance(part.data.get("parameters"), list) else ()
        ):
            name = each.text("key")
            arguments.values[name] = requests.value(
                self._builder, name, each.raw("value"), each, "value"
            )
            arguments.optional = [other for other in arguments.optional if other != name]
        return arguments

    def _function(self, part: Part, function: Part, assistant: Layers) -> Native:
        arguments = self._arguments(part, function, "parameters")
        if (http := self._server(part, *assistant.parts)) is None:
            part.warn(
                "has no server in the file, so the connected client must run it; or add `http`"
            )
            return {"parameters": arguments.schema}
        (steps, args), name = arguments.whole(part), escape(name_of(part))
        # Vapi's guide has the name and arguments in the call itself, and its SDK under `function`.
        named = {"name": name, "arguments": args}
        call = {"id": "{{request.id}}", "type": "function", **named, "function": named}
        customer = {"number": "{{system_vars.human_phone_number}}"}
        message = {
            "type": "tool-calls",
            "toolCalls": [call],
            "toolCallList": [call],
            "toolWithToolCallList": [{"type": "function", "name": name, "toolCall": call}],
            "call": {"id": "{{request.call_id}}", "customer": customer},
            "customer": customer,
        }
        http |= {"body": {"message": message}, "save": self._saved(part, "results[0].result.")}
        return {"parameters": arguments.schema} | self._spoken(part, steps, http)

    def _request(self, part: Part) -> Native:
        builder, arguments = self._builder, self._arguments(part, part, "body")
        method = part.text("method").upper() or "POST"
        headers = requests.arguments(builder, part, "headers")
        if headers.schema:
            part.warn(f"a header with no fixed value {LOST}", "headers")
        url = requests.address(builder, part, "url")
        for name in arguments.values:  # The address may name an argument.
            for root in ("vars", "userdata"):
                url = url.replace(f"{{{{{root}.{name}}}}}", as_text(arguments.values[name]))
        fixed = {n: as_text(v) for n, v in headers.values.items() if "{{args." not in as_text(v)}
        if not part.part("headers").has("properties"):
            fixed = {
                n: v for n, v in requests.values(builder, part, "headers").items() if n != "type"
            }
        http: Native = {
            "url": url,
            "method": method,
            "headers": fixed,
            "save": self._saved(part, ""),
        }
        http["timeout_s"] = requests.timeout(part, "timeoutSeconds")
        steps: list[Native] = []
        if method == "GET":
            http["query"] = arguments.values
        else:
            steps, http["body"] = arguments.whole(part)
        return {"parameters": arguments.schema} | self._spoken(part, steps, http)

    def _mcp(self, part: Part) -> Native | None:
        server = self._server(part, mcp=True)
        texts = [server["url"], *server.get("headers", {}).values()] if server else []
        if server and all(path.startswith("secrets.") for text in texts for path in paths(text)):
            return {"mcp": server}
        part.drop("an MCP server needs an address, which can hold only secrets, not variables")
        return None

    def _saved(self, part: Part, start: str) -> dict[str, str]:
        plan, variables = part.part("variableExtractionPlan"), self._builder.variables
        properties = plan.mapping("schema").get("properties")
        found = (
            {str(name): str(name) for name in properties} if isinstance(properties, Mapping) else {}
        )
        for alias in plan.parts("aliases"):
            token = TOKEN.fullmatch(alias.text("value"))
            if token and "|" not in token[1]:
                found[alias.text("key")] = requests.result_path(token[1].strip())
            else:
                alias.drop("only a path into the answer can be saved")
        return {variables.saved(name, by_server=True): start + path for name, path in found.items()}

    def _spoken(self, part: Part, before: list[Native], http: Native) -> Native:
        """The request among the tool's lines. One about the result replaces the model's reply."""
        said, tool = lines(self._builder, part), {}
        request: Native = {
            "http": {k: v for k, v in http.items() if k == "body" or v not in (None, {})}
        }
        start, done, failed = (
            said.get(f"request-{each}") for each in ("start", "complete", "failed")
        )
        steps = [*([{"say": start}] if start else []), *before, request]
        success: list[Native] = [{"say": done}] if done else []
        for message in part.parts("messages"):
            kind = message.text("type")
            if kind == "request-response-delayed" and (ms := message.number("timingMilliseconds")):
                tool["interim_after_ms"] = int(within(ms, 0, 60_000, message, "timingMilliseconds"))
            elif kind == "request-complete" and message.flag("endCallAfterSpokenEnabled"):
                success += [] if message.dropped else [{"end_call": True}]
        if failed:
            request["on_error"] = "continue"
            steps.append(
                filled({"if": "tooldata.error", "then": [{"say": failed}], "else": success})
            )
        else:
            steps += success
        own = {"interim": said.get("request-response-delayed"), "silent": bool(done) or None}
        return tool | own | requests.running(steps)
