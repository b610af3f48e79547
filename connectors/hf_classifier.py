"""A transformers sequence classifier: fast in general, and exact where the label is in doubt."""

import gc
import hashlib
import json
import os
import re
import threading
from bisect import bisect_right
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from auditor.connectors.base import Answer, Options, Query, Refusal, SetupError
from auditor.connectors.hf_adapter import load_classifier
from auditor.connectors.hf_head import head_for
from auditor.connectors.settings import read_settings
from auditor.connectors.thresholds import ThresholdSettings
from auditor.inference import devices, int8, pretrained
from auditor.inference.batches import Encoded, select
from auditor.inference.precision import PROBES, fast_runner, own_runner

DEFAULT_TOKENS = 512
FIRM = 3
"""A margin of so many close calls needs no confirming."""
_NOT_NUMBERS = Refusal("the scores are not numbers")


class HfSettings(ThresholdSettings):
    device: str | None = None


class Classifier:
    """Blocking, and safe to call from several threads."""

    def __init__(self, name: str, options: Options) -> None:
        settings = read_settings(HfSettings, options.config)
        self.device = devices.find(devices.for_targets.get() or settings.device)
        name = str(Path(name).expanduser()) if name.startswith(("~/", f"~{os.sep}")) else name
        self._tokenizer, model, untrained = load_classifier(name)
        if untrained:
            raise SetupError(
                "the model has no trained classification head (its files lack "
                f"{untrained[0]}). Name a model that was fine-tuned for sequence classification."
            )
        self.head = head_for(model.config, settings, options.data_labels)
        self.fingerprint = _fingerprint(self._tokenizer, model)
        self._known_tokens = getattr(model.config.get_text_config(), "vocab_size", None) or inf
        self.max_tokens = _max_tokens(self._tokenizer, model)
        self._tokenizing = threading.Lock()

        pad_id = self._tokenizer.pad_token_id
        if getattr(model.config, "pad_token_id", None) is None:
            # A decoder refuses batches unless it has a padding id. No token has this one.
            pad_id, model.config.pad_token_id = None, -1
        elif self._tokenizer.padding_side != "right" or pad_id != model.config.pad_token_id:
            pad_id = None
        sample, probes = (
            self._encode(list(map(Query, texts))) for texts in ([int8.SAMPLE], PROBES)
        )
        with pretrained.quiet(), devices.turn(self.device):
            self.own = own_runner(devices.move(model, self.device), pad_id)
            self.fast = fast_runner(self.own, pad_id, sample, probes)

    def close(self) -> None:
        """Give a GPU its memory back."""
        if devices.takes_turns(self.device):
            self.own = self.fast = self.own._replace(model=None)
            gc.collect()
            devices.free_unused()

    def classify(self, queries: Sequence[Query], *, exact: bool = False) -> list[Answer | Refusal]:
        """With `exact`, all in the model's own precision; otherwise only the close calls."""
        results: list[Answer | Refusal] = [Refusal("the model cannot read this text")] * len(
            queries
        )
        for paired in (False, True):
            rows = [
                row
                for row, query in enumerate(queries)
                if (query.context is not None) == paired and _is_unicode(query)
            ]
            if not rows:
                continue
            encoded = self._encode([queries[row] for row in rows])
            # A text can spell a special token that the tokenizer has and the model lacks.
            filled = [
                index
                for index, ids in enumerate(encoded["input_ids"])
                if ids and max(ids) < self._known_tokens
            ]
            if filled:
                logits, firm = self._logits(select(encoded, filled), exact)
                finite = logits.isfinite().all(1).tolist()
                answers = self.head.answers(logits.nan_to_num())
                for index, answer, ok, sure in zip(filled, answers, finite, firm, strict=True):
                    results[rows[index]] = answer._replace(firm=sure) if ok else _NOT_NUMBERS
        return results

    def visible_chars(self, query: Query) -> int:
        if not _is_unicode(query) or not self._overflows(query, len(query.text)):
            return len(query.text)
        if not self._tokenizer.is_fast:  # It gives no offsets, so try the ends of words.
            ends = [0, *(word.end() for word in re.finditer(r"[a-zA-Z0-9']+|\S", query.text))]
            fitting = bisect_right(ends, False, 1, key=lambda end: self._overflows(query, end))
            return ends[fitting - 1]
        kept = self._encode([query], return_offsets_mapping=True)
        part = 0 if query.context is None else 1
        spans = zip(kept["offset_mapping"][0], kept.sequence_ids(0), strict=True)
        return max((int(end) for (_, end), owner in spans if owner == part), default=0)

    def _overflows(self, query: Query, chars: int) -> bool:
        uncut = self._encode([query._replace(text=query.text[:chars])], truncation=False)
        return len(uncut["input_ids"][0]) > self.max_tokens

    def _encode(self, queries: Sequence[Query], **options: bool) -> Any:
        """All of the queries are pairs, or none is."""
        columns = [[query.text for query in queries]]
        if queries[0].context is not None:
            columns.insert(0, [query.context or "" for query in queries])
        options = {"truncation": True, "return_attention_mask": False, "verbose": False, **options}
        limit = self.max_tokens if options["truncation"] else None
        with self._tokenizing:  # Truncation is a setting of the shared tokenizer.
            return self._tokenizer(*columns, max_length=limit, **options)

    def _logits(self, encoded: Encoded, exact: bool) -> tuple[Tensor, list[bool]]:
        """Also, for each row, whether its label is beyond doubt."""
        with torch.inference_mode():
            if exact or self.fast is self.own:
                return self.own.logits(encoded), [True] * len(encoded["input_ids"])
            logits = self.fast.logits(encoded)
            margins = self.head.margins(logits)
            clear = (margins >= self.fast.close_call) & logits.isfinite().all(1)
            if close := (~clear).nonzero()[:, 0].tolist():
                logits[close] = self.own.logits(select(encoded, close))
            return logits, (~clear | (margins >= FIRM * self.fast.close_call)).tolist()


def _is_unicode(query: Query) -> bool:
    """False for a lone surrogate, which JSON can carry and a tokenizer rejects."""
    try:
        f"{query.context}{query.text}".encode()
    except UnicodeEncodeError:
        return False
    return True


def _max_tokens(tokenizer: Any, model: Any) -> int:
    """The tokenizer's limit and the model's, of which either may be unset."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    embeddings = getattr(model.base_model, "embeddings", None)
    if (padding := getattr(embeddings, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa numbers its positions from after the padding id.
    limits = [limit for limit in (tokenizer.model_max_length, positions) if 0 < limit < 10**7]
    return int(min(limits, default=DEFAULT_TOKENS))


def _fingerprint(tokenizer: Any, model: Any) -> str:
    """A hash of what was loaded, which unlike a file's name or date cannot be stale."""
    config = {**model.config.to_dict(), "_name_or_path": None}
    rules = tokenizer.backend_tokenizer.to_str() if tokenizer.is_fast else tokenizer.get_vocab()
    settings = {
        key: value for key, value in tokenizer.init_kwargs.items() if isinstance(value, int)
    }
    settings = {key: value for key, value in settings.items() if "local" not in key}
    described = [config, rules, settings, type(tokenizer).__name__, tokenizer.truncation_side]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
    for name, tensor in model.state_dict().items():
        digest.update(name.encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
