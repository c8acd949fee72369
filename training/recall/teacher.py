"""The embeddings that recall's small models imitate: those of a much larger English model."""

import dbm.dumb
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from django.conf import settings

from profiles.encoder.graph import Floats
from profiles.encoder.runtime import batches, encoder
from training.dataset import digest

TEACHER = "sentence-transformers/all-mpnet-base-v2"


def remembered(name: str, embed: Callable[[list[str]], Floats], texts: Sequence[str]) -> Floats:
    """Embedding takes minutes, so the cache folder keeps the results for the next run."""
    with dbm.dumb.open(Path(settings.CACHE_DIR) / f"training-{name}") as store:
        if new := [text for text in dict.fromkeys(texts) if digest(text) not in store]:
            for text, vector in zip(new, embed(new), strict=True):
                store[digest(text)] = vector.astype(np.float16).tobytes()
        return np.array([np.frombuffer(store[digest(text)], np.float16) for text in texts], "f")


def stored_vectors(texts: Sequence[str]) -> torch.Tensor:
    """As the product stores them with a memory."""
    return torch.from_numpy(remembered("encoder", encoder().embed, texts))


def taught_vectors(texts: Sequence[str]) -> torch.Tensor:
    return torch.from_numpy(remembered("teacher", ask_teacher, texts))


def ask_teacher(texts: list[str]) -> Floats:
    from transformers import AutoModel, AutoTokenizer  # needed only for text that is new

    tokenizer, model = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER)
    if torch.cpu._is_avx512_bf16_supported():
        model = model.bfloat16()
    rows = tokenizer(texts, truncation=True, max_length=128)["input_ids"]
    vectors = torch.empty(len(texts), model.config.hidden_size)
    with torch.no_grad():
        for batch in batches(rows, 1024):
            padded = tokenizer.pad({"input_ids": [rows[i] for i in batch]}, return_tensors="pt")
            states = model(**padded).last_hidden_state.float()
            vectors[batch] = (states * padded["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(vectors).numpy()
