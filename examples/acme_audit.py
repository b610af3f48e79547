"""A connector of your own. docs/targets.md says how to register it."""

import aiohttp

from auditor.connectors.base import Answer, Connector, Facts, Price, RefusedError, TransientError


class Acme(Connector):
    def __init__(self, host, options):  # Sends nothing, so that --dry-run is safe.
        self.url = f"http://{host}/judge"
        self.facts = Facts(name=f"acme:{host}", identity=self.url, max_batch_size=1, price=Price(0))

    async def classify(self, queries):
        try:
            async with aiohttp.request("POST", self.url, json={"q": queries[0].text}) as reply:
                if reply.status == 400:
                    raise RefusedError("Acme rejected the text")
                if reply.status != 200:
                    raise TransientError(f"Acme: {reply.status}", throttled=reply.status == 429)
                return [Answer((await reply.json(content_type=None))["verdict"])]
        except (aiohttp.ClientError, TimeoutError):
            raise TransientError("Acme gave no reply") from None
