import io
import os
import struct
from contextlib import suppress

import mido
import pytest

from chordwire import ChordwireError, Event
from chordwire.files.midi import read_midi, write_midi
from chordwire.files.midi_writer import MidiWriter, Tempo, steady_tempo
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.song.sheets import midi_parser
from support.recordings import mutants
from support.synth import off, on

END = "00 FF2F00"
C_FOR_A_BEAT = "00 903C50 60 803C00"


def smf(*tracks, kind=1, division=96):
    """Return a file whose tracks are given in hexadecimal: a delay in ticks, then a message."""
    bodies = [bytes.fromhex(track + END) for track in tracks]
    header = struct.pack(">4sIHHh", b"MThd", 6, kind, len(tracks), division)
    return header + b"".join(b"MTrk" + struct.pack(">I", len(body)) + body for body in bodies)


@pytest.fixture
def read(tmp_path):
    def read(content, **how):
        (tmp_path / "song.mid").write_bytes(content)
        return read_midi(tmp_path / "song.mid", **how)

    return read


def spans(score):
    return [(round(n.onset_s, 3), round(n.offset_s, 3), n.pitch) for n in score.notes]


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        pytest.param("00 903C50 60 3C00 00 3E50 60 3E00", [(0, 0.5, 60), (0.5, 1, 62)], id="zero"),
        pytest.param("00 992450 60 892400" + C_FOR_A_BEAT, [(0.5, 1, 60)], id="drums"),
        pytest.param("00 B0407F" + C_FOR_A_BEAT + "60 B04000", [(0, 1, 60)], id="pedal"),
        pytest.param(
            "00 B0407F" + 2 * C_FOR_A_BEAT + "60 B04000", [(0, 0.5, 60), (0.5, 1.5, 60)], id="again"
        ),
        pytest.param("00 B1407F" + C_FOR_A_BEAT + "60 B14000", [(0, 0.5, 60)], id="other pedal"),
        pytest.param(
            "00 903C50 60 903C50 00 803C00 60 803C00", [(0, 0.5, 60), (0.5, 1, 60)], id="on, off"
        ),
        pytest.param("00 903C50 60 B07B00 60 C005", [(0, 0.5, 60)], id="all notes off"),
        pytest.param("00 903C50 60 E00040", [(0, 0.5, 60)], id="never ended"),
        pytest.param("00 903C50 00 F0027EF7 00 FF010141 60 3C00", [(0, 0.5, 60)], id="running"),
        pytest.param("00 FF5902 30FF 00 FF5800" + C_FOR_A_BEAT, [(0, 0.5, 60)], id="junk meta"),
        pytest.param("00 B06500 00 6402 00 0642" + C_FOR_A_BEAT, [(0, 0.5, 62)], id="tuned up"),
        pytest.param("00 F007 7F7F0404003FF7" + C_FOR_A_BEAT, [(0, 0.5, 59)], id="all tuned"),
        pytest.param("00 F00A 411042124011150119F7" + C_FOR_A_BEAT, [], id="made drums"),
    ],
)
def test_notes_are_read_as_they_sound(read, track, expected):
    assert spans(read(smf(track, kind=0))) == expected


def test_the_pedal_can_be_left_out(read):
    assert spans(read(smf("00 B0407F" + C_FOR_A_BEAT + "60 B04000"), pedal=False)) == [(0, 0.5, 60)]


def test_the_first_tracks_tempo_changes_govern_the_others(read):
    conductor = "00 FF5804 06031808 00 FF5902 FD01 30 FF5103 0F4240"
    score = read(smf(conductor, "00 FF0304 566F6978" + 2 * C_FOR_A_BEAT))
    assert spans(score) == [(0, 0.75, 60), (0.75, 1.75, 60)]
    assert [note.offset_quarters for note in score.notes] == [1, 2]
    assert (score.tempos, score.meters, score.keys) == ([(0.5, 60)], [(0, (6, 8))], [(0, "Cm")])
    assert score.track_names == ["", "Voix"]


