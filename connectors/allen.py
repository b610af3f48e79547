"""`allennlp:ARCHIVE`, run by a worker, since AllenNLP's pins bar it from our environment."""

import asyncio
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from auditor.connectors.allen_setup import default_interpreter
from auditor.connectors.base import (
    Answer,
    Connector,
    Facts,
    FatalError,
    Options,
    Price,
    Query,
    Refusal,
    SetupError,
)
from auditor.connectors.files import model_file
from auditor.connectors.redaction import scrub, texts_of
from auditor.connectors.replies import Reader, ReplySettings
from auditor.connectors.settings import Settings, read_settings


class InputKeys(Settings):
    text_key: str = "sentence"
    context_key: str | None = None

    def input(self, text: str, context: str | None) -> dict[str, str]:
        return {self.text_key: text} | (
            {self.context_key: context or ""} if self.context_key else {}
        )


class WorkerSettings(ReplySettings, InputKeys):
    python: str | None = None
    predictor: str = "text_classifier"
    include_package: tuple[str, ...] = ()


class AllenWorker(Connector):
    """Runs an archive in another interpreter, and exchanges lines of JSON with it."""

    def __init__(self, argument: str, options: Options) -> None:
        self._settings = settings = read_settings(WorkerSettings, options.config)
        self._archive, weights = model_file(argument, "allennlp:model.tar.gz")
        self._reader = Reader(settings, options.data_labels)
        labels = _archive_labels(self._archive)
        self._python = _interpreter(settings.python)
        self._thread = ThreadPoolExecutor(1)  # A cancelled call cannot leave half an exchange.
        self._resources = ExitStack()
        self._worker: subprocess.Popen[bytes] | None = None
        reading = settings.model_dump(exclude={"python"})
        self.facts = Facts(
            name=f"allennlp:{argument}",
            identity=f"allennlp {weights} {reading} {self._reader.details}",
            pinned=not settings.include_package,  # The hash does not cover the owner's code.
            remote=False,
            labels=self._reader.labels or labels,
            pairs=settings.context_key is not None,
            batch_size=64,
            concurrency=1,
            price=Price(0.0),
            details={"predictor": settings.predictor, **self._reader.details},
        )

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        inputs = [self._settings.input(*query) for query in queries]
        loop = asyncio.get_running_loop()
        outputs = await loop.run_in_executor(self._thread, self._exchange, inputs)
        return [
            Refusal(f"the model raised {scrub(output['error'], texts_of([query]))}")
            if "error" in output
            else self._reader.read(output["answer"])
            for query, output in zip(queries, outputs, strict=True)
        ]

    def _exchange(self, inputs: list[dict[str, str]]) -> Any:
        if self._worker is None:
            self._worker = self._start()
        worker = self._worker
        assert worker.stdin is not None and worker.stdout is not None
        with suppress(OSError):  # A worker that failed to load has left its reason to be read.
            worker.stdin.write(json.dumps(inputs).encode() + b"\n")
            worker.stdin.flush()
        line = worker.stdout.readline()
        if not line.endswith(b"\n"):
            raise FatalError(
                f"The AllenNLP worker ended with status {worker.wait()}. Check that {self._python} "
                "can import allennlp and that memory suffices."
            )
        reply = json.loads(line)
        if isinstance(reply, str):
            raise SetupError(
                f"AllenNLP cannot load {self._archive.name}: {' '.join(reply.split())[:300]}. "
                'Check "python", "predictor" and "include_package".'
            )
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        # AllenNLP unpacks the archive into the temporary folder, and we may kill it.
        scratch = self._resources.enter_context(tempfile.TemporaryDirectory())
        quiet = {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false", "TMPDIR": scratch}
        script = Path(__file__).with_name("allen_worker.py")
        arguments = [str(self._archive), self._settings.predictor, *self._settings.include_package]
        return subprocess.Popen(
            [self._python, "-I", script, *arguments],  # -I keeps our modules out of its path.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | quiet,
            # Ctrl-C is for the audit, which then closes the worker. The second is for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    async def close(self) -> None:
        if self._worker is not None:
            self._worker.kill()
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)
        if self._worker is not None:
            with suppress(OSError), self._worker:
                self._worker.kill()  # It may have started while we waited for the thread.
            self._worker = None
        self._resources.close()


def _interpreter(setting: str | None) -> str:
    named = setting or os.environ.get("AUDIT_ALLENNLP_PYTHON") or str(default_interpreter())
    found = shutil.which(str(Path(named).expanduser()))
    if found is None:
        raise SetupError(
            f"AllenNLP needs a Python of its own, and there is none at {named}. Make one with "
            "`python -m auditor.connectors.allen_setup`, or set AUDIT_ALLENNLP_PYTHON to yours."
        )
    return found


def _archive_labels(path: Path) -> tuple[str, ...] | None:
    try:
        with tarfile.open(path) as archive:
            members = {os.path.normpath(member.name): member for member in archive}
            if "config.json" not in members:
                raise tarfile.ReadError
            member = members.get(os.path.normpath("vocabulary/labels.txt"))
            file = archive.extractfile(member) if member else None
            return tuple(file.read().decode().splitlines()) if file else None
    except (tarfile.TarError, OSError, EOFError, ValueError):
        raise SetupError("the file is not a model.tar.gz as `allennlp train` writes it.") from None
