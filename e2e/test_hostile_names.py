"""Whatever another engine calls its columns and partitions, Firn reads as data."""

import orders
import pyarrow as pa
import pytest

TEXTS = [
    "it's",
    'say "hi"',
    "'); DROP TABLE orders; --",
    '"; DROP TABLE orders; --',
    "/* open",
    "nul\0after",
    "../../up",
    "back\\",
    "$$ $1 ? :1 {0}",
    "line\nbreak",
    "a=b/c%2Fd*[e]#f",
    "file_row_number",
    "\u202eß😀",
]


def name(text):
    return '"' + text.replace('"', '""') + '"'


def literal(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


@pytest.fixture(scope="module")
def firn():
    with orders.served() as server:
        yield server


def query(firn, statement):
    """Send a statement whole: the connector's own splitter is not under test."""
    with firn.connect() as connection:
        return connection.cursor().execute(statement).fetchall()


def publish(firn, table_name, data, partition=None):
    table = firn.lake.rest_catalog("glue", orders.WAREHOUSE).create_table(f"my_namespace.{table_name}", data.schema)
    if partition:
        with table.update_spec() as spec:
            spec.add_identity(partition)
    table.append(data)
    firn.execute(orders.table(table_name, remote=f"my_namespace.{table_name}"))


@pytest.mark.parametrize("text", TEXTS, ids=ascii)
def test_column_and_field_names(firn, text):
    table = f"names{TEXTS.index(text)}"
    publish(firn, table, pa.Table.from_pylist([{text: n, "nested": {text: f"field {n}"}} for n in (1, 2)]))

    column = query(firn, f"DESCRIBE TABLE {table}")[0][0]
    assert column in (text, text.upper())
    assert query(firn, f"SELECT {name(column)}, nested[{literal(text)}] FROM {table} WHERE {name(column)} > 1") == [
        (2, "field 2")
    ]


def test_partition_values(firn):
    rows = list(enumerate(TEXTS))
    publish(firn, "parts", pa.Table.from_pylist([{"n": n, "part": text} for n, text in rows]), partition="part")

    assert query(firn, "SELECT n, part FROM parts ORDER BY n") == rows
    for n, text in rows:
        assert query(firn, f"SELECT n FROM parts WHERE part = {literal(text)}") == [(n,)]


def test_partitions_that_firn_writes(firn):
    data = pa.Table.from_pylist([{"n": -1, "it's a/part": "first"}])
    publish(firn, "written", data, partition="it's a/part")
    rows = [(-1, "first"), *enumerate(TEXTS)]
    query(firn, "INSERT INTO written VALUES " + ", ".join(f"({n}, {literal(text)})" for n, text in rows[1:]))

    table = firn.lake.rest_catalog("glue", orders.WAREHOUSE).load_table("my_namespace.written")
    assert sorted(tuple(row.values()) for row in table.scan().to_arrow().to_pylist()) == rows
