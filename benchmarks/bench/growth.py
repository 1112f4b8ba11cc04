"""The engine's time and memory for one turn, early and late in a long call. There is no I/O.

Turns are spoken in virtual time, with every job answered at once and the whole history sent. Each
figure is the median of the 21 turns around its mark. Encoding the request is not included.
"""

import gc
import statistics
import time
import tracemalloc
from collections import deque
from collections.abc import Callable

from bench.script import FLOW, SCRIPTS, tokenize
from bench.systems import Options
from segue.agent.model import Agent
from segue.call import effects, inputs, log
from segue.call.engine.engine import Engine
from segue.call.ports import Finish, RouteChoice, Traits
from segue.call.stage import ActiveStage

MARKS = (50, 500)
AROUND = 10
"""Each figure is the median of the turns this close to its mark."""
LINE = SCRIPTS["density"][0]


class LongCall:
    """Spoken turns in virtual time, with every job answered at once."""

    def __init__(self) -> None:
        agent = Agent.model_validate(FLOW)
        active = ActiveStage(log.Position(agent.name, 1, agent.entry), agent, Traits())
        self.messages = 0
        """How many the model was last sent."""
        self._engine, self._now, self._turns = Engine("sess_benchmark", active), 0.0, 0
        self._inputs: deque[inputs.Input] = deque()
        self._engine.begin(log.CallStarted(active.position))

    def turn(self) -> None:
        self._turns += 1
        sound, at = f"sound{self._turns}", round(self._now)
        self._inputs += [
            inputs.SoundStarted(sound, at),
            inputs.SoundEnded(sound, at + 1500, 1500),
            inputs.Transcribed(sound, f"{LINE.say} {self._turns}"),
        ]
        while self._inputs or self._engine.call.deadline is not None:
            if not self._inputs:
                self._now = self._engine.call.deadline
                self._inputs.append(inputs.Tick())
            for effect in self._engine.handle(self._inputs.popleft(), self._now):
                self._inputs += self._answers(effect)
        if self.messages < 2 * self._turns - 1:
            raise RuntimeError(f"Turn {self._turns} did not send the model the whole history.")

    def _answers(self, effect: effects.Effect) -> list[inputs.Input]:
        match effect:
            case effects.Generate():
                self.messages = len(effect.view.messages)
                chunks = [*tokenize(LINE.answer), Finish()]
                return [inputs.Generated(effect.id, chunk) for chunk in chunks]
            case effects.Synthesize():
                audio = bytes(len(effect.text) * 60 * effect.format.rate // 500)
                return [inputs.Synthesized(effect.id, audio, last=True)]
            case effects.ChooseRoute():
                return [inputs.Routed(effect.id, RouteChoice(None))]
        return []


def _timed(call: LongCall) -> dict[str, float]:
    began = time.process_time()
    call.turn()
    return {"ms": (time.process_time() - began) * 1000, "messages": call.messages}


def _traced(call: LongCall) -> dict[str, float]:
    tracemalloc.start()
    try:
        call.turn()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return {"peak_kb": peak / 1000}


def _medians(probe: Callable[[LongCall], dict[str, float]], calls: int) -> dict[int, dict]:
    rows: dict[int, list[dict[str, float]]] = {mark: [] for mark in MARKS}
    for _ in range(calls):
        gc.collect()
        call = LongCall()
        for turn in range(1, MARKS[-1] + AROUND + 1):
            if mark := next((mark for mark in MARKS if abs(turn - mark) <= AROUND), None):
                rows[mark].append(probe(call))
            else:
                call.turn()
    return {
        mark: {key: statistics.median(row[key] for row in own) for key in own[0]}
        for mark, own in rows.items()
    }


async def measure(options: Options) -> dict:
    times, memory = _medians(_timed, options.samples), _medians(_traced, 1)
    marks = [{"turn": mark, **times[mark], **memory[mark]} for mark in MARKS]
    print(" ", marks)
    return {"marks": marks}
