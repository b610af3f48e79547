"""Small word-level classifiers over frozen pretrained word vectors."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Literal

import torch
from filelock import FileLock
from torch import Tensor, nn

from auditor.data.example import Example
from benchmarks.files import WORK

Architecture = Literal["lstm", "cnn"]

# Neither the similarity model nor the language model: those two guide the searches.
VECTOR_SOURCE = "google-bert/bert-base-uncased"
VOCABULARY_SIZE = 100_000
VECTOR_WIDTH = 300
WIDTH = 64
BATCH = 32
UNKNOWN = 0
TOKEN = re.compile(r"\w+(?=n't)|n't|'(?:s|re|ve|ll|d|m)\b|\w+|[^\w\s]")


def tokenize(text: str) -> list[str]:
    return TOKEN.findall(text.lower().replace("’", "'"))


@cache
def word_vectors() -> tuple[dict[str, int], Tensor]:
    """The vocabulary and its vectors. Row 0, all zeros, stands for every unknown word."""
    path = WORK / "word-vectors.pt"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            torch.save(_make_word_vectors(), path)
    words, vectors = torch.load(path)
    return {word: row for row, word in enumerate(words.split("\n"))}, vectors.float()


def _make_word_vectors() -> tuple[str, Tensor]:
    """Principal components of BERT's input embeddings, averaged over each word's pieces."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open
    from tokenizers import Tokenizer
    from wordfreq import top_n_list

    with safe_open(hf_hub_download(VECTOR_SOURCE, "model.safetensors"), "pt") as weights:
        pieces = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    pieces = pieces - pieces.mean(0)
    pieces = pieces @ torch.linalg.eigh(pieces.T @ pieces).eigenvectors[:, -VECTOR_WIDTH:]

    common = " ".join(top_n_list("en", VOCABULARY_SIZE)) + " . , ! ? : ; - ( ) ' \" # @ $ % & / *"
    words = list(dict.fromkeys(tokenize(common)))
    splitter = Tokenizer.from_file(hf_hub_download(VECTOR_SOURCE, "tokenizer.json"))
    split = splitter.encode_batch(words, add_special_tokens=False)
    vectors = torch.stack([pieces[word.ids].sum(0) for word in split])
    vectors = nn.functional.normalize(vectors) * VECTOR_WIDTH**0.5 / 2
    table = torch.cat([torch.zeros(1, VECTOR_WIDTH), vectors])
    return "\n".join(["<unknown>", *words]), table.half()


class WordModel(nn.Module):
    """A BiLSTM, or a CNN with windows of 3, 4 and 5 words, max-pooled over the text.

    A batch holds texts of one length, so no answer depends on padding.
    """

    def __init__(self, architecture: Architecture, labels: Sequence[str]) -> None:
        super().__init__()
        self.architecture = architecture
        self.labels = tuple(labels)
        self.vocabulary, self.embedding = word_vectors()
        self.narrow = nn.Linear(VECTOR_WIDTH, WIDTH)
        self.dropout = nn.Dropout(0.3)
        if architecture == "lstm":
            self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        else:
            self.windows = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, n, padding=2) for n in (3, 4, 5))
        self.head = nn.Linear(WIDTH * (2 if architecture == "lstm" else 3), len(labels))

    def encode(self, text: str) -> list[int]:
        return [self.vocabulary.get(word, UNKNOWN) for word in tokenize(text)] or [UNKNOWN]

    def forward(self, vectors: Tensor) -> Tensor:
        """Logits from `embedding[ids]`, of shape (texts, words, VECTOR_WIDTH)."""
        words = self.dropout(self.narrow(vectors))
        if self.architecture == "lstm":
            pooled = self.lstm(words)[0].amax(1)
        else:
            columns = words.transpose(1, 2)
            pooled = torch.cat([window(columns).amax(2) for window in self.windows], 1).relu()
        logits: Tensor = self.head(self.dropout(pooled))
        return logits

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[str]) -> Tensor:
        """One row for each text, one column for each of `labels`."""
        encoded = [self.encode(text) for text in texts]
        by_length = defaultdict(list)
        for row, ids in enumerate(encoded):
            by_length[len(ids)].append(row)
        result = torch.empty(len(texts), len(self.labels))
        for rows in by_length.values():
            ids_of_rows = torch.tensor([encoded[row] for row in rows])
            result[rows] = self(self.embedding[ids_of_rows]).softmax(1)
        return result


def train(
    architecture: Architecture, rows: Sequence[Example], *, epochs: int = 5, seed: int = 0
) -> WordModel:
    """Fit a model to labelled rows, with every class weighted alike."""
    torch.manual_seed(seed)
    rng = Random(seed)
    model = WordModel(architecture, sorted({str(row.label) for row in rows}))
    data = [(model.encode(row.text), model.labels.index(str(row.label))) for row in rows]
    weights = 1 / torch.bincount(torch.tensor([label for _, label in data]))
    starts = list(range(0, len(data), BATCH))
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, epochs * len(starts))
    for _ in range(epochs):
        data.sort(key=lambda row: (len(row[0]), rng.random()))
        rng.shuffle(starts)
        for start in starts:
            batch = data[start : start + BATCH]
            shortest = len(batch[0][0])
            ids = torch.tensor([text[:shortest] for text, _ in batch])
            ids[torch.rand(ids.shape) < 0.1] = UNKNOWN
            labels = torch.tensor([label for _, label in batch])
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(model.embedding[ids]), labels, weights)
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
    return model.eval()
