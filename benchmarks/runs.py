"""One benchmark audit, made through the product's API and kept so that it is made only once."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from auditor import audit
from auditor.checks.base import Check
from auditor.engine.trial import TrialSearch
from auditor.inference import similarity
from auditor.reports.record import CheckResult
from benchmarks.files import WORK, test_rows
from benchmarks.victims import load_victim


class Setting(NamedTuple):
    title: str
    victim: str
    dataset: str
    examples: int = 100
    rows: tuple[int, int] = (0, 400)
    """The part of the test file that is the audit's data set. Searches are tuned on other rows."""
    max_chars: int | None = None
    """Longer texts are left out."""


class Result(BaseModel):
    """An audit's `synonyms` check, without its texts."""

    check: CheckResult
    trails: dict[str, list[tuple[int, float, float]]]
    """Each finding's trail, by example."""
    accuracy: float | None
    spent: int
    """First labels and confirmations included."""
    cpu_seconds: float
    """What the run added to the answers and embeddings that earlier runs had left."""


@dataclass(frozen=True)
class Run:
    setting: Setting
    search: str
    limit: int | None
    seed: int = 0
    labelled: bool = True
    scores: bool = False
    budget: int | None = None

    @property
    def path(self) -> Path:
        _, victim, dataset, examples, (start, end), _ = self.setting
        name = "-".join(map(str, [victim, dataset, examples, start, end, *astuple(self)[1:]]))
        return WORK / "runs" / f"{name}.json"

    def result(self) -> Result | None:
        return Result.model_validate_json(self.path.read_text()) if self.path.exists() else None

    def make(
        self,
        *,
        search: TrialSearch | None = None,
        check: Check | None = None,
        rules: str = "paper",
        again: bool = False,
    ) -> Result:
        """The kept result, or else a new audit's. `search` is for one that the product lacks."""
        if not again and (kept := self.result()):
            return kept
        setting, started = self.setting, time.process_time()
        rows = test_rows(setting.dataset)[slice(*setting.rows)]
        rows = [row for row in rows if len(row.text) <= (setting.max_chars or len(row.text))]
        with _remembered_embeddings():
            report = audit(
                _victim(setting.victim),
                rows if self.labelled else [row._replace(label=None) for row in rows],
                search=search or self.search,
                rules=rules,
                checks=[check or "synonyms"],
                per_example=self.limit,
                examples=setting.examples or None,
                budget=self.budget,
                labels_only=not self.scores,
                seed=self.seed,
                perplexity=False,
                state_dir=WORK / "state",
            )
        [target] = report.targets
        if report.reason or target.problem:
            raise RuntimeError(f"{self.path.stem}: {report.reason or target.problem}")
        result = Result(
            check=target.checks["synonyms"],
            trails={finding.example: finding.trail for finding in target.findings},
            accuracy=target.accuracy.rate if target.accuracy else None,
            spent=target.budget.sent + target.budget.cached,
            cpu_seconds=time.process_time() - started,
        )
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(result.model_dump_json())
        check = result.check
        print(
            f"{self.path.stem}: {check.flipped} of {check.tested} flipped, "
            f"{check.queries} queries, {result.cpu_seconds:.0f} s",
            flush=True,
        )
        return result


_victim = lru_cache(maxsize=1)(load_victim)
_embeddings: dict[str, NDArray[np.float32]] = {}


@contextmanager
def _remembered_embeddings() -> Iterator[None]:
    """The searches embed many of the same texts, and an embedding depends on its text alone."""
    embed = similarity.embed

    def remembered(texts: Sequence[str], model: str = similarity.MODEL) -> NDArray[np.float32]:
        new = [text for text in texts if text not in _embeddings]
        _embeddings.update(zip(new, embed(new, model), strict=True))
        return np.array([_embeddings[text] for text in texts]).reshape(-1, similarity.WIDTH)

    with patch.object(similarity, "embed", remembered):
        yield
