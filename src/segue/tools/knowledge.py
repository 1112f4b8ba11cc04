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
from segue.routing.multilingual.evidence import likely_language
from segue.routing.multilingual.selection import is_english, undeclared_encoder
from segue.tools.passages import passages

CACHED_CHARACTERS = 10_000_000
MAX_WAITING = 1000
MAX_EXPECTED = 10_000
BATCH = 16
MAX_QUERY_WORDS = 100
RELEVANT = 0.37
"""The least score of a passage: its cosine, plus `WORD_WEIGHT` for the words that it shares."""
WORD_WEIGHT = 0.25
NEAR_BEST = 0.1

_Key = tuple[Encoder, str]
"""A document has an index for each encoder that it is searched with."""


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
        self._indexes: LRUCache[_Key, Index] = LRUCache(
            CACHED_CHARACTERS, lambda index: index.characters
        )
        self._building: dict[_Key, tuple[float, asyncio.Task[None]]] = {}
        self._lock = asyncio.Lock()
        self._expected: LRUCache[int, Sequence[Encoder]] = LRUCache(MAX_EXPECTED)
        """By a document's hash, the encoders of a multilingual agent that has it."""
        self._english: LRUCache[int, bool] = LRUCache(MAX_EXPECTED)
        """By a document's hash, whether the latest other agent to have it named its language."""

    async def warm(
        self, sources: Sequence[Source], encoders: Sequence[Encoder], *, declared: bool
    ) -> None:
        """Index an agent's documents with each of its encoders. `declared`: it names a language."""
        hashes = [hash(source.text) for source in sources]
        if encoders[0].is_multilingual:
            self._expected.update(dict.fromkeys(hashes, encoders))
        else:
            self._english.update(dict.fromkeys(hashes, declared))
        for encoder in encoders:
            await self.prepare(sources, None, encoder)

    async def encoder_for(self, sources: Sequence[Source], text: str) -> Encoder:
        """The encoder to search with. A search names no agent, so its documents stand for one."""
        english, hashes = self._encoder, [hash(source.text) for source in sources]
        known = [self._expected.get(each) for each in hashes]
        if not (known and all(known)):
            if any(map(self._english.get, hashes)):
                return english
            return await asyncio.to_thread(undeclared_encoder, english, text)
        indexed = all(english in (encoders or ()) for encoders in known)
        in_english = indexed and await asyncio.to_thread(is_english, english, text)
        return english if in_english else english.multilingual

    async def prepare(
        self, sources: Sequence[Source], wait_s: float | None, encoder: Encoder | None = None
    ) -> None:
        """Index new documents, waiting up to `wait_s`. Indexing continues after that."""
        keys = [(encoder or self._encoder, source.text) for source in sources if source.text]
        keys = [key for key in keys if key not in self._indexes]
        for key in keys:
            if key not in self._building and len(self._building) < MAX_WAITING:
                self._building[key] = time.monotonic(), asyncio.create_task(self._build(*key))
        if builds := [self._building[key] for key in keys if key in self._building]:
            starts, tasks = zip(*builds, strict=True)
            # Counted from the start, or a long document would hold up every turn until it is ready.
            left = None if wait_s is None else max(starts) + wait_s - time.monotonic()
            for task in (await asyncio.wait(tasks, timeout=left))[0]:
                task.result()

    async def search(
        self, sources: Sequence[Source], text: str, encoder: Encoder | None = None
    ) -> tuple[str, ...]:
        encoder, indexes = encoder or self._encoder, []
        for document in dict.fromkeys(source.text or "" for source in sources):
            if index := self._indexes.get((encoder, document)):
                indexes.append(index)
        if not indexes or not text.strip():
            return ()
        return await asyncio.to_thread(self._best, encoder, indexes, text)

    def _best(self, encoder: Encoder, indexes: list[Index], text: str) -> tuple[str, ...]:
        query = encoder.encode([text])[0]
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

    async def _build(self, encoder: Encoder, document: str) -> None:
        try:
            # One at a time and in short batches, which leaves the other cores to calls.
            async with self._lock:
                texts, rows = await asyncio.to_thread(_cut, document)
                vectors = np.empty((len(texts), DIMENSIONS), np.float32)
                for start in range(0, len(texts), BATCH):
                    part = slice(start, start + BATCH)
                    vectors[part] = await asyncio.to_thread(encoder.encode, texts[part])
            if len(document) <= self._indexes.maxsize:
                self._indexes[encoder, document] = Index(texts, vectors, rows, len(document))
        finally:
            del self._building[encoder, document]

    async def aclose(self) -> None:
        tasks = [task for _, task in self._building.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _cut(document: str) -> tuple[list[str], dict[str, list[int]]]:
    texts = [str(passage) for passage in passages(document, likely_language(document))]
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
