"""Runs the `segue` command as a process."""

import asyncio
import os
import sys


async def start(*arguments, **env):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", "segue", *map(str, arguments),
        stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.STDOUT, env={**os.environ, **env},
    )  # fmt: skip


async def segue(*arguments, typed="", **env):
    process = await start(*arguments, **env)
    output = (await process.communicate(typed.encode()))[0].decode()
    assert "Traceback" not in output, output
    return process.returncode, output


def on(fake, *roles):
    roles = roles or ("LLM", "STT", "TTS")
    env = {f"SEGUE_{role}_URL": fake.url for role in roles}
    return env | {f"SEGUE_{role}_MODEL": "m" for role in roles}
