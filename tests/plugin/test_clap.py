"""The shim and a real engine, in a host that runs each block when the test says so."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from chordwire import Session, Transcriber
from chordwire.bridge.controls import PRESETS, RESPONSES
from chordwire.cli.main import main
from chordwire.music.parts import BASS, CHORDS, MELODY
from chordwire.song.sheets.symbols import parse_symbol
from support import sounds
from support.clap_host import ClapInstance, rolling
from support.jack_server import left_hanging, note_ons, wait_until
from support.plugin import engines_of, hanging_notes, is_engine, memory_of, received, stamped

RATE, BLOCK = 48_000, 480
TUNE = (60, 64, 67, 65, 69, 67)
LOOP_TUNES = ((60, 64, 67, 65, 69), (66, 70, 73, 71, 68))
SUNG = sounds.mix([(0, sounds.line(sounds.sing, TUNE, 0.5, start_s=0.5))], seconds=4.5)
HELD = sounds.mix([(0.05, sounds.sing(60, 2.6))], seconds=2.2)
PLUCKED = sounds.mix([(0, sounds.line(sounds.pluck, (52, 57, 64)))], seconds=2.5)
DEFAULTS = {"Preset": "Voice", "Key": "Auto", "Transpose": "0", "Delay": "Aligned", "Bypass": "0"}
DEFAULTS |= {"Expression": "0", "Song": "None", "Pattern": "Auto"}


class Track(ClapInstance):
    """An instance that a test can play in step with its engine, however busy the machine is."""

    memory = None

    def await_status(self, wanted):
        def reached():
            self.run(np.zeros(1))
            return self.label("Status") == wanted

        wait_until(reached, wanted, 300)

    def attach(self):
        self.await_status("Listening")
        (self.engine,) = engines_of(os.getpid())
        self.memory = memory_of(self.engine)

    def perform(self, audio):
        """Play as in real time, on a machine that keeps up."""
        for start in range(0, len(audio), self.block):
            self.run(audio[start : start + self.block])
            self.await_engine()

    def await_engine(self):
        while self.memory.blocks_read < self.memory.blocks_written:
            assert is_engine(self.engine)
            time.sleep(0.0005)

    def bounce(self, audio, transport=lambda seconds: None):
        """Return the MIDI of an offline render, with time counted from its first frame."""
        self.render_offline(True)
        self.reset()
        start, first = self.frame, len(self.messages)
        hanging = len(left_hanging(self.messages))
        self.run(audio, transport)
        if self.memory:  # or the engine would drop the last block, and of a short bounce all
            self.await_engine()
        self.render_offline(False)
        # The first messages end what an earlier test left sounding.
        return [m.copy(time=m.time - start) for m in self.messages[first + hanging :]]


@pytest.fixture(scope="module")
def instance(home):
    with Track(home / ".clap/Chordwire.clap") as track:
        track.attach()
        yield track


@pytest.fixture
def track(instance):
    for name, text in DEFAULTS.items():
        instance.set(name, text)
    instance.bounce(np.zeros(BLOCK))  # a fresh session, with no memory of the last test's singer
    instance.reset()
    instance.perform(np.zeros(BLOCK))
    assert not left_hanging(instance.messages)
    instance.messages.clear()
    return instance


def heard_by_a_session(audio, delay, **settings):
    events = stamped(Session(RATE, **settings).process(audio), RATE, delay)
    return [event for event in events if event[0] < len(audio)]


def notes_only(events):
    return [(frame, data) for frame, data in events if data[0] & 0xE0 == 0x80]


def test_the_defaults_give_the_notes_and_chords_of_a_plain_session(track):
    bounced = track.bounce(SUNG)
    assert [m.note for m in note_ons(bounced, MELODY.channel)] == list(TUNE)
    assert note_ons(bounced, CHORDS.channel)
    assert notes_only(received(bounced)) == notes_only(heard_by_a_session(SUNG, track.latency))


def test_a_bounce_repeats_whatever_came_before_and_however_it_is_cut(track):
    sliding = sounds.line(sounds.sing, TUNE, 0.5, bend=lambda times: times)
    first = track.bounce(sliding, lambda s: rolling(2 * s, 120))
    track.perform(HELD)
    track.block = 333
    second = track.bounce(sliding, lambda s: rolling(2 * s, 120))
    track.block = BLOCK
    assert any(m.type == "pitchwheel" for m in first)
    assert received(first) == received(second)


def test_in_real_time_each_note_leaves_one_reported_delay_after_it_was_played(track):
    track.set("Preset", "Guitar")
    start = track.frame
    track.perform(PLUCKED)
    first = {m.note: m.time for m in reversed(note_ons(track.messages))}
    onsets_s = [(first[note] - start - track.latency) / RATE for note in (52, 57, 64)]
    assert onsets_s == pytest.approx([0.2, 0.6, 1.0], abs=0.02)
    assert track.label("Status") == "Listening"


def test_the_delay_covers_every_preset(track):
    for preset in PRESETS[:-1]:
        slowest = Transcriber(preset, response=RESPONSES[-1])
        assert slowest.latency * RATE + BLOCK < track.latency


def test_audio_passes_through_untouched_at_the_reported_delay(track):
    audio = np.random.default_rng(0).uniform(-1e-3, 1e-3, (2, RATE // 4)).astype(np.float32)
    through = track.run(audio)
    assert not through[:, : track.latency].any()
    assert np.array_equal(through[:, track.latency :], audio[:, : -track.latency])


def test_the_lowest_delay_holds_nothing_back(track):
    aligned = track.latency
    track.set("Preset", "Guitar")
    track.set("Delay", "Lowest")
    assert track.latency == 0
    start = track.frame
    track.perform(PLUCKED)
    first = next(m for m in note_ons(track.messages) if m.note == 52)
    assert 0 < first.time - start - 0.2 * RATE < aligned - 2 * BLOCK
    assert np.array_equal(track.run(PLUCKED[RATE // 4 :][:BLOCK])[0], PLUCKED[RATE // 4 :][:BLOCK])


def test_parameters_reach_the_session(track):
    track.set("Key", "Eb major")
    track.set("Transpose", "-5")
    bounced = track.bounce(SUNG)
    assert [m.note for m in note_ons(bounced, MELODY.channel)] == [note - 5 for note in TUNE]
    expected = heard_by_a_session(SUNG, track.latency, key="Eb major", transpose=-5)
    assert notes_only(received(bounced)) == notes_only(expected)


@pytest.mark.parametrize(
    ("numerator", "denominator", "quarters_per_beat"), [(3, 4, 1.0), (6, 8, 1.5)]
)
def test_chords_follow_the_hosts_beat_through_a_loop(
    track, numerator, denominator, quarters_per_beat
):
    """The loop is not a whole number of beats long, so the second pass has another grid."""
    beat_s, loop_s = 0.6, 3.2
    tempo = 60 / beat_s * quarters_per_beat

    def transport(seconds):
        return rolling(round(seconds, 6) % loop_s * tempo / 60, tempo, numerator, denominator)

    passes = [sounds.line(sounds.sing, tune, beat_s, start_s=0) for tune in LOOP_TUNES]
    audio = sounds.mix(list(zip((0, loop_s), passes, strict=True)), seconds=2 * loop_s)
    chords = note_ons(track.bounce(audio, transport), CHORDS.channel)
    changes_s = np.unique([(m.time - track.latency) / RATE for m in chords])
    assert changes_s.min() < loop_s < changes_s.max()
    # A chord answers the note on the beat, so it comes once that note has been heard.
    assert (changes_s % loop_s % beat_s).max() < 0.2

    session = Session(RATE, meter=(numerator, denominator))
    expected = []
    for start_s, half in zip((0, loop_s), np.split(audio, 2), strict=True):
        session.sync(start_s, 0, 60 / beat_s, True)
        expected += session.process(half)
    wanted = [e for e in expected if e.message.type == "note_on" and e.message.channel == 1]
    assert received(chords) == stamped(wanted, RATE, track.latency)


def test_stopping_the_transport_ends_the_chord(track):
    audio = np.r_[HELD, np.zeros(RATE // 2)]
    bounced = track.bounce(audio, lambda s: rolling(2 * s, 120) if s < 1.5 else None)
    assert note_ons(bounced, CHORDS.channel)
    assert not hanging_notes(bounced)


def sing_until_accompanied(track):
    """When the chords dare to come in is the harmonizer's affair, and is tested there."""
    for _ in range(8):
        track.perform(HELD)
        if {channel for channel, _ in hanging_notes(track.messages)} == {0, 1, 2}:
            return
    pytest.fail(f"no chord came: {track.messages[-20:]}")


