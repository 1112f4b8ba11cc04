"""Fetching, converting and queueing, without any real model."""

import asyncio
import errno
import importlib.util
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError
from typer.testing import CliRunner

from segue.cli import models
from segue.errors import SegueError
from segue.providers import Message, View
from segue.providers.local import hub, sources
from segue.providers.local.build import build_once
from segue.providers.local.slots import SLOTS, Slots
from segue.providers.local.worker import Worker


def refusal(status):
    error = Exception()
    error.response = SimpleNamespace(status_code=status)
    return error


@pytest.fixture
def published(monkeypatch):
    """Stands in for the hub client: file names to their bytes, or to an error."""
    files = {}

    def download(repo, filename, local_dir):
        found = files.get(filename, refusal(404))
        if isinstance(found, Exception):
            raise found
        (local_dir / filename).parent.mkdir(parents=True, exist_ok=True)
        (local_dir / filename).write_bytes(found)
        return str(local_dir / filename)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return files


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (refusal(403), "refused"),
        (refusal(404), "no such file"),
        (LocalEntryNotFoundError("x"), "cannot be reached"),
        (OSError(errno.ENOSPC, "x"), "is full"),
    ],
)
def test_a_failed_download_names_its_cause(tmp_path, published, error, cause):
    published["f"] = error
    with pytest.raises(SegueError, match=cause):
        hub.fetch(tmp_path, "a/b", "f")


@pytest.mark.parametrize(("role", "name"), [("llm", "a/b/m.gguf"), ("stt", "a/b")])
def test_a_second_pull_needs_no_hub(tmp_path, published, role, name):
    names = ["m.gguf", "config.json", "tokenizer.json", "vocabulary.txt", "model.bin"]
    published.update(dict.fromkeys(names, b"x"))
    path = sources.pull(tmp_path, role, name)
    published.clear()
    assert path.exists() and sources.pull(tmp_path, role, name) == path


def test_damaged_weights_leave_no_model(tmp_path, published):
    from segue.providers.local.convert_llama import SOURCE_FILES

    published.update(dict.fromkeys(SOURCE_FILES, b"x"))
    with pytest.raises(SegueError, match="Cannot convert"):
        sources.pull(tmp_path, "llm", sources.STARTERS[2])
    assert not sources.locate(tmp_path, "llm", sources.STARTERS[2]).exists()


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_an_interrupted_build_is_safe_to_rerun(tmp_path, error):
    target, source = tmp_path / "model", tmp_path / "source"
    source.mkdir()

    def half(path):
        path.write_text("ha")
        raise error

    with pytest.raises((KeyboardInterrupt, SegueError)):
        build_once(target, half, source)
    assert not target.exists() and source.exists()
    (tmp_path / "model.partial" / "model").mkdir(parents=True)  # As a killed process leaves it.
    assert build_once(target, lambda path: path.write_text("whole"), source).read_text() == "whole"
    assert not source.exists() and not (tmp_path / "model.partial").exists()


def test_builders_at_once_build_once(tmp_path):
    together, built = threading.Barrier(4), []

    def pull(_):
        together.wait()
        return build_once(tmp_path / "m", lambda p: built.append(p.write_text("x")), tmp_path / "s")

    with ThreadPoolExecutor(4) as pool:
        assert all(path.read_text() == "x" for path in pool.map(pull, range(4)))
    assert len(built) == 1


async def test_a_missing_extra(catalog, monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "gguf" else real(n))
    with pytest.raises(SegueError, match=r"\.\[local\].*SEGUE_LLM_URL"):
        await catalog().warm([])


async def test_a_file_that_is_no_model(catalog, tmp_path):
    settings = {"llm": {"model": str(tmp_path / "x.gguf")}}
    with pytest.raises(SegueError, match="does not exist"):
        await catalog(**settings).warm([])
    (tmp_path / "x.gguf").write_text("Not a model")
    with pytest.raises(SegueError, match=r"cannot load x\.gguf"):
        await catalog(**settings).warm([])


async def test_a_cancelled_job_never_runs():
    worker, release, ran = Worker("test"), threading.Event(), []
    first = asyncio.create_task(worker.run(release.wait))
    second = asyncio.create_task(worker.run(lambda: ran.append(1)))
    await asyncio.sleep(0)
    second.cancel()
    await asyncio.wait([second])
    release.set()
    await first
    await worker.run(lambda: None)
    worker.close()
    assert not ran


async def test_each_prompt_keeps_its_slot():
    slots = Slots()

    async def slot(prompt, text=""):
        async with slots.take(View(prompt, (Message("user", text),))) as taken:
            return taken.id

    first = [await slot(str(n)) for n in range(SLOTS)]
    assert len(set(first)) == SLOTS
    assert [await slot(str(n), "later") for n in range(SLOTS)] == first
    assert await slot("new") == first[0]
    async with slots.take(View("new")) as busy:
        assert await slot("new") != busy.id


async def test_a_stage_keeps_its_slot_when_a_calls_values_are_added_to_its_prompt():
    slots, taken = Slots(), []
    for text in ("Shared. Branches.", "Shared. Payments.", "Shared. Branches. Card: debit"):
        async with slots.take(View(text, reusable=(7, 17))) as slot:
            taken.append(slot.id)
    assert taken[0] == taken[2] != taken[1]


def test_the_models_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {
        "SEGUE_MODELS_DIR": str(tmp_path),
        "SEGUE_STT_URL": "http://me:hunter2@127.0.0.1:1/v1",
        "COLUMNS": "300",
    }
    _, chat, transcription, *_ = CliRunner().invoke(models.app, env=env).output.splitlines()
    assert chat.split()[:3] == ["chat", "SmolLM2-1.7B-Instruct", "no"]
    assert "http://127.0.0.1:1/v1" in transcription
