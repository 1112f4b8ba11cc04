from ast import literal_eval
from typing import get_args

import pytest

from segue.call import log
from segue.call.log.storage import KINDS
from tests.interface import interface
from tests.server.client import DATA


@pytest.mark.parametrize("release", ["0.1.0"])
def test_all_that_a_release_made_public_or_stored_is_still_there(release):
    released = (DATA / f"interface-{release}.txt").read_text(encoding="utf-8").splitlines()
    today = set(interface())
    assert released
    assert [line for line in released if line not in today and not gained_keys(line, today)] == []


def gained_keys(line, today):
    """Whether it is a default list of objects that today have the same values, and more keys."""
    name, found, old = line.partition(" = [{")
    new = next((each for each in today if found and each.startswith(name + found)), None)
    return new is not None and all(
        before.items() <= now.items()
        for before, now in zip(
            literal_eval("[{" + old), literal_eval(new.partition(" = ")[2]), strict=True
        )
    )


def test_every_kind_of_fact_has_one_stored_name():
    assert sorted(map(repr, KINDS.values())) == sorted(map(repr, get_args(log.Fact)))
