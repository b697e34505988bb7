"""Every key type, through every pair of front ends: what one stores, the others find by the same text.

Each front end works on the file of a growing filter. ci/python builds them all, and says where they are.
"""

import contextlib
import ctypes
import io
import ipaddress
import json
import os
import shutil
import socket
import subprocess
import time
import uuid
from pathlib import Path

import coucal
import pandas as pd
import pyarrow as pa
import pytest
import redis

GOLDEN = Path(__file__).parents[1] / "crates/coucal/tests/golden"
UUID = "00112233-4455-6677-8899-aabbccddeeff"

# For each key type: a key as it is written, the same key as it is read, another key, and text that is not of the type.
KEYS = {
    "text": ("Ads.Example", "Ads.Example", "ads.example", None),
    "text-ignore-case": ("Straße.Example", "STRASSE.example", "strase.example", None),
    "u64": ("-5", "018446744073709551611", "5", "five"),
    "ip": ("192.0.2.1/32", "::FFFF:c000:201", "192.0.2.2", "192.0.2.0/24"),
    "hex": ("0xC0FFEE", "c0ffee", "c0ff", "coffee"),
    "uuid": (UUID.upper(), UUID.replace("-", ""), UUID.replace("0", "1"), UUID[1:]),
}


def run(*command, text="", check=True):
    return subprocess.run([*map(str, command)], input=text, encoding="utf-8", capture_output=True, check=check)


class Rust:
    def call(self, path, *arguments):
        return run(os.environ["COUCAL_RUST_PROGRAM"], path, *arguments).stdout.split()

    def create(self, path, key_type):
        self.call(path, "create", key_type)

    def key_type(self, path):
        return self.call(path, "key-type")[0]

    def add(self, path, key):
        return self.call(path, "add", key) == ["1"]

    def add_many(self, path, keys):
        self.call(path, "add-many", *keys)

    def add_unique(self, path, key):
        return self.call(path, "add-unique", key) == ["1"]

    def contains(self, path, keys):
        answers = self.call(path, "contains", *keys)
        assert answers == self.call(path, "contains-many", *keys)
        return [answer == "1" for answer in answers]

    def remove(self, path, key):
        assert self.call(path, "remove", key) == ["1"]


class Python:
    @contextlib.contextmanager
    def changing(self, path):
        loaded = coucal.load(path)
        yield loaded
        loaded.save(path)

    def create(self, path, key_type):
        settings = {"ignore_case": True} if key_type == "text-ignore-case" else {"key_type": key_type}
        coucal.GrowingFilter(100, **settings).save(path)

    def key_type(self, path):
        return coucal.load(path).key_type

    def add(self, path, key):
        with self.changing(path) as loaded, contextlib.suppress(ValueError):
            loaded.add(key)
            return True
        return False

    def add_many(self, path, keys):
        with self.changing(path) as loaded:
            loaded.update(keys)

    def add_unique(self, path, key):
        with self.changing(path) as loaded:
            return loaded.add_unique(key)

    def contains(self, path, keys):
        loaded, mapped = coucal.load(path), coucal.load(path, mmap=True)
        answers = [key in loaded for key in keys]
        assert answers == mapped.contains_many(keys) == loaded.contains_many(pa.array(keys)).tolist()
        return answers

    def remove(self, path, key):
        with self.changing(path) as loaded:
            loaded.remove(key)


class C:
    KEY_TYPES = (None, "text", "u64", "ip", "hex", "uuid", "text-ignore-case")
    GROWING, INVALID_KEY = 2, 9

    class Options(ctypes.Structure):
        _fields_ = (
            ("kind", ctypes.c_uint32),
            ("capacity", ctypes.c_size_t),
            ("false_positive_rate", ctypes.c_double),
            ("key_type", ctypes.c_uint32),
            ("layout", ctypes.c_uint32),
            ("grow_to", ctypes.c_size_t),
            ("seed", ctypes.c_uint64),
            ("exact_seed", ctypes.c_bool),
            ("window_nanoseconds", ctypes.c_uint64),
            ("manual_clock", ctypes.c_bool),
            ("memory_limit", ctypes.c_size_t),
        )

    class Bytes(ctypes.Structure):
        _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t))

    def __init__(self):
        self.library = ctypes.CDLL(os.environ["COUCAL_C_LIBRARY"])

    @contextlib.contextmanager
    def opened(self, path, options=None):
        handle = ctypes.c_void_p()
        if options:
            assert self.library.coucal_create_with(ctypes.byref(options), ctypes.byref(handle)) == 0
        else:
            assert self.library.coucal_load(bytes(path), ctypes.byref(handle)) == 0
        yield handle
        assert self.library.coucal_save(handle, bytes(path)) == 0
        self.library.coucal_free(handle)

    def ask(self, function, handle, key):
        answer = ctypes.c_bool()
        assert function(handle, key.encode(), ctypes.c_size_t(len(key.encode())), ctypes.byref(answer)) == 0
        return answer.value

    def create(self, path, key_type):
        with self.opened(path, self.Options(self.GROWING, 100, 0.001, self.KEY_TYPES.index(key_type))):
            pass

    def key_type(self, path):
        code = ctypes.c_uint32()
        with self.opened(path) as handle:
            assert self.library.coucal_key_type(handle, ctypes.byref(code)) == 0
        return self.KEY_TYPES[code.value]

    def add(self, path, key):
        with self.opened(path) as handle:
            status = self.library.coucal_insert_text(handle, key.encode(), ctypes.c_size_t(len(key.encode())))
        assert status in (0, self.INVALID_KEY)
        return status == 0

    def add_many(self, path, keys):
        assert all(self.add(path, key) for key in keys)

    def add_unique(self, path, key):
        return not self.contains(path, [key])[0] and self.add(path, key)

    def contains(self, path, keys):
        texts = (self.Bytes * len(keys))(*((key.encode(), len(key.encode())) for key in keys))
        found = (ctypes.c_bool * len(keys))()
        with self.opened(path) as handle:
            assert self.library.coucal_contains_many_text(handle, texts, ctypes.c_size_t(len(keys)), found) == 0
            assert list(found) == [self.ask(self.library.coucal_contains_text, handle, key) for key in keys]
        return list(found)

    def remove(self, path, key):
        with self.opened(path) as handle:
            assert self.ask(self.library.coucal_remove_text, handle, key)


