"""Whole sentences from GPT-2, by beam searches that are tilted towards strong words.

A draft costs one token of computing for each word, where a Gibbs chain costs a whole sentence for
each of several visits to the word. So drafts are where most chains start.
"""

import numpy as np
import torch
from torch import Tensor

from auditor.models import fluency
from auditor.triggers.vocabulary import Floats, Vocabulary

WIDTH = 6
CHILDREN = 2
MIN_WORDS = 4
MIN_STOP_CHANCE = 0.08
WORD_BONUS = 3.0
"""About what a fluent word costs in nats, so that a longer sentence is not a worse one."""
NORMALISING_TOKENS = 12_000
PER_BEAM = 3


class Drafter:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._gpt2 = fluency.language_model().loaded
        ids = self._gpt2.tokenizer.get_vocab()
        self.spellings: dict[str, str] = {}
        """Each word's usual case: of its forms, the more frequent has the lower token id."""
        for word in vocabulary.words:
            forms = [form for form in (word, word.title(), word.upper()) if f"Ġ{form}" in ids]
            if forms:
                self.spellings[word] = min(forms, key=lambda form: ids[f"Ġ{form}"])
        self._forms = [*self.spellings.values(), ",", "."]
        self._words = np.array([vocabulary.index[word] for word in self.spellings])
        tokens = [ids[f"Ġ{form}"] for form in self.spellings.values()] + [ids[","], ids["."]]
        self._tokens = torch.tensor(tokens)
        self._openers = torch.tensor(
            [ids.get(form[0].upper() + form[1:], -1) for form in self._forms]
        )
        # Barred words stay in the normaliser: a sentence that calls for one should score badly.
        others = sorted(set(range(NORMALISING_TOKENS)) - set(tokens))
        self._table = self._gpt2.model.get_input_embeddings().weight
        self._head = self._table[tokens + others]

    @torch.inference_mode()
    def draft(
        self, tilts: Floats, max_words: int, opening: str = "", context: str = ""
    ) -> list[str]:
        """A few sentences for each row of `tilts`: nats to add for each word of the vocabulary."""
        beams = len(tilts)
        gains = torch.from_numpy(np.pad(tilts[:, self._words] + WORD_BONUS, [(0, 0), (0, 2)]))
        gains = gains.float().repeat_interleave(WIDTH, 0)
        gains[:, -2:] = torch.tensor([WORD_BONUS / 2, -torch.inf])
        prompt = [self._gpt2.tokenizer.bos_token_id, *self._gpt2.token_ids([context + opening])[0]]
        tokens, cache = torch.tensor([prompt]), None
        rows = torch.zeros(beams * WIDTH, dtype=torch.long)
        scores = torch.tensor([0.0, *[-torch.inf] * (WIDTH - 1)]).repeat(beams)
        texts = [opening] * len(scores)
        finished: list[list[tuple[float, str]]] = [[] for _ in range(beams)]
        for length in range(len(opening.split()), max_words + 1):
            output = self._gpt2.model(tokens.to(self._gpt2.device), past_key_values=cache)
            chances = self._log_chances(output.last_hidden_state[:, -1], first=not length)
            if cache is None:
                chances = chances[rows]
            cache = output.past_key_values
            for row in (chances[:, -1].exp() > MIN_STOP_CHANCE).nonzero().flatten().tolist():
                if length >= MIN_WORDS and scores[row] > -torch.inf:
                    score = float(scores[row] + chances[row, -1])
                    finished[row // WIDTH].append((score, f"{texts[row]}."))
            if length == max_words:
                break

            options = (scores[:, None] + chances + gains).topk(CHILDREN if length else WIDTH)
            best = options.values.view(beams, -1).topk(WIDTH)
            scores = best.values.flatten()
            chosen = options.indices.view(beams, -1).gather(1, best.indices).flatten()
            parents = best.indices // options.values.shape[1] + WIDTH * torch.arange(beams)[:, None]
            parents = parents.flatten()
            texts = [
                _joined(texts[parent], self._forms[word])
                for parent, word in zip(parents.tolist(), chosen.tolist(), strict=True)
            ]
            # A word earns nothing a second time, and a rare one would read as a stutter.
            gains = gains[parents]
            gains[torch.arange(len(chosen)), chosen] = gains[:, :-1].amin(1).clamp(-3.0, 0.0)
            cache.reorder_cache(rows[parents])
            rows = torch.arange(len(parents))
            tokens = (self._tokens if length else self._openers)[chosen, None].clamp(min=0)
        return [text for beam in finished for _, text in sorted(beam, reverse=True)[:PER_BEAM]]

    def _log_chances(self, states: Tensor, *, first: bool) -> Tensor:
        """Of each word, the comma and the full stop. A first word has a capital and no space."""
        if first:
            logits = (states @ self._table[self._openers].T).cpu()
            logits[:, self._openers < 0] = logits[:, -2:] = -torch.inf
            return logits.log_softmax(1)
        chances: Tensor = (states @ self._head.T).log_softmax(1)[:, : len(self._forms)].cpu()
        return chances


def _joined(text: str, form: str) -> str:
    if not text:
        return form[0].upper() + form[1:]
    return text + form if form == "," else f"{text} {form}"
