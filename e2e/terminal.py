"""`firn sql` at a terminal, read through a terminal emulator."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pyte
from harness import BINARY, eventually

UP, ENTER, TAB, BACKSPACE = "\x1b[A", "\r", "\t", "\x7f"
CTRL_C, CTRL_D, CTRL_E, CTRL_L, CTRL_R = "\x03", "\x04", "\x05", "\x0c", "\x12"


class Terminal:
    """`firn sql` with flags, started in a home folder. Its results go to the screen, or to the file stdout."""

    def __init__(self, home, *flags, env=os.environ, stdout=None):
        self.screen = pyte.Screen(80, 40)
        self.received = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 80, 0, 0))
        self.process = subprocess.Popen(
            [BINARY, "sql", *flags],
            stdin=slave,
            stdout=stdout or slave,
            stderr=slave,
            cwd=home,
            env={**env, "HOME": str(home)},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.slave = slave

    def text(self):
        while select.select([self._master], [], [], 0)[0]:
            data = os.read(self._master, 65536)
            self.received += data
            self._stream.feed(data)
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def type(self, keys):
        os.write(self._master, keys.encode())

    def paste(self, text):
        self.type("\x1b[200~" + text.replace("\n", ENTER) + "\x1b[201~")

    def shows(self, text):
        eventually(lambda: text if text in self.text() else self.text(), text)

    def ends_with(self, text):
        eventually(lambda: text if self.text().endswith(text) else self.text(), text)

    def run(self, keys, shown):
        """Clear the screen, enter keys, and wait for a text and the next prompt."""
        self.type(CTRL_L)
        eventually(lambda: "\n" in self.text(), False)
        self.type(keys + ENTER)
        self.shows(shown)
        eventually(lambda: self.text().endswith(">") and self.text().count("\n") > 0, True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self.slave)
