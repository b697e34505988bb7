"""Replies, errors and limits, as clients see them."""

import os
import random
import subprocess
from pathlib import Path

import pytest
import redis
from conftest import free_port, items, wait_for

WRONGTYPE = "-WRONGTYPE Operation against a key holding the wrong kind of value"


def arity(name):
    return f"-ERR wrong number of arguments for 'cf.{name}' command"


@pytest.mark.parametrize("protocol", [2, 3])
def test_replies_in_both_protocols(server, protocol):
    yes, no = (":1", ":0") if protocol == 2 else ("#t", "#f")
    for line, reply in [
        ("CF.RESERVE cf:sessions 10000000 BUCKETSIZE 4", "+OK"),
        ("CF.ADD cf:sessions s:9f3c", yes),
        ("CF.EXISTS cf:sessions s:9f3c", yes),
        ("CF.DEL cf:sessions s:9f3c", yes),
        ("CF.EXISTS cf:sessions s:9f3c", no),
        ("CF.DEL cf:sessions s:9f3c", no),
        ("CF.ADDNX k a", yes),
        ("CF.ADDNX k a", no),
        ("cf.insert k nocreate capacity 50 items a ITEMS", f"*2 {yes} {yes}"),
        ("CF.INSERTNX k ITEMS a b b", "*3 :0 :1 :0"),
        ("CF.MEXISTS k a absent ITEMS", f"*3 {yes} {no} {yes}"),
        ("CF.COUNT k a", ":2"),
        ("CF.COMPACT k", "+OK"),
        ("CF.RESERVE EXPANSION 100 expansion 3 Expansion x", "+OK"),
        ("TYPE k", "+coucal-CF"),
    ]:
        assert server.raw(line, protocol) == reply, line
    info = server.raw("CF.INFO EXPANSION", protocol)
    assert info.startswith("*16 +Size :" if protocol == 2 else "%8 +Size :")
    assert "+Number of filters :1 +Number of items inserted :0 +Number of items deleted :0 +Bucket size :2 " in info
    assert info.endswith("+Expansion rate :4 +Max iterations :20")
    assert float(server.info("EXPANSION")["Error rate"]) == 0.001


def test_missing_keys_and_other_types(server):
    server.call("SET", "text", "x")
    for line, missing, other in [
        ("CF.INSERT {} NOCREATE CAPACITY 10 ITEMS a", "-ERR not found", WRONGTYPE),
        ("CF.EXISTS {} a", ":0", ":0"),
        ("CF.MEXISTS {} a b", "*2 :0 :0", "*2 :0 :0"),
        ("CF.COUNT {} a", ":0", ":0"),
        ("CF.DEL {} a", "-Not found", "-Not found"),
        ("CF.COMPACT {}", "-Cuckoo filter was not found", "-Cuckoo filter was not found"),
        ("CF.INFO {}", "-ERR not found", WRONGTYPE),
        ("CF.SCANDUMP {} 0", "-ERR not found", WRONGTYPE),
        ("CF.LOADCHUNK {} 2 x", "-ERR not found", WRONGTYPE),
        ("CF.LOADCHUNK {} 1 x", "-Invalid header", WRONGTYPE),
    ]:
        assert [server.raw(line.format(key)) for key in ["missing", "text"]] == [missing, other], line
    assert {server.raw(line) for line in ["CF.RESERVE text 10", "CF.ADD text a", "CF.INSERTNX text ITEMS a"]} == {WRONGTYPE}
    assert server.client.keys() == [b"text"]


