"""The shim with an engine that is missing or wrong."""

import os
import sys

import numpy as np
import pytest

from chordwire.bridge import controls
from chordwire.bridge.protocol import Controls
from chordwire.music.chords import Chord
from chordwire.music.names import note_name
from chordwire.song.sheets.symbols import parse_symbol
from support.clap_host import ClapInstance
from support.jack_server import wait_until
from support.plugin import use_engine

ENGINE_OF_PROTOCOL_99 = """
import mmap, struct
struct.pack_into("I", mmap.mmap(0, 0), 12, 99)
"""


@pytest.fixture
def clap(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    use_engine(tmp_path / "removed")
    return home / ".clap/Chordwire.clap"


def status_after_starting(track):
    def settled():
        track.run(np.zeros(1))
        return track.label("Status") != "Starting"

    wait_until(settled, "a status")
    return track.label("Status")


def test_with_no_engine_audio_passes_and_a_bounce_finishes(clap):
    audio = np.linspace(-1, 1, 24_000, dtype=np.float32)
    with ClapInstance(clap) as track:
        track.set("Delay", "Aligned")
        track.render_offline(True)
        through = track.run(audio)
        assert np.array_equal(through[1, track.latency :], audio[: -track.latency])
        assert track.label("Status") == "No engine: run chordwire plugin install"
        assert not track.messages


def test_a_new_instance_holds_nothing_back_and_meters_its_input(clap):
    audio = np.linspace(-0.1, 0.1, 480, dtype=np.float32)
    with ClapInstance(clap) as track:
        assert (track.label("Delay"), track.latency) == ("Lowest", 0)
        assert np.array_equal(track.run(audio)[0], audio)
        assert track.label("Input level") == "-20"
        track.run(np.zeros(24_000))
        assert track.label("Input level") == "-30"


def test_a_mono_track_passes_through(clap):
    audio = np.linspace(-1, 1, 24_000, dtype=np.float32)
    with ClapInstance(clap, channels=1) as track:
        track.set("Delay", "Aligned")
        [through] = track.run(audio)
        assert np.array_equal(through[track.latency :], audio[: -track.latency])


def test_the_hosts_lists_are_the_engines(clap):
    with ClapInstance(clap) as track:

        def labels(name):
            values = range(round(track.parameters[name].highest) + 1)
            return [track.label(name, value) for value in values]

        lists = {"Preset": controls.PRESETS, "Style": controls.STYLES, "Timing": controls.TIMINGS}
        lists |= {"Response": controls.RESPONSES, "Scale": controls.SCALES}
        lists |= {"Pattern": controls.PATTERNS, "Key": controls.KEY_NAMES}
        for name, names in lists.items():
            for label, wanted in zip(labels(name), names, strict=True):
                assert label.lower() in ([wanted.lower()] if wanted else ["auto", "off"])
        assert labels("Lowest note") == [note_name(note) for note in range(128)]
        chords = [(root, kind) for kind in controls.CHORD_KINDS for root in range(12)]
        assert [parse_symbol(label).pitch_classes for label in labels("Chord played")[1:]] == [
            Chord(*chord).pitch_classes for chord in chords
        ]
        saved = track.save().partition(b"parameters_begin__\0")[2].split(b"\0")[:-3:2]
    inputs = [name for name, _ in Controls._fields_ if name not in ("status", "freewheel")]
    assert [symbol.decode().removeprefix("dpf_") for symbol in saved] == inputs[:-5]


def test_a_bounce_gives_up_on_an_engine_that_keeps_failing(clap):
    use_engine("/bin/false")
    with ClapInstance(clap) as track:
        track.render_offline(True)
        track.run(np.zeros(480))
        assert track.label("Status") == "Engine stopped: restarting"


def test_another_protocol_is_refused_by_name(clap, tmp_path, capfd):
    (tmp_path / "engine.py").write_text(ENGINE_OF_PROTOCOL_99)
    use_engine(sys.executable, tmp_path / "engine.py")
    with ClapInstance(clap) as track:
        assert status_after_starting(track) == "Versions differ: run chordwire plugin install"
    assert "the plugin speaks protocol 2 and the engine protocol 99" in capfd.readouterr().err


def test_without_a_record_the_engine_is_found_on_the_path(clap, home, tmp_path, monkeypatch):
    """It gets neither the host's open files nor the paths to the host's own libraries."""
    (home / ".config/chordwire/plugin-engine.txt").unlink()
    monkeypatch.setenv("PYTHONHOME", "/the/hosts/python")
    report, script = tmp_path / "report", tmp_path / "chordwire"
    with (tmp_path / "project").open("w") as project:
        os.set_inheritable(project.fileno(), True)
        held = f"$(test -e /proc/$$/fd/{project.fileno()} && echo project)"
        script.write_text(f'#!/bin/sh\necho "$*|$PYTHONHOME|{held}" >> "{report}"\n')
        script.chmod(0o755)
        with ClapInstance(clap) as track:
            assert status_after_starting(track) == "Engine stopped: restarting"
    assert report.read_text().splitlines()[0] == "plugin serve||"
