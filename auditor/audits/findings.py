"""The findings of one check. Their language-model measures are taken in batches, aside."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from math import inf

from auditor.checks.base import EditCheck
from auditor.edits import Edits, Goal, apply, matched_control, pieces
from auditor.engine.trial import Trial, finding_id
from auditor.inference import names
from auditor.inference.fluency import perplexities
from auditor.inference.similarity import together
from auditor.reports.record import Change, Finding

PERPLEXITY_CHARS = 6000
"""GPT-2 is slow, so only the first findings, up to this much text, are measured."""
SIMILARITY_CHARS = 30_000
"""The same for the encoder, unless the search aims at similarity."""
_EDITED_PASSAGE_CHARS = 400
_BATCH = 32


class Findings:
    def __init__(self, check: EditCheck, aside: Executor, *, similarity: bool) -> None:
        """`similarity` says that the audit loads the sentence encoder anyway."""
        self._check, self._aside = check, aside
        most = inf if check.goal is Goal.CLOSEST_TEXT else SIMILARITY_CHARS
        self._similarity_chars = most if similarity else 0
        self._perplexity_chars = PERPLEXITY_CHARS * check.measures_perplexity
        self.so_far: list[Finding] = []
        """In the order found. The latest may lack their measures."""
        self._waiting: list[tuple[Trial, Edits, Finding]] = []
        self._measured: list[Finding] = []
        self._measuring: Future[None] | None = None

    def add(self, trial: Trial, edits: Edits) -> None:
        self.so_far.append(finding := _unmeasured(self._check, trial, edits))
        self._waiting.append((trial, edits, finding))
        if len(self._waiting) >= _BATCH:
            self._hand_over()

    def measured(self) -> list[Finding]:
        """All of them. It waits for two batches at most."""
        self._hand_over()
        self._wait()
        return list(self._measured)

    def _hand_over(self) -> None:
        self._wait()
        batch, self._waiting = self._waiting, []
        if batch and self._similarity_chars > 0:
            self._similarity_chars -= sum(_embedded_chars(finding) for *_, finding in batch)
            self._measuring = self._aside.submit(self._measure, batch)
        else:
            self._measured += [finding for _, _, finding in batch]

    def _wait(self) -> None:
        if self._measuring is not None:
            self._measuring.result()

    def _measure(self, batch: Sequence[tuple[Trial, Edits, Finding]]) -> None:
        closest = self._check.goal is Goal.CLOSEST_TEXT
        trails = [trial.trail if closest else [] for trial, _, _ in batch]
        similarities = together(
            [
                (trial.similarity, [edits, *(flip for _, flip in trail)])
                for (trial, edits, _), trail in zip(batch, trails, strict=True)
            ]
        )
        for (trial, _, finding), trail, alike in zip(batch, trails, similarities, strict=True):
            finding.similarity = alike[0]
            finding.trail = [
                (used, earlier, trial.space.changed(flip))
                for (used, flip), earlier in zip(trail, alike[1:], strict=True)
            ]
            if self._perplexity_chars > 0 and trial.terms.encoder == names.ENCODER:  # English.
                self._perplexity_chars -= len(finding.edited)
                before, after = perplexities([finding.original, finding.edited])
                finding.perplexity_change = after - before
            self._measured.append(finding)


def _unmeasured(check: EditCheck, trial: Trial, edits: Edits) -> Finding:
    example, space = trial.example, trial.space
    edited = apply(space.text, edits)
    reply = trial.reply_to(edits)
    assert reply is not None and reply.answer is not None
    return Finding(
        id=finding_id(example, edited),
        example=example.id,
        check=trial.terms.check,
        original=space.text,
        edited=edited,
        control=matched_control(space.text, edits),
        context=example.context,
        label=trial.first.label,
        new_label=reply.answer.label,
        data_label=example.label,
        changes=[
            Change(
                start=e.start, end=e.end, old=space.text[e.start : e.end], new=e.new, kind=e.kind
            )
            for e in pieces(edits)
        ],
        causes=list(dict.fromkeys(c.title for e in edits for c in check.causes(space.text, e))),
        queries=trial.used,
        similarity=None,
        changed=space.changed(edits),
        confidence=space.confidence(edits),
        minimal=trial.minimal,
    )


def _embedded_chars(finding: Finding) -> int:
    """Of a long text, only the passages with an edit are embedded, and all that was added."""
    length = len(finding.original)
    return min(length, _EDITED_PASSAGE_CHARS) + max(0, len(finding.edited) - length)
