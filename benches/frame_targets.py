"""coucal beside Polars and DuckDB, on 10M keys and 50M probes. `ci/python bench frame` runs it."""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import coucal
import duckdb
import numpy as np
import polars as pl

KEYS = 10_000_000
PROBES = 50_000_000
ROUNDS = 3


def memory(field: str) -> int:
    """A figure of Linux's for this process, in bytes."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(job: Callable[[], object]) -> tuple[float, int]:
    """Seconds, and the most bytes beyond those in use before."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = memory("VmRSS"), time.perf_counter()
    job()
    return time.perf_counter() - start, memory("VmHWM") - before


def compare(title: str, jobs: dict[str, Callable[[], object]]) -> None:
    """Allocators keep what is freed, so the peaks are those of the first round."""
    rounds = [[measure(job) for job in jobs.values()] for _ in range(ROUNDS)]
    print(title, flush=True)
    for at, name in enumerate(jobs):
        seconds = statistics.median(results[at][0] for results in rounds)
        speed = statistics.median(results[-1][0] / results[at][0] for results in rounds)
        print(f"  {name:<36} {seconds:6.2f} s {speed:6.2f}x {rounds[0][at][1] / 1e6:6.0f} MB", flush=True)


def run(kind: str, percent: int) -> None:
    def frame(numbers: object) -> pl.DataFrame:
        key = pl.col("key") * 7919
        return pl.DataFrame({"key": numbers}).select(key=key if kind == "integers" else pl.format("user-{}", key))

    small = frame(np.random.default_rng(1).permutation(KEYS))
    large = frame(np.random.default_rng(2).integers(0, KEYS * 100 // percent, PROBES))

    def maybe() -> pl.Series:
        return pl.Series(coucal.CuckooFilter.from_keys(small).contains_many(large))

    def in_duckdb(probes: pl.DataFrame) -> object:
        db = duckdb.connect()
        db.sql("set enable_progress_bar = false")
        db.register("probes", probes)
        db.register("small", small)
        return db.sql("select count(*) from probes semi join small using (key)").fetchall()

    title = f"{kind}, {percent}% of the probes present"
    compare(
        title, {"from_keys, contains_many": maybe, "Polars' is_in": lambda: large["key"].is_in(small["key"].implode())}
    )
    joins: dict[str, Callable[[pl.DataFrame], object]] = {
        "Polars": lambda probes: probes.join(small, "key", "semi"),
        "DuckDB": in_duckdb,
    }
    for engine, join in joins.items():
        jobs: dict[str, Callable[[], object]] = {
            f"the filter, then the semi-join of {engine}": lambda: join(large.filter(maybe())),  # noqa: B023, used at once
            f"the semi-join of {engine}": lambda: join(large),  # noqa: B023, used at once
        }
        compare(title, jobs)


if __name__ == "__main__":
    for case in [("integers", 50), ("integers", 2), ("strings", 50), ("strings", 2)]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(run, case)
