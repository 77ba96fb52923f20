import pytest
from rich.cells import cell_len

from chordwire.live.protocol import Frame, Stroke
from chordwire.music.chords import LABELS
from chordwire.music.keys import KEYS
from chordwire.screen import panels
from chordwire.screen.lettering import large
from chordwire.screen.palette import WHITE
from chordwire.screen.roll import COLUMN_S, Roll
from chordwire.screen.view import View
from support.snapshots import snapshot


def viewing(*snapshots, strokes=()):
    view = View()
    for each in snapshots:
        view.take(Frame(each, list(strokes), 0))
    return view


def drawn(panel, view, width=78, height=1):
    return ["".join(segment.text for segment in row) for row in panel(view, width, height)]


def test_every_chord_has_large_type_of_its_own_in_a_small_window():
    names = {chord.symbol_in(key) for chord in LABELS for key in KEYS} - {"N.C."}
    pictures = {tuple(large(name, 52, 8)) for name in names}
    assert len(pictures) == len(names)
    assert all(len(rows) >= 4 and max(map(len, rows)) <= 52 for rows in pictures)


def test_large_type_looks_like_its_name():
    assert large("F7", 20, 4) == [
        "█▀▀▀▀ ▀▀▀█",
        "█▄▄▄    ▄▀",
        "█      █  ",
        "▀      ▀  ",
    ]


def test_chords_are_spelt_for_the_key():
    shown = snapshot(chord="C#:maj", key="Ab major", style="pop")
    shown = [line.strip() for line in drawn(panels.chord, viewing(shown), 52, 8)]
    assert shown == [line.strip() for line in large("Db", 52, 8)]


def test_a_chord_that_is_only_respelt_has_not_changed():
    view = viewing(*(snapshot(chord=chord) for chord in ("A#:maj", "Bb:maj", "F:maj")))
    assert list(view.recent_chords) == ["Bb:maj"]


def test_without_chords_the_latest_note_is_large():
    view = viewing(snapshot(time_s=2), strokes=[Stroke(0, 64, 0.5), Stroke(0, 40, 1.0)])
    shown = [line.strip() for line in drawn(panels.chord, view, 52, 8)]
    assert shown == [line.strip() for line in large("E2", 52, 8)]
    assert drawn(panels.history, view)[0].startswith("notes E2  E4")


def test_the_newest_of_many_chords_stay_beside_the_key():
    chords = ["C:maj7", "N", "A:min7", "D:min7", "G:7"] * 10
    view = viewing(*(snapshot(chord=chord, style="pop", key="C major") for chord in chords))
    (line,) = drawn(panels.history, view)
    assert len(line) == 78
    assert "G7 Cmaj7 Am7 Dm7 key C major" in " ".join(line.split())


@pytest.mark.parametrize(
    ("pitch", "tuning_hz", "note", "cents", "side"),
    [
        (40.0, 440, "E2", "+0¢", 0),
        (39.7, 440, "E2", "-30¢", -1),
        (60.08, 440, "C4", "+8¢", 1),
        (69 - 0.3177, 432, "A4", "+0¢", 0),
    ],
)
def test_the_tuner_leans_the_way_the_note_is_off(pitch, tuning_hz, note, cents, side):
    (line,) = drawn(panels.tuner, viewing(snapshot(pitch=pitch, tuning=tuning_hz)), 39)
    name, dial, offset, reference = line.split()
    assert (name, offset, reference) == (note, cents, f"A={tuning_hz}")
    lean = dial.index("█") - len(dial) // 2
    assert (lean > 0) - (lean < 0) == side


def test_the_tuner_does_not_drift_with_a_flat_player():
    view = viewing(snapshot(pitch=69 - 0.3177, status={"tuning": 432}))
    assert drawn(panels.tuner, view, 39)[0].endswith("-32¢ A=440")
    assert "following A=432" in drawn(panels.history, view)[0]


def test_the_needle_steadies_vibrato_and_jumps_to_a_new_note():
    vibrato = [snapshot(time_s=n * 0.05, pitch=60 + (0, 0.4, 0, -0.4)[n % 4]) for n in range(22)]
    assert viewing(*vibrato).needle.pitch == pytest.approx(60, abs=0.08)
    assert viewing(*vibrato, snapshot(time_s=1.1, pitch=62)).needle.pitch == 62
    assert viewing(*vibrato, snapshot(time_s=3)).needle.pitch is None


def test_one_clipped_frame_shows_for_long_enough_to_be_seen():
    clipped = snapshot(time_s=1, peak=float("inf"))
    assert "CLIP" in drawn(panels.meter, viewing(clipped, snapshot(time_s=2.5, peak=0.1)))[0]
    assert "-20 dB" in drawn(panels.meter, viewing(clipped, snapshot(time_s=4, peak=0.1)))[0]


def test_the_meter_is_linear_in_decibels():
    (line,) = drawn(panels.meter, viewing(snapshot(peak=10 ** (-30 / 20))), 52)
    assert line.count("█") == line.count("░") == 20


@pytest.mark.parametrize(("beat", "lit"), [(0.2, "1"), (4.9, "2"), (-0.5, "3"), (None, "")])
def test_the_lamp_of_the_present_beat_is_lit(beat, lit):
    (line,) = drawn(panels.beat, viewing(snapshot(beat=beat, beats_per_bar=3)))
    assert line.strip("█░ ") == lit


def test_users_text_stays_text_and_never_pushes_a_reading_off_the_screen():
    name = "[red]\x1b[2J\nマイク" * 9
    view = viewing(
        snapshot(input_name=name, output_name=name, preset=name, style=name, notice=name)
    )
    for panel, ending in (
        (panels.header, "dropouts 0"),
        (panels.keys, "50%"),
        (panels.notice, ""),
    ):
        line = drawn(panel, view)[0]
        assert "[red]" in line
        assert line.isprintable()
        assert line.endswith(ending)
        assert cell_len(line) == 78


def test_the_roll_puts_time_across_and_pitch_up():
    strokes = [Stroke(0, 60, 8.0, 8.5), Stroke(0, 64, 9.0)]
    lines = drawn(Roll().draw, viewing(snapshot(time_s=10), strokes=strokes), 44, 8)
    (high_row, high), (low_row, low) = [(y, s[4:]) for y, s in enumerate(lines) if s[4:].strip()]
    assert low_row - high_row == 2
    assert len(low.strip()) == 0.5 / COLUMN_S
    assert len(high.lstrip()) - len(low.lstrip()) == -1 / COLUMN_S
    assert not high.endswith(" ")
    assert [lines[high_row][:2], lines[low_row][:2]] == ["E4", "C4"]


@pytest.mark.parametrize("notes", [[21, 108], [28, 29, 30], [100], [60, 60, 60]])
def test_the_roll_shows_the_start_of_every_note_in_any_range(notes):
    strokes = [Stroke(0, note, 5 + n, 6 + n) for n, note in enumerate(notes)]
    rows = Roll().draw(viewing(snapshot(time_s=10), strokes=strokes), 78, 8)
    heads = [cell for row in rows for cell in row if cell.style.color.name == WHITE]
    assert len(heads) == len(notes)
