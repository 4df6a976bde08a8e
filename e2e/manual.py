"""Follows a page of the manual from top to bottom, as a reader would, in a folder of its own.

| A fenced block of | Is |
|---|---|
| Any language, under a comment that is a file's name | Saved as that file |
| Any language, under the comment "From PATH" | Found, word for word, in that file of the repository |
| `sh` | Run a command at a time. A server stays up, as in another terminal, until the next one starts. |
| `sql` | Pasted into one `firn sql` on that server |
| `python`, `js`, `java`, `go` | Run as a program |
| `text` | Found in what the block before it printed, which must fail if this shows an error, and only then |

A page starts with `firn serve --lake` running. Its ports are exchanged for free ones.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BINARY, CLIENTS, JAVA, PATIENCE_SECONDS, ROOT, TOOLS, Process, eventually
from markdown_it import MarkdownIt
from terminal import CTRL_L, ENTER, Terminal

GATEWAY, LAKE, POLARIS = "8484", "4566", "8181"
SERVES = re.compile(r"(\w+=\S+ )*(bin/)?firn (serve|demo --serve)\b")
HEADLINE = re.compile(r"(?:--|#|//) (From )?([\w/-]+\.\w+)\n")


@dataclass
class Block:
    place: str
    language: str
    text: str
    shown: str | None = None


def blocks(page):
    found = []
    for token in MarkdownIt().parse((ROOT / page).read_text()):
        if token.type not in ("fence", "code_block"):
            continue
        if token.info == "text" and found and found[-1].shown is None:
            found[-1].shown = token.content
        else:
            found.append(Block(f"{page}:{token.map[0] + 1}", token.info, token.content))
    return found


def commands(script):
    return [line for line in script.replace("\\\n", " ").splitlines() if line.strip() and not line.startswith("#")]


class Reader(ExitStack):
    """excuses are the starts of the commands and blocks that are not to run."""

    def __init__(self, home, excuses):
        super().__init__()
        self.home, self.excuses, self.unused_excuses = home, excuses, set(excuses)
        self.ports = {port: self._reserve_port() for port in (GATEWAY, LAKE, POLARIS)}
        self._server, self._terminal = self.enter_context(ExitStack()), None

        # Whatever is meant for another machine meets a proxy that refuses it.
        refuser = f"http://127.0.0.1:{self._reserve_port()}"
        proxies = {"http_proxy": refuser, "https_proxy": refuser, "no_proxy": "127.0.0.1,localhost"}
        path = [home / ".local/bin", Path(BINARY).parent, Path(sys.executable).parent, TOOLS / "clients/bin"]
        self.env = os.environ | proxies | {name.upper(): value for name, value in proxies.items()}
        self.env |= {
            "HOME": str(home),
            "PWD": str(home),
            "PATH": os.pathsep.join(map(str, [*path, TOOLS / "dbt/bin", os.environ["PATH"]])),
            "FIRN_LISTEN": self.localized(f"127.0.0.1:{GATEWAY}"),
            "FIRN_LAKE_LISTEN": self.localized(f"127.0.0.1:{LAKE}"),
            "SNOWFLAKE_CLI_IGNORE_NEW_VERSION_WARNING": "true",
        }
        for name in ["MAKEFLAGS", "PREFIX", "DESTDIR", "PYTHONDONTWRITEBYTECODE"]:
            self.env.pop(name, None)
        self._copy_the_clone()

    def _reserve_port(self):
        """Keep a port from other programs. A server may still listen on it, and until then it refuses."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return str(holder.getsockname()[1])

    def _copy_the_clone(self):
        leftovers = shutil.ignore_patterns("__pycache__", "target", "logs", ".*")
        shutil.copytree(
            ROOT / "examples",
            self.home / "examples",
            ignore=leftovers,
            copy_function=lambda source, copy: self.save(copy, Path(source).read_text()),
        )
        shutil.copy(ROOT / "Makefile", self.home)
        for name, target in [("bin", Path(BINARY).parent), (".tools", TOOLS)]:
            (self.home / name).symlink_to(target)

    def localized(self, text):
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)
        return text.replace("0.0.0.0:", "127.0.0.1:")

    def save(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        file.write_text(self.localized(text))
        return file

    def follow(self, block):
        print(f"{block.place}\n{block.text}")  # pytest shows it if the test failed
        if block.language != "sh" and self._excused(block.text):
            assert block.shown is None, f"{block.place} does not run, so nothing checks its result"
            return
        if headline := HEADLINE.match(block.text):
            if headline[1]:
                assert block.text[headline.end() :] in (ROOT / headline[2]).read_text(), block.place
            else:
                self.save(headline[2], block.text)
            succeeded, output = True, ""
        else:
            run = getattr(self, f"run_{block.language}", None)
            assert run, f"{block.place}: nothing runs a block of '{block.language}'; give its reason in NOT_RUN"
            succeeded, output = run(self.localized(block.text))
        shown = self.localized(block.shown or "")
        should_fail = re.search(r"\b[Ee]rror[ :]", shown)
        if succeeded == bool(should_fail) or f"\n{shown}" not in f"\n{output}\n":
            pytest.fail(f"{block.place} {'succeeded' if succeeded else 'failed'}, and printed:\n{output}")

    def _excused(self, text):
        matching = {start for start in self.excuses if text.startswith(self.localized(start))}
        self.unused_excuses -= matching
        return bool(matching)

    def run_sh(self, script):
        output = ""
        for command in commands(script):
            if self._excused(command):
                self._check_without_running(command)
            elif SERVES.match(command):
                output += self.serve(command)
            else:
                # The binary is built already. The variables, and with them the folder, pass to the next command.
                lines = ['make() { command make --old-file=build "$@"; }', command, 'env -0 > "$HOME/.environment"']
                succeeded, printed = self._run("bash", "-e", "-o", "pipefail", "-c", "\n".join(lines))
                output += printed
                if not succeeded:
                    return False, output
                variables = (self.home / ".environment").read_text().split("\0")[:-1]
                self.env = dict(variable.split("=", 1) for variable in variables)
        return True, output

    def _check_without_running(self, command):
        subprocess.run(["bash", "-n", "-c", command], check=True)
        if command.startswith("make "):
            dry_run = command.replace("make", "make --dry-run", 1).replace(".tools/", f"{TOOLS}/")
            subprocess.run(["bash", "-c", dry_run], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        for package in re.findall(r" (\./[\w/]+)", command) if command.startswith("go ") else []:
            assert (ROOT / package).is_dir(), command

    def serve(self, command):
        self._server.close()
        self._terminal = None
        server = Process(["bash", "-c", f"exec env {command}"], "Connect with", cwd=self.env["PWD"], env=self.env)
        return self._server.enter_context(server).output()

    def run_sql(self, script):
        results = self.home / ".results"
        if not self._terminal:
            with results.open("a") as stdout:
                terminal = Terminal(self.home, "--server", self.env["FIRN_LISTEN"], env=self.env, stdout=stdout)
            self._terminal = self._server.enter_context(terminal)
            terminal.ends_with(">")
        terminal = self._terminal
        results.write_text("")
        terminal.type(CTRL_L)
        eventually(lambda: "\n" in terminal.text(), False)
        terminal.paste(script.strip())
        terminal.type(ENTER)
        eventually(lambda: bool(re.search(r"\n\n.*>\Z", terminal.text())) or terminal.text(), True)
        error = re.search(r"^Error[\s\S]*", terminal.text(), re.MULTILINE)
        return not error, results.read_text() + (error[0] if error else "")

    def run_python(self, program):
        # Snowpark needs an older connector, and so has an environment of its own.
        python = TOOLS / "clients/bin/python" if re.search("snowpark|adbc", program) else sys.executable
        return self._run(python, "-c", program)

    def run_js(self, program):
        file = self.save("node/main.mjs", program)
        file.with_name("node_modules").symlink_to(CLIENTS / "node/node_modules")
        return self._run("node", file)

    def run_java(self, program):
        return self._run(*JAVA, self.save("Main.java", program))

    def run_go(self, program):
        build = ["go", "build", "-o", self.home / "main", self.save("main.go", program)]
        subprocess.run(build, cwd=CLIENTS / "go", check=True)
        return self._run(self.home / "main")

    def _run(self, *command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(
            command, cwd=self.env["PWD"], env=self.env, text=True, timeout=5 * PATIENCE_SECONDS, **streams
        )
        return done.returncode == 0, done.stdout
