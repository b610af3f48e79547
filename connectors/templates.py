"""Request bodies from templates. A text is put into parsed data, so it can only be text."""

import json
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from auditor.connectors.base import Query, SetupError
from auditor.connectors.redaction import is_credential

REPEAT = "..."
"""As the second of a list's two entries: the first stands once for each text."""

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_FIELD = re.compile(r"\{(text|context)\}")

Render = Callable[[Sequence[Query]], Any]


class Variables:
    """Fills ${NAME} from the environment, and remembers the values as secrets."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def fill(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        name = found[1]
        self.values[name] = os.environ.get(name, "").strip()
        if not self.values[name]:
            raise SetupError(f"it needs the environment variable {name}, which is not set.")
        return self.values[name]

    def without_credentials(self, text: str) -> str:
        """The text with those variables filled in that may choose the model."""
        return _VARIABLE.sub(lambda m: m[0] if is_credential(m[1]) else self._value(m), text)


class Template:
    """A JSON body with {text}, {context} and {count} in its strings."""

    def __init__(self, body: Any, variables: Variables) -> None:
        if isinstance(body, str):
            try:
                body = json.loads(body)
            except ValueError as error:
                raise SetupError(
                    f'the body is not JSON ({error}). Put the text in quotes: "{{text}}".'
                ) from None
        self._variables = variables
        self._fields: set[str] = set()
        self._single = False
        self._render = self._compile(body, repeated=False)
        if "text" not in self._fields:
            raise SetupError('the body has no "{text}" to say where the text goes.')
        self.batches = not self._single
        self.takes_context = "context" in self._fields
        self.identity = variables.without_credentials(json.dumps(_public(body), sort_keys=True))

    def render(self, queries: Sequence[Query]) -> bytes:
        return json.dumps(self._render(queries)).encode()

    def _compile(self, node: Any, *, repeated: bool) -> Render:
        if isinstance(node, dict):
            for key, value in node.items():
                if is_credential(key) and isinstance(value, str):
                    self._variables.values[f"body.{key}"] = value
            fields = {key: self._compile(value, repeated=repeated) for key, value in node.items()}
            return lambda queries: {key: render(queries) for key, render in fields.items()}
        if isinstance(node, list) and node[1:] == [REPEAT]:
            each = self._compile(node[0], repeated=True)
            return lambda queries: [each([query]) for query in queries]
        if isinstance(node, list):
            entries = [self._compile(entry, repeated=repeated) for entry in node]
            return lambda queries: [render(queries) for render in entries]
        if node == "{count}":
            return len
        if not isinstance(node, str):
            if not isinstance(node, int | float | None):
                raise SetupError(f"the body holds {node}, which JSON cannot. Put it in quotes.")
            return lambda _: node
        parts = _FIELD.split(node)  # Fixed strings and field names, in turn.
        parts[::2] = map(self._variables.fill, parts[::2])
        self._fields.update(parts[1::2])
        self._single |= len(parts) > 1 and not repeated
        return lambda queries: "".join(
            getattr(queries[0], part) or "" if index % 2 else part
            for index, part in enumerate(parts)
        )


def _public(node: Any) -> Any:
    if isinstance(node, dict):
        return {
            key: _public(value)
            for key, value in node.items()
            if not (is_credential(key) and isinstance(value, str))
        }
    return [_public(entry) for entry in node] if isinstance(node, list) else node
