from unittest.mock import Mock

import numpy as np
import pytest

from chordwire import Harmonizer
from chordwire.chords import modes, smoothing
from chordwire.chords.filter import ChordFilter
from chordwire.chords.model import ChordModel
from chordwire.chords.smoothing import reviewed
from chordwire.chords.states import named_from_c
from chordwire.chords.style import load_style
from chordwire.files.audio import read_audio
from chordwire_training.corpora.sheets import read_lead_sheets
from chordwire_training.harmonization import training
from chordwire_training.harmonization.counting import count
from chordwire_training.harmonization.exponents import Likelihood, fit_exponents
from chordwire_training.harmonization.fitting import fit_memory
from chordwire_training.harmonization.scoring import accuracy, score_style, submodel_pictures
from chordwire_training.harmonization.songs import songs_of
from chordwire_training.papers import labelled, references
from chordwire_training.papers.chord_tables import markdown
from support.scores import abc
from support.singers import ARPEGGIOS, BPM, Accompaniment, in_time

JUDGE = training._judge
PLAIN = {"C": "CEG", "F": "FAc", "G": "GBd"}
# A songbook with a habit of its own: where others play F, it plays D minor.
QUIRKY = {"C": "CEG", "Dm": "FAc", "G": "GBd"}


def write_book(path, chords, tunes):
    rng, (one, four, five) = np.random.default_rng(0), chords

    def bar(name):
        notes = [*chords[name], rng.choice(list(chords[name]))]
        return f'"{name}"' + "".join([notes[0], *rng.permutation(notes[1:])])

    bodies = ("|".join(map(bar, 2 * [one, four, five, one])) + "|]" for _ in range(tunes))
    path.write_text("\n".join(abc(body) for body in bodies))
    return path


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    return read_lead_sheets(
        [write_book(tmp_path_factory.mktemp("book") / "a.abc", PLAIN, 12)]
    ).items


@pytest.fixture(scope="module")
def songs(sheets):
    return songs_of(sheets)


def test_counts_are_by_degree_in_the_key(songs):
    tonality = count(songs[:1])["tonality"]
    assert {degree: tonality[0, degree] for degree in np.flatnonzero(tonality)} == {
        0: 16,
        5: 8,
        7: 8,
    }


def test_a_style_learns_the_habit_of_a_songbook(command, tmp_path):
    book, style = write_book(tmp_path / "book.abc", QUIRKY, 10), tmp_path / "mine.yaml"
    (tmp_path / "empty.abc").write_text(abc("CDEF|GABc|]"))
    status, output, errors = command("train", "style", tmp_path, "-o", style)
    assert status == 0
    assert output.splitlines()[-1].startswith("Better than general in surprise at your chords")
    before, after = (read_audio(tmp_path / f"mine-{when}.wav")[0] for when in ("before", "after"))
    assert min(before.std(), after.std(), (before[:400_000] - after[:400_000]).std()) > 0.005
    assert "no chord symbols" in " ".join(errors.split())
    band = Accompaniment(Harmonizer(style, BPM), in_time(ARPEGGIOS))
    assert band.on_beats([22])[0].harte in ("D:min", "D:min7")  # the melody has the seventh

    written = style.read_bytes(), style.with_suffix(".npz").read_bytes()
    assert command("train", "style", book, "-o", style)[0] == 2
    assert command("train", "style", book, "-o", style, "--overwrite")[0] == 0
    assert style.read_bytes() == written[0]


def test_one_song_only_tints_the_base(command, tmp_path):
    book = write_book(tmp_path / "book.abc", QUIRKY, 1)
    status, output, _ = command("train", "style", book, "-o", tmp_path / "one.yaml")
    assert (status, "untested" in output) == (0, True)
    mine, base = (load_style(name).model.tonality for name in (tmp_path / "one.yaml", "general"))
    assert base[0, 14] < mine[0, 14] < base[0, 14] + 0.05


def test_a_worse_style_keeps_the_tables_of_its_base(command, tmp_path, monkeypatch):
    # With the two exchanged, the style that learned the habit is the base.
    monkeypatch.setattr(training, "_judge", lambda new, base, *rest: JUDGE(base, new, *rest))
    book = write_book(tmp_path / "book.abc", QUIRKY, 4)
    _, output, _ = command("train", "style", book, "-o", tmp_path / "worse.yaml")
    assert output.splitlines()[-1].startswith("Worse than general")
    kept, base = (load_style(name).model for name in (tmp_path / "worse.yaml", "general"))
    assert np.array_equal(kept.bigram, base.bigram)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("RESOURCE_EXHAUSTED: Out of\nit")])
