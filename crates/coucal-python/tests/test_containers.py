"""Every type of key in every container, and batches that fail, are interrupted or are large."""

import signal
import subprocess
import sys
import uuid
from datetime import date, datetime, timedelta, timezone
from datetime import time as time_of_day
from decimal import Decimal

import coucal
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

NOON = datetime(2026, 1, 2, 12)
# Three values each, with the NumPy types and the further Arrow types that can hold them.
VALUES = {
    "integers": ([3, -7, 2**62 + 1], ["i8"], [pa.decimal128(25, 2), pa.decimal256(50, 0)]),
    "small integers": ([3, 7, 100], ["i1", ">u2", "f2", "f4"], [pa.uint8(), pa.uint64(), pa.float32()]),
    "floats": ([0.5, -2.25, 4.0], ["f2", ">f8"], [pa.float16(), pa.float32()]),
    "text": (["a", "é" * 20, ""], ["U", np.dtypes.StringDType()], [pa.large_string(), pa.string_view()]),
    "bytes": ([b"a\0", b"\xff\1", b"\0\0"], ["V2"], [pa.binary(2), pa.large_binary(), pa.binary_view()]),
    "dates": ([date(2026, 1, 2), date(1950, 3, 4), date(9999, 12, 31)], ["M8[D]", "M8[s]"], [pa.date64()]),
    "times": ([NOON + timedelta(seconds=n) for n in range(3)], ["M8[s]", "M8[ns]"], [pa.timestamp("ms", "UTC")]),
    "zoned times": ([NOON.replace(hour=n, tzinfo=timezone(timedelta(hours=2))) for n in range(3)], [], []),
    "durations": ([timedelta(days=1), timedelta(0), timedelta(minutes=-5)], ["m8[m]"], [pa.duration("ns")]),
    "times of day": ([time_of_day(1), time_of_day(2, 3), time_of_day(0)], [], [pa.time32("s")]),
    "decimals": ([Decimal("0.10"), Decimal("7.0"), Decimal("12345678901234567890.5")], [], [pa.decimal128(38, 9)]),
    "UUIDs": ([uuid.UUID(int=n) for n in (1, 2**127, 256)], [], []),
    "tuples": ([(1, "a"), (2, "a"), (1, "b")], [[("n", "i4"), ("s", "U1")]], []),
}


def holding(keys, **settings):
    return coucal.CuckooFilter.from_keys(keys, 1e-8, capacity=100, **settings)


def containers(name):
    """Each holds the first value, a missing one, and the other two."""
    values, numpy_types, arrow_types = VALUES[name]
    keys = [values[0], None, *values[1:]]
    objects = np.fromiter(keys, object)
    yield from [keys, tuple(keys), objects, pd.Series(objects), pl.Series(keys, dtype=pl.Object)]
    for dtype in numpy_types:
        array = np.array([values[0], *values], dtype)
        if name != "tuples":
            yield np.ma.masked_array(array, [False, True, False, False])
        if name not in ("tuples", "bytes"):
            yield list(np.ma.masked_array(array, [False, True, False, False]))
        assert holding(array[::-1]).digest() == holding(values).digest(), dtype
    if name == "tuples":
        columns = {"n": [1, None, 2, 1], "s": ["a", "a", "a", "b"]}
        table = pa.table(columns)
        yield from [table, table.to_batches()[0], pl.DataFrame(columns)]
        yield from [
            structs := pa.array([{"n": 1, "s": "a"}, None, {"n": 2, "s": "a"}, {"n": 1, "s": "b"}]),
            pl.Series(structs),
        ]
        yield from [pd.DataFrame(columns), pd.MultiIndex.from_frame(pd.DataFrame(columns)), duckdb.from_arrow(table)]
        yield [(1, "a"), (None, "a"), (2, "a"), (1, "b")]
        return
    array = pa.array(keys)
    yield from [array, pa.array([values[1], *keys])[1:], pa.chunked_array([array[:1], array[:0], array[1:]])]
    yield from [
        pa.table({"key": array}),
        pa.StructArray.from_arrays(
            [array.fill_null(array[0]) if name == "text" else array], ["key"], mask=array.is_null()
        ),
    ]
    yield from [pd.Series(array, dtype=pd.ArrowDtype(array.type)), pd.array(keys), pd.Categorical(objects)]
    yield from [array.cast(arrow_type) for arrow_type in arrow_types]
    if name != "UUIDs":
        yield from [array.dictionary_encode(), pl.Series(keys), pl.DataFrame({"key": keys})]
    if name != "integers":
        yield from [pd.Series(keys), pd.Index(keys), pd.Index(keys).values, pd.DataFrame({"key": keys})]


