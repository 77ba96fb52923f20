"""A project that the first release saved, opened on a machine that has none of its files."""

from pathlib import Path

from support import rendered
from support.clap_host import ClapInstance
from support.jack_server import note_ons

PROJECT = Path(__file__).parents[1] / "stored/format_1/project.clap-state"
SAVED = {
    "Preset": "Own",
    "Style": "Own",
    "Chords": "On",
    "Sensitivity": "60",
    "Response": "Careful",
    "Key": "Eb major",
    "Transpose": "12",
    "Delay": "Lowest",
}


def test_it_keeps_its_parameters_and_plays_through_its_own_presets(home):
    sound, labels = rendered.take("guitar")
    plugin = home / ".clap/Chordwire.clap"
    with ClapInstance(plugin, rate=rendered.RATE, state=PROJECT.read_bytes()) as track:
        assert {name: track.label(name) for name in SAVED} == SAVED
        track.render_offline(True)
        track.run(sound)
    # The own preset's range is G3 to G4.
    played = [pitch + 12 for pitch in labels[:, 2] if 55 <= pitch <= 67]
    heard = [message.note for message in note_ons(track.messages, 0)]
    assert set(heard) == set(played)
    assert abs(len(heard) - len(played)) <= 2
    # Only the own style's pattern strikes the bass this hard.
    assert 80 in {message.velocity for message in note_ons(track.messages, 2)}
