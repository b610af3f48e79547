"""`hf:NAME|DIR`: a transformers sequence classifier that runs on this machine."""

import asyncio
from collections.abc import Sequence

from auditor.connectors.base import (
    Answer,
    Connector,
    Facts,
    FatalError,
    Options,
    Price,
    Query,
    Refusal,
    SetupError,
)
from auditor.connectors.hf_classifier import FIRM, Classifier

CPU_BATCH = 64
GPU_BATCH = 1024


class HfConnector(Connector):
    def __init__(self, name_or_dir: str, options: Options) -> None:
        if not name_or_dir:
            raise SetupError("name a model or its folder, as in hf:unitary/toxic-bert.")
        self._classifier = model = Classifier(name_or_dir, options)
        details = {
            "device": model.device.type,
            "precision": model.fast.precision,
            "close_call": str(model.fast.close_call),
            "firm": str(FIRM * model.fast.close_call),
            "max_tokens": str(model.max_tokens),
            **model.head.details,
        }
        self.facts = Facts(
            name=f"hf:{name_or_dir}",
            identity=f"hf {model.fingerprint} {details}",
            pinned=True,
            remote=False,
            approximate=model.fast is not model.own,
            labels=model.head.labels,
            pairs=True,
            batch_size=options.batch_size
            or (CPU_BATCH if model.device.type == "cpu" else GPU_BATCH),
            concurrency=2,  # One batch starts while the other ends.
            price=Price(0.0),
            details=details,
        )

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        return await self._ask(queries, exact=False)

    async def confirm(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        return await self._ask(queries, exact=True)

    def visible_chars(self, query: Query) -> int:
        return self._classifier.visible_chars(query)

    async def close(self) -> None:
        await asyncio.to_thread(self._classifier.close)

    async def _ask(self, queries: Sequence[Query], *, exact: bool) -> Sequence[Answer | Refusal]:
        try:
            return await asyncio.to_thread(self._classifier.classify, queries, exact=exact)
        except (RuntimeError, IndexError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise FatalError(f"{self.facts.name} failed on a batch: {reason}") from error
