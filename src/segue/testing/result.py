"""What one run of a scenario came to."""

from dataclasses import dataclass, field

from segue.scenarios.files import Scenario


@dataclass
class Result:
    scenario: Scenario
    failures: list[str] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)
    stages: set[tuple[str, str]] = field(default_factory=set)
    routes: set[tuple[str, str, str]] = field(default_factory=set)
    """The agent, source stage and name of each route that was taken."""
    seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failures

    def assert_passed(self) -> None:
        if self.failures:
            raise AssertionError("\n".join([*self.failures, "", *self.transcript]))
