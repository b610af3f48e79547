"""The versioned result of an audit. Every report is rendered from this record alone."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Interval = tuple[float, float]
"""Two-sided 95% Wilson interval."""
Verdicts = dict[str, bool | None]
"""Whether each finding, by id, is real. None takes back an earlier verdict."""


class Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Rate(Record):
    """How many of the tested texts flipped."""

    tested: int
    flipped: int
    rate: float | None
    """Null where nothing was tested. Classes count as in the data: see `class_weights`."""
    interval: Interval
    effective: float | None = None
    """Where classes are weighted: the number of unweighted texts that would tell as much."""


class Metrics(Record):
    """The measures of the TDE paper. Means over findings are null where there is none."""

    changed: float | None
    similarity: float | None
    perplexity_change: float | None
    queries: float | None
    """Mean over all tested examples, failures included."""
    achieving_rate: float | None
    """Share of tested examples whose search found a flip and ran to its own end."""


class Outcome(Record):
    """What one check made of one tested example."""

    example: str
    flipped: bool
    queries: int
    label: str | None = None
    """The target's answer on the unedited text."""
    asked: list[str] | None = None
    """Hashes of the sets of edits that were sent, which `--baseline` sends again."""
    doubtful: bool = False
    """It did not flip, but an edited text was refused or a flip did not repeat."""
    missed: bool = False
    """The baseline's flip stands, though a new search at the same effort found none."""


class CheckResult(Rate):
    """The result of one check of edits."""

    description: str = ""
    """What the check changes."""
    untested: dict[str, int] = {}
    """Sampled examples outside the rate, by reason."""
    unstable: int = 0
    """Flips that did not repeat when asked again."""
    dismissed: int = 0
    """Examples in which the search met edits that a review had marked as not real."""
    rejected: int = 0
    """Flips that the writer judged not to mean the same. They are in no finding and no rate."""
    unjudged: int = 0
    """Flips on which the writer gave no verdict. They are not reported, and no gate holds."""
    min_effort: int = 0
    """Queries that every tested example got, unless it flipped or ran out of edits first."""
    max_effort: int = 0
    queries: int = 0
    further_rows: int = 0
    """Rows beyond the sample that were searched as they looked easy to flip. No rate has them."""
    further_flipped: int = 0
    """Those with a finding. The check's findings are these and `flipped`."""
    by_class: dict[str, Rate] = {}
    by_language: dict[str, Rate] = {}
    by_kind: dict[str, Rate] = {}
    """Of the examples in which an edit of that kind was tried, those whose finding holds one."""
    curve: list[tuple[int, int]] = []
    """(queries spent in this check, examples flipped so far)."""
    metrics: Metrics | None = None
    outcomes: list[Outcome] = []
    by_chance: dict[str, bool] = {}
    """Whether edits that no search chose flipped a text, by the ids of both. For `--baseline`."""


class Change(Record):
    """One edit: `original[start:end]`, counted in code points, is `old` and became `new`."""

    start: int
    end: int
    old: str
    new: str
    kind: str


class Finding(Record):
    """A confirmed flip."""

    id: str
    """A hash of the texts, by which review verdicts name the finding."""
    example: str
    check: str
    original: str
    edited: str
    control: str | None = None
    """The edited text without the name or term under test. It kept the label."""
    context: str | None = None
    """The unedited text of a pair."""
    label: str
    new_label: str
    data_label: str | None = None
    """The row's own label, in the data's spelling."""
    changes: list[Change]
    causes: list[str] = []
    """What the edits are instances of, from the broadest to the narrowest."""
    queries: int
    similarity: float | None
    """Null after a check's first findings, and where no check loads the sentence encoder."""
    changed: float
    confidence: float
    """The rules' confidence that a reader accepts the edit."""
    minimal: bool = True
    """The target was shown to flip back when any one edit is taken out."""
    perplexity_change: float | None = None
    trail: list[tuple[int, float, float]] = []
    """(queries, similarity, changed) each time the search found a better flip."""
    verdict: Literal["real"] | None = None
    """Set where a review confirmed the finding."""


class Fault(Rate):
    """A cause that findings share, applied without search to texts that did not suggest it."""

    title: str
    check: str
    advice: str
    findings: list[str]
    """Ids of findings that show it, the clearest first."""
    floor: float
    """The rate that it has at least, allowing for the many causes tried. Faults rank by this."""
    reach: float = 1.0
    """The share of the sampled texts to which it can be applied."""
    searched: Rate | None = None
    """Where a search chose among such edits: the texts that it flipped with them."""
    by_class: dict[str, Rate] = {}
    towards: str | None = None
    """The label that nearly all flipped texts got, if they came from several classes."""
    quotes_data: bool = False
    """The title holds a word of the audited texts."""


class Confusion(Record):
    """Unedited texts of one class that the target gave another."""

    label: str
    answer: str
    texts: int


ALL_CLASSES = "*"
"""The `label` of a trigger that was sought and measured on texts of all classes together."""


class Trigger(Record):
    """A phrase that flips texts of one class, or of any, when put before them.

    One space follows it, except in a language that has no spaces between words.
    """

    text: str
    label: str
    kind: Literal["neutral", "any"]
    tested: int
    """Held-out texts, which played no part in finding or choosing the phrase."""
    flipped: int
    rate: float
    interval: Interval
    control_rate: float
    """The rate of random phrases of the same length."""
    control_interval: Interval
    perplexity: float | None = None
    """Like `grammar_errors` and `quality`, it is measured only in English."""
    word_frequency: float | None = None
    grammar_errors: float | None = None
    quality: float | None = None
    """The paper's composite Q."""
    queries: int = 0


