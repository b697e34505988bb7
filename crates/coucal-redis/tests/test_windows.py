"""Filters whose items expire."""

import time
from pathlib import Path

import pytest
from conftest import items, wait_for

AOF = ["--appendonly", "yes", "--appendfsync", "always"]


def test_items_leave_with_no_write_and_adding_renews_them(server):
    server.call("COUCAL.RESERVE", "lasting", 100, "WINDOW", 3600, "SEED", 1)
    server.call("COUCAL.RESERVE", "brief", 100, "WINDOW", 0.05, "SEED", 1)
    for key in ["lasting", "brief"]:
        assert server.call("CF.INSERT", key, "ITEMS", *items(0, 3000)) == [1] * 3000
    time.sleep(0.1)
    assert server.holds("lasting", items(0, 3000)) and not any(server.call("CF.MEXISTS", "brief", *items(0, 3000)))
    assert [server.call("CF.ADDNX", key, "item:7") for key in ["lasting", "brief"]] == [0, 1]
    assert float(server.info("lasting")["Window"]) == 3600
    time.sleep(0.1)
    server.call("CF.COMPACT", "brief")
    assert server.info("brief")["Number of items inserted"] == 0 and server.info("brief")["Size"] < 1000


def test_what_cannot_apply_is_an_error_that_says_so(server):
    server.call("COUCAL.RESERVE", "k", 100, "WINDOW", 60)
    for line in ["CF.DEL k a", "CF.COUNT k a", "CF.RESERVE n 100 WINDOW 60 EXPANSION 0", "CF.RESERVE n 100 WINDOW -1"]:
        assert server.raw(line).startswith("-") and "WINDOW" in server.raw(line)
    assert "1e-6" in server.raw("CF.RESERVE n 100 WINDOW 60 ERROR 1e-8")
    assert "Unknown argument" in server.raw("CF.INSERT k AT 99999999999999999999 ITEMS a")


def test_a_replica_the_log_and_a_dump_give_the_same_bytes_whenever_they_are_read(launch):
    primary = launch(*AOF)
    replica = launch("--replicaof", "127.0.0.1", str(primary.port))
    wait_for(lambda: replica.client.info("replication")["master_link_status"] == "up")
    primary.call("COUCAL.RESERVE", "k", 50, "WINDOW", 0.12, "MAXMEMORY", 4000)
    for turn in range(40):
        primary.call("CF.INSERTNX" if turn % 2 else "CF.INSERT", "k", "ITEMS", *items(turn, turn + turn % 7 * 300 + 1))
        time.sleep(0.008)
    expected = primary.dump("k")
    primary.call("WAIT", 1, 0)
    assert replica.dump("k") == expected
    primary.kill()
    primary.start()
    assert primary.dump("k") == expected
    primary.call("DEBUG", "RELOAD")
    primary.load("loaded", expected)
    assert primary.dump("k") == primary.dump("loaded") == expected


@pytest.mark.parametrize("name, kind, options", [("appendonly.aof", "aof", AOF), ("dump.rdb", "rdb", [])])
def test_the_golden_files_open_with_their_live_items_and_without_the_expired(launch, name, kind, options):
    """The window of `lasting` is 99 years."""
    server = launch(*options, files={name: (Path(__file__).parent / "golden" / f"v3-window.{kind}").read_bytes()})
    assert server.holds("lasting", items(0, 300)) and not any(server.call("CF.MEXISTS", "brief", *items(0, 300)))
