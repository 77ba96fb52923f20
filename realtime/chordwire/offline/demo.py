"""A synthesised singer, heard by the live engine and backed by the band."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from chordwire.chords.style import load_style
from chordwire.files.midi_writer import steady_tempo
from chordwire.kernel import Floats
from chordwire.music.grid import steady_grid
from chordwire.music.meter import Meter
from chordwire.music.names import parse_note
from chordwire.music.note import Kind, NoteEvent, in_order
from chordwire.music.pitch import CONCERT_A_HZ, CONCERT_A_PITCH
from chordwire.offline import mixdown
from chordwire.offline.arrangement import Arrangement, accompany, arrange
from chordwire.offline.timeline import Timeline
from chordwire.offline.tune import Tune
from chordwire.output.settle import Settler
from chordwire.session import Session
from chordwire.settings import DEFAULT_STYLE, Settings
from chordwire.voicing.band import PLAN_AHEAD_S

TITLE = "Auld Lang Syne (traditional)"
RATE_HZ = mixdown.SYNTH_RATE_HZ
BPM = 100.0
METER = Meter(4, 4)
PICKUP_BEAT = 3
# Each note with its length in beats, which is 1 unless written.
VERSE = """
C4   F4:1.5 E4:.5 F4 A4   G4:1.5 F4:.5 G4 A4   F4:1.5 F4:.5 A4 C5   D5:3
D5   C5:1.5 A4:.5 A4 F4   G4:1.5 F4:.5 G4 A4   F4:1.5 D4:.5 D4 C4   F4:3
"""
CHORUS = """
D5   C5:1.5 A4:.5 A4 F4   G4:1.5 F4:.5 G4 D5   C5:1.5 A4:.5 A4 C5   D5:3
D5   C5:1.5 A4:.5 A4 F4   G4:1.5 F4:.5 G4 A4   F4:1.5 D4:.5 D4 C4   F4:4
"""
BARS = 16
MEDLEY = ("ballad", "pop", "bossa", "swing")
# In these the singer swings too.
SWUNG = ("swing", "shuffle", "jazz-waltz", "jig")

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


def melody(tune: str = VERSE, swung_bars: Collection[int] = ()) -> list[tuple[float, float, int]]:
    """Return each note's start and end in seconds, and its pitch."""
    names, _, lengths = zip(*(word.partition(":") for word in tune.split()), strict=True)
    beats = np.cumsum([PICKUP_BEAT, *(float(length or 1) for length in lengths)])
    is_swung = np.isin(beats // METER.beats_per_bar, [*swung_bars]) & (beats % 1 == 0.5)
    times_s = ((beats + is_swung / 6) * 60 / BPM).tolist()
    return [*zip(times_s, times_s[1:], map(parse_note, names), strict=False)]


def sing(notes: Sequence[tuple[float, float, int]] = ()) -> Floats:
    """Return `notes`, or else the verse, sung on "la"."""
    notes = notes or melody()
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


def perform(patterns: Sequence[str] = MEDLEY) -> tuple[Arrangement, Floats]:
    """Return the song with an equal share in each pattern, and the sound of singer and band."""
    style, settings = load_style(DEFAULT_STYLE), [Settings(pattern=name) for name in patterns]
    bars = BARS // len(patterns)
    swings = [name in SWUNG for name in patterns for _ in range(bars)]
    voice = sing(melody(VERSE + CHORUS, {bar for bar, swung in enumerate(swings, 1) if swung}))
    session, settler = Session(RATE_HZ, chords=False, bend=False), Settler()
    session.on_notes = settler.add
    session.process(voice)
    session.flush()
    notes = settler.take()[1]
    grid = steady_grid(BPM, METER.beats_per_bar, session.time)
    timeline = Timeline(grid, METER, steady_tempo(BPM, METER), "as given")
    song = arrange(TITLE, Tune(notes, [0.0] * len(notes)), timeline, style, Settings())

    bar_s = METER.beats_per_bar * 60 / BPM
    sections = [
        ((1 + bar) * bar_s, "Verse" if bar < BARS / 2 else "Chorus") for bar in range(0, BARS, bars)
    ]
    changes_s = [0.0, *(start_s - PLAN_AHEAD_S for start_s, _ in sections[1:]), np.inf]
    band = []
    for each, start_s, end_s in zip(settings, changes_s, changes_s[1:], strict=False):
        whole = accompany(song.spans, timeline, notes, style, each, sections)
        band += _excerpt(whole, start_s, end_s)
    mix = np.concatenate([*mixdown.synthesised(band)])
    mix.T[..., : len(voice)] += voice[: len(mix)]
    return replace(song, band=in_order(band)), mix


def _excerpt(events: Sequence[NoteEvent], start_s: float, end_s: float) -> list[NoteEvent]:
    """Return the notes that start between two times, cut off at the second."""
    kept = {e.note for e in events if e.kind is Kind.ON and start_s <= e.time_s < end_s}
    return [e._replace(time_s=min(e.time_s, end_s)) for e in events if e.note in kept]