@pytest.mark.parametrize("name", VALUES)
def test_a_value_is_the_same_key_in_every_container_and_a_missing_one_is_none(name):
    values, expected = VALUES[name][0], coucal.CuckooFilter(100, 1e-8)
    for value in values:
        expected.add(value)
    assert holding(value for value in values).digest() == expected.digest()
    for keys in containers(name):
        assert holding(keys).digest() == expected.digest(), keys
        assert list(holding(values[:2]).contains_many(keys)) == [True, False, True, False], keys
        changed = holding(values[1:2])
        assert list(changed.add_unique_many(keys)) == [True, False, False, True], keys
        changed.update(keys)
        changed.remove_many(keys)
        assert changed.digest() == expected.digest(), keys


def test_dates_and_decimals_are_the_keys_that_the_manual_says():
    wide = (253402214400 * 10**9).to_bytes(16, "little")
    keys = [date(1970, 1, 2), Decimal("0.10"), Decimal("7E+2"), date(9999, 12, 31), pd.Timestamp(5, tz="Asia/Tokyo")]
    assert holding(keys).digest() == holding([86400 * 10**9, 0.1, 700, wide, 5]).digest()


def test_an_integer_past_64_bits_is_the_same_key_by_every_route():
    keys = [5, -5, 2**64 - 2, 2**64, -(2**63) - 1, 10**37]
    expected = holding([*keys[:3], *(key.to_bytes(16, "little", signed=True) for key in keys[3:])]).digest()
    decimals = [Decimal(key) for key in keys]
    huge = duckdb.sql(f"select unnest({[str(key) for key in keys]})::hugeint")
    for column in [keys, decimals, pa.array(decimals), pd.Series(keys), pl.Series(keys, dtype=pl.Int128), huge]:
        assert holding(column).digest() == expected, column
    assert b"\xff" * 16 in holding(pl.Series([2**128 - 1], dtype=pl.UInt128))


def test_text_is_parsed_by_every_route():
    for keys in [["042", None, "7"], pa.array(["042", None, "7"]).dictionary_encode(), np.array([42, np.nan, 7])]:
        ids = holding(keys, key_type="u64")
        assert list(ids.contains_many(keys)) == [True, False, True] and 42 in ids and "x" not in ids
        ids.remove_many(keys)
        assert len(ids) == 0
    with pytest.raises(ValueError, match="whole number"):
        holding(pl.Series(["1", "x"]), key_type="u64")


def test_odd_columns_give_answers_or_name_the_cause():
    seen = holding([5, b"a"])
    for keys in [pl.Series([]), pl.Series([None]), pl.DataFrame({"a": [5], "b": [None]}), pa.nulls(2), pd.Series([])]:
        assert list(seen.contains_many(keys)) == [False] * len(keys) and len(holding(keys)) == 0
    unaligned = pa.py_buffer(b"\0" + (5).to_bytes(8, sys.byteorder))[1:]
    assert seen.contains_many(pa.Array.from_buffers(pa.int64(), 1, [None, unaligned])).tolist() == [True]
    assert seen.contains_many(np.array([b"a", b"bc"])).tolist() == [True, False]
    with pytest.raises(ValueError, match="V2"):
        seen.update(np.array([b"\xff\0", b"\xfe\1"]))
    with pytest.raises(TypeError, match="collect"):
        seen.update(pl.LazyFrame({"a": [5]}))
    seen.add(None)
    assert None not in seen and pd.NA not in seen and len(seen) == 2


def test_a_whole_number_past_64_bits_is_found_as_a_float_and_as_an_integer():
    for number in [10**20, -(2**70), 2**127]:
        for held, asked in [(number, float(number)), (float(number), number)]:
            assert asked in holding([held]) and holding([held]).contains_many([asked]) == [True]
        assert holding([number]).contains_many(np.array([number, 1e30], float)).tolist() == [True, False]
    assert 2 in holding(pa.array([Decimal(2)], pa.decimal256(76, 38))) and Decimal("2." + "0" * 60) in holding([2])


def test_keys_that_could_never_match_are_refused_with_advice(tmp_path):
    (tmp_path / "list").write_text("a\n")
    db = duckdb.connect(config={"arrow_lossless_conversion": True})
    with (tmp_path / "list").open() as lines:
        for keys, advice in [
            (lines, "splitlines"),
            ([(3,), (4,)], r"row\[0\]"),
            (db.sql("select 1::hugeint"), "hugeint"),
        ]:
            for call in [holding, holding([3]).update, holding([3]).contains_many]:
                with pytest.raises(TypeError, match=advice):
                    call(keys)
    folding = holding([], ignore_case=True)
    for call in [folding.update, folding.add_unique_many, lambda keys: holding(keys, ignore_case=True)]:
        with pytest.raises(ValueError, match="several fields"):
            call(pl.DataFrame({"a": ["A"], "b": ["B"]}))
    with pytest.raises(ValueError, match="several fields"):
        folding.add(("A", 1))
    for held, asked in [(["1"], np.arange(3)), (["1"], pa.array([0.5])), ([1], pd.Series(["1"]))]:
        with pytest.raises(TypeError, match="the filter holds"):
            holding(held).contains_many(asked)
    with pytest.raises(ValueError, match="one dimension"):
        holding(np.zeros(3, [("a", "i8", 2), ("b", "i8")]))
    assert 1 not in holding(["1"]) and len(folding) == 0


