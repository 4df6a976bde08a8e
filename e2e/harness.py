"""Runs the built binary and other servers on loopback, and talks to Firn through Snowflake's connector."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import snowflake.connector
from local_lake import Lake

ROOT = Path(__file__).parent.parent
BINARY = os.environ.get("E2E_FIRN_BINARY", ROOT / "bin" / "firn")
CLIENTS, TOOLS = ROOT / "e2e" / "clients", ROOT / ".tools"
JAVA = ["java", "-Dfile.encoding=UTF-8", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", TOOLS / "jdbc" / "*"]
PATIENCE_SECONDS = 90  # only a failing test waits this long


def eventually(probe, expected):
    """Wait until probe() returns expected."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (got := probe()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert got == expected


def unused_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Process:
    """A server, started and awaited until its output matches a pattern."""

    def __init__(self, command, ready, **options):
        self._directory = tempfile.TemporaryDirectory()
        self._log = Path(self._directory.name, "log")
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        self.pid = self._process.pid
        try:
            eventually(lambda: bool(re.search(ready, self.output())) or self._process.poll() is not None, True)
            self.ready = re.search(ready, self.output())
            assert self.ready, f"{command[0]} exited:\n{self.output()}"
        except BaseException:
            self.kill()
            raise

    def output(self):
        return self._log.read_text()

    def stop(self):
        """Ask the server to stop, and return its exit status."""
        self._process.terminate()
        return self._process.wait(PATIENCE_SECONDS)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output())  # pytest shows it if the test failed
        self._directory.cleanup()


class Firn(Process):
    """`firn serve`, with a lake unless lake_port is None."""

    def __init__(self, *flags, lake_port=0):
        command = [BINARY, "serve", "--listen", "127.0.0.1:0", *map(str, flags)]
        if lake_port is not None:
            command += ["--lake", "--lake-listen", f"127.0.0.1:{lake_port}"]
        self._connection = None
        super().__init__(command, r"Firn is listening on \S+:(\d+)\n(?:The lake is listening on (\S+)\n)?")
        self.port = int(self.ready[1])
        self.lake = Lake(self.ready[2]) if self.ready[2] else None

    def connect(self, **login):
        return snowflake.connector.connect(
            host="127.0.0.1",
            port=self.port,
            protocol="http",
            account="test",
            enable_server_session_keep_alive_auto_detection=False,
            **(login or {"user": "test", "password": "test"}),
        )

    def execute(self, script):
        """Run statements in one lasting session, and return the last one's cursor."""
        self._connection = self._connection or self.connect()
        return self._connection.execute_string(script)[-1]

    def rows(self, script):
        return self.execute(script).fetchall()

    def records(self, script):
        cursor = self.execute(script)
        return [dict(zip((column.name for column in cursor.description), row, strict=True)) for row in cursor]

    def value(self, script):
        [(value,)] = self.rows(script)
        return value

    def json(self, script):
        return json.loads(self.value(script))

    def run_example(self, name):
        return self.rows((ROOT / "examples" / f"{name}.sql").read_text())

    def refusal(self, script):
        """Return the message of the Snowflake error that a script must end in."""
        with pytest.raises(snowflake.connector.ProgrammingError) as caught:
            self.execute(script)
        error = caught.value
        assert error.errno > 0 and re.fullmatch(r"\w{5}", error.sqlstate), error
        return error.raw_msg

    def kill(self):
        self._disconnect()
        super().kill()

    def stop(self):
        self._disconnect()
        return super().stop()

    def _disconnect(self):
        if self._connection:
            self._connection.close(retry=False)
            self._connection = None


class Demo(Process):
    """`firn demo --serve`."""

    def __init__(self):
        command = [BINARY, "demo", "--serve", "--listen", "127.0.0.1:0", "--lake-listen", "127.0.0.1:0"]
        super().__init__(command, r"Firn is listening on (\S+)\n[\s\S]*JDBC")
        self.url = self.ready[1]
