"""Runs a transcriber over a sound, checks the MIDI's grammar, and returns whole notes."""

from typing import NamedTuple

from chordwire import Transcriber
from chordwire.output.decoder import MidiDecoder
from chordwire.output.settle import Settler


class Heard(NamedTuple):
    number: int
    onset_s: float
    offset_s: float
    velocity: int
    settled: float
    first_bend: float  # semitones, as the note starts
    bends: list  # semitones, while it sounds


def stream(transcriber, audio, block=4800):
    """Yield each event with the number of samples heard when it came."""
    for start in range(0, len(audio), block):
        piece = audio[start : start + block]
        yield from ((start + len(piece), event) for event in transcriber.process(piece))
    yield from ((len(audio), event) for event in transcriber.flush())


def notes_of(events):
    sounding, notes, bend = {}, [], 0.0
    for event in events:
        message = event.message
        if message.type == "pitchwheel":
            bend = message.pitch / 4096
            for _, _, bends in sounding.values():
                bends.append(bend)
        elif message.type == "note_on":
            assert message.note not in sounding, "a note started twice"
            sounding[message.note] = event, bend, []
        else:
            start, first_bend, bends = sounding.pop(message.note)
            assert event.time > start.time
            times = start.time, event.time
            notes.append(
                Heard(message.note, *times, start.message.velocity, event.pitch, first_bend, bends)
            )
    assert not sounding, "a note was left hanging"
    assert bend == 0, "the bend was left off centre"
    return sorted(notes, key=lambda note: (note.onset_s, note.number))


def played_notes(events):
    """Return whole notes as a file would hold them, in order of onset."""
    settler = Settler()
    settler.add(MidiDecoder().decode(list(events)))
    return settler.take()[1]


def hear(preset, audio, rate=48_000, **options):
    return notes_of(event for _, event in stream(Transcriber(preset, rate, **options), audio))


def numbers(preset, audio, rate=48_000, **options):
    return [note.number for note in hear(preset, audio, rate, **options)]
