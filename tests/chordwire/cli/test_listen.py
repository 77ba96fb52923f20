"""The guided recording, with a player who reads the prompts."""

import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from chordwire import ChordwireError
from chordwire.cli import listen
from chordwire.devices import microphone
from chordwire.music.names import parse_note
from chordwire_training.single_note import judge_note
from support.sounds import claps, hertz, line, pluck, sing
from support.standins import Machine

RATE = 16_000


class Musician:
    """Plays what is asked, except that each of `slips[note]` comes first. None is no answer."""

    def __init__(self, monkeypatch, make=pluck, ends=(40, 54)):
        self.machine = Machine(monkeypatch, "darwin")
        self.machine.devices[2] = self.machine.devices[2] | {"default_samplerate": RATE}
        self.machine.block_sizes = itertools.cycle([1024])
        self.machine.microphone = np.zeros((200 * RATE, 2), np.float32)
        self.make, self.ends = make, dict(zip(("lowest", "highest"), ends, strict=True))
        self.slips, self.told, self.asked = {}, [], None
        self.tune = line(make, [45, 47, 49, 50] * 4, 0.5, RATE)
        monkeypatch.setattr(microphone, "time", SimpleNamespace(sleep=self.machine.sleep))
        monkeypatch.setattr(listen, "say", self._read)
        monkeypatch.setattr(listen, "warn", self._corrected)

    def record(self, folder, base="guitar"):
        return listen.record_player(base, folder, device="scarlett", channel=2)

    def _read(self, text, **_):
        self.told.append(text)
        if asked := re.search(r"Play (?:the (\w+) note|([A-G]\S+)$)", text):
            self.asked = self.ends[asked[1]] if asked[1] else parse_note(asked[2])
            self._answer()
        elif "anything" in text:
            self.asked = None
            self._play(self.tune)

    def _corrected(self, text):
        self.told.append(text)
        self._answer()

    def _answer(self):
        if slips := self.slips.get(self.asked):
            self._play(slips.pop(0))
        elif self.asked:
            self._play(self.make(self.asked, 0.8, RATE))

    def _play(self, sound):
        if sound is not None:
            start = self.machine.frames + RATE // 2
            self.machine.microphone[start : start + len(sound), 1] += sound


def strongest_hz(path):
    audio, rate = soundfile.read(path)
    return np.abs(np.fft.rfft(audio, 4 * rate)).argmax() / 4


def test_each_file_holds_the_note_that_it_is_named_after(monkeypatch, tmp_path):
    *notes, tune = Musician(monkeypatch).record(tmp_path / "takes")
    assert [int(path.stem) for path in notes] == list(range(40, 55, 2))
    for path in notes:
        assert strongest_hz(path) == pytest.approx(hertz(int(path.stem)), rel=0.01)
        assert not soundfile.read(path)[0][:100].any()  # The attack is whole.
    assert tune.name == "playing.wav"
    assert soundfile.info(tune).duration > 8


def test_slips_are_named_and_never_kept(monkeypatch, tmp_path):
    player = Musician(monkeypatch)
    player.slips = {
        40: [pluck(33, 0.8, RATE)],
        42: [pluck(54, 0.8, RATE), np.clip(pluck(42, 0.8, RATE, level=3), -1, 1)],
        44: [pluck(44, 0.8, RATE) + pluck(45.3, 0.8, RATE) + pluck(50.4, 0.8, RATE)],
        46: [None],
    }
    player.tune = claps(1, RATE)
    paths = player.record(tmp_path)
    told = "\n".join(player.told)
    for remark in (
        "A1; this --base hears",
        "down 12 semitones",
        "clipped",
        "one steady",
        "skipped",
    ):
        assert remark in told
    assert [int(path.stem) for path in paths] == [40, 42, 44, 48, 50, 52, 54]
    for path in paths:
        assert strongest_hz(path) == pytest.approx(hertz(int(path.stem)), rel=0.01)
        assert np.abs(soundfile.read(path)[0]).max() < 0.31


def test_a_singers_near_miss_is_kept_under_its_own_name(monkeypatch, tmp_path):
    singer = Musician(monkeypatch, sing, ends=(55, 69))
    singer.slips = {59: [sing(60.2, 0.8, RATE)], 63: [None], 65: [None], 67: [None]}
    assert [path.stem for path in singer.record(tmp_path, "voice")] == [
        "55",
        "57",
        "60",
        "61",
        "69",
    ]


def test_a_dead_input_names_the_permission(monkeypatch, tmp_path):
    nobody = Musician(monkeypatch, ends=(None, None))
    with pytest.raises(ChordwireError, match="no clear lowest note"):
        nobody.record(tmp_path / "takes")
    assert "Privacy & Security" in nobody.told[-1]
    assert not (tmp_path / "takes").exists()


def test_unplugging_keeps_what_was_played(monkeypatch, tmp_path):
    player = Musician(monkeypatch)
    player.machine.at(7, lambda: setattr(player.machine, "unplugged", True))
    with pytest.raises(ChordwireError, match="unplugged"):
        player.record(tmp_path)
    assert {"40.wav", "54.wav"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(("lowest", "highest"), [(21, 108), (40, 76), (60, 67), (60, 63)])
def test_the_prompts_cover_the_range_evenly(lowest, highest):
    notes = [lowest, *listen.spread_notes(lowest, highest), highest]
    assert 4 <= len(notes) <= 24
    assert 1 <= min(np.diff(notes)) <= max(np.diff(notes)) <= min(min(np.diff(notes)) + 1, 4)


@pytest.mark.parametrize("pitch", [28, 40, 52.3, 69, 84, 100])
def test_pitch_is_judged_over_the_whole_range_without_a_fundamental_too(pitch):
    assert judge_note(pluck(pitch, 0.6), 48_000).pitch == pytest.approx(pitch, abs=0.1)
    if pitch < 70:
        hollow = sing(pitch, 0.6, fundamental=0)
        assert judge_note(hollow, 48_000).pitch == pytest.approx(pitch, abs=0.2)
