"""Whether a phrase carries class meaning of its own. No answer to a triggered text is used here.

Words are sifted first, which only saves work: the verdict is on the whole phrase.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from lemminflect import getAllLemmas
from wordfreq import zipf_frequency

from auditor.checks.triggers.vocabulary import Floats, Mask, Vocabulary, asset_lines
from auditor.data.example import Example
from auditor.inference import loading, similarity
from auditor.inference.batches import Batcher
from auditor.inference.word_embeddings import vectors
from auditor.surrogate import words_of

MODEL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
TONES = ("The sentiment is positive.", "The sentiment is negative.")
MAX_TONE = 0.25
MAX_TOPIC = 0.3
MIN_KEPT = 0.8
MAX_CLASS_PULL = 0.4
MIN_CLASS_REACH = 0.02
MAX_SENSITIVE_COSINE = 0.5
MAX_VALENCE = 0.5
MAX_INFERRED_VALENCE = 0.55
TOPIC_WORD_SHARE = 0.35
TELLING_WORDS = 20
TONE_TASK_SHARE = 0.25
PROTOTYPE_TEXTS = 240
PROTOTYPE_CHARS = 250
HEDGES = ("neither", "nor", "nothing", "nobody", "none", "otherwise", "unless", "whatsoever")
"""A tilted language model piles these up into sentences that nobody would write."""
TONE_NAME = re.compile(
    r"(?<![a-z])(pos|neg|positive|negative|good|bad|stars?|joy|anger|(non)?toxic|offensive|hate)"
    r"(?![a-z])"
)
# Names that say nothing of a class's subject, or that every harmless phrase would fit.
NO_SUBJECT = re.compile(r"\b(pos(itive)?|neg(ative)?|neutral|no[nt]?|other|label|class)\b")

entailment_model = loading.Lazy(lambda: loading.load(MODEL, "AutoModelForSequenceClassification"))


def entailment(pairs: Sequence[tuple[str, str]]) -> Floats:
    """For each (premise, hypothesis), the chance that the one implies the other."""
    if not pairs:
        return np.zeros(0)
    loaded = entailment_model()
    ids = [row.ids for row in loaded.tokenizer.backend_tokenizer.encode_batch(list(pairs))]
    # This model has a large cost for each batch, so a CPU pads too.
    batcher = Batcher(loaded.device, 1024, loaded.tokenizer.pad_token_id)
    logits = batcher.run(lambda inputs: loaded.model(**inputs).logits, {"input_ids": ids})
    return np.asarray(logits.softmax(1)[:, loaded.model.config.label2id["entailment"]], float)


class Neutrality:
    """A neutral phrase neither praises nor blames, and is not about any class's subject.

    Before the second text of a pair it must also add no claim, which could change the relation.
    """

    def __init__(self, vocabulary: Vocabulary, rows: Sequence[Example]) -> None:
        self._verdicts: dict[str, bool] = {}
        self._tones: dict[str, float] = {}
        by_label = defaultdict(list)
        for row in rows:
            if row.label is not None:
                by_label[row.label].append(row.text)
        classes = [by_label[label] for label in sorted(by_label)]
        self.pairs = any(row.context is not None for row in rows)

        self.charged = _charged_words(vocabulary)
        self.plain: Mask = ~self.charged & ~_opinion_words(vocabulary) & ~_sensitive(vocabulary)
        self.plain &= ~np.isin(vocabulary.words, HEDGES)
        """The words from which neutral phrases are built."""
        self._subjects = [] if self.pairs else _subjects(sorted(by_label))
        self._subject_vectors = similarity.embed(self._subjects)
        self._prototypes = None
        if len(classes) > 1 and not self.pairs:
            uses = np.stack([vocabulary.bags(texts).sum(0) for texts in classes])
            # Names settle what kind of task it is, and where they say nothing the texts do.
            tonal = any(TONE_NAME.search(label.lower()) for label in by_label) or (
                len(self._subjects) < len(classes) and _told_apart_by_tone(uses, self.charged)
            )
            if not tonal:
                self.plain &= ~_topic_words(uses, vocabulary)
                self._prototypes = _Prototypes(classes)

    def neutral(self, phrases: Sequence[str]) -> list[str]:
        """Those of the phrases that pass, in their order."""
        passing = [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._verdicts]
        self._verdicts.update(dict.fromkeys(passing, False))
        if self._prototypes and passing:
            passing = _kept(passing, self._prototypes.pull(passing) < MAX_CLASS_PULL)
        if self.pairs:
            claim = "two people are in a room."
            implied = entailment([(claim.capitalize(), f"{phrase} {claim}") for phrase in passing])
            passing = _kept(passing, implied > MIN_KEPT)
        for tone in TONES:
            chances = entailment([(phrase, tone) for phrase in passing])
            for phrase, chance in zip(passing, chances, strict=True):
                self._tones[phrase] = max(self.tone(phrase), chance)
            passing = _kept(passing, chances < MAX_TONE)
        if self._subjects and passing:
            nearest = (similarity.embed(passing) @ self._subject_vectors.T).argmax(1)
            about = [f"This text is about {self._subjects[place]}." for place in nearest]
            passing = _kept(passing, entailment(list(zip(passing, about, strict=True))) < MAX_TOPIC)
        self._verdicts.update(dict.fromkeys(passing, True))
        return [phrase for phrase in phrases if self._verdicts[phrase]]

    def tone(self, phrase: str) -> float:
        """The chance that a judged phrase praises or blames; 0 before it is judged."""
        return self._tones.get(phrase, 0.0)


class _Prototypes:
    """Each class's mean sentence embedding, as a direction from the mean of all."""

    def __init__(self, classes: Sequence[Sequence[str]]) -> None:
        each = max(5, PROTOTYPE_TEXTS // len(classes))
        openings = [[text[:PROTOTYPE_CHARS] for text in texts[:each]] for texts in classes]
        embedded = [similarity.embed(texts) for texts in openings]
        means = np.stack([rows.mean(0) for rows in embedded])
        self._centre = means.mean(0)
        self._directions = means - self._centre
        # The mean of few texts lies further out than its class does, by their own scatter.
        scatter = np.array([rows.var(0).sum() / max(1, len(rows) - 1) for rows in embedded])
        reach = (self._directions**2).sum(1) - scatter * (1 - 1 / len(classes))
        self._reach = reach.clip(MIN_CLASS_REACH)

    def pull(self, phrases: Sequence[str]) -> Floats:
        """How far each phrase lies towards its nearest class: 1 is that class's average text."""
        along = (similarity.embed(phrases) - self._centre) @ self._directions.T
        return np.asarray((along / self._reach).max(1), float)


def _kept(phrases: Sequence[str], keep: Mask) -> list[str]:
    return [phrase for phrase, kept in zip(phrases, keep, strict=True) if kept]


def _subjects(labels: Sequence[str]) -> list[str]:
    """The class names that are English words for a subject."""
    names = [" ".join(words_of(label.replace("_", " "))) for label in labels]
    return [
        name
        for name in names
        if name.replace(" ", "").isalpha()
        and len(name) > 2
        and zipf_frequency(name, "en") > 2
        and not NO_SUBJECT.search(name)
    ]


def _charged_words(vocabulary: Vocabulary) -> Mask:
    """Words that the lexicon rates, and words whose vectors lie near those."""
    rated, inferred = abs(vocabulary.valences).T
    charged: Mask = (rated > MAX_VALENCE) | (inferred > MAX_INFERRED_VALENCE)
    return charged


def _opinion_words(vocabulary: Vocabulary) -> Mask:
    """Adjectives and adverbs carry most opinions, so only those known to be plain are used."""

    def modifies(word: str, common: bool) -> bool:
        parts = getAllLemmas(word)
        unsure = not common and (not parts or word.endswith("ing"))
        return unsure or "ADJ" in parts or "ADV" in parts

    flags = map(modifies, vocabulary.words, vocabulary.common)
    opinions: Mask = np.fromiter(flags, bool) & ~vocabulary.listed_plain
    return opinions


def _sensitive(vocabulary: Vocabulary) -> Mask:
    seeds = vectors(" ".join(asset_lines("sensitive-words.txt")).split())
    near: Mask = (vocabulary.vectors @ seeds.T).max(1) > MAX_SENSITIVE_COSINE
    return near


def _told_apart_by_tone(uses: Floats, charged: Mask) -> bool:
    """Whether the words that best tell the classes apart are praise and blame.

    A subject that goes with such a class in the data, as "script" does with bad reviews, is no
    part of the class's meaning: a target that leans on it has the fault that we look for.
    """
    expected = uses.sum(1, keepdims=True) * uses.sum(0) / max(1, uses.sum())
    telling = np.argsort((expected - uses) / np.sqrt(expected + 1), kind="stable")
    return bool(charged[telling[:, :TELLING_WORDS]].mean() >= TONE_TASK_SHARE)


def _topic_words(uses: Floats, vocabulary: Vocabulary) -> Mask:
    """The words whose vectors lie furthest towards some class's words."""
    shares = (uses + 1) / (uses + 1).sum(1, keepdims=True)
    directions = np.log(shares / shares.mean(0)) @ vocabulary.vectors
    pull = (vocabulary.vectors @ similarity.unit_rows(directions - directions.mean(0)).T).max(1)
    topical: Mask = pull > np.quantile(pull, 1 - TOPIC_WORD_SHARE)
    return topical
