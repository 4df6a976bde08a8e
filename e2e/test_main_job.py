"""PyIceberg writes through Glue's REST endpoint, and Snowflake's connector reads through Firn."""

import subprocess
import time

import orders
import pytest
from harness import BINARY, Firn, eventually
from orders import LATE_ROW, ROWS


def test_from_an_empty_lake_to_a_query(firn):
    s3tables, glue = firn.lake.aws("s3tables"), firn.lake.aws("glue")
    arn = s3tables.create_table_bucket(name="my-table-bucket")["arn"]
    assert arn == "arn:aws:s3tables:us-east-1:000000000000:bucket/my-table-bucket"
    created = s3tables.create_namespace(tableBucketARN=arn, namespace=["my_namespace"])
    assert (created["tableBucketARN"], created["namespace"]) == (arn, ["my_namespace"])

    source = {"Identifier": "arn:aws:s3tables:us-east-1:000000000000:bucket/*", "ConnectionName": "aws:s3tables"}
    defaults = {"CreateTableDefaultPermissions": [], "CreateDatabaseDefaultPermissions": []}
    glue.create_catalog(Name="s3tablescatalog", CatalogInput={"FederatedCatalog": source, **defaults})
    [federated] = glue.get_catalogs()["CatalogList"]
    assert (federated["Name"], federated["FederatedCatalog"]) == ("s3tablescatalog", source)

    catalog = firn.lake.rest_catalog("glue", orders.WAREHOUSE)
    orders.append(catalog.create_table("my_namespace.customer_orders", orders.SCHEMA), *ROWS)
    assert catalog.list_tables("my_namespace") == [("my_namespace", "customer_orders")]

    # The integration names LocalStack's host and port 4566; the lake is on another port.
    firn.execute(orders.integration())
    [shown] = firn.records("SHOW CATALOG INTEGRATIONS")
    assert (shown["name"], shown["comment"]) == ("GLUE_REST_CATALOG_INT", "Orders")
    assert firn.json("SELECT SYSTEM$VERIFY_CATALOG_INTEGRATION('glue_rest_catalog_int')")["success"] is True

    cursor = firn.execute(orders.table("iceberg_customer_orders") + "SELECT * FROM iceberg_customer_orders")
    assert [column.name for column in cursor.description] == ["ORDER_ID", "CUSTOMER_NAME", "AMOUNT"]
    assert cursor.fetchall() == ROWS


@pytest.mark.parametrize("result_format", ["ARROW", "JSON"])
def test_result_formats(firn, result_format):
    orders.load(firn.lake)
    firn.execute(orders.integration() + orders.table())
    firn.execute(f"ALTER SESSION SET PYTHON_CONNECTOR_QUERY_RESULT_FORMAT = '{result_format}'")
    assert orders.read(firn) == ROWS


def test_an_append_appears_at_the_next_poll_or_on_refresh(firn):
    table = orders.load(firn.lake)
    firn.execute(orders.integration(interval=1) + orders.table("polled") + orders.table("manual", auto=False))

    orders.append(table, LATE_ROW)
    eventually(lambda: orders.read(firn, "polled"), [*ROWS, LATE_ROW])
    status = orders.status(firn, "polled")
    assert status["executionState"] == "RUNNING"
    assert int(status["currentSnapshotId"]) == table.current_snapshot().snapshot_id
    assert orders.read(firn, "manual") == ROWS

    firn.execute("ALTER ICEBERG TABLE manual REFRESH")
    assert orders.read(firn, "manual") == [*ROWS, LATE_ROW]


def test_polling_can_be_switched(firn):
    table = orders.load(firn.lake)
    firn.execute(orders.integration(interval=1) + orders.table("was_on") + orders.table("was_off", auto=False))
    firn.execute("ALTER ICEBERG TABLE was_on SET AUTO_REFRESH = FALSE")
    firn.execute("ALTER ICEBERG TABLE was_off SET AUTO_REFRESH = TRUE")

    table.delete("amount > 100")
    eventually(lambda: orders.read(firn, "was_off"), ROWS[:1])
    assert orders.read(firn, "was_on") == ROWS


def test_vended_credentials_are_renewed():
    lifetime = 5
    with Firn("--lake-credential-lifetime", f"{lifetime}s") as firn:
        orders.load(firn.lake)
        firn.execute(orders.integration() + orders.table(auto=False))
        time.sleep(lifetime + 0.5)  # No data file is cached yet, and the first keys are now dead.
        assert orders.read(firn) == ROWS


@pytest.mark.parametrize("ending", [Firn.stop, Firn.kill])
def test_restart(tmp_path, ending):
    with Firn("--data", tmp_path) as firn:
        orders.load(firn.lake)
        firn.execute(orders.integration(interval=1) + orders.table("polled") + orders.table("manual", auto=False))
        ending(firn)

    with Firn("--data", tmp_path) as firn:
        assert orders.read(firn, "polled") == ROWS
        table = firn.lake.rest_catalog("glue", orders.WAREHOUSE).load_table("my_namespace.customer_orders")
        orders.append(table, LATE_ROW)
        eventually(lambda: orders.read(firn, "polled"), [*ROWS, LATE_ROW])
        assert orders.read(firn, "manual") == ROWS


def test_the_last_snapshot_is_served_while_the_catalog_is_down(tmp_path):
    with Firn("--data", tmp_path) as remote, Firn(lake_port=None) as firn:
        table = orders.load(remote.lake)
        firn.execute(orders.integration(uri=f"{remote.lake.url}/iceberg", interval=1) + orders.table())
        assert orders.read(firn) == ROWS

        assert remote.stop() == 0
        eventually(lambda: orders.status(firn)["executionState"], "STALLED")
        assert "refused" in orders.status(firn)["invalidExecutionStateReason"]
        assert orders.read(firn) == ROWS

        with Firn("--data", tmp_path, lake_port=remote.lake.url.rpartition(":")[2]):
            orders.append(table, LATE_ROW)
            eventually(lambda: orders.read(firn), [*ROWS, LATE_ROW])
            assert orders.status(firn)["executionState"] == "RUNNING"


def test_demo():
    demo = subprocess.run([BINARY, "demo"], capture_output=True, text=True, check=False)
    assert (demo.returncode, demo.stderr) == (0, "")
    assert "CREATE ICEBERG TABLE" in demo.stdout