def test_error_texts(server):
    server.call("CF.ADD", "old", "a")
    for line, error in [
        ("CF.RESERVE k", arity("reserve")),
        ("CF.RESERVE k 100 BUCKETSIZE", arity("reserve")),
        ("CF.ADD k a b", arity("add")),
        ("CF.INSERT k NOCREATE ITEMS", arity("insert")),
        ("CF.INSERTNX k CAPACITY 10", arity("insertnx")),
        ("CF.INSERT k NOCREATE CAPACITY", arity("insert")),
        ("CF.COMPACT old old", arity("compact")),
        ("CF.RESERVE old 100", "-ERR item exists"),
        ("CF.LOADCHUNK old 1 x", "-ERR item exists"),
        ("CF.RESERVE k ten BUCKETSIZE 0", "-Bad capacity"),
        ("CF.INSERT old CAPACITY 1.5 ITEMS a", "-Bad capacity"),
        ("CF.RESERVE old 7 BUCKETSIZE 4", "-Capacity must be in the range [2 * BUCKETSIZE, 1073741824]"),
        ("CF.RESERVE k 1073741825", "-Capacity must be in the range [2 * BUCKETSIZE, 1073741824]"),
        ("CF.INSERT old CAPACITY 3 ITEMS a", "-Capacity must be in the range [cf-bucket-size * 2, 1073741824]"),
        ("CF.RESERVE k 1 BUCKETSIZE x MAXITERATIONS x", "-Couldn't parse MAXITERATIONS"),
        ("CF.RESERVE k 1 BUCKETSIZE 256", "-BUCKETSIZE: value must be in the range [1, 255]"),
        ("CF.RESERVE k 9 MAXITERATIONS 0", "-MAXITERATIONS: value must be in the range [1, 65535]"),
        ("CF.RESERVE k 9 EXPANSION -1", "-EXPANSION: value must be in the range [0, 32768]"),
        ("CF.RESERVE k 9 ERROR low", "-Couldn't parse ERROR"),
        ("CF.RESERVE k 9 ERROR nan", "-ERROR: value must be in the range [4e-9, 1)"),
        ("CF.RESERVE k 9 ERROR 1e-11", "-ERROR: value must be in the range [4e-9, 1)"),
        ("CF.RESERVE k 9 EROR 0.01", "-Unknown argument received"),
        ("CF.INSERT k IDEAS a", "-Unknown argument received"),
        ("CF.SCANDUMP old -1", "-Invalid position"),
        ("CF.SCANDUMP old 12345", "-Invalid position"),
        ("CF.LOADCHUNK k 0 x", "-Invalid position"),
        ("CF.LOADCHUNK old -5 x", "-Couldn't load chunk!"),
    ]:
        assert server.raw(line) == error, line
    assert server.client.keys() == [b"old"] and server.call("CF.COUNT", "old", "a") == 1
    assert server.raw("CF.RESERVE k 510 BUCKETSIZE 255 MAXITERATIONS 65535 EXPANSION 32768 ERROR 4e-9") == "+OK"


@pytest.mark.parametrize("options", [{}, {"protocol": 2}, {"protocol": 3}], ids=str)
def test_the_python_client_works_unchanged(server, options):
    cf = redis.Redis("127.0.0.1", server.port, **options).cf()
    assert cf.create("k", 1000, expansion=2, bucket_size=4, max_iterations=30)
    assert cf.add("k", b"\x00\xff") and cf.addnx("k", "") and not cf.addnx("k", "")
    assert cf.insert("k", ["a", "a"], capacity=100, nocreate=True) == [1, 1]
    assert cf.insertnx("k", ["a", "b"]) == [0, 1]
    assert cf.exists("k", b"\x00\xff") and cf.mexists("k", "a", "c") == [1, 0]
    assert cf.delete("k", "a") and cf.count("k", "a") == 1
    info = cf.info("k")
    if options.get("protocol") == 3:
        assert info[b"Number of items inserted"] == 4 and len(info) == 8
    else:
        assert (info.insertedNum, info.deletedNum, info.bucketSize, info.expansionRate, info.maxIteration) == (4, 1, 4, 2, 30)
    cursor, chunk = cf.scandump("k", 0)
    while cursor:
        cf.loadchunk("copy", cursor, chunk)
        cursor, chunk = cf.scandump("k", cursor)
    assert cf.mexists("copy", "a", "b", "c") == [1, 1, 0]


def test_a_filter_that_may_not_grow_says_full(server):
    server.call("CF.RESERVE", "k", 4, "EXPANSION", 0, "SEED", 0)
    replies = [server.raw(f"CF.ADD k {item}") for item in items(0, 60)]
    assert replies[:4] == [":1"] * 4 and replies[-1] == "-Filter is full"
    assert server.raw("CF.INSERT k ITEMS new item:0") == "*2 :-1 :1"
    assert server.raw("CF.INSERT k ITEMS new item:0", 3) == "*2 #f #t"
    assert server.raw("CF.INSERTNX k ITEMS new item:0", 3) == "*2 :-1 :0"
    assert server.holds("k", items(0, replies.count(":1"))) and server.info("k")["Number of filters"] == 1


def test_a_default_filter_grows_within_its_rate_and_compacts(server):
    assert set(server.call("CF.INSERT", "k", "ITEMS", *items(0, 50_000))) == {1}
    assert server.holds("k", items(0, 50_000)) and sum(server.call("CF.MEXISTS", "k", *items(50_000, 150_000))) <= 100
    grown, pipeline = server.info("k"), server.client.pipeline(transaction=False)
    for item in items(500, 50_000):
        pipeline.execute_command("CF.DEL", "k", item)
    assert all(pipeline.execute()) and server.info("k")["Number of items deleted"] == 49_500
    server.call("CF.COMPACT", "k")
    assert server.info("k")["Size"] < grown["Size"] / 20 and server.info("k")["Number of items deleted"] == 0
    assert server.holds("k", items(0, 500))


