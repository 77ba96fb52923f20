from dataclasses import replace
from xml.etree import ElementTree

import mido
import numpy as np
import pytest
import soundfile

from chordwire import Event
from chordwire.files.midi import read_midi, write_midi
from chordwire.files.midi_writer import Tempo
from chordwire.music.meter import Meter
from chordwire.music.note import Note
from chordwire.music.parts import MELODY
from chordwire.output.channels import Channels
from chordwire.output.settle import Settler
from chordwire.settings import Settings
from support.rhythms import GRACE, LANG_SYNE, WEASEL, events_of, perform
from support.sounds import mix, sing

RATE = 16_000


def in_time(melody, bpm, start_s=0.0):
    beats, lengths, pitches = np.array(melody).T
    times_s = start_s + np.array([beats, beats + 0.9 * lengths]) * 60 / bpm
    return np.column_stack([*times_s, pitches])


def melody_of(path):
    return [replace(note, track=0) for note in read_midi(path).notes if note.channel == 0]


def markers_of(path):
    return [message.text for message in mido.MidiFile(path) if message.type == "marker"]


def places_in_bar(path):
    """Each melody note's place in quarter notes, as a DAW would show it."""
    meters = read_midi(path).meters
    places = []
    for note in melody_of(path):
        start, meter = max(entry for entry in meters if entry[0] <= note.onset_quarters + 0.2)
        bar = meter.beats_per_bar * meter.quarters_per_beat
        places.append((note.onset_quarters - start + 0.2) % bar - 0.2)
    return np.array(places)


@pytest.fixture
def waltz(tmp_path):
    path = tmp_path / "grace.MID"
    write_midi(path, events_of(in_time(GRACE[0], 93)), bpm=93, meter=Meter(3, 4))
    return path


def test_a_midi_melody_keeps_its_bars_and_gains_chords_bass_and_markers(command, waltz):
    status, output, _ = command("harmonize", waltz)
    result = waltz.with_name("grace-chords.mid")
    assert status == 0
    assert "G major, 3/4, 93 BPM" in output
    score = read_midi(result)
    assert score.track_names[1:] == ["Melody", "Chords", "Bass"]
    assert melody_of(result) == melody_of(waltz)
    markers = markers_of(result)
    assert markers[-1] == "G"
    triads = {name.rstrip("679") for name in markers}
    assert {"G", "D"} <= triads <= {"G", "C", "D", "Em", "Am", "Bm"}
    bass = [note for note in score.notes if note.channel == 2]
    assert len(bass) == len(markers)
    assert {note.onset_quarters % 1 for note in bass} == {0}


@pytest.mark.parametrize("seed", range(3))
def test_the_slips_in_a_sung_takes_midi_file_buy_no_chords(command, tmp_path, seed):
    rows, settler = in_time(GRACE[0], 93), Settler(Channels.of(Settings(bend_range=12)))
    rows[:, 2] += np.random.default_rng(seed).normal(0, 0.45, len(rows))
    for onset_s, offset_s, pitch in rows.tolist():
        note = Note(MELODY, round(pitch), 80)
        settler.add([note.on(onset_s, pitch)._replace(bent_to=pitch), note.off(offset_s, pitch)])
    write_midi(take := tmp_path / "take.mid", settler.take()[0], bpm=93, meter=Meter(3, 4))
    command("harmonize", take, "-o", result := tmp_path / "out.mid")
    assert [note.pitch for note in melody_of(result)] == np.rint(rows[:, 2]).tolist()
    assert {name.rstrip("679") for name in markers_of(result)} <= {"G", "C", "D", "Em", "Am", "Bm"}


def test_one_run_writes_a_chart_a_mix_and_a_pattern(command, waltz, tmp_path):
    chart, wav, midi = (tmp_path / name for name in ("out.TXT", "out.wav", "out.mid"))
    _, output, _ = command(
        "harmonize", waltz, "-o", chart, "-o", wav, "-o", midi, "--pattern=waltz"
    )
    assert chart.read_text() in output
    assert "| G . ." in output
    sound, rate = soundfile.read(wav)
    assert len(sound) / rate == pytest.approx(melody_of(waltz)[-1].offset_s + 2, abs=0.5)
    assert 0.2 < np.abs(sound).max() < 1
    notes = read_midi(midi).notes
    assert {note.onset_quarters % 3 for note in notes if note.channel == 1} == {1, 2}


