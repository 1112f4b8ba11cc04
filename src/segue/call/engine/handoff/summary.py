"""Has the model write a summary, for a handoff that it did not ask for itself."""

from segue.call import log
from segue.call.engine.context import EngineContext
from segue.call.engine.output.drafts import Draft, Plan
from segue.call.prompt.view import summary_view


class Summarizer:
    """Holds the draft of one summary. It starts once the turns that led to it are transcribed."""

    def __init__(self, call: EngineContext, prompt: str) -> None:
        self._call, self._prompt = call, prompt
        self._awaited = call.state.untranscribed
        self._draft: Draft | None = None
        self.advance()

    @property
    def done(self) -> bool:
        return bool(self._draft and self._draft.generated)

    @property
    def text(self) -> str | None:
        return self._draft.text if self._draft and not self._draft.error else None

    def advance(self) -> None:
        """Begin once there are words for the turns that led to the handoff."""
        call = self._call
        if self._draft is None and not self._awaited & call.state.untranscribed:
            self._draft = Draft(
                call, Plan(summary_view(call.state, call.active, self._prompt), None)
            )

    def close(self) -> None:
        if draft := self._draft:
            draft.cancel()
            self._call.record(
                log.TokensSpent("summary", draft.usage, draft.estimated, draft.take_used())
            )
