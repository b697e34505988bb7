"""Filters for PySpark, whose keys never come to the driver. docs/guides/semi-join.md shows them at work."""

import contextlib
import hashlib
import json
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as sql
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_type

import coucal

from . import _spark_types

#: Hashes are shuffled in this many bundles, and so to at most this many partitions.
_BUNDLES = 1024
#: A task sends its hashes on when it has this many, and a partition is meant to get about as many.
_TASK_HASHES = 2_000_000
#: Hashes come to the driver in this many pieces for each partition.
_PIECES = 16
_MAX_BYTES = 2 << 30
#: A filter's note starts with this if it describes the types that the filter was built from.
_TYPES = b"spark types "
_ADVICE = "Use coucal.spark.semi_join or anti_join, or make both sides one plain type, as with cast, lower or rtrim"

_Columns = str | Column | Sequence[str | Column]
#: For each filter: the application and a digest of the bytes that were last sent, that broadcast, and what frees it.
_broadcasts: weakref.WeakKeyDictionary[coucal.Filter, tuple[tuple[str, bytes], Any, Any]] = weakref.WeakKeyDictionary()


def _listed(columns: _Columns) -> list[str | Column]:
    listed = [columns] if isinstance(columns, str | Column) else list(columns)
    if not listed:
        raise ValueError("name at least one column")
    return listed


def key_columns(frame: DataFrame, columns: _Columns) -> DataFrame:
    """Some columns of a frame, if a filter can follow Spark's equality for them."""
    keys = frame.select(*_listed(columns))
    for field in keys.schema:
        if _spark_types.is_padded(field) or not _spark_types.is_followed(field.dataType):
            name = "char(n)" if _spark_types.is_padded(field) else field.dataType.simpleString()
            raise TypeError(f"a filter cannot follow how Spark compares {field.name}, of type {name}. {_ADVICE}")
    return keys.toDF(*(f"field{at}" for at in range(len(keys.columns))))


def _importer() -> Callable[[], Any]:
    """What runs on an executor is made of inner functions, which are sent whole and so load without the package."""

    def package() -> Any:
        try:
            return __import__("coucal")
        except ImportError as error:
            raise ImportError(
                "coucal is not installed on this executor. Install its wheel on every node, or pack an environment "
                "that has it and ship that with spark.archives and PYSPARK_PYTHON. --py-files cannot load it, since "
                "it is compiled"
            ) from error

    return package


