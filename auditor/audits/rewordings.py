"""An audit's rewordings: where they come from, which rows they cover, and their record."""

from collections.abc import Sequence
from hashlib import blake2b

from auditor.audits.brief import Brief
from auditor.audits.check_set import CheckSet
from auditor.audits.config import Config
from auditor.audits.settings import Settings
from auditor.audits.writer import Writer
from auditor.audits.writing import Writing
from auditor.checks import PARAPHRASES
from auditor.checks.paraphrases.check import Paraphrases
from auditor.data.example import Example
from auditor.errors import InputError
from auditor.reports import record

_REQUESTS_PER_TEXT = 3
"""A third of a writer's budget is for writing, and the rest for judging and failed tries."""
_MOST_PER_TEXT, _SPARE_REQUESTS = 6, 10


def writing_for(settings: Settings, checks: CheckSet, config: Config) -> Writing | None:
    """None where the audit has no `paraphrases` check. Sends nothing. Raises InputError."""
    check, given = checks.of_edits.get(PARAPHRASES), settings.rewordings
    if not isinstance(check, Paraphrases):
        if given or settings.writer:
            raise InputError(f"--rewordings and --writer need {PARAPHRASES} among --checks.")
        return None
    if not (given or settings.writer):
        raise InputError(f"The check {PARAPHRASES} needs --rewordings FILE or --writer NAME.")
    if given and not settings.writer and not given.exists():
        raise InputError(f"There is no file {given}. `audit reword` writes one.")
    name = settings.writer
    writer = Writer(name, config, max_cost=settings.max_cost) if name else None
    return Writing(check.file, writer, checks.languages, settings.protect)


def settle_rows(writing: Writing, briefs: Sequence[Brief]) -> None:
    """Have each target sample among the rows that will have rewordings.

    Which texts go to the writer depends on no answer of any target.
    """
    file, writer, wanted = writing.file, writing.writer, dict[str, None]()
    if writer:
        if file.path is None and not briefs[0].one_text:
            raise InputError("A writer needs `out` or `rewordings`, to save what it is paid for.")
        for brief in briefs:
            size = brief.plan(brief.planned_queries(), brief.absent).examples
            size = min(size, max(1, writer.budget // _REQUESTS_PER_TEXT))
            sample = brief.baseline_rows or brief.pool.draw(size, without=brief.absent)
            wanted |= dict.fromkeys(row.text for row in sample)
        most = _MOST_PER_TEXT * len(wanted) * len(briefs) + _SPARE_REQUESTS
        writer.budget = min(writer.budget, most)
    for brief in briefs:
        _compare_with_baseline(writing, brief)
        brief.to_reword = list(wanted)
        brief.sample_among(lambda row: row.text in wanted or row.text in file)
        if not brief.usable_rows(brief.absent):
            raise InputError(
                f"{file.path} has none of the texts to be audited. Its texts must be the data's, "
                "letter for letter. `audit reword` writes such a file."
            )


def _compare_with_baseline(writing: Writing, brief: Brief) -> None:
    used = brief.baseline and brief.baseline.rewordings
    if not used:
        return
    rows = [row for row in brief.baseline_rows if row.id in used.by_example]
    if changed := sum(writing.file[row.text].digest != used.by_example[row.id] for row in rows):
        raise InputError(
            f"{changed:,} of the baseline's {len(rows):,} texts have other rewordings here, or "
            f"none, so the two cannot be compared. Pass the file that it used ({used.file}) as "
            "--rewordings, or make a new baseline."
        )


def add_to_record(
    target: record.Target, writing: Writing, brief: Brief, sample: Sequence[Example]
) -> None:
    """Call it once the gates are judged: none of this check holds beside an unjudged flip."""
    file, path = writing.file, writing.file.path
    digests = {row.id: file[row.text].digest for row in sample if row.text in file}
    target.rewordings = record.Rewordings(
        file=path.name if path else None,
        hash=blake2b(repr(sorted(digests.items())).encode(), digest_size=8).hexdigest(),
        by_example=digests,
    )
    covered, rows = (sum(pool.counts.values()) for pool in (brief.sampled_pool, brief.pool))
    if covered < rows and not brief.baseline:
        source = "were given to the writer or " * bool(writing.writer)
        target.notes.append(
            f"Every check's sample was drawn from the {covered:,} of {rows:,} rows that {source}"
            "are in the rewordings file."
        )
    target.notes += writing.notes(row.text for row in sample)
    result = target.checks.get(PARAPHRASES)
    if result and result.rejected:
        target.notes.append(
            f"The writer rejected {result.rejected:,} flips as not meaning the same. They are in "
            "no finding and no rate."
        )
    if result and result.unjudged:
        doubt = f"The writer did not judge {result.unjudged:,} flips, so they are not reported."
        target.notes.append(doubt)
        for gate in target.gates:
            if gate.result == "holds" and gate.name.split()[1:2] == [PARAPHRASES]:
                gate.result, gate.explanation = "inconclusive", doubt
        if result.unjudged > result.flipped + result.rejected:
            target.problem = target.problem or f"{doubt} Raise its budget, or use a stronger one."
