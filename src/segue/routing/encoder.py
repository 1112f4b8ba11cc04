"""Sentences as unit vectors, so that a dot product measures how alike two meanings are."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from segue.errors import ProviderError
from segue.providers.local import sources

Vectors = NDArray[np.float32]
_Run = Callable[[Sequence[list[int]]], Any]
"""From rows of token ids to a vector for each token."""

REPO = sources.ENGLISH_ENCODER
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

    def __init__(self, models_dir: Path, repo: str = REPO) -> None:
        self._models_dir, self.repo = models_dir, repo
        self.is_multilingual = repo == sources.MULTILINGUAL_ENCODER
        self.multilingual: Encoder = (
            self if self.is_multilingual else Encoder(models_dir, sources.MULTILINGUAL_ENCODER)
        )
        """The encoder for other languages. The two models' vectors cannot be compared."""
        self._loading = threading.Lock()
        self._model: tuple[Any, _Run] | None = None
        self._caching = threading.Lock()
        self._cache: LRUCache[str, Vectors] = LRUCache(CACHED_TEXTS)

    @property
    def fetched(self) -> bool:
        """Whether it can be loaded without a download."""
        return sources.locate_encoder(self._models_dir, self.repo).exists()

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

    def encode_tokens(self, text: str) -> Vectors:
        """The text's vector, and then one for each of its tokens. No text gives no rows."""
        if not text:
            return self.encode([])
        tokens = self._loaded()[1]([self._ids(text[:MAX_CHARACTERS])])[0]
        return unit(np.vstack([tokens.mean(axis=0), tokens[1:-1]]))

    def knows(self, word: str) -> bool:
        """Whether the word is one token, as the common words of the model's language are."""
        return self._loaded()[0].token_to_id(word) is not None

    def _ids(self, text: str) -> list[int]:
        # JSON can carry half a surrogate pair, which the tokenizer refuses.
        ids: list[int] = self._loaded()[0].encode(text.encode(errors="replace").decode()).ids
        return ids

    def _embed(self, texts: Sequence[str]) -> dict[str, Vectors]:
        # Only texts of one length share a batch: on one thread, padding costs more than it saves.
        by_length: defaultdict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for text in texts:
            ids = self._ids(text)
            by_length[len(ids)].append((text, ids))
        vectors: dict[str, Vectors] = {}
        for length, group in by_length.items():
            size = 2 * MAX_TOKENS // length
            for start in range(0, len(group), size):
                names, rows = zip(*group[start : start + size], strict=True)
                means = unit(self._loaded()[1](rows).mean(axis=1))
                vectors.update(zip(names, map(np.copy, means), strict=True))
        return vectors

    def _loaded(self) -> tuple[Any, _Run]:
        with self._loading:
            if self._model is None:
                self._model = _read(self._models_dir, self.repo)
            return self._model


def _read(models_dir: Path, repo: str) -> tuple[Any, _Run]:
    # The runtimes are imported late, so that commands which never route start quickly.
    from tokenizers import Tokenizer

    vocabulary, weights = sources.pull_encoder(models_dir, repo)
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
        run = _on_ctranslate2(weights) if weights.is_dir() else _on_onnxruntime(weights)
    except Exception as error:  # No library has a narrower base class.
        raise ProviderError(
            f"The files of {repo} cannot be read. Delete them from the models folder to "
            "download them again."
        ) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.encode_special_tokens = True
    return tokenizer, run


def _on_onnxruntime(weights: Path) -> _Run:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])

    def run(rows: Sequence[list[int]]) -> Any:
        ids = np.array(rows, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return session.run(None, inputs)[0]

    return run


def _on_ctranslate2(weights: Path) -> _Run:
    import ctranslate2

    model = ctranslate2.Encoder(str(weights), intra_threads=1)
    return lambda rows: np.array(model.forward_batch(list(rows)).last_hidden_state)
