import json

import pytest

from support.performances import melody, play, save

PNG = b"\x89PNG"
TUNE = 'X:1\nT:Round\nM:4/4\nL:1/4\nK:C\n"C"CEGE|"F"FAcA|"G"GBdB|"C"cGEC|\n'


def scores_in(path):
    return json.loads(path.read_text("utf-8"))


def test_presets_are_scored_side_by_side_as_table_json_and_pictures(command, tmp_path):
    notes, wrong = melody()[:6], melody()[:6]
    wrong[:3, 2] += 1
    save(tmp_path / "in" / "a" / "$take$.wav", play(notes), notes)
    save(tmp_path / "in" / "b" / "$take$.wav", play(notes), wrong)
    save(tmp_path / "in" / "bare.wav", play(notes))
    (low := tmp_path / "low.yaml").write_text("base: piano\nhigh_pitch: 40\n")
    outputs = ("--json", tmp_path / "scores.json", "--plots", tmp_path / "plots")
    status, out, err = command(
        "evaluate", tmp_path / "in", "--preset", "piano", "--preset", low, *outputs
    )
    assert status == 0
    assert "bare.wav: no .mid or .notes.csv" in err
    assert ["note", "F1", "0.750", "0.000"] in [line.split() for line in out.splitlines()]
    written = scores_in(tmp_path / "scores.json")
    assert (written["format"], written["count"], len(written["skipped"])) == (1, 2, 1)
    assert [each["piano"]["f1"] for each in written["recordings"].values()] == [1, 0.5]
    assert 10 < written["scores"]["piano"]["delay_ms"] < 150
    assert "delay_ms" not in written["scores"][str(low)]
    pictures = {path.stem: path.read_bytes()[:4] for path in (tmp_path / "plots").iterdir()}
    subjects = ("dictionary", "$take$", "$take$-2")
    assert pictures == {f"{name}-{each}": PNG for name in ("piano", "low") for each in subjects}


def test_a_bad_file_is_named_and_the_rest_is_scored(command, tmp_path):
    notes = melody()[:4]
    save(tmp_path / "good.wav", play(notes), notes)
    save(tmp_path / "bad.wav", play(notes), notes).write_text("not sound")
    status, out, err = command("evaluate", tmp_path, "--preset", "piano")
    assert status == 2
    assert "bad.wav" in err
    assert "Recordings: 1" in out


def test_a_style_scores_better_on_fitting_chords_than_on_wrong_ones(command, tmp_path):
    def scores(name, tune, *more):
        (sheet := tmp_path / f"{name}.abc").write_text(tune)
        output = tmp_path / f"{name}.json"
        status, out, _ = command("evaluate", sheet, "--style", "general", "--json", output, *more)
        assert status == 0
        assert "weighted root accuracy" in out
        return scores_in(output)["scores"]["general"]

    right = scores("right", TUNE, "--plots", tmp_path)
    wrong = scores("wrong", TUNE.replace('"F"', '"Bb"').replace('"G"', '"Dm"'))
    assert right["root"] > wrong["root"]
    assert right["cross_entropy"] < wrong["cross_entropy"]
    assert (tmp_path / "general-submodels.png").read_bytes()[:4] == PNG


def test_a_pitch_model_finds_changes_harder_than_frames_in_general(command, tmp_path):
    (tmp_path / "round.abc").write_text(TUNE)
    outputs = ("--json", tmp_path / "scores.json", "--plots", tmp_path)
    status, out, _ = command("evaluate", tmp_path / "round.abc", "--pitch-model", "pitch", *outputs)
    assert status == 0
    assert "contextual cross-entropy (bits)" in out
    scores = scores_in(tmp_path / "scores.json")["scores"]["pitch"]
    assert 0 < scores["cross_entropy"] < 0.1 < scores["contextual_cross_entropy"]
    assert (tmp_path / "pitch-submodels.png").read_bytes()[:4] == PNG


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (".", "say what to score"),
        (". --preset piano --style pop", "say what to score"),
        (". --preset harp", "no instrument named 'harp'"),
        (". --preset piano", "no recording with labels"),
        (". --preset piano --json bare.wav", "bare.wav exists"),
        (". --preset piano --response soon", "should be 'fast'"),
        ("gone --preset piano", "no such file"),
        (". --style general", "nothing that could be read"),
    ],
)
def test_a_refusal_names_its_cause(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "bare.wav", play(melody()[:1]))
    status, _, err = command("evaluate", *arguments.split())
    assert status == 2
    assert cause in err
