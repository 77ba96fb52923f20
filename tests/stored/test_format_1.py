"""What users saved with the first release opens whole, and gives what it gave then."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from chordwire.devices.config import load_config
from chordwire.files.midi import read_midi
from chordwire.song.sheets.reading import read_song
from support import rendered

STORED = Path(__file__).with_name("format_1")
# The songbook of my-songs has these chords, but a third lower.
SONG = rendered.song(0, progressions=((0, 3, 4, 0), (0, 4, 3, 0), (0, 0, 3, 4), (3, 0, 4, 0)))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_preset_opens_with_every_setting_that_it_stored(command, path):
    stored = yaml.safe_load(path.read_text("utf-8"))
    status, shown, _ = command("presets", path)
    assert status == 0
    settings = stored.keys() - {"format", "kind", "base", "tables"}
    assert [name for name in settings if f"{name}:" not in shown] == []
    assert stored.get("description", "") in shown


@pytest.mark.parametrize(
    ("name", "family", "f1", "delay_ms"),
    [
        ("my-piano", "piano", 0.932, 28),
        ("my-voice", "voice", 1.0, 31),
        # Trusted in full, this model of two-part music drops inner notes: so it is in use.
        ("with-my-pitch", "piano", 0.742, 31),
    ],
)
def test_a_trained_preset_hears_as_it_did(name, family, f1, delay_ms):
    heard = rendered.hear(STORED / f"{name}.yaml", family)
    assert f1 - 0.02 < heard.f1 < f1 + 0.05
    assert heard.delay_ms < delay_ms + 5


def test_an_override_still_narrows_its_factory_base():
    heard = rendered.hear(STORED / "narrow-guitar.yaml", "guitar")
    assert (heard.notes[:, 1].min(), heard.notes[:, 1].max()) == pytest.approx((55, 67), abs=0.5)
    # 40 of the 56 notes are in range. The base is today's guitar, which adds three ghosts.
    assert heard.recall == pytest.approx(40 / 56)
    assert heard.f1 > 0.8


def test_an_override_of_every_setting_still_suits_its_factory_base():
    assert rendered.hear(STORED / "every-setting.yaml", "piano").f1 > 0.852 - 0.02


def test_a_trained_style_plays_its_own_chords():
    melody, roots = SONG
    own_roots = [root - 2 for root in roots]
    assert rendered.accompany(STORED / "my-songs.yaml", melody, own_roots).root > 0.922 - 0.05
    assert rendered.accompany("general", melody, own_roots).root < 0.3


def test_a_style_plays_the_pattern_that_it_stored():
    events = rendered.accompany(STORED / "country.yaml", *SONG).events
    strokes = {
        (message.channel, round(time / rendered.BEAT_S) % 4, message.velocity)
        for time, message, _ in events
        # The first chord comes as soon as it is known.
        if message.type == "note_on" and time > 4 * rendered.BEAT_S - 0.01
    }
    assert strokes == {(2, 0, 80), (1, 1, 64), (2, 2, 64), (1, 3, 64)}


def test_saved_devices_keep_their_names():
    assert load_config(STORED / "devices.conf").model_dump(exclude_none=True) == {
        "backend": "portaudio",
        "input": "UMC404HD 192k: USB Audio (hw:1,0) #2",
        "channel": 2,
        "output": "Zo\u00eb\u2019s Speakers",
        "midi_out": "IAC Driver Bus 1",
        "midi_in": " Keystation # 49",
        "clock": "virtual",
    }


def test_a_take_keeps_its_notes_tracks_and_bars():
    take = read_midi(STORED / "take.mid")
    assert take.track_names == ["Chordwire", "Notes", "Chords", "Bass"]
    assert (take.tempos, take.meters) == ([(0, pytest.approx(90))], [(0, (3, 4))])
    assert np.bincount([note.track for note in take.notes]).tolist() == [0, 25, 26, 8]
    melody = np.array([(note.onset_s, note.pitch) for note in take.notes if note.track == 1])
    assert melody == pytest.approx(rendered.take("voice")[1][:25, [0, 2]], abs=0.05)


def test_a_take_can_be_harmonized_again(command, tmp_path):
    status, chart, _ = command("harmonize", STORED / "take.mid", "-o", tmp_path / "again.mid")
    assert status == 0
    assert "G major" in chart


def test_a_chart_with_no_format_line_keeps_its_chords_key_and_tempo():
    song = read_song(STORED / "chart.txt")
    assert (song.title, song.key.name, str(song.meter), song.bpm) == ("take", "G major", "4/4", 100)
    assert [(span.start, span.chord.symbol) for span in song.chords] == [
        (0, "G"), (2, "C"), (4, "D"), (6, "G"), (8, "G"), (10, "Am7"), (12, "D"),
    ]  # fmt: skip
