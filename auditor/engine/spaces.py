"""Makes the edits of each text once, for all targets: here, or ahead of time on a cluster."""

from concurrent.futures import Future
from typing import TYPE_CHECKING

from auditor.edits import rules_for
from auditor.edits.space import Rules, Space
from auditor.settings import Settings

if TYPE_CHECKING:
    from auditor.cluster import Cluster


class Spaces:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.rules: dict[str, Rules] = {
            check: rules_for(
                check, settings.rules, protect=settings.protect, synonyms=settings.synonyms
            )
            if isinstance(settings.rules, str)
            else settings.rules
            for check in settings.edit_checks
        }
        self.cluster: Cluster | None = None
        self._made: dict[tuple[str, str, int], Space | Future[Space]] = {}

    def prefetch(self, text: str, visible_chars: int) -> None:
        settings = self._settings
        for check in self.rules:
            key = check, text, visible_chars
            if self.cluster and isinstance(settings.rules, str) and key not in self._made:
                self._made[key] = self.cluster.submit_space(
                    check, settings.rules, settings.protect, settings.synonyms, text, visible_chars
                )

    def get(self, check: str, text: str, visible_chars: int) -> Space:
        key = check, text, visible_chars
        if key not in self._made:
            self._made[key] = self.rules[check].space(text, visible_chars=visible_chars)
        made = self._made[key]
        return made.result() if isinstance(made, Future) else made
