"""The table and the statements of the main job, in the spelling that LocalStack's users write."""

from contextlib import contextmanager

import pyarrow as pa
from harness import Firn

WAREHOUSE = "000000000000:s3tablescatalog/my-table-bucket"
ROWS = [("ORD001", "Alice", 100), ("ORD002", "Bob", 250), ("ORD003", "Charlie", 175)]
LATE_ROW = ("ORD004", "Dana", 40)
SCHEMA = pa.schema([("order_id", pa.string()), ("customer_name", pa.string()), ("amount", pa.int64())])


def append(table, *rows):
    table.append(pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA))


def load(lake):
    lake.create_table_bucket("my-table-bucket", "my_namespace")
    lake.federate()
    catalog = lake.rest_catalog("glue", WAREHOUSE)
    catalog.create_table("my_namespace.customer_orders", SCHEMA)
    table = catalog.load_table("my_namespace.customer_orders")
    append(table, *ROWS)
    return table


def integration(
    name="glue_rest_catalog_int",
    uri="http://glue.localhost.localstack.cloud:4566/iceberg",
    warehouse=WAREHOUSE,
    secret="test",
    enabled=True,
    interval=60,
    extra="",
):
    return f"""
        CREATE OR REPLACE CATALOG INTEGRATION {name}
            CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG CATALOG_NAMESPACE = 'my_namespace'
            REST_CONFIG = (
                CATALOG_URI = '{uri}' CATALOG_API_TYPE = AWS_GLUE
                WAREHOUSE = '{warehouse}' ACCESS_DELEGATION_MODE = VENDED_CREDENTIALS)
            REST_AUTHENTICATION = (
                TYPE = AWS_SIGV4 AWS_ACCESS_KEY_ID = '000000000000' AWS_SECRET_ACCESS_KEY = '{secret}'
                AWS_REGION = 'us-east-1' AWS_SERVICE = 'glue')
            ENABLED = {enabled} REFRESH_INTERVAL_SECONDS = {interval} COMMENT = 'Orders' {extra};"""


def table(name="orders", catalog="glue_rest_catalog_int", remote="my_namespace.customer_orders", auto=True, extra=""):
    return f"""
        CREATE OR REPLACE ICEBERG TABLE {name}
            CATALOG = '{catalog}' CATALOG_TABLE_NAME = '{remote}' AUTO_REFRESH = {auto} {extra};"""


def read(firn, name="orders"):
    return firn.rows(f"SELECT * FROM {name} ORDER BY order_id")


@contextmanager
def served():
    """A server that has the table, which must be unharmed at the end."""
    with Firn() as firn:
        load(firn.lake)
        firn.execute(integration() + table())
        yield firn
        assert read(firn) == ROWS


def status(firn, name="orders"):
    return firn.json(f"SELECT SYSTEM$AUTO_REFRESH_STATUS('{name}')")
