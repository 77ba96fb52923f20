"""Measure real voices for the accompanist: `python -m chordwire_training.recipes.singer DATA`.

DATA holds `training/pjs`, `training/singing`, `training/speech` and the styles' `songs`. Run it
again when the `voice` preset changes, and then the rhythm recipe.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

import chordwire_presets
from chordwire.chords.melody import Melody
from chordwire.files.audio import Recording
from chordwire.kernel import Doubles, Floats
from chordwire.presets import store
from chordwire.transcriber import Transcriber
from chordwire_training.corpora.sheets import LeadSheet, read_lead_sheets
from chordwire_training.harmonization.singers import Labelled, fit_singing, measure_errors
from chordwire_training.harmonization.songs import key_at
from chordwire_training.recipes.styles import SOURCES

RECORDINGS = [
    "PJS (Koguchi and Takamichi), CC BY-SA 4.0",
    "SingReal (Schwabe, Murgul and Heizmann), Apache 2.0",
    "Speech of LibriSpeech (Panayotov et al.), speechocean762 (Zhang et al.), FLEURS (Conneau et "
    "al.) and the AMI Meeting Corpus (Carletta et al.), CC BY 4.0",
]
# What a song of each corpus counts for. Pop alone would make every scale pentatonic.
SONG_WEIGHTS = {"pop": 0.3, "standards": 0.6, "traditional": 2.0}
# Clips of singing, and the file that says what each meant.
LABELLED = {"pjs/*.ogg": ".score.csv", "singing/singreal*.ogg": ".notes.csv"}


def heard(path: Path) -> Doubles:
    """Return rows of onset, offset, pitch and steady share, as the live accompanist has them."""
    recording = Recording(path)
    transcriber, melody, rows = Transcriber("voice", recording.sample_rate), Melody(1), []
    events = [event for block in recording.blocks() for event in transcriber.step(block)]
    for event in events + transcriber.release():
        melody.hear(event)
        if melody.ended:
            rows.append((*melody.ended, melody.ended_curve.steady_share))
    return np.array(rows).reshape(-1, 4)


def count_steps(corpora: Mapping[str, Sequence[LeadSheet]]) -> Floats:
    """Count each degree after each other, by mode. Every song of a corpus counts alike."""
    steps = np.zeros((2, 12, 12), np.float32)
    for name, sheets in corpora.items():
        for sheet in sheets:
            for (_, _, before), (beat, _, pitch) in zip(
                sheet.melody, sheet.melody[1:], strict=False
            ):
                key = key_at(sheet, beat)
                cell = int(key.minor), int(before - key.tonic) % 12, int(pitch - key.tonic) % 12
                steps[cell] += SONG_WEIGHTS[name] / len(sheet.melody)
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "singer" / "singer.yaml"
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments = parser.parse_args()
    training = arguments.data / "training"
    clips = [
        Labelled(notes, np.loadtxt(path.with_suffix(suffix), delimiter=",", skiprows=1)[:, :3])
        for pattern, suffix in LABELLED.items()
        for path in sorted(training.glob(pattern))
        if len(notes := heard(path))
    ]
    spoken = [heard(path) for path in sorted(training.glob("speech/*.ogg"))]
    songs = {n: read_lead_sheets([arguments.data / "songs" / n]).items for n in SONG_WEIGHTS}
    fields = {
        "description": f"Measured on {len(clips)} sung clips and {len(spoken)} spoken ones",
        "sources": [*RECORDINGS, *SOURCES.values()],
        "errors": measure_errors(clips).model_dump(),
        "singing": fit_singing([clip.heard for clip in clips], spoken),
    }
    store.save("singer", arguments.output, fields, {"steps": count_steps(songs)})


if __name__ == "__main__":
    main()
