"""What the NMF, the evidence model and the pitch model each add to note F1.

python tests/benchmarks/stages.py FOLDER:PRESET...
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from transcription import by_chordwire, score

from chordwire.music.pitch import LOWEST_PITCH
from chordwire.music.rates import HOP_S
from chordwire.notes.instrument import load_instrument
from chordwire.presets import store
from chordwire_training import features
from chordwire_training.evaluation.notes import note_match

SHORTEST_HOPS = 8
NMF_DELAY_S = 0.03


def thresholded(salience, share):
    """Return a note for each long enough run above `share` of the clip's largest salience."""
    edges = np.diff((salience > share * salience.max()).astype(int), axis=0, prepend=0, append=0).T
    (keys, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    notes = np.c_[starts * HOP_S - NMF_DELAY_S, ends * HOP_S - NMF_DELAY_S, keys + LOWEST_PITCH]
    return notes[ends - starts >= SHORTEST_HOPS]


def nmf_alone(clips, instrument):
    """Return the F1 of the best threshold, chosen with hindsight."""
    scores = []
    for clip in clips:
        audio, rate_hz = soundfile.read(clip, dtype="float32")
        salience = features.saliences(audio, rate_hz, instrument.atoms, instrument.atom_pitches)
        labels = np.loadtxt(clip.with_suffix(".notes.csv"), delimiter=",", skiprows=1, ndmin=2)
        shares = np.geomspace(0.02, 0.5, 12)
        scores.append([note_match(labels, thresholded(salience, share)).f1 for share in shares])
    return np.mean(scores, axis=0).max()


def f1_with(clips, preset, fields):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{preset}-changed.yaml")
        store.save("instrument", path, {"base": preset} | fields, {})
        return score(clips, by_chordwire(clips, path))["f1"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", metavar="FOLDER:PRESET")
    options = parser.parse_args()
    for entry in options.sets:
        folder, preset = entry.rsplit(":", 1)
        clips, instrument = sorted(Path(folder).glob("*.flac")), load_instrument(preset)
        scores = {
            "NMF alone": nmf_alone(clips, instrument),
            "with evidence": f1_with(clips, preset, {"prior_weight": 0}),
            "with pitch model": f1_with(clips, preset, {}),
        }
        print(Path(folder).name, *(f"{k} {v:.3f}" for k, v in scores.items()), sep="; ", flush=True)


if __name__ == "__main__":
    main()
