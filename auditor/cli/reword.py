"""`audit reword`."""

import asyncio
from contextlib import AsyncExitStack, closing

from auditor.audits.config import read_config
from auditor.audits.sample import Pool
from auditor.audits.settings import Settings, state_folder
from auditor.audits.writer import Writer
from auditor.audits.writing import Writing
from auditor.budgets.store import Store
from auditor.checks.paraphrases.file import RewordingsFile
from auditor.cli.arguments import Arguments
from auditor.cli.progress import announce_writer, showing_writer
from auditor.connectors.base import FatalError
from auditor.data import load_dataset
from auditor.errors import InputError
from auditor.languages.detection import Languages
from auditor.reports import plain
from auditor.validation import validated

DEFAULT_TEXTS = 300
_TRIES_PER_TEXT, _SPARE_TRIES = 2, 10


def reword(arguments: Arguments) -> int:
    """Exit 3 if a text is left without a line in the file."""
    source, dry_run = arguments.pop("dataset"), arguments.pop("dry_run", False)
    return asyncio.run(_reword(source, validated(Settings, arguments), dry_run=dry_run))


async def _reword(source: str, settings: Settings, *, dry_run: bool) -> int:
    assert settings.writer is not None
    file = RewordingsFile(settings.out)
    writer = Writer(settings.writer, read_config(settings.config), max_cost=settings.max_cost)
    dataset = load_dataset(
        source,
        text_column=settings.text_column,
        label_column=settings.label_column,
        context_column=settings.context_column,
    )
    size = settings.examples or DEFAULT_TEXTS
    texts = [row.text for row in Pool(dataset.examples, settings.seed, size).draw(size)]
    usual = min(writer.budget, _TRIES_PER_TEXT * len(texts) + _SPARE_TRIES)
    writer.budget = settings.budget or usual
    languages = Languages([row.text for row in dataset.examples], settings.language)
    writing = Writing(file, writer, languages, settings.protect)
    announce_writer(writing, texts, judges=False)
    if dry_run:
        print("Nothing was sent.")
        return 0
    file.check_writable()
    async with AsyncExitStack() as stack:
        store = stack.enter_context(closing(Store(state_folder(settings.state_dir))))
        stack.push_async_callback(writer.close)
        await writer.open(store, dataset.name, texts)
        try:
            async with showing_writer(writing, texts):
                await writing.write(texts)
        except FatalError as error:
            print(plain(str(error)))
        except InputError:
            writer.finish()
            raise
        else:
            writer.finish()
        spent = writer.record().budget
    missing = sum(text not in file for text in texts)
    cost = "" if spent.cost_usd is None else f" (${spent.cost_usd:.2f})"
    summary = (
        f"{file.path} has {len(texts) - missing:,} of the {len(texts):,} texts wanted, "
        f"{writing.written:,} of them new, for {spent.sent:,} requests{cost}. "
        f"The data has {len(dataset.examples):,} rows."
    )
    print(*map(plain, [*writing.notes(texts), summary]), sep="\n")
    return 3 if missing else 0
