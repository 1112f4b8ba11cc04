"""Prints a call as it happens."""

import time
from collections.abc import Callable

from rich.text import Text

from segue.cli.common.terminal import console
from segue.display import printable
from segue.testing.connection import Json
from segue.testing.turn_tracker import TurnTracker


class Transcript:
    """Prints each event given to `note`.

    It remembers whether the agent's text is still being printed, and which wait it last showed.
    """

    def __init__(self, progress: TurnTracker, caller_stopped: Callable[[], float | None]) -> None:
        self._progress, self._caller_stopped = progress, caller_stopped
        self._timed: float | None = None
        self._line_open = self._connected = False

    def note(self, event: Json) -> None:
        kind = event["type"]
        if kind.endswith(("output_audio_transcript.delta", "output_text.delta")):
            self._agent_says(event["delta"])
        elif kind == "session.created":
            if self._connected:
                self._print("line", "The connection dropped, and the call has resumed.", "dim")
            self._connected = True
        elif kind == "response.done":
            self._response_ended(event["response"])
        elif kind.endswith("input_audio_transcription.completed") and event["transcript"]:
            self._print("caller", event["transcript"], "cyan")
        elif kind.endswith("input_audio_transcription.failed") or kind == "error":
            self._print("error", event["error"]["message"], "red")
        elif kind == "session.handoff.completed":
            handoff = (
                f"{event['from_node_id']} -> {event['to_node_id']} ({event['duration_ms']} ms)"
            )
            self._print("handoff", handoff, "magenta")
        elif kind == "session.handoff.aborted":
            cause = event["error"]["message"] if "error" in event else event["reason"]
            self._print("handoff", f"to {event['to_node_id']} aborted: {cause}", "yellow")
        elif kind in ("response.function_call_arguments.done", "session.tool.started"):
            self._print("tool", f"{event['name']}({event['arguments']})", "yellow")
        elif kind.startswith("session.subagent."):
            state = event.get("reason") or kind.rpartition(".")[2]
            self._print("delegate", f"{event['subagent_name']}: {state}", "yellow")
        elif kind == "warning":
            self._print("warning", event["warning"]["message"], "dim")

    def _agent_says(self, text: str) -> None:
        if not self._line_open:
            stopped = self._caller_stopped()
            if stopped is not None and stopped != self._timed:
                self._timed = stopped
                self._print("wait", f"{time.monotonic() - stopped:.1f} s", "dim")
            speaker = printable(self._progress.stage or "agent")
            console.print(f"{speaker:>12}  ", style="bold green", end="")
            self._line_open, text = True, text.lstrip()
        console.print(printable(text), end="")

    def _response_ended(self, response: Json) -> None:
        if self._line_open:
            console.print(
                " [interrupted]" if response["status"] == "cancelled" else "", style="dim"
            )
            self._line_open = False
        if response["status"] == "failed":
            self._print("error", response["status_details"]["error"]["message"], "red")

    def _print(self, label: str, text: str, style: str) -> None:
        if self._line_open:
            console.print()
            self._line_open = False
        console.print(Text.assemble((f"{label:>12}  ", f"bold {style}"), (printable(text), style)))
