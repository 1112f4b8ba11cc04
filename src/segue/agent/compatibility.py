"""What two agents must share for one to hand a call to the other."""

from collections.abc import Iterator

from segue.agent.model import Agent
from segue.agent.problems import Place, Problem

FOUNDRY_AVATAR = "azure"


def mismatches(source: Agent, target: Agent, place: Place = ()) -> Iterator[Problem]:
    """Checked at publish, and again before each switch, since a target can be republished."""
    name = f"'{target.name}'"
    # Foundry has no video channel, so a voice call may go to one of its agents, with no face.
    faceless = source.channel == "voice" and (target.avatar or {}).get("provider") == FOUNDRY_AVATAR
    if source.channel != target.channel and not (faceless and target.channel == "video"):
        yield Problem(
            place, f"{name} is a {target.channel} agent, and this is a {source.channel} one"
        )
    elif source.channel != "text" and source.pipeline != target.pipeline:
        message = f"{name} has a {target.pipeline} pipeline, and this agent a {source.pipeline} one"
        yield Problem(place, message)
    if source.channel == target.channel == "video" and source.avatar != target.avatar:
        yield Problem(place, f"{name} has another avatar, and a call keeps one throughout")
    if source.audio.expressive and not (
        target.audio.expressive and target.audio.synthesizer == source.audio.synthesizer
    ):
        message = f"this agent is expressive, so {name} must be too, with the same speech model"
        yield Problem(place, message)
    if target.recording and not source.recording:
        message = f"{name} has recording on, which works only if the agent that answered does too"
        yield Problem(place, message, "warning")
