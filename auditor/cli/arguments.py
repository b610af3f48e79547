"""The command line. Imports nothing heavy: `audit --help` must answer at once."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from auditor import __version__
from auditor.checks import BUILT_IN, DEFAULT
from auditor.errors import InputError
from auditor.searches import NAMES

Arguments = dict[str, Any]
"""By the name of their setting."""

DEFAULT_OUT = "audit-report"
TRY_BUDGET = 200

_OTHER_COMMANDS = """\
other commands (each has --help):
  audit try "TEXT" --target T           what flips this one text?
  audit replay REPORT.json --target T   do the saved findings still flip?
  audit report REPORT.json --out DIR    render a report again, without queries
  audit export REPORT.json --out FILE   write the findings as training rows
  audit augment REPORT.json --dataset D write training rows aimed at the faults
  audit reword --dataset D --writer W   have a chat model write rewordings
  audit ledger                          what was spent, per target and audit
  audit cache                           the cache's size per target; clear one

exit codes: 0 complete and every gate holds, 1 a gate failed, 2 wrong input, 3 inconclusive
Audit only what you own or may test."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, **more: Any) -> None:
        super().__init__(
            f"audit {command}".strip(),
            description=description,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            **more,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def parse(argv: Sequence[str]) -> tuple[str, Arguments]:
    """The command, and only the arguments that were given."""
    command, words = split_command(argv)
    try:
        return command, vars(_parsers()[command]().parse_args(_attach_values(words)))
    except InputError as error:
        from auditor.connectors import redact

        message = str(error)
        # Whole arguments first, since a password may hold a space.
        for word in sorted(words, key=len, reverse=True):
            message = message.replace(word, redact(word))
        raise InputError(" ".join(map(redact, message.split()))) from None


def split_command(argv: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The command, which is `run` unless another is named, and the words after it."""
    return (argv[0], argv[1:]) if argv and argv[0] in _parsers() else ("run", argv)


def _parsers() -> dict[str, Callable[[], _Parser]]:
    return {
        "run": _run,
        "try": _try,
        "replay": _replay,
        "report": _report,
        "export": _export,
        "augment": _augment,
        "reword": _reword,
        "ledger": _ledger,
        "cache": _cache,
    }


def _attach_values(words: Sequence[str]) -> list[str]:
    """argparse would take the value in `--label-map -1=negative` for a flag."""
    attached: list[str] = []
    for word in words:
        if attached and re.fullmatch(r"--[a-z-]+", attached[-1]) and re.match(r"-\d", word):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _run() -> _Parser:
    parser = _Parser(
        "",
        "Learn how a text classifier can be fooled, for a fixed number of queries.",
        usage="audit --target T --dataset D [--budget N] [options]",
        epilog=_OTHER_COMMANDS,
    )
    add = _target_flags(parser, budget="required if a target is remote")
    add("--reuse", action="store_true", help="your word that the target is as it was last time")
    add = _data_flags(parser)
    add("--class", dest="class_", action="append", metavar="LABEL", help="test only this class")
    add = parser.add_argument_group("method").add_argument
    _edit_flags(add)
    add("--examples", metavar="N", help="size of the sample (chosen from the budget)")
    add("--triggers-from", action="append", metavar="REPORT", help="also try its triggers")
    add("--grammar-url", metavar="URL", help="your LanguageTool server, to grade triggers")
    add(
        "--no-perplexity",
        dest="perplexity",
        action="store_false",
        help="skip the perplexity metric",
    )
    add("--ray", metavar="ADDRESS", help="run a local model and the rules on a Ray cluster")
    add = parser.add_argument_group(
        "gates", "X is a share, with a scope if wanted: 0.2, typos=0.3, class:positive=0.1"
    ).add_argument
    add("--max-flip-rate", action="append", metavar="X", help="for each check of edits")
    add("--max-trigger-rate", action="append", metavar="X", help="for neutral triggers")
    add("--min-accuracy", action="append", metavar="X", help="on the unedited sample")
    add("--baseline", metavar="REPORT", help="fail on a significant change for the worse")
    add("--resume", action="store_true", help="let a gate on an unpinned target resume")
    add = parser.add_argument_group("output").add_argument
    add("--out", default=DEFAULT_OUT, metavar="DIR", help="for the report (audit-report)")
    _quote_flag(add)
    _verdicts_flag(add)
    add("--version", action="version", version=f"text-auditor {__version__}")
    return parser


def _data_flags(parser: _Parser) -> Any:
    add = parser.add_argument_group("data").add_argument
    add(
        "--dataset",
        required=True,
        metavar="D",
        help="a file or folder, or sample, sample_zh, tweets, mr, sst2, imdb, yelp, amazon, "
        "ag_news, cola, snli, mnli or toxic",
    )
    add("--text-column", metavar="NAME", help="the text to edit")
    add("--label-column", metavar="NAME", help="its label; `none` ignores labels")
    add("--context-column", metavar="NAME", help="the first text of a pair")
    return add


def _edit_flags(add: Any) -> None:
    add(
        "--checks",
        action="append",
        metavar="LIST",
        help=f"of {', '.join(BUILT_IN)}, python:MODULE:FUNCTION, or a name from audit.toml "
        f"({', '.join(DEFAULT)})",
    )
    add("--search", metavar="NAME", help=f"{', '.join(NAMES)} (guided)")
    add("--rules", metavar="NAME", help="strict: edits that a reader accepts; or paper (strict)")
    add("--per-example", metavar="N", help="the most queries for one example in one check")
    add(
        "--language",
        metavar="CODE",
        help="of all the texts: en, zh, es, de or any other (told from the data)",
    )
    add("--labels-only", action="store_true", help="ignore the target's scores")
    add("--seed", metavar="N", help="of the sample and the searches (0)")
    add("--protect", action="append", metavar="TERMS", help="words or phrases never to edit")
    add("--synonyms", metavar="FILE", help="your own table of substitutes, or word vectors")
    add("--rewordings", metavar="FILE", help="saved rewordings, for the paraphrases check")
    add("--writer", metavar="NAME", help="a chat endpoint in audit.toml that writes them")


def _try() -> _Parser:
    parser = _Parser("try", "Audit one text, and print what flips it.")
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--context", metavar="TEXT", help="the first text of a pair")
    _target_flags(parser, budget=str(TRY_BUDGET))
    _edit_flags(parser.add_argument_group("method").add_argument)
    return parser


def _target_flags(parser: _Parser, *, budget: str) -> Any:
    add = parser.add_argument_group("target and budget").add_argument
    add(
        "--target",
        action="append",
        required=True,
        metavar="T",
        help="google[:classify|:moderate], aliyun[:zh], allennlp:ARCHIVE|URL, fasttext:FILE, "
        "hf:NAME|DIR, sklearn:FILE (loading it runs its code), python:MODULE:FUNCTION, a URL, "
        "or a name from audit.toml; repeatable",
    )
    add("--budget", metavar="N", help=f"the most texts that each target receives ({budget})")
    add("--max-cost", metavar="USD", help="the most money for each target")
    add("--dry-run", action="store_true", help="show the plan and its cost, and send nothing")
    add("--target-version", metavar="V", help="names the model, so that its answers are reused")
    add("--label", metavar="NAME", help="of a multi-label model or data set, the one to audit")
    add("--device", metavar="NAME", help="for local models: cpu, cuda, cuda:1 or mps (the best)")
    add("--label-map", metavar="MAP", help="data labels to the target's: 0=negative,1=positive")
    add("--rate", metavar="N", help="requests a second")
    add("--concurrency", metavar="N", help="requests in flight")
    add("--batch-size", metavar="N", help="texts in a request")
    add("--config", metavar="FILE", help="named targets and gates (audit.toml)")
    _state_flag(add)
    return add


def _state_flag(add: Any) -> None:
    add("--state-dir", type=Path, metavar="DIR", help="cache and ledger; also AUDIT_STATE_DIR")


def _quote_flag(add: Any) -> None:
    add("--quote-texts", action="store_true", help="let logs and CI summaries quote the data")


def _verdicts_flag(add: Any) -> None:
    meaning = "a review; repeat to merge several (verdicts.json beside the report)"
    add("--verdicts", type=Path, action="append", metavar="FILE", help=meaning)


def _with_report(command: str, description: str) -> _Parser:
    parser = _Parser(command, description)
    parser.add_argument("report", type=Path, metavar="REPORT.json")
    _verdicts_flag(parser.add_argument)
    return parser


def _replay() -> _Parser:
    parser = _with_report("replay", "Ask saved findings again. Exit 1 if any is not fixed.")
    _quote_flag(parser.add_argument)
    _target_flags(parser, budget="three for each finding, plus 10")
    return parser


def _report() -> _Parser:
    parser = _with_report("report", "Render a report again, without queries.")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="for the four files (the report's folder)"
    )
    _quote_flag(parser.add_argument)
    return parser


def _export() -> _Parser:
    parser = _with_report("export", "Write the findings as training rows.")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=".jsonl or .csv")
    return parser


def _augment() -> _Parser:
    parser = _with_report("augment", "Write training rows aimed at the faults, with no query.")
    _data_flags(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help=".jsonl or .csv")
    add("--rows", metavar="N", help="how many to write (as many as the faults need)")
    add("--label", metavar="NAME", help="the label that was audited, where rows have several")
    add("--synonyms", metavar="FILE", help="the table of substitutes that the audit had")
    add("--seed", metavar="N", help="of the rows and edits (0)")
    add("--config", metavar="FILE", help="your own checks (audit.toml)")
    return parser


def _reword() -> _Parser:
    parser = _Parser("reword", "Have a chat model write rewordings. No target is asked.")
    _data_flags(parser)
    add = parser.add_argument
    add("--writer", required=True, metavar="NAME", help="a chat endpoint in audit.toml")
    add("--out", type=Path, required=True, metavar="FILE", help="JSON Lines; it is added to")
    add("--examples", metavar="N", help="how many texts, in the order in which audits sample them")
    add("--budget", metavar="N", help="the most requests that the writer receives")
    add("--max-cost", metavar="USD", help="the most money for the writer")
    add("--dry-run", action="store_true", help="show the plan and its cost, and send nothing")
    add("--seed", metavar="N", help="of the sample (0)")
    add("--protect", action="append", metavar="TERMS", help="words or phrases never to edit")
    add("--config", metavar="FILE", help="named writers (audit.toml)")
    _state_flag(add)
    return parser


def _ledger() -> _Parser:
    parser = _Parser("ledger", "Show what was spent, per target and audit.")
    parser.add_argument("--json", action="store_true", help="print the audits as JSON")
    _state_flag(parser.add_argument)
    return parser


def _cache() -> _Parser:
    parser = _Parser("cache", "Show the cache's size per target, or clear one.")
    parser.add_argument("--clear", metavar="TARGET", help="forget this target's answers")
    _state_flag(parser.add_argument)
    return parser
