import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np
import pytest

from chordwire import Event
from chordwire.files.labels import read_labels
from chordwire.files.midi import read_midi
from chordwire_training.synthesis import singer
from chordwire_training.synthesis.sampler import Played
from support.launch import after
from support.long_takes import write_plucks
from support.recordings import write_audio
from support.sounds import line, mix, pluck, sing
from support.synth import Synth

RATE = 16_000
RIFF = [52, 57, 64]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX names and signals")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def transcribe(command):
    return lambda *arguments: command("transcribe", "--preset", "guitar", *arguments)


def record(name, pitches=RIFF):
    return write_audio(Path(name), line(pluck, pitches, rate=RATE), RATE)


def pitches(name):
    return [note.pitch for note in read_midi(Path(name)).notes]


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_midi_csv_and_picture_land_beside_the_recording(transcribe):
    status, out, _ = transcribe(record("take.wav"), "--csv", "--plot", "--transpose", "-2")
    assert (status, out) == (0, "take.wav: 3 notes in take.mid, take.csv, take.png\n")
    assert pitches("take.mid") == read_labels(Path("take.csv"))[:, 2].tolist() == [50, 55, 62]
    assert Path("take.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("output", "made"), [("a.MID", "a.MID"), ("x/a.csv", "x/a.csv"), ("out", "out/take.mid")]
)
def test_the_output_is_a_file_or_a_folder(transcribe, output, made):
    assert transcribe(record("take.wav"), "-o", output)[0] == 0
    assert files() == sorted([made, "take.wav"])


def test_a_singers_file_bends_to_the_pitch_that_was_sung(command):
    write_audio(Path("a.wav"), line(sing, [57, 60.35], 0.6, RATE, bend=lambda t: 0 * t), RATE)
    assert command("transcribe", "a.wav", "--preset", "voice", "--tuning", "440")[0] == 0
    synth, time, heard = Synth(), 0, None
    for message in mido.MidiFile("a.mid"):
        time += message.time
        heard = heard or (synth.pitches if time > 1.1 else None)
        synth.play([] if message.is_meta else [Event(time, message)])
    assert pitches("a.mid") == [57, 60]
    assert heard == pytest.approx([60.35], abs=0.11)
    assert synth.at_rest


@pytest.mark.parametrize("quantize", [[], ["--quantize", "1/8"]])
def test_a_waltz_with_leading_silence_is_right_in_seconds_and_in_beats(transcribe, quantize):
    beats = [3, 4, 5.5]
    times = [beat * 60 / 93 for beat in beats]
    placed = [(time, pluck(note, 0.3, RATE)) for time, note in zip(times, RIFF, strict=True)]
    write_audio(Path("waltz.wav"), mix(placed, RATE), RATE)
    assert transcribe("waltz.wav", "--bpm", "93", "--meter", "3/4", *quantize)[0] == 0
    score, slack_s = read_midi(Path("waltz.mid")), 1e-5 if quantize else 0.025
    assert [note.onset_s for note in score.notes] == pytest.approx(times, abs=slack_s)
    assert [note.onset_quarters for note in score.notes] == pytest.approx(beats, abs=2 * slack_s)
    assert score.meters == [(0, (3, 4))]


def test_a_sung_memo_is_heard_as_a_voice_and_says_so(command):
    tune = [
        Played(0.2 + 0.6 * n, 0.7 + 0.6 * n, 57 + step) for n, step in enumerate((0, 2, 4, 5, 7, 4))
    ]
    singer.sing(
        np.random.default_rng(0), tune, sound := np.zeros(4 * RATE, np.float32), wordless=False
    )
    write_audio(Path("memo.wav"), sound / np.abs(sound).max() / 2, RATE)
    assert " notes in memo.mid (voice" in command("transcribe", "memo.wav")[1]
    assert [m.program for m in mido.MidiFile("memo.mid") if m.type == "program_change"] == [53]


@pytest.mark.parametrize("channel", [1, 2])
def test_a_channel_is_heard_alone(transcribe, channel):
    sides = RIFF, [pitch + 1 for pitch in RIFF[::-1]]
    write_audio(Path("a.wav"), np.transpose([line(pluck, s, rate=RATE) for s in sides]), RATE)
    assert transcribe("a.wav", "--channel", channel)[0] == 0
    assert pitches("a.mid") == sides[channel - 1]


def test_a_waltz_gets_its_tempo_bars_key_and_sheet_with_no_options(transcribe):
    bars = [(43, 59, 62), (48, 60, 64), (50, 57, 66), (43, 59, 62)] * 2
    strokes = [
        (0.7 + 0.5 * (3 * bar + beat), pluck(pitch, 0.4 if beat else 1.3, RATE))
        for bar, (bass, *chord) in enumerate(bars)
        for beat in range(3)
        for pitch in (chord if beat else [bass])
    ]
    write_audio(Path("a.wav"), mix(strokes, RATE), RATE)
    status, out, _ = transcribe("a.wav", "--quantize", "1/8", "--sheet")
    assert (status, out.split(" (")[1]) == (0, "G major, 120 BPM in 3/4)\n")
    score = read_midi(Path("a.mid"))
    (downbeat, meter), basses = score.meters[-1], [n for n in score.notes if n.pitch <= 50]
    assert [n.onset_quarters - downbeat for n in basses] == pytest.approx(range(0, 24, 3), abs=0.01)
    assert [n.onset_s for n in basses] == pytest.approx(0.7 + 1.5 * np.arange(8), abs=0.03)
    assert (meter, score.keys) == ((3, 4), [(0, "G")])
    page = ElementTree.parse("a.musicxml")
    assert (len(page.findall(".//measure")), page.findtext(".//work-title")) == (8, "a")


