"""Log-likelihoods of token sequences under GPT-2."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from auditor.inference import devices, int8, names
from auditor.inference.batches import Batcher
from auditor.inference.cores import spread
from auditor.inference.loading import load

MODEL = names.GPT2
WINDOW = 512
OVERLAP = 64
TREE_NODES = 384
# Token ids run roughly from common to rare, so the first ones hold most of the probability.
COMMON_TOKENS = 12_288


class Gpt2:
    """Every sequence is read after the start-of-text token, so its first token is scored too."""

    def __init__(self) -> None:
        # The model's own activation, computed in one pass rather than eight.
        self.loaded = load(MODEL, activation_function="gelu_pytorch_tanh")
        self._start = self.loaded.tokenizer.bos_token_id
        with devices.turn(self.loaded.device):
            self._make_heads()

    def _make_heads(self) -> None:
        self._table = self.loaded.model.get_input_embeddings().weight
        # Taking one vector from all rows changes no probability, and cuts rounding errors.
        self._centre = self._table[::16].cpu().double().mean(0).to(self._table)
        sample = torch.tensor(self.loaded.token_ids([int8.SAMPLE]), device=self.loaded.device)
        with torch.inference_mode():
            states = self._states(input_ids=sample)
            common, rare = self._table[:COMMON_TOKENS], self._table[COMMON_TOKENS:]
            self._common, self._rare = self._head(common, states), self._head(rare, states)
        devices.free_in_turn(self, [self._centre, common, rare])

    def log_likelihoods(self, rows: Sequence[list[int]]) -> list[float]:
        """A sequence past the window is read in overlapping parts, each token scored once."""
        owners, inputs, targets = [], [], []
        for owner, row in enumerate(rows):
            tokens = [self._start, *row]
            for first in range(0, len(row), WINDOW - OVERLAP):
                lead, last = min(first, OVERLAP), min(first + WINDOW - OVERLAP, len(row))
                owners.append(owner)
                inputs.append(tokens[first - lead : last])
                targets.append([-1] * lead + row[first:last])
        totals = [0.0] * len(rows)
        if owners:
            batcher = Batcher.on(self.loaded.device, self._start)
            parts = batcher.run(self._score_batch, {"input_ids": inputs, "targets": targets})
            for owner, part in zip(owners, parts.tolist(), strict=True):
                totals[owner] += part
        return totals

    def gains(self, groups: Sequence[Sequence[tuple[list[int], list[int]]]]) -> list[float]:
        """For each pair of each group, the second's log-likelihood less the first's.

        Close to `log_likelihoods`, and far cheaper where a group's sequences share their
        beginnings. They form a prefix tree, whose nodes pass through the model as one sequence in
        which each sees only its ancestors. Rare tokens are left out of the normaliser.
        """
        trees = []
        for pairs in groups:
            trees.append(_Tree(self._start))
            for pair in pairs:
                if len(trees[-1].tokens) > TREE_NODES:
                    trees.append(_Tree(self._start))
                for row in pair:
                    trees[-1].add(row[-WINDOW:])
        totals = [x for part in spread(self.loaded.device, self._score_tree, trees) for x in part]
        return [after - before for before, after in zip(totals[::2], totals[1::2], strict=True)]

    def _score_batch(self, batch: dict[str, Tensor]) -> Tensor:
        targets = batch["targets"]
        scored = (targets >= 0) & batch["attention_mask"].bool()
        # Padding comes last, where no real token attends to it.
        states = self._states(input_ids=batch["input_ids"])[scored]
        normaliser = torch.cat(
            [
                torch.cat([self._common(part), self._rare(part)], 1).logsumexp(1)
                for part in torch.split(states, 128)
            ]
        )
        scores = torch.zeros(targets.shape, device=targets.device)
        scores[scored] = self._logits(states, targets[scored]) - normaliser
        return scores.sum(1)

    @torch.inference_mode()
    def _score_tree(self, tree: "_Tree") -> list[float]:
        if len(tree.tokens) == 1:
            return [0.0] * len(tree.ends)
        device = self.loaded.device
        inner = sorted(set(tree.parents[1:]))  # A leaf is predicted, and need not be read.
        place = {node: index for index, node in enumerate(inner)}
        sees = torch.eye(len(inner), dtype=torch.bool).numpy()
        for node in inner[1:]:
            sees[place[node]] |= sees[place[tree.parents[node]]]
        mask = torch.from_numpy(sees).to(device)
        tokens = torch.tensor(tree.tokens, device=device)
        states = self._states(
            input_ids=tokens[inner][None],
            position_ids=mask.sum(1)[None] - 1,
            attention_mask=mask[None, None],
        )[0]
        parents, targets = [place[parent] for parent in tree.parents[1:]], tokens[1:]
        logits = self._logits(states[parents], targets)
        common = self._common(states).logsumexp(1)[parents]
        normaliser = torch.where(targets < COMMON_TOKENS, common, common.logaddexp(logits))
        totals = [0.0]
        for parent, score in zip(tree.parents[1:], (logits - normaliser).tolist(), strict=True):
            totals.append(totals[parent] + score)
        return [totals[node] for node in tree.ends]

    def _states(self, **inputs: Tensor) -> Tensor:
        states: Tensor = self.loaded.model(**inputs, use_cache=False).last_hidden_state
        return states

    def _logits(self, states: Tensor, tokens: Tensor) -> Tensor:
        logits: Tensor = (states * (self._table[tokens] - self._centre)).sum(1)
        return logits

    def _head(self, weight: Tensor, sample: Tensor) -> Callable[[Tensor], Tensor]:
        if self.loaded.device.type == "cpu" and int8.available():
            return int8.Int8Linear(weight - self._centre, None, sample)
        return lambda states: states @ weight.T - (states @ self._centre)[:, None]


class _Tree:
    """A prefix tree of token sequences. A parent comes before its children; node 0 is the root."""

    def __init__(self, root: int) -> None:
        self.tokens = [root]
        self.parents = [0]
        self.ends: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def add(self, row: list[int]) -> None:
        node = 0
        for token in row:
            child = self._children.setdefault((node, token), len(self.tokens))
            if child == len(self.tokens):
                self.tokens.append(token)
                self.parents.append(node)
            node = child
        self.ends.append(node)
