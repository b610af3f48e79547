"""Whole sentences from GPT-2, by beam searches that are tilted towards strong words.

A draft costs one token of computing for each word, where a Gibbs chain costs a whole sentence for
each of several visits to the word. So drafts are where most chains start.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DynamicCache

from auditor.checks.triggers.naturalness import naturalness, surprisal
from auditor.checks.triggers.vocabulary import Floats, Vocabulary
from auditor.inference import devices as hf_device
from auditor.inference import fluency
from auditor.inference.cores import spread

WIDTH = 6
CPU_BEAMS = 6
"""Beams in one batch: fewer would waste the arithmetic, and more would leave a core idle."""
CHILDREN = 2
PER_BEAM = 3
MIN_WORDS = 4
MIN_STOP_CHANCE = 0.08
NORMALISING_TOKENS = 12_000
STEM_LETTERS = 4
ABBREVIATIONS = {"vs", "etc", "inc", "co", "al", "st", "pp", "mr", "dr", "jr"}
"""The full stop after one of these does not end a sentence."""
SURPRISAL_REFUND = 0.45
"""About what a fluent word costs, so that a longer sentence or a rarer word is not a worse one."""
MAX_OVERDRAFT_NATS = 7
OVERDRAFT_COST = 3.0


class Drafter:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._gpt2 = fluency.language_model().loaded
        ids = self._gpt2.tokenizer.get_vocab()
        self.spellings: dict[str, str] = {}
        """Each word's usual case: of its forms, the more frequent has the lower token id."""
        for word in vocabulary.words:
            forms = [form for form in (word, word.title(), word.upper()) if f"Ġ{form}" in ids]
            if forms and word not in ABBREVIATIONS:
                self.spellings[word] = min(forms, key=lambda form: ids[f"Ġ{form}"])
        self._words = np.array([vocabulary.index[word] for word in self.spellings])

        # Columns: the words, the comma, the full stop.
        self._forms = [*self.spellings.values(), ",", "."]
        tokens = [ids[f"Ġ{form}"] for form in self.spellings.values()] + [ids[","], ids["."]]
        self._tokens = torch.tensor(tokens)
        self._surprisals = torch.tensor([*map(surprisal, self.spellings), 0, 0])
        stems = [form[:STEM_LETTERS].lower() for form in self._forms]
        self._stems = torch.from_numpy(np.unique(stems, return_inverse=True)[1])
        # Barred words stay in the normaliser: a sentence that calls for one should score badly.
        others = sorted(set(range(NORMALISING_TOKENS)) - set(tokens))
        with hf_device.turn(self._gpt2.device):
            self._head = self._gpt2.model.get_input_embeddings().weight[tokens + others].float()
        hf_device.free_in_turn(self, [self._head])

    def draft(
        self, tilts: Floats, openings: Sequence[str], max_words: int, least: float
    ) -> dict[str, float]:
        """A few sentences for each opening, with their naturalness, which is at least `least`.

        All openings have the same number of words and of tokens. The matching row of `tilts`
        holds the nats to add for each word of the vocabulary.
        """
        device, number = self._gpt2.device, len(openings)
        parts = np.array_split(
            range(number), ceil(number / CPU_BEAMS) if device.type == "cpu" else 1
        )
        values = np.array(naturalness(openings))

        def search(rows: NDArray[np.intp]) -> dict[str, float]:
            chosen = [openings[row] for row in rows]
            return self._search(tilts[rows], chosen, values[rows], max_words, least)

        return {text: v for part in spread(device, search, parts) for text, v in part.items()}

    @torch.inference_mode()
    def _search(
        self, tilts: Floats, openings: Sequence[str], values: Floats, max_words: int, least: float
    ) -> dict[str, float]:
        beams, first = len(openings), len(openings[0].split())
        gains = torch.from_numpy(np.pad(tilts[:, self._words], [(0, 0), (0, 2)])).float()
        gains += SURPRISAL_REFUND * self._surprisals
        gains[:, -2:] = torch.tensor([1.0, -torch.inf])
        start = self._gpt2.tokenizer.bos_token_id
        tokens = torch.tensor([[start, *ids] for ids in self._gpt2.token_ids(openings)])
        texts, scores, cache = list(openings), torch.zeros(beams), DynamicCache()
        # Nats of naturalness in hand, beyond what the sentence must have.
        spare = (torch.from_numpy(values).float() - least) * first
        earnings = self._surprisals - least * (self._surprisals > 0)
        finished: list[list[tuple[float, str, float]]] = [[] for _ in openings]

        for length in range(first, max_words + 1):
            output = self._gpt2.model(tokens.to(self._gpt2.device), cache)
            logits = output.last_hidden_state[:, -1] @ self._head.T
            chances = logits.log_softmax(1)[:, : len(self._forms)].cpu()
            spares = spare[:, None] + earnings + chances
            width = len(texts) // beams
            ending = (chances[:, -1].exp() > MIN_STOP_CHANCE) & (spares[:, -1] >= 0)
            for row in ending.nonzero().flatten().tolist() if length >= MIN_WORDS else ():
                value = least + float(spares[row, -1]) / len(texts[row].split())
                score = float(scores[row] + chances[row, -1])
                finished[row // width].append((score, f"{texts[row]}.", value))

            totals = scores[:, None] + chances + gains
            # A word may overdraw by what the words after it can earn back.
            overdrawn = (-spares - min(MAX_OVERDRAFT_NATS, max_words - length - 1)).clamp(min=0)
            options = (totals - OVERDRAFT_COST * overdrawn).topk(CHILDREN if width > 1 else WIDTH)
            best = options.values.view(beams, -1).topk(WIDTH).indices
            chosen = options.indices.view(beams, -1).gather(1, best).flatten()
            parents = best // options.values.shape[1] + width * torch.arange(beams)[:, None]
            parents = parents.flatten()

            scores, spare = totals[parents, chosen], spares[parents, chosen]
            texts = [
                f"{texts[parent]} {self._forms[word]}".replace(" ,", ",")
                for parent, word in zip(parents.tolist(), chosen.tolist(), strict=True)
            ]
            # A word earns nothing a second time, in any of its forms.
            gains = gains[parents]
            again = self._stems == self._stems[chosen, None]
            gains[again] = gains[again].clamp(max=0)
            cache.reorder_cache(parents)
            tokens = self._tokens[chosen, None]
        return {text: value for beam in finished for _, text, value in sorted(beam)[-PER_BEAM:]}