@pytest.mark.parametrize(
    ("tune", "meter"), [(LANG_SYNE, "4/4"), (GRACE, "3/4"), (WEASEL, "6/8")], ids=["4", "3", "6"]
)
def test_a_free_take_is_right_in_both_seconds_and_bars(command, tmp_path, tune, meter):
    (melody, beats_per_bar), source, result = tune, tmp_path / "in.mid", tmp_path / "out.mid"
    notes = perform(melody, 96, seed=2).notes
    write_midi(source, events_of(notes))
    _, output, _ = command("harmonize", source, "-o", result)
    assert f", {meter}, " in output
    assert [note.onset_s for note in melody_of(result)] == pytest.approx(notes[:, 0], abs=0.002)
    written = np.array(melody)[:, 0].round(6) % beats_per_bar * (1.5 if meter == "6/8" else 1)
    assert places_in_bar(result)[1:] == pytest.approx(written[1:], abs=0.12)
    command("harmonize", source, "-o", result, "--quantize", "1/8", "--overwrite")
    assert places_in_bar(result)[1:] == pytest.approx(written[1:], abs=0.003)


@pytest.mark.parametrize(("bpm", "origin"), [(90, "from the melody"), (120, "from the file")])
def test_the_default_tempo_is_believed_only_if_it_was_played_to(command, tmp_path, bpm, origin):
    notes = in_time(LANG_SYNE[0], bpm)
    notes[:, 0] += np.random.default_rng(0).normal(0, 0.012, len(notes))
    write_midi(tmp_path / "in.mid", events_of(notes))
    _, output, _ = command("harmonize", tmp_path / "in.mid")
    assert f"4/4, {bpm} BPM" in output
    assert origin in output


@pytest.mark.parametrize("options", [(), ("--meter", "3/4")])
def test_a_pickup_bar_and_tempo_changes_survive(command, tmp_path, options):
    source, result = tmp_path / "in.mid", tmp_path / "out.mid"
    notes = in_time(GRACE[0], 60, start_s=-2)
    notes[:, :2] = np.interp(notes[:, :2], [0, 25, 125], [0, 25, 75])
    tempos = [Tempo(0, 60, Meter(1, 4)), Tempo(1, 60, Meter(3, 4)), Tempo(25, 120, Meter(3, 4))]
    write_midi(source, events_of(notes), tempos=tempos)
    command("harmonize", source, "-o", result, "--pattern", "waltz", *options)
    assert melody_of(result) == melody_of(source)
    assert read_midi(result).meters == read_midi(source).meters
    bass = [note.onset_quarters for note in read_midi(result).notes if note.channel == 2]
    assert {*range(1, 90, 3)} <= {*bass}