class CommandLine:
    def call(self, *arguments, text="", check=True):
        return run(os.environ["COUCAL_PROGRAM"], *arguments, text=text, check=check)

    def create(self, path, key_type, *options):
        typed = ["--ignore-case"] if key_type == "text-ignore-case" else ["--key-type", key_type]
        self.call("build", "-o", path, "--growing", "--capacity", 100, *typed, *options)

    def key_type(self, path):
        return json.loads(self.call("info", path, "--json").stdout)["key_type"]

    def add(self, path, key):
        return self.call("add", path, text=key, check=False).returncode == 0

    def add_many(self, path, keys):
        assert all(self.add(path, key) for key in keys)

    def add_unique(self, path, key):
        return "added 1" in self.call("add", path, "--unique", text=key).stderr

    def contains(self, path, keys):
        listed = self.call("query", path, "--skip-invalid", text="\n".join(keys), check=False).stdout.splitlines()
        answers = [self.call("query", path, f"--key={key}", check=False).returncode == 0 for key in keys]
        assert answers == [key in listed for key in keys]
        return answers

    def remove(self, path, key):
        assert "0 absent" in self.call("remove", path, text=key).stderr


class Redis:
    def __init__(self, port):
        self.url = f"redis://127.0.0.1:{port}"
        self.call = redis.Redis("127.0.0.1", port, protocol=2).execute_command

    def move(self, *arguments, check=True):
        return run(os.environ["COUCAL_REDIS_FILE"], *arguments, "--url", self.url, check=check)

    def on_file(self, path, command, *arguments):
        self.call("DEL", "k")
        self.move("load", path, "k")
        reply = self.call(command, "k", *arguments)
        self.move("save", "k", path)
        return reply

    def create(self, path, key_type):
        self.call("DEL", "k")
        self.call("COUCAL.RESERVE", "k", 100, "KEYTYPE", key_type)
        self.move("save", "k", path)

    def key_type(self, path):
        fields = self.on_file(path, "COUCAL.INFO")
        return fields[fields.index(b"Key type") + 1].decode()

    def add(self, path, key):
        return self.on_file(path, "COUCAL.ADD", key) == 1

    def add_many(self, path, keys):
        self.on_file(path, "COUCAL.INSERT", "ITEMS", *keys)

    def add_unique(self, path, key):
        return self.on_file(path, "COUCAL.ADDNX", key) == 1

    def contains(self, path, keys):
        answers = [answer == 1 for answer in self.on_file(path, "COUCAL.MEXISTS", *keys)]
        assert answers == [self.call("COUCAL.EXISTS", "k", key) == 1 for key in keys]
        assert answers == [self.call("COUCAL.COUNT", "k", key) > 0 for key in keys]
        return answers

    def remove(self, path, key):
        assert self.on_file(path, "COUCAL.DEL", key) == 1


NAMES = ["Rust", "Python", "C", "CommandLine", "Redis"]


@pytest.fixture(scope="module")
def ends(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--logfile", "log"]
    command = ["redis-server", *options, "--loadmodule", os.environ["COUCAL_MODULE"]]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("redis")) as server:
        try:
            deadline = time.monotonic() + 60
            while True:
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            yield dict(zip(NAMES, [Rust(), Python(), C(), CommandLine(), Redis(port)]))
        finally:
            server.kill()


