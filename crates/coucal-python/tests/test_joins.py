"""Each recipe of the semi-join guide against its engine's own joins: it gives their rows, or a clear error.

A case is a type for the large side and one for the small. Types that are alike must work. By default a seeded share of
the cases runs, and with COUCAL_ALL_JOINS=1 all of them.
"""

import gc
import itertools
import os
import random
import re
import uuid
import warnings
import weakref
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import coucal
import coucal.spark
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

MASTER = "local[2]"
ZONES = ["UTC", "Asia/Tokyo"]
IS_FULL = os.environ.get("COUCAL_ALL_JOINS") == "1"
CLEAR = r"cannot be keys|a key cannot be|cannot follow|other types|at most 38 digits|the filter holds"

# Values that casts round, shift or fold into each other. A type takes those that it can.
NUMBERS = ["0", "-0.0", "1", "01", "2", "-1", "0.1", "0.5", "1.0000001", "16777216", "16777217", "nan"]
NUMBERS += ["9007199254740992", "9007199254740993", "100000000000000000000"]
TEXTS = ["abc", "ABC", "abc ", "é", "e", "", "1", "01", "2026-03-01", "true"]
TIMES = ["2026-03-01", "2026-03-01 09:00:00", "2026-02-28 15:00:00", "2026-03-01 00:00:00.000001", "1969-12-31"]


def share(cases, count):
    cases = list(cases)
    return cases if IS_FULL else random.Random(1).sample(cases, min(count, len(cases)))


def cases(families, alike, unlike):
    """Each type against itself and against others, most often those of its family."""
    types = [name for family in families for name in family]
    near = [pair for family in families for pair in itertools.permutations(family, 2)]
    far = list(itertools.permutations([family[0] for family in families], 2))
    return share(zip(types, types, strict=True), alike) + share(near + far, unlike)


def check(recipe, own, must_work):
    """Both give the numbers of the rows of a semi-join and of an anti-join."""
    try:
        expected = own()
    except (Exception, pl.exceptions.PanicException):  # noqa: BLE001, the engine has no such join
        assert not must_work
        return
    try:
        actual = recipe()
    except Exception as error:
        if must_work or not re.search(
            f"{CLEAR}|Cannot mix values|Conversion Error|supertype|failed to determine", str(error)
        ):
            raise
    else:
        assert [sorted(rows) for rows in actual] == [sorted(rows) for rows in expected]


def shapes(large, small, zone):
    """Seeded choices for a case: whether its key is nested, and whether a second column is a part of it."""
    chooser = random.Random(f"{large} {small} {zone}")
    every = [(False, ["k"]), (True, ["k"]), (False, ["k", "shop"])]
    return chooser, every


def arrow_values(arrow_type):
    if pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type):
        values = [datetime.fromisoformat(text) for text in TIMES]
    elif pa.types.is_duration(arrow_type):
        values = [timedelta(0), timedelta(microseconds=1), timedelta(seconds=-1), timedelta(days=1)]
    elif pa.types.is_time(arrow_type):
        values = [time(0), time(9), time(0, 0, 0, 1)]
    elif pa.types.is_list(arrow_type):
        values = [[], [1], [1, None]]
    elif pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type):
        values = NUMBERS
    else:
        values = TEXTS + ["0", "false"]
    arrays = [pa.nulls(2, arrow_type)]
    for value in values:
        try:
            arrays.append(pa.array([value]).cast(arrow_type))
        except pa.ArrowException:
            continue
    return pa.concat_arrays(arrays)