@pytest.mark.parametrize(("program", "name"), [(0, "Piano"), (25, "Guitar")])
def test_chords_played_to_a_click_keep_their_instrument_and_bars(command, tmp_path, program, name):
    source, result, page = (tmp_path / name for name in ("in.mid", "out.mid", "out.musicxml"))
    chords = [(48, 55, 64), (53, 57, 60), (43, 50, 59), (48, 55, 64)] * 2
    notes = in_time([(beat, 1, pitch) for beat in range(32) for pitch in chords[beat // 4]], 93)
    notes[:, 0] += np.random.default_rng(0).uniform(0, 0.04, len(notes))
    write_midi(source, events_of(notes), bpm=93, programs={0: program})
    assert "tempo from the file" in command("harmonize", source, "-o", result, "-o", page)[1]
    assert read_midi(result).programs[0] == program
    assert ElementTree.parse(page).findtext(".//part-name") == name


def test_the_melody_is_found_among_other_tracks_or_chosen(command, tmp_path):
    source, notes = tmp_path / "band.mid", in_time(GRACE[0], 120)
    parts = {1: [-24], 2: [0], 3: [0, 4, 7]}
    events = [
        Event(time, message.copy(channel=channel, note=message.note + up))
        for channel, ups in parts.items()
        for up in ups
        for time, message, _ in events_of(notes)
    ]
    write_midi(source, events, tracks={1: "Low", 2: "Flute \x1b[2J", 3: "Pads"})
    _, output, _ = command("harmonize", source, "-o", tmp_path / "a.mid")
    assert r"track 2 (Flute \x1b[2J)" in output
    command("harmonize", source, "-o", tmp_path / "b.mid", "--track", "low")
    assert [melody_of(tmp_path / name)[0].pitch for name in ("a.mid", "b.mid")] == [62, 38]
    status, _, errors = command("harmonize", source, "--track", "4")
    assert (status, "1 (Low), 2 (Flute" in errors) == (2, True)


def test_a_flat_recording_gets_concert_pitch_midi_and_a_mix_in_its_own_tuning(command, tmp_path):
    notes = in_time(LANG_SYNE[0][:28], 120, start_s=0.3)
    placed = [
        (on, sing(pitch - 0.4, off - on - 0.07, RATE, level=0.03)) for on, off, pitch in notes
    ]
    voice, source = mix(placed, RATE), tmp_path / "my tåke.flac"
    soundfile.write(source, voice, RATE)
    midi, wav = tmp_path / "out.mid", tmp_path / "out.wav"
    timing = ("--bpm", 120, "--downbeat", 0.3, "--quantize", "1/8")
    status, output, _ = command("harmonize", source, "-o", midi, "-o", wav, *timing)
    assert (status, "F major, 4/4, 120 BPM" in output) == (0, True)
    assert [note.pitch for note in melody_of(midi)] == notes[:, 2].tolist()
    assert [note.onset_s for note in melody_of(midi)] == pytest.approx(notes[:, 0], abs=0.002)

    sound = soundfile.read(wav)[0][: len(voice)].mean(axis=1)
    singer = voice * (sound @ voice) / (voice @ voice)
    band = sound - singer
    assert 0.2 < band.std() / singer.std() < 0.8
    spectrum = np.abs(np.fft.rfft(band))
    pitch = 69 + 12 * np.log2(spectrum.argmax() * RATE / len(band) / 440)
    assert pitch % 1 == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_few_notes_are_enough(command, tmp_path, count):
    write_midi(tmp_path / "in.mid", events_of(in_time(GRACE[0][:count], 83, start_s=-1.4)))
    assert command("harmonize", tmp_path / "in.mid")[0] == 0
    assert markers_of(tmp_path / "in-chords.mid")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "out.pdf"), ".mid, .musicxml, .cho, .txt or .wav"),
        (("-o", "taken.txt"), "--overwrite"),
        (("-o", "grace.MID", "--overwrite"), "is the input"),
        (("--key", "H"), "not a key"),
        (("--pattern", "tango"), "choose from held"),
        (("--quantize", "1/7"), "not a note value"),
        (("--downbeat", "1"), "needs --bpm"),
        (("--bpm", "110"), "own 93 BPM"),
        (("--meter", "fast"), "not a metre"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(
    command, waltz, monkeypatch, arguments, cause
):
    monkeypatch.chdir(waltz.parent)
    waltz.with_name("taken.txt").write_text("mine")
    before = {path: path.read_bytes() for path in waltz.parent.iterdir()}
    status, _, errors = command("harmonize", waltz, *arguments)
    assert (status, cause in errors) == (2, True)
    assert {path: path.read_bytes() for path in waltz.parent.iterdir()} == before


def test_input_without_a_melody_is_refused_with_the_cause(command, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    write_midi(tmp_path / "empty.mid", [])
    write_midi(tmp_path / "endless.mid", events_of([(0, 1, 60), (20_000, 20_001, 62)]))
    (tmp_path / "text.mid").write_text("la la la")
    for name, cause in {
        "silence.wav": "no melody was heard",
        "empty.mid": "no pitched notes",
        "endless.mid": "over the limit",
        "text.mid": "not a standard MIDI file",
        "missing.wav": "missing.wav",
    }.items():
        status, _, errors = command("harmonize", tmp_path / name)
        assert (status, cause in errors) == (2, True), errors
