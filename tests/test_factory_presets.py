"""Floors for accuracy and ceilings for delay, on material that no preset was trained on.

Each lies just short of what the preset does. When a preset improves, move its limits with it.
Delay is counted in samples, so it does not depend on the machine.
"""

import numpy as np
import pytest

from chordwire.presets.store import factory_names
from support import rendered

# The least F1 and recall, and the longest median delay in ms.
INSTRUMENTS = {
    "bass": (0.99, 0.99, 36),
    "ensemble": (0.935, 0.885, 49),
    "guitar": (0.96, 0.97, 22),
    "piano": (0.89, 0.9, 29),
    "solo": (0.99, 0.99, 31),
    "voice": (0.99, 0.985, 49),
}
# The least share of beats with the song's own root.
STYLES = {"folk": 0.72, "general": 0.72, "jazz": 0.75, "pop": 0.75}
# With no note on a beat, a style waits 35 ms for one.
LATEST_CHORD_MS = 40


def scores(preset, family):
    return np.mean([rendered.hear(preset, family, seed)[:3] for seed in range(2)], axis=0)


@pytest.mark.parametrize("name", factory_names("instrument"))
def test_a_preset_hears_its_instrument_well_and_soon(name):
    f1, recall, delay_ms = scores(name, name)
    least_f1, least_recall, longest_ms = INSTRUMENTS[name]
    assert f1 >= least_f1
    assert recall >= least_recall
    assert delay_ms <= longest_ms


def test_the_floor_is_near_enough_to_catch_a_piano_that_grows_a_little_deaf(tmp_path):
    deaf = tmp_path / "deaf.yaml"
    deaf.write_text("base: piano\nstart_probability: 0.93\nsure_probability: 0.96\n")
    assert scores(deaf, "piano")[1] < INSTRUMENTS["piano"][1]


@pytest.mark.parametrize("name", factory_names("style"))
def test_a_style_finds_a_songs_chords_and_plays_them_on_the_beat(name):
    songs = [rendered.accompany(name, *rendered.song(n), tonic=57 + 2 * n) for n in range(3)]
    assert np.mean([song.root for song in songs]) >= STYLES[name]
    assert max(song.delay_ms for song in songs) <= LATEST_CHORD_MS
    assert max(song.events[0].time for song in songs) <= 2 * rendered.BEAT_S
