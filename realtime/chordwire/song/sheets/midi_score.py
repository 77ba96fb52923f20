"""The notes of a standard MIDI file as they sound, with its tempos, metres and keys."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chordwire.disk import MEGABYTE, read_bytes
from chordwire.errors import ChordwireError
from chordwire.music.meter import Meter
from chordwire.music.midi import DEFAULT_BPM, WHEEL_STEPS
from chordwire.song.sheets.midi_keys import Keys, MidiNote, Moment
from chordwire.song.sheets.midi_parser import parse_midi

MIDI_SUFFIXES = frozenset((".mid", ".midi", ".kar", ".smf"))

# Two hours of singing with bends is under 3 MB; a piano sonata is under 0.2 MB.
LARGEST_FILE_BYTES = 4 * MEGABYTE
LONGEST_FILE_S = 12 * 3600


@dataclass
class MidiScore:
    """A MIDI file's pitched notes in order of onset. Changes are listed as (quarters, value)."""

    notes: list[MidiNote] = field(default_factory=list)
    track_names: list[str] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)  # quarter notes a minute
    meters: list[tuple[float, Meter]] = field(default_factory=list)
    keys: list[tuple[float, str]] = field(default_factory=list)  # "Eb" or "F#m"
    programs: dict[int, int] = field(default_factory=dict)  # each channel's first
    zones: list[range] = field(default_factory=list)  # channels that MPE gives to one instrument
    # By channel, a row of seconds and one of semitones.
    bends: dict[int, NDArray[np.float64]] = field(default_factory=dict, compare=False)


def read_midi(path: str | Path, *, pedal: bool = True) -> MidiScore:
    """Read the notes as they sound, without drums. `pedal=False` ignores the sustain pedal."""
    try:
        division, track_count, messages, bends = parse_midi(
            read_bytes(Path(path), limit=LARGEST_FILE_BYTES)
        )
    except ValueError as error:
        raise ChordwireError(f"{path}: {error}") from None
    score = MidiScore(track_names=[""] * track_count)
    keyboard = Keys(pedal=pedal)
    now = change = Moment(0.0, 0.0)
    change_tick, quarter_s, times_s = 0, 60 / DEFAULT_BPM, {0: 0.0}
    for tick, track, message in messages:
        ticks_per_quarter = division if division > 0 else _ticks_per_s(division) * quarter_s
        quarters = (tick - change_tick) / ticks_per_quarter
        now = Moment(change.time_s + quarters * quarter_s, change.quarters + quarters)
        times_s[tick] = now.time_s
        if message.type == "program_change":
            score.programs.setdefault(message.channel, message.program)
        elif not message.is_meta:
            keyboard.play(message, track, now)
        elif message.type == "set_tempo" and message.tempo:
            change, change_tick, quarter_s = now, tick, message.tempo / 1e6
            score.tempos.append((now.quarters, 60 / quarter_s))
        elif message.type == "time_signature" and message.numerator and message.denominator <= 64:
            score.meters.append((now.quarters, Meter(message.numerator, message.denominator)))
        elif message.type == "key_signature":
            score.keys.append((now.quarters, message.key))
        elif message.type == "track_name" and not score.track_names[track]:
            score.track_names[track] = message.name.encode("latin1").decode(errors="replace")
    score.notes, score.zones = keyboard.finish(now), keyboard.zones
    wheel = np.array(bends, np.float64).reshape(-1, 3)
    wheel[:, 0] = np.interp(wheel[:, 0], list(times_s), list(times_s.values()))
    for channel in set(wheel[:, 1].astype(int).tolist()):
        scale = 1, keyboard.bend_range(channel) / WHEEL_STEPS
        score.bends[channel] = (wheel[wheel[:, 1] == channel, ::2] * scale).T.copy()
    if any(note.offset_s > LONGEST_FILE_S for note in score.notes):
        raise ChordwireError(
            f"{path}: it plays for over the limit of {LONGEST_FILE_S // 3600} hours"
        )
    return score


def _ticks_per_s(division: int) -> float:
    """A negative division holds minus the frame rate, in which 29 means 29.97, and the ticks."""
    frame_rate = -(division >> 8)
    return (30_000 / 1001 if frame_rate == 29 else frame_rate) * (division & 0xFF)
