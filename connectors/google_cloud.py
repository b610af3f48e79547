"""Google Cloud Natural Language: sentiment, classification and moderation."""

import asyncio
import os
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Literal

import google.auth
import grpc
from google.api_core import exceptions
from google.auth import api_key
from google.auth.exceptions import GoogleAuthError

from auditor.connectors.addresses import service_endpoint
from auditor.connectors.base import (
    Answer,
    Connector,
    ConnectorError,
    Facts,
    FatalError,
    Options,
    Price,
    Query,
    Refusal,
    RefusedError,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.connectors.redaction import scrub
from auditor.connectors.replies import best_of, read_label, read_score, valid_unicode
from auditor.connectors.settings import DEFAULT_TIMEOUT_SECONDS, Count, Positive, read_settings
from auditor.connectors.templates import Variables
from auditor.connectors.thresholds import DEFAULT_MARGIN_SHARE, Thresholds, ThresholdSettings

_METHODS = {
    "sentiment": ("analyze_sentiment", Price(0.001, 1000)),
    "classify": ("classify_text", Price(0.002, 1000)),
    "moderate": ("moderate_text", Price(0.0005, 100)),
}
_LANGUAGES = {
    "sentiment": "ar de en es fr id it ja ko nl pt th tr vi zh",
    "classify": "de en es fr it ja ko nl pt ru zh",
}
"""From Google's page "Language Support". For moderation, the first reply tells."""
_HOST = "language.googleapis.com"
_ATTRIBUTES = (
    *("Toxic", "Insult", "Profanity", "Derogatory", "Sexual", "Violent", "Death, Harm & Tragedy"),
    *("Firearms & Weapons", "Public Safety", "Health", "Religion & Belief", "Illicit Drugs"),
    *("War & Conflict", "Finance", "Politics", "Legal"),
)
_LOGIN_FAULT = re.compile(r"reauthenticat|invalid_|access_denied|\w_client\b")
_CREDENTIALS_FIX = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS or "
    "AUDIT_GOOGLE_API_KEY."
)


class GoogleSettings(ThresholdSettings):
    endpoint: str | None = None
    api_version: Literal["v1", "v2"] = "v2"
    language: str | None = None
    best_effort: bool = False
    """Take answers in a language that Google does not officially support."""
    api_key: str | None = None
    quota_project: str | None = None
    depth: Count | None = None
    """Levels of a category's path to keep."""
    timeout_seconds: Positive = DEFAULT_TIMEOUT_SECONDS