def build(
    frame: DataFrame,
    columns: _Columns,
    false_positive_rate: float = 0.001,
    *,
    capacity: int | None = None,
    max_bytes: int = _MAX_BYTES,
    **settings: Any,
) -> coucal.CuckooFilter:
    """The filter that `CuckooFilter.from_keys` would make of these columns, with the same keywords.

    The driver and each Python worker hold the whole filter, so one over `max_bytes` is refused before it is filled.
    """
    # This also refuses wrong settings before any job runs.
    empty = coucal.CuckooFilter(0, false_positive_rate, **settings).to_bytes()
    package, bundles, task_hashes, pieces = _importer(), _BUNDLES, _TASK_HASHES, _PIECES

    def hash_keys(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        module = package()
        hashes = module.coucal.Hashes(module.from_bytes(empty))

        def bundled() -> pa.RecordBatch:
            rows = [(at, data, hashes.forms) for at, data in enumerate(hashes.take(bundles)) if data]
            types = {"bundle": pa.int32(), "hashes": pa.binary(), "forms": pa.int32()}
            return pa.record_batch(
                {name: pa.array([row[at] for row in rows], types[name]) for at, name in enumerate(types)}
            )

        for batch in batches:
            hashes.update(batch)
            if len(hashes) >= task_hashes:
                yield bundled()
        yield bundled()

    def drop_repeats(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        module = package()
        hashes = module.coucal.Hashes(module.from_bytes(empty))
        for batch in batches:
            for data in batch["hashes"].to_pylist():
                hashes.add_packed(data)
        for data in hashes.take(pieces):
            yield pa.record_batch({"hashes": pa.array([data], pa.binary())})

    keys = key_columns(frame, columns)
    hashed = keys.mapInArrow(hash_keys, "bundle int, hashes binary, forms int").persist(StorageLevel.DISK_ONLY)
    total_bytes, distinct = sql.sum(sql.length("hashes")), None
    try:
        sent, forms = hashed.agg(total_bytes, sql.bit_or("forms")).collect()[0]
        partitions = min((sent or 0) // 8 // _TASK_HASHES + 1, _BUNDLES)
        distinct = hashed.repartitionByRange(partitions, "bundle").mapInArrow(drop_repeats, "hashes binary")
        count = (distinct.persist(StorageLevel.DISK_ONLY).agg(total_bytes).collect()[0][0] or 0) // 8
        if capacity is not None and count > capacity:
            raise ValueError(f"there are {count:,} distinct keys, more than the capacity of {capacity:,}")
        built = coucal.CuckooFilter(count if capacity is None else capacity, false_positive_rate, **settings)
        if built.size_in_bytes > max_bytes:
            raise ValueError(
                f"{count:,} distinct keys need a filter of {built.size_in_bytes:,} bytes, more than max_bytes "
                f"({max_bytes:,}). Raise that if the driver and every worker have the memory, or raise the rate"
            )
        for (data,) in distinct.toLocalIterator():
            built._add_packed(bytes(data), forms or 0)
    finally:
        for cached in filter(None, [distinct, hashed]):
            cached.unpersist()
    if len(built) != count:
        raise RuntimeError("the frame gave other keys when Spark computed it again; checkpoint it first")
    described = [_spark_types.describe(to_arrow_type(field.dataType, timezone="UTC")) for field in keys.schema]
    built._set_note(_TYPES + json.dumps(described).encode())
    return built


def _release(shared: Any) -> None:
    """Drops the executors' copies. A plan that outlives its filter has them sent again, and Spark frees the rest."""

    def unpersist() -> None:
        # The session may have stopped.
        with contextlib.suppress(Exception):
            shared.unpersist()

    # The garbage collector may have interrupted a call to the JVM on this thread.
    threading.Thread(target=unpersist, daemon=True).start()


def _broadcast(keys: coucal.Filter, data: bytes) -> Any:
    context = SparkSession.active().sparkContext
    name = (context.applicationId, hashlib.sha256(data).digest())
    if keys not in _broadcasts or _broadcasts[keys][0] != name:
        if keys in _broadcasts:
            _broadcasts[keys][2]()
        shared = context.broadcast([data])
        release = weakref.finalize(keys, _release, shared)
        release.atexit = False
        _broadcasts[keys] = (name, shared, release)
    return _broadcasts[keys][1]


def might_contain(keys: coucal.Filter, columns: _Columns) -> Column:
    """A column that is true where the key may be in the filter as it is now, and false where it is not or is null.

    A query fails if Spark would compare these columns with those that `build` read in a way that hashes cannot follow.
    """
    data, package, advice = keys.to_bytes(), _importer(), _ADVICE
    shared, note = _broadcast(keys, data), data[len(data) - int.from_bytes(data[14:16], "little") :]
    is_checked = note.startswith(_TYPES) and keys.key_type.startswith("text")
    built_from = json.loads(note.removeprefix(_TYPES)) if is_checked else None
    is_utc = SparkSession.active().conf.get("spark.sql.session.timeZone") in ("UTC", "Etc/UTC", "GMT", "Z", "+00:00")

    def look_up(*fields: pa.Array) -> pa.Array:
        # A worker keeps a broadcast's value from task to task, so the open filter takes the place of its bytes.
        holder, module = shared.value, package()
        if isinstance(holder[0], bytes):
            holder[0] = module.from_bytes(holder[0])
        rules = __import__("coucal._spark_types")._spark_types
        asked = [rules.describe(field.type) for field in fields]
        if built_from and not rules.agree(built_from, asked, is_utc):
            raise TypeError(f"the filter was built from other types than {[str(f.type) for f in fields]}. {advice}")
        table = pa.table(list(fields), [f"field{at}" for at in range(len(fields))])
        return pa.array(holder[0].contains_many(table), pa.bool_())

    listed = [sql.col(column) if isinstance(column, str) else column for column in _listed(columns)]
    # Arrow does not carry collations. Spark works this test out once, when it plans the query.
    is_collated = sql.concat(*map(sql.typeof, listed)).rlike(" collate (?!UTF8_BINARY\\b)")
    refusal = sql.raise_error(f"a filter cannot follow a collation. {_ADVICE}")
    # PySpark warns if it is told the kind of function, though its type stubs ask for that.
    make_function: Any = arrow_udf
    # Spark would copy a deterministic condition to the other side of a join.
    found: Column = make_function(look_up, "boolean").asNondeterministic()(*listed)
    return sql.when(is_collated, refusal).otherwise(found)


def _column(name: str) -> Column:
    return sql.col("`" + name.replace("`", "``") + "`")


def _keys_of_join(large: DataFrame, small: DataFrame, names: list[str]) -> list[Column]:
    """The columns that a filter can follow, each as Spark casts it to compare it. They serve for both frames."""
    keys = []
    for column in map(_column, names):
        sides = large.select(column), small.select(column)
        joined: Any = sides[0].toDF("large").join(sides[1].toDF("small"), sql.col("large") == sql.col("small"))
        compared = joined._jdf.queryExecution().analyzed().condition().get().left().dataType().json()
        common = types.StructField.fromJson({"name": "key", "type": json.loads(compared)}).dataType
        is_padded = any(_spark_types.is_padded(side.schema[0]) for side in sides)
        if _spark_types.is_followed(common) and not (is_padded and isinstance(common, types.StructType)):
            # Without its padding a key matches more, and the join itself then decides.
            is_trimmed = is_padded and isinstance(common, types.StringType)
            keys.append(sql.rtrim(column) if is_trimmed else column.cast(common))
    return keys


def _candidates(large: DataFrame, small: DataFrame, names: list[str], rate: float) -> DataFrame | None:
    """The rows of `large` that may have a match, unless a filter can follow none of the columns."""
    keys = _keys_of_join(large, small, names)
    return large.where(might_contain(build(small, keys, rate), keys)) if keys else None


def _names(on: str | Sequence[str]) -> list[str]:
    names = [on] if isinstance(on, str | Column) else list(on)
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError("`on` must name one or more columns that both frames have")
    return names


def semi_join(
    large: DataFrame, small: DataFrame, on: str | Sequence[str], false_positive_rate: float = 0.001
) -> DataFrame:
    """The rows of `large.join(small, on, "semi")`. A filter of `small`, built now, spares most others the shuffle."""
    candidates = _candidates(large, small, _names(on), false_positive_rate)
    return (large if candidates is None else candidates).join(small, _names(on), "semi")


def anti_join(
    large: DataFrame, small: DataFrame, on: str | Sequence[str], false_positive_rate: float = 0.001
) -> DataFrame:
    """The rows of `large.join(small, on, "anti")`. It first narrows `small` to the keys that `large` has."""
    names = _names(on)
    candidates, columns = _candidates(large, small, names, false_positive_rate), [*map(_column, names)]
    matched = small if candidates is None else small.select(columns).join(candidates.select(columns), names, "semi")
    return large.join(matched, names, "anti")
