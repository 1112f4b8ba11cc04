"""Keeps a scenario's delegates from running, so that its turns can answer for them."""

import asyncio

from segue.agent.handoff_options import AGENT_PREFIX
from segue.call import inputs, log
from segue.call.services import AgentVersion, Directory
from segue.call.stage import ActiveStage
from segue.scenarios.schema import DelegateAnswer


class HeldDelegates:
    """A directory that never finds a held delegate's agent, so the job waits until it is ended."""

    def __init__(self, real: Directory) -> None:
        self.at_work: dict[str, str] = {}
        """The id of each one's job, by its name."""
        self._real = real
        self._starting: dict[str, str] = {}
        """The agent that each job has yet to ask for. A handoff may ask for the same one."""

    def hold(self, job: log.DelegateStarted, active: ActiveStage) -> None:
        self.at_work[job.name] = job.id
        agent = active.stage.delegates[job.name].agent or job.name
        self._starting[job.name] = AGENT_PREFIX + agent

    def release(self, job: log.DelegateStarted) -> None:
        self.at_work.pop(job.name, None)
        self._starting.pop(job.name, None)

    def report(self, answer: DelegateAnswer) -> inputs.DelegateReported:
        job = self.at_work[answer.name]
        if answer.error:
            return inputs.DelegateReported(job, answer.error, "failed")
        return inputs.DelegateReported(job, answer.returns, "completed")

    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        if name := next((name for name, agent in self._starting.items() if agent == to), None):
            del self._starting[name]
            await asyncio.Event().wait()
        return await self._real.resolve(to, version)
