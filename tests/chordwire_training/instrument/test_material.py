import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire_training.dictionary.harmonics import dominant_pitches
from chordwire_training.features import spectrogram
from chordwire_training.instrument import material
from chordwire_training.instrument.singles import named_pitches
from support.performances import RATE, duet, melody, play, save, save_note
from support.scores import midi


def gather(*paths, span=(21, 108)):
    told = []
    return material.gather(paths, span, tell=told.append), "\n".join(told)


def pitch_at(take, time_s):
    frame = spectrogram(take.audio, RATE)[round(100 * time_s) + 15]
    return dominant_pitches(frame[None], (21, 108)).pitches[0]


@pytest.mark.parametrize(
    ("stem", "pitch"),
    [
        *[("60", 60), ("060", 60), ("60-2", 60), ("piano_60_loud", 60), ("C4", 60), ("c4", 60)],
        *[("F#3", 54), ("Fs3", 54), ("F♯3", 54), ("F sharp 3", 54), ("Gb3", 54), ("bb2", 46)],
        *[("B2", 47), ("A0v12", 21), ("upright_Eb2_mf", 39), ("Piano.ff.Db5", 73)],
    ],
)
def test_a_name_gives_its_note(stem, pitch):
    assert named_pitches(stem)[0] == pitch


@pytest.mark.parametrize("stem", ["take 1", "sonata2", "2026-03-01", "Track 07", "memo", "200"])
def test_other_names_give_none(stem):
    assert named_pitches(stem) == []


def test_single_notes_are_labelled_and_each_bad_one_is_named(tmp_path):
    for name, pitch in {"C4.wav": 60, "64.flac": 64, "G4.WAV": 67, "48.wav": 48}.items():
        save_note(tmp_path / name, pitch)
    save_note(tmp_path / "72.wav", 72.45)
    save_note(tmp_path / "55.wav", 58)
    save_note(tmp_path / "50.wav", 50, level=4)
    save(tmp_path / "52.wav", np.zeros(RATE))
    (tmp_path / "53.wav").write_text("not sound")
    takes, told = gather(tmp_path)
    singles = [take for take in takes if take.single]
    assert sorted(take.notes[0, 2] for take in singles) == [48, 60, 64, 67, 72]
    for take in singles:
        onset_s, offset_s, pitch, _ = take.notes[0]
        assert pitch_at(take, onset_s) == pytest.approx(pitch, abs=0.1)
        assert np.argmax(np.abs(take.audio) > 0.03) / RATE == pytest.approx(onset_s, abs=0.005)
        assert offset_s - onset_s == pytest.approx(0.7, abs=0.08)
    assert len(told.splitlines()) == 5
    for line in ("72.wav: detuned, 4", "55.wav: it sounds as Bb3, not G3", "52.wav: silent"):
        assert line in told
    assert "50.wav: badly clipped" in told
    assert "53.wav" in told


@pytest.mark.parametrize(("semitones", "words"), [(12, "an octave higher"), (-2, "2 semitones lo")])
def test_notes_named_by_another_convention_are_learned_as_they_sound(tmp_path, semitones, words):
    for name, pitch in {"C3": 48, "E3": 52, "A3": 57}.items():
        save_note(tmp_path / f"{name}.wav", pitch + semitones)
    takes, told = gather(tmp_path)
    assert sorted(take.notes[0, 2] - semitones for take in takes) == [48, 52, 57]
    assert words in told


def test_a_tune_in_a_file_named_like_a_note_is_a_plain_recording(tmp_path):
    (take,), told = gather(save(tmp_path / "take 64.wav", play(melody())))
    assert (take.single, len(take.notes), told) == (False, 0, "")


def test_labels_come_from_a_midi_file_in_any_letter_case(tmp_path):
    recording = save(tmp_path / "TAKE.WAV", play(duet()))
    in_quarters = [(2 * start, 2 * (end - start), round(pitch)) for start, end, pitch, _ in duet()]
    (tmp_path / "take.mid").write_bytes(midi(("Piano", in_quarters)))
    (take,), told = gather(recording, tmp_path / "take.mid", tmp_path)
    assert np.sort(take.notes, axis=0) == pytest.approx(np.sort(duet(), axis=0), abs=0.003)
    assert told == ""


