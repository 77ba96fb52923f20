"""Settings as controls, and what is remembered of them."""

import shutil
from pathlib import Path

import pytest

from chordwire.errors import ChordwireError
from chordwire.live.levels import silence_cure
from chordwire.live.routing import routed_alike
from chordwire.music.chords import LABELS
from chordwire.music.keys import KEYS
from chordwire.settings import Settings
from chordwire.song.sheets.symbols import parse_symbol
from chordwire.studio.controls import for_the_window
from chordwire.studio.readouts import spelt_chart
from chordwire.studio.spelling import chord_name, with_signs
from support.studio_client import Client

STORED = Path(__file__).parents[2] / "stored" / "studio_1"


def test_every_setting_has_a_control_that_takes_what_it_shows(client):
    controls = {control["name"]: control for control in client.topics["controls"]}
    assert controls.keys() == Settings.model_fields.keys()
    client.ask("change", settings={"meter": "6/8", "pitch_range": "40-88", "channels": "4"})
    shown = client.topics["setup"]["settings"]
    assert (shown["meter"], shown["pitch_range"], shown["channels"]) == ("6/8", "E2-E6", "4, 5, 6")
    assert Settings().changed(shown).pitch_range == (40, 88)
    for name, control in controls.items():
        for value in (control["min"], control["max"], *(c["value"] for c in control["choices"])):
            if value is not None:
                Settings().changed({name: value})


def test_choices_outlast_the_studio_but_mute_and_refusals_do_not(tmp_path, preferences):
    with Client(tmp_path) as client:
        client.ask("change", settings={"richness": 0.8, "mute": True})
        client.ask("prefer", devices={"backend": "jack", "input": "mic", "midi_out": "synth"})
        client.ask("prefer", devices={"input": "other mic"}, theme="light")
        with pytest.raises(ChordwireError, match="Tempo"):
            client.ask("change", settings={"richness": 0.1, "bpm": 4})
    with Client(tmp_path) as client:
        setup = client.topics["setup"]
        assert {"richness": 0.8, "mute": False, "bpm": None}.items() < setup["settings"].items()
        assert {"input": "other mic", "midi_out": "synth"}.items() < setup["devices"].items()
        assert setup["theme"] == "light"
        client.ask("prefer", devices={"backend": "portaudio", "input": "USB"})
        assert client.topics["setup"]["devices"]["midi_out"] is None  # It was JACK's.


def test_preferences_of_format_1_open_whole(tmp_path, preferences):
    preferences.parent.mkdir()
    shutil.copy(STORED / "studio.json", preferences)
    with Client(tmp_path) as client:
        setup = client.topics["setup"]
    assert not setup["fault"]
    assert {"preset": "guitar", "meter": "3/4", "drums_db": -6}.items() < setup["settings"].items()
    assert (setup["devices"]["channel"], setup["record"], setup["theme"]) == (2, False, "light")


@pytest.mark.parametrize(
    ("content", "reason"),
    [('{"format": 2}', "newer"), ('{"format": 1, "sett', "damaged"), ("[]", "damaged")],
)
def test_preferences_that_cannot_be_read_are_named_and_kept(tmp_path, preferences, content, reason):
    preferences.parent.mkdir()
    preferences.write_text(content)
    with Client(tmp_path) as client:
        client.ask("change", settings={"richness": 0.8})
        assert reason in client.topics["setup"]["fault"]
    assert preferences.read_text() == content


def test_a_dropped_chart_becomes_the_song_and_a_bad_one_is_refused_with_its_line(client):
    client.drop("Blues.txt", b"| A7 | D7 | A7 | E7 |\n", "songs")
    with pytest.raises(ChordwireError, match=r"Bad\.txt.*line 2"):
        client.drop("Bad.txt", b"| A7 | D7 |\n| A7 | X9 |\n", "songs")
    client.ask("list_takes")
    (song,) = client.library.songs.iterdir()
    assert client.topics["setup"]["settings"]["song"] == str(song)


def test_the_page_gets_a_chart_spelt_and_in_lines():
    chart = {"bars": [["Bb", "."]] * 9, "sections": [{"bar": 7, "name": "B"}], "has_pickup": True}
    shown = spelt_chart(chart)
    assert (shown["bars"][0], shown["line_starts"]) == (["B♭", ""], [0, 1, 5, 7])


def test_only_a_new_route_needs_a_new_run():
    silent = Settings()
    assert routed_alike(silent, silent.changed({"style": "jazz", "transpose": 2}))
    assert routed_alike(silent.changed({"sound": True}), silent.changed({"click": True}))
    assert not routed_alike(silent, silent.changed({"click": True}))
    assert not routed_alike(silent, silent.changed({"mpe": True}))


def test_printed_names_read_back_and_words_keep_their_letters():
    for chord in LABELS:
        for key in KEYS[1::5]:
            name = chord_name(chord, key)
            assert "b" not in name
            assert parse_symbol(name).pitch_classes == chord.pitch_classes
    assert with_signs("Bb blues, Ballad, Abide") == "B♭ blues, Ballad, Abide"


def test_the_terminals_advice_names_controls_and_leaves_file_names_alone():
    advice = "a--b.wav: Add --channel 2; `chordwire live --save` remembers it."
    assert for_the_window(advice) == "a--b.wav: Choose input 2."
    assert "\u201c" not in for_the_window(silence_cure())  # The inputs are cards, with no label.
    assert for_the_window("try another --preset") == "try another “Instrument”"
