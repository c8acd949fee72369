"""Fetch the encoder's published weights and compile them, once, into the shared cache."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from django.conf import settings
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from profiles.encoder.graph import build_graph, quantise_rows
from profiles.encoder.pieces import sentencepiece_model

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The shipped tagger is trained on exactly these weights.
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WEIGHTS_SHA256 = "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"
FILES = ("tokenizer.json", "model.safetensors")
WORD_TABLE = "embeddings.word_embeddings.weight"
WORD_TABLE_SHAPE = (250_037, 384)
# Rename this whenever the compiled files change.
COMPILED = "encoder-int8-v4"


class EncoderUnavailable(Exception):
    """The message is one sentence that tells the operator what to do."""


def ensure_encoder() -> Path:
    """Return the folder of the compiled encoder. Only the first call ever needs the network."""
    return compiled(COMPILED, published_model)


def ensure_embedder() -> tuple[str, Path]:
    """The name and compiled folder of the model that embeds: the operator's own, if it differs."""
    if (digest := named_digest()) in (None, WEIGHTS_SHA256):
        return MODEL, ensure_encoder()
    return f"sha256:{digest}", compiled(f"{COMPILED}-{digest}", named_folder)


def compiled(name: str, source: Callable[[], Path]) -> Path:
    folder = Path(settings.CACHE_DIR) / name
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                draft = folder.with_suffix(".draft")
                shutil.rmtree(draft, ignore_errors=True)
                compile_encoder(source(), draft)
                draft.rename(folder)
    except OSError as error:
        raise EncoderUnavailable(
            f"The encoder could not be written to {folder.parent}: {error.strerror}."
        ) from error
    return folder


def published_model() -> Path:
    """The folder that holds FILES: the operator's, or else a download from the hub."""
    return named_folder() if named_digest() == WEIGHTS_SHA256 else download_model()


def named_digest() -> str | None:
    """Of the weights in the operator's folder. They are large, so each version is hashed once."""
    if not settings.ENCODER_DIR:
        return None
    weights = (named_folder() / "model.safetensors").resolve()
    state = weights.stat()
    version = hashlib.sha256(f"{weights}:{state.st_size}:{state.st_ctime_ns}".encode())
    note = Path(settings.CACHE_DIR) / "digests" / version.hexdigest()
    with suppress(OSError):
        if noted := note.read_text():
            return noted
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest)
    return digest


def named_folder() -> Path:
    folder = Path(settings.ENCODER_DIR).expanduser()
    for name in FILES:
        if not (folder / name).is_file():
            raise EncoderUnavailable(
                f"MEMSTEWARD_ENCODER_DIR is {folder}, which lacks {name} from {MODEL}."
            )
    return folder


def download_model() -> Path:
    from huggingface_hub import hf_hub_download  # slow to import, and needed once

    cache = Path(settings.CACHE_DIR) / "hub"
    try:
        paths = [hf_hub_download(MODEL, name, revision=REVISION, cache_dir=cache) for name in FILES]
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        raise EncoderUnavailable(
            f"{MODEL} could not be downloaded ({type(error).__name__}): check the connection, or "
            f"put its {' and '.join(FILES)} in a folder and name that in MEMSTEWARD_ENCODER_DIR."
        ) from error
    return Path(paths[0]).parent


def compile_encoder(source: Path, target: Path, *, quantised: bool = True) -> None:
    wrong = EncoderUnavailable(f"{source / 'model.safetensors'} is not the weights of {MODEL}.")
    try:
        weights = load_file(source / "model.safetensors")
    except SafetensorError as error:
        raise wrong from error
    if WORD_TABLE not in weights or weights[WORD_TABLE].shape != WORD_TABLE_SHAPE:
        raise wrong

    try:
        pieces = sentencepiece_model((source / "tokenizer.json").read_bytes())
    except (ValueError, LookupError, TypeError) as error:
        raise EncoderUnavailable(f"{source / 'tokenizer.json'} is not {MODEL}'s.") from error

    target.mkdir(parents=True)
    table = weights.pop(WORD_TABLE)
    if quantised:
        # In slices, so that a small host never holds several copies of the table.
        slices = [quantise_rows(rows) for rows in np.array_split(table, 32)]
        words, scales = (np.concatenate(parts) for parts in zip(*slices, strict=True))
    else:
        words, scales = table, np.ones(len(table), np.float32)
    np.save(target / "words.npy", words)
    np.save(target / "scales.npy", scales)
    (target / "encoder.onnx").write_bytes(build_graph(weights, quantised=quantised))
    # The tagger ships as a difference from these.
    (target / "layers.safetensors").write_bytes(save(weights))
    (target / "pieces.model").write_bytes(pieces)
