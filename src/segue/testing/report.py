"""Sums up a run of scenarios: pass rates, coverage and JUnit XML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from segue.display import printable
from segue.scenarios.files import Scenario
from segue.testing.result import Result


@dataclass(frozen=True)
class Tally:
    scenario: Scenario
    results: Sequence[Result]
    needed: float

    @property
    def rate(self) -> float:
        return sum(result.passed for result in self.results) / len(self.results)

    @property
    def passed(self) -> bool:
        return self.rate >= self.needed

    @property
    def failed_run(self) -> Result | None:
        return next((result for result in self.results if not result.passed), None)


def coverage(tallies: Sequence[Tally]) -> Iterator[str]:
    """An agent-wide route counts once, from whichever stage it was taken."""
    results = [result for tally in tallies for result in tally.results]
    stages = {stage for result in results for stage in result.stages}
    taken = {route for result in results for route in result.routes}
    for name, agent in {t.scenario.agents[0].name: t.scenario.agents[0] for t in tallies}.items():
        routes = {
            f"{source} -> {route.id}": (name, source, route.id) in taken
            for source, stage in agent.stages.items()
            for route in stage.routes
        }
        for route in agent.routes:
            routes[f"any -> {route.id}"] = any(
                (name, s, route.id) in taken for s in agent.stage_names
            )
        reached = {stage: (name, stage) in stages for stage in agent.stage_names}
        for noun, seen in (("stages", reached), ("routes", routes)):
            missed = ", ".join(each for each, hit in seen.items() if not hit)
            line = f"{name}: {sum(seen.values())} of {len(seen)} {noun} covered"
            yield f"{line}; not {missed}" if missed else line


def junit(tallies: Sequence[Tally]) -> bytes:
    failures = str(sum(not tally.passed for tally in tallies))
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="segue", tests=str(len(tallies)), failures=failures)
    for tally in tallies:
        case = SubElement(
            suite,
            "testcase",
            classname=printable(str(tally.scenario.path)),
            name=printable(str(tally.scenario)),
            time=f"{sum(result.seconds for result in tally.results):.3f}",
        )
        shown = tally.failed_run or tally.results[0]
        if not tally.passed:
            failure = SubElement(case, "failure", message=printable(shown.failures[0]))
            failure.text = printable("\n".join([f"Pass rate: {tally.rate:.0%}", *shown.failures]))
        SubElement(case, "system-out").text = printable("\n".join(shown.transcript))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))
