"""What is tried, and what came of it."""

from dataclasses import dataclass, field
from typing import Literal

from segue.agent.model import Stage
from segue.providers.selection.targets import Target

Status = Literal["ok", "warning", "skipped", "failed"]


@dataclass(frozen=True, slots=True)
class Finding:
    step: str
    status: Status
    detail: str = ""
    advice: str = ""
    seconds: float | None = None
    """The wait for the first output, which is what a caller notices."""


@dataclass(eq=False)
class Subject:
    """One model or voice. Each check adds to its findings."""

    target: Target
    stage: Stage = field(default_factory=Stage)
    """A stage that uses it, whose temperature, keywords and the like are sent too."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(finding.status == "failed" for finding in self.findings)

    def warn(self, code: str, message: str) -> None:
        if (finding := Finding("note", "warning", message)) not in self.findings:
            self.findings.append(finding)
