"""Filters whose items expire."""

import subprocess
import sys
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
    server.call("CF.ADD", "plain", "a")
    for line in ["CF.INSERT k WINDOW 61 ITEMS a", "CF.INSERT plain WINDOW 60 ITEMS a", "CF.INSERT n WINDOW 0 ITEMS a"]:
        assert server.raw(line).startswith("-") and "WINDOW" in server.raw(line)


def test_an_insert_makes_the_filter_again_with_its_window(server):
    for command in ["CF.INSERT", "CF.INSERTNX"]:
        assert server.call(command, "k", "WINDOW", 600, "ITEMS", "a") == [1]
        assert server.call(command, "k", "WINDOW", 600, "ITEMS", "b") == [1]
        assert float(server.info("k")["Window"]) == 600 and server.client.delete("k")


def test_a_client_can_pipe_in_a_log_but_cannot_move_the_clock_ahead(launch):
    source, target = launch(*AOF, "--coucal.cf-max-expansions", "4"), launch()
    source.call("COUCAL.RESERVE", "k", 100, "WINDOW", 600)
    source.call("CF.INSERT", "k", "ITEMS", *items(0, 300))
    log = next(source.folder.glob("appendonlydir/*.incr.aof")).read_bytes()
    subprocess.run(["redis-cli", "-h", "127.0.0.1", "-p", str(target.port), "--pipe"], input=log, check=True)
    assert target.dump("k") == source.dump("k")
    target.call("CF.INSERT", "k", "AT", 2**63, "OFFSET", 2**62, "ITEMS", "a")
    assert target.holds("k", ["a", *items(0, 300)])


@pytest.fixture
def set_clock(tmp_path, monkeypatch):
    """Moves the wall clock of the servers that the test starts to so many seconds from the true time."""
    library, file = tmp_path / "faked_clock.so", tmp_path / "shift"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).parent / "faked_clock.c"], check=True)
    file.write_bytes(bytes(8))
    monkeypatch.setenv("FAKED_CLOCK", str(file))
    monkeypatch.setenv("LD_PRELOAD", str(library))

    def set_clock(seconds):
        with file.open("r+b") as opened:
            opened.write(seconds.to_bytes(8, sys.byteorder, signed=True))
        # Valkey does not read the wall clock on every call.
        time.sleep(0.05)

    return set_clock


@pytest.mark.parametrize("error", [-3600, 86_400], ids=["slow", "fast"])
def test_a_primary_its_replica_and_its_restarts_agree_after_the_clock_is_corrected(set_clock, launch, error):
    set_clock(error)
    primary = launch(*AOF)
    assert abs(primary.client.time()[0] - time.time() - error) < 100
    primary.call("CF.INSERT", "k", "WINDOW", 600, "ITEMS", "before")
    set_clock(0)
    replica = launch("--replicaof", "127.0.0.1", str(primary.port))
    wait_for(lambda: replica.client.exists("k"))
    primary.call("CF.ADD", "k", "after")
    wait_for(lambda: replica.dump("k") == primary.dump("k"))

    def answers():
        return [server.call("CF.MEXISTS", "k", "before", "after") for server in [primary, replica]]

    # A key that was given ten minutes before the correction would be there in just the same cases.
    expected = [[int(error > 0), 1]] * 2
    assert answers() == expected
    primary.kill()
    primary.start()
    assert answers() == expected
    primary.call("DEBUG", "RELOAD")
    set_clock(500)
    assert answers() == expected
    set_clock(700)
    assert answers() == [[0, 0]] * 2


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
