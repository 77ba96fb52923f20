"""A synthesised singer, accompanied by the same engine that runs live."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from chordwire.files.midi_writer import steady_tempo
from chordwire.kernel import Floats
from chordwire.music.chords import NO_CHORD, ChordSpan, parse_harte
from chordwire.music.grid import steady_grid
from chordwire.music.keys import parse_key
from chordwire.music.meter import Meter
from chordwire.music.names import parse_note
from chordwire.music.note import in_order
from chordwire.music.parts import MELODY
from chordwire.music.pitch import CONCERT_A_HZ, CONCERT_A_PITCH
from chordwire.music.rates import HOP_S
from chordwire.offline.arrangement import Arrangement
from chordwire.offline.timeline import Timeline
from chordwire.offline.tune import Tune
from chordwire.output.settle import Settler
from chordwire.session import Session

TITLE = "Auld Lang Syne (traditional)"
RATE_HZ = 44_100
BPM = 100.0
METER = Meter(4, 4)
PICKUP_BEAT = 3
# Each note with its length in beats, which is 1 unless written.
TUNE = """
C4   F4:1.5 E4:.5 F4 A4   G4:1.5 F4:.5 G4 A4   F4:1.5 F4:.5 A4 C5   D5:3
D5   C5:1.5 A4:.5 A4 F4   G4:1.5 F4:.5 G4 A4   F4:1.5 D4:.5 D4 C4   F4:4
"""

# The vowel "ah": each formant's frequency and bandwidth in Hz, and its level.
FORMANTS = ((750, 160, 1.0), (1150, 200, 0.6), (2800, 300, 0.15))
HARMONICS = 12
VOICE_LEVEL = 0.1
CONSONANT_S = 0.07
FADE_S = 0.035
# Each note is reached from just below, and vibrato grows once it is held.
SCOOP_SEMITONES = 0.5
SCOOP_S = 0.03
VIBRATO_HZ = 5.5
VIBRATO_SEMITONES = 0.25
VIBRATO_GROWTH_S = 0.6
TAIL_S = 0.5


def melody() -> list[tuple[float, float, int]]:
    """Return each note's start and end in seconds, and its pitch."""
    notes, start_s = [], PICKUP_BEAT * 60 / BPM
    for name, _, beats in (word.partition(":") for word in TUNE.split()):
        end_s = start_s + float(beats or 1) * 60 / BPM
        notes.append((start_s, end_s, parse_note(name)))
        start_s = end_s
    return notes


def sing() -> Floats:
    """Return the melody, sung on "la"."""
    notes = melody()
    voice = np.zeros(round((notes[-1][1] + TAIL_S) * RATE_HZ), np.float32)
    fade = round(FADE_S * RATE_HZ)
    for start_s, end_s, pitch in notes:
        times_s = np.arange(round((end_s - start_s - CONSONANT_S) * RATE_HZ)) / RATE_HZ
        vibrato = np.sin(2 * np.pi * VIBRATO_HZ * times_s) * np.tanh(times_s / VIBRATO_GROWTH_S)
        pitches = pitch + VIBRATO_SEMITONES * vibrato - SCOOP_SEMITONES * np.exp(-times_s / SCOOP_S)
        hz = CONCERT_A_HZ * 2 ** ((pitches - CONCERT_A_PITCH) / 12)
        phases = 2 * np.pi * np.cumsum(hz) / RATE_HZ
        note = np.zeros(len(times_s))
        for number in range(1, HARMONICS + 1):
            resonance = sum(g / (1 + ((number * hz - f) / b) ** 2) for f, b, g in FORMANTS)
            note += (1 / number**2 + resonance / number) * np.sin(number * phases)
        envelope = uniform_filter1d(np.ones(len(note)), 2 * fade, mode="constant") * 2 - 1
        start = round(start_s * RATE_HZ)
        voice[start : start + len(note)] = VOICE_LEVEL / note.std() * envelope * note
    return voice


def perform() -> tuple[Arrangement, Floats]:
    """Sing to a live session, and return what it played and the sound of both together."""
    session = Session(RATE_HZ, preset="voice", bpm=BPM, meter=METER, sound=True, bend=False)
    voice, hop = sing(), round(HOP_S * RATE_HZ)
    settler = Settler()
    session.on_notes = settler.add
    spans: list[ChordSpan] = []
    sound = []
    for start in range(0, len(voice), hop):
        block = voice[start : start + hop]
        sound.append(block + session.render(len(block)))
        session.process(block)
        status = session.status()
        chord, key = parse_harte(status.chord), parse_key(status.key) if status.key else None
        start_s = spans.pop().start_s if spans and spans[-1].chord == chord else session.time
        if spans:
            spans[-1] = spans[-1]._replace(end_s=start_s)
        spans.append(ChordSpan(start_s, session.time, chord, key))
    session.flush()
    events = in_order([event for note in settler.take()[1] for event in note.events()])
    sound.append(session.render(round(TAIL_S * RATE_HZ)))
    last_s = melody()[-1][1]
    spans = [s._replace(end_s=min(s.end_s, last_s)) for s in spans if s.start_s < last_s]
    grid = steady_grid(BPM, METER.beats_per_bar, session.time)
    arrangement = Arrangement(
        TITLE,
        Tune([], []),
        Timeline(grid, METER, steady_tempo(BPM, METER), "as given"),
        [span for span in spans if span.chord != NO_CHORD],
        [event for event in events if event.note.part == MELODY],
        [event for event in events if event.note.part != MELODY],
    )
    return arrangement, np.concatenate(sound)
