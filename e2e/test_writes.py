"""PyIceberg reads what Firn writes, and writes beside it."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import writes
from local_lake import ACCOUNT, REGION
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table import StaticTable
from writes import COLUMNS, FILTERS, PARTITIONS, by_id, firn_ids, firn_rows

MANAGED = "CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = written"


def storage(firn):
    keys = {"s3.access-key-id": ACCOUNT, "s3.secret-access-key": firn.lake.secret}
    return {"s3.endpoint": firn.lake.url, "s3.region": REGION, **keys}


def catalog(firn):
    uri = f"{firn.lake.url}/api/catalog"
    return RestCatalog("written", uri=uri, warehouse=writes.BUCKET, token=firn.lake.secret, **storage(firn))


def load(firn, table):
    if table.startswith("linked."):
        return catalog(firn).load_table(table.removeprefix("linked."))
    location = firn.json(f"SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('{table}')")["metadataLocation"]
    return StaticTable.from_metadata(location, storage(firn))


def rows_of(table):
    return by_id(table.scan().to_arrow().to_pylist(maps_as_pydicts="strict"))


def check_filters(firn, name):
    table = load(firn, name)
    for condition in FILTERS:
        ids = table.scan(row_filter=condition, selected_fields=("id",)).to_arrow()["id"].to_pylist()
        assert sorted(ids) == firn_ids(firn, name, condition), condition


def test_arrow_accepts_the_page_checksums(firn):
    writes.set_up(firn)
    rows = 300_000
    firn.execute(
        "CREATE ICEBERG TABLE linked.shop.t (id LONG, word STRING);"
        f"INSERT INTO linked.shop.t SELECT SEQ8(), 'w' || SEQ8() % 9 FROM TABLE(GENERATOR(ROWCOUNT => {rows}));"
        "DELETE FROM linked.shop.t WHERE id < 5"
    )
    table = load(firn, "linked.shop.t")
    (task,) = table.scan().plan_files()
    (deletes,) = task.delete_files
    for file, count in [(task.file, rows), (deletes, 5)]:
        with table.io.new_input(file.file_path).open() as stream:
            data = bytearray(stream.read())
        assert pq.read_table(pa.BufferReader(data), page_checksum_verification=True).num_rows == count
        data[pq.read_metadata(pa.BufferReader(data)).row_group(0).column(0).total_compressed_size] ^= 1
        with pytest.raises(OSError, match="CRC"):
            pq.read_table(pa.BufferReader(data), page_checksum_verification=True)


# A FIXED column takes a file through Firn's own encoder, so tables are tried with and without one.
@pytest.mark.parametrize(
    ("name", "partitions", "options", "without"),
    [
        ("own.public.t", "none", MANAGED, ""),
        ("linked.shop.t", "none", "", "code"),
        ("own.public.t", "day", f"{MANAGED} ICEBERG_VERSION = 3", "code"),
        ("linked.shop.t", "identity", "", "code"),
        ("linked.shop.t", "identity of bytes", "", ""),
        ("linked.shop.t", "bucket", "ICEBERG_VERSION = 3", ""),
        ("own.public.t", "truncate and time", MANAGED, "code"),
    ],
)
def test_pyiceberg_reads_each_kind_of_write(firn, name, partitions, options, without):
    writes.set_up(firn)
    columns = {column: definition for column, definition in COLUMNS.items() if column != without}
    for statement, ids in writes.writes(name, columns, PARTITIONS[partitions], options):
        firn.execute(statement)
        rows = rows_of(load(firn, name))
        assert "".join(str(row["id"]) for row in rows) == ids, statement
        assert rows == firn_rows(firn, name), statement
        if statement.startswith("MERGE"):
            check_filters(firn, name)


def test_statistics_let_pyiceberg_skip_files(firn):
    writes.set_up(firn)
    for statement, _ in itertools.islice(writes.writes("linked.shop.t", COLUMNS, "", ""), 2):
        firn.execute(statement)
    table = load(firn, "linked.shop.t")
    for condition in ("small > 0", "cents < 0.00", "huge > 0.000", "single < 0.0", "label IS NULL", "spot.x = 2"):
        assert len(table.scan(row_filter=condition).plan_files()) == 1, condition
    assert not table.scan(row_filter="label < 'b'").plan_files()


def test_pyiceberg_reads_an_altered_table_and_appends_to_it(firn):
    writes.set_up(firn)
    firn.execute("""
        CREATE ICEBERG TABLE t (id INT, old STRING, "a.b c" STRING) PARTITION BY ("a.b c");
        INSERT INTO t VALUES (1, 'x', 'p');
        ALTER ICEBERG TABLE t RENAME COLUMN old TO name;
        ALTER ICEBERG TABLE t ALTER COLUMN id TYPE LONG;
        ALTER ICEBERG TABLE t ADD COLUMN old INT;
        ALTER ICEBERG TABLE t REPLACE PARTITION BY ("a.b c") WITH (BUCKET(4, id));
        ALTER ICEBERG TABLE t CREATE VERSION_TAG first;
        INSERT INTO t VALUES (3000000000, 'y', 'q', 7);
    """)
    table = load(firn, "linked.shop.t")
    added = {"id": 2, "name": "z", "a.b c": None, "old": None}
    table.append(pa.Table.from_pylist([added], schema=table.schema().as_arrow()))
    firn.execute("UPDATE t SET old = 0 WHERE id < 3")
    assert rows_of(table.refresh()) == [
        {"id": 1, "name": "x", "a.b c": "p", "old": 0},
        added | {"old": 0},
        {"id": 3000000000, "name": "y", "a.b c": "q", "old": 7},
    ]
    assert table.scan(snapshot_id=table.refs()["first"].snapshot_id).count() == 1


@contextmanager
def dropping_replies(url):
    """Serve a way to url that hangs up on every third commit, after passing it on. Yield its URL and the drops."""
    commits, drops = itertools.count(1), []

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            connection = HTTPConnection(url.removeprefix("http://"))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection.request(self.command, self.path, body, dict(self.headers))
            reply = connection.getresponse()
            body = reply.read()
            connection.close()
            if self.command == "POST" and next(commits) % 3 == 0:
                drops.append(reply.status)
                return
            self.send_response(reply.status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = forward

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", drops
        server.shutdown()


def test_eight_writers_lose_and_double_no_row(firn):
    rounds = 5
    writes.set_up(firn)
    firn.execute("CREATE ICEBERG TABLE t (writer INT, n INT); INSERT INTO t VALUES (-1, 0)")

    def with_firn(writer):
        with firn.connect() as connection:
            cursor = connection.cursor()
            # Each writer has a table object of its own, so that only the catalog orders their commits.
            name = f"own.public.t{writer}"
            cursor.execute(f"""CREATE ICEBERG TABLE {name} CATALOG = lossy EXTERNAL_VOLUME = written
                CATALOG_NAMESPACE = 'shop' CATALOG_TABLE_NAME = 't'""")
            for n in range(rounds):
                cursor.execute(f"INSERT INTO {name} VALUES ({writer}, {n})")
            cursor.execute(f"UPDATE {name} SET n = n + 1 WHERE writer = -1")

    def with_pyiceberg(writer):
        table, n = load(firn, "linked.shop.t"), 0
        while n < rounds:
            try:
                table.refresh().append(pa.Table.from_pylist([{"writer": writer, "n": n}], table.schema().as_arrow()))
                n += 1
            except CommitFailedException:
                continue

    with dropping_replies(firn.lake.url) as (url, drops), ThreadPoolExecutor(8) as pool:
        firn.execute(f"""CREATE CATALOG INTEGRATION lossy CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG
            REST_CONFIG = (CATALOG_URI = '{url}/api/catalog' CATALOG_NAME = '{writes.BUCKET}')
            REST_AUTHENTICATION = (TYPE = BEARER BEARER_TOKEN = 'test')""")
        for done in [pool.submit(with_firn if writer < 6 else with_pyiceberg, writer) for writer in range(8)]:
            done.result()
    assert 200 in drops

    expected = [(-1, 6), *itertools.product(range(8), range(rounds))]
    assert firn.rows("ALTER ICEBERG TABLE t REFRESH; SELECT * FROM t ORDER BY ALL") == expected
    assert (
        sorted((row["writer"], row["n"]) for row in load(firn, "linked.shop.t").scan().to_arrow().to_pylist())
        == expected
    )


def test_pyiceberg_reads_nanosecond_timestamps(firn):
    writes.set_up(firn)
    name = "linked.shop.nanos"
    firn.execute(
        f'CREATE ICEBERG TABLE {name} ("id" INT, "local" TIMESTAMP_NTZ(9), "instant" TIMESTAMP_LTZ(9))'
        " ICEBERG_VERSION = 3"
    )
    firn.execute(
        f"INSERT INTO {name} VALUES (1, '1969-12-31 23:59:59.999999999', '1970-01-01 01:00:00.000000007 +0100'),"
        " (2, '1970-01-01 00:00:01.000000002', NULL)"
    )
    firn.execute(f'UPDATE {name} SET "instant" = DATEADD(nanosecond, 1, "instant") WHERE "id" = 1')
    rows = load(firn, name).scan().to_arrow().sort_by("id")
    assert rows["local"].cast(pa.int64()).to_pylist() == [-1, 1_000_000_002]
    assert rows["instant"].cast(pa.int64()).to_pylist() == [8, None]