@pytest.mark.parametrize("key_type", KEYS)
@pytest.mark.parametrize("reader", NAMES)
@pytest.mark.parametrize("writer", NAMES)
def test_what_one_stores_the_others_find_by_any_spelling(ends, writer, reader, key_type, tmp_path):
    writer, reader, path = ends[writer], ends[reader], tmp_path / "filter"
    written, read, other, invalid = KEYS[key_type]
    writer.create(path, key_type)
    assert reader.key_type(path) == key_type and writer.add(path, written)
    assert reader.contains(path, [written, other, read, invalid or other]) == [True, False, True, False]
    # The command line would not remove from a filter that has skipped a key, so this takes a copy.
    copy = Path(shutil.copy(path, tmp_path / "copy"))
    assert not reader.add_unique(copy, read) and len(coucal.load(copy)) == 1

    writer.add_many(path, [written, other])
    reader.remove(path, read)
    reader.remove(path, other)
    assert writer.contains(path, [written, other]) == [True, False]
    reader.remove(path, read)
    assert writer.contains(path, [written]) == [False] and len(coucal.load(path)) == 0

    if invalid:
        # Redis has only bytes, so it takes such an item as it stands.
        is_taken = isinstance(writer, Redis)
        assert writer.add(path, invalid) == is_taken
        assert isinstance(reader, CommandLine) or reader.contains(path, [invalid]) == [is_taken]


@pytest.mark.parametrize("reader", ["CommandLine", "Redis"])
@pytest.mark.parametrize(
    "value, text, new_value, new_text",
    [
        (42, "042", -7, "-7"),
        (ipaddress.ip_address("192.0.2.1"), "::ffff:192.0.2.1", ipaddress.ip_address("::1"), "0::1"),
        (uuid.UUID(UUID), UUID.upper(), uuid.UUID(int=0), "0" * 32),
        ("42", "42", "7", "7"),
    ],
)
def test_text_is_read_as_what_a_program_gave(ends, reader, value, text, new_value, new_text, tmp_path):
    reader, path = ends[reader], tmp_path / "filter"
    for store in [lambda seen: seen.add(value), lambda seen: seen.update([value])]:
        store(seen := coucal.GrowingFilter())
        seen.save(path)
        assert reader.contains(path, [text, new_text]) == [True, False] and reader.add(path, new_text)
        assert new_value in coucal.load(path) and (new_text in coucal.load(path)) == (new_value == new_text)


@pytest.mark.parametrize("reader", ["CommandLine", "Redis"])
def test_so_are_the_integers_and_addresses_of_rust_and_c(ends, reader, tmp_path):
    path, rust, c = tmp_path / "filter", ends["Rust"], ends["C"]
    for operation, text in [("add-integer", "-5"), ("add-address", "192.0.2.1")]:
        rust.create(path, "text")
        rust.call(path, operation, text)
        assert ends[reader].contains(path, [text]) == [True] and rust.contains(path, [text]) == [False]
    c.create(path, "text")
    with c.opened(path) as handle:
        assert c.library.coucal_insert_u64(handle, ctypes.c_uint64(42)) == 0
    assert ends[reader].contains(path, ["42"]) == [True]


def test_a_mixture_and_an_old_file_take_the_key_type_from_the_user(ends, tmp_path):
    path, line, server = tmp_path / "filter", ends["CommandLine"], ends["Redis"]
    mixed = coucal.GrowingFilter()
    mixed.update([42, "name"])
    mixed.save(path)
    server.call("DEL", "k")
    for refused in [line.call("query", path, "--key", 42, check=False), server.move("load", path, "k", check=False)]:
        assert refused.returncode != 0 and "text and integers" in refused.stderr and "--key-type" in refused.stderr
    server.move("load", path, "k", "--key-type", "u64")
    assert server.call("COUCAL.MEXISTS", "k", 42, "name", 43) == [1, 1, 0]
    for file in [path, GOLDEN / "v1-undeclared-integers.coucal"]:
        line.call("query", file, "--key", 42, "--key-type", "u64")
        line.call("query", file, "--key", "name", "--key-type", "text")
    line.call("query", GOLDEN / "v1-undeclared-integers.coucal", "--key", "name")


def test_default_filters_of_every_language_but_redis_have_the_same_bytes(ends, tmp_path):
    files = set()
    for name in NAMES[:-1]:
        # Programs take keys exactly, and the command line records whether it does.
        ends[name].create(tmp_path / name, "text", *(["--lines"] if name == "CommandLine" else []))
        ends[name].add(tmp_path / name, "key")
        files.add((tmp_path / name).read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize(
    "text, options",
    [
        ("1\n2\n", []),
        ("1\n2\n", ["--ignore-case"]),
        ("1\n2\n", ["--lines"]),
        ("1,a\n2,b\n", ["--csv", "--field", 1, "--field", 2]),
    ],
)
def test_python_finds_the_command_lines_text_or_says_why_not(ends, text, options, tmp_path):
    ends["CommandLine"].call("build", "-o", tmp_path / "filter", *options, text=text)
    keys = coucal.load(tmp_path / "filter")
    assert keys.contains_many(pd.read_csv(io.StringIO(text), header=None, dtype=str)).all()
    with pytest.raises(TypeError, match="key type"):
        keys.contains_many(pd.read_csv(io.StringIO(text), header=None))
    if not options:
        with pytest.raises(TypeError, match="holds text"):
            _ = ipaddress.ip_address("192.0.2.1") in keys
