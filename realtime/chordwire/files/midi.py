"""Standard MIDI files: writing events, and reading notes as they sound."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import mido

from chordwire.disk import written_whole
from chordwire.files.midi_writer import MidiWriter, Tempo, signature_and_programs, steady_tempo
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.music.parts import BAND
from chordwire.output.events import Event
from chordwire.song.sheets.midi_score import MIDI_SUFFIXES, MidiScore, read_midi

__all__ = ["MIDI_SUFFIXES", "MidiScore", "read_midi", "write_midi"]

_BAND_TRACKS = {part.channel: part.name for part in BAND}


def write_midi(
    path: str | Path,
    events: Iterable[Event],
    *,
    bpm: float | None = None,
    meter: Meter | None = None,
    tempos: Sequence[Tempo] = (),
    tracks: Mapping[int, str] = _BAND_TRACKS,
    markers: Sequence[tuple[float, str]] = (),
    key: Key | None = None,
    programs: Mapping[int, int] | None = None,
    overwrite: bool = False,
) -> None:
    """Write events at their times in seconds. Live ones go through `output.settle` first.

    Time 0 is a downbeat, and `tempos` takes the place of a steady `bpm` and `meter`. `markers` are
    (seconds, text) for the DAW's timeline. `programs` gives a General MIDI sound to the channels
    whose events choose none.
    """
    events = sorted(events, key=lambda event: event.time)
    played, chosen = (
        {event.message.channel for event in events if event.message.type == kind}
        for kind in ("note_on", "program_change")
    )
    programs = {c: program for c, program in (programs or {}).items() if c in played - chosen}
    writer = MidiWriter(tempos or steady_tempo(bpm, meter), tracks)
    writer.add(signature_and_programs(key, programs))
    writer.add(Event(time, mido.MetaMessage("marker", text=text)) for time, text in markers)
    writer.add(events)
    with written_whole(Path(path), overwrite=overwrite) as temporary:
        temporary.write_bytes(writer.to_bytes())
