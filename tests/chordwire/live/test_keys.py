"""What the screen's keys, a pedal and a program change do to a run."""

import mido
import pytest

from chordwire.live.protocol import Command
from chordwire.song.sheets.reading import read_song
from support.jack_server import left_hanging, note_ons
from support.snapshots import received
from support.standins import Machine, plucked

C_MAJOR, D_FLAT_MAJOR = (60, 64, 67, 72), (61, 65, 68, 73)


class Screen:
    """Stands in for the link to the screen's process."""

    alive = True

    def __init__(self, machine):
        self.machine, self.shown, self._pressed = machine, [], []

    def show(self, snapshot):
        self.shown.append(received(snapshot))

    def press(self, time_s, *command):
        self.machine.at(time_s, lambda: self._pressed.append(Command(*command)))

    def commands(self):
        pressed, self._pressed = self._pressed, []
        return pressed

    def trace(self, events):
        pass

    def trace_pitch(self, time_s, pitch):
        pass

    def run(self, *options, until_s):
        self.press(until_s, "quit")
        assert self.machine.live("--midi-in", "virtual", *options, until_s=until_s + 1) == 0
        assert self.machine.now_s < until_s + 0.2
        assert not left_hanging(self.machine.sent)
        return self.machine.sent

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


@pytest.fixture
def screen(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    screen = Screen(Machine(monkeypatch, "darwin"))
    monkeypatch.setattr("chordwire.cli.live._on_a_terminal", lambda: True)
    monkeypatch.setattr("chordwire.live.run.ScreenLink", lambda: screen)
    return screen


def play(screen, notes, *, start_s=0.0, step_s=0.25):
    for place, note in enumerate(notes):
        time_s = start_s + place * step_s
        on, off = mido.Message("note_on", note=note), mido.Message("note_off", note=note)
        screen.machine.play_midi([(time_s + 0.005, on), (time_s + step_s, off)])


def sounding(messages, time_s):
    return left_hanging([message for message in messages if message.time < time_s])


def test_transpose_mute_and_panic_act_on_what_sounds(screen):
    play(screen, C_MAJOR * 2)
    screen.press(0.55, "transpose", 2)
    screen.press(1.05, "mute", True)
    screen.press(1.3, "mute", False)
    screen.press(1.8, "panic")
    sent = screen.run("--bpm", 240, until_s=2)

    assert [message.note for message in note_ons(sent, 0)] == [60, 64, 67, 74, 62, 69, 74]
    (before,) = (note for channel, note in sounding(sent, 0.55) if channel == 2)
    assert (2, before + 2) in sounding(sent, 0.7)
    assert not sounding(sent, 1.29)
    assert {channel for channel, _ in sounding(sent, 1.79)} == {0, 1, 2}
    assert not sounding(sent, 1.9)
    assert {"transpose": 2, "mute": False}.items() < screen.shown[-1].settings.items()


@pytest.mark.parametrize("by", ["key", "pedal"])
def test_a_held_chord_stays_until_it_is_let_go(screen, by):
    play(screen, C_MAJOR + D_FLAT_MAJOR * 2)
    for time_s, held in ((0.8, True), (1.9, False)):
        if by == "key":
            screen.press(time_s, "hold", held)
        else:
            pedal = mido.Message("control_change", control=64, value=127 * held)
            screen.machine.play_midi([(time_s, pedal)])
    sent = screen.run("--bpm", 240, until_s=3)
    changes_s = [message.time for message in note_ons(sent, 1)]
    assert all(shown.setting("hold") for shown in screen.shown if 0.9 < shown.time_s < 1.85)
    assert changes_s[0] < 0.8 < 1.9 <= changes_s[-1]
    assert not [time_s for time_s in changes_s if 0.86 < time_s < 1.9]


def test_taps_set_the_tempo_for_a_new_style_and_pattern(screen):
    play(screen, C_MAJOR * 2, step_s=0.4)
    for beat in range(4):
        screen.press(0.4 * beat + 0.01, "tap")
    screen.press(1.3, "style", "jazz")
    screen.press(1.4, "pattern", "pulse")
    sent = screen.run(until_s=3.1)

    last = screen.shown[-1]
    assert (last.setting("style"), last.setting("pattern")) == ("jazz", "pulse")
    assert last.pulse["bpm"] == pytest.approx(150, rel=0.05)
    assert len({message.time for message in note_ons(sent, 1) if message.time > 1.5}) >= 3


@pytest.mark.parametrize("by", ["key", "program change"])
def test_a_new_preset_ends_the_old_ones_notes_and_hears_its_own(screen, by):
    screen.machine.microphone = plucked([64, 52], step_s=0.8, ring_s=0.8)
    if by == "key":
        screen.press(0.6, "preset", "piano")
    else:
        screen.machine.play_midi([(0.6, mido.Message("program_change", program=4))])
    screen.press(0.7, "sensitivity", 0.45)
    sent = screen.run("--preset", "guitar", until_s=1.4)

    assert sounding(sent, 0.59) == {(0, 64)}
    assert next(message.time for message in sent if message.type == "note_off") < 0.7
    assert (0, 52) in sounding(sent, 1.3)
    assert {"preset": "piano", "sensitivity": 0.45}.items() < screen.shown[-1].settings.items()


def test_an_update_changes_all_of_its_settings_or_none(screen):
    screen.press(0.1, "update", {"transpose": 3, "richness": 2})
    screen.press(0.3, "update", {"key": "G", "meter": "3/4"})
    screen.run(until_s=0.5)
    assert {"transpose": 0, "key": "G", "meter": [3, 4]}.items() < screen.shown[-1].settings.items()


def test_a_refused_key_is_explained_and_the_music_goes_on(screen):
    play(screen, [60], start_s=0.2)
    screen.press(0.1, "preset", "bass")
    sent = screen.run("--preset", "piano", "--range", "C7-C8", until_s=0.5)
    assert screen.shown[-1].setting("preset") == "piano"
    assert "holds no note of bass" in screen.shown[-1].notice
    assert note_ons(sent)


def test_a_chart_plays_with_its_cursor_and_pedals_stop_start_and_mute_it(screen, tmp_path):
    (tmp_path / "a.txt").write_text("240 BPM\n| G | Em | C | D |")
    for time_s, control in ((1.4, 64), (1.6, 82), (3.4, 81)):
        press = mido.Message("control_change", control=control, value=127)
        screen.machine.play_midi([(time_s, press)])
    sent = screen.run("--song", tmp_path / "a.txt", "--pedal", "start", until_s=4.2)
    assert [message.note % 12 for message in note_ons(sent, 2)] == [7, 4, 7]
    places = [(s.status["song"]["state"], s.status["song"]["bar"]) for s in screen.shown]
    assert list(dict.fromkeys(places))[:4] == [
        ("playing", 0), ("playing", 1), ("waiting", 0), ("counting", 0),
    ]  # fmt: skip
    assert screen.shown[-1].status["chart"]["bars"][1] == ["Em", ".", ".", "."]


def test_a_key_starts_a_new_take_and_each_has_its_chart(screen, tmp_path, capfd):
    (tmp_path / "a.txt").write_text("240 BPM\n| G | Em | C | D |")
    screen.press(1.95, "take")
    screen.run("--song", tmp_path / "a.txt", until_s=3.9)
    charts = sorted(tmp_path.rglob("take-*.txt"), key=lambda path: path.stat().st_mtime_ns)
    assert [read_song(path).chords[-1].chord.symbol for path in charts] == ["Em", "D"]
    assert charts[1].read_text().splitlines()[3].strip() in capfd.readouterr().out


def test_a_tune_that_is_not_in_the_given_key_gets_a_notice(screen):
    for place, note in enumerate((60, 64, 67, 72, 65, 60, 65, 72)):
        play(screen, [note], start_s=0.5 * place, step_s=0.45)
    screen.run("--key", "D", until_s=4.1)
    assert not screen.shown[0].notice
    assert "does not fit D major" in screen.shown[-1].notice
