"""`--ray ADDRESS`: replicas of a local model, and the making of edits, on a Ray cluster.

The oracle and its ledger stay at the driver, so Ray must never send a query again by itself.
"""

import asyncio
import os
import socket
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from auditor.audits.spaces import allowed
from auditor.checks import load_check
from auditor.checks.base import EditCheck
from auditor.checks.base import Options as CheckOptions
from auditor.connectors import connect, redact
from auditor.connectors.base import (
    Answer,
    Connector,
    Facts,
    FatalError,
    Options,
    Query,
    Refusal,
    SetupError,
    TransientError,
)
from auditor.edits import Space
from auditor.errors import InputError
from auditor.inference import devices
from auditor.languages import language
from auditor.languages.passage import Passage, protected_pattern

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError as missing:
    raise InputError(
        "--ray needs Ray. In text-auditor's folder, run: pip install '.[ray]'"
    ) from missing

LOCAL_KINDS = ("allennlp", "fasttext", "hf", "python")
# Each process holds its own models, so one for each core would run a node out of memory.
CORES_PER_WORKER = 4
FREE_RETRIES = 5
CONNECT_SECONDS = 5


class Cluster:
    """Joins a running cluster. It never starts one, since a head node probes for cloud metadata."""

    def __init__(self, address: str) -> None:
        self._joined_here = not ray.is_initialized()
        if self._joined_here:
            _join(address)
        self._cores = {
            node["NodeID"]: int(node["Resources"]["CPU"])
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        }
        if not self._cores:
            self.close()
            raise InputError(
                f"The Ray cluster at {redact(address)} has no CPUs. Add a worker node."
            )
        self._threads = min(CORES_PER_WORKER, *self._cores.values())
        self._make_space = ray.remote(num_cpus=self._threads, max_retries=FREE_RETRIES)(_make_space)

    def connector(self, spec: str, options: Options) -> Connector:
        """Replicas of a local model. A remote target is still called from the driver."""
        meant = str(options.config.get("target") or options.config.get("url") or spec)
        kind = meant.partition(":")[0]
        if kind not in LOCAL_KINDS or "://" in meant:
            return connect(spec, options)
        gpus = 0
        if kind == "hf":
            device = devices.for_targets.get() or options.config.get("device")
            if str(device or "cuda").startswith("cuda"):
                gpus = int(ray.available_resources().get("GPU", 0))
            if device:  # A replica sees only the GPU that Ray gives it, under the number 0.
                config = {**options.config, "device": "cuda" if gpus else device}
                options = replace(options, config=config)
        # A replica reserves no CPU, or it could keep the making of edits waiting for ever. It does
        # reserve a token of memory, since Ray puts an actor that asks for nothing on any node.
        places: list[dict[str, Any]] = [{"num_gpus": 1}] * gpus or [
            {"scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=True), "memory": 1e6}
            for node, cores in sorted(self._cores.items())
            for _ in range(cores // self._threads)
        ]
        return _Replicas([_Replica(place, spec, options, self._threads) for place in places])

    def submit_space(
        self, options: CheckOptions, code: str, check: str, text: str, visible_chars: int
    ) -> Future[Space]:
        """The edits of a built-in check. No query is spent on them, so Ray may retry."""
        options = replace(options, synonyms=options.synonyms and options.synonyms.resolve())
        task = self._make_space.remote(options, code, check, text, visible_chars)
        space: Future[Space] = Future()

        def settle(done: Future[Space]) -> None:
            error = done.exception()
            if error is None:
                space.set_result(done.result())
            elif isinstance(error, RayTaskError):
                space.set_exception(error.cause)
            else:
                lost = f"The Ray cluster could not make edits ({type(error).__name__})."
                space.set_exception(FatalError(f"{lost} See `ray status`, then run again."))

        task.future().add_done_callback(settle)
        return space

    def close(self) -> None:
        """Leave the cluster running. A connection that the caller made stays open too."""
        if self._joined_here:
            ray.shutdown()


def _join(address: str) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        if address != "auto":
            # Ray would try a dead address for many minutes, and take "local" as an order to start.
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not parts.hostname or not parts.port:
                raise ValueError("it is not of the form HOST:PORT")
            socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
        ray.init(address=address, log_to_driver=False, logging_level="error")
    except (OSError, ValueError, RuntimeError, RayError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f'Cannot join a Ray cluster at "{redact(address)}": {reason}. '
            "Give --ray the address that `ray start --head` printed."
        ) from error


_check = cache(load_check)


def _make_space(
    options: CheckOptions, code: str, name: str, text: str, visible_chars: int
) -> Space:
    check, protected = _check(name, options), protected_pattern(options.protect, language(code))
    assert isinstance(check, EditCheck)
    return allowed(check, Passage(text, language(code), protected, visible_chars))


class _Worker:
    """The actor: one connector, on a node."""

    async def open(self, spec: str, options: Options, threads: int, folder: Path) -> Facts:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        with suppress(OSError):  # Where the node has the driver's folder, relative paths work.
            os.chdir(folder)
        self._connector = connect(spec, options)
        return self._connector.facts

    async def ask(self, queries: Sequence[Query], exact: bool) -> Sequence[Answer | Refusal]:
        return await (self._connector.confirm if exact else self._connector.classify)(queries)

    async def visible_chars(self, query: Query) -> int:
        return self._connector.visible_chars(query)


class _Replica:
    """A place in the cluster, and the actor that now fills it."""

    def __init__(self, place: dict[str, Any], spec: str, options: Options, threads: int) -> None:
        self._start = ray.remote(num_cpus=0, max_restarts=0, max_task_retries=0, **place)(_Worker)
        self._arguments = spec, options, threads, Path.cwd()
        self.actor: Any = None
        self.renew()

    def renew(self) -> None:
        self.stop()
        self.actor = self._start.remote()
        self.facts = self.actor.open.remote(*self._arguments)

    def stop(self) -> None:
        if self.actor is not None:
            ray.kill(self.actor)


class _Replicas(Connector):
    def __init__(self, replicas: list[_Replica]) -> None:
        self._replicas = replicas
        try:
            facts: list[Facts] = ray.get([replica.facts for replica in replicas])
            self.facts = replace(facts[0], concurrency=len(replicas))
            for other in facts:
                self._check(other, SetupError)
        except RayTaskError as error:
            raise error.cause from None
        except RayError as error:
            raise SetupError(
                f"A replica died on the Ray cluster while it started ({type(error).__name__}). "
                "Every node needs this version of text-auditor, and memory for the model."
            ) from error
        self._idle: asyncio.Queue[_Replica] = asyncio.Queue()
        for replica in replicas:
            self._idle.put_nowait(replica)

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        return await self._ask(queries, exact=False)

    async def confirm(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        return await self._ask(queries, exact=True)

    def visible_chars(self, query: Query) -> int:
        for attempt in range(FREE_RETRIES * len(self._replicas)):
            replica = self._replicas[attempt % len(self._replicas)]
            try:
                ray.get(replica.facts)
                return int(ray.get(replica.actor.visible_chars.remote(query)))
            except RayTaskError as error:
                raise error.cause from None
            except RayError:
                replica.renew()
        raise FatalError(f"The replicas of {self.facts.name} keep dying. See `ray status`.")

    async def close(self) -> None:
        for replica in self._replicas:
            replica.stop()

    async def _ask(self, queries: Sequence[Query], *, exact: bool) -> Sequence[Answer | Refusal]:
        replica = await self._idle.get()
        actor = replica.actor
        try:
            self._check(await replica.facts, FatalError)
            answers: Sequence[Answer | Refusal] = await actor.ask.remote(queries, exact)
            return answers
        except RayTaskError as error:
            raise error.cause from None
        except RayError as error:
            if replica.actor is actor:
                replica.renew()
            raise TransientError(f"a Ray worker died ({type(error).__name__})") from error
        finally:
            self._idle.put_nowait(replica)

    def _check(self, facts: Facts, error: type[Exception]) -> None:
        """Answers are cached under one identity, so every replica must have it."""
        if facts.identity != self.facts.identity:
            raise error(
                f"The nodes of the Ray cluster hold different versions of {self.facts.name}. "
                "Give them the same files, libraries and kind of processor."
            )
