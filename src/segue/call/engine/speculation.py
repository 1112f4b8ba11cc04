"""Work begun ahead of need. It only makes drafts, so a wrong guess changes nothing."""

from dataclasses import dataclass

from segue.agent.handoff_options import HandoffOptions
from segue.agent.model import Route
from segue.call import log
from segue.call.effects import Prepare, Preread
from segue.call.engine.agenda import Agenda, PendingReply
from segue.call.engine.cached_query import CachedQuery
from segue.call.engine.context import EngineContext
from segue.call.engine.handoff.pending import PendingHandoff, Transition
from segue.call.engine.handoff.router import RouterDecisions
from segue.call.engine.output.drafts import Drafts, Plan
from segue.call.engine.output.planner import Planner
from segue.call.engine.output.response import Response
from segue.call.inputs import Prepared
from segue.call.log.state import CallState
from segue.call.ports import ToolCallStarted, View
from segue.call.prompt import open_routes
from segue.call.prompt.open_routes import being_chosen
from segue.call.prompt.view import build_view
from segue.call.stage import ActiveStage


@dataclass
class _Guess:
    """A caller turn, final or only interim, whose likely answers are being drafted."""

    about: object
    state: CallState
    fresh: list[str]
    reply: PendingReply
    drafted: bool
    """The active stage's own answer is under way."""
    done: bool = False
    tool_rounds: int = 0
    routes: list[Route] | None = None
    """The model's likely routes whose targets are still to be drafted, once they are known."""
    targets: int = 0
    """How many have been."""
    named: Route | None = None
    """The route that the model has begun to ask for."""


