"""An HTTP endpoint as target, in any shape that a preset or audit.toml describes."""

import re
from abc import abstractmethod
from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import jmespath
from jmespath.exceptions import JMESPathError

from auditor.connectors.addresses import is_loopback, parse_url
from auditor.connectors.base import (
    Answer,
    Connector,
    Facts,
    Options,
    Query,
    Refusal,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.connectors.positions import Positions
from auditor.connectors.redaction import SplitUrl, digest, is_credential, scrubbing_listed
from auditor.connectors.replies import Reader, ReplySettings, describe, split_reply
from auditor.connectors.settings import DEFAULT_TIMEOUT_SECONDS, Positive, read_settings
from auditor.connectors.templates import Template, Variables
from auditor.connectors.transport import Response, Transport


class EndpointSettings(ReplySettings):
    preset: str | None = None
    headers: dict[str, str] = {}
    body: Any = None
    pair_body: Any = None
    label_path: str | None = None
    score_path: str | None = None
    timeout_seconds: Positive = DEFAULT_TIMEOUT_SECONDS


Bodies = tuple[Any, Any]
"""The templates for single texts and, or None, for pairs."""

S = TypeVar("S", bound=EndpointSettings)


class EndpointConnector(Connector, Generic[S]):
    """Posts JSON made from a template. A preset says what to send and where the answers are."""

    settings_type: type[S]
    default_batch_size = 1

    def __init__(self, url: str, options: Options) -> None:
        self.settings: S = read_settings(self.settings_type, options.config)
        settings = self.settings
        self.data_labels = options.data_labels
        self.batch_size = options.batch_size or self.default_batch_size
        self._reader = Reader(settings, options.data_labels)
        self._positions = Positions()
        self._label_path = _compile_path("label_path", settings.label_path)
        self._score_path = _compile_path("score_path", settings.score_path)
        if settings.label_path and settings.score_path and settings.wants_threshold:
            raise SetupError('a threshold makes the label from "score_path". Remove "label_path".')

        self._variables = variables = Variables()
        self._url = parse_url(variables.fill(url), written=url)
        self._headers = self._request_headers(variables)
        self._url = self._url.with_user(None)
        self._use(self.bodies() if settings.body is None else (settings.body, None))
        batches = self._body.batches and self._pair_body.batches

        written = SplitUrl(url)
        secrets = [*SplitUrl(variables.fill(url)).secrets, *variables.values.values()]
        secrets += [value for key, value in self._headers.items() if key != "Content-Type"]
        self._transport = Transport(
            self._url,
            shown=written.shown,
            timeout_seconds=settings.timeout_seconds,
            secrets=secrets,
        )
        telling = [
            str(self._url.origin()),
            SplitUrl(variables.without_credentials(url)).identity,
            [
                (key.lower(), variables.without_credentials(value))
                for key, value in sorted(settings.headers.items())
                if not is_credential(key)
            ],
            # The bare URL's body follows the batch size, which changes no answer.
            (self._body.identity, self._pair_body.identity) if self._own_body() else None,
            (settings.preset, settings.label_path, settings.score_path, self._reader.details),
        ]
        self.facts = Facts(
            name=written.name,
            identity=f"{written.shown} {digest(repr(telling))}",
            loopback=is_loopback(self._url),
            labels=self._reader.labels,
            pairs=self._pair_body.takes_context,
            batch_size=self.batch_size if batches else 1,
            max_batch_size=None if batches else 1,
            details=({"preset": settings.preset} if settings.preset else {}) | self._reader.details,
        )

    @abstractmethod
    def bodies(self) -> Bodies:
        """What is sent until the server asks for something else."""

    def bodies_wanted(self, reply: Response, count: int) -> Bodies | None:
        """Other templates, if the reply shows that this server needs them."""
        return None

    def check(self, reply: Response, count: int) -> None:
        """Raise where the reply means something else than it would from any other server."""

    @abstractmethod
    def items(self, reply: Any, count: int) -> list[Any]:
        """One item for each text, in a form that `Reader` knows."""

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        template = self._body if queries[0].context is None else self._pair_body
        count, sent = len(queries), self._bodies
        reply = await self._transport.post(self._url, template.render(queries), self._headers)
        wanted = self.bodies_wanted(reply, count) if self.settings.body is None else None
        if wanted is not None and wanted != sent:
            self._use(wanted)
            raise TransientError(f"{self.facts.name} takes its requests in another form")
        self.check(reply, count)
        if reply.status >= 300:
            raise self._transport.failure(reply, queries)
        with scrubbing_listed(self._transport.private(queries)):
            return self._answers(self._positions.in_order(reply.json(), count), count)

    async def close(self) -> None:
        await self._transport.close()

    def _use(self, bodies: Bodies) -> None:
        self._bodies = bodies
        pair_body = self.settings.pair_body or bodies[1]
        self._body = Template(bodies[0], self._variables)
        self._pair_body = self._body if pair_body is None else Template(pair_body, self._variables)

    def _own_body(self) -> bool:
        return any((self.settings.preset, self.settings.body, self.settings.pair_body))

    def _request_headers(self, variables: Variables) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self._url.user or self._url.password:
            login = f"{self._url.user or ''}:{self._url.password or ''}"
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        for name, written in self.settings.headers.items():
            value = variables.fill(written).strip()
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not value.isprintable():
                raise SetupError(
                    "a header's name or value holds a character that HTTP forbids. "
                    'Write: headers = { Authorization = "Bearer ${MY_KEY}" }'
                )
            headers = {key: old for key, old in headers.items() if key.lower() != name.lower()}
            headers[name] = value
        return headers

    def _answers(self, reply: Any, count: int) -> list[Answer | Refusal]:
        read = partial(self._reader.read, names=self.facts.labels)
        paths = [path for path in (self._label_path, self._score_path) if path]
        columns = [split_reply(_select(path, reply), count) for path in paths]
        if len(columns) < 2:
            return [read(item) for item in (columns[0] if paths else self.items(reply, count))]
        answers = []
        for label, score in zip(*columns, strict=True):
            every = isinstance(score, dict | list)
            plain, scored = read(label), read(score if every else {"label": label, "score": score})
            # The service's own threshold may choose a label that does not have the top score.
            answers.append(scored if scored[0] == plain[0] else plain)
        return answers


def _select(path: Any, reply: Any) -> Any:
    """What a compiled JMESPath expression selects."""
    try:
        found = path.search(reply)
    except JMESPathError:
        found = None
    if found is None:
        raise UnreadableReplyError(
            f"{path.expression} is not in the reply: it is {describe(reply)}"
        )
    return found


def _compile_path(key: str, expression: str | None) -> Any:
    try:
        return None if expression is None else jmespath.compile(expression)
    except JMESPathError:
        raise SetupError(
            f'{key} = "{expression}" is not a JMESPath expression such as results[0].label.'
        ) from None


def field(reply: Any, key: str, kind: type = object) -> Any:
    """An object's entry, which the protocol says is there and of this kind."""
    if not isinstance(reply, dict) or reply.get(key) is None or not isinstance(reply[key], kind):
        raise UnreadableReplyError(f'the reply lacks a usable "{key}": it has {describe(reply)}')
    return reply[key]
