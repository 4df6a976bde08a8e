"""Spark reads what Firn writes, then writes to the same table for Firn to read."""

import json
import os
import subprocess
import time

import pytest
import writes
from harness import Firn
from local_lake import ACCOUNT, REGION
from writes import COLUMNS, FILTERS, PARTITIONS, by_id, firn_ids, firn_rows

pytestmark = pytest.mark.slow

ARTIFACTS = ["iceberg-spark-runtime-4.1_2.13:1.11.0", "iceberg-aws-bundle:1.11.0"]
VARIANT = {"doc": ("VARIANT", "{'n': n, 'all': [1.5, 'x', TRUE, {'k': PARSE_JSON('null')}]}::VARIANT")}


@pytest.fixture(scope="module")
def firn():
    with Firn() as server:
        writes.set_up(server)
        yield server


@pytest.fixture(scope="module")
def spark(firn, tmp_path_factory):
    from pyspark.sql import SparkSession  # only the slow suites install it

    folder = tmp_path_factory.mktemp("spark")
    for artifact in ARTIFACTS:
        fetch = [f"-Dartifact=org.apache.iceberg:{artifact}", f"-DoutputDirectory={folder}"]
        subprocess.run(["mvn", "-q", "-B", "dependency:copy", *fetch], cwd=folder, check=True)
    catalog = {
        "type": "rest",
        "uri": f"{firn.lake.url}/api/catalog",
        "warehouse": writes.BUCKET,
        "token": firn.lake.secret,
        "cache-enabled": "false",
        "rest-metrics-reporting-enabled": "false",
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "client.region": REGION,
        "s3.endpoint": firn.lake.url,
        "s3.path-style-access": "true",
        "s3.access-key-id": ACCOUNT,
        "s3.secret-access-key": firn.lake.secret,
    }
    settings = {f"spark.sql.catalog.linked.{name}": value for name, value in catalog.items()} | {
        "spark.sql.catalog.linked": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.driver.extraClassPath": f"{folder}/*",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("TZ", "UTC")  # PySpark gives instants in the process's zone
        time.tzset()
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session
    time.tzset()


def spark_rows(spark, table):
    rows = [row.asDict(recursive=True) for row in spark.table(table).collect()]
    for row in rows:
        if row.get("doc") is not None:
            row["doc"] = json.loads(row["doc"].toJson())
    return by_id(rows)


@pytest.mark.parametrize(
    ("partitions", "options", "without"),
    [
        ("none", "", "code"),
        ("none", "ICEBERG_VERSION = 3", ""),
        ("identity", "ICEBERG_MERGE_ON_READ_BEHAVIOR = 'DISABLED'", "code"),
        ("bucket", "", ""),
        ("truncate and time", "ICEBERG_VERSION = 3", "code"),
        ("day", "", "code"),
        ("identity of bytes", "", "code"),
    ],
)
def test_spark_and_firn_share_a_table(firn, spark, partitions, options, without):
    table = f"linked.shop.t{os.urandom(4).hex()}"
    # Spark has no type for Iceberg's time.
    columns = {name: column for name, column in COLUMNS.items() if name not in ("clock", without)}
    if "= 3" in options:
        columns |= VARIANT
    for statement, ids in writes.writes(table, columns, PARTITIONS[partitions], options):
        firn.execute(statement)
        rows = spark_rows(spark, table)
        assert "".join(str(row["id"]) for row in rows) == ids, statement
        assert rows == firn_rows(firn, table), statement
        if statement.startswith("MERGE"):
            # One query has a scan for each condition, each pruned on its own.
            found = spark.sql(
                " UNION ALL ".join(f"SELECT {i}, id FROM {table} WHERE {c}" for i, c in enumerate(FILTERS))
            ).collect()
            for i, condition in enumerate(FILTERS):
                assert sorted(id for at, id in found if at == i) == firn_ids(firn, table, condition), condition

    firn.execute(f"DELETE FROM {table} WHERE id = 2")
    spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    spark.sql(f"DELETE FROM {table} WHERE id = 3")
    spark.sql(f"UPDATE {table} SET id = 1, small = 0 WHERE id = 4")
    firn.execute(f"ALTER ICEBERG TABLE {table} REFRESH")
    assert firn_ids(firn, table, "TRUE") == [1, 5, 6, 7, 8, 9]
    assert firn_rows(firn, table) == spark_rows(spark, table)
    firn.execute(f"UPDATE {table} SET id = 0 WHERE id = 5")
    assert firn_rows(firn, table) == spark_rows(spark, table)


@pytest.mark.parametrize("behavior", ["ENABLED", "DISABLED"])
def test_rows_keep_their_lineage(firn, spark, behavior):
    table = f"linked.shop.t{os.urandom(4).hex()}"

    def lineage():
        rows = spark.sql(f"SELECT id, _row_id, _last_updated_sequence_number FROM {table}").collect()
        return sorted(tuple(row) for row in rows)

    options = f"ICEBERG_VERSION = 3 ICEBERG_MERGE_ON_READ_BEHAVIOR = '{behavior}'"
    firn.execute(f"CREATE ICEBERG TABLE {table} (id INT, note STRING) {options}")
    firn.execute(f"INSERT INTO {table} VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    firn.execute(f"UPDATE {table} SET note = 'x' WHERE id = 2")
    assert lineage() == [(1, 0, 1), (2, 1, 2), (3, 2, 1)]
    spark.sql(f"UPDATE {table} SET note = 'y' WHERE id = 3")
    firn.execute(f"DELETE FROM {table} WHERE id = 1")
    firn.execute(f"ALTER ICEBERG TABLE {table} OPTIMIZE")
    assert lineage() == [(2, 1, 2), (3, 2, 3)]
