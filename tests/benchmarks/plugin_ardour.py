"""Record the plugin's MIDI in headless Ardour 7, and score it beside `chordwire transcribe`.

    PYTHONPATH=realtime:offline_training:tests python tests/benchmarks/plugin_ardour.py CLIP

CLIP is a recording with its labels beside it, as `<name>.notes.csv`. The clip plays in real time
on an audio track, and a MIDI track records the notes and chords. The preset is an own one that
only the saved project holds. The project is then exported twice through a synthesizer, to see that
a bounce repeats.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import soundfile
import soxr

from chordwire import Session
from chordwire.bridge.controls import OWN, PRESETS, SWITCH
from chordwire.bridge.own import offer
from chordwire.cli.main import app
from chordwire.files.audio import read_audio
from chordwire.files.labels import read_labels
from chordwire.files.midi import read_midi
from chordwire.music import parts
from chordwire_training.evaluation.notes import match_notes, note_match
from support.plugin import installed_in

RATE = 48_000
ARDOUR_BPM = 120
SUPERCLOCKS_PER_SAMPLE = 282_240_000 // RATE
# Silence around the clip, so that the notes at its ends are recorded whole.
LEAD_IN_S = 1.0

BUILD_SESSION = """
local s = create_session(folder, "take", 48000)
local last, normal = ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal
local audio = s:new_audio_track(1, 2, nil, 1, "clip", last, normal, false):front()
audio:set_strict_io(false)
local plugin = ARDOUR.LuaAPI.new_plugin(s, "Chordwire", ARDOUR.PluginType[format], "")
assert(not plugin:isnil() and audio:add_processor_by_index(plugin, 0, nil, true) == 0)
local one = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
local midi = s:new_midi_track(one, one, false, ARDOUR.PluginInfo(), nil, nil, 1, "notes", last,
    normal, false):front()
midi:input():midi(0):connect(audio:output():midi(0):name())
for name, choice in pairs({Preset = own, Chords = chords_on, Delay = 0}) do
    assert(ARDOUR.LuaAPI.set_processor_param(plugin, parameter(plugin, name), choice))
end
await_engine(plugin)
print("> delay told to Ardour on choosing Aligned: " .. plugin:signal_latency() .. " frames")
s:save_state("", false, false, false, false, false)
sleep(1)
print("> after saving: " .. plugin:signal_latency() .. " frames")
"""

RECORD = """
local s = load_session(folder, "take")
local audio = s:route_by_name("clip")
local plugin = audio:nth_plugin(0)
await_engine(plugin)
assert(value(plugin, "Preset") == own, "the project did not keep the preset")
local arm = s:route_by_name("notes"):rec_enable_control()
arm:set_value(1, PBD.GroupControlDisposition.NoGroup)
sleep(0.5)
s:maybe_enable_record(false)
s:request_roll(ARDOUR.TransportRequestSource.TRS_UI)
local late = false
repeat
    sleep(0.2)
    late = late or value(plugin, "Status") ~= LISTENING
until s:transport_sample() > frames + 48000
s:request_stop(false, false, ARDOUR.TransportRequestSource.TRS_UI)
sleep(1)
arm:set_value(0, PBD.GroupControlDisposition.NoGroup)
print("> after reopening: " .. plugin:signal_latency() .. " frames; late: " .. tostring(late))
local synth = ARDOUR.LuaAPI.new_plugin(s, "ACE Reasonable Synth", ARDOUR.PluginType.LV2, "")
assert(audio:add_processor_by_index(synth, 1, nil, true) == 0)
"""

PROLOGUE = """
AudioEngine:set_backend("None (Dummy)", "", "")
local function parameter(processor, name)
    local plugin, nth = processor:to_insert():plugin(0), 0
    for index = 0, plugin:parameter_count() - 1 do
        if plugin:parameter_is_control(index) then
            if plugin:parameter_label(index) == name then return nth end
            nth = nth + 1
        end
    end
end
local function value(plugin, name)
    return (ARDOUR.LuaAPI.get_processor_param(plugin, parameter(plugin, name)))
end
local LISTENING = 1
local function await_engine(plugin)
    for _ = 1, 1500 do if value(plugin, "Status") == LISTENING then break end sleep(0.2) end
    sleep(3)
    assert(value(plugin, "Status") == LISTENING, "the engine is not listening")
