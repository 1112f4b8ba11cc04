"""An assistant with its overrides, and the settings that they come to."""

from collections.abc import Sequence
from dataclasses import dataclass

from segue.agent.provider_choice import ProviderChoice
from segue.formats.exports.builder import OPEN, Builder, filled, within
from segue.formats.exports.part import LOST, Part
from segue.formats.translation import Native

_PROVIDERS = {"11labs": "elevenlabs", "rime-ai": "rime", "assembly-ai": "assemblyai"}


@dataclass(frozen=True)
class Layers:
    """Objects of one kind, each of which overrides those after it."""

    parts: Sequence[Part]

    def having(self, key: str) -> Part:
        """The one whose value counts."""
        for part in self.parts:
            part.skip(key)
        return next((part for part in self.parts if part.has(key)), self.parts[-1])

    def inside(self, key: str) -> "Layers":
        return Layers([part.part(key) for part in self.parts])

    def text(self, key: str) -> str:
        return self.having(key).text(key)

    def number(self, key: str) -> float | None:
        return self.having(key).number(key)

    def flag(self, key: str) -> bool | None:
        return self.having(key).flag(key)

    def template(self, builder: Builder, key: str) -> str:
        return builder.text(self.having(key), key)


def instructions(builder: Builder, assistant: Layers) -> str:
    model, texts = assistant.inside("model"), []
    for message in model.having("messages").parts("messages"):
        if message.text("role") in ("system", "developer"):
            texts.append(builder.text(message, "content"))
        else:
            message.drop("only system messages become instructions")
    older = [each.template(builder, "systemPrompt") for each in (model, assistant)]
    return "\n\n".join(filter(None, texts)) or older[0] or older[1]


def waits(assistant: Layers) -> bool:
    return assistant.text("firstMessageMode") == "assistant-waits-for-user"


def greeting(builder: Builder, assistant: Layers, *, first: bool) -> Native | None:
    words = assistant.template(builder, "firstMessage")
    interruptible = bool(assistant.flag("firstMessageInterruptionsEnabled"))
    if assistant.text("firstMessageMode").endswith("model-generated-message"):
        return dict(OPEN) if first else None  # After a handoff, the model speaks anyway.
    if words.startswith(("http://", "https://")):
        assistant.having("firstMessage").warn(f"{LOST}: it is an audio file", "firstMessage")
    elif words and not waits(assistant):
        return {"text": words, "interruptible": interruptible}
    return None


def behaviour(builder: Builder, assistant: Layers) -> Native:
    """The keys that a stage can have for itself."""
    model, transcriber = assistant.inside("model"), assistant.inside("transcriber")
    if model.text("provider") == "custom-llm":
        model.having("provider").warn(f"{LOST}: name your server in the settings", "provider")
    language, longest = transcriber.text("language"), model.number("maxTokens")
    if language in ("multi", "auto"):
        message = f"{LOST}: list the callers' languages under `languages`"
        transcriber.having("language").warn(message, "language")
        language = ""
    keywords = [w for key in ("keywords", "keyterm") for w in transcriber.having(key).texts(key)]
    silence = _silence(builder, assistant)
    return filled(
        {
            "model": model.text("model"),
            "temperature": model.number("temperature"),
            "max_output_tokens": int(longest) if longest else None,
            "voice": _voice(assistant.having("voice")),
            "language": language,
            "keywords": [word for each in keywords if (word := each.partition(":")[0].strip())],
            "hooks": {"on_silence": silence} if silence else None,
        }
    )


def transcriber_of(assistant: Layers) -> str | None:
    transcriber = assistant.inside("transcriber")
    provider = transcriber.text("provider")
    return ProviderChoice(
        transcriber.text("model") or None, _PROVIDERS.get(provider, provider)
    ).text


def _voice(owner: Part) -> Native:
    if isinstance(owner.data.get("voice"), str):
        return filled({"name": owner.text("voice")})
    voice = owner.part("voice")
    name, provider, model = voice.text("voiceId"), voice.text("provider"), voice.text("model")
    if provider == "vapi":
        voice.warn(f"only Vapi knows the voice '{name}'; change it, or give it an alias", "voiceId")
        provider = ""
    choice = ProviderChoice(name or None, _PROVIDERS.get(provider, provider), model)
    return filled({"name": choice.text, "speed": voice.number("speed")})


def _silence(builder: Builder, assistant: Layers) -> Native | None:
    """A hook has one interval, so with idle messages the hang-up is left unread, and listed."""
    plan = assistant.having("messagePlan").part("messagePlan")
    if lines := plan.texts("idleMessages"):
        if lines[1:]:
            plan.warn(f"{LOST}, apart from the first", "idleMessages")
        wait, count = "idleTimeoutSeconds", "idleMessageMaxSpokenCount"
        return {
            "after_s": within(plan.number(wait) or 10, 1, 600, plan, wait),
            "reprompts": int(within(plan.number(count) or 3, 1, 20, plan, count)),
            "say": builder.variables.template(lines[0], plan, "idleMessages"),
            "steps": [],
        }
    if seconds := assistant.number(key := "silenceTimeoutSeconds"):
        return {"after_s": within(seconds, 1, 600, assistant.having(key), key), "reprompts": 0}
    return None
