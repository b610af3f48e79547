"""Whether a target repeats its answers, and how many repeats a flip therefore needs."""

from collections import Counter

_RARE, _TOLERABLE = 0.02, 0.2
"""Expected false findings in a whole audit: what is aimed at, and what may still be reported."""
_MAX_ROUNDS = 6
_MIN_UNSTABLE, _UNSTABLE_SHARE = 5, 0.1
_MIN_CHANGED_LABELS = 2


class Steadiness:
    """Shared by all trials of a target. A round of confirming asks both texts of a flip once."""

    def __init__(self) -> None:
        self.queries = 0
        """Edited texts asked."""
        self.unstable = 0
        """Flips that did not repeat."""
        self.confirmed: Counter[int] = Counter()
        """The other flips, by the rounds that they have had."""
        self.labels_repeated = self.labels_changed = 0
        """Of the unedited texts that were asked again at the end."""

    @property
    def rounds(self) -> int:
        """One for a steady target. Noise can flip a text twice, so a noisy one needs more."""
        return self._rounds(_RARE)

    def suffices(self, rounds: int) -> bool:
        """Whether a flip may be reported after these rounds, if the budget allowed no more."""
        return rounds >= self._rounds(_TOLERABLE)

    def owed(self) -> int:
        """The queries that flips need which were confirmed before the noise showed."""
        wanted = self.rounds
        return sum(2 * max(0, wanted - had) * flips for had, flips in self.confirmed.items())

    def problem(self) -> str | None:
        flips = self.unstable + self.confirmed.total()
        if self.unstable >= max(_MIN_UNSTABLE, _UNSTABLE_SHARE * flips):
            sign = f"{self.unstable} of {flips} flips did not repeat"
        elif self.labels_changed >= _MIN_CHANGED_LABELS:
            sign = f"{self.labels_changed} of {self.labels_repeated} texts got another label"
        else:
            return None
        return (
            f"The target is unsteady: {sign} when asked again, so no rate can be trusted. "
            "Check for sampling, replicas that differ, or an outage."
        )

    def _rounds(self, false_findings: float) -> int:
        noise = min(0.5, self.unstable / max(1, self.queries))
        rounds = 1
        while rounds < _MAX_ROUNDS and self.unstable * noise**rounds > false_findings:
            rounds += 1
        return rounds
