"""What a check declares and does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from auditor.data.example import Example
from auditor.edits import Edit, Goal, Slot, Space
from auditor.engine.asker import Asker
from auditor.languages.base import Language
from auditor.languages.passage import Passage
from auditor.reports.record import Fault, Finding, Transfer, Trigger
from auditor.searches.base import Search


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's settings that bear on checks."""

    rules: str = "strict"
    synonyms: Path | None = None
    rewordings: Path | None = None
    protect: tuple[str, ...] = ()
    perplexity: bool = True
    grammar_url: str | None = None


class Cause(NamedTuple):
    """What several edits have in common, as a ticket would name it."""

    title: str
    advice: str = ""
    word: bool = False
    """It is about one word or phrase of the data, so it applies to few texts."""
    family: bool = False
    """Its narrower causes have one remedy, so those that flip alike are one fault."""


class Check:
    """Subclass `EditCheck` or `SampleCheck`."""

    name: str
    description: str
    """What it changes, in a few words that follow its name in a report."""
    languages: tuple[str, ...] | None = None
    """The codes of those that it knows. None: any."""
    suits_pairs = True
    """Editing the second text of a pair alone keeps the pair's label."""

    def __init__(self, options: Options | None = None) -> None:
        self.options = options or Options()

    def suits(self, language: Language) -> bool:
        return self.languages is None or language.code in self.languages

    def models(self, language: Language) -> tuple[str, ...]:
        """The hub models that it runs. They are fetched before any query is spent."""
        return ()

    def longest(self, chars: int) -> int:
        """The most characters that it makes of a text of so many. Longer texts are not sent."""
        return int(1.2 * chars) + 200


class EditCheck(Check, ABC):
    """Offers edits to one text at a time. The engine allows no others."""

    goal = Goal.FEWEST_EDITS
    search: Search | None = None
    """None: the one that `--search` names."""
    measures_perplexity = False
    by_chance = False
    """Some texts also get edits that no search chose, for a later `--baseline` to compare."""
    runs_a_model = False
    """Making its edits is slow, so it is done ahead, in other threads."""
    any_row = True
    """It has edits for rows beyond the sample too."""
    judged = False
    """A flip is reported only once it has a verdict that the meaning is kept."""

    @abstractmethod
    def space(self, passage: Passage) -> Space:
        """The edits allowed. It never consults the target, and always gives the same."""

    def why_no_edits(self, text: str) -> str | None:
        """A reason for the report that says more than "nothing to edit"."""
        return None

    def causes(self, text: str, edit: Edit) -> Sequence[Cause]:
        """What the edit is an instance of, from the broadest to the narrowest."""
        return [Cause(edit.kind)]


def space_of(
    passage: Passage, edits: Iterable[Edit], at_once: int, *, stacked: bool = False
) -> Space:
    """A space with a slot for each kind of edit, of which a query may hold `at_once`."""
    kinds: dict[str, list[Edit]] = {}
    for edit in edits:
        kinds.setdefault(edit.kind, []).append(edit)
    slots = tuple(Slot(0, len(passage.text), tuple(options)) for options in kinds.values())
    return Space(passage.text, passage.words, slots, at_once, stacked=stacked)


@dataclass(frozen=True, kw_only=True)
class Sample:
    """What a `SampleCheck` is given."""

    target: str
    examples: Sequence[Example]
    """Those that the target got right, with its own labels."""
    rows: Sequence[Example]
    """The data outside the sample."""
    labels: Sequence[str]
    language: Language
    seed: int
    max_chars: int | None = None
    """The longest query that the target takes, where that is known."""


@dataclass
class SampleResults:
    triggers: list[Trigger] = field(default_factory=list)
    transfer: list[Transfer] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """A few confirmed flips for each fault."""
    notes: list[str] = field(default_factory=list)


class SampleCheck(Check, ABC):
    """Looks for one change that flips many texts, with a fixed share of the budget."""

    @abstractmethod
    async def run(self, asker: Asker, sample: Sample, found: SampleResults) -> None:
        """Await nothing but `asker.ask`, and add each result as soon as it is measured."""
