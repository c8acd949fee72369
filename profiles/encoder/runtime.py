"""Run the compiled encoder."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
from django.conf import settings
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from profiles import cores
from profiles.encoder.download import MODEL, ensure_embedder, ensure_encoder
from profiles.encoder.graph import WIDTH, Floats

Lengths = NDArray[np.int32]
T = TypeVar("T")

START, PADDING, END, UNKNOWN = range(4)
MAX_TOKENS = 128  # the length that the model was trained to embed
BATCH_TOKENS = 512  # larger batches fall out of the CPU's cache and run slower


class Network:
    """A graph of words, ready to run."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = settings.ENCODER_THREADS
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            graph,
            options,
            ["CPUExecutionProvider"],
            # That fused kernel is several times slower than the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )

    def __call__(self, words: Floats, lengths: Lengths) -> Floats:
        cores.roam()
        states: Floats = self._session.run(None, {"words": words, "lengths": lengths})[0]
        return states


class WordTable:
    def __init__(self, folder: Path) -> None:
        # Mapped, so that all processes share one copy and load only the rows they use.
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._scales = np.load(folder / "scales.npy")[:, None]

    def __call__(self, rows: Sequence[Sequence[int]]) -> tuple[Floats, Lengths]:
        longest = max(lengths := [len(row) for row in rows])
        ids = np.array([[*row, *[PADDING] * (longest - len(row))] for row in rows])
        words = self._words.take(ids, 0).astype(np.float32)
        words *= self._scales.take(ids, 0)
        return words, np.array(lengths, np.int32)


class Encoder:
    """It embeds with the `embedder`'s weights. The tagger reads the words of those in `folder`."""

    def __init__(self, folder: Path, name: str = MODEL, embedder: Path | None = None) -> None:
        self.name, embedder = name, embedder or folder
        self.tokenizer = SentencePieceProcessor(model_proto=(folder / "pieces.model").read_bytes())
        self.word_vectors = WordTable(folder)
        self._embedded_words = self.word_vectors if embedder == folder else WordTable(embedder)
        self._network = Network((embedder / "encoder.onnx").read_bytes())

    def token_ids(self, text: str) -> list[int]:
        """Without START and END."""
        ids: list[int] = self.tokenizer.encode(text.encode(errors="replace").decode())
        return ids

    def row(self, text: str, most_tokens: int) -> list[int]:
        return framed(self.token_ids(text), most_tokens)

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text, from its first MAX_TOKENS tokens."""
        rows = [self.row(text, MAX_TOKENS) for text in texts]
        vectors = np.empty((len(rows), WIDTH), np.float32)
        for batch in batches(rows):
            words, lengths = self._embedded_words([rows[index] for index in batch])
            states = self._network(words, lengths)
            for index, row, length in zip(batch, states, lengths, strict=True):
                vectors[index] = row[:length].sum(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def framed(token_ids: Sequence[int], most_tokens: int) -> list[int]:
    return [START, *token_ids[: most_tokens - 2], END]


def batches(rows: Sequence[Sequence[int]], tokens: int = BATCH_TOKENS) -> Iterator[list[int]]:
    """Group the rows' indices by length, so that little of a batch is padding."""
    batch: list[int] = []
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
        if batch and (len(batch) + 1) * len(rows[index]) > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def once_per_process(load: Callable[[], T]) -> Callable[[], T]:
    """Like functools.cache, but threads that ask at once wait for a single load."""
    kept: list[T] = []
    lock = threading.Lock()

    @wraps(load)
    def loaded() -> T:
        if not kept:
            with lock:
                kept[:] = kept or [load()]
        return kept[0]

    return loaded


@once_per_process
def encoder() -> Encoder:
    return Encoder(ensure_encoder(), *ensure_embedder())
