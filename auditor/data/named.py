"""The data sets that are known by name."""

import os
from pathlib import Path
from typing import NamedTuple

from auditor.data import files
from auditor.data.columns import Columns, Wanted
from auditor.data.rows import Rows
from auditor.errors import InputError

_SAMPLE = Path(__file__).parent / "assets" / "sample.tsv"
_POLARITY = {"neg": "negative", "pos": "positive", "1": "negative", "2": "positive"}
# The hub converts every public data set to Parquet on this branch, as CONFIG/SPLIT/NNNN.parquet.
_PARQUET_BRANCH = "refs/convert/parquet"


class HubSet(NamedTuple):
    repository: str
    config: str
    split: str = "test"
    columns: Wanted = Wanted()
    renamed: tuple[tuple[str, str], ...] = tuple(_POLARITY.items())
    """The hub's class names that differ from ours."""


# The test splits of sst2, cola and mnli have no public labels.
HUB_SETS = {
    "tweets": HubSet("cardiffnlp/tweet_eval", "sentiment"),
    "mr": HubSet("cornell-movie-review-data/rotten_tomatoes", "default"),
    "sst2": HubSet("stanfordnlp/sst2", "default", "validation"),
    "imdb": HubSet("stanfordnlp/imdb", "plain_text"),
    "yelp": HubSet("fancyzhx/yelp_polarity", "plain_text"),
    "amazon": HubSet("fancyzhx/amazon_polarity", "amazon_polarity"),
    "ag_news": HubSet(
        "fancyzhx/ag_news",
        "default",
        renamed=(
            ("World", "world"),
            ("Sports", "sports"),
            ("Business", "business"),
            ("Sci/Tech", "sci_tech"),
        ),
    ),
    "cola": HubSet("nyu-mll/glue", "cola", "validation"),
    "snli": HubSet("stanfordnlp/snli", "plain_text"),
    "mnli": HubSet("nyu-mll/glue", "mnli", "validation_matched"),
    "toxic": HubSet(
        "google/jigsaw_toxicity_pred",
        "default",
        columns=Wanted(label="toxic"),
        renamed=(("false", "not_toxic"), ("true", "toxic"), ("0", "not_toxic"), ("1", "toxic")),
    ),
}
NAMES = ("sample", *HUB_SETS)


def read(name: str, wanted: Wanted) -> Rows:
    folder = os.environ.get("AUDIT_DATA_DIR")
    if folder and (local := Path(folder, name, "test.jsonl").expanduser()).is_file():
        return files.read(local, wanted)
    return files.read(_SAMPLE, wanted) if name == "sample" else _read_hub(name, wanted)


def _read_hub(name: str, wanted: Wanted) -> Rows:
    hub_set = HUB_SETS[name]
    wanted = Wanted(*(flag or own for flag, own in zip(wanted, hub_set.columns, strict=True)))
    renamed = dict(hub_set.renamed)
    label_at = None
    for row in files.read(_download(name, hub_set), wanted):
        if isinstance(row, Columns):
            label_at = row.label
        elif label_at is not None and not isinstance(row, str):
            row = list(row)
            row[label_at] = renamed.get(str(row[label_at]), row[label_at])
        yield row


def _download(name: str, hub_set: HubSet) -> Path:
    """The split's first Parquet file, from the hub's cache if it is there."""
    import huggingface_hub

    cause = ""
    for cached in (True, False):
        try:
            return Path(
                huggingface_hub.hf_hub_download(
                    hub_set.repository,
                    f"{hub_set.config}/{hub_set.split}/0000.parquet",
                    repo_type="dataset",
                    revision=_PARQUET_BRANCH,
                    local_files_only=cached,
                )
            )
        except Exception as error:  # The hub's own, its HTTP client's and the system's.
            cause = type(error).__name__
    raise InputError(
        f"{name} could not be fetched from the Hugging Face data set {hub_set.repository} "
        f"({cause}). Save it as $AUDIT_DATA_DIR/{name}/test.jsonl, or pass --dataset a file "
        "or 'sample'."
    )
