"""Makes the edits of each text once, for all targets, here or on a cluster."""

from collections.abc import Iterable
from concurrent.futures import Executor, Future
from functools import lru_cache
from typing import TYPE_CHECKING

from auditor.audits.check_set import CheckSet
from auditor.checks import BUILT_IN, PARAPHRASES
from auditor.checks.base import EditCheck
from auditor.edits import Space
from auditor.languages.passage import Passage, protected_pattern

if TYPE_CHECKING:
    from auditor.audits.cluster import Cluster

_KEPT_PASSAGES = 1024


def allowed(check: EditCheck, passage: Passage) -> Space:
    """The check's edits, less any that would change a protected term."""
    if not check.suits(passage.language):
        return Space(passage.text, passage.words, (), 0)
    space = check.space(passage)
    return space.only(passage.spares) if passage.protected_terms else space


class Spaces:
    def __init__(self, checks: CheckSet, ahead: Executor, cluster: "Cluster | None") -> None:
        self._checks, self._ahead, self._cluster = checks, ahead, cluster
        self._protected = {
            each: protected_pattern(checks.options.protect, each) for each in checks.languages.all
        }
        self._passage = lru_cache(_KEPT_PASSAGES)(Passage)
        self._made: dict[tuple[str, str, int], Space | Future[Space]] = {}
        # A user's check may be fit for neither threads nor a cluster, and Python alone gains
        # nothing from a thread. A rewordings file is only on this machine.
        self._slow = [
            name
            for name, check in checks.of_edits.items()
            if name in BUILT_IN and name != PARAPHRASES and (cluster or check.runs_a_model)
        ]

    def prefetch(self, texts: Iterable[tuple[str, int]], wanted: set[str]) -> None:
        """Start on slow checks. Each text comes with the characters that the target reads."""
        checks, slow = self._checks, [name for name in self._slow if name in wanted]
        for text, visible_chars in texts if slow else ():
            for name in slow:
                if (key := (name, text, visible_chars)) not in self._made:
                    self._made[key] = (
                        self._cluster.submit_space(
                            checks.options, checks.languages.of(text).code, *key
                        )
                        if self._cluster
                        else self._ahead.submit(self._make, *key)
                    )

    def get(self, check: str, text: str, visible_chars: int) -> Space:
        key = check, text, visible_chars
        if key not in self._made:
            self._made[key] = self._make(*key)
        made = self._made[key]
        return made.result() if isinstance(made, Future) else made

    def _make(self, check: str, text: str, visible_chars: int) -> Space:
        language = self._checks.languages.of(text)
        passage = self._passage(text, language, self._protected[language], visible_chars)
        return allowed(self._checks.of_edits[check], passage)
