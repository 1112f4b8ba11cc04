"""Decides whether the transcriber that a client names is used. The operator has the choice."""

from segue.providers.selection.settings_check import LOCAL
from segue.settings import Settings

DEFAULT = "default"
"""What a session calls the transcriber when neither the agent nor the client names one."""


def is_offered(settings: Settings, name: str) -> bool:
    """Whether the settings know the name. Stock clients send one of OpenAI's by default."""
    return name in settings.aliases.models or name.partition("/")[0] in (LOCAL, *settings.providers)
