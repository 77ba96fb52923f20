"""The real screen process on a pseudo-terminal, behind a minimal engine."""

import os
import re
import signal
import socket
import sys
from contextlib import suppress

import mido
import numpy as np
import pytest

from chordwire.live.link import Link
from chordwire.live.protocol import LOOPBACK, Frame, Snapshot, Stroke, dial
from chordwire.music.position import BeatPosition
from chordwire.output.events import Event
from support.jack_server import wait_until
from support.terminal import Terminal

ENGINE = """
import os, sys, time
from chordwire.live.link import ScreenLink
from chordwire.live.protocol import FRAME_S, Snapshot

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
def unread():
    """A link, and the other end of its socket with no display reading it."""
    with Link() as link, dial(link.address) as end:
        end.settimeout(0.01)
        yield link, end


def frames_until(link, end, snapshot):
    """Show `snapshot` until the display has it, and return all the frames and their lines."""
    frames, lines, unread = [Frame(Snapshot())], [], b""
    while frames[-1].snapshot.time_s != snapshot.time_s:
        link.show(snapshot)
        with suppress(TimeoutError):
            unread += end.recv(1 << 22)
        *whole, unread = unread.split(b"\n")
        for line in whole:
            frames.append(Frame.decode(line, frames[-1].snapshot))
        lines += whole
    return frames[1:], lines


def note(kind, number, time_s):
    return Event(time_s, mido.Message(kind, note=number))


def test_a_stuck_display_never_blocks_the_engine_and_then_catches_up(unread):
    link, end = unread
    link.trace([note("note_on", 60, 0.0), note("note_on", 64, 0.0)])
    for count in range(3000):  # Many times what the socket holds.
        link.show(Snapshot(peak=np.float32(0.5), notice=f"{count:2000}"))
    link.trace([note("note_off", 60, 1.0)])
    link.trace_pitch(1.0, 60.25)
    frames, _ = frames_until(link, end, Snapshot(time_s=2.0))
    caught_up = next(frame for frame in frames if frame.snapshot.time_s)
    assert len(frames) < 3000
    assert frames[0].snapshot.peak == 0.5
    assert caught_up.strokes == [Stroke(0, 60, 0.0, 1.0), Stroke(0, 64, 0.0)]
    assert caught_up.curve == [[1.0, 60.25]]


def test_any_status_field_travels_by_name_and_only_when_it_changes(unread):
    link, end = unread
    status = {"chart": (("G", "D"), ("Em",)), "beat": BeatPosition(1.5, 3, 90.0, 1.0, True)}
    link.show(Snapshot(status=status | {"bar": 0}))
    frames, lines = frames_until(link, end, Snapshot(time_s=1.0, status=status | {"bar": 1}))
    last = frames[-1].snapshot
    assert (last.status["chart"], last.status["bar"]) == ([["G", "D"], ["Em"]], 1)
    assert last.pulse["beats_per_bar"] == 3
    assert sum(b"Em" in line for line in lines) == 1


def test_a_caller_without_the_secret_hears_nothing_and_shuts_nobody_out():
    with Link() as link, socket.create_connection((LOOPBACK, link.address.split()[0])) as stranger:
        stranger.sendall(b'["mute", true]\n' * 4)
        link.show(Snapshot())
        assert link.commands() == []
        with dial(link.address) as end:
            end.settimeout(0.01)
            frames_until(link, end, Snapshot(time_s=1.0))
        with suppress(ConnectionResetError):
            assert stranger.recv(1) == b""


def test_a_command_in_two_parts_is_taken_once_and_a_lost_display_ends_the_run(unread):
    link, end = unread
    frames_until(link, end, Snapshot(time_s=1.0))
    end.sendall(b'["tap", null]\n["transp')
    assert wait_until(link.commands, "a command") == [("tap", None)]
    end.sendall(b'ose", -2]\n')
    assert wait_until(link.commands, "a command") == [("transpose", -2)]
    assert link.commands() == []
    end.close()
    assert wait_until(link.commands, "the end") == [("quit", None)]
