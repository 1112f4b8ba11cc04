"""Follows a scenario's call, and writes down what happens."""

from segue.agent.tools import DELEGATE_TOOL
from segue.call import events, log
from segue.call.log.end_reasons import EndReason
from segue.scenarios.expectations import Happened
from segue.testing.asker import Line
from segue.testing.result import Result
from segue.testing.stubs import arguments_in


class Observer:
    """Holds where the call is and what this turn has had. It fills in the result's transcript."""

    def __init__(self, result: Result, opening: log.Position) -> None:
        self.happened = Happened()
        self.record: list[Line] = []
        """The whole call, as the judge and the simulated caller are shown it."""
        self.running: set[str] = set()
        """The tool calls that have no result yet."""
        self.agent_spoke = self.heard_speech = self.responding = False
        self._result, self.at = result, opening
        self.arrive(opening)

    def arrive(self, position: log.Position) -> None:
        self._before, self.at = self.at, position
        self._result.stages.add((position.agent, position.stage))

    def remark(self, text: str) -> None:
        self._result.transcript.append(f"  {text}")

    def caller_said(self, words: str, how: str = "") -> None:
        self._result.transcript.append(f"caller{how}: {words}")
        self.record.append(("caller", words))

    def caller_was_silent(self, seconds: float) -> None:
        self.remark(f"the caller is silent for {seconds:g} s")
        self.record.append(("silence", f"{seconds:g} s"))

    def on_line(self, done: log.TransferBegan | str) -> None:
        """A number was rung, or keys were pressed."""
        if isinstance(done, str):
            self.happened.keys += done
            self.remark(f"keys: {done}")
        else:
            self.happened.rung.append(done.to)
            self.happened.briefs.append(done.text)
            self.remark(f"transfer: {done.to}" + (f" ({done.text})" if done.text else ""))

    def on_event(self, event: events.Event) -> None:
        happened = self.happened
        match event:
            case events.SpeechStarted():
                self.heard_speech = True
            case events.TranscriptReady():
                self.remark(f"heard as: {event.text}")
                happened.errors += [event.error] if event.error else []
            case events.MessageEnded(turn) if turn.text:
                self.agent_spoke = True
                happened.said.append(turn.text)
                self.record.append(("agent", turn.text))
                self._result.transcript.append(f"{self.at.stage}: {turn.text}")
            case events.SessionUpdated():
                self.arrive(event.active.position)
            case events.HandoffCompleted(info):
                happened.handoffs.append(self.at)
                self._result.routes.add((self._before.agent, info.source, info.route))
                self.remark(f"handoff: {info.source} -> {info.target}")
            case events.HandoffAborted(info):
                self.remark(f"handoff to {info.target} aborted: {event.error or event.reason}")
                happened.aborted += [event.error] if event.error else []
            case events.ClientCalled(use) | events.ServerToolStarted(use):
                happened.tools.append((use.name, arguments_in(use)))
                self.remark(f"tool: {use.name}({use.arguments})")
                self.running.add(use.call_id)
            case events.ServerToolFinished(use) | events.ResultAdded(use) if use.result:
                self.running.discard(use.call_id)
                self.record.append(("tool", f"{use.name}({use.arguments}): {use.result.output}"))
            case events.DelegateStarted(job) | events.DelegateAskedAgain(job):
                happened.tools.append((DELEGATE_TOOL, {"subagent_name": job.name}))
                self.remark(f"delegate: {job.name}")
            case events.DelegateEnded(job, end):
                self.remark(f"delegate {job.name}: {end}")
                if end == "stopped_by_user":
                    happened.tools.append(
                        (DELEGATE_TOOL, {"subagent_name": job.name, "stop": True})
                    )
            case events.Ended(reason=EndReason.SERVER_ERROR):
                happened.errors.append("the call ended on an internal error")
            case events.ResponseStarted():
                self.responding = True
            case events.ResponseEnded():
                self.responding = False
                happened.errors += [f"a response failed: {event.error}"] if event.error else []
