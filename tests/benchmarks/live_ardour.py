"""Check that headless Ardour 7 records from `chordwire live` the notes that `transcribe` finds.

    export PYTHONPATH=realtime:offline_training:tests
    python tests/benchmarks/live_ardour.py AUDIO [--backend jack]

Ardour also leads by its MIDI clock, at 93 BPM in 3/4, which the take must show.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile
import soxr

from chordwire.cli.main import app
from chordwire.files.audio import read_audio
from chordwire.files.midi import read_midi
from chordwire_training.evaluation.notes import note_match
from support.jack_command import PORTS, START_S, Stage
from support.jack_server import RATE, JackServer, require, wait_until

BPM = 93
LEAST_F1 = 0.9

# Each side waits for the other by the names of empty files.
RECORD = f"""
local function say(word) io.open(folder .. "/" .. word, "w"):close() end
local function await(word) while not io.open(folder .. "/" .. word) do sleep(0.1) end end
AudioEngine:set_backend("JACK", "", "")
ARDOUR.config():set_send_midi_clock(true)
local s = create_session(folder .. "/song", "song", {RATE})
local map = Temporal.TempoMap.write_copy()
map:set_tempo(Temporal.Tempo({BPM}, {BPM}, 4), Temporal.timepos_t(0))
map:set_meter(Temporal.Meter(3, 4), Temporal.timepos_t(0))
Temporal.TempoMap.update(map)
local midi = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
local track = s:new_midi_track(midi, midi, false, ARDOUR.PluginInfo(), nil, nil, 1, "notes",
    ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal, false):front()
track:rec_enable_control():set_value(1, PBD.GroupControlDisposition.NoGroup)
say("armed"); await("patched")
s:maybe_enable_record(false)
s:request_roll(ARDOUR.TransportRequestSource.TRS_UI)
repeat sleep(0.1) until s:transport_sample() > 0
say("rolling"); await("played")
s:request_stop(false, false, ARDOUR.TransportRequestSource.TRS_UI); sleep(2)
s:save_state("", false, false, false, false, false); close_session()
"""


def record(stage, audio, backend, preset):
    folder, server = stage.folder, stage.server
    (folder / "record.lua").write_text(f"local folder = {str(folder)!r}\n{RECORD}")
    command, env = ["ardour7-lua", folder / "record.lua"], server.env | {"HOME": str(folder)}
    with (folder / "ardour.log").open("w") as log:
        ardour = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def await_word(word):
        wait_until(lambda: (folder / word).exists() or ardour.poll() is not None, word, START_S)
        assert ardour.poll() is None, (folder / "ardour.log").read_text()

    try:
        await_word("armed")
        clock = ["--clock", "MIDI Clock out", "--meter", "3/4"]
        stage.start(backend, "--preset", preset, *clock)
        server.connect(PORTS[backend][1], "notes/midi_in")
        (folder / "patched").touch()
        await_word("rolling")
        stage.player.play(audio)
        stage.player.wait()
        assert stage.stop() == 0, stage.errors
        (folder / "played").touch()
        ardour.wait(START_S)
    finally:
        ardour.terminate()
    return max(folder.glob("song/interchange/*/midifiles/*.mid"), key=lambda p: p.stat().st_size)


def notes_in(path, stretch=1.0):
    notes = read_midi(path).notes
    return np.array([(n.onset_s * stretch, n.offset_s * stretch, n.pitch) for n in notes])


def best_f1(reference, notes):
    """Return the F1 at the best constant shift, since each file starts at a time of its own."""
    shifts_s = np.subtract.outer(notes[:8, 0], reference[:8, 0]).ravel()
    return max(note_match(reference, notes - (shift_s, shift_s, 0)).f1 for shift_s in shifts_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--preset", default="guitar")
    parser.add_argument("--backend", choices=PORTS, default="jack")
    options = parser.parse_args()
    require("ardour7-lua")

    audio = np.pad(soxr.resample(*read_audio(options.audio), RATE), RATE)
    # Under a real-time server, Ardour does not start for a user who has no such allowance.
    server = JackServer("ardour", period=1024, real_time=False)
    with tempfile.TemporaryDirectory() as name, server, Stage(server, Path(name)) as stage:
        # Ardour's own files count beats and hold no tempo, which reads as 120 BPM.
        recorded = notes_in(record(stage, audio, options.backend, options.preset), 120 / BPM)
        soundfile.write(clip := stage.folder / "clip.wav", audio, RATE, "FLOAT")
        as_live = ["--preset", options.preset, "--response", "balanced"]
        app(["transcribe", str(clip), *as_live], standalone_mode=False)
        found, kept = notes_in(clip.with_suffix(".mid")), notes_in(stage.take)
        marks = {message.type: message for message in mido.MidiFile(stage.take).tracks[0]}

    scores = [best_f1(found, notes) for notes in (recorded, kept)]
    bpm, meter = mido.tempo2bpm(marks["set_tempo"].tempo), marks["time_signature"]
    print(
        f"transcribe finds {len(found)} notes; Ardour has {len(recorded)}, F1 {scores[0]:.3f}\n"
        f"the take has {len(kept)}, F1 {scores[1]:.3f}, "
        f"and ends at {bpm:.1f} BPM in {meter.numerator}/{meter.denominator}"
    )
    sys.exit(0 if min(scores) >= LEAST_F1 and abs(bpm - BPM) < 1 and meter.numerator == 3 else 1)


if __name__ == "__main__":
    main()
