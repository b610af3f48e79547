"""`--target pinned`, once this folder is on the path: the same model on every machine."""

from auditor.connectors.base import Answer, Connector, Facts, FatalError, Price
from tests.counting import Model


class Pinned(Connector):
    facts = Facts(
        name="pinned",
        identity="the counting model, salt 0",
        pinned=True,
        remote=False,
        labels=("negative", "positive"),
        batch_size=8,
        concurrency=1,
        price=Price(0.001),
    )
    asked: list[str] = []
    dies_after = None

    def __init__(self, argument, options):
        pass

    async def classify(self, queries):
        if self.dies_after is not None and len(self.asked) >= self.dies_after:
            raise FatalError("The model is gone.")
        self.asked.extend(query.text for query in queries)
        items = Model()([query.text for query in queries])
        return [Answer(item["label"], {item["label"]: item["score"]}) for item in items]
