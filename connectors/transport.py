"""One HTTP POST, with every way it can fail turned into a connector's error."""

import json
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Any, NamedTuple
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from auditor.connectors.addresses import is_loopback
from auditor.connectors.base import (
    BatchTooLargeError,
    ConnectorError,
    FatalError,
    Query,
    RefusedError,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.connectors.deadlines import Deadlines
from auditor.connectors.redaction import scrub, texts_of

MAX_REPLY_BYTES = 8 * 2**20

# Gemini says "exceeded your current quota" of every limit; its quota's name tells which.
_SPENT_QUOTA = re.compile(
    rb"insufficient_quota|(daily|monthly) (\w+ )?(quota|limit)|per_?day|, limit: 0,", re.I
)
# Google's APIs put the wait in the body.
_RETRY_DELAY = re.compile(rb'(?:"retryDelay":\s*"|Please retry in )(\d{1,9}(?:\.\d+)?)s')
# As Triton and text-embeddings-inference word it.
_BATCH_LIMIT = re.compile(rb"(?:batch-size must be <=|maximum allowed batch size) (\d{1,9})")


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            kind = "HTML" if self.body.lstrip().startswith(b"<") else "cut short or not JSON"
            raise UnreadableReplyError(f"the reply is {kind if self.body else 'empty'}") from None

    @property
    def retry_after_seconds(self) -> float | None:
        value = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
            return float(value)
        if not value and (delay := _RETRY_DELAY.search(self.body)):
            return float(delay[1])
        until = _timestamp(value)
        # The server's own clock, since ours may differ from it.
        now = _timestamp(self.headers.get("Date", "")) or time.time()
        return None if until is None else max(0.0, until - now)


def _timestamp(date: str) -> float | None:
    try:
        return parsedate_to_datetime(date).timestamp()
    except (ValueError, OverflowError):
        return None


class Transport:
    """Posts to one host. It follows no redirect, keeps no cookie and sends nothing twice."""

    def __init__(
        self, url: URL, *, shown: str, timeout_seconds: float, secrets: Iterable[str]
    ) -> None:
        self._shown = shown
        self._deadlines = Deadlines(timeout_seconds)
        self._secrets = tuple(secrets)
        self._session: aiohttp.ClientSession | None = None
        self.succeeded = False
        # aiohttp's own trust_env looks this up on a thread for every request, and reads .netrc.
        direct = is_loopback(url) or proxy_bypass(url.host or "")
        self._proxy = None if direct else getproxies().get(url.scheme)
        # Without a tunnel, a proxy reports a wrong address with a gateway's statuses.
        self._proxy_answers = bool(self._proxy) and url.scheme == "http"
        self._proxy_variable = f"{url.scheme.upper()}_PROXY"
        if self._proxy and not self._proxy.lower().startswith(("http://", "https://")):
            raise SetupError(f"{self._proxy_variable} must start with http:// or https://.")

    async def post(self, url: URL, body: bytes, headers: Mapping[str, str]) -> Response:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),  # The oracle bounds what is in flight.
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=None),
                headers={"User-Agent": "text-auditor", "Accept": "application/json"},
            )
        # aiohttp's messages quote the URL, so none of them is passed on.
        try:
            async with (
                self._deadlines.of_request(),
                self._session.post(
                    url, data=body, headers=headers, allow_redirects=False, proxy=self._proxy
                ) as response,
            ):
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise UnreadableReplyError(f"the reply is over {MAX_REPLY_BYTES >> 20} MB")
        except TimeoutError:
            problem = f'gave no reply in {self._deadlines.seconds:g} s ("timeout_seconds")'
        except aiohttp.ClientConnectorCertificateError:
            raise FatalError(
                f"The certificate of {self._shown} cannot be verified. If your own authority "
                "signed it, set SSL_CERT_FILE to that authority's file."
            ) from None
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
            problem = f"cannot be reached through the proxy. Check {self._proxy_variable}"
        except aiohttp.ClientConnectorError:
            problem = "cannot be reached. Check the address, and that the server is running"
        except (aiohttp.ClientError, OSError) as error:
            problem = f"broke off its reply ({type(error).__name__})"
        else:
            self.succeeded |= response.status < 300
            if response.status < 429:
                self._deadlines.answered()
            return Response(response.status, response.headers, bytes(content))
        raise TransientError(f"{self._shown} {problem}")

    def private(self, queries: Sequence[Query]) -> list[str]:
        """What no message about this request may repeat."""
        return [*self._secrets, *texts_of(queries)]

    def failure(self, reply: Response, queries: Sequence[Query]) -> ConnectorError:
        """What a status other than 2xx means, by HTTP's own conventions."""
        status = reply.status
        said = f"{self._shown} answered {status} {responses.get(status, '')}".strip()
        if status in (401, 403, 407):
            return FatalError(
                f'{said}. Check the credentials; a key goes under "headers" in audit.toml.'
            )
        if status == 402 or (status == 429 and _SPENT_QUOTA.search(reply.body)):
            return FatalError(f"{said}: the quota is spent. Raise it, or run again when it renews.")
        if status < 400:
            return FatalError(f"{said}. No redirect is followed: give the final URL as the target.")
        if detail := scrub(_error_message(reply), self.private(queries)):
            said += f": {detail}"
        if status in (400, 413, 422, 451):
            if len(queries) > 1 and (limit := _BATCH_LIMIT.search(reply.body)):
                return BatchTooLargeError(said, int(limit[1]))
            return RefusedError(said)
        if status in (404, 405, 406, 410, 415, 501) and not self.succeeded:
            return SetupError(f"{said}. Check that this URL takes a POST of JSON.")
        wait = reply.retry_after_seconds
        throttled = status == 429 or (status == 503 and wait is not None)
        starting = status in (502, 503, 504) and (self.succeeded or not self._proxy_answers)
        return TransientError(
            said, throttled=throttled, starting=starting, retry_after_seconds=wait
        )

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None


def _error_message(reply: Response) -> str:
    """The explanation in a JSON error, where common servers put it."""
    try:
        found = reply.json()
    except UnreadableReplyError:
        return ""
    while isinstance(found, dict | list) and found:
        if isinstance(found, list):
            found = found[0]
        else:
            found = next(
                (found[k] for k in ("message", "error", "detail", "msg") if k in found), ""
            )
    return found if isinstance(found, str) else ""