def test_a_single_line_on_a_guitar_gets_chords_on_its_sheet(transcribe):
    tune = [55, 59, 62, 59, 60, 64, 67, 64, 62, 66, 69, 66, 67, 62, 59, 55]
    strokes = [(0.5 * beat, pluck(pitch, 0.35, RATE)) for beat, pitch in enumerate(tune, 4)]
    write_audio(Path("a.wav"), mix(strokes, RATE), RATE)
    transcribe("a.wav", "--preset", "guitar", "--bpm", "120", "-o", "a.musicxml")
    assert [step.text for step in ElementTree.parse("a.musicxml").iter("root-step")] == [*"GCDG"]


def test_free_playing_is_named_as_such_and_keeps_120(transcribe):
    times_s = np.cumsum(np.random.default_rng(0).uniform(0.15, 0.7, 20))
    strokes = [(at_s, pluck(52 + 5 * n % 12, 0.15, RATE)) for n, at_s in enumerate(times_s)]
    write_audio(Path("a.wav"), mix(strokes, RATE), RATE)
    assert "tempo unsure: kept at 120 BPM" in transcribe("a.wav")[1]
    assert read_midi(Path("a.mid")).tempos == [(0, 120)]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_batch_carries_on_names_each_problem_and_overwrites_nothing(transcribe, jobs):
    record("take.flac"), record("take.wav", RIFF[::-1]), record("done.wav")
    Path("done.mid").write_text("mine")
    Path("empty.wav").touch()
    Path("words.mp3").write_text("not a sound\n" * 50)
    Path("cut.wav").write_bytes(Path("done.wav").read_bytes()[: round(2 * RATE * 0.95)])
    status, out, err = transcribe(".", "gone.wav", "--jobs", jobs)
    assert status == 2
    assert (pitches("take.mid"), pitches("take-2.mid")) == (RIFF, RIFF[::-1])
    assert pitches("cut.mid") == RIFF[:2]
    assert Path("done.mid").read_text() == "mine"
    assert "2 of 7 recordings done" in out
    for words in (
        "done.mid exists",
        "empty.wav: the file is empty",
        "words.mp3: this is not audio",
        "cut.wav: the recording is cut off or damaged at 0.9 s",
        "gone.wav: ",
        "so it is take-2.mid",
    ):
        assert words in err


@posix_only
def test_a_locked_file_or_a_dead_link_is_named_and_the_rest_are_done(transcribe, monkeypatch):
    def open_(path, *arguments, real=Path.open, **keywords):
        if path.name == "locked.wav":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, *arguments, **keywords)

    record("take.wav"), record("locked.wav"), Path("link.wav").symlink_to("gone.wav")
    # File modes do not stop the superuser, who often runs the tests.
    monkeypatch.setattr(Path, "open", open_)
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != "locked.wav")
    status, _, err = transcribe("locked.wav", ".")
    assert (status, pitches("take.mid")) == (2, RIFF)
    assert "locked.wav: Permission denied" in err
    assert "link.wav: No such file" in err


def test_overwrite_replaces_a_result_but_never_a_recording(transcribe):
    Path("take.mid").write_text("old")
    assert transcribe(record("take.wav"), "--overwrite")[0] == 0
    assert pitches("take.mid") == RIFF
    sound = Path("take.wav").replace("take.mid").read_bytes()
    assert transcribe("take.mid", "--overwrite")[0] == 2
    assert Path("take.mid").read_bytes() == sound


@posix_only
def test_a_name_is_shown_as_text(transcribe):
    status, out, err = transcribe(record("=[red]$\\frac$\x1b[2J\n.wav"), "--plot")
    assert (status, err) == (0, "")
    assert out.startswith("=[red]$\\frac$\\x1b[2J\\n.wav: 3 notes")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--quantize", "1/16"], "add --bpm"),
        (["--quantize", "1/5", "--bpm", "90"], "not a note value"),
        (["--strength", "0.5"], "add --quantize"),
        (["--channel", "2"], "no channel 2, only 1"),
        (["--track", "2"], "no track '2', only 1"),
        (["--downbeat", "2"], "needs --bpm"),
        (["--preset", "kazoo"], "choose from bass, ensemble"),
        (["--range", "C8-C9"], "holds no note"),
        (["--range", "C8"], "--range: 'C8' is not a range"),
        (["--bend-range", "0"], "--bend-range is 0: it should be a whole number from 1 to 96"),
        (["-o", "-"], "standard output"),
        (["-o", "take.wav"], "end its name in .mid"),
        (["-o", "take.wav/a.mid"], "is not a folder"),
        (["other.wav", "-o", "a.mid"], "give a folder"),
    ],
)
def test_a_bad_option_gives_one_message_and_no_file(transcribe, arguments, words):
    status, _, err = transcribe(record("take.wav"), *arguments)
    assert (status, err.count("\n"), files()) == (2, 1, ["take.wav"])
    assert words in err


@posix_only
def test_ctrl_c_stops_a_batch_and_its_workers_and_leaves_only_whole_files():
    record("a.wav"), write_plucks(Path("b.wav"), 1800, 8000)
    arguments = [sys.executable, "-m", "chordwire", "transcribe", "a.wav", "b.wav", "--jobs", "2"]
    # A shell's background job, as the tests may be, starts with Ctrl-C ignored.
    heed = "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL)"
    with subprocess.Popen(
        after(heed, [*arguments, "--preset", "guitar"]),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline().startswith(b"a.wav: 3 notes")
        os.killpg(process.pid, signal.SIGINT)
        # The pipes close only when the workers, which share them, have gone too.
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, b"")
    assert files() == ["a.mid", "a.wav", "b.wav"]
