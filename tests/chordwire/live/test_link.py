"""The real screen process on a pseudo-terminal, behind a minimal engine."""

import os
import re
import signal
import socket
import sys
from types import SimpleNamespace

import mido
import numpy as np
import pytest

from chordwire.live import link as link_module
from chordwire.live.link import Frame, ScreenLink, Snapshot, Stroke
from chordwire.output.events import Event
from support.terminal import Terminal

ENGINE = """
import os, sys, time
from chordwire.live.link import FRAME_S
from chordwire.live.link import ScreenLink
from chordwire.live.link import Snapshot

with ScreenLink() as link:
    os.write(2, b"ALSA lib: underrun\\n")
    name, taken = f"pids {os.getpid()} {link._process.pid}.", []
    while link.alive and ("quit", None) not in taken:
        link.show(Snapshot(input_name=name))
        taken += link.commands()
        time.sleep(FRAME_S)
print("engine took", *(command.name for command in taken), "and ended")
"""


@pytest.fixture
def terminal():
    # The outer shell keeps the terminal's session open after the engine, as a player's does.
    shell = ["sh", "-c", '"$@"; sleep 60', "sh"]
    with Terminal([*shell, sys.executable, "-c", ENGINE]) as terminal:
        terminal.wait_for("quit")
        terminal.wait_until(lambda: re.search(rb"pids \d+ \d+\.", terminal.output))
        terminal.engine_pid, terminal.screen_pid = map(
            int, re.search(rb"pids (\d+) (\d+)", terminal.output).groups()
        )
        assert terminal.modes != terminal.first_modes
        yield terminal


def is_restored(terminal):
    last = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", terminal.output))
    # Only line wrapping and the cursor are on in a terminal at rest.
    at_rest = {mode for mode, state in last.items() if state == b"h"} == {b"7", b"25"}
    return at_rest and b"\x1b[<u" in terminal.output and terminal.modes == terminal.first_modes


def test_keys_reach_the_engine_and_its_output_waits_for_the_end(terminal):
    terminal.type("mt\x03")
    terminal.wait_for("engine took mute tap quit and ended")
    assert is_restored(terminal)
    assert terminal.output.index(b"ALSA lib") > terminal.output.rindex(b"\x1b[?1049l")


def test_the_screen_restores_the_terminal_when_the_engine_is_killed(terminal):
    os.kill(terminal.engine_pid, signal.SIGKILL)
    terminal.wait_until(lambda: is_restored(terminal))
    assert b"Traceback" not in terminal.output


def test_the_engine_restores_the_terminal_when_the_screen_is_killed(terminal):
    os.kill(terminal.screen_pid, signal.SIGKILL)
    terminal.wait_for("engine took and ended")
    assert is_restored(terminal)


@pytest.fixture
def unread(monkeypatch):
    """A link, and the other end of its socket with no screen reading it."""
    ends = []

    def start(end):
        ends.append(end.dup())
        return SimpleNamespace(wait=lambda timeout: 0, poll=lambda: None, returncode=0)

    monkeypatch.setattr(link_module, "_start_screen", start)
    with ScreenLink() as link, ends[0] as end:
        yield link, end


def note(kind, number, time_s):
    return Event(time_s, mido.Message(kind, note=number))


def test_a_stuck_screen_never_blocks_the_engine_and_then_catches_up(unread):
    link, end = unread
    link.trace([note("note_on", 60, 0.0), note("note_on", 64, 0.0)])
    for _ in range(3000):  # Several times what the socket holds.
        link.show(Snapshot(peak=np.float32(0.5)))
    link.trace([note("note_off", 60, 1.0)])
    link.show(Snapshot())
    received = b""
    for _ in range(2):
        received += end.recv(1 << 22, socket.MSG_DONTWAIT)
        link.show(Snapshot(time_s=2.0))
    received += end.recv(1 << 22)
    frames = [Frame.decode(line) for line in received.splitlines()]
    assert len(frames) < 3000
    assert frames[0].snapshot == Snapshot(peak=0.5)
    assert frames[-1].strokes == [Stroke(0, 60, 0.0, 1.0), Stroke(0, 64, 0.0)]


def test_a_command_that_arrives_in_two_parts_is_taken_once(unread):
    link, end = unread
    end.sendall(b'["tap", null]\n["transp')
    assert link.commands() == [("tap", None)]
    end.sendall(b'ose", -2]\n')
    assert link.commands() == [("transpose", -2)]
    assert link.commands() == []