def test_running_out_of_memory_is_one_line(command, tmp_path, monkeypatch, error):
    monkeypatch.setattr(training, "count", Mock(side_effect=error))
    book = write_book(tmp_path / "book.abc", QUIRKY, 1)
    status, _, errors = command("train", "style", book, "-o", tmp_path / "a.yaml")
    assert (status, "ran out of memory" in errors.splitlines()[-1]) == (2, True)
    assert not (tmp_path / "a.yaml").exists()


def test_nothing_is_written_without_songs(command, tmp_path):
    (tmp_path / "notes.txt").write_text("C F G")
    status, _, errors = command("train", "style", tmp_path, "-o", tmp_path / "none.yaml")
    assert (status, "no song" in errors) == (2, True)
    assert not (tmp_path / "none.yaml").exists()


def test_the_fit_scores_the_model_that_plays_and_improves_it(songs, monkeypatch):
    # The fit leaves out the derived modes, and what the last note says.
    base, songs = load_style("general").model, songs[:2]
    monkeypatch.setattr(modes, "ODDS", 1e-9 * modes.ODDS)
    monkeypatch.setattr(smoothing, "CLOSING_ODDS", np.ones(12, np.float32))
    model = ChordModel(base.counts, base.weights)
    bits = []
    for song in songs:
        live = ChordFilter(model)
        for frame, whole, (_, tonic, chord) in zip(
            song.frames, reviewed(model, song.frames), song.states, strict=True
        ):
            odds = [live.opinions(live.belief(frame, timing))[0] for timing in ("follow", "ahead")]
            bits.append(-np.log2(np.array([*odds, whole.chords])[:, named_from_c(tonic, chord)]))
            live.advance(frame)
    likelihood = Likelihood(model, songs)
    before, _ = likelihood.bits(likelihood.pack(model.weights))
    assert before == pytest.approx(np.mean(bits, axis=0), abs=0.001)
    after, _ = likelihood.bits(likelihood.pack(fit_exponents(model, songs, steps=4)))
    assert after.sum() < before.sum() - 0.1


def test_memory_is_trusted_more_where_songs_repeat(songs):
    base = load_style("general").model
    model = ChordModel(base.counts, base.weights.model_copy(update={"memory": None}))
    assert fit_memory(model, songs[:3]).fours_of_bars > 1


def test_scores_reward_the_written_chords(sheets):
    scores = score_style("general", sheets[:3])
    assert 0.7 < scores["triad"] <= scores["root"] <= scores["weighted_root"]
    assert scores["whole_take_root"] > 0.9
    assert 0 < scores["cross_entropy"] < scores["contextual_cross_entropy"]
    assert all(np.isfinite(picture).all() for picture in submodel_pictures("general").values())


def test_the_labelled_model_is_tied_across_keys_and_gains_from_each_submodel(songs):
    frames = [labelled.frames_of(song, 1) for song in songs]
    tables = labelled.Tables(labelled.joined(frames[:8]), labelled.joined(frames[8:11]))
    for interpolation in (labelled.Linear, labelled.LogLinear):
        melody, whole = (interpolation(tables, names) for names in ("M", "MTB"))
        assert whole.bits(frames[11]).mean() < melody.bits(frames[11]).mean()
        assert whole.bits(frames[11].transposed(5)) == pytest.approx(whole.bits(frames[11]))
    assert whole.bits(frames[11]).mean() < labelled.Linear(tables, "MTB").bits(frames[11]).mean()
    assert np.exp(whole.log_probabilities(frames[11])).sum(axis=1) == pytest.approx(1)
    assert accuracy(songs[11].chords, whole.decode(frames[11]))["root"] > 0.75


def test_the_references(songs):
    assert accuracy(songs[0].chords, references.held_triad(songs[0]))["root"] == 0.5
    assert references.preference_rules(songs[0]) == songs[0].chords


def test_the_tables_have_every_combination(songs):
    rows = [line.split(" | ") for line in markdown(songs, [4]).splitlines()]
    assert [row[0][2:] for row in rows[4:11]] == ["M", "T", "B", "MT", "MB", "TB", "MTB"]
    assert ["| MT", "100 / 100 / 100 |"] in rows
