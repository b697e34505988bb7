"""Secret seeds, key types and limits on keys, and what earlier versions stored without them."""

import struct
from pathlib import Path

import pytest
from conftest import items

GOLDEN = Path(__file__).parent / "golden"
AOF = ["--appendonly", "yes"]


def false_positives(server, key):
    return {at for at, found in enumerate(server.call("CF.MEXISTS", key, *items(1000, 3000))) if found}


def test_each_filter_has_a_secret_seed_unless_one_is_chosen(server):
    for key, options in {"a": [], "b": [], "c": ["SEED", 2**64 - 1], "d": ["SEED", 2**64 - 1]}.items():
        server.call("CF.RESERVE", key, 1000, "ERROR", 0.2, "GROWTO", 1000, *options)
        server.call("CF.INSERT", key, "ITEMS", *items(0, 1000))
    a, b, c, d = (false_positives(server, key) for key in "abcd")
    assert len(a) > 50 and len(a & b) < len(a) / 2 and c == d
    for key in "ef":
        server.call("CF.ADD", key, "item")
    assert server.dump("e") != server.dump("f")
    assert "SEED" in server.raw("CF.RESERVE g 10 SEED secret")


def test_a_key_type_gives_every_spelling_one_meaning_and_outlives_a_restart(launch):
    server = launch(*AOF, "--appendfsync", "always")
    server.call("CF.RESERVE", "names", 100, "KEYTYPE", "text-ignore-case")
    server.call("CF.RESERVE", "ids", 100, "KEYTYPE", "u64")
    server.call("CF.ADD", "names", "Ads.Example")
    server.call("CF.INSERT", "ids", "ITEMS", "042", "no number")
    server.kill()
    server.start()
    assert server.holds("names", ["ADS.example"]) and server.holds("ids", ["42", "no number"])
    assert server.call("CF.ADDNX", "ids", "0042") == 0 and server.info("ids")["Key type"] == b"u64"
    assert "text-ignore-case, u64" in server.raw("CF.RESERVE other 10 KEYTYPE float")


@pytest.mark.parametrize("options, most", [(["EXPANSION", 0], 100), (["MAXFILTERS", 3], 700)])
def test_a_limit_on_growth_is_a_limit_on_distinct_items(server, options, most):
    server.call("CF.RESERVE", "k", 100, "ERROR", 1e-8, *options)
    assert server.call("CF.INSERT", "k", "ITEMS", *items(0, 2 * most)) == [1] * most + [-1] * most
    assert server.call("CF.INSERT", "k", "ITEMS", *items(0, most)) == [1] * most


def test_a_filter_that_repeats_brought_to_its_memory_limit_loads_again(server):
    server.client.config_set("coucal.memory-limit", 20_000)
    repeats = [item for item in items(0, 5000) for _ in range(3)]
    assert -1 in server.call("CF.INSERT", "k", "ITEMS", *repeats)
    server.load("loaded", server.dump("k"))
    server.client.restore("restored", 0, server.client.dump("k"))
    assert server.dump("loaded") == server.dump("restored") == server.dump("k")


@pytest.mark.parametrize("name, kind, options", [("appendonly.aof", "aof", AOF), ("dump.rdb", "rdb", [])])
def test_version_2_opens_with_the_items_that_addnx_skipped(launch, name, kind, options):
    """The golden files must open forever, so they are never regenerated."""
    server = launch(*options, files={name: (GOLDEN / f"v2.{kind}").read_bytes()})
    assert server.holds("grown", items(10, 300)) and server.call("CF.COUNT", "grown", "again") == 5
    assert server.holds("fixed", items(0, 40)) and server.info("fixed")["Expansion rate"] == 0
    assert server.holds("default", items(0, 3000))
    assert sum(server.call("CF.MEXISTS", "bounded", *items(0, 600))) >= 408
    assert server.info("bounded")["Number of items inserted"] == 408
    for key in ["skipping", "loaded"]:
        assert server.holds(key, items(0, 600)) and server.info(key)["Number of items inserted"] == 577


def test_a_dump_of_version_2_loads(server):
    dump = (GOLDEN / "v2.dump").read_bytes()
    while dump:
        cursor, length = struct.unpack_from("<qI", dump)
        server.call("CF.LOADCHUNK", "k", cursor, dump[12 : 12 + length])
        dump = dump[12 + length :]
    assert server.holds("k", items(0, 600)) and server.info("k")["Number of items inserted"] == 577


@pytest.mark.parametrize("name, kind, options", [("appendonly.aof", "aof", AOF), ("dump.rdb", "rdb", [])])
def test_version_3_opens_with_its_seeds_and_key_types(launch, name, kind, options):
    server = launch(*options, files={name: (GOLDEN / f"v3.{kind}").read_bytes()})
    for key in ["skipping", "loaded"]:
        assert server.holds(key, items(0, 600)) and server.info(key)["Number of items inserted"] < 600
    assert server.holds("ids", ["42", "no number"]) and server.call("CF.COUNT", "names", "AGAIN") == 40


@pytest.mark.parametrize("options", [[], ["GROWTO", 0]])
def test_a_filter_that_was_emptied_takes_its_capacity_again_and_a_replay_gives_the_same_bytes(launch, options):
    server = launch(*AOF, "--appendfsync", "always")
    server.call("CF.RESERVE", "k", 10_000, "MAXMEMORY", 25_000, *options)
    assert set(server.call("CF.INSERT", "k", "ITEMS", *items(0, 11_000))) == {1}
    deletions = server.client.pipeline()
    for item in items(0, 11_000):
        deletions.execute_command("CF.DEL", "k", item)
    assert all(deletions.execute())
    stored = server.call("CF.INSERT", "k", "ITEMS", *items(20_000, 40_000))
    assert set(stored[:10_000]) == {1} and -1 in stored
    before = server.dump("k")
    server.kill()
    server.start()
    assert server.dump("k") == before
