"""Rebuilds the built-in sound: `python -m chordwire_training.recipes.sound DATA`.

DATA holds the folders of `INSTRUMENTS`, and docs/methods/sound.md names their sources. A recording
is named by its MIDI number and its layer, as `60_v2.ogg`. Nothing in the fit is random.
"""

import argparse
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import chordwire_presets
from chordwire.files.audio import read_audio
from chordwire.kernel import Doubles
from chordwire.presets import store
from chordwire.sound.patches import COLOUR_HZ, DRUM_KIT, KNOTS_S, PARTIALS, STEP_DB, Patch
from chordwire_training.sound.drums import analyse_drum, colour_db
from chordwire_training.sound.envelopes import Analysis, decibels, loudness_db, powers_of, trimmed
from chordwire_training.sound.strings import analyse_string


class Instrument(NamedTuple):
    """Where an instrument's notes are, and its place in the band."""

    folder: str
    source: str
    programs: list[int]
    velocities: dict[int, int]  # that each layer stands for; other layers are left out
    loudness_db: float  # of any key at velocity 127
    release_ms: float
    width: float = 0.0
    pan_per_octave: float = 0.0  # from middle C, as its player hears a keyboard
    sustain_db: float | None = None  # how far a held note falls, if it is not to die away


# The first plays any program that none claims.
INSTRUMENTS = {
    "electric-piano": Instrument(
        "training/layers/epiano_wurlitzer",
        "Wurlitzer (Greg Sullivan), CC BY 3.0",
        [4, 5],
        {1: 50, 2: 80, 3: 115},
        -18,
        45,
        width=0.25,
        pan_per_octave=0.1,
        sustain_db=9,
    ),
    "piano": Instrument(
        "training/band/piano",
        "Headroom Piano (Bengt Nilsson), CC BY 4.0",
        [0, 1, 2, 3],
        {1: 55, 2: 105},
        -17,
        60,
        width=0.25,
        pan_per_octave=0.15,
    ),
    "nylon-guitar": Instrument(
        "samples/guitar_spanish",
        "Spanish guitar (FreePats), CC0",
        [24],
        {1: 80},
        -17.5,
        40,
        width=0.2,
    ),
    "guitar": Instrument(
        "training/band/guitar",
        "Martin steel-string guitar (Jeff Learman), CC0",
        [25],
        {1: 75},
        -18,
        40,
        width=0.25,
    ),
    "electric-guitar": Instrument(
        "training/layers/guitar_electric_emily",
        "Electric guitar, Emily (Karoryfer Samples), CC0",
        [26, 27, 28, 29, 30],
        {2: 55, 4: 110},
        -18.5,
        25,
        width=0.2,
    ),
    "upright-bass": Instrument(
        "training/layers/double_bass_pizz",
        "Double bass, pizzicato (Karoryfer Samples), CC0",
        [32],
        {2: 60, 3: 100},
        -16.5,
        40,
    ),
    "bass": Instrument(
        "training/band/bass",
        "Growlybass (Karoryfer Samples), CC0",
        [33, 34, 35, 36, 37, 38, 39],
        {1: 85, 2: 127},
        -18,
        25,
        sustain_db=14,
    ),
}
DRUM_FOLDER = "training/band/drums"
DRUM_SOURCES = [
    "Drums: Gogodze Phu Vol II (Karoryfer Samples), CC0",
    "Cymbals: MuldjordKit (Lars Muldjord, FreePats), CC BY 4.0. Drum samples provided by "
    "DrumGizmo.org.",
]
# The loudness at velocity 127, and the pan as an audience hears it.
DRUMS = {
    36: (-18.0, 0.0),  # kick
    37: (-27.0, 0.0),  # side stick
    38: (-22.0, 0.0),  # snare
    42: (-28.0, 0.3),  # closed hi-hat
    43: (-21.0, -0.35),  # floor tom
    44: (-31.0, 0.3),  # pedal hi-hat
    46: (-26.0, 0.3),  # open hi-hat
    47: (-22.0, -0.1),  # middle tom
    49: (-22.0, 0.25),  # crash
    50: (-22.0, 0.2),  # high tom
    51: (-26.0, -0.3),  # ride
}
# Each cymbal's strokes, of which the first rings longest and gives the colour of their noise.
CYMBALS = ((46, 42, 44), (49,), (51,))
# For an instrument with one layer: about the others'.
USUAL_TILT_DB = 5.0
# A reed's bark grows faster than this, but not along a straight line that could be carried on.
TILTS_DB = (2.5, 11.0)
# Nearer keys would add to the tables and not to the sound.
KEYS_APART = 2
WIDEST_PAN = 0.4


class Zone(NamedTuple):
    key: int
    velocity: int
    pan: float
    colour: int
    note: Analysis


def recordings(folder: Path) -> dict[tuple[int, int], Path]:
    """Return the first take of each key and layer."""
    named = ((re.fullmatch(r"(\d+)(?:_v(\d)(?:r1)?)?", p.stem), p) for p in folder.iterdir())
    return dict(sorted(((int(name[1]), int(name[2] or 1)), path) for name, path in named if name))


