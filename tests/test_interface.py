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
    assert [line for line in released if line not in today] == []


def test_every_kind_of_fact_has_one_stored_name():
    assert sorted(map(repr, KINDS.values())) == sorted(map(repr, get_args(log.Fact)))