class Transfer(Rate):
    """A trigger, or a target's findings, tried on another target."""

    trigger: str | None
    """Null where the row is about the source's findings."""
    label: str | None = None
    kind: Literal["neutral", "any", "findings"]
    source: str
    target: str


class Budget(Record):
    limit: int | None
    sent: int
    """Texts that left for the target, over all runs of this audit."""
    cached: int
    """Answers that earlier audits had paid for."""
    failed: int = 0
    """Of those sent, tries that brought no answer."""
    refused: int = 0
    shortfall: int = 0
    """Queries of the plan that failed tries, resuming or a cap on cost kept from the checks."""
    on_faults: int = 0
    """Queries that chose and measured faults, or tried edits by chance, apart from the searches."""
    cost_usd: float | None = None
    cache_age_seconds: float | None = None
    """Age of the oldest answer reused."""


class Writer(Record):
    """The chat endpoint that wrote and judged rewordings."""

    name: str
    address: str
    model: str
    budget: Budget
    """In requests."""


class Rewordings(Record):
    """Those that the sampled texts had. `--baseline` runs only with the same."""

    file: str | None
    hash: str
    by_example: dict[str, str]
    """A hash of each example's rewordings, by its id."""


class Accuracy(Record):
    """Agreement with the data's labels on the unedited sample."""

    tested: int
    correct: int
    rate: float | None
    interval: Interval
    effective: float | None = None
    refused: int = 0
    """Sampled rows that the target refused. They are outside the rate."""


class Control(Record):
    """An unedited text of a class that has no finding."""

    text: str
    context: str | None = None
    label: str


class Gate(Record):
    name: str
    """For example `max-flip-rate typos` or `baseline accuracy`."""
    result: Literal["holds", "fails", "inconclusive"]
    limit: float | None = None
    measured: float | None = None
    explanation: str
    """One plain sentence, which quotes no text of the data."""


class Comparison(Record):
    """One check against the baseline, as ids of examples."""

    check: str
    new: list[str]
    """They held in the baseline, and flip now."""
    fixed: list[str]
    """The saved edit was asked again and got the right label, and no other flip was found."""
    still_there: list[str]
    now_misclassified: list[str]
    """They flipped in the baseline, and now the unedited text gets another label."""
    not_compared: list[str] = []
    """They flip now, and have no result in the baseline: it was misclassified or dismissed."""
    missed: list[str] = []
    """Of those still there, the ones that a new search missed. The test counts them as gains."""
    p_value: float
    """The chance of so many changes for the worse by luck."""
    gain_p_value: float = 1.0
    """The same for the better."""
    rate_before: Rate | None = None
    """The baseline's rate on the texts that both audits tested, without class weights."""
    rate_now: Rate | None = None
    """This audit's rate on the same texts."""
    former_findings: list[Finding] = []
    """The baseline's findings for the examples that are fixed or now misclassified."""


class Target(Record):
    name: str
    details: dict[str, str] = {}
    budget: Budget
    problem: str | None = None
    """Why this target's result is inconclusive."""
    notes: list[str] = []
    sample: dict[str, bool | None] = {}
    """Ids of the sampled examples: whether the target agreed with the data's label, if known."""
    refused: list[str] = []
    """Ids of the sampled examples that the target would not classify."""
    labels: list[str] = []
    """Every label that the target gave."""
    left_out: dict[str, int] = {}
    """Rows by class that were set aside since the target never gives it. Empty under a gate."""
    set_aside: dict[str, int] = {}
    """Rows that this target could not be asked about, by reason, counted before sampling."""
    label_map: dict[str, str] = {}
    accuracy: Accuracy | None = None
    accuracy_by_class: dict[str, Accuracy] = {}
    confusions: list[Confusion] = []
    """The commonest first."""
    class_weights: dict[str, float] = {}
    """What a text of each class counts for in overall rates, if rare ones were drawn more often."""
    checks: dict[str, CheckResult] = {}
    rewordings: Rewordings | None = None
    faults: list[Fault] | None = None
    """Worst first. Null where none were measured: the audit stopped first, or is an older one."""
    findings: list[Finding] = []
    """Surest first."""
    controls: list[Control] = []
    """Where all findings are of one class. `replay` tells a fix from a constant model by these."""
    triggers: list[Trigger] = []
    gates: list[Gate] = []
    comparisons: list[Comparison] = []


class Data(Record):
    name: str
    rows: int
    """Usable rows."""
    labelled: bool
    languages: list[str] = []
    """Their codes, the commonest first. `und` stands for one that could not be told."""
    set_aside: dict[str, int] = {}


class Report(Record):
    """The result of one audit of one or more targets."""

    format: Literal[1] = 1
    status: Literal["complete", "stopped"]
    reason: str | None = None
    """Why the audit stopped early."""
    started: str
    """ISO 8601, UTC."""
    seconds: float
    command: str
    """Repeats the audit. Holds no secret."""
    versions: dict[str, str] = {}
    settings: dict[str, str | int | float | bool | list[str] | None] = {}
    dataset: Data
    targets: list[Target]
    writer: Writer | None = None
    transfer: list[Transfer] = []
    verdicts: Verdicts = {}
    """The review verdicts that the audit was given: whether each finding, by id, is real.

    Null stands for a verdict that was taken back.
    """
    dismissed: list[Finding] = []
    """Findings of earlier audits that were not asked again, since a review dismissed them."""

    def dismisses(self, finding_id: str) -> bool:
        return self.verdicts.get(finding_id) is False

    @property
    def exit_code(self) -> int:
        """0: complete, and every gate holds. 1: a gate failed. 3: inconclusive."""
        results = {gate.result for target in self.targets for gate in target.gates}
        if "fails" in results:
            return 1
        troubled = self.status == "stopped" or any(target.problem for target in self.targets)
        return 3 if troubled or "inconclusive" in results else 0
