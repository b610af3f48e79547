"""A loopback server for Aliyun's protocol. It checks signatures without Aliyun's code."""

import hmac
import json
from base64 import b64encode
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote

from aiohttp import web

from tests.connectors.model import NaiveBayes
from tests.connectors.servers import Service, listening

KEYS = {"ALIBABA_CLOUD_ACCESS_KEY_ID": "dummyid", "ALIBABA_CLOUD_ACCESS_KEY_SECRET": "dummysecret"}
USD_PER_CALL = 0.0002  # Made up: the real price depends on the account's plan.


def error(status, code, message="refused"):
    return web.json_response({"Code": code, "Message": message, "RequestId": "1"}, status=status)


def _string_to_sign(method, parameters):
    pairs = [f"{quote(k, safe='')}={quote(v, safe='')}" for k, v in sorted(parameters.items())]
    return f"{method}&%2F&{quote('&'.join(pairs), safe='')}"


def _result(model, parameters):
    scores = model.scores(parameters["Text"])
    positive = scores["positive"]
    if parameters["Action"] == "GetSaSeaEcom":
        return {"output": [float(positive > 0.5), max(positive, 1 - positive)]}
    return {
        "sentiment": "正面" if positive > 0.6 else "负面" if positive < 0.4 else "中性",
        "positive_prob": round(positive, 4),
        "negative_prob": round(1 - positive, 4),
    }


@asynccontextmanager
async def aliyun_server(model=None):
    service = Service(model or NaiveBayes())
    key_id, secret = KEYS.values()
    nonces, service.languages = set(), []

    async def handle(request):
        service.requests += 1
        form = dict(parse_qsl(await request.text(), keep_blank_values=True))
        if service.faults:
            return await service.faults.pop(0)(request)
        parameters = {**request.query, **form}
        signature = parameters.pop("Signature", "")
        if parameters.get("AccessKeyId") != key_id:
            return error(404, "InvalidAccessKeyId.NotFound")
        signed = _string_to_sign(request.method, parameters)
        expected = b64encode(hmac.digest(f"{secret}&".encode(), signed.encode(), "sha1")).decode()
        if signature != expected or parameters["SignatureMethod"] != "HMAC-SHA1":
            return error(400, "SignatureDoesNotMatch", f"server string to sign is:{signed}")
        if parameters["SignatureNonce"] in nonces:
            return error(400, "SignatureNonceUsed")
        nonces.add(parameters["SignatureNonce"])
        age = datetime.now(UTC) - datetime.fromisoformat(parameters["Timestamp"])
        if abs(age.total_seconds()) > 900:
            return error(400, "InvalidTimeStamp.Expired")
        limit = {"GetSaSeaEcom": 500, "GetSaChGeneral": 1000}.get(parameters["Action"])
        if not limit or parameters["Version"] != "2020-06-29" or parameters["Format"] != "JSON":
            return error(404, "InvalidAction.NotFound")
        needed = {"ServiceCode", "Text"} | ({"Language"} if limit == 500 else set())
        if set(form) != needed or form["ServiceCode"] != "alinlp" or not form["Text"]:
            return error(401, "InvalidParameter")
        if len(form["Text"]) > limit:
            return error(405, "TextLimitExceeded")
        service.texts.append(form["Text"])
        service.languages.append(form.get("Language"))
        service.units += 1
        service.usd += USD_PER_CALL
        data = {"result": _result(service.model, parameters), "success": True}
        return web.json_response({"RequestId": "1", "Data": json.dumps(data)})

    async with listening(handle) as service.url:
        yield service
