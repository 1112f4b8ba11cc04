"""What a squad's first assistant sets for the whole call."""

from segue.formats.exports import phone
from segue.formats.exports.analysis import SUCCEEDED, add_field
from segue.formats.exports.builder import Builder, filled
from segue.formats.exports.part import Part
from segue.formats.translation import Native
from segue.formats.vapi.assistant import Layers


def read_call_settings(builder: Builder, assistant: Layers) -> None:
    agent = builder.agent
    phone.read_max_duration(builder, assistant.having("maxDurationSeconds"), "maxDurationSeconds")
    if words := assistant.template(builder, "voicemailMessage"):
        agent["hooks"] = agent.get("hooks", {}) | {"on_voicemail": {"say": words}}
    if keys := assistant.having("keypadInputPlan").part("keypadInputPlan"):
        enabled = {"enabled": bool(keys.flag("enabled"))}
        agent["keypad"] = enabled | phone.keypad(keys, "delimiters", "timeoutSeconds")
    if plan := assistant.having("analysisPlan").part("analysisPlan"):
        agent["analysis"] = _analysis(plan)


def _analysis(plan: Part) -> Native | None:
    """A plan's own prompts read Vapi's transcript, so they are left unread, and listed."""
    data, evaluation = plan.part("structuredDataPlan"), plan.part("successEvaluationPlan")
    fields: Native = {}
    if data.flag("enabled") or plan.has("structuredDataSchema"):
        schema = data.part("schema") or plan.part("structuredDataSchema")
        schema.skip("type", "required")
        properties = schema.part("properties")
        for name in properties.data:
            add_field(fields, properties.part(name), name, "enum")
    success = plan.text("successEvaluationPrompt")
    if evaluation and evaluation.flag("enabled") is not False:
        if evaluation.data.get("rubric") == "PassFail":
            evaluation.skip("rubric")
        success = success or SUCCEEDED
    summary = plan.part("summaryPlan").flag("enabled") is not False
    if not (summary or success or fields):
        return None
    return filled({"summary": summary, "success": success, "fields": fields})
