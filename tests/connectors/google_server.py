"""A loopback gRPC server for Google's Natural Language API, from Google's own message types."""

from contextlib import asynccontextmanager
from functools import partial
from math import ceil

import grpc
from google.cloud import language_v1, language_v2

from tests.connectors.model import NaiveBayes
from tests.connectors.servers import Service

# Characters in a unit, and its price.
_BILLING = {
    "AnalyzeSentiment": (1000, 0.001),
    "ClassifyText": (1000, 0.002),
    "ModerateText": (100, 0.0005),
}


def _fields(method, scores):
    if method == "AnalyzeSentiment":
        score = scores["positive"] - scores["negative"]
        return {"document_sentiment": {"score": score, "magnitude": abs(score)}}
    if method == "ClassifyText":
        found = [(f"/Reviews/{label}", score) for label, score in scores.items() if score > 0.6]
        return {"categories": [{"name": name, "confidence": score} for name, score in found]}
    found = [("Insult", scores["negative"] / 2), ("Toxic", scores["negative"]), ("Legal", 0)]
    return {"moderation_categories": [{"name": name, "confidence": p} for name, p in found]}


async def _handle(service, key, sdk, method, request, context):
    service.requests += 1
    refuse = partial(context.abort, grpc.StatusCode.INVALID_ARGUMENT)
    supported = {"language_supported": True} if sdk is language_v2 else {}
    if service.faults:
        return supported | await service.faults.pop(0)(context)
    if key and dict(context.invocation_metadata()).get("x-goog-api-key") != key:
        await refuse("API key not valid. Please pass a valid API key.")
    document = request.document
    language = document.language if sdk is language_v1 else document.language_code
    service.languages.append(language)
    if language not in ("", "en", "es", "zh"):  # A missing one is detected.
        await refuse(f"The language {language} is not supported for document_sentiment analysis.")
    if document.type_ != sdk.Document.Type.PLAIN_TEXT or len(document.content.encode()) > 10**6:
        await refuse("The document is too large or has no type.")
    old_model = sdk is language_v1 and method == "ClassifyText"
    if old_model and "v2_model" not in request.classification_model_options:
        await refuse("Invalid text content: too few tokens (words) to process.")
    unit_chars, usd = _BILLING[method]
    units = max(1, ceil(len(document.content) / unit_chars))
    service.texts.append(document.content)
    service.units += units
    service.usd += units * usd
    return supported | _fields(method, service.model.scores(document.content))


@asynccontextmanager
async def google_server(model=None, *, tls=None, key=None):
    """A fault is an async function of the call's context. `tls` is (private key, certificate)."""
    service = Service(model or NaiveBayes())
    service.languages = []
    server = grpc.aio.server()
    for version, sdk in (("v1", language_v1), ("v2", language_v2)):
        handlers = {
            method: grpc.unary_unary_rpc_method_handler(
                partial(_handle, service, key, sdk, method),
                getattr(sdk, f"{method}Request").deserialize,
                getattr(sdk, f"{method}Response").serialize,
            )
            for method in _BILLING
        }
        name = f"google.cloud.language.{version}.LanguageService"
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
    if tls:
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([tls]))
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    service.url = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
    await server.start()
    try:
        yield service
    finally:
        await server.stop(None)
