"""The built-in sound beside the real notes: `python tests/benchmarks/sound_fit.py DATA`.

Each recording is played again by the shipped tables, dry, and matched in level. The error is the
mean distance between the two spectrograms, in thirds of an octave, over the cells of the first
second that are within 50 dB of the loudest. The decay is the fall from its first to its last fifth.
The next key's error is that of a note played without its own zone, as unrecorded keys are.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import scipy.signal

from chordwire.music.note import Note
from chordwire.music.parts import CHORDS
from chordwire.sound.patches import load_zones
from chordwire.sound.synth import Synth
from chordwire_training.recipes import sound as recipe

RANGE_DB = 50
EDGES_HZ = 50 * 2 ** (np.arange(26) / 3)
PLOTTED = {"piano": 48, "guitar": 52, "bass": 33, "drums": 38}


def again(zones, rate, program, key, velocity, frames):
    synth, note = Synth(rate, zones), Note(CHORDS, key, velocity)
    synth.strike(note) if program is None else synth.start(note, program, key)
    return synth.render(frames).mean(axis=1)


def spectrogram(sound, rate):
    size = rate // 25
    padded = np.pad(sound / sound[: rate // 4].std(), (size // 2, 0))
    return scipy.signal.spectrogram(padded, rate, "hann", size, size // 2, detrend=False)


def thirds_db(sound, rate):
    hz, _, powers = spectrogram(sound, rate)
    members = np.digitize(hz, EDGES_HZ) == np.arange(1, len(EDGES_HZ))[:, None]
    return 10 * np.log10(members @ powers + 1e-20)


def error_db(real, made, rate):
    real_db, made_db = thirds_db(real, rate), thirds_db(made, rate)
    floor_db = real_db.max() - RANGE_DB
    heard = np.maximum(real_db, made_db) > floor_db
    return np.abs(real_db.clip(floor_db) - made_db.clip(floor_db))[heard].mean()


def decay_db(sound):
    first, *_, last = np.array_split(sound, 5)
    return min(20 * np.log10(first.std() / (last.std() + 1e-12)), RANGE_DB)


def draw(axes, name, real, made, rate):
    for axis, sound, title in zip(axes, (real, made), ("recorded", "built in"), strict=True):
        hz, times_s, powers = spectrogram(sound, rate)
        axis.pcolormesh(times_s, hz[1:], 10 * np.log10(powers[1:] + 1e-20), vmin=-85, vmax=-15)
        axis.set(title=f"{name}, {title}", yscale="log", ylim=(50, 16_000), xlabel="s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one zone in this many")
    parser.add_argument("--plot", type=Path)
    arguments, zones = parser.parse_args(), load_zones()
    figure, axes = plt.subplots(2, len(PLOTTED), figsize=(14, 6), layout="constrained")
    print("patch            notes  error  next key  decay: real, built in (dB)")
    for place, (name, patch) in enumerate(zones.patches.items()):
        instrument, program = recipe.INSTRUMENTS.get(name), (*patch.programs, None)[0]
        files = recipe.recordings(
            arguments.data / (instrument.folder if instrument else recipe.DRUM_FOLDER)
        )
        rows = []
        for zone in np.flatnonzero(zones.patch == place)[:: arguments.every]:
            key, velocity = int(zones.key[zone]), int(zones.velocity[zone])
            if instrument:
                layer = next(n for n, each in instrument.velocities.items() if each == velocity)
            else:
                layer = 1 + velocity * sum(other == key for other, _ in files) // 127
            real, rate = recipe.read_note(files[key, layer])
            real = real[:rate]
            made = again(zones, rate, program, key, velocity, len(real))
            others = zones._replace(patch=np.where(zones.key == key, -1, zones.patch))
            moved = again(others, rate, program, key, velocity, len(real)) if instrument else None
            moved_db = error_db(real, moved, rate) if instrument else np.nan
            rows.append((error_db(real, made, rate), moved_db, decay_db(real), decay_db(made)))
            if PLOTTED.get(name) == key:
                draw(axes[:, list(PLOTTED).index(name)], name, real, made, rate)
        means = "  ".join(f"{mean:6.1f}" for mean in np.mean(rows, axis=0))
        print(f"{name:16} {len(rows):5} {means}", flush=True)
    if arguments.plot:
        figure.savefig(arguments.plot, dpi=70)


if __name__ == "__main__":
    main()
