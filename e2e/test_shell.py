"""`firn sql` at a terminal and in scripts."""

import csv
import gzip
import io
import json
import os
import signal
import subprocess
import termios
from decimal import Decimal

import pytest
from harness import BINARY, PATIENCE_SECONDS, Firn, eventually, unused_port
from terminal import BACKSPACE, CTRL_C, CTRL_D, CTRL_E, CTRL_L, CTRL_R, ENTER, TAB, UP, Terminal

PROMPT = "FIRN.PUBLIC>"


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path) as opened:
        opened.ends_with(PROMPT)
        yield opened


def test_a_statement_is_edited_across_its_lines(terminal):
    terminal.type("select 11 / 2" + ENTER + "as ratio, ';" + ENTER)
    terminal.ends_with(f"{PROMPT} select 11 / 2\n           · as ratio, ';\n           ·")
    terminal.type("' = '' as same;" + UP + UP + CTRL_E + BACKSPACE + "3" + ENTER)
    terminal.shows("│    RATIO │ SAME  │\n├──────────┼───────┤\n│ 3.666667 │ false │")
    terminal.shows("1 row in ")


def test_names_and_keywords_complete(terminal):
    terminal.run('create table glacier (length_km int, "lower case" int);', "successfully created")
    terminal.type(f'sele{TAB} length_{TAB}, "lower{TAB} from public.gl{TAB}')
    terminal.ends_with('select length_km, "lower case" from public.glacier')
    terminal.type(f" where DATE_{TAB}")
    terminal.shows("DATE_PART  DATE_TRUNC")
    terminal.type(CTRL_C)
    terminal.ends_with(f"^C\n{PROMPT}")
    terminal.run("select listagg(query_type, ' ') from table(information_schema.query_history());", "CREATE_TABLE")
    assert "SHOW" not in terminal.text()


def test_an_alias_completes_to_its_own_table_s_columns(terminal):
    terminal.run("create table hut (name varchar); create table pass (number int);", "PASS successfully")
    terminal.run("create schema elsewhere;", "FIRN.ELSEWHERE>")
    terminal.type(f"select 1 from public.hut h join public.pass p{ENTER}on h.n{TAB} = p.n{TAB}")
    terminal.ends_with("on h.name = p.number")


def test_tables_and_columns_are_listed_briefly(terminal):
    terminal.run("create iceberg table hut (beds int not null) as select 40;", "1 row")
    terminal.run(".tables", "│ PUBLIC │ HUT  │ ICEBERG TABLE │    1 │")
    terminal.run(f".desc{TAB} hu{TAB}", "│ BEDS │ NUMBER(10,0) │ N     │")
    terminal.run(".describe cabin", "CABIN' does not exist")
    terminal.run(".tables firn; drop table hut", "takes the name of a database")


def test_completion_leaves_a_transaction_alone(terminal):
    terminal.run("alter session set transaction_abort_on_error = true;", "1 row")
    terminal.run("create table hut as select 40 as beds;", "1 row")
    terminal.run("begin;", "1 row")
    terminal.run(f"select h.be{TAB} from hut h;", "│   40 │")


def test_the_history_outlives_the_shell_without_its_secrets(terminal, tmp_path):
    terminal.run("select 'first'" + ENTER + "as n;", "1 row")
    terminal.run("select 'second';", "1 row")
    terminal.run("create user u password = 'hush' nonsense;", "Error")
    assert terminal.text().count("hush") == 1
    terminal.type(CTRL_D)
    assert terminal.process.wait(PATIENCE_SECONDS) == 0
    saved = tmp_path / ".firn_history"
    assert "hush" not in saved.read_text()
    assert saved.stat().st_mode & 0o077 == 0

    with Terminal(tmp_path) as again:
        again.ends_with(PROMPT)
        again.type(UP)
        again.ends_with("select 'second';")
        again.type(CTRL_R + "FIR")
        again.ends_with("select 'first'\n           · as n;\nSearch: FIR")
        again.type(ENTER)
        again.shows("│ first │")


def test_ctrl_c_cancels_the_statement_and_keeps_the_session(terminal):
    terminal.run("set kept = 42;", "1 row")
    for _ in range(2):
        terminal.type(CTRL_L + "select system$wait(1, 'hours');" + ENTER)
        terminal.shows("Ctrl-C cancels")
        terminal.type(CTRL_C)
        terminal.ends_with(f"SQL execution canceled\n\n{PROMPT}")
    terminal.run("select $kept;", "42 │")


