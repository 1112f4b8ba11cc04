"""A report as lines of text, with no secret in them."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from segue.display import printable
from segue.doctor.examination import Report
from segue.doctor.findings import Finding, Status, Subject
from segue.providers.credentials import scrub
from segue.providers.selection.targets import ROLES, Target

_MARKS: dict[Status, str] = {"ok": "ok", "warning": "warn", "skipped": "skip", "failed": "FAIL"}
_STEPS = ("load", "reply", "tool call", "tool result", "handoff", "speak", "transcribe", "note")


def lines_of(report: Report) -> Iterator[tuple[str, Status | None]]:
    """Each line, with the status that it reports."""
    return ((printable(line), status) for line, status in _lines(report))


def _without_secrets(text: str, report: Report) -> str:
    # Every service's, since a gateway can quote the key of the service behind it.
    for subject in report.subjects:
        text = scrub(text, subject.target.service)
    return " ".join(text.split())


def _lines(report: Report) -> Iterator[tuple[str, Status | None]]:
    for subject in sorted(report.subjects, key=lambda each: list(ROLES).index(each.target.role)):
        yield _heading(subject.target), None
        for finding in _findings(subject):
            delay = "" if finding.seconds is None else f"{finding.seconds * 1000:6.0f} ms"
            said = "  ".join(filter(None, (delay, _without_secrets(finding.detail, report))))
            yield f"  {_MARKS[finding.status]:<4}  {finding.step:<11}  {said}", finding.status
            if finding.advice:
                yield f"{'':21}{finding.advice}", None
    for note in report.notes:
        yield f"warning: {note}", "warning"
    failed = sum(subject.failed for subject in report.subjects)
    skipped = sum(
        all(f.status != "ok" for f in s.findings) for s in report.subjects if not s.failed
    )
    summary = f"{len(report.subjects) - failed - skipped} working, {failed} failed"
    yield summary + (f", {skipped} not fully tried" if skipped else ""), None


def _findings(subject: Subject) -> list[Finding]:
    """In the order of a call. A failure replaces its step's success, and is given only once."""
    failed = {each.step for each in subject.findings if each.status == "failed"}
    shown: dict[object, Finding] = {}
    for finding in sorted(subject.findings, key=lambda each: _STEPS.index(each.step)):
        if finding.status == "failed":
            shown.setdefault(finding.detail, finding)
        elif finding.step not in failed:
            shown[finding] = finding
    return list(shown.values())


def _heading(target: Target) -> str:
    service = target.service
    if target.local:
        return f"{ROLES[target.role]}: embedded {target.short_name}"
    names = [target.model or ("its default model" if service.plugin else "no model")]
    if service.factory and not target.model:
        names = []
    if target.role == "tts":
        names.append(f"voice {target.name}" if target.name else "its default voice")
    # The rest of a URL may hold a password or a token.
    host = urlsplit(service.url or "").netloc.rpartition("@")[2]
    source = service.factory or (f"plugin {service.plugin}" if service.plugin else host)
    return f"{ROLES[target.role]} [{target.setting}]: {', '.join([source, *names])}"