def read_note(path: Path) -> tuple[Doubles, int]:
    sound, rate_hz = read_audio(path)
    return trimmed(sound.astype(float), rate_hz), rate_hz


def at_loudness(note: Analysis, wanted_db: float) -> Analysis:
    return note._replace(levels_db=note.levels_db + wanted_db - loudness_db(note))


def sustained(note: Analysis, fall_db: float) -> Analysis:
    """Slow the partials' time, so that it comes to rest where the note has fallen by `fall_db`."""
    course_db = decibels(powers_of(note.levels_db).sum(axis=1))
    peak = course_db.argmax()
    rest_s = np.interp(
        fall_db, np.maximum.accumulate(course_db[peak] - course_db[peak:]), KNOTS_S[peak:]
    )
    times_s = rest_s * np.tanh(KNOTS_S / rest_s)
    levels_db = note.levels_db.copy()
    for partial in levels_db.T[:PARTIALS]:
        partial[:] = np.interp(times_s, KNOTS_S, partial)
    return note._replace(levels_db=levels_db)


def fit_tilt(zones: list[Zone]) -> float:
    """Return how the layers of a key differ in spectral slope, over the whole range of velocity."""
    tilts = []
    for soft, loud in itertools.pairwise(zones):
        if soft.key == loud.key:
            soft_db, loud_db = (z.note.levels_db[:, :PARTIALS].max(axis=0) for z in (soft, loud))
            heard = (soft.note.hz > 0) & (soft_db > soft_db.max() - 50)
            slope_db = np.polyfit(np.log2(soft.note.hz[heard]), (loud_db - soft_db)[heard], 1)[0]
            tilts.append(slope_db * 127 / (loud.velocity - soft.velocity))
    return round(float(np.clip(np.median(tilts), *TILTS_DB)), 1) if tilts else USUAL_TILT_DB


def string_zones(data: Path, instrument: Instrument) -> Iterator[Zone]:
    last_keys = dict.fromkeys(instrument.velocities, 0)
    for (key, layer), path in recordings(data / instrument.folder).items():
        if layer in last_keys and key >= last_keys[layer] + KEYS_APART:
            last_keys[layer] = key
            note = analyse_string(*read_note(path), key)
            if instrument.sustain_db:
                note = sustained(note, instrument.sustain_db)
            pan = np.clip(instrument.pan_per_octave * (key - 60) / 12, -WIDEST_PAN, WIDEST_PAN)
            yield Zone(
                key, instrument.velocities[layer], pan, 0, at_loudness(note, instrument.loudness_db)
            )


def drum_zones(data: Path) -> Iterator[Zone]:
    strokes = recordings(data / DRUM_FOLDER)
    for (key, layer), path in strokes.items():
        layers = sum(other == key for other, _ in strokes)
        note, (level_db, pan) = analyse_drum(*read_note(path)), DRUMS[key]
        colour = sum(place for place, keys in enumerate(CYMBALS, 1) if key in keys)
        yield Zone(
            key, round(127 * (layer - 0.5) / layers), pan, colour, at_loudness(note, level_db)
        )


def colours(data: Path) -> Doubles:
    strokes = recordings(data / DRUM_FOLDER)
    cymbals = (
        [read_note(path) for (key, _), path in strokes.items() if key == keys[0]]
        for keys in CYMBALS
    )
    return np.array([np.zeros(len(COLOUR_HZ)), *map(colour_db, cymbals)])


def tables_of(patches: list[list[Zone]]) -> store.Tables:
    rows = [(place, *zone[:4]) for place, zones in enumerate(patches) for zone in zones]
    hz, phases, levels_db = zip(*(zone.note for zones in patches for zone in zones), strict=True)
    return {
        "zones": np.array(rows, np.float32).T,
        "hz": np.array(hz, np.float32),
        "phases": np.array(phases, np.float16),
        "levels": np.rint(np.array(levels_db) / -STEP_DB).clip(0, 255).astype(np.uint8),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "sound" / "band.yaml"
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments = parser.parse_args()
    patches, zones = {}, []
    for name, instrument in INSTRUMENTS.items():
        zones.append(list(string_zones(arguments.data, instrument)))
        patches[name] = Patch(
            programs=instrument.programs,
            release_ms=instrument.release_ms,
            tilt_db=fit_tilt(zones[-1]),
            width=instrument.width,
        )
        print(f"{name}: {len(zones[-1])} notes", flush=True)
    zones.append(list(drum_zones(arguments.data)))
    patches[DRUM_KIT] = Patch(programs=[], release_ms=0, tilt_db=0, width=0)
    fields = {
        "description": "The partials and noise of real notes, for the built-in sound",
        "sources": [*(instrument.source for instrument in INSTRUMENTS.values()), *DRUM_SOURCES],
        "patches": {name: patch.model_dump() for name, patch in patches.items()},
    }
    tables = tables_of(zones) | {"colours": np.rint(colours(arguments.data)).astype(np.int8)}
    store.save("sound", arguments.output, fields, tables)


if __name__ == "__main__":
    main()
