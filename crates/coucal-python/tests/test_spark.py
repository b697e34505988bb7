"""coucal.spark on a real cluster, whose executors are separate processes."""

import coucal
import coucal.spark
import pyspark
import pytest
from pyspark.sql import functions as sql

MASTER = "local-cluster[2,1,1024]"


def test_any_frame_gives_the_contents_that_from_keys_does(spark, monkeypatch):
    # So that a small frame takes several flushes and partitions.
    monkeypatch.setattr(coucal.spark, "_TASK_HASHES", 8000)
    skewed = "case when id % 2 = 0 then 7 when id % 5 = 0 then null else id + 4611686018427387904 end as key"
    for rows, partitions, columns in [(0, 1, "key"), (60_000, 7, ["key", "name"])]:
        frame = spark.range(0, rows, 1, partitions).selectExpr(skewed, "string(id % 3) as name")
        built = coucal.spark.build(frame, columns)
        assert built.digest() == coucal.CuckooFilter.from_keys(frame.select(columns).toArrow()).digest()
        found = frame.where(coucal.spark.might_contain(built, columns))
        assert found.count() == frame.dropna().count()
    with pytest.raises(ValueError, match="max_bytes"):
        coucal.spark.build(frame, "key", max_bytes=1000)


def test_a_retried_task_counts_once(spark, tmp_path):
    def fail_once(batches):
        yield from batches
        if pyspark.TaskContext.get().attemptNumber() == 0:
            (tmp_path / "failed").touch()
            raise RuntimeError("the first attempt fails")

    frame = spark.range(0, 30_000, 1, 2).mapInArrow(fail_once, "id long")
    built = coucal.spark.build(frame, sql.col("id").cast("string"), 0.01, key_type="u64")
    assert built.digest() == coucal.CuckooFilter.from_keys(range(30_000), 0.01, key_type="u64").digest()
    assert (tmp_path / "failed").exists()


def test_an_executor_without_the_package_says_how_to_ship_it(spark, tmp_path):
    (tmp_path / "coucal.py").write_text("raise ImportError('not here')")
    spark.sparkContext.environment["PYTHONPATH"] = str(tmp_path)
    try:
        with pytest.raises(Exception, match="spark.archives"):
            coucal.spark.build(spark.range(3), "id")
        with pytest.raises(Exception, match="spark.archives"):
            spark.range(3).where(coucal.spark.might_contain(coucal.CuckooFilter(1), "id")).count()
    finally:
        del spark.sparkContext.environment["PYTHONPATH"]
