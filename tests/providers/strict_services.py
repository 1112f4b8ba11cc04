"""Stand-ins that refuse what each chat service refuses, in its own words.

The rules and error texts come from the vendors' documents and from public bug reports. Mistral's
message rules are its own validator. Each stand-in calls the tool that `use NAME` asks for.
"""

import json
import re
from itertools import count, pairwise

from mistral_common.exceptions import MistralCommonException
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import ValidationMode, get_validator
from mistral_common.tokens.tokenizers.base import TokenizerVersion

from tests.providers.fake_service import DONE, Answer, delta, usage

ANSWER = "Here you are."
THOUGHT = "PRIVATE reasoning."
_ids = count()


class Refused(Exception):
    pass


def refuse_if(condition, message):
    if condition:
        raise Refused(message)


def current_turn(messages):
    users = [index for index, message in enumerate(messages) if message["role"] == "user"]
    return messages[users[-1] if users else 0 :]


class Service:
    """Set it as a fake service's default chat answer."""

    thinking_tokens = 0

    def __init__(self):
        self.accepted, self.refusals, self.signatures = [], [], set()

    def __call__(self, request):
        body = request.body
        try:
            self.check(body)
        except Refused as refusal:
            self.refusals.append(refusal.args[0])
            status, error = self.error(refusal.args[0])
            return Answer([json.dumps(error).encode()], status, "application/json")
        self.accepted.append(body)
        limit = body.get("max_tokens") or body.get("max_completion_tokens")
        if limit and limit <= self.thinking_tokens and body.get("reasoning_effort") != "none":
            self.refusals.append("no room")
            return Answer([*self.reasoning(), delta("length"), usage(), DONE])
        if call := self.wanted_call(body):
            parts = [*self.call(call), delta("tool_calls")]
        else:
            parts = [*self.words(), delta("stop")]
        return Answer([*self.reasoning(), *parts, usage(), DONE])

    def wanted_call(self, body):
        last, *_ = turn = current_turn(body["messages"])
        asked = re.search(r"use (\w+)$", last["content"]) if len(turn) == 1 else None
        for tool in body.get("tools", ()):
            if asked and (name := tool["function"]["name"]).endswith(asked[1]):
                given = {"summary": "A bill."} if "summary" in str(tool) else {"tags": None}
                function = {"name": name, "arguments": json.dumps(given)}
                return {"index": 0, "id": self.new_id(), "type": "function", "function": function}
        return None

    def sign(self):
        self.signatures.add(signature := f"PRIVATE-signature-{next(_ids)}")
        return signature

    def new_id(self):
        return f"call_{next(_ids):024}"

    def error(self, message):
        return 400, {"error": {"message": message, "type": "invalid_request_error"}}

    def check(self, body):
        raise NotImplementedError

    def reasoning(self):
        return []

    def words(self):
        return [delta(content=ANSWER)]

    def call(self, call):
        return [delta(tool_calls=[call])]


class OpenAI(Service):
    thinking_tokens = 500

    def check(self, body):
        effort = body.get("reasoning_effort", "medium")
        refuse_if(
            "max_tokens" in body,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
        refuse_if(
            effort not in ("none", "low", "medium", "high", "xhigh"),
            f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model. "
            "Supported values are: 'none', 'low', 'medium', 'high', and 'xhigh'.",
        )
        refuse_if(
            effort != "none" and body.get("temperature", 1) != 1,
            f"Unsupported value: 'temperature' does not support {body.get('temperature')} with "
            "this model. Only the default (1) value is supported.",
        )
        refuse_if(
            effort != "none" and "tools" in body,
            f"Function tools with reasoning_effort are not supported for {body['model']} in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set "
            "reasoning_effort to 'none'.",
        )
        for function in (tool["function"] for tool in body.get("tools", ())):
            for key, schema in function["parameters"]["properties"].items():
                refuse_if(
                    schema.get("type") == "array" and "items" not in schema,
                    f"Invalid schema for function '{function['name']}': "
                    f"In context=('properties', '{key}'), array schema missing items.",
                )


class Gemini(Service):
    thinking_tokens = 500

    def error(self, message):
        return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]

    def check(self, body):
        messages = body["messages"]
        turns = [message for message in messages if message["role"] != "system"]
        assert len(messages) - len(turns) <= 1, "The last would replace the instructions."
        refuse_if(not turns, "* GenerateContentRequest.contents: contents is not specified")
        for before, message in pairwise([{"role": "assistant"}, *turns]):
            refuse_if(
                "tool_calls" in message and before["role"] == "assistant",
                "Please ensure that function call turn comes immediately after a user turn "
                "or after a function response turn.",
            )
        for first in (m["tool_calls"][0] for m in current_turn(turns) if "tool_calls" in m):
            signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
            refuse_if(
                not signature,
                "Function call is missing a thought_signature in functionCall parts. This is "
                "required for tools to work correctly, and missing thought_signature may lead to "
                "degraded model performance.",
            )
            known = {*self.signatures, "skip_thought_signature_validator"}
            refuse_if(signature not in known, "Corrupted thought signature.")

    def call(self, call):
        del call["index"]
        signed = call | {"extra_content": {"google": {"thought_signature": self.sign()}}}
        return [delta(tool_calls=[signed])]


