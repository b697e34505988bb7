"""One large set, spread over three nodes as docs/redis.md shows."""

import subprocess
import zlib
from collections import defaultdict

import redis
from conftest import items, wait_for

SHARDS = 48


def shard(item):
    return f"seen:{zlib.crc32(item.encode()) % SHARDS}"


def test_a_set_spread_over_a_cluster_survives_resharding(launch, program):
    nodes = [launch("--cluster-enabled", "yes") for _ in range(3)]
    addresses = [f"127.0.0.1:{node.port}" for node in nodes]

    def manage(*arguments):
        command = [program.removesuffix("server") + "cli", "--cluster", *arguments, "--cluster-yes"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        wait_for(lambda: all("cluster_state:ok" in node.raw("CLUSTER INFO") for node in nodes))

    manage("create", *addresses)
    cluster, by_shard = redis.RedisCluster("127.0.0.1", nodes[0].port), defaultdict(list)
    for item in items(0, 48_000):
        by_shard[shard(item)].append(item)
    for key, held in by_shard.items():
        cluster.cf().create(key, 1200)
        cluster.cf().insert(key, held)
    before = [node.client.dbsize() for node in nodes]
    assert min(before) > 0

    source, target = (node.call("CLUSTER", "MYID").decode() for node in nodes[:2])
    manage("reshard", addresses[0], "--cluster-from", source, "--cluster-to", target, "--cluster-slots", "1500")
    assert nodes[0].client.dbsize() < before[0] and sum(node.client.dbsize() for node in nodes) == SHARDS
    assert all(all(cluster.cf().mexists(key, *held)) for key, held in by_shard.items())
    assert sum(cluster.cf().exists(shard(item), item) for item in items(48_000, 50_000)) < 10
    assert cluster.cf().delete(shard("item:7"), "item:7") and not cluster.cf().exists(shard("item:7"), "item:7")
