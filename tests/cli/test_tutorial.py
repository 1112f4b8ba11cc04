"""Follows the tutorial's own text."""

import re
import shlex
from pathlib import Path

import pytest

from tests.cli.helpers import segue

TEXT = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()


@pytest.mark.models
async def test_each_command_of_the_tutorial_works():
    outputs = {}
    for prose, kind, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", TEXT, re.S):
        if kind == "yaml":
            Path(re.findall(r"`(shop[\w.]*yaml)`", prose)[-1]).write_text(block)
        for line in block.splitlines() if kind == "sh" else ():
            code, outputs[line.split()[1]] = await segue(*shlex.split(line)[1:], typed="Hello.\n")
            assert code == 0, outputs
    assert "hand off to repairs" in outputs["route"]
    assert "3 of 3 stages" in outputs["test"]
    assert "Sam Carter" in outputs["collect"]
    shop = Path("shop.yaml")
    shop.write_text(
        shop.read_text().replace("type: date", "type: time").replace(", min: today", "")
    )
    code, output = await segue("test")
    assert (code, output.count("FAIL")) == (1, 1)
