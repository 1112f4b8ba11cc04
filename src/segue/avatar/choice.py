"""Which avatar an agent's `avatar` keys get."""

import pkgutil
from collections.abc import Mapping

from segue.avatar.protocol import Avatar
from segue.settings.webrtc import AvatarService

EMBEDDED = "embedded"


def substitution(keys: Mapping[str, str], services: Mapping[str, AvatarService]) -> str | None:
    """What to warn of, if the keys ask for a face that this server cannot show."""
    provider = keys.get("provider", "")
    if not keys or provider == EMBEDDED or provider in services:
        return None
    cause = (
        f"The settings have no avatar '{provider}'" if provider else "The avatar has no provider"
    )
    return f"{cause}, so the embedded face is shown."


def make_avatar(keys: Mapping[str, str], services: Mapping[str, AvatarService]) -> Avatar:
    """This may import a module, so it is called on a thread."""
    if service := services.get(keys.get("provider", "")):
        made: Avatar = pkgutil.resolve_name(service.factory)(dict(keys), **service.options)
        return made
    from segue.avatar.embedded import EmbeddedFace  # Pillow is an extra.

    return EmbeddedFace()
