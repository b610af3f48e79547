"""A supervised fastText model, from a .bin or .ftz file."""

import asyncio
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import fasttext

from auditor.connectors.base import (
    Answer,
    Connector,
    Facts,
    Options,
    Price,
    Query,
    Refusal,
    SetupError,
)
from auditor.connectors.files import model_file
from auditor.connectors.redaction import scrub
from auditor.connectors.replies import Reader, ReplySettings, valid_unicode
from auditor.connectors.settings import read_settings

_END_OF_INPUT = re.compile(r"(?<![^ \t\n\r\v\f\0])</s>(?![^ \t\n\r\v\f\0])")
_HEADER = struct.Struct("<i4xi24xi32xi")  # Magic number, width, kind of model, labels.
_MAGIC, _SUPERVISED = 793712314, 3


class FastTextConnector(Connector):
    def __init__(self, argument: str, options: Options) -> None:
        settings = read_settings(ReplySettings, options.config)
        path, weights = model_file(argument, "fasttext:model.bin")
        _check_whole(path)
        try:
            self._model = fasttext.load_model(str(path))
        except (ValueError, RuntimeError, MemoryError) as error:
            raise SetupError(f"fastText cannot load it: {scrub(str(error), ())}") from None
        prefix = self._model.f.getArgs().label
        self._names = {name: name.removeprefix(prefix) for name in self._model.labels}
        labels = tuple(sorted(self._names.values()))
        wanted = (settings.label or "").casefold()
        if settings.wants_threshold and wanted not in map(str.casefold, labels):
            raise SetupError(f'set "label" to one of its labels: {", ".join(labels[:30])}.')
        self._reader = Reader(settings, options.data_labels)
        self.facts = Facts(
            name=f"fasttext:{argument}",
            identity=f"fasttext {weights} {self._reader.details}",
            pinned=True,
            remote=False,
            labels=self._reader.labels or labels,
            batch_size=256,
            concurrency=1,
            price=Price(0.0),
            details=self._reader.details,
        )

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        lines = [valid_unicode(query.text).replace("\n", " ") for query in queries]
        # Only the list form works with NumPy 2 in every distribution of fastText.
        labels, scores = await asyncio.to_thread(self._model.predict, lines, k=-1)
        return [self._answer(*row) for row in zip(labels, scores, strict=True)]

    def _answer(self, labels: Sequence[str], scores: Sequence[float]) -> Answer | Refusal:
        if len(labels) == 0:
            return Refusal("the model knows none of the text's words")
        # Hierarchical softmax leaves out the labels that score under 1e-5.
        found = dict(zip(labels, scores, strict=True))
        unscored = [label for label in self._names if label not in found]
        return self._reader.read(
            [
                {"label": self._names[label], "score": min(float(found.get(label, 0)), 1.0)}
                for label in (*labels, *unscored)
            ]
        )

    def visible_chars(self, query: Query) -> int:
        end = _END_OF_INPUT.search(query.text)
        return end.start() if end else len(query.text)


def _check_whole(path: Path) -> None:
    """Given a cut file, fastText fills the memory or silently loads a model of zeros."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic, width, kind, labels = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
        if magic != _MAGIC:
            raise SetupError("the file is not a fastText model (.bin or .ftz).")
        if kind != _SUPERVISED:
            raise SetupError("it holds word vectors. Give a model from `fasttext supervised`.")
        # The file ends with the output matrix or, if that is quantised, with 256 centroids.
        # Either comes after 16 bytes that open with its size.
        endings = [(labels * width, struct.pack("<qq", labels, width))]
        endings += [(256 * length, struct.pack("<i", length)) for length in (width, 1)]
        for floats, opening in endings:
            file.seek(max(0, size - 4 * floats - 16))
            if file.read(len(opening)) == opening:
                return
    raise SetupError("the file is cut short. Copy or download it again.")
