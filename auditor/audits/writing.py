"""A writer's two tasks, rewording texts and judging flips. The file keeps all that it says."""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.audits.writer import Writer
from auditor.checks.paraphrases import prompts, replies, screening
from auditor.checks.paraphrases.file import RewordingsFile
from auditor.connectors.base import Refusal
from auditor.errors import InputError
from auditor.languages.detection import Languages
from auditor.languages.passage import Passage, protected_pattern

_UNREADABLE = "its reply held no JSON object with spans or paraphrases"
_HOPELESS = 10
"""So many failures before any usable reply show that the model or its table is wrong."""


class Writing:
    """Without a writer, only the file speaks."""

    def __init__(
        self,
        file: RewordingsFile,
        writer: Writer | None,
        languages: Languages,
        protect: Sequence[str],
    ) -> None:
        self.file, self.writer = file, writer
        self._languages, self._protect = languages, protect
        self._protected = {each: protected_pattern(protect, each) for each in languages.all}
        self.written = 0
        self._failures: Counter[str] = Counter()

    def missing(self, texts: Iterable[str]) -> list[str]:
        return list({text.strip(): text for text in texts if text not in self.file}.values())

    def longest_request(self, texts: Iterable[str]) -> int:
        """In characters, to write for or to judge any of these texts."""
        text = max(texts, key=lambda text: len(prompts.to_write(text)), default="")
        writing = len(prompts.WRITE + prompts.to_write(text, self._protect))
        judging = len(prompts.JUDGE + prompts.to_judge(text, text)) + screening.longest(len(text))
        return max(writing, judging)

    async def write(self, texts: Sequence[str]) -> None:
        """Add a line for each text that the file lacks, as far as the writer's budget goes."""
        assert self.writer is not None
        missing, from_nothing = self.missing(texts), not any(text in self.file for text in texts)

        def keep(index: int, reply: str | Refusal) -> None:
            if isinstance(reply, Refusal):
                self._failures[reply.reason] += 1
            elif line := replies.rewordings_in(reply, self._passage(missing[index])):
                self.file.add(missing[index], **line)
                self.written += 1
            else:
                self._failures[_UNREADABLE] += 1
            hopeless = self._failures.total() >= min(_HOPELESS, len(missing))
            if hopeless and from_nothing and not self.written:
                raise InputError(
                    f"it gave nothing for {self._failures.total()} texts: {self._commonest()}. "
                    "Use a stronger model, or raise max_tokens in its parameters."
                )

        messages = [prompts.to_write(text, self._terms_in(text)) for text in missing]
        await self.writer.ask(prompts.WRITE, messages, keep)

    async def judge(self, pairs: Sequence[tuple[str, str]]) -> list[bool | None]:
        """Whether each edited text means what its original does. None: the writer did not say.

        A verdict in the file stands. Without a writer, all else is the owner's word.
        """

        def verdict(text: str, edited: str) -> bool | None:
            return self.file[text].verdicts.get(edited.strip(), None if self.writer else True)

        def keep(index: int, reply: str | Refusal) -> None:
            text, edited = unjudged[index]
            if isinstance(reply, str) and (valid := replies.verdict_in(reply)) is not None:
                self.file.add(text, **{"accepted" if valid else "rejected": [edited]})

        unjudged = [pair for pair in dict.fromkeys(pairs) if verdict(*pair) is None]
        if self.writer and unjudged:
            await self.writer.ask(prompts.JUDGE, [prompts.to_judge(*p) for p in unjudged], keep)
        return [verdict(*pair) for pair in pairs]

    def notes(self, texts: Iterable[str]) -> list[str]:
        """What was dropped of these texts' rewordings, and what the writer failed to give."""
        kept, dropped, notes = 0, Counter[str](), []
        for text in texts:
            edits, flawed = screening.screened(self._passage(text), self.file[text])
            kept += len(edits)
            dropped += flawed + self.file[text].dropped
        if dropped:
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in dropped.most_common())
            notes.append(f"Rewordings: {kept:,} kept, {dropped.total():,} dropped ({reasons}).")
        if self._failures:
            notes.append(
                f"The writer gave nothing for {self._failures.total():,} texts. The commonest "
                f"cause: {self._commonest()}."
            )
        if self.writer and self.writer.spent:
            notes.append(
                "The writer's budget or its most money ran out. The same command goes on from "
                "what the file holds."
            )
        return notes

    def _commonest(self) -> str:
        return self._failures.most_common(1)[0][0].rstrip(".")

    def _passage(self, text: str) -> Passage:
        language = self._languages.of(text)
        return Passage(text, language, self._protected[language])

    def _terms_in(self, text: str) -> list[str]:
        """The writer learns only those protected terms that the text shows it anyway."""
        return list(self._passage(text).protected_terms)
