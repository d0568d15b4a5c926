"""Long runs that resume: each one that ends adds a line of JSON to a ledger, and is then not repeated."""

import json
import os
import queue
import subprocess
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Run = dict[str, Any]
Execute = Callable[[Sequence[Any]], str]


def read(ledger: Path) -> list[Run]:
    """The finished runs."""
    return [json.loads(line) for line in ledger.read_text().splitlines()] if ledger.exists() else []


def complete(ledger: Path, runs: Iterable[Run], perform: Callable[[Run, Execute], Run]) -> None:
    """Perform the runs that the ledger lacks, one on each core.

    :param runs: each is the settings that identify it.
    :param perform: gives a run's results. It is handed a function that runs a command on the run's own core and
        returns what that printed.
    """
    finished, lock, free = read(ledger), threading.Lock(), queue.SimpleQueue()
    for core in os.sched_getaffinity(0):
        free.put(core)

    def record(run: Run) -> None:
        core = free.get()
        try:
            results = perform(run, lambda command: _on_core(core, command))
        finally:
            free.put(core)
        with lock, ledger.open("a") as file:
            file.write(json.dumps(run | results, separators=(",", ":")) + "\n")
            print("Finished", *run.values(), flush=True)

    missing = [run for run in runs if not any(run.items() <= other.items() for other in finished)]
    pool = ThreadPoolExecutor(free.qsize())
    try:
        errors = [future.exception() for future in [pool.submit(record, run) for run in missing]]
    finally:
        pool.shutdown(cancel_futures=True)
    if any(errors):
        raise ExceptionGroup("Some runs failed. The others are in the ledger.", list(filter(None, errors)))


def _on_core(core: int, command: Sequence[Any]) -> str:
    return subprocess.check_output(["taskset", "--cpu-list", str(core), *map(str, command)], text=True)
