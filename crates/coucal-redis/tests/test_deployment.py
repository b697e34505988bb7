"""The module beside other modules, under ACLs and memory limits, and with files."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import redis
from conftest import items, wait_for

AOF = ["--appendonly", "yes", "--appendfsync", "always"]


@pytest.fixture(scope="session")
def other_module(tmp_path_factory):
    here = Path(__file__).parent
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--format-version", "1"], cwd=here))
    manifest = next(package["manifest_path"] for package in metadata["packages"] if package["name"] == "redis-module")
    module = tmp_path_factory.mktemp("other") / "other.so"
    headers = Path(manifest).parent / "src/include"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", headers, here / "other_module.c", "-o", module], check=True)
    return ["--loadmodule", str(module)]


def kilobytes(server, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])


@pytest.mark.parametrize("ours", ["first", "second"])
def test_beside_a_module_that_has_the_cf_names(launch, other_module, ours):
    if ours == "first":
        server = launch(*other_module, *AOF, module_arguments=["cf-commands", "no"])
    else:
        server = launch(*AOF, earlier_options=other_module)
    assert server.raw("CF.ADD k a") == "+the other module" and "unknown command" in server.raw("CF.MEXISTS k a")
    server.call("COUCAL.INSERT", "k", "ITEMS", "a", "b")
    server.call("COUCAL.DEL", "k", "b")
    server.kill()
    server.start()
    assert server.call("COUCAL.MEXISTS", "k", "a", "b") == [1, 0]


def test_logs_have_only_our_own_names(launch):
    server = launch(*AOF, "--aof-use-rdb-preamble", "no")
    server.call("CF.ADD", "rewritten", "a")
    server.client.bgrewriteaof()
    wait_for(lambda: not server.client.info("persistence")["aof_rewrite_in_progress"])
    for line in ["CF.ADDNX k a", "CF.ADD k b", "CF.DEL k b", "CF.COMPACT k"]:
        server.raw(line)
    server.kill()
    server.module_arguments = ["cf-commands", "no"]
    server.start()
    assert [server.call("COUCAL.MEXISTS", key, "a", "b") for key in ["rewritten", "k"]] == [[1, 0]] * 2


def test_a_user_who_may_only_read_can_look_up(server):
    server.call("CF.ADD", "k", "a")
    server.call("ACL", "SETUSER", "reader", "on", ">secret", "%R~*", "+@all")
    reader = redis.Redis("127.0.0.1", server.port, username="reader", password="secret", protocol=2)
    for prefix in ["CF", "COUCAL"]:
        for line in ["EXISTS k a", "MEXISTS k a", "COUNT k a", "INFO k", "SCANDUMP k 0"]:
            assert reader.execute_command(*f"{prefix}.{line}".split())
        for line in [
            "ADD k a",
            "ADDNX k a",
            "INSERT k ITEMS a",
            "DEL k a",
            "COMPACT k",
            "RESERVE n 9",
            "LOADCHUNK n 1 x",
        ]:
            with pytest.raises(redis.exceptions.NoPermissionError):
                reader.execute_command(*f"{prefix}.{line}".split())


def test_commands_are_documented(server):
    docs = server.raw("COMMAND DOCS coucal.insert")
    assert all(part in docs for part in ["Adds a copy of each item.", "key_spec_index", "NOCREATE", "multiple"])


def test_a_large_filter_is_reserved_untouched_and_freed_lazily(server):
    before = kilobytes(server, "VmRSS")
    server.call("CF.RESERVE", "k", 280_000_000)
    assert kilobytes(server, "VmRSS") - before < 30_000
    assert not re.search(r"VmFlags:.* hg", Path(f"/proc/{server.process.pid}/smaps").read_text())
    server.client.unlink("k")
    wait_for(lambda: server.client.info("memory")["lazyfreed_objects"] == 1)


def test_a_restart_loads_into_place(server):
    server.call("CF.RESERVE", "k", 140_000_000)
    size = server.info("k")["Size"]
    server.client.save()
    server.kill()
    server.start()
    assert server.info("k")["Size"] == size and kilobytes(server, "VmHWM") * 1024 < 1.5 * size


def test_restore_keeps_to_the_memory_limit(launch):
    server = launch(module_arguments=["memory-limit", "1GB"])
    assert server.client.config_get("coucal.memory-limit") == {"coucal.memory-limit": str(1 << 30)}
    server.call("CF.RESERVE", "k", 5_000_000)
    payload = server.client.dump("k")
    server.client.config_set("coucal.memory-limit", "1mb")
    with pytest.raises(redis.ResponseError, match="Bad data"):
        server.client.restore("copy", 0, payload)
    assert len(payload) < 1 << 20 and "over the memory limit" in (server.folder / "log").read_text()
    server.call("DEBUG", "RELOAD")
    assert server.client.keys() == [b"k"]


def test_a_reservation_past_maxmemory_evicts_nothing(launch):
    server = launch("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru")
    server.call("SET", "other", "x")
    assert "past its maxmemory" in server.raw("CF.RESERVE k 100000000")
    assert server.raw("CF.RESERVE k 1000000") == "+OK" and server.client.dbsize() == 2


def test_a_replica_loads_without_a_disk(launch):
    primary, replica = launch(), launch("--repl-diskless-load", "swapdb", "--coucal.memory-limit", "100")
    primary.call("CF.INSERT", "k", "ITEMS", *items(0, 5000))
    replica.call("REPLICAOF", "127.0.0.1", primary.port)
    wait_for(lambda: replica.client.info("replication")["master_link_status"] == "up")
    assert replica.holds("k", items(0, 5000)) and "Skipping diskless" not in (replica.folder / "log").read_text()


def test_files_go_into_keys_and_back(server, tmp_path):
    def run(program, *arguments, text=""):
        return subprocess.run(
            [program, *arguments], cwd=tmp_path, input=text, text=True, capture_output=True, check=False
        )

    def move(*arguments):
        return run("coucal-redis-file", *arguments, "--url", f"redis://127.0.0.1:{server.port}")

    run("coucal", "build", "-o", "sent", "--growing", "--capacity", "6M", "--seed", "7", text="\n".join(items(0, 1000)))
    assert move("load", "sent", "k").returncode == 0 and server.holds("k", items(0, 1000))
    assert "item exists" in move("load", "sent", "k").stderr
    server.call("CF.ADD", "k", "new")
    assert move("save", "k", "saved").returncode == 0
    assert run("coucal", "query", "saved", "-c", text="\n".join(["new", *items(0, 1000)])).stdout == "1001\n"

    run("coucal", "build", "-o", "numbers", "--growing", "--key-type", "u64", text="1")
    assert move("load", "numbers", "n").returncode == 0 and server.call("CF.MEXISTS", "n", "01", "2") == [1, 0]
    (tmp_path / "list").write_text("a list of keys\n")
    assert "not a filter" in move("save", "k", "list").stderr


def test_the_documented_rules_keep_a_user_from_changing_filters(server):
    page = (Path(__file__).parents[3] / "docs/redis.md").read_text()
    server.call("CF.ADD", "k", "a")
    server.call(*re.search(r"^ACL SETUSER .*", page, re.MULTILINE)[0].split())
    reader = redis.Redis("127.0.0.1", server.port, username="reader", password="secret", protocol=2)
    for prefix in ["CF", "COUCAL"]:
        assert reader.execute_command(f"{prefix}.EXISTS", "k", "a")
        with pytest.raises(redis.exceptions.NoPermissionError):
            reader.execute_command(f"{prefix}.DEL", "k", "a")