class GoogleConnector(Connector):
    def __init__(self, argument: str, options: Options) -> None:
        self._task = argument or "sentiment"
        if self._task not in _METHODS:
            raise SetupError("use google, google:classify or google:moderate.")
        self._settings = settings = read_settings(GoogleSettings, options.config)
        self._sdk = import_module(f"google.cloud.language_{settings.api_version}")
        self._endpoint = service_endpoint(settings.endpoint, "AUDIT_GOOGLE_ENDPOINT", _HOST)
        key = Variables().fill(settings.api_key or "") or os.environ.get("AUDIT_GOOGLE_API_KEY", "")
        self._key = key.strip()
        self._client: Any = None
        self._opening = asyncio.Lock()

        self._language = settings.language or self._language_of(options.languages or ("en",))
        language = self._language or "detected by Google in each text"
        details = {"API version": settings.api_version, "language": language}
        if self._endpoint.host != _HOST:
            details["endpoint"] = str(self._endpoint)
        self._thresholds = self._make_thresholds(options.data_labels)
        if self._task == "moderate":
            details["attribute"] = self._attribute()
        if self._thresholds:
            details["classes"] = str(self._thresholds)
        else:
            details["category depth"] = str(settings.depth or "full")
        self.facts = Facts(
            name="google" if self._task == "sentiment" else f"google:{self._task}",
            identity=f"google {self._task} {details}",
            labels=self._thresholds.classes if self._thresholds else None,
            max_chars=250_000,  # The limit is 1,000,000 bytes, and a character takes up to four.
            max_batch_size=1,
            rate=600 / 60,
            price=_METHODS[self._task][1],
            details=details,
        )

    def _language_of(self, codes: Sequence[str]) -> str | None:
        """None where the data has no single known language."""
        known = _LANGUAGES.get(self._task, codes[0]).split()
        if codes[0] not in (*known, "und") and not self._settings.best_effort:
            raise SetupError(
                f"the data's language is {codes[0]}, and for this task Google supports only "
                f"{', '.join(known)}. If the data is in one of those, pass --language. Otherwise "
                "set best_effort = true to audit its answers all the same."
            )
        return codes[0] if len(codes) == 1 and codes[0] != "und" else None

    def _make_thresholds(self, data_labels: Sequence[str]) -> Thresholds | None:
        settings = self._settings
        if settings.depth and self._task != "classify":
            raise SetupError('"depth" applies only to google:classify.')
        if settings.label and self._task != "moderate":
            raise SetupError('"label" applies only to google:moderate.')
        if self._task == "moderate":
            return settings.thresholds(self._attribute(), data_labels)
        if self._task == "classify":
            if settings.wants_threshold:
                raise SetupError("it gives the top category, and takes no threshold.")
            return None
        classes = [label.casefold() for label in settings.classes or data_labels]
        if settings.threshold is None and (len(classes) != 2 or "neutral" in classes):
            settings = settings.model_copy(update={"threshold": (-0.25, 0.25)})
        return settings.thresholds(score_range=(-1.0, 1.0))

    def _attribute(self) -> str:
        wanted = self._settings.label or "Toxic"
        for name in _ATTRIBUTES:
            if name.casefold() == wanted.casefold():
                return name
        raise SetupError(f'label = "{wanted}" is none of its attributes: {"; ".join(_ATTRIBUTES)}.')

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        (query,) = queries
        async with self._opening:
            if self._client is None:
                self._client = await self._open()
        call = getattr(self._client, _METHODS[self._task][0])
        try:
            # Without retry=None the client asks again by itself, unbudgeted, for ten minutes.
            response = await call(
                self._request(valid_unicode(query.text)),
                retry=None,
                timeout=self._settings.timeout_seconds,
            )
        except exceptions.GoogleAPICallError as error:
            raise self._failure(error, query) from None
        answer = self._answer(response)
        # Only v2 has this field. v1 answers with an error.
        if not (getattr(response, "language_supported", True) or self._settings.best_effort):
            if self._language is None:
                return [Refusal("Google does not support the language that it detected")]
            raise SetupError(
                f'Google does not support language = "{self._language}" for this task. '
                "Correct it, or set best_effort = true to audit its answers all the same."
            )
        return [answer]

    async def _open(self) -> Any:
        client = self._sdk.LanguageServiceAsyncClient
        transport = client.get_transport_class("grpc_asyncio")
        address = self._endpoint.host_port_subcomponent
        options = [("grpc.enable_retries", 0)]
        if self._endpoint.scheme == "http":  # On loopback. A ready channel needs no credentials.
            channel = grpc.aio.insecure_channel(address, [*options, ("grpc.enable_http_proxy", 0)])
        else:
            channel = transport.create_channel(
                address,
                credentials=await asyncio.to_thread(self._credentials, transport.AUTH_SCOPES),
                ssl_credentials=grpc.ssl_channel_credentials(),
                quota_project_id=self._settings.quota_project,
                options=options,
            )
        return client(transport=transport(channel=channel))

    def _credentials(self, scopes: Sequence[str]) -> Any:
        if self._key:
            return api_key.Credentials(self._key)  # type: ignore[no-untyped-call]
        try:
            return google.auth.default(default_scopes=scopes)[0]
        except GoogleAuthError:
            raise SetupError(f"No usable Google credentials. {_CREDENTIALS_FIX}") from None

    def _request(self, text: str) -> dict[str, Any]:
        # Left to detect the language, the service may take an edited text for another one.
        v1 = self._settings.api_version == "v1"
        language = {"language" if v1 else "language_code": self._language or ""}
        request: dict[str, Any] = {"document": {"content": text, "type_": "PLAIN_TEXT", **language}}
        if v1 and self._task == "classify":  # v1's default model refuses short texts.
            model = {"v2_model": {"content_categories_version": "V2"}}
            request["classification_model_options"] = model
        return request

    def _answer(self, response: Any) -> Answer | Refusal:
        if self._thresholds is None:
            return self._top_category(response.categories)
        if self._task == "moderate":
            for category in response.moderation_categories:
                if category.name == self.facts.details["attribute"]:
                    return self._thresholds.answer(read_score(category.confidence))
        elif "document_sentiment" in response:  # An absent message would read as a score of 0.
            return self._thresholds.answer(read_score(response.document_sentiment.score))
        raise UnreadableReplyError("Google's reply holds no score")

    def _top_category(self, categories: Any) -> Answer | Refusal:
        scores: dict[str, float] = {}
        for category in categories:
            levels = read_label(category.name).strip("/").split("/")[: self._settings.depth]
            name = "/" + "/".join(levels)
            scores[name] = max(scores.get(name, 0.0), read_score(category.confidence))
        if not scores:
            return Refusal("Google found no category")
        # A text can be in several categories, and choosing among near equals is our doing.
        first, *others = sorted(scores.values(), reverse=True)
        close = bool(others) and first - others[0] < DEFAULT_MARGIN_SHARE
        return best_of(scores)._replace(borderline=close)

    def _failure(self, error: exceptions.GoogleAPICallError, query: Query) -> ConnectorError:
        code = error.grpc_status_code.name if error.grpc_status_code else "UNKNOWN"
        words = str(error.message).casefold()
        # A bad key comes as INVALID_ARGUMENT, and a login that has expired as UNAVAILABLE.
        expired = "metadata from plugin" in words and _LOGIN_FAULT.search(words)
        if code == "UNAUTHENTICATED" or expired or words.startswith("api key"):
            return FatalError(f"Google rejected the credentials ({code}). {_CREDENTIALS_FIX}")
        said = f"Google answered {code}: {scrub(str(error.message), (self._key, query.text))}"
        if code in ("PERMISSION_DENIED", "FAILED_PRECONDITION"):
            return FatalError(
                f"{said}. Enable the Natural Language API and billing for the project; with a "
                'user\'s login, also set "quota_project".'
            )
        if code in ("UNIMPLEMENTED", "NOT_FOUND"):
            return SetupError(f'{said}. Check "endpoint" and "api_version".')
        if code == "INVALID_ARGUMENT":
            if self._language and "language" in words and "not supported" in words:
                return SetupError(f'{said}. Check language = "{self._language}".')
            return RefusedError(said)
        if code == "RESOURCE_EXHAUSTED" and ("per day" in words or "daily" in words):
            return FatalError("Google's daily quota is spent. Raise it, or run again tomorrow.")
        delays = (d.retry_delay for d in error.details or () if hasattr(d, "retry_delay"))
        return TransientError(
            said,
            throttled=code == "RESOURCE_EXHAUSTED",
            retry_after_seconds=next((d.ToTimedelta().total_seconds() for d in delays), None),
        )

    async def close(self) -> None:
        if self._client is not None:
            await self._client.transport.close()
            self._client = None
