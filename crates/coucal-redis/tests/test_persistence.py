"""Dumps, files, logs and replicas."""

import random
from pathlib import Path

import pytest
import redis
from conftest import BEGIN, items, wait_for

GOLDEN = Path(__file__).parent / "golden"
AOF = ["--appendonly", "yes", "--appendfsync", "always"]
STRICT = ["--coucal.memory-limit", "100", "--coucal.cf-initial-size", "4", "--coucal.cf-max-expansions", "1"]


def fill(server):
    """Writes filters in every way there is, and gives the items that each must hold."""
    server.call("CF.RESERVE", "large", 5_000_000, "ERROR", 0.01, "BUCKETSIZE", 4)
    server.call("CF.INSERT", "large", "ITEMS", *items(0, 1000))
    server.call("CF.INSERTNX", "grown", "ITEMS", *items(0, 6000))
    server.call("CF.INSERT", "grown", "ITEMS", *items(0, 6000), *["again"] * 9)
    for item in items(0, 50) + ["again"]:
        server.call("CF.DEL", "grown", item)
    server.call("CF.COMPACT", "grown")
    server.call("CF.ADDNX", "single", "a")
    server.call("CF.RESERVE", "full", 100, "MAXMEMORY", 1000, "SEED", 0)
    stored = [item for item, reply in zip(items(0, 999), server.call("CF.INSERT", "full", "ITEMS", *items(0, 999))) if reply == 1]
    assert 100 <= len(stored) < 999
    server.load("loaded", server.dump("large"))
    server.load("half", server.dump("large")[:2])
    server.client.copy("grown", "copied")
    return {"large": items(0, 1000), "loaded": items(0, 1000), "grown": items(50, 6000), "copied": ["again"], "single": ["a"], "full": stored}


def check(server, wanted, dumps):
    for key, held in wanted.items():
        assert server.holds(key, held) and server.dump(key) == dumps[key], key
    assert "only partly loaded" in server.raw("CF.EXISTS half item:1")


def check_that_the_load_resumes(server, dumps):
    server.client.config_set("coucal.memory-limit", 0)
    server.load("half", dumps["large"][2:])
    assert server.dump("half") == dumps["large"]


@pytest.mark.parametrize("way", ["rdb", "aof", "aof rewritten as commands", "aof rewritten as rdb"])
def test_a_restart_after_a_kill_keeps_every_byte_under_another_configuration(launch, way):
    server = launch(*([] if way == "rdb" else AOF), "--aof-use-rdb-preamble", "no" if "commands" in way else "yes")
    wanted = fill(server)
    if way == "rdb":
        server.client.save()
    elif "rewritten" in way:
        server.client.bgrewriteaof()
        wait_for(lambda: not server.client.info("persistence")["aof_rewrite_in_progress"])
        assert server.client.info("persistence")["aof_last_bgrewrite_status"] == "ok"
        server.call("CF.ADD", "single", "b")
    dumps = {key: server.dump(key) for key in wanted}
    server.kill()
    server.options += STRICT
    server.start()
    check(server, wanted, dumps)
    assert server.raw("CF.ADD full more").startswith("-ERR Insufficient memory")
    check_that_the_load_resumes(server, dumps)


@pytest.mark.parametrize("joins", ["before", "after"])
def test_a_replica_is_identical_under_another_configuration(launch, joins):
    primary, replica = launch(), launch(*STRICT)
    wanted = fill(primary) if joins == "after" else None
    replica.call("REPLICAOF", "127.0.0.1", primary.port)
    wait_for(lambda: replica.client.info("replication")["master_link_status"] == "up")
    wanted = wanted or fill(primary)
    wait_for(lambda: replica.call("DEBUG", "DIGEST") == primary.call("DEBUG", "DIGEST"))
    dumps = {key: primary.dump(key) for key in wanted}
    check(replica, wanted, dumps)
    assert replica.raw("CF.COMPACT grown").startswith("-READONLY")
    check_that_the_load_resumes(primary, dumps)
    wait_for(lambda: replica.raw("CF.EXISTS half item:1") == ":1")


