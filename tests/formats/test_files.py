import json
import random

import pytest

from segue.errors import SegueError
from segue.formats import check_file, detect, read_agent, translate
from segue.formats.document import read_document
from tests.formats.samples import SAMPLES

BROKEN = """\
name: shop
instrutions: Hello
stages:
  front:
    tools: [nope]
    routes:
      - to: biling
        when: Bills.
        delay_ms: soon
      - {to: billing}
  billing:
    instructions: Hello {{userdate.name}}
"""


def test_every_problem_is_reported_at_once_with_its_line(tmp_path):
    (tmp_path / "a.yaml").write_text(BROKEN)
    report = [line.split(":", 1)[1] for line in check_file(tmp_path / "a.yaml").report()]
    assert [line.split(":")[0] for line in report] == ["2", "5", "7", "9", "10", "12"]
    assert report[0].endswith("unknown key; did you mean 'instructions'?")
    assert report[2].endswith("did you mean 'billing'?")


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, sample):
    text, copy = sample.read_text(), tmp_path / sample.name
    as_json = json.dumps(read_document(sample).data, indent="\t")
    for saved in ("\ufeff" + text, text.replace("\n", "\r\n"), as_json, "---\n" + text):
        copy.write_bytes(saved.encode())
        assert read_agent(copy) == read_agent(sample)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", ":1: should hold an agent"),
        (b"name: a\nname: b", ":2: not valid YAML.*duplicate key"),
        (b"stages:\n\tfront: {}", ":2: .*indent with spaces"),
        ("name: caf\xe9".encode("cp1252"), ":1: not UTF-8"),
        (b"```yaml\nname: a\n```", ":1: .*Markdown fence"),
        ("name:\xa0a\nchannel: text".encode(), "line 1 has a no-break space"),
        (b'{\n"a": 1\n"b": 2}', ":3: not valid JSON: Expecting ','"),
        (b"name: a\r\ngreeting: Hello\x0bthere", ":2: holds the control character U.000B"),
        (b"name:\nchannel: text", ":1: .*has no value"),
        (b"a: &a [*a]", "no finished anchor"),
        (b"a: !!python/object:os.system x", "not valid YAML"),
        (b"[" * 5000, "nested deeper"),
        (LAUGHS.encode(), "more than the limit"),
        (b"#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(SegueError, match=cause):
        read_agent(tmp_path / "a.yaml")


def test_a_comment_in_a_json_file_is_blamed_on_its_own_line(tmp_path):
    (tmp_path / "a.json").write_text('// Ours\n{\n"name": "a"\n}')
    with pytest.raises(SegueError, match=":1: not valid JSON"):
        read_agent(tmp_path / "a.json")


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_any_wrong_value_is_a_problem_and_never_a_crash(sample):
    pick, text = random.Random(0), json.dumps(read_document(sample).data)
    form, caught = detect(json.loads(text)), 0
    for _ in range(400):
        data = owner = json.loads(text)
        while True:
            key = pick.choice(list(owner) if isinstance(owner, dict) else range(len(owner)))
            if not isinstance(owner[key], dict | list) or not owner[key] or pick.random() < 0.25:
                break
            owner = owner[key]
        owner[key] = pick.choice(
            [None, 7, -1.5, True, "", "x", [], [None], [[]], {}, {3: 4}, {"a": None}]
        )
        caught += bool(translate(form, data, "a")[1])
    assert caught > 200