ARROW_NUMBERS = [pa.int64(), pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
ARROW_NUMBERS += [pa.float32(), pa.float64(), pa.decimal128(38, 0), pa.decimal128(20, 7), pa.bool_()]
ARROW_TIMES = [
    pa.date32(),
    *(pa.timestamp(unit) for unit in ["ms", "us", "ns"]),
    *(pa.timestamp("us", z) for z in ZONES),
]
ARROW = [
    ARROW_NUMBERS,
    [pa.string(), pa.binary()],
    ARROW_TIMES,
    [pa.duration("us"), pa.duration("ms"), pa.duration("ns")],
    [pa.time64("ns")],
    [pa.list_(pa.int64())],
    [pa.null()],
]

POLARS_OWN = {
    "Int128": (pa.int64(), pl.Int128),
    "UInt128": (pa.uint64(), pl.UInt128),
    "Float16": (pa.int8(), pl.Float16),
}
POLARS_OWN |= {"Categorical": (pa.string(), pl.Categorical), "Enum": (pa.string(), pl.Enum(TEXTS + ["0", "false"]))}
POLARS = [[*ARROW[0], "Int128", "UInt128", "Float16"], [*ARROW[1], "Categorical", "Enum"], *ARROW[2:]]


@pytest.mark.parametrize("large, small", cases(POLARS, 100, 150), ids=str)
def test_polars(recipes, large, small):
    chooser, every = shapes(large, small, None)

    def frame(name, rows, is_nested):
        source, dtype = POLARS_OWN.get(name, (name, None))
        values = pl.Series(arrow_values(source))
        values = values.cast(dtype or values.dtype).gather(chooser.choices(range(len(values)), k=rows))
        made = pl.DataFrame({"k": values, "shop": chooser.choices(["a", None], k=rows)}).with_row_index("n")
        if is_nested:
            inner = pl.when(pl.col("n") % 5 > 0).then(pl.struct("k"))
            made = made.with_columns(k=pl.when(pl.col("n") % 7 > 0).then(pl.struct(inner.alias("k"), "shop")))
        return made[3:]

    for is_nested, on in every:
        left, right = frame(large, 120, is_nested), frame(small, 16, is_nested)
        check(
            lambda: [rows["n"] for rows in recipes["polars_joins"](left, right, on)],  # noqa: B023, it is called at once
            lambda: [left.join(right, on, how)["n"] for how in ["semi", "anti"]],  # noqa: B023
            large == small and large not in (pa.list_(pa.int64()), pa.null()),
        )


STORAGES = ["numpy", "arrow", "nullable", "object", "category"]
PANDAS = [[(name, storage) for name in family for storage in STORAGES] for family in ARROW]
PANDAS_OWN = {
    "period": pd.Series(pd.PeriodIndex(["2026-03", "2026-04", None], freq="M")),
    "interval": pd.Series(pd.IntervalIndex.from_tuples([(0, 1), (1, 2), None])),
    "complex": pd.Series([1j, 1, np.nan]),
    "sparse": pd.Series([1, 0, np.nan], dtype="Sparse[float]"),
    "UUID": pd.Series([uuid.UUID(int=1), uuid.UUID(int=2), None]),
    "tuple": pd.Series([(1, "a"), (1, None), (2, (None, 1)), None]),
}
PANDAS += [[(name, "own")] for name in PANDAS_OWN]


@pytest.mark.parametrize("large, small", cases(PANDAS, 200, 300), ids=str)
def test_pandas(recipes, large, small):
    chooser, _ = shapes(large, small, None)

    def column(name, storage):
        if storage == "own":
            return PANDAS_OWN[name]
        values = arrow_values(name)
        if storage == "arrow":
            return values.to_pandas(types_mapper=pd.ArrowDtype)
        if storage == "object" or pa.types.is_list(name):
            return pd.Series(values.to_pylist(), dtype=object)
        # Without nulls, integers stay integers.
        plain = (values.drop_null() if pa.types.is_integer(name) else values).to_pandas()
        if storage == "nullable":
            return plain.convert_dtypes(convert_integer=pa.types.is_integer(name)).reindex(range(len(plain) + 1))
        return plain.astype("category") if storage == "category" else plain

    def frame(case, rows):
        values = column(*case)
        values = values.take(chooser.choices(range(len(values)), k=rows)).reset_index(drop=True)
        return pd.DataFrame({"k": values, "shop": chooser.choices(["a", None], k=rows), "n": range(rows)})[3:]

    def own(left, right, on):
        matched = set(left.merge(right[on], on=on)["n"])
        return matched, set(left["n"]) - matched

    left, right = frame(large, 120), frame(small, 16)
    for on in [["k"], ["k", "shop"]]:
        with warnings.catch_warnings(action="ignore"):
            check(
                lambda: [rows["n"] for rows in recipes["pandas_joins"](left, right, on)],  # noqa: B023
                lambda: own(left, right, on),  # noqa: B023
                large == small and str(large[0]) not in ("list<item: int64>", "null", "period", "interval", "complex"),
            )


def sql_values(name):
    """Text for a type to be cast from."""
    if re.match("date|timestamp", name):
        return TIMES
    if name.startswith("time"):
        return ["00:00:00", "09:00:00", "09:00:00+09", "00:00:00.000001"]
    if name.startswith("interval"):
        return ["1 month", "30 days", "1 day", "24 hours", "1", "1 00:00:00", "1-0"]
    if name == "uuid":
        return [str(uuid.UUID(int=number)) for number in range(3)]
    return TEXTS if re.match("varchar|string|char|blob|binary|enum|json|variant", name) else NUMBERS + ["true"]


def sql_table(name, rows, is_nested, chooser, value_of):
    texts = [f"'{text}'" for text in sql_values(name)] + ["cast(null as string)"]
    shops = ["'a'", "cast(null as string)"]
    values = ", ".join(f"({n}, {chooser.choice(texts)}, {chooser.choice(shops)})" for n in range(rows))
    return f"select n, {value_of(name, is_nested)} as k, shop from (values {values}) as t(n, v, shop) where n > 2"


INTEGERS = ["bigint", "tinyint", "smallint", "integer"]
FRACTIONS = ["float", "double", "decimal(38, 0)", "decimal(20, 7)", "decimal(38, 30)", "decimal(4, 1)", "boolean"]
DUCKDB = [
    [*INTEGERS, *(f"u{name}" for name in INTEGERS), "hugeint", "uhugeint", "bignum", *FRACTIONS],
    ["varchar", "varchar collate nocase", "varchar collate noaccent", "blob", "json", "enum('abc', 'ABC', '1')"],
    ["date", "timestamp", "timestamptz", "timestamp_s", "timestamp_ms", "timestamp_ns"],
    ["time", "timetz", "time_ns"],
    *([name] for name in ["interval", "uuid", "bit", "variant"]),
    ["[int]", "[double]", "[varchar collate nocase]"],
    ["map {1: int}"],
    ["union_value(a := int)"],
    ["array_value(int)"],
]


def duckdb_value(name, is_nested):
    def cast(found):
        plain, _, collation = found[0].partition(" collate ")
        return f"try_cast(v as {plain})" + (f" collate {collation}" if collation else "")

    value = re.sub(r"\b(int|double|varchar collate nocase)\b" if re.search(r"[]}]|_value", name) else ".+", cast, name)
    return f"if(n % 7 > 0, {{a: if(n % 5 > 0, {{b: {value}}}, null), shop: shop}}, null)" if is_nested else value


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("large, small", [*itertools.permutations(DUCKDB[1][:3], 2), *cases(DUCKDB, 12, 20)], ids=str)
def test_duckdb(recipes, large, small, zone):
    chooser, every = shapes(large, small, zone)
    for is_nested, on in every:
        db = duckdb.connect(config={"threads": 1})
        db.execute(f"set timezone = '{zone}'; set arrow_lossless_conversion = {chooser.random() < 0.5}")
        for table, name, rows in [("large", large, 80), ("small", small, 16)]:
            db.execute(f"create table {table} as {sql_table(name, rows, is_nested, chooser, duckdb_value)}")
        join = f"select n from large {{}} join small using ({', '.join(on)})"
        check(
            lambda: [rows.select("n").fetchall() for rows in recipes["duckdb_joins"](db, "large", "small", on)],  # noqa: B023
            lambda: [db.sql(join.format(how)).fetchall() for how in ["semi", "anti"]],  # noqa: B023
            large == small,
        )


SPARK = [
    [*INTEGERS, *FRACTIONS],
    [
        "string",
        "string collate UTF8_LCASE",
        "string collate UTF8_BINARY_RTRIM",
        "char(5)",
        "char(12)",
        "varchar(12)",
        "binary",
    ],
    ["date", "timestamp", "timestamp_ntz"],
    ["interval day", "interval day to second"],
    *([name] for name in ["interval year to month", "array", "map", "variant", "void"]),
]
NO_FILTER = ("string collate", "char", "interval year", "array", "map", "variant")
REPORTED = [
    ("string", "string collate UTF8_LCASE"),
    ("char(12)", "char(5)"),
    ("timestamp", "date"),
    ("bigint", "double"),
]


def spark_value(name, is_nested):
    others = {"array": "array(try_cast(v as int))", "map": "map(1, v)", "void": "null", "char(5)": "left(v, 5)"}
    value = "v" if "char(1" in name else others.get(name, f"try_cast(v as {name})")
    nested = f"named_struct('a', if(n % 5 > 0, named_struct('b', {value}), null), 'shop', shop)"
    return f"if(n % 7 > 0, {nested}, null)" if is_nested else value


@pytest.mark.parametrize("large, small", REPORTED + cases(SPARK, 2, 2), ids=str)
def test_spark(recipes, spark, large, small):
    chooser, every = shapes(large, small, None)
    is_nested, on = every[0] if (large, small) in REPORTED else chooser.choice(every)
    spark.conf.set("spark.sql.session.timeZone", ZONES[1] if (large, small) in REPORTED else chooser.choice(ZONES))

    def frame(name, rows):
        query = sql_table(name, rows, is_nested, chooser, spark_value)
        if "char" not in name:
            return spark.sql(query)
        # Only a table has such a column.
        table, declared = f"t{uuid.uuid4().hex}", f"struct<a: struct<b: {name}>, shop: string>" if is_nested else name
        spark.sql(f"create table {table} (n int, k {declared}, shop string) using parquet")
        spark.sql(f"insert into {table} {query}")
        return spark.table(table)

    def numbers(frames):
        return [rows.select("n").collect() for rows in frames]

    left, right = frame(large, 80), frame(small, 16)
    for recipe, refused in [("spark_joins", ("map", "variant")), ("spark_joins_with_one_filter", NO_FILTER)]:
        check(
            lambda: numbers(recipes[recipe](left, right, on)),  # noqa: B023
            lambda: numbers(left.join(right, on, how) for how in ["semi", "anti"]),
            large == small and not large.startswith(refused),
        )


def test_a_spark_plan_has_one_lookup_and_its_broadcast_goes_with_the_filter(spark):
    large, small = spark.range(100), spark.range(0, 100, 7).selectExpr("int(id) as id")
    keys = coucal.spark.build(small, "id", capacity=100)
    own = large.where(coucal.spark.might_contain(keys, "id")).join(small, "id", "semi")
    for joined in [own, coucal.spark.semi_join(large, small, "id"), coucal.spark.anti_join(large, small, "id")]:
        assert joined._jdf.queryExecution().sparkPlan().toString().count("ArrowEvalPython") == 1
    broadcast = weakref.ref(coucal.spark._broadcasts[keys][1])
    coucal.spark.might_contain(keys, "id")
    assert keys.capacity == 100 and broadcast() is coucal.spark._broadcasts[keys][1]
    del keys
    gc.collect()
    assert own.count() == 15 and not coucal.spark._broadcasts


def test_a_spark_frame_is_a_column_of_keys_in_any_zone(spark):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    frame = spark.sql("select timestamp'2026-03-01 09:00:00' as t, date'2026-03-01' as d, 1.50 as n")
    keys = coucal.CuckooFilter.from_keys(frame)
    assert (date(2026, 3, 1), date(2026, 3, 1), Decimal("1.5")) in keys and keys.contains_many(frame).all()
    assert coucal.spark.build(frame, frame.columns).contains_many(frame.toArrow()).all()
    with pytest.raises(TypeError, match="UTF8_LCASE"):
        coucal.CuckooFilter.from_keys(spark.sql("select 'a' collate UTF8_LCASE"))
