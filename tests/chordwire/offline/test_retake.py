import mido
import pytest

from chordwire.files.midi import read_midi, write_midi
from chordwire.files.midi_writer import Tempo
from chordwire.music.meter import Meter
from chordwire.offline.retake import hear_again
from chordwire.settings import Settings
from support.recordings import write_audio
from support.sounds import line, pluck
from support.synth import off, on

RIFF = [52, 57, 64, 59, 55]
ONSETS_S = [0.2 + 0.4 * index for index in range(len(RIFF))]


def take(folder, pitches):
    events = [on(0, 48, channel=1), off(2, 48, channel=1)]
    for at_s, pitch in zip(ONSETS_S, pitches, strict=False):
        events += [on(at_s + 0.05, pitch), off(at_s + 0.2, pitch)]
    tempos = [Tempo(0, 93, Meter(3, 4)), Tempo(1.1, 70, Meter(3, 4))]
    write_midi(folder / "a.mid", events, tempos=tempos, markers=[(0, "B♭")], programs={0: 25})
    return folder / "a.mid", write_audio(folder / "a.wav", line(pluck, RIFF, rate=16_000), 16_000)


def test_the_melody_is_heard_again_and_all_else_stays(tmp_path):
    path, sound = take(tmp_path, RIFF[:-1])
    before = mido.MidiFile(path).tracks
    assert hear_again(path, sound, Settings(preset="guitar"))
    melody = [note for note in read_midi(path).notes if not note.channel]
    assert [note.pitch for note in melody] == RIFF
    assert [note.onset_s for note in melody] == pytest.approx(ONSETS_S, abs=0.025)
    conductor, notes, chords = mido.MidiFile(path).tracks
    assert (conductor, notes[:2], chords) == (before[0], before[1][:2], before[2])


def test_a_melody_that_is_not_in_the_recording_stays(tmp_path):
    path, sound = take(tmp_path, [72, 74, 76, 77, 79])
    before = path.read_bytes()
    assert not hear_again(path, sound, Settings(preset="guitar"))
    assert path.read_bytes() == before