@pytest.mark.parametrize("name, file, options", [("appendonly.aof", "v1.aof", AOF), ("dump.rdb", "v1.rdb", [])])
def test_what_a_release_wrote_opens_whole(launch, name, file, options):
    """The golden files must open forever, so they are never regenerated."""
    server = launch(*options, *STRICT, files={name: (GOLDEN / file).read_bytes()})
    assert server.holds("grown", items(10, 300)) and server.holds("loaded", items(10, 300))
    assert server.call("CF.COUNT", "grown", "again") == 5 and server.holds("fixed", items(0, 40))
    info = server.info("fixed")
    assert (info["Bucket size"], info["Expansion rate"], float(info["Error rate"])) == (4, 0, 0.01)


def test_dump_restore_copy_and_expiry(server):
    server.call("CF.INSERT", "k", "ITEMS", *items(0, 3000))
    server.client.restore("restored", 0, server.client.dump("k"))
    server.client.copy("k", "copy")
    assert server.dump("restored") == server.dump("copy") == server.dump("k")
    server.call("CF.DEL", "copy", "item:1")
    assert server.holds("k", ["item:1"]) and not server.holds("copy", ["item:1"])

    server.call("CF.LOADCHUNK", "timed", 1, BEGIN)
    server.client.expire("timed", 1000)
    server.load("timed", server.dump("k")[1:])
    server.call("CF.ADD", "timed", "a")
    assert server.client.ttl("timed") > 0
    server.client.pexpire("timed", 1)
    wait_for(lambda: server.raw("CF.EXISTS timed a") == ":0")


def test_a_write_during_a_dump_fails_it(server):
    server.call("CF.RESERVE", "k", 5_000_000)
    cursor, chunk = server.call("CF.SCANDUMP", "k", 1)
    assert len(chunk) == 4 << 20
    server.call("CF.ADD", "k", "a")
    assert "changed during the dump" in server.raw(f"CF.SCANDUMP k {cursor}")


def test_damaged_misplaced_and_foreign_chunks_are_refused(server):
    server.call("CF.INSERT", "k", "CAPACITY", 5_000_000, "ITEMS", "a")
    begin, first, second, last = server.dump("k")
    server.load("new", [begin, first])
    for cursor, chunk in [first, last, (second[0], b""), (second[0], second[1] + b"x")]:
        with pytest.raises(redis.ResponseError, match="Couldn't load chunk!"):
            server.call("CF.LOADCHUNK", "new", cursor, chunk)
    with pytest.raises(redis.ResponseError, match="checksum"):
        server.load("new", [(second[0], b"\x01" + second[1][1:]), last])
    for line in ["CF.EXISTS new a", "CF.MEXISTS new a", "CF.COUNT new a", "CF.ADD new a", "CF.DEL new a", "CF.INFO new"]:
        assert "only partly loaded" in server.raw(line)
    with pytest.raises(redis.ResponseError, match="RedisBloom"):
        server.call("CF.LOADCHUNK", "theirs", 1, bytes(38))
    server.client.config_set("coucal.memory-limit", "1mb")
    with pytest.raises(redis.ResponseError, match="memory limit"):
        server.load("over", [begin, first])


def test_no_restore_payload_crashes_the_server(server):
    server.call("CF.INSERT", "k", "CAPACITY", 10, "ITEMS", *items(0, 60), *["again"] * 5)
    sound = server.client.dump("k")
    # The server's own checksum is one that anybody can forge.
    server.call("DEBUG", "SET-SKIP-CHECKSUM-VALIDATION", 1)
    body, footer, chance = sound[:-10], sound[-10:], random.Random(8)
    payloads = [body[:at] for at in range(11, len(body))]
    payloads += [body[:at] + bytes([byte]) + body[at + 1 :] for at in range(9, len(body)) for byte in [0, 0x80, 0x81, chance.randrange(256)]]
    pipeline = server.client.pipeline(transaction=False)
    for payload in payloads:
        pipeline.delete("new").restore("new", 0, payload + footer).execute_command("CF.MEXISTS", "new", *items(0, 60))
    replies = pipeline.execute(raise_on_error=False)
    restored = [answers for reply, answers in zip(replies[1::3], replies[2::3]) if reply == b"OK"]
    assert len(restored) < len(payloads) / 2
    assert all(answers == [1] * 60 or "only partly loaded" in str(answers) for answers in restored)
