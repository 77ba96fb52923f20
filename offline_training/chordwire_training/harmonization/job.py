"""From a folder of lead sheets to a style, a verdict, and a song to hear before and after."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from chordwire.chords.style import Style, load_style
from chordwire.errors import ChordwireError
from chordwire.music.meter import Meter
from chordwire.music.parts import MELODY
from chordwire.offline.arrangement import arrange
from chordwire.offline.timeline import given_timeline
from chordwire.offline.tune import Tune
from chordwire.output.settle import PlayedNote
from chordwire.settings import Settings
from chordwire_training import verdict
from chordwire_training.corpora.sheets import LeadSheet, read_lead_sheets
from chordwire_training.harmonization.songs import songs_of
from chordwire_training.harmonization.training import save_style, train_style
from chordwire_training.verdict import Progress, Report, Tell

_PLAYED_S = 30.0
_PLAYED_BPM = 100.0  # of a sheet that names no tempo
_VELOCITY = 80


@verdict.memory_named()
def learn_style(
    paths: Sequence[Path],
    output: Path,
    base: str,
    *,
    melody_track: str | None = None,
    chord_track: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool,
    progress: Progress,
    tell: Tell,
) -> Report:
    """Write the style at `output`. `tell` gets a line for each song left out or in doubt."""
    verdict.check_outputs(output, overwrite=overwrite)
    base_style, base_name = load_style(base), Path(base).stem
    sheets = read_lead_sheets(
        paths,
        melody_track=melody_track,
        chord_track=chord_track,
        jobs=jobs,
        progress=lambda done, total: progress("Reading", done, total),
    )
    for line in (*map(str, sheets.warnings), *(f"skipped {remark}" for remark in sheets.skipped)):
        tell(line)
    songs = [(sheet, song) for sheet in sheets.items for song in songs_of([sheet])]
    if not songs:
        raise ChordwireError("no song with both a melody and chords was found")
    trained = train_style([song for _, song in songs], base_style, seed=seed, progress=progress)
    if verdict.verdict_of(trained.scores) == "worse":
        save_style(output, base_style)
    else:
        description = f"{len(songs)} songs, blended with {base_name}"
        save_style(output, trained.style, description=description)

    # A song that the style has not seen shows what it will do with a new one.
    sheet = next(s for s, song in songs if not trained.tested or song is trained.tested[0])
    play = partial(_play, sheet, overwrite=overwrite)
    sounds = verdict.write_sounds(output, play, (base_style, trained.as_tested), progress)
    remarks = [
        f"Songs read: {len(songs)}. Skipped: {len(sheets.skipped)}.",
        f"The songs make up {trained.share:.0%} of the tables, and {base_name} the rest.",
    ]
    tested_on = f"Songs held back: {len(trained.tested)}"
    return Report(output, base_name, remarks, trained.scores, tested_on, sounds)


def _play(sheet: LeadSheet, style: Style, path: Path, overwrite: bool) -> None:
    """Write the opening of the melody, as `style` accompanies it."""
    bpm = min(max(sheet.bpm or _PLAYED_BPM, _PLAYED_BPM / 2), 2 * _PLAYED_BPM)
    first_bar = sheet.bars[max(sheet.bars.searchsorted(sheet.melody[0, 0], "right") - 1, 0)]
    timed = (sheet.melody - [first_bar, 0, 0]) * [60 / bpm, 60 / bpm, 1]
    notes = [
        PlayedNote(onset_s, onset_s + length_s, round(pitch), _VELOCITY, MELODY, pitch)
        for onset_s, length_s, pitch in timed[timed[:, 0] < _PLAYED_S].tolist()
    ]
    meter = Meter(3 * sheet.beats_per_bar, 8) if sheet.compound else Meter(sheet.beats_per_bar)
    timeline = given_timeline(notes[-1].offset_s, bpm, meter)
    arrangement = arrange(sheet.title, Tune(notes, [0.0] * len(notes)), timeline, style, Settings())
    arrangement.write(path, overwrite=overwrite)