@pytest.mark.parametrize(
    ("lag_s", "semitones", "sharp", "words"),
    [(2, 0, 0, "after their sound"), (0, -12, 0, "an octave higher"), (0, 0, -0.32, "cents flat")],
)
def test_labels_are_brought_to_their_sound(tmp_path, lag_s, semitones, sharp, words):
    labels = duet() + np.array([lag_s, lag_s, semitones, 0])
    (take,), told = gather(save(tmp_path / "a.wav", play(duet(), semitones=sharp), labels))
    assert words in told
    assert sorted(take.notes[:, 2]) == sorted(duet()[:, 2])
    pace = 2 ** (sharp / 12)
    assert np.sort(take.notes[:, 0]) == pytest.approx(pace * duet()[:, 0], abs=0.025)
    assert (pitch_at(take, take.notes[-1, 0]) + 0.5) % 1 == pytest.approx(0.5, abs=0.1)


def test_our_own_transcription_is_neither_learned_from_nor_scored_against(command, tmp_path):
    assert command("transcribe", save(tmp_path / "take.wav", play(melody())))[0] == 0
    (take,), told = gather(tmp_path)
    assert len(take.notes) == 0
    assert "take.mid: it is Chordwire's own transcription" in told
    status, _, err = command("evaluate", tmp_path, "--preset", "piano")
    assert status == 2
    assert "own transcription" in err


def test_an_empty_label_file_is_named_as_such(tmp_path):
    (take,), told = gather(save(tmp_path / "a.wav", play(melody()), []))
    assert len(take.notes) == 0
    assert "a.notes.csv: it holds no notes" in told


def test_the_score_of_another_performance_is_not_learned_from(tmp_path):
    notes = melody(np.random.default_rng(0).integers(50, 80, 40))
    (take,), told = gather(save(tmp_path / "a.wav", play(notes), notes * [1.15, 1.15, 1, 1]))
    assert len(take.notes) == 0
    assert "a.notes.csv: these notes are not in time" in told


def test_playing_past_the_last_label_is_not_learned_as_silence(tmp_path):
    (take,), _ = gather(save(tmp_path / "a.wav", play(melody()), melody()[:6]))
    assert take.duration_s <= melody()[5, 1] + 1.01


def test_notes_beyond_the_base_are_counted(tmp_path):
    (take,), told = gather(save(tmp_path / "a.wav", play(duet()), duet()), span=(60, 90))
    assert len(take.notes) == 12
    assert "6 of 18 notes left out" in told


def test_a_little_clipping_is_named_and_kept(tmp_path):
    takes, told = gather(save(tmp_path / "a.wav", np.clip(play(melody(), level=1.3), -1, 1)))
    assert len(takes) == 1
    assert "a.wav: clipped now and then" in told


def test_sound_over_the_limit_is_left_out_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(material, "MOST_MINUTES", 0.03)
    takes, told = gather(*(save(tmp_path / f"{name}.wav", play(melody())) for name in "ab"))
    assert [take.duration_s < 3 for take in takes] == [True]
    assert "a.wav: the rest" in told
    assert "b.wav: left out" in told


def test_nothing_to_learn_from_is_refused(tmp_path):
    with pytest.raises(ChordwireError, match="holds no recordings"):
        gather(tmp_path)
    with pytest.raises(ChordwireError, match="no such file"):
        gather(tmp_path / "gone.wav")
    with pytest.raises(ChordwireError, match="none of the recordings"):
        gather(save(tmp_path / "a.wav", np.zeros(RATE)))
    save(tmp_path / "b.wav", play(melody()))
    (tmp_path / "b.notes.csv").write_text("onset,offset,pitch\n1,2,high\n")
    with pytest.raises(ChordwireError, match=r"b\.notes\.csv, line 2"):
        gather(tmp_path)
