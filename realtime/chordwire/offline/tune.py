"""The melody to be harmonized, from a recording or from one track of a MIDI file."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from chordwire.chords.curve import read_curve
from chordwire.chords.frames import MelodyNote
from chordwire.chords.key_filter import KeyFilter
from chordwire.chords.melody import TOGETHER_S
from chordwire.chords.talk import are_sung
from chordwire.errors import ChordwireError
from chordwire.files.audio import Recording, choose_track, listed_tracks
from chordwire.files.midi import MIDI_SUFFIXES, MidiScore, read_midi
from chordwire.music.parts import MELODY
from chordwire.notes.instrument import load_instrument
from chordwire.offline.listening import PackedNote, listen, preset_for
from chordwire.offline.midi_family import family_of
from chordwire.output.settle import PlayedNote
from chordwire.settings import Settings
from chordwire.song.sheets.midi_keys import MidiNote
from chordwire.song.sheets.parts import FILL_SHARE, MELODY_NAMES

# A long concert. Decoding keeps a few kilobytes for each beat.
LONGEST_TUNE_S = 3 * 3600
MOST_NOTES = 50_000

# With more notes a strike than this, a part plays chords.
_CHORDAL_NOTES = 1.5
_PAST_SCOOP_SHARES = np.linspace(0.35, 0.95, 13)
# However it is bent, a MIDI note keeps the key that the file gives it.
_OWN_KEY_SEMITONES = 0.49


@dataclass(frozen=True)
class Tune:
    """A melody in order of onset. Its pitches are in the singer's tuning, so they round rightly."""

    notes: list[PlayedNote]
    drift_semitones: list[float]  # how far above `pitch` each note was sung
    recording: Recording | None = None
    score: MidiScore | None = None
    track: str | None = None  # which one was taken, where there was a choice
    family: str = "voice"  # that of the preset that heard it, or of the MIDI part


def read_tune(
    path: Path,
    settings: Settings,
    track: str | None,
    progress: Callable[[float], None],
    *,
    channel: int | None = None,
    as_live: bool = False,
) -> Tune:
    """Read MIDI or transcribe audio. `track` is a name, or a number among tracks with notes."""
    if path.suffix.lower() in MIDI_SUFFIXES:
        if channel is not None:
            raise ChordwireError(f"{path}: --channel is for recordings, and --track for MIDI")
        return _from_midi(path, track)
    return _from_recording(
        Recording(path, track=track, channel=channel), settings, progress, as_live
    )


def _from_recording(
    recording: Recording, settings: Settings, progress: Callable[[float], None], as_live: bool
) -> Tune:
    _check_size(recording.path, recording.duration_s or 0, 0)
    preset = preset_for(recording, settings)
    is_sung = load_instrument(preset).settings.family == "voice"
    settings = settings.changed({"preset": preset, "bend": is_sung})
    heard = listen(recording, settings, as_live=as_live, progress=progress)
    if heard.damage:
        raise ChordwireError(heard.damage)
    notes: list[PlayedNote] = [*(map(_as_aimed, heard.notes) if is_sung else heard.notes)]
    _check_size(recording.path, heard.duration_s, len(notes))
    line = [MelodyNote(note.onset_s, note.offset_s, note.pitch) for note in notes]
    if is_sung:
        sung = are_sung(line)
        notes, line = list(compress(notes, sung)), list(compress(line, sung))
    if not notes:
        raise ChordwireError(
            f"{recording.path}: no melody was heard: try another --preset or more --sensitivity"
        )
    drift = [belief.tuning_semitones for belief in KeyFilter().review(line)]
    for note, semitones in zip(notes, drift, strict=True):
        note.pitch -= semitones
        note.note = round(note.pitch)
    return Tune(notes, drift, recording=recording, family=heard.family)


def _as_aimed(note: PackedNote) -> PlayedNote:
    """Return a sung note with no bends, at the pitch that its curve comes to."""
    bends = [(note.onset_s, note.pitch), *note.unpacked().bends]
    curve = read_curve(MelodyNote(note.onset_s, note.offset_s, note.pitch), bends)
    return replace(note, pitch=note.pitch + curve.late_semitones, curve=note.curve[:0])


def _from_midi(path: Path, track: str | None) -> Tune:
    # The pedal would smear each note of the line over the next few.
    score = read_midi(path, pedal=False)
    by_source = defaultdict(list)
    for note in score.notes:
        channel = next((zone[0] for zone in score.zones if note.channel in zone), note.channel)
        by_source[note.track, channel].append(note)
    parts = _without_spread_channels(by_source)
    if not parts:
        raise ChordwireError(f"{path}: it holds no pitched notes")
    names = [score.track_names[part[0].track].strip() for part in parts]
    index = _likeliest(parts, names) if track is None else choose_track(path, track, names)
    notes = [
        PlayedNote(note.onset_s, note.offset_s, note.pitch, note.velocity, MELODY, note.pitch)
        for note in parts[index]
    ]
    _check_size(path, max(note.offset_s for note in notes), len(notes))
    taken = listed_tracks(names)[index] if len(parts) > 1 else None
    if (family := family_of(notes, score)) == "voice":
        for sung, written in zip(notes, parts[index], strict=True):
            sung.pitch += _off_key_semitones(written, score)
    return Tune(notes, [0.0] * len(notes), score=score, track=taken, family=family)


def _off_key_semitones(note: MidiNote, score: MidiScore) -> float:
    """A sung take's bends show how loosely it was sung. Without them each slip would be meant."""
    if (bends := score.bends.get(note.channel)) is None:
        return 0.0
    moments_s = note.onset_s + _PAST_SCOOP_SHARES * (note.offset_s - note.onset_s)
    latest = np.searchsorted(bends[0], moments_s, "right") - 1
    semitones = np.median(np.where(latest < 0, 0, bends[1, latest]))
    return float(np.clip(semitones, -_OWN_KEY_SEMITONES, _OWN_KEY_SEMITONES))


def _without_spread_channels(
    by_source: dict[tuple[int, int], list[MidiNote]],
) -> list[list[MidiNote]]:
    """Return a part for each channel of each track, but one for a line that goes among them."""
    by_track = defaultdict(list)
    for (track, _), notes in sorted(by_source.items()):
        by_track[track].append(notes)
    parts = []
    for channels in by_track.values():
        whole = sorted((note for notes in channels for note in notes), key=lambda n: n.onset_s)
        played_s = sum(note.offset_s - note.onset_s for note in whole)
        is_one_line = played_s <= 1.05 * (whole[-1].offset_s - whole[0].onset_s)
        parts += [whole] if is_one_line else channels
    return parts


def _likeliest(parts: list[list[MidiNote]], names: list[str]) -> int:
    """The part named as the melody, or else the highest single line of any length."""
    strikes = [1 + int((np.diff([n.onset_s for n in part]) > TOGETHER_S).sum()) for part in parts]
    busiest = max(strikes)

    def tunefulness(index: int) -> tuple[bool, bool, bool, float]:
        return (
            bool(MELODY_NAMES.search(names[index])),
            strikes[index] >= FILL_SHARE * busiest,
            len(parts[index]) < _CHORDAL_NOTES * strikes[index],
            float(np.mean([note.pitch for note in parts[index]])),
        )

    return max(range(len(parts)), key=tunefulness)


def _check_size(path: Path, length_s: float, notes: int) -> None:
    if length_s > LONGEST_TUNE_S or notes > MOST_NOTES:
        raise ChordwireError(
            f"{path}: it is over the limit of {LONGEST_TUNE_S // 3600} hours and "
            f"{MOST_NOTES:,} notes: split it into songs"
        )
