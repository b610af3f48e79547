"""What the target's first answers say about a reading of the labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import sqrt

from auditor.stats import ONE_SIDED_95, wilson

# In standard deviations of a sign test. Three is 9 answers to 0, 20 to 4 or 35 to 13.
_BEYOND_DOUBT = 3.0
_CLEAR = 2.0


class Agreement:
    """How often each of the data's labels got each answer."""

    def __init__(self, observed: Sequence[tuple[str, str]]) -> None:
        self._counts = Counter(observed)
        self.asked = Counter(label for label, _ in observed)
        self._answers = sorted({answer for _, answer in observed})
        self.constant = len(self._answers) == 1 and len(self.asked) > 1

    def share(self, label: str, answer: str) -> float:
        return self._counts[label, answer] / (self.asked[label] or 1)

    def drawn_to(self, label: str, answers: Sequence[str]) -> bool:
        """Whether a good part of a label's rows got one of these answers."""
        return any(self._counts[label, one] >= max(2, self.asked[label] / 3) for one in answers)

    def commonest(self, label: str) -> str | None:
        given = [answer for answer in self._answers if self._counts[label, answer]]
        return max(given, key=lambda answer: self._counts[label, answer], default=None)

    def usual(self, label: str) -> str | None:
        """The answer that most rows of a label got, unless it had far fewer than other labels."""
        answer = self.commonest(label)
        enough = self.asked[label] >= min(3, max(self.asked.values(), default=0))
        return answer if answer and enough and self.share(label, answer) >= 0.75 else None

    def count(self, mapping: Mapping[str, str]) -> tuple[int, int]:
        """How many answers agree with a reading, and how many bear on it."""
        hits = sum(self._counts[pair] for pair in mapping.items())
        return hits, sum(self.asked[label] for label in mapping)

    def supports(self, mapping: Mapping[str, str], share: float = 0.5) -> bool:
        """Whether clearly more than a share of the answers agree, and no class goes elsewhere."""
        low, _ = wilson(*self.count(mapping), ONE_SIDED_95)
        return low > share and not self.contradicts(mapping)

    def bears_out(self, mapping: Mapping[str, str]) -> bool:
        """Whether a reading of many classes mostly agrees, with no sign of two being swapped."""
        swapped = any(lead < -1 for lead in self._swaps(mapping))
        return bool(mapping) and self.supports(mapping, 0.6) and not swapped

    def contradicts(self, mapping: Mapping[str, str]) -> bool:
        """Whether swapping two classes, or moving one to an unused answer, clearly does better."""
        return any(lead <= -_CLEAR for lead in self._swaps(mapping) + self._moves(mapping))

    def beyond_doubt(self, labels: Sequence[str], answers: Sequence[str]) -> dict[str, str] | None:
        """Each label's commonest answer, if they all differ and no other reading comes near."""
        mapping = {label: self.commonest(label) or "" for label in labels}
        chosen = set(mapping.values())
        if len(labels) < 2 or len(chosen) < len(labels) or not chosen <= set(answers):
            return None
        sure = all(lead >= _BEYOND_DOUBT for lead in self._swaps(mapping))
        return mapping if sure and all(lead >= _CLEAR for lead in self._moves(mapping)) else None

    def _swaps(self, mapping: Mapping[str, str]) -> list[float]:
        """The reading's lead over each reading that swaps two of its classes."""
        asked = [pair for pair in mapping.items() if self.asked[pair[0]]]
        return [
            _lead(
                self._counts[one, first] + self._counts[other, second],
                self._counts[one, second] + self._counts[other, first],
            )
            for (one, first), (other, second) in combinations(asked, 2)
        ]

    def _moves(self, mapping: Mapping[str, str]) -> list[float]:
        """The reading's lead over each reading that moves one class to an unused answer."""
        unused = set(self._answers) - set(mapping.values())
        return [
            _lead(self._counts[label, answer], self._counts[label, other])
            for label, answer in mapping.items()
            for other in unused
        ]


def _lead(wins: int, losses: int) -> float:
    return (wins - losses) / sqrt(wins + losses or 1)
