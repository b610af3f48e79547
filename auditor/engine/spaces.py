"""Makes the edits of each text once, for all targets, here or on a cluster."""

from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING

from auditor.edits import rules_for
from auditor.edits.space import Rules, Space
from auditor.settings import Settings

if TYPE_CHECKING:
    from auditor.cluster import Cluster


class Spaces:
    def __init__(self, settings: Settings, ahead: Executor) -> None:
        self._settings, self._ahead = settings, ahead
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
        for check, rules in self.rules.items():
            key = check, text, visible_chars
            if key in self._made or not isinstance(settings.rules, str):
                continue  # A user's own rules may be fit for neither threads nor a cluster.
            if self.cluster:
                self._made[key] = self.cluster.submit_space(
                    check, settings.rules, settings.protect, settings.synonyms, text, visible_chars
                )
            elif (check, settings.rules) == ("synonyms", "strict"):
                # The other rules run no model, and Python alone gains nothing from a thread.
                self._made[key] = self._ahead.submit(rules.space, text, visible_chars=visible_chars)

    def get(self, check: str, text: str, visible_chars: int) -> Space:
        key = check, text, visible_chars
        if key not in self._made:
            self._made[key] = self.rules[check].space(text, visible_chars=visible_chars)
        made = self._made[key]
        return made.result() if isinstance(made, Future) else made
