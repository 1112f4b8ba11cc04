"""Name resolution for trying one model or voice by itself."""

from segue.providers.local.sources import Role
from segue.providers.selection.targets import Target, TargetResolver
from segue.settings import Settings


class OneTarget(TargetResolver):
    """Resolves every name of one role to one target, so that nothing else can hide its failure."""

    def __init__(self, settings: Settings, target: Target) -> None:
        super().__init__(settings)
        self._target = target

    def chain(self, first: Target) -> list[Target]:
        return [first]

    def realtime(self, asked: str | None) -> Target | None:
        return self._target if self._target.role == "realtime" else None

    def own_voice(self, asked: str | None) -> str | None:
        return asked

    def resolve(self, role: Role, asked: str | None) -> Target:
        return self._target if role == self._target.role else super().resolve(role, asked)

    def lacks_provider(self, role: Role, asked: str | None) -> bool:
        return False
