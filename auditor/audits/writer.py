"""The only door to a writer. Its requests are paced, retried and paid for as a target's are."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b

from auditor.audits.caps import CapSettings, caps_for
from auditor.audits.config import Config
from auditor.audits.settings import Amount, Count
from auditor.budgets.ledger import Account, CapError, Order
from auditor.budgets.store import Store
from auditor.connectors import redact
from auditor.connectors.base import FatalError, Query, Refusal, Result, SetupError
from auditor.connectors.writer import Completion, connect_writer
from auditor.errors import InputError
from auditor.oracle.sender import Sender
from auditor.reports import record
from auditor.validation import validated

_ONLY_OF_TARGETS = ("prompt", "labels", "label_map", "version")


class _Limits(CapSettings):
    budget: Count = 1000
    """The most requests in one audit."""
    max_cost: Amount | None = None


class Writer:
    def __init__(self, name: str, config: Config, *, max_cost: float | None) -> None:
        """Sends nothing. `max_cost` is the flag's, which can only lower the table's."""
        shown, table = f"writer {redact(name)}", _table(name, config)
        ours = {key: value for key, value in table.items() if key in _Limits.model_fields}
        limits = validated(_Limits, ours, lambda key: f"{key} of the {shown}")
        try:
            self._connector = connect_writer({k: v for k, v in table.items() if k not in ours})
        except SetupError as error:
            raise InputError(f"The {shown}: {error}") from None
        tables = config.targets | {f"writer {key}": each for key, each in config.writers.items()}
        self._caps, price = caps_for(shown, Config(targets=tables | {shown: table}))
        facts = self._connector.facts
        self.address, self.model = facts.name, self._connector.settings.model
        self.facts = replace(facts, name=shown, price=facts.price or price)
        self.budget = limits.budget
        """The most requests. It may be changed until the account is opened."""
        self._max_cost = min(filter(None, (max_cost, limits.max_cost)), default=None)
        capped = self._max_cost or any("cost" in cap.name for cap in self._caps.standing)
        if capped and self.facts.price is None and not facts.loopback:
            raise InputError(
                f"The price of the {shown} is unknown, so money cannot be capped. Set `price` "
                "in its table in audit.toml."
            )
        self._line: tuple[Account, Sender] | None = None
        self.spent = False
        """Its budget or its most money kept a request from leaving."""

    def worst_cost(self, chars: int) -> float | None:
        """If no request is longer than `chars`."""
        if self.facts.price is None:
            return None
        cost = self.budget * self.facts.price.of(chars)
        return min(cost, self._max_cost or cost)

    async def open(self, store: Store, dataset: str, work: object) -> None:
        """An unfinished account for the same `work` goes on with what is left of its budget."""
        model = blake2b(f"writer {self.facts.identity}".encode(), digest_size=16).digest()
        parts = json.dumps([model.hex(), work, self.budget, self._max_cost])
        order = Order(
            key=blake2b(parts.encode(), digest_size=16).digest(),
            model=model,
            target=self.facts.name,
            dataset=dataset,
            budget=self.budget,
            max_cost=self._max_cost,
            caps=self._caps,
        )
        account = await Account.open(store, order)
        self._line = account, Sender(self._connector, self.facts, account, lambda _: 0)

    async def ask(
        self, system: str, messages: Sequence[str], keep: Callable[[int, str | Refusal], None]
    ) -> None:
        """Pass each reply to `keep` as it comes, with its message's index. Raises FatalError.

        If `keep` raises, nothing more leaves, but replies on their way are still passed on.
        """
        assert self._line is not None
        sender, left = self._line[1], iter(enumerate(messages))

        async def work() -> None:
            for index, message in left:
                results: list[Result] = []
                query = Query(message, system)
                if query.chars > (self.facts.max_chars or query.chars):
                    results.append(Refusal('longer than "max_chars"'))
                else:
                    await sender.send([query], lambda _, got: results.extend(got))  # noqa: B023
                self.spent |= sender.open and not results
                try:
                    for result in results:
                        assert isinstance(result, Completion | Refusal)
                        keep(index, result.content if isinstance(result, Completion) else result)
                except InputError as error:
                    sender.failure, sender.open = sender.failure or error, False

        await asyncio.gather(*(work() for _ in range(min(self.facts.concurrency, len(messages)))))
        if isinstance(failure := sender.failure, FatalError | CapError):
            reason = str(failure).replace("The target", "It")
            raise FatalError(f"The {self.facts.name} stopped. {reason}")
        if failure:
            raise InputError(f"The {self.facts.name}: {failure}")

    def record(self) -> record.Writer:
        assert self._line is not None
        spend = self._line[0].row
        return record.Writer(
            name=self.facts.name.removeprefix("writer "),
            address=self.address,
            model=redact(self.model),
            budget=record.Budget(
                limit=self.budget,
                sent=spend.sent,
                cached=0,
                failed=spend.failed,
                cost_usd=round(spend.cost or 0.0, 8) if self.facts.price else None,
            ),
        )

    def finish(self) -> None:
        """The same work will have a new budget next time."""
        if self._line:
            self._line[0].finish()

    async def close(self) -> None:
        if self._line:
            self._line[0].close()
        await self._connector.close()


def _table(name: str, config: Config) -> dict[str, object]:
    if name in config.writers:
        return config.writers[name]
    chats = {key: t for key, t in config.targets.items() if t.get("preset") == "chat"}
    if name in chats:
        return {key: value for key, value in chats[name].items() if key not in _ONLY_OF_TARGETS}
    known = ", ".join(map(redact, {**config.writers, **chats}))
    raise InputError(
        f"audit.toml has no writer {redact(name)}. "
        + (f"Use {known}, or add" if known else "Add")
        + ' a [writers.NAME] table with the "url" and "model" of a chat endpoint.'
    )
