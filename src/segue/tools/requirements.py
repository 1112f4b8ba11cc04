"""Finds the secrets, Python tools and MCP servers that an agent names and the settings lack."""

from collections.abc import Collection, Iterator
from typing import Any

from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, near_miss
from segue.settings.tools import Tools
from segue.tools.secrets import Secrets, secrets_in


def unmet(
    agent: Agent, settings: Tools, functions: Collection[str], secrets: Secrets
) -> Iterator[Problem]:
    def unset(value: Any, place: Place) -> Iterator[Problem]:
        for name in secrets_in(value):
            if name not in secrets:
                how = f"set SEGUE_SECRETS_{name.upper()}, or add it under [secrets] in segue.toml"
                yield Problem(place, f"the secret '{name}' is not set; {how}")

    for place, step in agent.all_steps():
        if http := step.http:
            yield from unset([http.url, http.query, http.headers, http.body], (*place, "http"))
        if step.python and (name := step.python.name) not in functions:
            hint = near_miss(name, functions) or "; list its file in `python` under [tools]"
            yield Problem((*place, "python"), f"the Python tool '{name}' is not registered{hint}")
    for key, tool in agent.tools.items():
        if not (mcp := tool.mcp):
            continue
        place = ("tools", key, "mcp")
        yield from unset([mcp.url, mcp.headers], place)
        if command := settings.mcp.get(mcp.server or ""):
            yield from unset([list(command.args), command.env], place)
        elif mcp.server:
            hint = near_miss(mcp.server, settings.mcp) or f"; add [tools.mcp.{mcp.server}]"
            yield Problem(place, f"the MCP server '{mcp.server}' is not registered{hint}")
    texts = {source.text or "" for _, owner in agent.owners() for source in owner.knowledge}
    if not texts:
        return
    # Imported late, so that checking an agent without documents loads no Markdown parser.
    from segue.tools.knowledge import CACHED_CHARACTERS

    if sum(map(len, texts)) > CACHED_CHARACTERS:
        limit = f"the limit of {CACHED_CHARACTERS:,} characters"
        yield Problem(("knowledge",), f"the agent's documents together are past {limit}")
