"""Estimates a call's billed input with stages, against the same rules in one prompt."""

from dataclasses import dataclass, replace
from statistics import fmean

from segue.agent.model import Agent
from segue.call.prompt.token_budget import tokens
from segue.review.graph import one_prompt_tokens, stage_tokens

# The cache is OpenAI's, and an earlier call has left the rules in it.
SHORTEST_CACHED = 1024
CACHE_STEP = 128
CACHED_PRICE = 0.1

# The call that is assumed.
MOST_STAGES = 5
TURNS_IN_A_STAGE = 3
REQUESTS_IN_A_STAGE = 4
"""One for each turn and one for a tool's result, apart from the request that hands off."""
TURN_TOKENS = 60

OVERCOUNT = 1.4
"""How high the estimates of size are for English, which decides whether a prompt is cached."""
LARGEST_RULES = 200_000
_SEARCH_STEP = 1.04


@dataclass(frozen=True, slots=True)
class Rules:
    """An agent's sizes, in estimated tokens."""

    stages: int
    whole: float
    """In one prompt."""
    stage: float
    """What the average stage is sent."""
    instructions: float
    """The part of `whole` that is instructions."""
    stage_share: float
    """How much of the instructions the average stage is sent."""
    routes: float
    """How many routes the model decides in the average stage."""

    def grown(self, whole: float) -> "Rules":
        """With all instructions longer or shorter by one factor, and the same tools and routes."""
        more = whole - self.whole
        stage = self.stage + more * self.stage_share
        return replace(self, whole=whole, stage=stage, instructions=self.instructions + more)


def rules_of(agent: Agent) -> Rules:
    stages = [agent.stage(name) for name in agent.stages]
    written = "".join(owner.instructions for _, owner in agent.owners())
    sent = fmean(len(stage.instructions) for stage in stages)
    return Rules(
        len(stages),
        one_prompt_tokens(agent),
        fmean(stage_tokens(agent, name) for name in agent.stages),
        tokens(written),
        min(sent / len(written), 1) if written else 1 / len(stages),
        fmean(sum(route.decide != "router" for route in stage.routes) for stage in stages),
    )


def ratio(rules: Rules, max_drafts: int = 0, cached_price: float = CACHED_PRICE) -> float:
    """The bill with stages over the bill with one prompt, if every decision has its drafts."""

    def bill(prompt: float, seen: float, history: float) -> float:
        known = prompt + seen
        cached = known // CACHE_STEP * CACHE_STEP if known >= SHORTEST_CACHED else 0
        return prompt + history - cached * (1 - cached_price)

    step = TURN_TOKENS * TURNS_IN_A_STAGE / REQUESTS_IN_A_STAGE
    drafts = min(rules.routes, max_drafts)
    whole, stage = rules.whole / OVERCOUNT, rules.stage / OVERCOUNT
    staged = single = 0.0
    for number in range(min(rules.stages, MOST_STAGES) * REQUESTS_IN_A_STAGE):
        seen, history = number * step, (number + 1) * step
        single += bill(whole, seen, history)
        usual = bill(stage, seen, history)
        if number % REQUESTS_IN_A_STAGE or not number:
            staged += usual * (1 + drafts)
        else:
            # The target's answer is one of the drafts. With none, it has yet to read the history.
            answer = usual * drafts if drafts >= 1 else bill(stage, 0, history)
            staged += answer + (usual if rules.routes else 0)
    return staged / single


def break_even(rules: Rules, max_drafts: int = 0, cached_price: float = CACHED_PRICE) -> int | None:
    """The size from which stages stay cheaper: 0 if they always are, and None if they never are."""
    size, found = float(LARGEST_RULES), None
    while size > max(rules.whole - rules.instructions, CACHE_STEP):
        if ratio(rules.grown(size), max_drafts, cached_price) >= 1:
            return found
        size, found = size / _SEARCH_STEP, int(float(f"{size:.2g}"))
    return found and 0