def test_bypass_ends_the_chord(track):
    track.set("Key", "C major")
    sing_until_accompanied(track)
    track.set("Bypass", "1")
    track.run(np.zeros(BLOCK))
    assert not left_hanging(track.messages)


def test_bypass_gives_the_synth_its_expression_back(track):
    track.set("Expression", "1")
    track.perform(HELD)

    def expression():
        return [m.value for m in track.messages if m.is_cc(11)][-1]

    assert expression() < 127
    track.set("Bypass", "1")
    track.run(np.zeros(BLOCK))
    assert expression() == 127


def test_it_shows_what_it_hears_and_nothing_in_bypass(track):
    def shown():
        return [track.label(name) for name in ("Note heard", "Chord played", "Key heard")]

    track.set("Key", "C major")
    sing_until_accompanied(track)
    note, chord, key = shown()
    sounding = {number % 12 for channel, number in hanging_notes(track.messages) if channel}
    assert (note, set(parse_symbol(chord).pitch_classes), key) == ("C4", sounding, "C major")
    track.set("Bypass", "1")
    track.run(np.zeros(BLOCK))
    assert shown() == ["-"] * 3


def test_an_own_song_is_played_on_the_hosts_bars(track, tmp_path):
    (tmp_path / "song.txt").write_text("| Eb | Gm | Ab | Bb |\n")
    with pytest.raises(SystemExit, match="0"):
        main(["plugin", "use", "--song", str(tmp_path / "song.txt")])
    (tmp_path / "song.txt").unlink()
    track.set("Song", "Own")
    bounced = track.bounce(np.zeros(round(3.9 * RATE)), lambda s: rolling(4 * s, 240))
    basses = note_ons(bounced, BASS.channel)
    assert [m.note % 12 for m in basses] == [3, 7, 8, 10]
    assert [(m.time - track.latency) / RATE for m in basses] == pytest.approx(range(4), abs=0.03)
    assert track.label("Song bar") == "4"


