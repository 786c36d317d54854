"""One local Spark session for all tests. Import the `spark` fixture where it is needed."""

import atexit
import os
import sys
import tempfile
from functools import cache

import pytest

from tests.support import need_module, need_program


@cache
def start_spark():
    """Cached, since each module that imports a fixture gets a copy of its own."""
    need_program("java")
    sql = need_module("pyspark.sql")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    scratch = tempfile.TemporaryDirectory(prefix="dtviz-spark-")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        # The JVM's second compiler costs more than short jobs gain from it.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": scratch.name,
    }
    session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    atexit.register(scratch.cleanup)
    atexit.register(session.stop)
    return session


@pytest.fixture(scope="session")
def spark():
    return start_spark()
