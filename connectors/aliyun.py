"""Aliyun's sentiment services, signed by its SDK and sent with aiohttp."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any, Literal, get_args
from urllib.parse import urlencode

from aliyunsdkcore.auth.composer.rpc_signature_composer import get_signed_url
from yarl import URL

from auditor.connectors.addresses import service_endpoint
from auditor.connectors.base import (
    Answer,
    Connector,
    ConnectorError,
    Facts,
    FatalError,
    Options,
    Query,
    Refusal,
    RefusedError,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.connectors.replies import read_score, valid_unicode
from auditor.connectors.settings import DEFAULT_TIMEOUT_SECONDS, Positive, Settings, read_settings
from auditor.connectors.transport import Response, Transport

API_VERSION = "2020-06-29"

_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_CHINESE_LABELS = {"负面": "negative", "中性": "neutral", "正面": "positive"}
_KEYS_FIX = "Set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET to a valid pair."
_REFUSALS = ("InvalidParameter", "TextLimitExceeded", "TextCodingError")
_FIXES = {
    "InvalidAccessKey|.*Signature(DoesNotMatch)?$|.*SecurityToken": _KEYS_FIX,
    "InvalidTimeStamp": "Set this machine's clock right.",
    "UserStatusInvalid": "Settle the account's unpaid bills.",
    "BasicServiceNotActivated": "Activate the NLP service's Basic edition.",
    "AdvancedServiceNotActivated": "Activate the NLP service's Premium edition.",
    "Forbidden": "Give this key's user the policy AliyunNLPFullAccess.",
    "(?!Throttling).*Quota": "The quota is spent. Raise it, or run again when it renews.",
}

_Language = Literal["en", "vi", "id", "th", "ms"]


class AliyunSettings(Settings):
    endpoint: str | None = None
    region: str = "cn-hangzhou"
    language: _Language | None = None
    timeout_seconds: Positive = DEFAULT_TIMEOUT_SECONDS


class AliyunConnector(Connector):
    def __init__(self, argument: str, options: Options) -> None:
        if argument not in ("", "zh"):
            raise SetupError("use aliyun for English, or aliyun:zh for Chinese.")
        settings = read_settings(AliyunSettings, options.config)
        self._chinese = argument == "zh"
        if self._chinese and settings.language:
            raise SetupError('it reads only Chinese. Remove "language".')
        self._endpoint = service_endpoint(
            settings.endpoint, "AUDIT_ALIYUN_ENDPOINT", f"alinlp.{settings.region}.aliyuncs.com"
        )
        self._key_id = _variable("ACCESS_KEY_ID")
        self._secret = _variable("ACCESS_KEY_SECRET")
        token = _variable("SECURITY_TOKEN")
        action = "GetSaChGeneral" if self._chinese else "GetSaSeaEcom"
        language = settings.language or _language_of(options.languages, chinese=self._chinese)
        self._query = {"Action": action, "Version": API_VERSION, "RegionId": settings.region}
        self._query |= {"SecurityToken": token} if token else {}
        self._form = {"ServiceCode": "alinlp"} | ({} if self._chinese else {"Language": language})
        self._transport = Transport(
            self._endpoint,
            shown="Aliyun",
            timeout_seconds=settings.timeout_seconds,
            secrets=(self._key_id, self._secret, token),
        )
        details = {
            "API version": API_VERSION,
            "action": action,
            "language": language,
            "endpoint": str(self._endpoint),
        }
        self.facts = Facts(
            name="aliyun:zh" if self._chinese else "aliyun",
            identity=f"aliyun {details}",
            labels=tuple(_CHINESE_LABELS.values()) if self._chinese else ("negative", "positive"),
            max_chars=1000 if self._chinese else 500,
            max_batch_size=1,
            rate=20,
            details=details,
        )

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        (query,) = queries
        if not (self._key_id and self._secret):
            raise SetupError(f"No Aliyun credentials. {_KEYS_FIX}")
        form = {**self._form, "Text": valid_unicode(query.text)}
        # Signed anew for each attempt: the service takes a nonce only once.
        path, _ = get_signed_url(
            dict(self._query), self._key_id, self._secret, "JSON", "POST", form
        )
        url = URL(f"{self._endpoint}{path}", encoded=True)
        reply = await self._transport.post(url, urlencode(form).encode(), _FORM)
        if reply.status >= 300:
            raise self._failure(reply, queries)
        try:
            data = json.loads(reply.json()["Data"])
            if data["success"] is not True:
                raise self._failure(reply, queries)
            return [_chinese(data["result"]) if self._chinese else _polarity(data["result"])]
        except (LookupError, TypeError, ValueError):
            raise self._failure(reply, queries) from None

    def _failure(self, reply: Response, queries: Sequence[Query]) -> ConnectorError:
        """By `Code`, since the status misleads: 401 is a bad text and 400 may be throttling."""
        try:
            code = re.match(r"[A-Za-z.]{0,60}", reply.json()["Code"])[0]  # type: ignore[index]
        except (UnreadableReplyError, LookupError, TypeError):
            code = ""
        if not code:
            if reply.status < 300:
                return UnreadableReplyError("Aliyun's reply holds no sentiment")
            return self._transport.failure(reply, queries)
        # Its Message is left out: it can quote the signed string, which holds key and text.
        said = f"Aliyun answered {code}"
        if code.startswith(_REFUSALS):
            return RefusedError(said)
        for pattern, fix in _FIXES.items():
            if re.match(pattern, code):
                return FatalError(f"{said}. {fix}")
        if code.startswith(("Invalid", "Missing")):
            return SetupError(f'{said}. Check "endpoint" and "region".')
        throttled = code.startswith("Throttling") or reply.status == 429
        wait = reply.retry_after_seconds
        return TransientError(said, throttled=throttled, retry_after_seconds=wait)

    async def close(self) -> None:
        await self._transport.close()


def _language_of(codes: Sequence[str], *, chinese: bool) -> str:
    """The data's commonest language, as a request names only one."""
    others = get_args(_Language)
    known = ("zh",) if chinese else others
    # Chinese texts often hold English, which the Chinese service therefore answers too.
    code = known[0] if not codes or codes[0] in ("und", "en") else codes[0]
    if code in known:
        return code
    spec = "aliyun:zh" if code == "zh" else "aliyun" if code in others else "another target"
    raise SetupError(
        f"the data's language is {code}, and this service reads only {', '.join(known)}. "
        f"Use {spec}, or pass --language if the data is not in {code}."
    )


def _variable(name: str) -> str:
    """Aliyun's newer SDKs read the first spelling, and the core SDK the second."""
    return (os.environ.get(f"ALIBABA_CLOUD_{name}") or os.environ.get(f"ALIYUN_{name}", "")).strip()


def _probability(value: object) -> float:
    return min(max(read_score(value), 0.0), 1.0)


def _polarity(result: Any) -> Answer:
    polarity, probability = result["output"]
    label, other = {0: ("negative", "positive"), 1: ("positive", "negative")}[polarity]
    # The docs leave open whose probability this is. Either way the label's is the larger.
    sure = max(_probability(probability), 1 - _probability(probability))
    return Answer(label, {label: sure, other: 1 - sure})


def _chinese(result: Any) -> Answer:
    label = _CHINESE_LABELS[result["sentiment"]]
    scores = {
        name: _probability(result[f"{name}_prob"])
        for name in _CHINESE_LABELS.values()
        if result.get(f"{name}_prob") is not None
    }
    scores.setdefault("neutral", max(0.0, 1 - sum(scores.values())))
    # The service may call a text neutral by a rule that its probabilities do not show.
    return Answer(label, scores if scores.get(label) == max(scores.values()) else None)
