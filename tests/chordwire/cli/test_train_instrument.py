import re

import numpy as np
import pytest

from chordwire import Transcriber
from chordwire.cli import listen
from chordwire.files.audio import read_audio
from chordwire.notes.instrument import load_instrument
from chordwire_training.evidence import adapt
from chordwire_training.instrument import training
from support.performances import RATE, TUNE, duet, melody, play, save, save_note
from support.sounds import pink_noise


def pitches_heard(preset):
    events = Transcriber(preset, RATE).process(play(melody()))
    return tuple(event.message.note for event in events if event.message.type == "note_on")


@pytest.fixture
def adapted(monkeypatch):
    """Stand in for the slow fitting of evidence weights, and keep the takes that it is given."""
    given = []

    def unchanged(instrument, takes, **_):
        given.extend(takes)
        return instrument.model

    monkeypatch.setattr(adapt, "adapt_evidence", unchanged)
    return given


def test_plain_recordings_give_a_working_preset_and_the_same_one_again(command, tmp_path):
    for seed in range(2):
        save(tmp_path / "in" / f"[red]{seed}.wav", play(duet(seed=seed), slope=0.5))
    save(tmp_path / "in" / "[red]\x1b.wav", np.zeros(RATE))
    for name in ("a.yaml", "b.yaml"):
        status, out, err = command("train", "instrument", tmp_path / "in", "-o", tmp_path / name)
    assert status == 0
    # Nine are played. The whole-file pass stands in for labels, and adds up to two, such as the F#5
    # at which partials of D3 and F#4 coincide.
    assert re.search(r"Pitches heard: (9|10|11), from C3 to (D5|F#5)\.", out)
    assert "the notes that `transcribe` finds in it stood in" in " ".join(out.split())
    assert "[red]\\x1b.wav: silent" in err
    first, again = (load_instrument(tmp_path / name) for name in ("a.yaml", "b.yaml"))
    assert np.array_equal(first.atoms, again.atoms)
    assert not np.allclose(first.atoms, load_instrument("piano").atoms, atol=0.01)
    assert pitches_heard(tmp_path / "a.yaml") == TUNE


def test_a_preset_that_tests_worse_keeps_the_tables_of_its_base(command, tmp_path, monkeypatch):
    piano = load_instrument("piano")
    deaf = piano.model._replace(live=piano.model.live | {"output_bias": np.full((1, 6), -200.0)})
    monkeypatch.setattr(adapt, "adapt_evidence", lambda *_, **__: deaf)
    save(tmp_path / "take.wav", play(notes := melody(TUNE * 5)), notes)
    status, out, _ = command("train", "instrument", tmp_path, "-o", tmp_path / "mine.yaml")
    assert status == 0
    assert next(row for row in out.splitlines() if "note starts" in row).split()[2] == "0.000"
    assert out.splitlines()[-1].startswith("Worse than piano in note starts")
    before, after = (read_audio(tmp_path / f"mine-{when}.wav")[0] for when in ("before", "after"))
    assert before.std() > 1.2 * after.std() > 0  # only the recording is left
    mine = load_instrument(tmp_path / "mine.yaml")
    assert all(np.array_equal(mine.tables[name], table) for name, table in piano.tables.items())


def test_what_was_held_back_for_the_test_is_learned_after_it(command, tmp_path, adapted):
    save(tmp_path / "take.wav", play(melody()), melody())
    assert command("train", "instrument", tmp_path, "-o", tmp_path / "mine.yaml")[0] == 0
    before_the_test, after_it = adapted
    assert len(before_the_test.notes) < len(after_it.notes) == len(TUNE)


@pytest.mark.parametrize(("base", "guessed"), [("guitar", [*TUNE]), ("solo", [])])
def test_enough_plain_playing_teaches_a_chordal_preset_the_notes_that_its_base_hears(
    command, tmp_path, monkeypatch, adapted, base, guessed
):
    monkeypatch.setattr(training, "_SHORTEST_TO_GUESS_S", 5)
    take = save(tmp_path / "take.wav", play(melody()))
    assert command("train", "instrument", take, "--base", base, "-o", tmp_path / "a.yaml")[0] == 0
    assert [round(pitch) for each in adapted[-1:] for pitch in each.notes[:, 2]] == guessed


def test_listening_trains_on_what_it_records_and_keeps_earlier_takes(
    command, tmp_path, monkeypatch, adapted
):
    def record_player(base, folder, *, device, channel):
        assert (base, folder.name, device, channel) == ("guitar", "mine-takes-2", "USB", 2)
        return [save_note(folder / f"{pitch}.wav", pitch) for pitch in (52, 57)]

    monkeypatch.setattr(listen, "record_player", record_player)
    save_note(tmp_path / "mine-takes" / "70.wav", 70)
    how = ("--listen", "--base", "guitar", "--input", "USB", "--channel", 2)
    status, out, _ = command("train", "instrument", "-o", tmp_path / "mine.yaml", *how)
    assert status == 0
    assert [take.notes[0, 2] for take in adapted] == [52, 57]
    assert "untested" in out
    mine, guitar = load_instrument(tmp_path / "mine.yaml"), load_instrument("guitar")
    assert mine.settings.keys == guitar.settings.keys


def test_a_preset_outlives_the_file_that_was_its_base(command, tmp_path, adapted):
    (base := tmp_path / "narrow.yaml").write_text("base: piano\nlow_pitch: 60\nhigh_pitch: 80\n")
    note = save_note(tmp_path / "E4.wav", 64)
    assert command("train", "instrument", note, "--base", base, "-o", tmp_path / "a.yaml")[0] == 0
    base.unlink()
    assert load_instrument(tmp_path / "a.yaml").atom_pitches.tolist() == list(range(60, 81))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o new.yaml", "add --listen"),
        ("noise.wav -o new.txt", "must end in .yaml"),
        ("--listen -o old.yaml", "old.yaml exists"),
        ("noise.wav -o new.yaml --base harp", "no instrument named 'harp'"),
        ("noise.wav -o new.yaml --channel 2", "add --listen"),
        ("noise.wav -o new.yaml", "no note in the range of piano"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(
    command, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(listen, "record_player", lambda *_, **__: pytest.fail("it recorded"))
    save(tmp_path / "noise.wav", pink_noise(1, RATE))
    (tmp_path / "old.yaml").write_text("mine")
    status, _, err = command("train", "instrument", *arguments.split())
    assert status == 2
    assert cause in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["noise.wav", "old.yaml"]
