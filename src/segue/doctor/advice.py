"""From a provider's failure to the setting that mends it."""

import re

from segue.doctor.findings import Finding
from segue.providers.credentials import key_of
from segue.providers.selection import openai_models
from segue.providers.selection.targets import Target

# The first that matches wins. Services agree on statuses, but not on their wording.
_CAUSES = {
    "package": r"pip install|livekit-plugins-|not installed|cannot import|`\w+` extra",
    "method": r"has no `\w+` method",
    "option": r"has no option|plugin takes no|options do not fit|unexpected keyword",
    "empty": r"empty reply|had no words",
    "certificate": r"certificate|\bSSL: ",
    "address": r"connection failed|HTTP 30\d",
    "quota": r"HTTP 402|quota|billing|credit|balance",
    "key": r"\b40[13]\b|refused the key|api[ _-]?key|unauthori[sz]ed",
    "rate": r"\b429\b|rate.?limit",
    "timeout": r"sent nothing|timed out|for [\d.]+ seconds",
    "url or model": r"check the url and model",  # All that a refused socket tells.
    "parameter": r"(unsupported|unknown).parameter"
    r"|temperature|reasoning.effort|max_\w*tokens",
    "tools": r"\btools?\b|tool.?(choice|call|use)|function.?call",
    "transcriber": r"could not transcribe|transcription\.model",
    "voice": r"\bvoices?\b|_voice|voice_",
    "model": r"\bmodels?\b|model_|deployment",
    "protocol": r"HTTP 40[45]|not (HTTP|valid JSON|a chat chunk|a Realtime)|in place of audio"
    r"|holds no transcript|stream ended|ended before",
    "format": r"compressed audio|WAV file",
    "misread": r"other words|answered in text",
    "outage": r"HTTP 5\d\d|connection dropped",
}
_ONLY_FOR = {
    "tools": ("llm", "realtime"),
    "voice": ("tts", "realtime"),
    "transcriber": ("realtime",),
}
# A name in braces is a key of the service's settings.
_ADVICE = {
    "method": "Correct {factory}, or use this provider for another role.",
    "option": "Correct {options}.",
    "empty": "If reasoning used up its tokens, lower the agent's reasoning_effort or raise its "
    "max_output_tokens. Otherwise try another {model}.",
    "certificate": "Check https in {url}. For a private authority, set SSL_CERT_FILE.",
    "address": "Check {url} and its scheme, that the service is running, and any HTTPS_PROXY.",
    "quota": "Add credit to the account, or put another key in {key}.",
    "rate": "The account is at its limit. Have that raised, or set {fallback}.",
    "timeout": "If the service is only slow, raise {timeout_s}. Otherwise check {url}.",
    "url or model": "Check {url}, which usually ends in /v1, and {model}.",
    "parameter": "Correct that parameter in the agent or in {options}.",
    "tools": "Put a model that calls tools in {model}, or turn tool calls on in its server. "
    "For agents with no tools, set {picks_routes} to false, and the router decides handoffs.",
    "transcriber": "Put one of the service's transcription models in {transcriber}.",
    "voice": "List the service's own voices in {voices}, or add an alias.",
    "protocol": "Check {url}. It is the API's base, and usually ends in /v1.",
    "format": "Have the service send 16-bit PCM or WAV, perhaps through {options}.",
    "misread": "Try another {model}, or set {fallback}.",
    "outage": "The fault is the service's. A provider in {fallback} would cover for it.",
    "": "Check {model}, {options} and the service's own log.",
}


def failure(target: Target, step: str, error: object) -> Finding:
    detail = str(error).removeprefix(f"{target.label} failed: ")
    causes = (
        cause
        for cause, words in _CAUSES.items()
        if target.role in _ONLY_FOR.get(cause, (target.role,))
        and re.search(words, detail, re.IGNORECASE)
    )
    usual = "package" if step == "load" and target.plugin else ""
    return Finding(step, "failed", detail, advice_for(target, next(causes, usual)))


def setting(target: Target, key: str) -> str:
    if target.setting != target.role:
        return f"{target.setting}.{key}"
    return f"{target.role}.{key} (SEGUE_{target.role.upper()}_{key.upper()})"


def advice_for(target: Target, cause: str) -> str:
    if cause == "package":
        return _package_advice(target)
    if target.local and cause != "tools":
        return f"Check {setting(target, 'model')}, or name a service in {setting(target, 'url')}."
    if target.plugin and not target.service.url and cause in ("address", "protocol", "timeout"):
        slow = f" If it is only slow, raise {setting(target, 'timeout_s')}." * (cause == "timeout")
        return f"Check that the vendor can be reached, and {setting(target, 'options')}.{slow}"
    if cause == "key":
        return _key_advice(target)
    if cause == "model":
        return _model_advice(target)
    return re.sub(r"\{(\w+)\}", lambda key: setting(target, key[1]), _ADVICE[cause])


def _package_advice(target: Target) -> str:
    if target.service.factory:
        return f"Check {setting(target, 'factory')}, and that its module is on PYTHONPATH."
    if target.plugin:
        package = f"livekit-plugins-{target.plugin.replace('_', '-')}"
        return f"Check that {package} is installed, and {setting(target, 'plugin')}."
    return ""  # The cause itself names the extra and the setting.


def _key_advice(target: Target) -> str:
    service = target.service
    if service.key_env:
        return f"Correct the variable {service.key_env}, which {target.setting}.key_env names."
    if service.headers and not key_of(service):
        return f"Correct the key in {target.setting}.headers, or set {setting(target, 'key')}."
    return f"{'Correct' if key_of(service) else 'Set'} {setting(target, 'key')}."


def _model_advice(target: Target) -> str:
    own, model = target.service.model, setting(target, "model")
    kind = "deployment" if openai_models.is_azure(target.service) else "model"
    if target.speech_model or (target.role != "tts" and own and target.name != own):
        return (
            f"An agent, an alias or a fallback names this {kind}, in place of {model}. "
            "Correct it there, or replace it under [aliases.models]."
        )
    if not own and target.name and target.role in ("llm", "stt"):
        return f"Correct the name, or set {model} and name none. [aliases.models] can replace it."
    return f"Put one of the service's {kind}s in {model}."
