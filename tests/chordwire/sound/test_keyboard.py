import numpy as np
import pytest
import scipy.signal

from chordwire import Session
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import CHORDS
from chordwire.music.position import BeatPosition
from chordwire.sound.click import Click
from chordwire.sound.keyboard import Keyboard
from support.sounds import line, sing

RATE = 16_000


def keys(kind, *notes, velocity=70):
    return [NoteEvent(0, Kind[kind[5:].upper()], Note(CHORDS, note, velocity)) for note in notes]


def loudest_pitch(sound, rate=RATE):
    size = 16 * rate
    spectrum = np.abs(np.fft.rfft(sound * np.hanning(len(sound)), size))
    return 69 + 12 * np.log2(spectrum.argmax() * rate / size / 440)


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
@pytest.mark.parametrize("note", [40, 60, 96])
def test_notes_are_in_tune_at_any_rate(rate, note):
    keyboard = Keyboard(rate)
    keyboard.play(keys("note_on", note))
    assert loudest_pitch(keyboard.render(rate), rate) == pytest.approx(note, abs=0.04)


def test_chords_start_change_and_end_without_a_click():
    keyboard, parts = Keyboard(48_000), [np.zeros(100)]
    for chord in ((43, 55, 59, 62), (43, 55, 59, 62), (36, 55, 60, 64)):
        keyboard.play(keys("note_on", *chord))
        parts.append(keyboard.render(9_973))
        keyboard.play(keys("note_off", *chord))
    sound = np.concatenate([*parts, keyboard.render(48_000)])
    treble = scipy.signal.sosfilt(
        scipy.signal.butter(8, 6000, "hp", fs=48_000, output="sos"), sound
    )
    assert np.abs(treble).max() < 0.004 * np.abs(sound).max()
    assert not sound[-1000:].any()


def test_a_fistful_of_keys_never_clips():
    keyboard = Keyboard(RATE)
    keyboard.play(keys("note_on", *range(30, 90), velocity=127))
    assert 0.5 < np.abs(keyboard.render(RATE)).max() < 1


def test_the_sound_does_not_depend_on_block_sizes():
    sounds = []
    for sizes in ([6000], [1, 255, 0, 257, 4000, 1487]):
        keyboard = Keyboard(RATE)
        keyboard.play(keys("note_on", 48, 64))
        keyboard.tuning_hz = 430
        sounds.append(np.concatenate([keyboard.render(size) for size in sizes]))
    assert np.array_equal(*sounds)


def test_a_sounding_chord_glides_to_a_new_tuning():
    keyboard = Keyboard(RATE)
    keyboard.play(keys("note_on", 69))
    keyboard.tuning_hz = 440 * 2 ** (-0.4 / 12)
    pitches = [loudest_pitch(keyboard.render(RATE)) for _ in range(12)]
    assert np.abs(np.diff(pitches)).max() < 0.06
    assert (pitches[0], pitches[-1]) == pytest.approx((69, 68.6), abs=0.04)


@pytest.mark.parametrize(
    ("given", "cents"), [({}, -40), ({"key": "C"}, 0), ({"tuning": 435.0}, -20)]
)
def test_the_sound_joins_a_flat_singer_while_midi_stays_at_concert_pitch(given, cents):
    melody = np.array([60, 64, 67, 64, 65, 62, 59, 62, 60, 64, 67, 60])
    voice = line(sing, melody - 0.4, 0.5, RATE)
    session, events, sound = Session(RATE, sound=True, **given), [], []
    for block in np.array_split(voice, len(voice) // 160):
        events += session.process(block)
        sound.append(session.render(len(block)))
    sound = np.trim_zeros(np.concatenate(sound))
    for part in (sound[: RATE // 2], sound[-RATE // 2 :]):
        assert 100 * ((loudest_pitch(part) + 0.5) % 1 - 0.5) == pytest.approx(cents, abs=8)
    band = [event.message for event in events if event.message.channel in (1, 2)]
    assert "pitchwheel" not in {message.type for message in band}
    assert session.status().chord == "C:maj"


def click_times(sound):
    """The start of each click in seconds, and its peak."""
    loud = np.flatnonzero(np.abs(sound) > 0.01)
    starts = loud[np.diff(loud, prepend=-RATE) > RATE // 20]
    return starts / RATE, np.array([np.abs(sound[start : start + 200]).max() for start in starts])


def test_the_click_is_on_each_beat_and_marks_the_bar():
    click, start = Click(RATE), BeatPosition(0, 3, 93, 1, True)
    blocks = [click.render(131, start.after(at / RATE)) for at in range(0, 4 * RATE, 131)]
    times_s, peaks = click_times(np.concatenate(blocks))
    assert times_s == pytest.approx(np.arange(7) * 60 / 93, abs=0.0003)
    assert np.flatnonzero(peaks > peaks.mean()).tolist() == [0, 3, 6]


def test_a_count_in_clicks_one_bar_and_holds_the_chords_back():
    session = Session(RATE, bpm=120, meter="3/4", count_in=1)
    events, sound = [], []
    for block in np.split(line(sing, [60, 64, 67, 64, 60, 64], 0.5, RATE)[: 3 * RATE], 300):
        events += session.process(block)
        sound.append(session.render(len(block)))
    assert click_times(np.concatenate(sound))[0] == pytest.approx([0, 0.5, 1], abs=0.001)
    chords = [e.time for e in events if e.message.type == "note_on" and e.message.channel == 1]
    assert chords[0] == pytest.approx(1.5, abs=0.02)