def test_an_error_has_a_caret(terminal):
    terminal.run("select 1," + ENTER + "'é', nothing;", "invalid identifier 'NOTHING'")
    assert "   2 | 'é', nothing;\n            ^" in terminal.text()


def test_control_characters_are_spelled_out(terminal):
    for name in ["table", "csv", "json"]:
        terminal.run(f".format {name}", PROMPT)
        terminal.run(r"select '\x1b]0;title\x07 \u009b \u202e' as c;", "1 row")
    terminal.run(r"select '\x1b]0;title\x07'::int;", r"\x1b]0;title\a")
    for raw in ["\x1b]", "\x07", "\u009b", "\u202e"]:
        assert raw.encode() not in terminal.received


def test_results_fit_the_screen(terminal):
    terminal.run("show databases;", "│ name ")
    terminal.run("select 1 as n, repeat('ab', 50) as s;", "│ 1 │ " + "ab" * 36 + " │\n│   │ " + "ab" * 14)
    terminal.run(".rows 3", PROMPT)
    terminal.run("select seq4() from table(generator(rowcount => 9));", "The first 3 are shown")
    terminal.run("create schema other;", "FIRN.OTHER>")


def test_a_paste_waits_for_enter(terminal):
    lines = "".join(f"\t{n},\n" for n in range(60))
    terminal.paste(f"select 'one';\nselect array_size([\n{lines}60]) as n;")
    terminal.ends_with("60]) as n;")
    assert "1 row" not in terminal.text()
    terminal.type(ENTER)
    terminal.shows("│ 61 │")


def test_sigterm_restores_the_terminal(terminal):
    terminal.process.send_signal(signal.SIGTERM)
    assert terminal.process.wait(PATIENCE_SECONDS) == 0
    assert termios.tcgetattr(terminal.slave)[3] & termios.ECHO


def sql(*flags, stdin="", **variables):
    return subprocess.run(
        [BINARY, "sql", *map(str, flags)], input=stdin, capture_output=True, text=True, env=os.environ | variables
    )


VALUES = r"""SELECT 12345678901234567890.57 AS n, 'a,"b"\n' AS s, '' AS e, NULL AS n, {'k': [1]} AS o, TRUE AS b,
    'NaN'::FLOAT AS f, '2024-03-05 10:20:30'::TIMESTAMP_NTZ AS t"""


def test_json_keeps_types_and_digits():
    assert json.loads(sql("--format", "json", "-q", VALUES).stdout, parse_float=Decimal) == [
        {"N": Decimal("12345678901234567890.57"), "S": 'a,"b"\n', "E": "", "N_2": None}
        | {"O": {"k": [1]}, "B": True, "F": "NaN", "T": "2024-03-05 10:20:30.000"}
    ]
    assert sql("--format", "json", "-q", "SELECT 1 WHERE FALSE").stdout == "[]\n"


def test_csv_tells_null_from_empty_and_has_every_chunk():
    assert '\n12345678901234567890.57,"a,""b""\n","",,' in sql("--format", "csv", stdin=VALUES).stdout
    many = sql("--format", "csv", "-q", "SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 300000)) ORDER BY 1")
    assert [row["N"] for row in csv.DictReader(io.StringIO(many.stdout))] == [str(n) for n in range(300000)]


def test_a_script_stops_at_its_first_error(tmp_path):
    script = tmp_path / "load.sql"
    script.write_text("CREATE TABLE t AS SELECT 1 AS n;\n\nSELECT 2; SELECT nope FROM t;\nDROP TABLE t;\n")
    failed = sql("-f", script, "--data", tmp_path / "data")
    assert failed.returncode == 1
    assert failed.stderr.startswith(f"{script}:3: error 000904")
    assert failed.stderr.endswith("   3 | SELECT 2; SELECT nope FROM t;\n" + " " * 24 + "^\n")
    assert sql("--data", tmp_path / "data", "--format", "csv", "-q", "SELECT * FROM t").stdout == "N\n1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows(tmp_path, encoding):
    script = tmp_path / "huts.sql"
    script.write_text("-- Huts\nCREATE TABLE hut AS SELECT 'Mönch\njoch' AS name;\n", encoding, newline="\r\n")
    query = ["--format", "csv", "-q", r"SELECT name = 'Mönch\njoch' AS same FROM hut"]
    assert sql("-f", script, "--data", tmp_path / "data").returncode == 0
    assert sql("--data", tmp_path / "data", *query).stdout == "SAME\ntrue\n"
    with Firn("--init", script, lake_port=None) as firn:
        assert sql("--server", f"127.0.0.1:{firn.port}", *query).stdout == "SAME\ntrue\n"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_a_script_in_another_encoding_does_not_start(tmp_path, encoding):
    script = tmp_path / "huts.sql"
    script.write_text("SELECT 1;\nSELECT 'Mönch';\n", encoding)
    failed = sql("-f", script)
    assert (failed.returncode, failed.stdout) == (1, "") and f"{script}:2: the text is not UTF-8" in failed.stderr


