from pathlib import Path

from segue.formats import FORMATS, check_file
from segue.formats.format import Format
from segue.formats.translation import read_native


def test_one_table_entry_adds_a_format(monkeypatch):
    def translate(data, name, tools):
        return read_native({"name": name, "instructions": data["persona"]})

    monkeypatch.setitem(FORMATS, "acme", Format(keys={"name", "persona"}, translate=translate))
    Path("desk.yaml").write_text("persona: Be brief.")
    file = check_file(Path("desk.yaml")).valid()
    assert (file.format, file.agent.name, file.agent.instructions) == ("acme", "desk", "Be brief.")
