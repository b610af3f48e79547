"""The data sets that are known by name."""

import os
from pathlib import Path
from typing import NamedTuple

from auditor.data import files, parquet
from auditor.data.columns import Wanted
from auditor.data.rows import Rows
from auditor.errors import InputError

_SAMPLES = {
    name: Path(__file__).parent / "assets" / f"{name}.tsv" for name in ("sample", "sample_zh")
}
_POLARITY = ("negative", "positive")
_SENTIMENT = ("negative", "neutral", "positive")
_INFERENCE = ("entailment", "neutral", "contradiction")
# The hub converts every public data set to Parquet on this branch, in folders CONFIG/SPLIT.
_PARQUET_BRANCH = "refs/convert/parquet"


class HubSet(NamedTuple):
    repository: str
    folder: str
    classes: tuple[str, ...]
    """Our names for the hub's class numbers."""


# The test splits of sst2, cola and mnli have no public labels.
HUB_SETS = {
    "tweets": HubSet("cardiffnlp/tweet_eval", "sentiment/test", _SENTIMENT),
    "mr": HubSet("cornell-movie-review-data/rotten_tomatoes", "default/test", _POLARITY),
    "sst2": HubSet("stanfordnlp/sst2", "default/validation", _POLARITY),
    "imdb": HubSet("stanfordnlp/imdb", "plain_text/test", _POLARITY),
    "yelp": HubSet("fancyzhx/yelp_polarity", "plain_text/test", _POLARITY),
    "amazon": HubSet("fancyzhx/amazon_polarity", "amazon_polarity/test", _POLARITY),
    "ag_news": HubSet(
        "fancyzhx/ag_news", "default/test", ("world", "sports", "business", "sci_tech")
    ),
    "cola": HubSet("nyu-mll/glue", "cola/validation", ("unacceptable", "acceptable")),
    "snli": HubSet("stanfordnlp/snli", "plain_text/test", _INFERENCE),
    "mnli": HubSet("nyu-mll/glue", "mnli/validation_matched", _INFERENCE),
    "toxic": HubSet("mteb/toxic_conversations_50k", "default/test", ("not_toxic", "toxic")),
}
NAMES = (*_SAMPLES, *HUB_SETS)


def local_copy(name: str) -> Path | None:
    folder = os.environ.get("AUDIT_DATA_DIR")
    path = os.path.expanduser(f"{folder}/{name}/test.jsonl")  # noqa: PTH111
    return Path(path) if folder and os.path.isfile(path) else None  # noqa: PTH113


def read(name: str, wanted: Wanted) -> Rows:
    if path := local_copy(name) or _SAMPLES.get(name):
        yield from files.read(path, wanted)
        return
    hub_set = HUB_SETS[name]
    classes = () if wanted.label else hub_set.classes
    with Path(_download(name, hub_set)).open("rb") as file:
        yield from parquet.read(name, file, wanted, classes)


def _download(name: str, hub_set: HubSet) -> str:
    """The split's first Parquet file. The hub's client caches it, and serves it offline."""
    import huggingface_hub

    file = f"{hub_set.folder}/0000.parquet"
    try:
        return huggingface_hub.hf_hub_download(
            hub_set.repository, file, repo_type="dataset", revision=_PARQUET_BRANCH
        )
    except Exception as error:  # The hub's own, its HTTP client's and the system's.
        raise InputError(
            f"{name} could not be fetched from the Hugging Face data set {hub_set.repository} "
            f"({type(error).__name__}). Save it as $AUDIT_DATA_DIR/{name}/test.jsonl, or pass "
            "--dataset a file or 'sample'."
        ) from None