def last_rows(script):
    done = sql("--format", "json", "-q", script)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout[done.stdout.rindex("[\n") :])


def test_put_compresses_only_what_is_not_yet(tmp_path):
    (tmp_path / "huts [1].csv").write_text("1\n")
    (tmp_path / "packed").write_bytes(gzip.compress(b"2\n"))
    put = f"PUT 'file://{tmp_path}/*' @~/in"
    assert [(r["target"], r["source_compression"], r["status"]) for r in last_rows(put)] == [
        ("huts [1].csv.gz", "NONE", "UPLOADED"),
        ("packed", "GZIP", "UPLOADED"),
    ]
    assert last_rows(f"{put}; SELECT $1::INT AS n FROM @~ ORDER BY 1") == [{"N": 1}, {"N": 2}]
    assert {row["status"] for row in last_rows(f"{put}; {put}")} == {"SKIPPED"}
    assert {row["status"] for row in last_rows(f"{put}; {put} OVERWRITE = TRUE")} == {"UPLOADED"}


def test_get_returns_what_was_put(tmp_path):
    content = os.urandom(3_000_000)
    (tmp_path / "é [1].bin").write_bytes(content)
    script = f"PUT 'file://{tmp_path}/é [1].bin' @~/a/b AUTO_COMPRESS = FALSE; GET @~ file://{tmp_path}/new"
    assert last_rows(script) == [{"file": "é [1].bin", "size": len(content), "status": "DOWNLOADED", "message": ""}]
    assert [file.read_bytes() for file in (tmp_path / "new").iterdir()] == [content]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("PUT file://{0}/absent.csv @~", "no file matches"),
        ("PUT file://{0} @~", "is a folder"),
        ("GET @~ file://{0}/out", "no staged file matches"),
        ("PUT file://{0}/a.csv @~/x; PUT file://{0}/a.csv @~/y; GET @~ file://{0}/out", "have the same name"),
    ],
)
def test_a_transfer_that_cannot_be_made(tmp_path, script, cause):
    (tmp_path / "a.csv").write_text("1\n")
    failed = sql("-q", script.format(tmp_path))
    assert failed.returncode == 1 and cause in failed.stderr
    assert not (tmp_path / "out").exists()


def test_it_logs_in_to_a_server(tmp_path):
    with Firn(lake_port=None) as firn:
        firn.execute("CREATE USER guide PASSWORD = 'rope and axe'")
        flags = ["--server", f"127.0.0.1:{firn.port}", "--user", "guide", "-q", "SELECT CURRENT_USER()"]
        assert "GUIDE" in sql(*flags, FIRN_PASSWORD="rope and axe").stdout
        refused = sql(*flags, FIRN_PASSWORD="wrong")
        assert refused.returncode == 1 and "password" in refused.stderr

        with Terminal(tmp_path, *flags, "--ask-password") as terminal:
            terminal.shows("Password of guide:")
            eventually(lambda: termios.tcgetattr(terminal.slave)[3] & termios.ECHO, 0)
            terminal.type("rope and axe" + ENTER)
            terminal.shows("│ GUIDE ")
            assert "rope" not in terminal.text()


def test_it_trusts_only_the_certificate_that_it_is_given(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=firn -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    with Firn("--tls-cert", certificate, "--tls-key", key, lake_port=None) as firn:
        flags = ["--server", f"https://127.0.0.1:{firn.port}", "--format", "csv", "-q", "SELECT 1 AS n"]
        assert "certificate" in sql(*flags).stderr
        assert sql(*flags, "--ca-file", certificate).stdout == "N\n1\n"


def test_a_missing_server_is_explained():
    failed = sql("--server", f"127.0.0.1:{unused_port()}", "-q", "SELECT 1")
    assert failed.returncode == 1 and "Start one with 'firn serve'" in failed.stderr
