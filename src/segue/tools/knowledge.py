"""Finds the passages of an agent's documents that bear on what the caller said."""

import asyncio
import math
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from segue.agent.tools import Source
from segue.routing.encoder import DIMENSIONS, Encoder, Vectors
from segue.tools.passages import passages

CACHED_CHARACTERS = 10_000_000
MAX_WAITING = 1000
BATCH = 16
MAX_QUERY_WORDS = 100
RELEVANT = 0.37
"""The least score of a passage: its cosine, plus `WORD_WEIGHT` for the words that it shares."""
WORD_WEIGHT = 0.25
NEAR_BEST = 0.1


@dataclass(frozen=True, slots=True)
class Index:
    texts: list[str]
    vectors: Vectors
    rows: dict[str, list[int]]
    """The passages that hold each word."""
    characters: int
    """The document's length, which is what counts against the cache's limit."""


class Knowledge:
    """Holds an index of each recently used document. `prepare` builds them in the background."""

    def __init__(self, encoder: Encoder, budget: int) -> None:
        self._encoder, self._budget = encoder, budget
        self._indexes: LRUCache[str, Index] = LRUCache(
            CACHED_CHARACTERS, lambda index: index.characters
        )
        self._building: dict[str, tuple[float, asyncio.Task[None]]] = {}
        self._lock = asyncio.Lock()

    async def prepare(self, sources: Sequence[Source], wait_s: float | None) -> None:
        """Index new documents, waiting up to `wait_s`. Indexing continues after that."""
        texts = [s.text for s in sources if s.text and s.text not in self._indexes]
        for text in texts:
            if text not in self._building and len(self._building) < MAX_WAITING:
                self._building[text] = time.monotonic(), asyncio.create_task(self._build(text))
        if builds := [self._building[text] for text in texts if text in self._building]:
            starts, tasks = zip(*builds, strict=True)
            # Counted from the start, or a long document would hold up every turn until it is ready.
            left = None if wait_s is None else max(starts) + wait_s - time.monotonic()
            for task in (await asyncio.wait(tasks, timeout=left))[0]:
                task.result()

    async def search(self, sources: Sequence[Source], text: str) -> tuple[str, ...]:
        indexes = []
        for document in dict.fromkeys(source.text or "" for source in sources):
            if index := self._indexes.get(document):
                indexes.append(index)
        if not indexes or not text.strip():
            return ()
        return await asyncio.to_thread(self._best, indexes, text)

    def _best(self, indexes: list[Index], text: str) -> tuple[str, ...]:
        query = self._encoder.encode([text])[0]
        cosines = np.concatenate([index.vectors @ query for index in indexes])
        scores = cosines + WORD_WEIGHT * _shared_words(indexes, text)
        floor = max(RELEVANT, scores.max(initial=0) - NEAR_BEST)
        texts = [each for index in indexes for each in index.texts]
        rows = np.flatnonzero(scores >= floor)
        found: list[str] = []
        room = self._budget
        for row in rows[np.argsort(-scores[rows], kind="stable")]:
            if found and len(texts[row]) > room:
                break
            if texts[row] not in found:
                found.append(texts[row][:room])
                room -= len(found[-1])
        return tuple(found)

    async def _build(self, document: str) -> None:
        try:
            # One at a time and in short batches, which leaves the other cores to calls.
            async with self._lock:
                texts, rows = await asyncio.to_thread(_cut, document)
                vectors = np.empty((len(texts), DIMENSIONS), np.float32)
                for start in range(0, len(texts), BATCH):
                    part = slice(start, start + BATCH)
                    vectors[part] = await asyncio.to_thread(self._encoder.encode, texts[part])
            if len(document) <= self._indexes.maxsize:
                self._indexes[document] = Index(texts, vectors, rows, len(document))
        finally:
            del self._building[document]

    async def aclose(self) -> None:
        tasks = [task for _, task in self._building.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _cut(document: str) -> tuple[list[str], dict[str, list[int]]]:
    texts = [str(passage) for passage in passages(document)]
    rows = defaultdict(list)
    for row, text in enumerate(texts):
        for word in _words(text):
            rows[word].append(row)
    return texts, dict(rows)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(word.removesuffix("s") for word in re.findall(r"\w+", text.lower())))


def _shared_words(indexes: list[Index], text: str) -> NDArray[np.float64]:
    """From 0 to 1, with rare words counting most. Vectors blur names and codes; this does not."""
    shares = [np.zeros(len(index.texts)) for index in indexes]
    size, total = sum(map(len, shares)), 0.0
    for word in _words(text)[:MAX_QUERY_WORDS]:
        holders = [index.rows.get(word, []) for index in indexes]
        weight = math.log(1 + (size + 1) / (sum(map(len, holders)) + 1))
        total += weight
        for share, rows in zip(shares, holders, strict=True):
            share[rows] += weight
    return np.concatenate(shares) / (total or 1)
