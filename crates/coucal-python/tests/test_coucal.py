"""The installed package, as its users call it. ci/python sets COUCAL_PROGRAM to the command line."""

import copy
import ipaddress
import os
import pickle
import re
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import coucal
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

ROOT = Path(__file__).parents[3]
KINDS = [
    coucal.CuckooFilter,
    coucal.GrowingFilter,
    coucal.BlockedFilter,
    coucal.BloomFilter,
    coucal.CountingBloomFilter,
]


def holding(keys):
    seen = coucal.CuckooFilter(1000, 1e-8, seed=42)
    seen.update(keys)
    return seen


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_feels_like_a_set_and_travels(kind, tmp_path):
    seen = kind(100, 0.001)
    seen.add("a")
    seen.update(key for key in [b"b", 3])
    assert ("a" in seen, "b" in seen, 3 in seen, "3" in seen, len(seen)) == (True, True, True, False, 3)
    assert repr(seen).startswith(f"<{kind.__name__} len=3 ") and not seen.add_unique("a")
    seen.save(tmp_path / "seen")
    mapped = coucal.load(tmp_path / "seen", mmap=True)
    for other in [
        seen.copy(),
        copy.deepcopy(seen),
        pickle.loads(pickle.dumps(mapped)),
        coucal.load(tmp_path / "seen"),
        mapped,
    ]:
        assert type(other) is kind and other.to_bytes() == seen.to_bytes()
        assert other.contains_many(["a", "c"]) == [True, False]
    with pytest.raises(TypeError, match="read-only"):
        mapped.add("c")
    if kind is coucal.BloomFilter:
        with pytest.raises(TypeError, match="cannot remove"):
            seen.remove("a")
    else:
        seen.remove("a")
        assert not hasattr(seen, "discard")
        with pytest.raises(KeyError):
            seen.remove("a")
    seen.merge(mapped)
    seen.merge(seen)
    assert "a" in seen


@pytest.mark.parametrize(
    "key, hash_in_rust",
    [
        ("coucal", 0x24215460B1D31D65),
        (42, 0xBFFC15058F956B16),
        (-1, 0x412B089853A0709E),
        (0.5, 0x8905702B6CA45816),
        (float("nan"), 0xD164C5E29F638776),
        (ipaddress.ip_address("192.0.2.1"), 0x9D5572704D081191),
        (uuid.UUID("00112233-4455-6677-8899-aabbccddeeff"), 0xFD81C9B98A39AF6A),
        ((7, "orders"), 0xE40AAADEC4551E02),
    ],
)
def test_keys_hash_as_in_rust(key, hash_in_rust):
    # A tuple hashes as the bytes of its fields' hashes, which is how a hash can be seen from here.
    assert (key,) in holding([hash_in_rust.to_bytes(8, "little")])


@pytest.mark.parametrize(
    "dtype", ["i1", "u1", ">i2", "<u2", ">u4", "i4", "i8", ">i8", "u8", "f2", "f4", ">f8", "O", "U3"]
)
def test_arrays_of_any_type_stride_and_byte_order(dtype):
    array = np.arange(-50, 50).astype(dtype)
    for view in [array, array[::3], array[::-2], array[:0], np.broadcast_to(array[:1], 2)]:
        assert holding(view).to_bytes() == holding(view.tolist()).to_bytes() == holding(list(view)).to_bytes()
        found = holding(view).contains_many(array)
        assert found.dtype == bool and found.tolist() == [key in view.tolist() for key in array.tolist()]


@pytest.mark.parametrize(
    "keys", [["a", None, "long " * 9, "d"], [1, None, -3, 4], [0.5, None, 2.5, 4.5], [b"a", None, b"c", b"d"]]
)
def test_columns_with_nulls(keys):
    array = pa.array(keys)
    columns = [
        array,
        pa.array([keys[3], *keys])[1:],
        pa.chunked_array([array[:1], array[1:]]),
        array.dictionary_encode(),
    ]
    for column in [*columns, pl.Series(keys), pd.Series(keys, dtype=pd.ArrowDtype(array.type))]:
        assert holding(keys[0:3:2]).contains_many(column).tolist() == [True, False, True, False]
        assert holding(column).to_bytes() == holding([keys[0], *keys[2:]]).to_bytes()


def test_failures_raise_and_change_nothing(tmp_path):
    seen = holding(range(500))
    for keys, error in [
        (range(500, 5000), coucal.FullError),
        (["new", [1]], TypeError),
        (bytearray(b"ab"), TypeError),
        ("new", TypeError),
        ([2**128], OverflowError),
        ([-(2**127) - 1], OverflowError),
        (np.zeros((2, 2)), ValueError),
        (pa.array([[1]]), TypeError),
    ]:
        with pytest.raises(error):
            seen.update(keys)
        assert len(seen) == 500 and all(seen.contains_many(range(500))) and "new" not in seen
    with pytest.raises(coucal.DamagedFileError, match="checksum"):
        coucal.from_bytes(seen.to_bytes()[:-1] + b"\xff")
    with pytest.raises(FileNotFoundError):
        coucal.load(tmp_path / "missing")
    with pytest.raises(ValueError, match="differ"):
        seen.merge(coucal.CuckooFilter(5))
    with pytest.raises(ValueError, match="rate"):
        coucal.CuckooFilter(5, 2)


def test_threads_share_a_filter():
    seen = coucal.GrowingFilter()

    def work(first):
        keys = np.arange(first, first + 20_000)
        seen.update(keys)
        seen.add(str(first))
        return seen.contains_many(keys).all() and all(key in seen for key in range(first, first + 1000))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(0, 400_000, 20_000)))
    assert len(seen) == 400_020


def test_files_go_both_ways_with_the_command_line(tmp_path):
    def run(*arguments, text):
        command = [os.environ["COUCAL_PROGRAM"], *arguments]
        return subprocess.run(command, cwd=tmp_path, input=text, text=True, capture_output=True, check=True).stdout

    run("build", "-o", "hosts", "--key-type", "ip", text="192.0.2.1")
    hosts = coucal.load(tmp_path / "hosts")
    assert ipaddress.ip_address("192.0.2.1") in hosts
    hosts.add(ipaddress.ip_address("2001:db8::1"))
    hosts.save(tmp_path / "hosts")
    assert run("query", "hosts", text="2001:DB8::1\n::2\n") == "2001:DB8::1\n"
    for golden in (ROOT / "crates/coucal/tests/golden").glob("v?-*.coucal"):
        if not re.search("raw-text|expiring|integers|full-counters", golden.name):
            assert all(coucal.load(golden).contains_many(f"key {n}" for n in range(500)))


def test_numpy_is_optional():
    script = (
        "import sys; sys.modules['numpy'] = None; import coucal; print(coucal.GrowingFilter().contains_many([1.5]))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[False]\n"


def test_the_manual_runs(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=tmp_path, check=True)
