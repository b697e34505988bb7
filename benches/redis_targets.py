"""Size, rate and speed of the Redis module, in a server that this starts. `ci/redis bench` runs it."""

import csv
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator

import redis


def batches(first: int, count: int) -> Iterator[list[str]]:
    """Items spelled as redis-benchmark spells its random ones."""
    for start in range(first, first + count, 10_000):
        yield [f"item:{n:012}" for n in range(start, start + 10_000)]


def fill(client: redis.Redis, key: str, count: int) -> None:
    stored = sum(client.cf().insert(key, batch).count(1) for batch in batches(0, count))
    wrong = sum(sum(client.cf().mexists(key, *batch)) for batch in batches(10**9, 2_000_000))
    print(f"{key}: {stored:,} items in {client.memory_usage(key) / 1e6:.2f} MB, {wrong / 2e4:.3f}% false positives")


def items_per_second(server: str, port: int, command: str, key: str) -> float:
    """100 items a call, half of them present, 16 calls in a pipeline."""
    benchmark = [server.removesuffix("server") + "benchmark", "-h", "127.0.0.1", "-p", str(port), "--csv"]
    benchmark += ["-n", "40000", "-c", "4", "-P", "16", "-r", "2000000", command, key, *["item:__rand_int__"] * 100]
    output = subprocess.run(benchmark, check=True, capture_output=True, text=True).stdout
    return 100 * float(next(csv.DictReader(output.splitlines()))["rps"])


def measure(server: str, port: int) -> None:
    client = redis.Redis("127.0.0.1", port, protocol=2)
    client.execute_command("CF.RESERVE", "reserved for 10M", 10_000_000, "BUCKETSIZE", 4)
    fill(client, "reserved for 10M", 10_000_000)
    client.cf().create("reserved", 1_000_000)
    fill(client, "reserved", 1_000_000)
    fill(client, "default", 1_000_000)
    client.cf().create("repeats", 1024, expansion=2)
    client.cf().insert("repeats", ["again"] * 60)
    print(f"one item added 60 times: {client.memory_usage('repeats')} bytes")

    for batch in batches(0, 1_000_000):
        client.sadd("set", *batch)
    jobs = [("SMISMEMBER", "set"), ("CF.MEXISTS", "reserved"), ("CF.MEXISTS", "default")]
    rounds = [[items_per_second(server, port, *job) for job in jobs] for _ in range(5)]
    speeds = [statistics.median(samples) for samples in zip(*rounds)]
    for (command, key), speed in zip(jobs, speeds):
        print(f"{command} {key}: {speed / 1e6:.2f}M items a second, {speed / speeds[0]:.2f}x")


def main() -> None:
    for server in os.environ["COUCAL_SERVERS"].split(":"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        subprocess.run([server, "--version"], check=True)
        command = [server, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--loadmodule", os.environ["COUCAL_MODULE"]]
        with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                time.sleep(1)
                measure(server, port)
            finally:
                process.kill()


if __name__ == "__main__":
    main()
