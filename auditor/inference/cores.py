"""One batch to a core. Torch would split each product instead, which leaves cores waiting."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

from auditor.inference import devices

Item = TypeVar("Item")
Output = TypeVar("Output")


def spread(
    device: torch.device, work: Callable[[Item], Output], items: Sequence[Item]
) -> list[Output]:
    """`work` on each item, in order. Each gets one thread, so that it rounds alike in any call."""
    if devices.takes_turns(device):
        with devices.turn(device):
            return [work(item) for item in items]
    cores = torch.get_num_threads()
    if cores == 1:
        return [work(item) for item in items]
    return list(_pool(cores).map(work, items))


@cache
def _pool(cores: int) -> ThreadPoolExecutor:
    pool, everyone = ThreadPoolExecutor(cores, "core"), Barrier(cores)

    def take_one_core(_: int) -> None:
        torch.get_num_threads()  # A thread's first call would undo the next line.
        torch.set_num_threads(1)
        everyone.wait()

    list(pool.map(take_one_core, range(cores)))
    torch.set_num_threads(cores)  # The setting is also the default of threads that start later.
    return pool


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
