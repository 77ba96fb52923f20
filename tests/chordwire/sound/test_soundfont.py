import ctypes.util
import re
import struct
import sys

import numpy as np
import pytest
import soundfile

from chordwire import ChordwireError, Session
from chordwire.extras import install_command
from chordwire.music.note import Note
from chordwire.music.parts import MELODY
from chordwire.settings import Settings
from chordwire.sound.sequencer import Sequencer
from support.playback import above, held, level_db, pitch_near, played, struck
from support.scores import line, midi

RATE = 16_000
pytestmark = pytest.mark.skipif(not ctypes.util.find_library("fluidsynth"), reason="no FluidSynth")


def chunk(name, *parts):
    body = b"".join(parts)
    return name + struct.pack("<I", len(body)) + body


def font_of(*presets):
    """Return a SoundFont 2 file of sine waves. A preset is its bank, program and transposition."""
    wave = np.int16(20_000 * np.sin(2 * np.pi * np.arange(800) / 40)).tobytes() + bytes(92)
    coarse_tune, instrument, loops, sample = 51, 41, 54, 53
    headers = [struct.pack("<20s3H12x", b"sine", p, b, n) for n, (b, p, _) in enumerate(presets)]
    generators = [struct.pack("<HhHH", coarse_tune, up, instrument, 0) for *_, up in presets]
    tables = (
        chunk(b"phdr", *headers, struct.pack("<20s3H12x", b"EOP", 0, 0, len(presets))),
        chunk(b"pbag", *(struct.pack("<HH", 2 * n, 0) for n in range(len(presets) + 1))),
        chunk(b"pmod", bytes(10)),
        chunk(b"pgen", *generators, bytes(4)),
        chunk(b"inst", struct.pack("<20sH20sH", b"sine", 0, b"EOI", 1)),
        chunk(b"ibag", struct.pack("<4H", 0, 0, 2, 0)),
        chunk(b"imod", bytes(10)),
        chunk(b"igen", struct.pack("<6H", loops, 1, sample, 0, 0, 0)),
        chunk(b"shdr", struct.pack("<20s5IBbHH46x", b"A4", 0, 800, 80, 720, 17_600, 69, 0, 0, 1)),
    )
    return chunk(
        b"RIFF",
        b"sfbk",
        chunk(b"LIST", b"INFO", chunk(b"ifil", struct.pack("<HH", 2, 1))),
        chunk(b"LIST", b"sdta", chunk(b"smpl", wave)),
        chunk(b"LIST", b"pdta", *tables),
    )


@pytest.fixture
def font(tmp_path):
    """Its guitar sounds a tone sharp, and so does its kit."""
    path = tmp_path / "Zoë's band.sf2"
    path.write_bytes(font_of((0, 0, 0), (0, 25, 2), (128, 0, 2)))
    return path


@pytest.mark.parametrize(
    ("events", "pitch"),
    [(held(60, program=25), 62), (held(60, program=4), 60), (struck(60), 62)],
    ids=["its program", "one that it lacks", "its kit"],
)
def test_each_note_finds_its_sound_in_the_font(font, events, pitch):
    assert pitch_near(60, played(events, 0.05, soundfont=font)) == pytest.approx(pitch, abs=0.1)


def test_notes_take_the_tuning_bend_alone_and_end(font):
    player, note = Sequencer(RATE, Settings(soundfont=font)), Note(MELODY, 72, 90)
    player.tuning_semitones = -0.3
    player.play([*held(60, until=1), note.on(0), note.bend(0.1, 75), note.off(1)])
    sound = player.render(3 * RATE)
    pitches = [pitch_near(near, sound[RATE // 2 : RATE]) for near in (60, 74)]
    assert pitches == pytest.approx([59.7, 75], abs=0.04)
    assert not sound[-100:].any()


def test_a_font_without_a_kit_keeps_the_built_in_drums(font):
    font.write_bytes(font_of((3, 7, 0)))
    assert level_db(played(struck(38), 0.3, soundfont=font) - played(struck(38), 0.3)) < -100
    assert pitch_near(60, played(held(60), 0.3, soundfont=font)) == pytest.approx(60, abs=0.1)


@pytest.mark.parametrize("keep", [None, 0, 30, 1900])
def test_a_missing_or_damaged_font_is_named_and_changes_nothing(font, keep):
    font.unlink() if keep is None else font.write_bytes(font.read_bytes()[:keep])
    session = Session(RATE)
    with pytest.raises(ChordwireError, match=r"band\.sf2"):
        session.update(soundfont=font, transpose=2)
    assert session.settings == Settings()


def test_without_the_extra_the_cure_is_named(font, monkeypatch):
    monkeypatch.setitem(sys.modules, "fluidsynth", None)
    with pytest.raises(ChordwireError, match=re.escape(install_command("soundfont"))):
        Session(RATE, soundfont=font)


def test_harmonize_mixes_through_the_font_and_refuses_a_bad_one_first(font, command, tmp_path):
    font.write_bytes(font_of((0, 0, 24)))
    (tune := tmp_path / "tune.mid").write_bytes(midi(("Melody", line([60, 64, 67, 60]))))
    assert command("harmonize", tune, "-o", tmp_path / "mix.wav", "--soundfont", font)[0] == 0
    mix, rate = soundfile.read(tmp_path / "mix.wav")
    assert pitch_near(84, mix[: rate // 3], rate) == pytest.approx(84, abs=0.1)
    assert level_db(above(800, mix, rate)) > level_db(mix) - 4
    status, _, said = command("harmonize", tune, "--soundfont", tune)
    assert (status, "not a SoundFont" in said) == (2, True)
    assert not list(tmp_path.glob("*chords*"))
