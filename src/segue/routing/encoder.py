"""Sentences as unit vectors, so that a dot product measures how alike two meanings are."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from segue.errors import ProviderError
from segue.providers.local.hub import fetch

Vectors = NDArray[np.float32]

REPO = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 256
MAX_CHARACTERS = 8 * MAX_TOKENS
CACHED_TEXTS = 8192


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def likeness(these: Vectors, those: Vectors) -> float:
    """The cosine of the closest pair of rows, and 0 if there is none."""
    return float((these @ those.T).max(initial=0))


class Encoder:
    """Holds the model, loaded on first use, and an LRU cache that `encode` fills on request.

    Every method blocks, and may be called from several threads.
    """

    def __init__(self, models_dir: Path) -> None:
        self._models_dir = models_dir
        self._loading = threading.Lock()
        self._model: tuple[Any, Any] | None = None
        self._caching = threading.Lock()
        self._cache: LRUCache[str, Vectors] = LRUCache(CACHED_TEXTS)

    def load(self) -> None:
        """Download the model if need be, and read it."""
        self._loaded()

    def encode(self, texts: Sequence[str], *, remember: bool = False) -> Vectors:
        """One row for each text, from its first `MAX_TOKENS` tokens.

        `remember` keeps the vectors for next time. Leave it off for a caller's words, which
        should not outlive the call.
        """
        texts = [text[:MAX_CHARACTERS] for text in texts]
        with self._caching:  # Even a read reorders the cache.
            known = {text: self._cache[text] for text in texts if text in self._cache}
        fresh = self._embed([text for text in dict.fromkeys(texts) if text not in known])
        if remember:
            with self._caching:
                self._cache.update(fresh)
        known.update(fresh)
        return np.array([known[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    def _embed(self, texts: Sequence[str]) -> dict[str, Vectors]:
        # Only texts of one length share a batch: on one thread, padding costs more than it saves.
        by_length: defaultdict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for text in texts:
            # JSON can carry half a surrogate pair, which the tokenizer refuses.
            ids = self._loaded()[0].encode(text.encode(errors="replace").decode()).ids
            by_length[len(ids)].append((text, ids))
        vectors: dict[str, Vectors] = {}
        for length, group in by_length.items():
            size = 2 * MAX_TOKENS // length
            for start in range(0, len(group), size):
                names, rows = zip(*group[start : start + size], strict=True)
                vectors.update(zip(names, map(np.copy, self._run(rows)), strict=True))
        return vectors

    def _run(self, rows: Sequence[list[int]]) -> Vectors:
        ids = np.array(rows, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return unit(self._loaded()[1].run(None, inputs)[0].mean(axis=1))

    def _loaded(self) -> tuple[Any, Any]:
        with self._loading:
            if self._model is None:
                self._model = _read(self._models_dir)
            return self._model


def _read(models_dir: Path) -> tuple[Any, Any]:
    # Imported late, so that commands which never route start quickly.
    import onnxruntime
    from tokenizers import Tokenizer

    vocabulary = fetch(models_dir, REPO, "tokenizer.json")
    weights = fetch(models_dir, REPO, "onnx/model.onnx")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
        session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a narrower base class.
        raise ProviderError(
            f"The files of {REPO} cannot be read. Delete them from the models folder to "
            "download them again."
        ) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.encode_special_tokens = True
    return tokenizer, session
