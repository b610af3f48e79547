"""Which audits the comparison of searches consists of."""

from benchmarks.runs import Run, Setting
from benchmarks.victims import FROM_HUB

SETTINGS = {
    "mr": Setting("BiLSTM, MR", "lstm_mr", "mr"),
    "imdb": Setting("WordCNN, IMDB", "cnn_imdb", "imdb"),
    "sst2": Setting("DistilBERT, SST-2", "distilbert_sst2", "sst2"),
    "tweets": Setting("BiLSTM, tweets (3 classes)", "lstm_tweets", "tweets", examples=150),
    "ag_news": Setting("WordCNN, AG News (4 classes)", "cnn_ag_news", "ag_news"),
    "snli": Setting("MiniLM2, SNLI", "minilm_snli", "snli"),
}
BASELINES = ("hla", "hqa", "lime", "greedy")
SEEDS = (0,)
"""With more, each figure pools them."""
TOP_LIMIT = 2000
COSTLY_LIMIT = 500
"""Where the other baselines stop on transformers and on long texts."""
GUIDED_LIMITS = (5, 8, 12, 18, 25, 50, 100, 200, 500, TOP_LIMIT)

BUDGET = 5000
# A budget reaches far more examples than the 400 rows of the other settings.
STRICT = Setting("BiLSTM, tweets", "lstm_tweets", "tweets", examples=0, rows=(2000, 5000))
STRICT_LIMITS = {"tde": (4, 16, 64), "guided": (None, 4, 16)}
PILOT_EXAMPLES = 200


def limits(setting: Setting, search: str) -> tuple[int, ...]:
    """One run of a baseline holds every lower limit. `guided` learns across examples."""
    if search == "guided":
        return GUIDED_LIMITS
    costly = search != "tde" and (setting.victim in FROM_HUB or setting.dataset == "imdb")
    return (COSTLY_LIMIT if costly else TOP_LIMIT,)


def paper_runs(setting: Setting, search: str, *, labelled: bool = True) -> list[list[Run]]:
    """For each limit, a run for each seed."""
    return [
        [Run(setting, search, limit, seed, labelled) for seed in SEEDS]
        for limit in limits(setting, search)
    ]


def strict_pilot(limit: int | None) -> Run:
    """A small audit that shows how many examples TDE gets through with the budget."""
    return Run(STRICT._replace(examples=PILOT_EXAMPLES), "tde", limit, budget=BUDGET)


def strict_run(search: str, limit: int | None) -> Run:
    """TDE gets the sample that uses its whole budget, once its pilot has run."""
    pilot = strict_pilot(limit).result() if search == "tde" else None
    examples = BUDGET * PILOT_EXAMPLES // pilot.spent if pilot else 0
    return Run(STRICT._replace(examples=examples), search, limit, budget=BUDGET)
