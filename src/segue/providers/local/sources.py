"""What an embedded model's name stands for: where its files are, and how to get them."""

import importlib.util
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from segue.errors import SegueError
from segue.providers.local import hub
from segue.providers.local.build import build_once

log = logging.getLogger(__name__)

Role = Literal["llm", "stt", "tts", "realtime"]

STARTERS = tuple(f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("1.7B", "360M", "135M"))
WHISPERS = tuple(f"openai/whisper-{size}" for size in ("base", "tiny", "small"))
VOICES = (  # Women and men in turn, so that neighbours are easy to tell apart.
    "en_US-ljspeech-medium",
    "en_US-john-medium",
    "en_US-kristin-medium",
    "en_US-norman-medium",
    "en_GB-cori-high",
    "en_US-bryce-medium",
)
ENGLISH_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULTS: dict[Role, str] = {"llm": STARTERS[0], "stt": WHISPERS[0], "tts": VOICES[0]}
FORMS: dict[Role, str] = {
    "llm": "a .gguf path, owner/repo/file.gguf, or a SmolLM2 Instruct repository",
    "stt": "a faster-whisper folder or repository, or openai/whisper-*",
    "tts": "a Piper voice such as en_US-john-medium, or an .onnx path",
}

_VOICES_REPO = "rhasspy/piper-voices"
_VOICE = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w{1,40})-(x_low|low|medium|high)")
_REPO = r"\w[\w.-]*/\w[\w.-]*"
_HUB_GGUF = re.compile(rf"({_REPO})/((?:\w[\w.-]*/)*\w[\w.-]*\.gguf)")
_MODULES: dict[Role, tuple[str, ...]] = {
    "llm": ("xllamacpp", "gguf", "ml_dtypes", "safetensors"),
    "stt": ("faster_whisper", "safetensors"),
    "tts": ("piper",),
}


def is_built_in(role: Role, name: str) -> bool:
    """Whether an agent may ask for it: these reach only fixed repositories, and no path."""
    if role == "tts":
        return bool(_VOICE.fullmatch(name))
    return name in (STARTERS if role == "llm" else WHISPERS)


def is_loadable(role: Role, name: str) -> bool:
    """Whether the settings may ask for it."""
    if role == "stt":
        return "/" in name or Path(name).is_dir()
    return is_built_in(role, name) or name.endswith(".gguf" if role == "llm" else ".onnx")


def require_extra(role: Role) -> None:
    missing = [name for name in _MODULES[role] if importlib.util.find_spec(name) is None]
    if missing:
        raise SegueError(
            f"The embedded models need the `local` extra ({missing[0]} is missing). In a clone, "
            f"run `pip install '.[local]'`, or name a service in SEGUE_{role.upper()}_URL."
        )


def locate(models_dir: Path, role: Role, name: str) -> Path:
    """Where the model is, or will be once it is pulled."""
    if remote := _remote_file(role, name):
        return hub.repo_folder(models_dir, remote[0]) / remote[1]
    if role == "llm" and name in STARTERS:
        return models_dir / "llm" / f"{name.partition('/')[2]}.gguf"
    if role == "stt" and re.fullmatch(_REPO, name) and not Path(name).is_dir():
        return models_dir / "stt" / name.replace("/", "--")
    return Path(name).expanduser()


def pull(models_dir: Path, role: Role, name: str) -> Path:
    """Download and convert the model, unless that has been done. Blocks."""
    require_extra(role)
    path = locate(models_dir, role, name)
    if remote := _remote_file(role, name):
        if role == "tts":
            hub.fetch(models_dir, remote[0], f"{remote[1]}.json")
        return hub.fetch(models_dir, *remote)
    if path == Path(name).expanduser():
        if not path.exists():
            raise SegueError(f"The model {name} does not exist.")
        return path
    make = _convert if role == "llm" or name.startswith("openai/whisper-") else _gather
    folder = hub.repo_folder(models_dir, name)
    return build_once(path, lambda target: make(models_dir, name, target), folder)


def can_run_multilingual() -> bool:
    """The multilingual encoder runs on two libraries of the `local` extra."""
    return all(map(importlib.util.find_spec, ("ctranslate2", "safetensors")))


def locate_encoder(models_dir: Path, repo: str) -> Path:
    """Where a sentence encoder's weights are, or will be once it is pulled."""
    if repo == ENGLISH_ENCODER:
        return hub.repo_folder(models_dir, repo) / "onnx/model.onnx"
    return models_dir / "encoder" / repo.partition("/")[2]


def pull_encoder(models_dir: Path, repo: str) -> tuple[Path, Path]:
    """The encoder's tokenizer and weights, downloaded and converted if need be. Blocks."""
    if repo == ENGLISH_ENCODER:
        tokenizer = hub.fetch(models_dir, repo, "tokenizer.json")
        return tokenizer, hub.fetch(models_dir, repo, "onnx/model.onnx")
    path, folder = locate_encoder(models_dir, repo), hub.repo_folder(models_dir, repo)
    build_once(path, lambda target: _convert(models_dir, repo, target), folder)
    return path / "tokenizer.json", path


def _remote_file(role: Role, name: str) -> tuple[str, str] | None:
    """The repository and file of a model that is used as it is published."""
    if role == "tts" and (voice := _VOICE.fullmatch(name)):
        locale, language, speaker, quality = voice.groups()
        return _VOICES_REPO, f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    if role == "llm" and (file := _HUB_GGUF.fullmatch(name)) and not Path(name).exists():
        return file[1], file[2]
    return None


def _convert(models_dir: Path, repo: str, target: Path) -> None:
    files: tuple[str, ...]
    convert: Callable[[Path, Path], None]
    if repo in STARTERS:
        from segue.providers.local import convert_llama

        files, convert = convert_llama.SOURCE_FILES, convert_llama.convert
    elif repo == MULTILINGUAL_ENCODER:
        from segue.providers.local import convert_encoder

        files, convert = convert_encoder.SOURCE_FILES, convert_encoder.convert
    else:
        from segue.providers.local import convert_whisper

        files, convert = convert_whisper.SOURCE_FILES, convert_whisper.convert
    log.info("Fetching and converting %s; this happens once", repo)
    for file in files:
        hub.fetch(models_dir, repo, file)
    folder = hub.repo_folder(models_dir, repo)
    try:
        convert(folder, target)
    except OSError:
        raise
    except Exception as error:  # Three libraries read these files, each with its own errors.
        raise SegueError(
            f"Cannot convert {repo}: {error}. Delete {folder} to download it again."
        ) from None


def _gather(models_dir: Path, repo: str, target: Path) -> None:
    """Collect a repository that is already in faster-whisper's format."""
    files = [hub.fetch(models_dir, repo, name) for name in ("config.json", "tokenizer.json")]
    for name in ("vocabulary.json", "vocabulary.txt", "preprocessor_config.json"):
        try:
            files.append(hub.fetch(models_dir, repo, name))
        except hub.NotOnHub:
            continue
    files.append(hub.fetch(models_dir, repo, "model.bin"))
    target.mkdir()
    for file in files:
        file.replace(target / file.name)
