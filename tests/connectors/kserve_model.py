"""Serves the small model with KServe. Runs in KServe's own environment."""

import argparse

import kserve
import uvicorn

from tests.connectors.model import NaiveBayes


class Reviews(kserve.Model):
    def __init__(self):
        super().__init__("reviews")
        self.model, self.ready = NaiveBayes(), True

    async def predict(self, payload, headers=None):
        v2 = isinstance(payload, kserve.InferRequest)
        texts = payload.inputs[0].data if v2 else payload["instances"]
        rows = [list(self.model.scores(text).values()) for text in texts]
        if not v2:
            return {"predictions": rows}
        output = kserve.InferOutput("probs", [len(rows), 2], "FP32", [p for r in rows for p in r])
        return kserve.InferResponse(payload.id or "1", self.name, [output])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--host")
    parser.add_argument("--port", type=int)
    address, config = parser.parse_args(), uvicorn.Config
    # KServe has no setting for its host, and would listen on every interface.
    uvicorn.Config = lambda app, **settings: config(app, **settings | {"host": address.host})
    kserve.ModelServer(http_port=address.port, enable_grpc=False).start([Reviews()])
