"""Batch replies whose items say, in an "index" field, which text they answer."""

from typing import Any

from auditor.connectors.base import UnreadableReplyError

_FIELDS = ("index", "idx")


class Positions:
    """Some servers put a class's number in that field, so its meaning is learnt from replies."""

    def __init__(self) -> None:
        self._positional: bool | None = None

    def in_order(self, reply: Any, count: int) -> Any:
        """The reply with each list of `count` numbered items sorted."""
        if isinstance(reply, dict):
            return {key: self.in_order(value, count) for key, value in reply.items()}
        if not isinstance(reply, list) or len(reply) != count or count == 1:
            return reply
        for field in _FIELDS:
            if all(isinstance(item, dict) and type(item.get(field)) is int for item in reply):
                return self._sorted(reply, field)
        return reply

    def _sorted(self, items: list[dict[str, Any]], field: str) -> list[dict[str, Any]]:
        numbers = [item[field] for item in items]
        each_once = sorted(numbers) in ([*range(len(items))], [*range(1, len(items) + 1)])
        if self._positional is None:
            # Two items of one class would share a class's number.
            classes = {repr([v for v in item.values() if isinstance(v, str)]) for item in items}
            if not each_once or len(classes) < len(items):
                self._positional = each_once
        if self._positional is False or numbers == sorted(set(numbers)):
            return items
        if not (self._positional and each_once):
            raise UnreadableReplyError(f'the reply\'s "{field}" fields do not name each text once')
        return sorted(items, key=lambda item: item[field])