def test_repeats_cost_no_memory(server):
    server.call("CF.RESERVE", "k", 1024, "EXPANSION", 2)
    server.call("CF.INSERT", "k", "ITEMS", *["again"] * 60)
    assert server.call("CF.COUNT", "k", "again") == 60 and server.client.memory_usage("k") < 10_000


def test_limits_come_from_the_configuration_at_creation(launch):
    server = launch("--coucal.memory-limit", "20kb", module_arguments=["cf-initial-size", "100"])
    assert "memory limit of 20480" in server.raw("CF.RESERVE huge 1073741824 MAXMEMORY 99999999999")
    refused = items(0, 20_000)[server.call("CF.INSERT", "limited", "ITEMS", *items(0, 20_000)).index(-1)]
    server.client.config_set("coucal.memory-limit", 0)
    server.client.config_set("coucal.cf-max-expansions", 2)
    assert server.raw(f"CF.ADD limited {refused}").startswith("-ERR Insufficient memory") and server.info("limited")["Size"] <= 20480
    refused = items(0, 1000)[server.call("CF.INSERT", "shallow", "ITEMS", *items(0, 1000)).index(-1)]
    assert server.raw(f"CF.ADD shallow {refused}") == "-Maximum expansions reached" and not server.client.exists("huge")


def test_the_server_accounts_for_the_memory(server):
    before = server.client.info("memory")["used_memory"]
    server.call("CF.RESERVE", "k", 10_000_000)
    size, used = server.info("k")["Size"], server.client.info("memory")["used_memory"] - before
    assert size <= server.client.memory_usage("k") < size + 1000 < 20_000_000 and size <= used
    server.client.config_set("maxmemory", "10mb")
    assert server.raw("CF.ADD k a").startswith("-OOM") and server.raw("CF.DEL k a") == ":0"
    server.client.flushall()
    wait_for(lambda: server.client.info("memory")["used_memory"] < before + 1_000_000)


def test_only_real_changes_break_a_watch(server):
    server.call("CF.ADD", "k", "a")
    for line, breaks in [("CF.DEL k b", False), ("CF.ADDNX k a", False), ("CF.ADD k b", True), ("CF.DEL k b", True)]:
        with server.client.pipeline() as transaction:
            transaction.watch("k")
            server.raw(line)
            transaction.multi()
            try:
                assert transaction.ping().execute() and not breaks, line
            except redis.WatchError:
                assert breaks, line


def test_commands_are_in_their_acl_categories_where_the_server_can(server):
    if server.client.info("server")["redis_version"].startswith("7.0"):
        assert b"cuckoo" not in server.call("ACL", "CAT")
    else:
        assert len(server.call("ACL", "CAT", "cuckoo")) == 13 and b"cf.compact" in server.call("ACL", "CAT", "write")


def test_random_arguments_never_crash_the_server(server):
    names = "RESERVE ADD ADDNX INSERT INSERTNX EXISTS MEXISTS COUNT DEL INFO SCANDUMP LOADCHUNK COMPACT".split()
    words = "CAPACITY NOCREATE ITEMS BUCKETSIZE MAXITERATIONS EXPANSION ERROR MAXMEMORY MAXFILTERS 0.999999 inf".split()
    words += ["", b"\xff\x00", 0, 1, 1, 4, 100, -1, 2**63 - 1, -(2**63), 2**64, 2**52 + 1, "coucal CF dump, version 1"]
    chance, pipeline = random.Random(8), server.client.pipeline(transaction=False)
    for _ in range(20_000):
        pipeline.execute_command("CF." + chance.choice(names), chance.randrange(300), *chance.choices(words, k=chance.randrange(6)))
    replies = pipeline.execute(raise_on_error=False)
    assert not any("internal error" in str(reply) for reply in replies) and server.client.dbsize() > 100


def test_the_start_script_loads_the_module(program, tmp_path):
    port, script = free_port(), Path(__file__).parent.parent / "start-server"
    with subprocess.Popen([script, "--port", str(port)], cwd=tmp_path, env={**os.environ, "SERVER": program}) as process:
        try:
            wait_for(lambda: redis.Redis("127.0.0.1", port, retry=None).cf().add("k", "a"))
        finally:
            process.kill()
