"""How well played chords are named, on tunes that the model was not trained on.

    python tests/benchmarks/played_chords.py DATA [--sound-font FILE]

Each take is scored as MIDI and, with a sound font, as sound through its preset. `root` is the share
of the annotated time with the right root; `chords` the share that was taken for chords.
"""

import argparse
from pathlib import Path

import mido
import numpy as np

from chordwire import Event, Transcriber
from chordwire.chords.played.follower import PlayedChords
from chordwire.chords.played.offline import beliefs_of
from chordwire.files.midi import write_midi
from chordwire.output.encoder import MidiEncoder
from chordwire_training import fluidsynth
from chordwire_training.played import material
from chordwire_training.recipes.played_chords import is_held_back

STEP_S, LONGEST_S, RATE, TAKES = 0.01, 40, 16_000, 12
PROGRAMS = {"guitar": 25, "piano": 0}


def as_keys(playing, _preset, _font):
    return [(e.time_s, e) for e in material.events_of(playing.notes.tolist())]


def as_sound(playing, preset, font):
    events = [Event(0.0, mido.Message("program_change", program=PROGRAMS[preset]))]
    events += MidiEncoder().encode(material.events_of(playing.notes.tolist()))
    sound = fluidsynth.render(font, lambda path: write_midi(path, events), RATE).mean(axis=1)
    sound *= 0.5 / np.abs(sound).max()
    transcriber, hop = Transcriber(preset, RATE), round(STEP_S * RATE)
    starts = range(0, len(sound), hop)
    return [((at + hop) / RATE, e) for at in starts for e in transcriber.step(sound[at : at + hop])]


def score(playing, arrivals):
    times_s = np.arange(playing.notes[:, 0].min(), playing.notes[:, 0].max(), STEP_S)
    played, waiting, roots = PlayedChords(), arrivals[::-1], []
    for now_s in times_s:
        while waiting and waiting[-1][0] <= now_s:
            played.hear(waiting.pop()[1], now_s)
        played.advance(now_s)
        roots.append(-1 if played.chord.root is None else played.chord.root)
    onsets_s, beliefs, chordal = beliefs_of([event for _, event in arrivals])
    whole = np.where(chordal, beliefs.sum(axis=2).argmax(axis=1), -1)
    whole = whole[np.maximum(np.searchsorted(onsets_s, times_s, "right") - 1, 0)]
    written = playing.allowed.any(axis=2)[np.searchsorted(playing.starts_s, times_s, "right") - 1]
    known = written.sum(axis=1) == 1
    right = [(found == written.argmax(axis=1))[known].sum() for found in (np.array(roots), whole)]
    return (
        *np.divide(right, max(known.sum(), 1)),
        np.mean(np.array(roots) >= 0),
        np.mean(whole >= 0),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sound-font", type=Path)
    arguments = parser.parse_args()
    for name, preset, pattern, read in (
        ("comping", "guitar", "training/midi/guitarset/*comp.mid", material.guitar_take),
        ("solos", "guitar", "training/midi/guitarset/*solo.mid", material.guitar_take),
        ("piano", "piano", "scores/pop/*.mid", material.piano_part),
    ):
        paths = [path for path in sorted(arguments.data.glob(pattern)) if is_held_back(path)]
        takes = filter(None, map(read, paths[:: max(len(paths) // TAKES, 1)]))
        takes = [take._replace(notes=take.notes[take.notes[:, 0] < LONGEST_S]) for take in takes]
        for hear in (as_keys, as_sound)[: 1 + bool(arguments.sound_font)]:
            rows = [score(take, hear(take, preset, arguments.sound_font)) for take in takes]
            live, whole, *chordal = np.mean(rows, axis=0)
            print(
                f"{name:8} {hear.__name__:9} {len(takes)} takes  root live {live:.3f} whole "
                f"{whole:.3f}  chords live {chordal[0]:.3f} whole {chordal[1]:.3f}"
            )


if __name__ == "__main__":
    main()