def test_an_engine_that_stalls_holds_up_neither_the_host_nor_the_notes(track):
    track.perform(HELD)
    assert hanging_notes(track.messages)
    os.kill(track.engine, signal.SIGSTOP)
    try:
        through = track.run(HELD)
        status = track.label("Status")
    finally:
        os.kill(track.engine, signal.SIGCONT)
    assert status == "Engine too slow"
    assert not left_hanging(track.messages)
    assert np.array_equal(through[0, track.latency :], HELD[: -track.latency])

    track.perform(np.zeros(RATE))
    track.messages.clear()
    track.perform(SUNG)
    assert [m.note for m in note_ons(track.messages, MELODY.channel)] == list(TUNE)
    assert track.label("Status") == "Listening"


def test_a_project_keeps_its_parameters_and_an_own_preset(track, home, tmp_path):
    track.set("Preset", "Own")
    track.await_status("Preset or song missing or unreadable: run chordwire plugin use")

    preset = tmp_path / "high strings.yaml"
    preset.write_text("base: guitar\nlow_pitch: 55\n")
    with pytest.raises(SystemExit, match="0"):
        main(["plugin", "use", "--preset", str(preset)])
    track.set("Transpose", "12")
    track.await_status("Listening")
    before = track.bounce(PLUCKED)
    notes = [m.note for m in note_ons(before)]
    assert {57 + 12, 64 + 12} <= set(notes)
    assert min(notes) >= 55 + 12
    wait_until(lambda: b"instrument.npz" in track.save(), "the plugin to collect the preset")
    project = track.save()

    # As on another machine, but for the installed plugin.
    preset.unlink()
    (home / ".config/chordwire/plugin-own.json").unlink()
    shutil.rmtree(home / ".cache/chordwire")
    with Track(home / ".clap/Chordwire.clap", state=project) as reopened:
        # A bounce waits for the engine to start.
        assert received(reopened.bounce(PLUCKED)) == received(before)
        (engine,) = set(engines_of(os.getpid())) - {track.engine}
        with_both = Path("/proc/self/maps").read_text().count("memfd:chordwire")

    assert not Path(f"/proc/{engine}").exists()
    assert Path("/proc/self/maps").read_text().count("memfd:chordwire") == with_both - 1
