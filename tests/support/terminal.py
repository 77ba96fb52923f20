"""Runs a program on a pseudo-terminal, as a player's shell would."""

import os
import pty
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress

import pyte

from support.launch import after


class Terminal:
    """An 80 by 24 terminal. Leaving the `with` block ends whatever still runs on it."""

    def __init__(self, command, env=None):
        self._master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._slave, (24, 80))
        self.first_modes = self.modes
        self.output = b""
        self._screen = pyte.Screen(80, 24)
        self._emulator, self._emulated = pyte.ByteStream(self._screen), 0
        self.process = subprocess.Popen(
            after("import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0)", command),
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env=(env or os.environ) | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
            start_new_session=True,
        )

    @property
    def modes(self):
        return termios.tcgetattr(self._slave)

    @property
    def screen(self):
        """The cells as a player sees them now."""
        self._emulator.feed(self.output[self._emulated :])
        self._emulated = len(self.output)
        return self._screen

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def read(self, wait_s=0.05):
        if select.select([self._master], [], [], wait_s)[0]:
            self.output += os.read(self._master, 65_536)

    def wait_until(self, condition, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, self.output[-2000:]
            self.read()

    def wait_for(self, text):
        self.wait_until(lambda: text.encode() in self.output)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)