end
"""
EPILOGUE = 's:save_state("", false, false, false, false, false); close_session(); print("> done")'


def run_lua(script, home, **values):
    lines = [f"local {name} = {value!r}" for name, value in values.items()]
    (home / "script.lua").write_text("\n".join([*lines, PROLOGUE, script, EPILOGUE]))
    done = subprocess.run(["ardour7-lua", home / "script.lua"], capture_output=True, text=True)
    said = [line[2:] for line in done.stdout.splitlines() if line.startswith("> ")]
    assert said[-1:] == ["done"], done.stdout + done.stderr
    print(*said[:-1], sep="\n", end="\n" if said[:-1] else "")


def place_clip(session, audio):
    """Ardour's Lua cannot import without the editor, so the region goes into the session file."""
    soundfile.write(session / "interchange/take/audiofiles/clip.wav", audio, RATE, "FLOAT")
    tree = ElementTree.parse(session / "take.ardour")
    add = ElementTree.SubElement
    add(tree.find("Sources"), "Source", name="clip.wav", type="audio", id="9001", channel="0")
    end = f"a{len(audio) * SUPERCLOCKS_PER_SAMPLE}"
    region = {"name": "clip", "id": "9002", "type": "audio", "channels": "1", "start": "a0"}
    region |= {"length": f"{end}@a0", "source-0": "9001", "master-source-0": "9001"}
    add(tree.find("Playlists/Playlist[@type='audio']"), "Region", region)
    extent = {"id": "9003", "name": "session", "start": "a0", "end": end, "locked": "0"}
    add(tree.find("Locations"), "Location", extent, flags="IsSessionRange")
    tree.write(session / "take.ardour")


def notes_in(path, channel=parts.MELODY.channel):
    notes = [note for note in read_midi(path).notes if note.channel == channel]
    return np.array([(note.onset_s, note.offset_s, note.pitch) for note in notes])


def bounce(session, path):
    command = ["ardour7-export", "-b", "float", "-o", path, session, "take"]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return soundfile.read(path)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clip", type=Path)
    parser.add_argument("--format", choices=("lv2", "vst3"), default="lv2")
    parser.add_argument("--preset", choices=PRESETS[:-1], default="guitar")
    options = parser.parse_args()

    labels = read_labels(options.clip.with_suffix(".notes.csv"))[:, :3] + (LEAD_IN_S, LEAD_IN_S, 0)
    audio = np.pad(soxr.resample(*read_audio(options.clip), RATE), round(LEAD_IN_S * RATE))
    with tempfile.TemporaryDirectory() as folder, installed_in(Path(folder)) as home:
        session = home / "take"
        if options.format == "vst3":
            scanner = ["/usr/lib/ardour7/ardour-vst3-scanner", home / ".vst3/Chordwire.vst3"]
            subprocess.run(["env", "LD_LIBRARY_PATH=/usr/lib/ardour7", *scanner], check=True)
        choices = {"own": PRESETS.index(OWN), "chords_on": SWITCH.index(True)}
        offer({"instrument": options.preset})
        run_lua(BUILD_SESSION, home, folder=str(session), format=options.format.upper(), **choices)
        (home / ".config/chordwire/plugin-own.json").unlink()
        shutil.rmtree(home / ".cache/chordwire")
        place_clip(session, audio)
        run_lua(RECORD, home, folder=str(session), frames=len(audio), **choices)
        takes = session.glob("interchange/*/midifiles/*.mid")
        take = max(takes, key=lambda path: path.stat().st_size)
        recorded, chords_s = notes_in(take), notes_in(take, parts.CHORDS.channel)[:, 0]
        bounces = [bounce(session, home / f"bounce-{number}.wav") for number in (1, 2)]

        clip, written = session / "interchange/take/audiofiles/clip.wav", home / "file.mid"
        command = ["transcribe", str(clip), "-o", str(written), "--preset", options.preset]
        app([*command, "--response", "balanced"], standalone_mode=False)
        transcribed = notes_in(written)

    for name, notes in (("plugin", recorded), ("transcribe", transcribed)):
        errors_s = [notes[j, 0] - labels[i, 0] for i, j in match_notes(labels, notes)]
        print(
            f"{name:10} {len(notes)} notes, F1 {note_match(labels, notes).f1:.3f}, "
            f"median onset error {1000 * np.median(errors_s):+.1f} ms"
        )
    band = Session(RATE, preset=options.preset, chords=True, bpm=ARDOUR_BPM).process(audio)
    wanted_s = [
        time for time, m, _ in band if m.type == "note_on" and m.channel == parts.CHORDS.channel
    ]
    for name, times_s in (("plugin", chords_s), ("session", wanted_s)):
        lag_s = np.median(np.unique(times_s) % (60 / ARDOUR_BPM))
        print(f"{name:10} chords come a median of {1000 * lag_s:.0f} ms after the beat")
    # The clip passes through too, so a bounce that held no notes would just be the clip.
    synthesized = np.corrcoef(bounces[0][: len(audio), 0], audio)[0, 1] < 0.99
    print(f"two bounces are equal: {synthesized and np.array_equal(*bounces)}")


if __name__ == "__main__":
    main()
