"""Filters for PySpark, whose keys never come to the driver. docs/guides/semi-join.md shows them at work."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.functions import arrow_udf

import coucal

#: Hashes are shuffled in this many bundles, and so to at most this many partitions.
_BUNDLES = 1024
#: A task sends its hashes on when it has this many, and a partition is meant to get about as many.
_TASK_HASHES = 2_000_000
#: Hashes come to the driver in this many pieces for each partition.
_PIECES = 16
_MAX_BYTES = 2 << 30

_Columns = str | Column | Sequence[str | Column]
_broadcasts: dict[tuple[str, bytes], Any] = {}


def _listed(columns: _Columns) -> list[str | Column]:
    listed = [columns] if isinstance(columns, str | Column) else list(columns)
    if not listed:
        raise ValueError("name at least one column")
    return listed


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

    keys = frame.select(*_listed(columns))
    keys = keys.toDF(*(f"field{at}" for at in range(len(keys.columns))))
    hashed = keys.mapInArrow(hash_keys, "bundle int, hashes binary, forms int").persist(StorageLevel.DISK_ONLY)
    total_bytes, distinct = sql.sum(sql.length("hashes")), None
    try:
        sent, forms = hashed.agg(total_bytes, sql.bit_or("forms")).collect()[0]
        partitions = min((sent or 0) // 8 // _TASK_HASHES + 1, _BUNDLES)
        distinct = hashed.repartitionByRange(partitions, "bundle").mapInArrow(drop_repeats, "hashes binary")
        count = (distinct.persist(StorageLevel.DISK_ONLY).agg(total_bytes).collect()[0][0] or 0) // 8
        built = coucal.CuckooFilter(count, false_positive_rate, **settings)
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
    return built


def might_contain(keys: coucal.Filter, columns: _Columns) -> Column:
    """A column that is true where the key may be in the filter as it is now, and false where it is not or is null."""
    context, data, package = SparkSession.active().sparkContext, keys.to_bytes(), _importer()
    name = (context.applicationId, hashlib.sha256(data).digest())
    if name not in _broadcasts:
        _broadcasts[name] = context.broadcast([data])
    shared = _broadcasts[name]

    def look_up(*fields: pa.Array) -> pa.Array:
        # A worker keeps a broadcast's value from task to task, so the open filter takes the place of its bytes.
        holder = shared.value
        if isinstance(holder[0], bytes):
            holder[0] = package().from_bytes(holder[0])
        return pa.array(
            holder[0].contains_many(pa.table(list(fields), [f"field{at}" for at in range(len(fields))])), pa.bool_()
        )

    # PySpark warns if it is told the kind of function, though its type stubs ask for that.
    make_function: Any = arrow_udf
    found: Column = make_function(look_up, "boolean")(*_listed(columns))
    return found
