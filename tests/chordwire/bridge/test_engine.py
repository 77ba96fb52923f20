"""The engine's side of the protocol, with the test in the plugin's place."""

import ctypes
import json
import mmap

import mido
import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.bridge import controls, protocol
from chordwire.bridge.engine import Engine
from chordwire.bridge.own import OwnPresets, offer
from chordwire.bridge.protocol import Block, Controls, Link, State
from chordwire.music.scale import MODES
from chordwire.presets import store
from chordwire.voicing.patterns import DEFAULT_PATTERNS
from support import sounds
from support.jack_server import note_ons
from support.plugin import hanging_notes

RATE, BLOCK = 48_000, 512
NOTES = [52, 57, 64]
RIFF = sounds.line(sounds.pluck, NOTES)
GUITAR, OWN = controls.PRESETS.index("guitar"), controls.PRESETS.index("own")
DIALS = dict.fromkeys(("sensitivity", "richness", "brightness", "change_rate"), 50)


def plugin_memory(version=protocol.VERSION):
    memory = mmap.mmap(-1, ctypes.sizeof(protocol._Shared))
    shared = protocol._Shared.from_buffer(memory)
    shared.greeting = protocol.Greeting(protocol.MAGIC, version)
    return memory, shared


class Plugin:
    def __init__(self, frame=0, rate=RATE):
        memory, self.shared = plugin_memory()
        self.link, self.complaints = Link(memory), []
        self.engine = Engine(self.link, self.complaints.append)
        self.controls = Controls(preset=GUITAR, response=1, highest_note=127, **DIALS)
        self.frame, self.rate = frame, rate

    def play(self, left, right=None):
        """Return the messages that the audio brings."""
        shared, first = self.shared, self.shared.events_written
        audio = np.stack([left, left if right is None else right], axis=1)
        ring = np.ctypeslib.as_array(shared.audio).reshape(-1, 2)
        for piece in np.split(audio, range(BLOCK, len(audio), BLOCK)):
            ring[(self.frame + np.arange(len(piece))) % protocol.RING_FRAMES] = piece
            block = Block(self.frame, len(piece), 0, self.rate, 0, RATE // 4, BLOCK, self.controls)
            shared.blocks[shared.blocks_written] = block
            shared.blocks_written += 1
            self.frame += len(piece)
            self.engine.hear(self.link.next_block())
        events = shared.events[first : shared.events_written]
        return [mido.Message.from_bytes(e.data[: e.size], time=e.due_frame) for e in events]

    def notes(self, *audio):
        """Return those of the riff's notes that are found, leaving out any ghost."""
        found = [m.note - self.controls.transpose for m in note_ons(self.play(*audio))]
        return [note for note in NOTES if note in found]


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def offer_guitar(folder, settings):
    (folder / "mine.yaml").write_text(f"base: guitar\n{settings}\n")
    offer({"instrument": str(folder / "mine.yaml")})


@pytest.mark.parametrize(("left", "right"), [(1, 0), (0, 1), (1, -1)])
def test_any_wiring_of_the_two_inputs_gives_the_notes(left, right):
    assert Plugin().notes(left * RIFF, right * RIFF) == NOTES


def test_notes_carry_on_after_samples_that_are_not_numbers():
    plugin = Plugin()
    plugin.play(np.array([np.nan, np.inf, -np.inf, 1e38] * 300, np.float32))
    plugin.play(np.zeros(RATE // 2))
    assert plugin.notes(RIFF) == NOTES


def test_a_day_in_the_notes_are_placed_as_at_the_start():
    start = 2**32 - RATE // 2  # The audio ring wraps here too.
    early, late = Plugin().play(RIFF), Plugin(start).play(RIFF)
    assert {m.note for m in note_ons(late)} >= set(NOTES)
    assert [m.copy(time=m.time - start) for m in late] == early


def test_a_preset_that_is_refused_ends_the_notes_and_says_why():
    plugin = Plugin()
    sounding = plugin.play(RIFF[: round(0.45 * RATE)])
    assert hanging_notes(sounding)
    plugin.controls.preset = OWN
    assert not hanging_notes(sounding + plugin.play(RIFF))
    assert plugin.shared.engine_state == State.REFUSES_PRESET
    assert ["chordwire plugin use --preset" in str(error) for error in plugin.complaints] == [True]

    plugin.controls.preset = GUITAR
    assert plugin.notes(RIFF) == NOTES
    assert plugin.shared.engine_state == State.LISTENING


def test_a_sample_rate_out_of_range_has_its_own_status():
    plugin = Plugin(rate=384_000)
    assert not plugin.play(RIFF)
    assert plugin.shared.engine_state == State.REFUSES_RATE


def test_an_instance_keeps_its_own_preset_until_told_to_take_the_new_one(tmp_path):
    offer_guitar(tmp_path, "low_pitch: 55")
    plugin = Plugin()
    plugin.controls.preset = OWN
    assert 52 not in plugin.notes(RIFF)

    offer_guitar(tmp_path, "low_pitch: 40")
    plugin.controls.transpose = 12
    assert 52 not in plugin.notes(RIFF)
    plugin.controls.take_own = 1
    assert plugin.notes(RIFF) == NOTES


def test_an_own_preset_takes_its_pitch_model_and_an_own_style_along(tmp_path):
    model, style = tmp_path / "tunes.yaml", tmp_path / "waltz.yaml"
    model.write_text("base: pitch\ndescription: My tunes\n")
    style.write_text("base: folk\n")
    offer_guitar(tmp_path, "pitch_model: tunes.yaml")
    offer({"style": str(style)})
    model.unlink()
    style.unlink()

    plugin = Plugin()
    plugin.controls.preset, plugin.controls.style = OWN, controls.STYLES.index("own")
    assert {message.channel for message in note_ons(plugin.play(np.tile(RIFF, 2)))} == {0, 1, 2}
    copy = store.load("instrument", OwnPresets(plugin.link).path("instrument"))
    copied_model = store.load("pitch-model", copy.fields["pitch_model"], copy.path.parent)
    assert copied_model.fields["description"] == "My tunes"


@pytest.mark.parametrize(
    "text",
    [
        '{"format": 1, "presets": {"instr',
        json.dumps({"format": 3}),
        json.dumps({"song": {"suffix": "/../../../escaped", "content": "AAAA"}}),
        json.dumps({"presets": {"instrument": {"../../../escaped": "AAAA"}}}),
        json.dumps({"presets": {"instrument": {"instrument.yaml": "AAAA"}}}),
        json.dumps({"presets": {"instrument": {}}}),
    ],
)
def test_a_damaged_project_is_refused(text, tmp_path):
    plugin = Plugin()
    plugin.link.write_own(text.encode())
    plugin.controls.preset = OWN
    assert not plugin.play(RIFF)
    assert plugin.shared.engine_state == State.REFUSES_PRESET
    assert not list(tmp_path.rglob("escaped"))
    assert plugin.link.read_own() == text.encode()


def test_another_protocol_is_refused_by_name_and_told_ours():
    memory, shared = plugin_memory(version=7)
    with pytest.raises(ChordwireError, match="speaks protocol 7 and this engine protocol 2"):
        Link(memory)
    assert shared.greeting.engine_version == protocol.VERSION


def test_a_guitar_bends_once_it_is_told_to_and_states_its_range():
    bent = sounds.mix(
        [(0.1, sounds.pluck(57, 1.0, bend=lambda times: np.clip(3 * times - 1, 0, 1)))]
    )
    plugin = Plugin()
    plugin.controls.bend, plugin.controls.bend_range = controls.SWITCH.index(True), 12
    messages = plugin.play(bent)
    assert [m.value for m in messages if m.is_cc(6)] == [12]
    assert max(m.pitch for m in messages if m.type == "pitchwheel") == pytest.approx(683, abs=100)


def test_mpe_gives_each_note_a_channel_of_its_own():
    plugin = Plugin()
    plugin.controls.mpe = 1
    assert [m.channel for m in note_ons(plugin.play(RIFF))][:3] == [1, 2, 3]


def test_a_scale_moves_the_notes():
    plugin = Plugin()
    plugin.controls.scale, plugin.controls.scale_root = controls.SCALES.index("major"), 1
    assert {m.note % 12 for m in note_ons(plugin.play(RIFF))} <= {1, 3, 5, 6, 8, 10, 0}


def test_a_note_range_is_cut_to_the_presets_and_an_empty_one_has_its_own_status():
    plugin = Plugin()
    plugin.controls.lowest_note, plugin.controls.highest_note = 5, 60
    assert plugin.notes(RIFF) == [52, 57]
    plugin.controls.highest_note = 10
    assert not plugin.notes(RIFF)
    assert plugin.shared.engine_state == State.REFUSES_RANGE
    plugin.controls.lowest_note, plugin.controls.highest_note = 55, 127
    assert plugin.notes(RIFF) == [57, 64]


def test_every_pattern_and_scale_of_the_engine_can_be_chosen():
    assert list(controls.PATTERNS[1:]) == list(DEFAULT_PATTERNS)
    assert list(controls.SCALES[1:]) == list(MODES)


def test_the_bands_parameters_reach_the_session_in_its_own_units():
    plugin = Plugin()
    given = plugin.controls
    given.pattern, given.richness, given.bass_db, given.drums_db = 6, 80, -6, -25
    plugin.play(np.zeros(BLOCK))
    expected = {"pattern": "rock", "richness": 0.8, "bass_db": -6, "mute_drums": True}
    assert dict(plugin.engine._player.session.settings).items() >= expected.items()


def test_a_tune_of_a_book_is_kept_and_a_moved_dial_does_not_start_it_again(tmp_path):
    tunes = [
        f'X:{n}\nT:{title}\nM:4/4\nL:1/4\nK:C\n"C"CEGE|"F"FAcA|\n'
        for n, title in ((1, "A"), (2, "B"))
    ]
    (tmp_path / "book.abc").write_text("\n".join(tunes))
    offer({"song": f"{tmp_path}/book.abc#2"})
    (tmp_path / "book.abc").unlink()
    plugin = Plugin()
    plugin.controls.song = 1
    plugin.play(np.zeros(BLOCK))
    song = plugin.engine._player.session.song
    plugin.controls.richness = 70
    plugin.play(np.zeros(BLOCK))
    assert song.title == "B"
    assert plugin.engine._player.session.song is song
    assert json.loads(plugin.link.read_own())["format"] == 2