def run(script):
    done = subprocess.run(
        [sys.executable, "-c", f"import coucal, sys\n{script}"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_pandas_needs_no_pyarrow():
    script = """
sys.modules["pyarrow"] = None
import pandas as pd
columns = [pd.Series(["a", None]), pd.Series([2**62 + 1, None], dtype="Int64"), pd.DataFrame({"a": [1, None], "b": "x"})]
print([(len(f := coucal.CuckooFilter.from_keys(c)), key in f) for c, key in zip(columns, ["a", 2**62 + 1, (1, "x")])])
"""
    assert run(script) == "[(1, True), (1, True), (1, True)]\n"


@pytest.mark.parametrize("kind", [coucal.CuckooFilter, coucal.BloomFilter])
def test_a_long_batch_that_fails_changes_nothing(kind):
    seen = kind.from_keys(range(1000), capacity=100_000)
    before = seen.contains_many(np.arange(200_000))
    for add in [seen.update, seen.add_unique_many]:
        with pytest.raises(coucal.FullError):
            add(np.arange(150_000))
    for keys in [[1, 2, -1], [1, 2, 1]]:
        with pytest.raises(TypeError if kind is coucal.BloomFilter else KeyError):
            seen.remove_many(keys)
    assert len(seen) == 1000 and (seen.contains_many(np.arange(200_000)) == before).all()


def test_many_rows_on_many_threads_are_one_filter():
    keys = pl.Series(np.arange(1_500_000) % 1000).cast(pl.String)
    seen = coucal.CuckooFilter.from_keys(keys, 1e-8)
    assert seen.to_bytes() == coucal.CuckooFilter.from_keys([str(n) for n in range(1000)], 1e-8).to_bytes()
    assert (holding(["7"]).contains_many(keys) == (keys == "7").to_numpy()).all()


def test_ctrl_c_leaves_a_first_part_of_the_keys():
    seen, keys = coucal.GrowingFilter(), np.arange(20_000_000)

    def interrupt(*_):
        if len(seen) != 0:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    with pytest.raises(KeyboardInterrupt):
        seen.update(keys)
    assert 0 < len(seen) < len(keys) and seen.contains_many(keys[: len(seen)]).all()


def test_a_child_of_a_fork_works_or_raises():
    script = """
import os, signal, threading, time
seen, keys = coucal.GrowingFilter(), list(range(100_000))
threading.Thread(target=lambda: [seen.update(keys) for _ in iter(int, 1)], daemon=True).start()
for _ in range(10):
    time.sleep(0.05)
    if os.fork() == 0:
        signal.alarm(60)
        try:
            seen.add(-1)
            os._exit(-1 not in seen)
        except RuntimeError:
            os._exit(0)
    print(os.wait()[1], end="", flush=True)
os._exit(0)
"""
    assert run(script) == "0" * 10


def test_too_little_memory_raises_and_few_distinct_keys_need_little():
    script = """
import os, pickle, resource, numpy as np
# Each thread would reserve addresses, which the limit counts.
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
big, rows = coucal.CuckooFilter(200_000_000), np.broadcast_to(np.int64(7), 24_000_000)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 170_000_000,) * 2)
for call in [big.copy, big.to_bytes, lambda: pickle.dumps(big), lambda: big.merge(big), lambda: big.update(rows)]:
    try:
        call()
    except MemoryError:
        print("refused")
print(len(coucal.CuckooFilter.from_keys(rows)))
"""
    assert run(script).split() == ["refused"] * 5 + ["1"]


def test_sizes_and_file_errors_are_the_real_ones(tmp_path):
    seen, missing = coucal.CuckooFilter(100_000), tmp_path / "no" / "such"
    assert 0 < sys.getsizeof(seen) - seen.size_in_bytes < 2000
    for call in [coucal.load, seen.save]:
        with pytest.raises(FileNotFoundError) as caught:
            call(missing)
        assert (caught.value.errno, caught.value.filename) == (2, str(missing))


def test_a_patch_applies_once():
    old, new = holding(range(50)), holding(range(10, 70))
    patch = old.diff(new)
    old.apply(patch)
    assert old.digest() == new.digest() and 69 in old and 0 not in old
    with pytest.raises(coucal.PatchError, match="already"):
        old.apply(patch)
