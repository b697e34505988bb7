"""coucal beside rbloom and fastbloom-rs, on a million string keys. `ci/python bench` runs it."""

import random
import statistics
import time
from collections.abc import Callable

import coucal
import fastbloom_rs
import numpy as np
import rbloom

KEYS = 1_000_000
RATE = 0.001
ROUNDS = 9


def compare(title: str, jobs: dict[str, Callable[[], object]]) -> None:
    """Runs the jobs in turn, and prints each one's speed beside the first one's in the same rounds."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append((time.perf_counter() - start) * 1e9 / KEYS)
    print(title)
    first = next(iter(times.values()))
    for name, samples in times.items():
        speed = statistics.median(theirs / ours for theirs, ours in zip(first, samples, strict=True))
        print(f"  {name:<42} {statistics.median(samples):7.1f} ns a key {speed:6.2f}x")


def main() -> None:
    numbers = random.Random(1).choices(range(2 * KEYS), k=KEYS)
    keys, queries = [f"user-{n:012}" for n in range(KEYS)], [f"user-{n:012}" for n in numbers]
    ours, theirs = coucal.CuckooFilter(KEYS, RATE), rbloom.Bloom(KEYS, RATE)
    fastbloom = fastbloom_rs.BloomFilter(KEYS, RATE)
    ours.update(keys)
    theirs.update(keys)
    fastbloom.add_str_batch(keys)
    ids, id_queries = coucal.CuckooFilter(KEYS, RATE), np.array(numbers)
    ids.update(np.arange(KEYS))

    absent = [f"other-{n:011}" for n in range(KEYS)]
    print(
        f"rbloom: {theirs.size_in_bits / KEYS:.1f} bits a key, rate {sum(key in theirs for key in absent) / KEYS:.3%}"
    )
    print(f"coucal: {8 * ours.size_in_bytes / KEYS:.1f} bits a key, rate {sum(ours.contains_many(absent)) / KEYS:.3%}")
    compare(
        "Lookups, half present. rbloom uses the hash that Python has cached in each string",
        {
            "rbloom, in": lambda: [key in theirs for key in queries],
            "fastbloom-rs, in": lambda: [key in fastbloom for key in queries],
            "fastbloom-rs, contains_str_batch": lambda: fastbloom.contains_str_batch(queries, False),
            "coucal, in": lambda: [key in ours for key in queries],
            "coucal, contains_many of a list": lambda: ours.contains_many(queries),
            "coucal, contains_many of an int64 array": lambda: ids.contains_many(id_queries),
        },
    )
    compare(
        "Filling a new filter",
        {
            "rbloom, update": lambda: rbloom.Bloom(KEYS, RATE).update(keys),
            "fastbloom-rs, add_str_batch": lambda: fastbloom_rs.BloomFilter(KEYS, RATE).add_str_batch(keys),
            "coucal, update": lambda: coucal.CuckooFilter(KEYS, RATE).update(keys),
        },
    )


if __name__ == "__main__":
    main()
