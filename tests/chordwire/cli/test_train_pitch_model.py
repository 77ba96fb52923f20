import pytest

from chordwire.cli.main import main
from chordwire.notes.pitch_model import load_pitch_model
from support.scores import midi, study


@pytest.fixture
def train(tmp_path, capsys):
    (tmp_path / "scores").mkdir()
    for seed in range(4):
        notes = [note[:3] for note in study(seed, bars=3).notes.tolist()]
        (tmp_path / "scores" / f"{seed}.mid").write_bytes(midi(("Piano", notes)))

    def train(*more):
        paths = [str(tmp_path / "scores"), "-o", str(tmp_path / "mine.yaml")]
        with pytest.raises(SystemExit) as ended:
            main(["train", "pitch-model", *paths, *more])
        return ended.value.code, "".join(capsys.readouterr())

    return train


def test_scores_become_a_model_and_each_skip_is_named_as_text(train, tmp_path):
    (tmp_path / "scores" / "[red]\x1b.abc").write_text("X:1\nK:C\n")
    status, said = train("--submodels", "Harmony, voice,voice", "--linear")
    assert status == 0
    assert "[red]\\x1b.abc: it holds no pitched notes" in said
    assert "Pieces read: 4. Skipped: 1." in said
    assert "contextual cross entropy" in said


def test_the_new_model_is_written_once(train, tmp_path):
    assert train()[0] == 0
    assert load_pitch_model(tmp_path / "mine.yaml").weights != load_pitch_model("pitch").weights
    status, said = train()
    assert status == 2
    assert "exists" in said


def test_a_worse_model_gives_way_to_its_base(train, tmp_path):
    assert "keeps the base's" in train("--submodels", "bernoulli")[1]
    assert load_pitch_model(tmp_path / "mine.yaml").weights == load_pitch_model("pitch").weights


def test_an_output_that_cannot_be_written_is_refused_before_the_work(train, tmp_path):
    (tmp_path / "mine.npz").mkdir()
    status, said = train("--overwrite")
    assert status == 2
    assert "cannot write" in said
    assert "Pieces read" not in said


def test_an_unknown_submodel_is_named(train):
    status, said = train("--submodels", "melody")
    assert status == 2
    assert "no submodel 'melody'" in said
