"""Asks the router about each caller turn, for the routes that it decides."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from segue.agent.model import Route
from segue.call import events
from segue.call.effects import ChooseRoute
from segue.call.engine.agenda import Agenda
from segue.call.engine.cached_query import CachedQuery
from segue.call.engine.context import EngineContext
from segue.call.engine.handoff.transaction import Handoffs
from segue.call.inputs import Failed, Routed
from segue.call.log import Decider
from segue.call.log.state import CallState, Turn
from segue.call.ports import Message, RouteChoice, RouteQuery
from segue.call.prompt import open_routes
from segue.call.prompt.context_policy import visible

HISTORY_MESSAGES = 6
RECALLED_TURNS = 4


class RouterDecisions:
    """Holds the router's answers for the current turn, and which routes a guard has closed.

    Each caller turn is put to the router before the reply, and again if a guard has since opened.
    """

    def __init__(
        self, call: EngineContext, agenda: Agenda, handoffs: Handoffs, *, predict: bool
    ) -> None:
        self.scores: Mapping[str, float] = {}
        """From the last decision."""
        self._call, self._agenda, self._handoffs = call, agenda, handoffs
        self._query = CachedQuery[RouteQuery, RouteChoice](call, ChooseRoute, self._read)
        self._predicts = predict
        self._predictions = CachedQuery[RouteQuery, RouteChoice](call, ChooseRoute, self._predicted)
        self._closed: tuple[int, set[str]] = (0, set())
        self._undecided: list[str] = []

    def candidates(self, decider: Decider = "router") -> list[Route]:
        call = self._call
        every = open_routes.available(call.state, call.active, call.limits)
        return [route for route in every if call.active.decider(route) == decider]

    def needs_transcript(self) -> bool:
        """Whether a reply must wait for the transcript."""
        active = self._call.active
        if not active.traits.hears or any(route.language for route in active.stage.routes):
            return True
        return bool(
            active.stage.knowledge or active.stage.collect or active.turn_hooks or self.candidates()
        )

    def watch_guards(self) -> None:
        """Note the routes that are closed now, to know later that one has opened."""
        call = self._call
        stage_visit, closed = self._closed
        if stage_visit != call.state.stage_visit:
            closed = set()
        allowed = {route.id for route in open_routes.allowed(call.state, call.active)}
        closed |= {route.id for route in call.active.stage.routes} - allowed
        self._closed = (call.state.stage_visit, closed)

    def decision(self, state: CallState, fresh: Collection[str]) -> RouteChoice | None:
        """The router's choice for these turns, or None while its job runs."""
        query = self.question(state, fresh, self.candidates())
        return self._query.ask(query) if query else RouteChoice(None)

    def prediction(
        self, state: CallState, fresh: Collection[str], *, after_tool: bool = False
    ) -> RouteChoice | None:
        """The routes that the model is likely to take on these turns. None while the job runs."""
        query = self.question(state, fresh, self.candidates("model") if self._predicts else [])
        if query is None:
            return RouteChoice(None)
        return self._predictions.ask(replace(query, predicting=True, after_tool=after_tool))

    def opened_for_model(self) -> bool:
        """Whether a guard has opened on a route that the model decides, since the last turn."""
        return bool(self._opened("model"))

    def take_language_route(self) -> bool:
        """Begin the handoff that the call's language asks for, if there is one, and say so."""
        call = self._call
        if route := open_routes.due_by_language(call.state, call.active, call.limits):
            self._handoffs.by_router(route, {}, 0.0)
        return route is not None

    def stays(self) -> bool:
        """Whether the active stage answers. If not, the router is busy or has begun a handoff."""
        call, agenda = self._call, self._agenda
        choice = self.decision(call.state, agenda.unrouted)
        if choice and not choice.route and self._opened():
            choice = self._recall()
        if choice is None:
            return False
        self.scores = choice.scores or self.scores
        self._undecided += agenda.take_unrouted()
        self._query.forget()
        self._closed[1].clear()
        self.watch_guards()
        if route := next((each for each in self.candidates() if each.id == choice.route), None):
            self._undecided.clear()
            self._handoffs.by_router(route, choice.scores, choice.stay)
        return route is None

    def take_undecided(self) -> list[str]:
        """The turns that the router has left to the model since this was last called."""
        undecided, self._undecided = self._undecided, []
        return undecided

    def _opened(self, decider: Decider = "router") -> list[Route]:
        stage_visit, closed = self._closed
        current = stage_visit == self._call.state.stage_visit
        return [route for route in self.candidates(decider) if current and route.id in closed]

    def _recall(self) -> RouteChoice | None:
        """A guard has opened, so route the last few turns again: they may have asked for it."""
        call = self._call
        turns = (item for item in visible(call.state, call.active) if isinstance(item, Turn))
        said = [turn.id for turn in islice((t for t in turns if t.role == "user"), RECALLED_TURNS)]
        query = self.question(call.state, said, self._opened())
        return self._query.ask(query) if query else RouteChoice(None)

    def question(
        self, state: CallState, fresh: Collection[str], candidates: Sequence[Route]
    ) -> RouteQuery | None:
        call = self._call
        if not (fresh and candidates):
            return None
        fresh = set(fresh)
        turns = (item for item in visible(state, call.active) if isinstance(item, Turn))
        recent = list(islice(turns, HISTORY_MESSAGES + 2 * len(fresh)))[::-1]
        if not (text := " ".join(turn.text or "" for turn in recent if turn.id in fresh).strip()):
            return None
        history = tuple(
            Message(turn.role, turn.text)
            for turn in takewhile(lambda turn: turn.id not in fresh, recent)
            if turn.role != "system" and turn.text
        )[-HISTORY_MESSAGES:]
        worded = tuple(
            r.model_copy(update={"when": call.render(r.when), "decide": call.active.decider(r)})
            for r in candidates
        )
        agent, stage = call.active.agent, call.active.position.stage
        return RouteQuery(agent, stage, worded, history, text, language=call.language)

    def _read(self, answer: Routed | Failed) -> RouteChoice:
        if isinstance(answer, Routed):
            return answer.choice
        self._call.emit(events.Notice("router_failed", answer.error))
        return RouteChoice(None)

    def _predicted(self, answer: Routed | Failed) -> RouteChoice:
        if isinstance(answer, Routed):
            return answer.choice
        self._predicts = False
        return RouteChoice(None)