class Speculation:
    """Holds the current guess at what comes next, and starts the drafts for it.

    It guesses from an interim transcript, from the router's prediction of the model's handoff, from
    the first tokens of the handoff call, and from a handoff that is under way.
    """

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        drafts: Drafts,
        planner: Planner,
        routing: RouterDecisions,
        *,
        predict: bool,
        max_drafts: int,
    ) -> None:
        self._max_drafts = max_drafts
        self._call, self._agenda, self._drafts = call, agenda, drafts
        self._planner, self._routing, self._predict = planner, routing, predict
        self._guess: _Guess | None = None
        self._done_for: object = None
        self._prereading: list[str] = []
        self._targets = CachedQuery[tuple[ActiveStage, str, bool], list[ActiveStage]](
            call,
            lambda job, question: Prepare(job, *question, speculative=True),
            lambda answer: [answer.target] if isinstance(answer, Prepared) else [],
        )

    def response_started(self, response: Response, fresh: list[str]) -> None:
        """The model has begun on these turns, or on a tool's result, and may yet hand off."""
        call, view = self._call, response.draft.view
        if not (self._predicts() and view and view.tool_choice != "none"):
            return
        if not fresh and view.messages[-1].role == "tool":
            fresh = [message.id for message in view.messages if message.role == "user"][-1:]
        reply, rounds = PendingReply(response.request), self._agenda.tool_rounds
        self._guess = _Guess(response, call.state.assuming(), fresh, reply, True, False, rounds)

    def advance(
        self,
        response: Response | None,
        pending: PendingHandoff | None,
        interim: tuple[str, str] | None,
    ) -> None:
        """`interim` is an utterance's id and words, if the agent would answer once it ends."""
        guess = self._guess
        if pending:
            self._guess = None
            self._draft_during_handoff(pending, response)
        elif interim and not response:
            if guess is None or guess.about != interim:
                self._drafts.discard()
                self._guess = self._guess_from_interim(*interim)
        elif not guess or guess.about is not response or (response and response.draft.text.strip()):
            self._guess = None
            if response or not self._agenda.reply:
                self._drafts.discard()
        if self._guess and response and (begun := response.draft.begun_call):
            self._narrow(self._guess, begun)
        if self._guess and not self._guess.done:
            self._guess.done = self._advance_guess(self._guess)
        elif response and not pending and self._call.active.traits.shares_cpu and self._predict:
            self._preread(response)
        self._drafts.advance()

    def _predicts(self) -> bool:
        traits = self._call.active.traits
        return self._predict and not (traits.hears or traits.shares_cpu)

    def _guess_from_interim(self, item_id: str, text: str) -> _Guess:
        call, reply = self._call, self._agenda.reply
        turn = log.TurnAdded(item_id, "user", text, spoken=True)
        state = call.state.assuming(turn, private=call.active.privacy)
        hooked = bool(call.active.turn_hooks)
        fresh = [*self._agenda.unrouted, item_id]
        return _Guess(
            (item_id, text),
            state,
            fresh,
            PendingReply(reply.request if reply else None),
            False,
            hooked,
        )

    def _narrow(self, guess: _Guess, begun: ToolCallStarted) -> None:
        """The first tokens of a handoff call name its target, so no other need be drafted."""
        routes = self._routing.candidates("model")
        route = being_chosen(self._call.active, routes, begun)
        if route and not guess.named:
            guess.named, guess.routes, guess.targets, guess.done = route, [route], 0, False

    def _advance_guess(self, guess: _Guess) -> bool:
        """Start all that the jobs' results so far allow. Says whether nothing is left to start."""
        routing = self._routing
        if not guess.drafted:
            if (choice := routing.decision(guess.state, guess.fresh)) is None:
                return False
            if route := _route(routing.candidates(), choice.route):
                return self._draft_target(route, guess, 0)
            # The active stage searches its knowledge first: the target's search would cancel it.
            if not self._draft(guess.state, self._call.active, guess.reply, 0):
                return False
            guess.drafted = True
        if not self._predicts():
            return True
        if guess.routes is None:
            after_tool = guess.tool_rounds > 0
            if not (choice := routing.prediction(guess.state, guess.fresh, after_tool=after_tool)):
                return False
            likely = (choice.route,) if choice.likely is None else choice.likely
            routes = routing.candidates("model")
            guess.routes = [route for id in likely if (route := _route(routes, id))]
        while guess.routes and guess.targets < self._max_drafts:
            if not self._draft_target(guess.routes[0], guess, guess.tool_rounds + 1):
                return False
            del guess.routes[0]
        return True

    def _draft_target(self, route: Route, guess: _Guess, tool_rounds: int) -> bool:
        """A model's handoff takes one tool round, and the router's none."""
        if (transitions := self._transitions(route)) is None:
            return False
        for transition in transitions:
            plans = self._first_reply(transition, guess.state, guess.reply, tool_rounds)
            if plans is None:
                return False
            for plan in plans:
                # The others' speech can wait: the model names its route before it has finished.
                draft = self._drafts.begin(plan, speak=not guess.targets)
                guess.targets += isinstance(plan.source, View)
                if guess.named:
                    self._drafts.discard(keep=draft)
        return True

    def _transitions(self, options: HandoffOptions) -> list[Transition] | None:
        """The transition in a list, empty if it must not be guessed. None while it is prepared."""
        call, active = self._call, self._call.active
        if active.privacy or open_routes.wants_summary(active, options):
            return []
        targets = self._targets.ask((active, options.to, call.audio.speak))
        if targets is None:
            return None
        return [Transition(active, options, target) for target in targets if not target.privacy]

    def _first_reply(
        self, transition: Transition, state: CallState, reply: PendingReply, tool_rounds: int
    ) -> list[Plan] | None:
        """The target's plan in a list, empty if it cannot be known. None during a search."""
        if transition.hooked or transition.options.reply == "none":
            return []
        state = transition.state_after(state)
        reply = transition.first_reply(state, reply)
        if transition.target.stage.collect and not reply.greeting:
            return []  # It opens with a field's question, which no model writes in advance.
        plan = self._planner.reply(state, transition.target, reply, tool_rounds)
        return [plan] if plan else None

    def _draft(
        self, state: CallState, active: ActiveStage, reply: PendingReply, tool_rounds: int
    ) -> bool:
        if plan := self._planner.reply(state, active, reply, tool_rounds):
            self._drafts.begin(plan)
        return plan is not None

    def _draft_during_handoff(self, pending: PendingHandoff, response: Response | None) -> None:
        """Write the target's reply while the caller is still hearing the source's last words."""
        state, agenda, transition = self._call.state, self._agenda, pending.transition
        if (
            transition is None
            or self._done_for is pending
            or agenda.carried.waits_for & state.open_calls
        ):
            return
        if not all(line.aside for line in agenda.lines):
            return
        if response and not response.aside:
            draft = response.draft
            if not (response.item_id and draft.finish) or (draft.calls and not response.dispatched):
                return
            state = state.assuming(log.TurnRevised(response.item_id, draft.text))
        plans = self._first_reply(transition, state, agenda.carried, agenda.tool_rounds)
        if plans is not None:
            self._done_for = pending
            self._drafts.discard(keep=self._drafts.begin(plans[0]) if plans else None)

    def _preread(self, response: Response) -> None:
        """While the agent speaks, an embedded model is free to cache the next likely prompts."""
        call, draft = self._call, response.draft
        ready = response.item_id and draft.generated and draft.speech and draft.speech.made
        if not ready or self._done_for is response or response.aside:
            return
        exits = open_routes.available(call.state, call.active, call.limits)
        likely = max(exits, key=lambda route: self._routing.scores.get(route.id, 0), default=None)
        if (transitions := self._transitions(likely) if likely else []) is None:
            return
        self._done_for = response
        while self._prereading:
            call.cancel(self._prereading.pop())
        spoken = call.state.assuming(log.TurnRevised(response.item_id or "", draft.text))
        # The active stage goes first: it has little left to read, and is likelier to answer.
        places = [] if draft.calls else [(spoken, call.active)]
        places += [
            (transition.state_after(spoken), transition.target) for transition in transitions
        ]
        # A stage with fields seldom needs its model, and does need the CPU for listening.
        for state, active in (place for place in places if not place[1].stage.collect):
            job = Preread(call.new_id("read"), build_view(state, active, call.limits, log.Ask()))
            self._prereading.append(job.id)
            call.start(job, lambda _: None)


def _route(candidates: list[Route], id: str | None) -> Route | None:
    return next((route for route in candidates if route.id == id), None)
