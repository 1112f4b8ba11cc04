"""What a Retell agent sets for the whole call."""

from segue.agent.provider_choice import ProviderChoice
from segue.formats.exports import phone
from segue.formats.exports.builder import Builder, filled, within
from segue.formats.exports.part import LOST, Part
from segue.formats.retell.analysis import read_analysis
from segue.formats.translation import Native
from segue.languages.tags import code_of


def read_settings(builder: Builder, agent: Part, engine: Part) -> None:
    builder.add_defaults(engine, "default_dynamic_variables")
    builder.variables.set_timezone(agent.text("timezone"), agent, "timezone")
    languages = agent.texts("language")
    if "multi" in languages:
        agent.warn(f"{LOST}: list the callers' languages under `languages`", "language")
        languages = []
    first = {code_of(tag): tag for tag in reversed(languages)}
    if len(first) < len(languages):
        agent.warn("a language is listed once, so only its first country is kept", "language")
        languages = [tag for tag in dict.fromkeys(languages) if tag in first.values()]
    speech_model = engine.text("s2s_model")
    hooks = {"on_silence": _silence(agent), "on_voicemail": _voicemail(builder, agent)}
    phone.read_max_duration(builder, agent, "max_call_duration_ms", 1000)
    keypad = phone.keypad(agent.part("user_dtmf_options"), "termination_key", "timeout_ms", 1000)
    if agent.flag("allow_user_dtmf") is False:
        keypad = {"enabled": False}
    builder.agent |= filled(
        {
            "name": (agent.text("agent_name") or agent.text("name"))[:200],
            "channel": "text" if agent.text("channel") == "chat" else None,
            "pipeline": "realtime" if speech_model else None,
            "model": model_of(engine) or engine.text("model") or speech_model,
            "temperature": engine.number("model_temperature"),
            "voice": filled({"name": _voice(agent), "speed": agent.number("voice_speed")}),
            "language": languages[0] if len(languages) == 1 else None,
            "languages": languages if len(languages) > 1 else None,
            "keywords": agent.texts("boosted_keywords"),
            "hooks": filled(hooks),
            "keypad": keypad,
            "analysis": read_analysis(agent),
        }
    )


def model_of(owner: Part) -> str:
    choice = owner.part("model_choice")
    choice.skip("type")
    return choice.text("model")


def _voice(agent: Part) -> str | None:
    name = agent.text("voice_id")
    if name.startswith("openai-"):
        return ProviderChoice(name.removeprefix("openai-").lower(), "openai").text
    if name:
        agent.warn(
            f"only Retell knows the voice '{name}'; change it, or give it an alias", "voice_id"
        )
    return name


def _voicemail(builder: Builder, agent: Part) -> Native | None:
    """With no hook, the agent hangs up on a machine. Early exports have the line in the agent."""
    action = agent.part("voicemail_option").part("action")
    kind, words = action.text("type"), builder.text(action, "text")
    if kind not in ("", "hangup", "prompt", "static_text"):
        action.drop("the agent hangs up on a machine")
    elif kind == "prompt" and words:
        return {"steps": [{"generate_reply": words}]}
    elif kind != "hangup" and (words := words or builder.text(agent, "voicemail_message")):
        return {"say": words}
    return None


def _silence(agent: Part) -> Native | None:
    """A hook has one interval, so with reminders the later hang-up is left unread, and listed."""
    count = agent.number("reminder_max_count")
    key, after = "reminder_trigger_ms", agent.number("reminder_trigger_ms")
    if count or (after and count is None):
        seconds = within((after or 10_000) / 1000, 1, 600, agent, key)
        reprompts = int(within(count or 1, 1, 20, agent, "reminder_max_count"))
        return {"after_s": seconds, "reprompts": reprompts, "steps": []}
    if after := agent.number(key := "end_call_after_silence_ms"):
        return {"after_s": within(after / 1000, 1, 600, agent, key), "reprompts": 0}
    return None
