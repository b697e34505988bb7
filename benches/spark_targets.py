"""coucal.spark beside Spark's own Bloom filter and join. `ci/python bench spark` runs it."""

import os
import sys
from collections.abc import Callable
from typing import Any

import coucal.spark
import numpy as np
import pyspark
from frame_targets import measure
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

RATE = 0.001


def run(spark: SparkSession, keys: int) -> None:
    frame = spark.range(0, 2 * keys, 1, 8).selectExpr(f"id * 7919 % {keys} * 31 as key")
    built: list[coucal.CuckooFilter] = []
    seconds, peak = measure(lambda: built.append(coucal.spark.build(frame, "key", RATE)))
    size, rate = built[0].size_in_bytes, built[0].contains_many(-1 - np.arange(10_000_000)).mean()
    print(f"{len(built[0]):,} keys: rate {rate:.4%}, {8 * size / keys:.2f} bits a key")
    print(f"  coucal.spark.build {seconds:.1f} s, {seconds / keys * 1e9:.0f} ns a key")
    print(f"  the Python driver's peak: {peak / 1e6:.0f} MB, {peak / size:.2f} of the filter")

    # PySpark does not expose bloomFilter.
    in_java: Any = frame._jdf
    for name, count in [("exact", sql.count_distinct("key")), ("approximate", sql.approx_count_distinct("key"))]:
        print(f"  an {name} count {measure(frame.agg(count).collect)[0]:.1f} s")
    print(f"  bloomFilter, given the count {measure(lambda: in_java.stat().bloomFilter('key', keys, RATE))[0]:.1f} s")

    large = spark.range(0, 2 * keys, 1, 8).selectExpr("id * 101 as key", "sha1(string(id)) as note")
    joins: dict[str, Callable[[], DataFrame]] = {
        "Spark's semi-join": lambda: large.join(frame, "key", "semi"),
        "the same, behind the filter that is built": lambda: large.where(
            coucal.spark.might_contain(built[0], "key")
        ).join(frame, "key", "semi"),
        "semi_join": lambda: coucal.spark.semi_join(large, frame, "key"),
        "Spark's anti-join": lambda: large.join(frame, "key", "anti"),
        "anti_join": lambda: coucal.spark.anti_join(large, frame, "key"),
    }
    print(f"  joins in which 0.5% of {2 * keys:,} rows match:")
    for name, join in joins.items():
        seconds, _ = measure(lambda: join().agg(sql.max("note")).collect())  # noqa: B023, used at once
        print(f"    {name} {seconds:.1f} s", flush=True)


def main() -> None:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=pyspark.__path__[0])
    builder = SparkSession.builder.master("local-cluster[2,1,4096]")
    for setting, value in {
        "executor.memory": "4g",
        "driver.memory": "4g",
        "ui.showConsoleProgress": "false",
        "sql.optimizer.runtime.bloomFilter.maxNumItems": "100000000",
        "sql.optimizer.runtime.bloomFilter.maxNumBits": "2000000000",
    }.items():
        builder = builder.config(f"spark.{setting}", value)
    with builder.getOrCreate() as spark:
        coucal.spark.build(spark.range(0, 100_000, 1, 8), "id")
        for keys in [3_000_000, 30_000_000]:
            run(spark, keys)


if __name__ == "__main__":
    main()
