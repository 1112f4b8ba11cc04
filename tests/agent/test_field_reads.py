"""Where a read of an unknown field is reported."""

import pytest

from segue.formats import translate

UNKNOWN = "{{collected.nope}}"
LINE = {"en": "Hello.", "es": UNKNOWN}


@pytest.mark.parametrize(
    ("part", "place"),
    [
        ({"greeting": LINE}, ("greeting", "text", "es")),
        ({"hooks": {"on_enter": [{"say": LINE}]}}, ("hooks", "on_enter", 0, "say", "es")),
        ({"analysis": {"success": UNKNOWN}}, ("analysis", "success")),
    ],
)
def test_the_error_names_the_very_text(part, place):
    _, problems = translate("native", {"languages": ["en", "es"], **part}, "desk")
    assert [each.place for each in problems if "no stage collects" in each.message] == [place]
