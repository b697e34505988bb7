"""A Spark session, and the recipes of the semi-join guide."""

import os
import re
import sys
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def recipes():
    guide, names = (Path(__file__).parents[3] / "docs/guides/semi-join.md").read_text(), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), names)  # noqa: S102, the project's own guide
    return names


@pytest.fixture(scope="module")
def spark(request, tmp_path_factory):
    """A module's MASTER says whether executors are separate processes."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=pyspark.__path__[0])
    builder = SparkSession.builder.master(request.module.MASTER)
    for setting, value in {
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "sql.shuffle.partitions": "2",
        "sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
        "task.maxFailures": "2",
    }.items():
        builder = builder.config(f"spark.{setting}", value)
    with builder.getOrCreate() as session:
        yield session
