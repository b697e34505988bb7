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


def items_per_second(server: str, port: int, command: str, key: str, held: int) -> float:
    """100 items a call, half of them present, 16 calls in a pipeline."""
    benchmark = [server.removesuffix("server") + "benchmark", "-h", "127.0.0.1", "-p", str(port), "--csv"]
    benchmark += ["-n", "20000", "-c", "4", "-P", "16", "-r", str(2 * held), command, key, *["item:__rand_int__"] * 100]
    output = subprocess.run(benchmark, check=True, capture_output=True, text=True).stdout
    return 100 * float(next(csv.DictReader(output.splitlines()))["rps"])


def measure(server: str, port: int) -> None:
    client = redis.Redis("127.0.0.1", port, protocol=2)
    client.execute_command("CF.RESERVE", "reserved for 10M", 10_000_000, "BUCKETSIZE", 4)
    fill(client, "reserved for 10M", 10_000_000)
    client.cf().create("reserved", 1_000_000)
    fill(client, "reserved", 1_000_000)
    fill(client, "grown to 10M", 10_000_000)
    fill(client, "default", 1_000_000)
    client.cf().create("repeats", 1024, expansion=2)
    client.cf().insert("repeats", ["again"] * 60)
    print(f"one item added 60 times: {client.memory_usage('repeats')} bytes")

    for held, keys in [(1_000_000, ["reserved", "default"]), (10_000_000, ["reserved for 10M", "grown to 10M"])]:
        for batch in batches(0, held):
            client.sadd("set", *batch)
        jobs = [("SMISMEMBER", "set")] + [("CF.MEXISTS", key) for key in keys]
        rounds = [[items_per_second(server, port, command, key, held) for command, key in jobs] for _ in range(3)]
        speeds = [statistics.median(samples) for samples in zip(*rounds, strict=True)]
        for (command, key), speed in zip(jobs, speeds, strict=True):
            print(f"{held:,} items, {command} {key}: {speed / 1e6:.2f}M items a second, {speed / speeds[0]:.2f}x")
    client.flushall()


def slowest_call(client: redis.Redis, what: str) -> None:
    """Prints the longest time that the server spent in one command since the last call of this."""
    times = [entry["duration"] for entry in client.slowlog_get(10_000)]
    print(f"{what}: the slowest call took {max(times) / 1000:.1f} ms" if times else f"{what}: no call took 1 ms")
    client.slowlog_reset()


def measure_latency(server: str, port: int) -> None:
    client = redis.Redis("127.0.0.1", port, protocol=2)
    client.config_set("slowlog-log-slower-than", 1000)
    client.config_set("slowlog-max-len", 10_000)
    client.slowlog_reset()
    benchmark = [server.removesuffix("server") + "benchmark", "-h", "127.0.0.1", "-p", str(port), "-n", "500000"]
    benchmark += ["-c", "2", "-P", "16", "-r", "2000000000", "CF.INSERT", "k", "ITEMS", *["item:__rand_int__"] * 100]
    subprocess.run(benchmark, check=True, capture_output=True)
    slowest_call(client, f"adding 50M items, 100 a call, to {client.memory_usage('k') / 1e6:.0f} MB")
    client.execute_command("CF.COMPACT", "k")
    slowest_call(client, "CF.COMPACT of that filter")
    client.execute_command("CF.RESERVE", "large", 280_000_000)
    slowest_call(client, "CF.RESERVE for 280M items")
    client.cf().insert("large", [f"item:{n}" for n in range(100)])
    for command in ["CF.INFO", "COUCAL.INFO", "CF.COMPACT", "UNLINK"]:
        client.execute_command(command, "large")
        slowest_call(client, f"{command} of that filter")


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
                measure_latency(server, port)
            finally:
                process.kill()


if __name__ == "__main__":
    main()