def test_type_2_timecode_and_unknown_chunks(read):
    assert spans(read(smf(C_FOR_A_BEAT, C_FOR_A_BEAT, kind=2))) == [(0, 0.5, 60), (0.5, 1, 60)]
    assert spans(read(smf(C_FOR_A_BEAT, division=-25 * 256 + 40))) == [(0, 0.096, 60)]
    with_chunk = smf(C_FOR_A_BEAT).replace(b"MTrk", b"XFIH\0\0\0\2hiMTrk")
    assert spans(read(with_chunk + b"\x1a" * 20)) == [(0, 0.5, 60)]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"", "is empty"),
        (lambda: b"X:1\nK:C\nCDEF", "not a standard MIDI file"),
        (lambda: smf(C_FOR_A_BEAT, C_FOR_A_BEAT)[:-6], "cut off or damaged in track 2"),
        (lambda: smf("00 3C50"), "damaged in track 1"),
        (lambda: smf(C_FOR_A_BEAT, division=0), "ticks have no length"),
        (lambda: smf("FFFFFF7F" + C_FOR_A_BEAT[2:]), "limit of 12 hours"),
        (lambda: smf(C_FOR_A_BEAT * 51), "limit of 100"),
        (lambda: smf(C_FOR_A_BEAT) + bytes(4_000_000), "limit of 4 MB"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(read, monkeypatch, make, words):
    monkeypatch.setattr(midi_parser, "MOST_MESSAGES", 100)
    with pytest.raises(ChordwireError, match=rf"song\.mid: .*{words}"):
        read(make())


def test_a_damaged_file_is_read_or_refused(read):
    conductor = "00 FF5804 06031808 00 FF5902 FD01 30 FF5103 0F4240 00 F007 7F7F0404003FF7"
    whole = smf(conductor, "00 FF0301 41 00 B0407F 00 C001" + 3 * C_FOR_A_BEAT)
    for content in mutants(whole, 10 * int(os.environ.get("MUTANTS", 30))):
        with suppress(ChordwireError):
            for note in read(content).notes:
                assert 0 <= note.onset_s < note.offset_s
                assert 0 <= note.pitch <= 127


def starts(file):
    """Return (seconds, quarter notes) of each note-on, as another program reads them."""
    found, seconds, ticks = [], 0.0, 0
    for timed, ticked in zip(file, mido.merge_tracks(file.tracks), strict=True):
        seconds, ticks = seconds + timed.time, ticks + ticked.time
        if timed.type == "note_on":
            found.append((seconds, ticks / file.ticks_per_beat))
    return found


def test_two_hours_at_an_awkward_tempo_do_not_drift(tmp_path):
    times = [0.123 + 7.77 * index for index in range(927)]
    events = [event for time in times for event in (on(time, 60), off(time + 0.1, 60))]
    write_midi(tmp_path / "a.mid", events, bpm=93.7, meter=Meter(6, 8))
    found = [seconds for seconds, _ in starts(mido.MidiFile(tmp_path / "a.mid"))]
    assert found == pytest.approx(times, abs=0.0004)


@pytest.mark.parametrize("downbeat_s", [0.0, 0.04, 1.234, 3.9, 60 / 93 * 3])
def test_a_late_downbeat_falls_on_a_bar_line_at_its_own_time(tmp_path, downbeat_s):
    time = downbeat_s + 30 * 60 / 93
    tempos = steady_tempo(93, Meter(3, 4), downbeat_s)
    write_midi(tmp_path / "a.mid", [on(time, 60), off(time + 1, 60)], tempos=tempos)
    [(seconds, quarters)] = starts(mido.MidiFile(tmp_path / "a.mid"))
    meters = read_midi(tmp_path / "a.mid").meters
    assert seconds == pytest.approx(time, abs=0.001)
    assert meters[-1][1] == (3, 4)
    assert (quarters - meters[-1][0]) % 3 == 0
    assert meters[-1][0] in (0, meters[0][1].numerator / 4)


def test_parts_get_named_tracks_and_markers_their_places(tmp_path):
    events = [make(1 + (make is off), 60, channel=part) for part in range(3) for make in (on, off)]
    write_midi(tmp_path / "a.mid", events, markers=[(2, "B♭"), (1, "=C")])
    tracks = mido.MidiFile(tmp_path / "a.mid", charset="utf-8").tracks
    assert [track.name for track in tracks] == ["Chordwire", "Notes", "Chords", "Bass"]
    assert [(m.time, m.text) for m in tracks[0] if m.type == "marker"] == [
        (1920, "=C"),
        (1920, "B♭"),
    ]


def test_the_key_is_named_and_each_part_that_plays_gets_one_program(tmp_path):
    events = [make(1 + (make is off), 60, channel=part) for part in range(2) for make in (on, off)]
    events.append(Event(0, mido.Message("program_change", channel=1, program=25)))
    name = str(tmp_path / "a.mid")
    write_midi(name, events, key=Key(6, minor=True), programs={0: 53, 1: 4, 2: 33})
    programs = [(m.channel, m.program) for m in mido.MidiFile(name) if m.type == "program_change"]
    assert (programs, read_midi(name).keys) == ([(0, 53), (1, 25)], [(0, "F#m")])


def test_a_growing_file_follows_a_new_tempo_and_forgets_its_tail():
    writer = MidiWriter(steady_tempo(120, None), {})
    writer.add([on(1, 60), off(1.5, 60)])
    writer.to_bytes([on(9, 70), Event(9, mido.MetaMessage("marker", text="G"))])
    writer.change(Tempo(2, 60, Meter()))
    writer.add([on(3, 62), off(4, 62)])
    file = mido.MidiFile(file=io.BytesIO(writer.to_bytes()))
    assert starts(file) == [(1, 2), (3, 5)]
    assert file.length == 4
