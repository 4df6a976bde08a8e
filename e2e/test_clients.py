"""Snowflake's own clients, each in its own process, against one server. Their checks are in clients/."""

import os
import re
import subprocess
import sys
from pathlib import Path

import orders
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from harness import CLIENTS, JAVA, TOOLS, Firn

TOOLS_PYTHON = TOOLS / "clients" / "bin" / "python"
CONNECTOR_CHECKS = ["check_connector.py", "check_sqlalchemy.py", "check_loading.py"]
COMMANDS = {
    "gosnowflake": ("go", ["go", "test", "-count=1", "."]),
    "python-5": ("python", [sys.executable, "-m", "pytest", *CONNECTOR_CHECKS]),
    "python-4": ("python", [TOOLS_PYTHON, "-m", "pytest", *CONNECTOR_CHECKS]),
    "adbc-snowpark-cli": ("python", [TOOLS_PYTHON, "-m", "pytest", "check_tools.py"]),
    "jdbc": ("jdbc", [*JAVA, "Checks.java"]),
    "node": ("node", ["node", "--test", "driver.test.js"]),
}


@pytest.fixture(scope="module")
def shared():
    """A server with the Iceberg table LAKE.PUBLIC.LAYERS, which PyIceberg wrote."""
    with Firn() as server:
        layers = pa.table({"id": [1, 2, 3], "name": ["firn", "névé", None]})
        orders.load(server.lake).catalog.create_table("my_namespace.layers", layers.schema).append(layers)
        server.execute("CREATE DATABASE lake;" + orders.integration())
        server.execute(orders.table("layers", remote="my_namespace.layers"))
        yield server


@pytest.mark.parametrize("client", COMMANDS)
def test_client(shared, client):
    folder, command = COMMANDS[client]
    # Both versions of gosnowflake are in one program, so only one may register with database/sql.
    env = os.environ | {"FIRN_PORT": str(shared.port), "GOSNOWFLAKE_SKIP_REGISTRATION": "true"}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each call of the CLI compiles its packages again
    subprocess.run(command, cwd=CLIENTS / folder, env=env, check=True, timeout=600)


def test_ten_million_rows_arrive_in_order_from_a_small_server():
    with Firn(lake_port=None) as server:
        cursor = server.execute("""
            SELECT n, n / 4 AS quarter, 'the row numbered ' || n AS label, n::FLOAT, DATEADD(SECOND, n, '2020-01-01')
            FROM (SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => 10000000)))""")
        count = 0
        for batch in cursor.fetch_arrow_batches():
            numbers = pa.arange(count, count + len(batch))
            assert pc.all(pc.equal(batch["N"], numbers)).as_py()
            count += len(batch)
            assert batch["LABEL"][-1].as_py() == f"the row numbered {count - 1}"
        assert count == 10_000_000
        peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
        print(f"The server's peak memory was {peak_kib // 1024} MiB.")
        assert peak_kib < 500 * 1024
