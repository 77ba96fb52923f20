"""Plays notes on the built-in sound, and measures what comes out."""

import numpy as np
import scipy.signal

from chordwire.music.note import Note
from chordwire.music.parts import CHORDS, DRUMS
from chordwire.settings import Settings
from chordwire.sound.sequencer import Sequencer


def held(*numbers, at=0.0, until=None, velocity=70, program=None, part=CHORDS):
    notes = [Note(part, number, velocity, program) for number in numbers]
    return [note.on(at) for note in notes] + [note.off(until) for note in notes if until]


def struck(*numbers, at=0.0, velocity=90):
    return held(*numbers, at=at, until=at + 0.05, velocity=velocity, part=DRUMS)


def played(events, seconds, rate=16_000, **settings):
    """Return the sound as [frame, channel]."""
    sequencer = Sequencer(rate, Settings().changed(settings))
    sequencer.play(events)
    return sequencer.render(round(seconds * rate))


def level_db(sound):
    return 10 * np.log10(np.mean(np.square(sound, dtype=float)) + 1e-20)


def above(hz, sound, rate):
    return scipy.signal.sosfilt(scipy.signal.butter(8, hz, "hp", fs=rate, output="sos"), sound, 0)


def pitch_near(pitch, sound, rate=16_000):
    """Return the pitch of the strongest partial within four semitones of `pitch`."""
    sound = sound.reshape(len(sound), -1).mean(axis=1)
    spectrum = np.abs(np.fft.rfft(sound * np.hanning(len(sound)), 8 * rate))[1:]
    pitches = 69 + 12 * np.log2(np.arange(1, len(spectrum) + 1) / 8 / 440)
    return pitches[(spectrum * (np.abs(pitches - pitch) < 4)).argmax()]