class Claude(Service):
    """Anthropic's own compatible endpoint, which moves every system message to the start."""

    def check(self, body):
        turns = [message for message in body["messages"] if message["role"] != "system"]
        refuse_if("temperature" in body, "`temperature` is deprecated for this model.")
        refuse_if(not turns, "messages: at least one message is required")
        refuse_if(
            turns[-1]["role"] == "assistant",
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message.",
        )
        refuse_if(
            body.get("tool_choice", "auto") not in ("auto", "none"),
            'tool_choice: type "tool" and "any" are not supported for this model.',
        )


class ClaudeOnOpenRouter(Claude):
    def error(self, message):
        raw = json.dumps({"type": "error", "error": {"message": message}})
        return 400, {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}

    def check(self, body):
        super().check(body)
        for message in (m for m in current_turn(body["messages"]) if "tool_calls" in m):
            blocks = message.get("reasoning_details", ())
            refuse_if(
                not blocks and "reasoning_effort" in body,
                "messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found "
                "`tool_use`. When `thinking` is enabled, a final `assistant` message must start "
                "with a thinking block.",
            )
            refuse_if(
                any(
                    block.get("text") != THOUGHT or block.get("signature") not in self.signatures
                    for block in blocks
                ),
                "messages.1.content.0: Invalid `signature` in `thinking` block",
            )

    def reasoning(self):
        block = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        pieces = ({"text": THOUGHT[:9]}, {"text": THOUGHT[9:]}, {"signature": self.sign()})
        return [delta(reasoning=p.get("text"), reasoning_details=[block | p]) for p in pieces]


class Mistral(Service):
    version = TokenizerVersion.v13

    def error(self, message):
        return 400 if isinstance(message, str) else 422, {"object": "error", "message": message}

    def check(self, body):
        extra = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
        unknown = body.keys() & {"stream_options", "max_completion_tokens", "prompt_cache_key"}
        details = [extra | {"loc": ["body", key], "input": body[key]} for key in unknown]
        refuse_if(details, {"detail": details})
        refuse_if("reasoning_effort" in body, "reasoning_effort is not enabled for this model")
        request = ChatCompletionRequest.from_openai(
            body["messages"], body.get("tools"), model=body["model"]
        )
        try:
            get_validator(self.version, ValidationMode.serving).validate_request(request)
        except MistralCommonException as error:
            raise Refused(str(error)) from None

    def new_id(self):
        return f"{next(_ids):09}"

    def reasoning(self):
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}
        return [delta(content=[thinking])]

    def words(self):
        return [delta(content=[{"type": "text", "text": ANSWER}])]


class OlderMistral(Mistral):
    version = TokenizerVersion.v3


class DeepSeek(Service):
    thinking_tokens = 500

    def check(self, body):
        refuse_if(
            body.get("tool_choice", "auto") not in ("auto", "none"),
            "Thinking mode does not support this tool_choice",
        )
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        refuse_if(
            "tools" in body and not all(turn.get("reasoning_content") for turn in turns),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )

    def reasoning(self):
        return [delta(reasoning_content=THOUGHT[:9]), delta(reasoning_content=THOUGHT[9:])]


class QwenOnVllm(Service):
    """Started without a reasoning parser, and with the wrong tool call parser."""

    thinking_tokens = 500

    def check(self, body):
        roles = [message["role"] for message in body["messages"]]
        refuse_if("system" in roles[1:], "System message must be at the beginning.")
        refuse_if("user" not in roles, "No user query found in messages.")

    def reasoning(self):
        return [delta(content=piece) for piece in ("<th", "ink>\n", THOUGHT, "</", "think>\n\n")]

    def call(self, call):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        tags = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in arguments.items())
        text = f"<tool_call>\n<function={name}>\n{tags}</function>\n</tool_call>"
        return [delta(content=text[at : at + 7]) for at in range(0, len(text), 7)]


SERVICES = (OpenAI, Gemini, Claude, ClaudeOnOpenRouter, Mistral, OlderMistral, DeepSeek, QwenOnVllm)
