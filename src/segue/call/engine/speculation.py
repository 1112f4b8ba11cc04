"""Work begun ahead of need. It only makes drafts, so a wrong guess changes nothing."""

from dataclasses import dataclass

from segue.agent.handoff_options import Crossing
from segue.agent.model import Route
from segue.call import log
from segue.call.effects import ChooseRoute, Prepare, Preread
from segue.call.engine.agenda import Agenda, Debt
from segue.call.engine.cached_query import Inquiry
from segue.call.engine.context import Call
from segue.call.engine.handoff.pending import Pending, Way
from segue.call.engine.handoff.router import Routing
from segue.call.engine.output.drafts import Drafts
from segue.call.engine.output.planner import Planner
from segue.call.engine.output.response import Response
from segue.call.inputs import Failed, Prepared, Routed
from segue.call.log.state import CallState
from segue.call.ports import RouteChoice, RouteQuery
from segue.call.prompt import open_routes
from segue.call.prompt.view import build_view
from segue.call.stage import Placement


@dataclass
class _Guess:
    """A caller turn, real or only overheard, whose likely answers are being drafted."""

    about: object
    state: CallState
    fresh: list[str]
    debt: Debt
    drafted: bool
    """The active stage's own answer is under way."""
    done: bool = False


class Foresight:
    def __init__(
        self,
        call: Call,
        agenda: Agenda,
        drafts: Drafts,
        planner: Planner,
        routing: Routing,
        *,
        predict: bool,
    ) -> None:
        self._call, self._agenda, self._drafts = call, agenda, drafts
        self._planner, self._routing, self._predict = planner, routing, predict
        self._guess: _Guess | None = None
        self._seen: object = None
        self._prereading: list[str] = []
        self._predictions = Inquiry[RouteQuery, RouteChoice](call, ChooseRoute, self._predicted)
        self._targets = Inquiry[tuple[Placement, str, bool], list[Placement]](
            call,
            lambda job, question: Prepare(job, *question),
            lambda answer: [answer.target] if isinstance(answer, Prepared) else [],
        )

    def beside(self, response: Response, fresh: list[str]) -> None:
        """The model has begun on a caller turn, and may yet hand it off."""
        if fresh and self._predicts():
            state = self._call.state.supposing()
            self._guess = _Guess(response, state, fresh, Debt(response.request), drafted=True)

    def advance(
        self, active: Response | None, pending: Pending | None, overheard: tuple[str, str] | None
    ) -> None:
        """`overheard` is a sound's id and words, if the floor would be the agent's on its end."""
        guess = self._guess
        if pending:
            self._guess = None
            self._during(pending, active)
        elif overheard and not active:
            if guess is None or guess.about != overheard:
                self._drafts.discard()
                self._guess = self._suppose(*overheard)
        elif guess is None or guess.about is not active or (active and active.item_id):
            self._guess = None
            if active or not self._agenda.debt:
                self._drafts.discard()
        if self._guess and not self._guess.done:
            self._guess.done = self._pursue(self._guess)
        elif active and not pending and self._call.here.traits.shares_cpu and self._predict:
            self._preread(active)
        self._drafts.advance()

    def _predicts(self) -> bool:
        traits = self._call.here.traits
        return self._predict and not (traits.hears or traits.shares_cpu)

    def _suppose(self, item_id: str, text: str) -> _Guess:
        call, debt = self._call, self._agenda.debt
        turn = log.TurnAdded(item_id, "user", text, spoken=True)
        state = call.state.supposing(turn, private=call.here.privacy)
        hooked = bool(call.here.turn_hooks)
        fresh = [*self._agenda.unrouted, item_id]
        return _Guess(
            (item_id, text), state, fresh, Debt(debt.request if debt else None), False, hooked
        )

    def _pursue(self, guess: _Guess) -> bool:
        """Take the guess as far as the answers so far allow. Says whether that was all the way."""
        routing = self._routing
        if not guess.drafted:
            if (choice := routing.decision(guess.state, guess.fresh)) is None:
                return False
            if route := _route(routing.candidates(), choice):
                return self._draft_target(route, guess, 0)
            # Its search comes first, since the target's would end it.
            if not self._draft(guess.state, self._call.here, guess.debt, 0):
                return False
            guess.drafted = True
        candidates = routing.candidates("model") if self._predicts() else []
        if query := routing.question(guess.state, guess.fresh, candidates):
            if (choice := self._predictions.ask(query)) is None:
                return False
            if route := _route(candidates, choice):
                return self._draft_target(route, guess, 1)
        return True

    def _draft_target(self, route: Route, guess: _Guess, steps: int) -> bool:
        """`steps`: the rounds of tool calls that it takes to get there."""
        ways = self._ways(route)
        return ways is not None and all(
            self._draft_arrival(w, guess.state, guess.debt, steps) for w in ways
        )

    def _ways(self, crossing: Crossing) -> list[Way] | None:
        """The way, if a guess may take it. None while its target is being prepared."""
        call, here = self._call, self._call.here
        if here.privacy or open_routes.wants_summary(here, crossing):
            return []
        targets = self._targets.ask((here, crossing.to, call.audio.speak))
        if targets is None:
            return None
        return [Way(here, crossing, target) for target in targets if not target.privacy]

    def _draft_arrival(self, way: Way, state: CallState, debt: Debt, steps: int) -> bool:
        if way.hooked or way.crossing.reply == "none":
            return True
        state = way.foresee(state)
        return self._draft(state, way.target, way.debt(state, debt), steps)

    def _draft(self, state: CallState, here: Placement, debt: Debt, steps: int) -> bool:
        if plan := self._planner.reply(state, here, debt, steps):
            self._drafts.begin(plan)
        return plan is not None

    def _during(self, pending: Pending, active: Response | None) -> None:
        """Write the target's reply while the caller is still hearing the source's last words."""
        state, agenda, way = self._call.state, self._agenda, pending.way
        if way is None or self._seen is pending or pending.debt.waits_for & state.open_calls:
            return
        if not all(line.aside for line in agenda.lines):
            return
        if active and not active.aside:
            draft = active.draft
            if not (active.item_id and draft.finish) or (draft.calls and not active.dispatched):
                return
            state = state.supposing(log.TurnRevised(active.item_id, draft.text))
        if self._draft_arrival(way, state, pending.debt, agenda.steps):
            self._seen = pending

    def _preread(self, active: Response) -> None:
        """While the agent speaks, a local model is free to read ahead for the next turn."""
        call, draft = self._call, active.draft
        ready = active.item_id and draft.generated and draft.speech and draft.speech.made
        if not ready or self._seen is active or active.aside:
            return
        exits = open_routes.available(call.state, call.here, call.limits)
        likely = max(exits, key=lambda route: self._routing.scores.get(route.id, 0), default=None)
        if (ways := self._ways(likely) if likely else []) is None:
            return
        self._seen = active
        while self._prereading:
            call.cancel(self._prereading.pop())
        spoken = call.state.supposing(log.TurnRevised(active.item_id or "", draft.text))
        # The active stage goes first: it has little left to read, and is likelier to answer.
        places = [] if draft.calls else [(spoken, call.here)]
        places += [(way.foresee(spoken), way.target) for way in ways]
        for state, here in places:
            job = Preread(call.new_id("read"), build_view(state, here, call.limits, log.Ask()))
            self._prereading.append(job.id)
            call.start(job, lambda _: None)

    def _predicted(self, answer: Routed | Failed) -> RouteChoice:
        if isinstance(answer, Routed):
            return answer.choice
        self._predict = False
        return RouteChoice(None)


def _route(candidates: list[Route], choice: RouteChoice) -> Route | None:
    return next((route for route in candidates if route.id == choice.route), None)
