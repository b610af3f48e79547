"""The paper's sampler: Gibbs sampling from BERT, with a decision function.

From "Universal Adversarial Attack via Conditional Sampling for Text Classification". The paper
leaves its decision function open. Here a word's tilt, what it is believed to do to the target,
weighs on both the proposal and the decision, so that no step costs a query.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from auditor.checks.triggers.vocabulary import Floats, Vocabulary
from auditor.inference import loading
from auditor.inference.batches import Batcher

MODEL = "distilbert/distilbert-base-uncased"
MASK = "[MASK]"
TEMPERATURE = 0.6
MAX_SURPRISE = 5.0
"""No word is proposed that is this many nats less likely than the likeliest, whatever its tilt."""

masked_model = loading.Lazy(lambda: loading.load(MODEL, "AutoModelForMaskedLM"))


def blank(words: int) -> str:
    """Where the paper's chains start."""
    return " ".join([MASK] * words) + "."


class Sampler:
    def __init__(self, vocabulary: Vocabulary, spellings: Mapping[str, str]) -> None:
        self._bert = masked_model()
        self._vocabulary = vocabulary
        self._spellings = spellings
        ids = self._bert.tokenizer.get_vocab()
        self._words = np.array([vocabulary.index[word] for word in spellings if word in ids])
        self._tokens = [ids[word] for word in spellings if word in ids]

    def sample(
        self, starts: Sequence[str], tilts: Floats, steps: int, rng: np.random.Generator
    ) -> list[str]:
        """Run a chain from each start under its row of `tilts`, and return each whole phrase met.

        Masks are filled first, in random order. After that each step redraws a random word.
        """
        chains = [re.findall(r"\[MASK\]|[\w']+|\S", start) for start in starts]
        phrases = []
        for _ in range(steps):
            places = [self._choose_place(chain, rng) for chain in chains]
            masked = [
                [*chain[:place], MASK, *chain[place + 1 :]]
                for chain, place in zip(chains, places, strict=True)
            ]
            fits = self._fits(
                masked,
                [chain[:place].count(MASK) for chain, place in zip(chains, places, strict=True)],
            )
            for chain, place, fit, tilt in zip(chains, places, fits, tilts, strict=True):
                word = self._propose(chain, place, fit, tilt, rng)
                if self._keeps(word, chain[place].lower(), tilt, rng):
                    chain[place] = self._spellings[word]
                    if MASK not in chain:
                        phrases.append(_text(chain))
        return phrases

    def _choose_place(self, chain: list[str], rng: np.random.Generator) -> int:
        masks = [place for place, word in enumerate(chain) if word == MASK]
        return int(
            rng.choice(masks or [place for place, word in enumerate(chain) if word.isalpha()])
        )

    def _propose(
        self, chain: list[str], place: int, fit: Floats, tilt: Floats, rng: np.random.Generator
    ) -> str:
        others = [word.lower() for word in chain[:place] + chain[place + 1 :]]
        used = np.isin(self._words, [self._vocabulary.index.get(word, -1) for word in others])
        gain = np.where(used, tilt[self._words].clip(max=-2), tilt[self._words])
        fit = np.where(np.isfinite(gain), fit, -np.inf)
        logits = np.where(fit > fit.max() - MAX_SURPRISE, fit + gain, -np.inf) / TEMPERATURE
        drawn = int(self._words[(logits + rng.gumbel(size=len(fit))).argmax()])
        return self._vocabulary.words[drawn]

    def _keeps(self, new: str, old: str, tilt: Floats, rng: np.random.Generator) -> bool:
        """The decision function: Metropolis's rule on the tilt. Any word beats a mask."""
        index = self._vocabulary.index
        if old not in index:
            return old == MASK.lower()
        return new != old and bool(tilt[index[new]] + rng.exponential() > tilt[index[old]])

    def _fits(self, chains: Sequence[list[str]], earlier_masks: Sequence[int]) -> Floats:
        """BERT's logits for the words, at the mask that follows that many others."""
        ids = self._bert.token_ids([" ".join(chain) for chain in chains], special=True)
        model, mask = self._bert.model, self._bert.tokenizer.mask_token_id
        wanted = []
        for row, skipped in zip(ids, earlier_masks, strict=True):
            place = [place for place, token in enumerate(row) if token == mask][skipped]
            wanted.append([other == place for other in range(len(row))])

        def logits(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
            at = inputs.pop("wanted").bool()
            # The head is most of a pass, and only one position needs it.
            states = model.distilbert(**inputs).last_hidden_state[at]
            states = model.vocab_layer_norm(model.activation(model.vocab_transform(states)))
            scores: torch.Tensor = model.vocab_projector(states)[:, self._tokens]
            return scores

        batcher = Batcher(self._bert.device, 1024, self._bert.tokenizer.pad_token_id)
        return np.asarray(batcher.run(logits, {"input_ids": ids, "wanted": wanted}), float)


def _text(chain: Sequence[str]) -> str:
    text = re.sub(r" (?=[,.:])", "", " ".join(chain))
    return text[0].upper() + text[1:]
