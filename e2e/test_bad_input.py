"""Each mistake in the main job gives a Snowflake error that names its cause, and loses nothing."""

import subprocess

import orders
import pytest
from harness import BINARY, PATIENCE_SECONDS, Firn, unused_port
from orders import ROWS

WRONG_SECRET = "not-the-real-secret"


@pytest.fixture(scope="module")
def firn():
    """One server for all the cases, with a working table that none of them may harm."""
    with orders.served() as server:
        yield server


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"secret": WRONG_SECRET}, "signature"),
        ({"uri": "http://127.0.0.1:{port}/iceberg"}, "connection refused"),
        ({"warehouse": "000000000000:s3tablescatalog/no-such-bucket"}, "no-such-bucket"),
        ({"enabled": False}, "disabled"),
    ],
    ids=["wrong secret", "unreachable catalog", "unknown warehouse", "disabled integration"],
)
def test_unusable_integration(firn, mistake, cause):
    firn.execute(orders.integration("broken", **mistake).replace("{port}", str(unused_port())))

    message = firn.refusal(orders.table(catalog="broken"))
    assert cause in message and "BROKEN" in message
    assert orders.read(firn) == ROWS

    verdict = firn.json("SELECT SYSTEM$VERIFY_CATALOG_INTEGRATION('broken')")
    assert verdict["success"] is False and cause in verdict["errorMessage"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (orders.table(remote="no_such_namespace.customer_orders"), "no_such_namespace"),
        (orders.table(remote="customer_orders", extra="CATALOG_NAMESPACE = 'nowhere'"), "nowhere"),
        (orders.table(remote="no_such_table"), "no_such_table"),
        (orders.table(catalog="no_such_integration"), "NO_SUCH_INTEGRATION"),
        (orders.table(extra="AUTO_REFERSH = TRUE"), "AUTO_REFERSH"),
    ],
    ids=["namespace in the name", "namespace option", "table", "integration", "option"],
)
def test_failed_replace_keeps_the_table(firn, statement, cause):
    assert cause in firn.refusal(statement)
    assert orders.read(firn) == ROWS


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"extra": "COLOUR = 'blue'"}, "COLOUR"),
        ({"interval": 0}, "REFRESH_INTERVAL_SECONDS"),
        ({"uri": "glue.example"}, "CATALOG_URI"),
    ],
    ids=["unknown option", "interval", "URI"],
)
def test_failed_replace_keeps_the_integration(firn, mistake, cause):
    firn.execute(orders.integration("spare"))
    before = firn.rows("DESCRIBE CATALOG INTEGRATION spare")
    assert cause in firn.refusal(orders.integration("spare", **mistake))
    assert firn.rows("DESCRIBE CATALOG INTEGRATION spare") == before


def test_an_integration_in_use_stays(firn):
    firn.execute(orders.integration("shared") + orders.table("users_a", "shared") + orders.table("users_b", "shared"))
    for statement in ["DROP CATALOG INTEGRATION shared", orders.integration("shared")]:
        message = firn.refusal(statement)
        assert "USERS_A" in message and "USERS_B" in message
    assert orders.read(firn, "users_a") == ROWS

    firn.execute("DROP ICEBERG TABLE users_a; DROP ICEBERG TABLE users_b; DROP CATALOG INTEGRATION shared")
    assert firn.rows("SHOW CATALOG INTEGRATIONS LIKE 'shared'") == []


def test_a_secret_is_never_shown(firn):
    firn.execute(orders.integration("secretive", secret=WRONG_SECRET))
    seen = [
        firn.refusal(orders.table(catalog="secretive")),
        firn.refusal(orders.integration("secretive", secret=WRONG_SECRET, extra="COLOUR = 1")),
        firn.rows("DESCRIBE CATALOG INTEGRATION secretive"),
        firn.rows("SHOW CATALOG INTEGRATIONS"),
        firn.rows("SELECT SYSTEM$VERIFY_CATALOG_INTEGRATION('secretive')"),
        firn.output(),
    ]
    assert WRONG_SECRET not in repr(seen)


@pytest.mark.parametrize("damage", ["missing", "corrupt"])
def test_a_damaged_file_gives_no_partial_rows(firn, damage):
    table = firn.lake.rest_catalog("glue", orders.WAREHOUSE).create_table(f"my_namespace.{damage}", orders.SCHEMA)
    for row in ROWS:
        orders.append(table, row)
    file = table.scan().plan_files()[1].file
    if damage == "missing":
        table.io.delete(file.file_path)
    else:
        with table.io.new_output(file.file_path).create(overwrite=True) as out:
            out.write(bytes(file.file_size_in_bytes))

    message = firn.refusal(orders.table(damage, remote=damage) + f"SELECT * FROM {damage}")
    assert damage.upper() in message and file.file_path in message


def test_a_data_directory_has_one_server(tmp_path):
    with Firn("--data", tmp_path):
        command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--data", tmp_path]
        second = subprocess.run(command, capture_output=True, text=True, check=False, timeout=PATIENCE_SECONDS)
    assert second.returncode != 0
    assert str(tmp_path) in second.stderr and "another" in second.stderr
