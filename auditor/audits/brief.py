"""What is settled about one target before any query is sent."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b
from math import ceil
from statistics import fmean

from auditor.audits.check_set import CheckSet
from auditor.audits.first_labels import match_unasked, query_of
from auditor.audits.plan import (
    DEFAULT_EXAMPLES,
    DEFAULT_LOCAL_BUDGET,
    LEARNING_ROWS,
    Plan,
    Supply,
    make_plan,
)
from auditor.audits.sample import Pool
from auditor.audits.settings import Settings
from auditor.audits.target import ConnectedTarget
from auditor.audits.writing import Writing
from auditor.budgets.ledger import Order
from auditor.checks.base import Check
from auditor.data import label_names
from auditor.data.example import Dataset, Example
from auditor.data.labels import LabelMatch, excluded_by
from auditor.data.spelling import listed
from auditor.errors import InputError
from auditor.reports import record

_TYPICAL_ADDED_CHARS = 20
_MAX_REPEATED_LABELS = 20


class Brief:
    def __init__(
        self,
        target: ConnectedTarget,
        dataset: Dataset,
        settings: Settings,
        checks: CheckSet,
        *,
        transfers: bool,
        baseline: record.Target | None,
        writing: Writing | None = None,
    ) -> None:
        self.writing = writing
        self.to_reword: list[str] = []
        """The texts that the writer is to cover, for all targets."""
        self.target, self.settings, self.baseline = target, settings, baseline
        self.checks = checks
        self.one_text = len(dataset.examples) == 1
        self._dataset_name, self._transfers = dataset.name, transfers
        facts = target.facts
        self.budget = settings.budget
        if self.budget is None and facts.remote:
            raise InputError(
                f"{facts.name} is remote, so say how many texts it may receive: --budget 5000."
            )
        if self.budget is None and not (settings.examples or settings.per_example):
            self.budget = DEFAULT_LOCAL_BUDGET

        self.set_aside: Counter[str] = Counter()
        usable = self._usable(dataset.examples)
        most = settings.examples or (self.budget // 2 if self.budget else DEFAULT_EXAMPLES)
        self.pool = Pool(usable, settings.seed, most + LEARNING_ROWS)
        self.sampled_pool = self.pool
        """The rows from which the sample is drawn. The searches learn from all."""
        self._usable_examples, self._pool_size = usable, most + LEARNING_ROWS
        self.baseline_rows = [e for e in usable if e.id in baseline.sample] if baseline else []
        self.excluded = excluded_by(target.label_map, self.pool.labels)
        unasked = match_unasked(target, self.pool.labels)
        self.unwanted = self._unwanted(unasked)
        """The classes that `--class` does not name."""
        self.absent = self.left_out(unasked)
        self._rows = self.pool.draw(most + LEARNING_ROWS, without=unasked.absent)
        if not self._rows:
            raise InputError(
                f"No label of {dataset.name} is one that {facts.name} gives. Pass --label-map, "
                "or --label-column none to take the target's own answers as the reference."
            )
        longest = max(map(_chars, [*self.pool.rows(), *self.baseline_rows]))
        grown = checks.longest(longest)
        if facts.price and (unit := facts.price.unit_chars):
            # Padding must not multiply the price of a query.
            grown = min(grown, ceil(Check().longest(longest) / unit) * unit)
        self.facts = replace(facts, max_chars=min(facts.max_chars or grown, grown))

    def _usable(self, examples: Sequence[Example]) -> Sequence[Example]:
        facts = self.target.facts
        if not facts.pairs and any(example.context is not None for example in examples):
            raise InputError(
                f"{self._dataset_name} holds pairs of texts, and {facts.name} takes single "
                "ones. Pass --context-column none to leave the first text out."
            )
        if facts.max_chars is None:
            return examples
        usable = [example for example in examples if _chars(example) <= facts.max_chars]
        if len(usable) < len(examples):
            self.set_aside["too long for the target"] = len(examples) - len(usable)
        if not usable:
            raise InputError(
                f"Every text of {self._dataset_name} is over the {facts.max_chars} characters "
                f"that {facts.name} takes. Pass shorter texts."
            )
        return usable

    def sample_among(self, keep: Callable[[Example], bool]) -> None:
        rows = filter(keep, self._usable_examples)
        self.sampled_pool = Pool(rows, self.settings.seed, self._pool_size)

    def left_out(self, match: LabelMatch) -> set[str]:
        """The classes that are not sampled. Only the owner may take one out of a gate."""
        return self.unwanted | (self.excluded if self.settings.gated else match.absent)

    def wants(self, label: str) -> bool:
        """Whether `--class` lets a text with no label of its own be tested, given the target's."""
        names = self.settings.class_
        return not names or any(label_names.find(name, [label]) for name in names)

    def _unwanted(self, match: LabelMatch) -> set[str]:
        labels, wanted = self.pool.labels, set()
        for name in self.settings.class_ if labels else ():
            theirs = label_names.find(name, list(match.mapping.values()))
            own = label_names.find(name, labels)
            found = {own} if own else {c for c in labels if match.mapping.get(c, "") == theirs}
            if not found - self.excluded:
                usable = listed([label for label in labels if label not in self.excluded])
                raise InputError(f"--class cannot be {name!r}. The data has {usable}.")
            wanted |= found
        return set(labels) - wanted if wanted else set()

    @property
    def trusts_cache(self) -> bool:
        """The answers of other audits may be used."""
        return self.facts.pinned or self.settings.reuse

    @property
    def resumes_by_itself(self) -> bool:
        """A gate's next run may be on the next model, so it resumes only when told to."""
        return self.settings.resume or self.trusts_cache or not self.settings.gated

    def repeated_labels(self, forfeited: int = 0) -> int:
        """How many unedited texts are asked again at the end, to see that the target is steady."""
        queries = self._affordable(forfeited)
        most = _MAX_REPEATED_LABELS * (not self.target.deterministic)
        return most if queries is None else min(most, queries // 10)

    def planned_queries(self, forfeited: int = 0) -> int | None:
        """The queries that the plan may count on."""
        queries = self._affordable(forfeited)
        return queries and queries - self.repeated_labels(forfeited)

    def _affordable(self, forfeited: int) -> int | None:
        if self.budget is None:
            return None
        queries, price = self.budget - forfeited, self.facts.price
        if self.settings.max_cost and price and price.usd_per_unit:
            typical = fmean(price.of(_chars(row) + _TYPICAL_ADDED_CHARS) for row in self._rows)
            queries = min(queries, int(self.settings.max_cost / typical + 1e-6))
        return max(0, queries)

    def visible_chars(self, example: Example) -> int:
        return self.target.connector.visible_chars(query_of(example))

    def usable_rows(self, left_out: set[str]) -> int:
        counts = self.sampled_pool.counts
        return sum(rows for label, rows in counts.items() if label not in left_out)

    def plan(self, queries: int | None, absent: set[str], supply: Supply | None = None) -> Plan:
        return make_plan(
            self.checks,
            queries,
            examples=(len(self.baseline_rows) or 1) if self.baseline else self.settings.examples,
            rows=self.usable_rows(absent),
            mean_words=fmean(len(row.text.split()) for row in self._rows[:200]),
            transfers=self._transfers,
            faults=not self.one_text,
            supply=supply,
        )

    def worst_cost(self) -> float | None:
        price, chars = self.facts.price, self.facts.max_chars
        if price is None or chars is None:
            return None
        queries = self.budget or self.plan(None, self.absent).queries + self.repeated_labels()
        cost = price.of(chars) * queries
        return min(cost, self.settings.max_cost or cost)

    def order(self, shared: object) -> Order:
        """The audit's name in the ledger. `shared` is all else that decides its queries."""
        settings, target = self.settings, self.target
        guarded = settings.gated and not self.facts.pinned
        parts = [target.model.hex(), self.pool.fingerprint(), settings.method(), guarded, shared]
        parts += [dict(target.label_map), [row.id for row in self.baseline_rows]]
        return Order(
            key=blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=16).digest(),
            model=target.model,
            target=self.facts.name,
            dataset=self._dataset_name,
            budget=self.budget,
            max_cost=settings.max_cost,
            caps=target.caps,
            afresh=not self.trusts_cache,
            resume=self.resumes_by_itself,
            # One address at one time is one model. Two functions of one name need not be.
            join=self.trusts_cache or (self.facts.remote and not guarded),
        )


def _chars(example: Example) -> int:
    return query_of(example).chars
