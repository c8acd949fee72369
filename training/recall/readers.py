"""The networks that give a text's topic: a large English teacher, and small bilingual pupils."""

from collections.abc import Callable, Sequence
from itertools import chain
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from profiles.encoder.download import ensure_encoder
from profiles.encoder.graph import Weights
from profiles.encoder.runtime import PADDING, batches, encoder, framed
from profiles.recall.network import TOPIC_WIDTH
from profiles.recall.ranker import MOST_TOKENS
from training.model import Model, half_precision
from training.recall.examples import Batch

Topics = Callable[[Sequence[str]], Tensor]

TEACHER = "mixedbread-ai/mxbai-embed-large-v1"
# Tokens, by device. On a CPU, larger batches fall out of its cache.
READ_AT_ONCE = {"cuda": 65_536, "cpu": 1280}


class Rows:
    """Tokenised texts, kept on the device."""

    def __init__(self, rows: Sequence[Sequence[int]], padding: int) -> None:
        self.rows, self.padding = rows, padding
        self.ids = torch.as_tensor(np.fromiter(chain.from_iterable(rows), np.int32))
        self.lengths = torch.as_tensor(np.fromiter(map(len, rows), np.int64))
        self.starts = self.lengths.cumsum(0) - self.lengths

    def padded(self, batch: list[int]) -> tuple[Tensor, Tensor]:
        """The ids of a batch from `batches`, and which of them are tokens."""
        chosen, places = torch.as_tensor(batch), torch.arange(len(self.rows[batch[-1]]))
        is_token = places < self.lengths[chosen, None]
        ids = self.ids[(self.starts[chosen, None] + places) * is_token]
        return ids.where(is_token, self.padding), is_token

    def shuffled(self, tokens: int, random: Random) -> list[list[int]]:
        order = random.sample(range(len(self.rows)), len(self.rows))
        steps = [[order[i] for i in s] for s in batches([self.rows[i] for i in order], tokens)]
        return random.sample(steps, len(steps))


class Reader(nn.Module):
    """Called with `Rows.padded`, it gives a unit vector for each row."""

    def tokenised(self, texts: Sequence[str]) -> Rows:
        raise NotImplementedError

    def read(self, texts: Sequence[str]) -> Tensor:
        rows = self.tokenised(texts)
        steps = list(batches(rows.rows, READ_AT_ONCE[rows.ids.device.type]))
        with half_precision():
            topics = torch.cat([self(*rows.padded(batch)) for batch in steps])
        return topics[torch.as_tensor(list(chain.from_iterable(steps))).argsort()]

    @torch.no_grad()
    def tabled(self, labelled: Sequence[Batch]) -> Topics:
        """The topics that it now gives the batches' texts, to look up."""
        texts = sorted({text for batch in labelled for text in batch.turns + batch.memories})
        table, places = self.read(texts), {text: place for place, text in enumerate(texts)}
        return lambda wanted: table[[places[text] for text in wanted]]


class Teacher(Reader):
    def __init__(self) -> None:
        from transformers import AutoModel, AutoTokenizer  # large, and only needed here

        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(TEACHER).backend_tokenizer
        self.tokenizer.enable_truncation(MOST_TOKENS)
        self.tokenizer.no_padding()
        with torch.device("cpu"):  # loading it straight onto a GPU needs another package
            model = AutoModel.from_pretrained(TEACHER, dtype=torch.float32)
        self.model = model.to(torch.get_default_device()).eval()
        self.narrow: nn.Module = nn.Identity()

    def tokenised(self, texts: Sequence[str]) -> Rows:
        return Rows([row.ids for row in self.tokenizer.encode_batch_fast(texts)], padding=0)

    def forward(self, ids: Tensor, is_token: Tensor) -> Tensor:
        states = self.model(input_ids=ids, attention_mask=is_token).last_hidden_state
        return functional.normalize(self.narrow(functional.normalize(states[:, 0])).float())

    @torch.no_grad()
    def narrow_to(self, texts: Sequence[str]) -> None:
        """Keep only the directions in which these texts differ most."""
        vectors = self.read(texts)
        centred = vectors - vectors.mean(0)
        axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -TOPIC_WIDTH:]
        self.narrow = nn.Linear(*axes.shape).requires_grad_(False)
        self.narrow.weight.copy_(axes.T)
        self.narrow.bias.copy_(-vectors.mean(0) @ axes)


class Pupil(Reader):
    """The encoder's first `layers`, as published or after `changes`."""

    def __init__(self, layers: int, *changes: Weights, frozen: int = 0) -> None:
        super().__init__()
        self.model = Model(frozen, layers, TOPIC_WIDTH, *changes, dropout=0)
        self.words, self.scales = (
            torch.as_tensor(np.load(ensure_encoder() / f"{name}.npy"))
            for name in ("words", "scales")
        )

    def tokenised(self, texts: Sequence[str]) -> Rows:
        return Rows(rows_of(texts), PADDING)

    def forward(self, ids: Tensor, is_token: Tensor) -> Tensor:
        outputs = self.model(self.words[ids] * self.scales[ids, None], is_token.sum(1))
        return functional.normalize((outputs.view(*ids.shape, -1) * is_token[..., None]).sum(1))


def rows_of(texts: Sequence[str]) -> list[list[int]]:
    """As `Encoder.row` gives them, but on every core."""
    pieces = encoder().tokenizer.encode(list(texts), num_threads=-1)
    return [framed(ids, MOST_TOKENS) for ids in pieces]
