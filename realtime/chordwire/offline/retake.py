"""Gives a recorded live take the notes of the whole-file pass. Its bars and its band stay."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import mido
import numpy as np

from chordwire.disk import written_whole
from chordwire.files.audio import Recording
from chordwire.files.midi import read_midi
from chordwire.music.midi import DEFAULT_BPM
from chordwire.music.parts import BAND, MELODY
from chordwire.offline.listening import listen
from chordwire.offline.transcription import midi_events
from chordwire.output.channels import Channels
from chordwire.output.events import Event
from chordwire.output.settle import PlayedNote
from chordwire.settings import Settings
from chordwire.song.sheets.midi_keys import MidiNote

# Two hearings of one performance share more of their notes than this. If they do not, the recording
# is not all that was played: keys gave the melody, or it holds the band from the speakers.
_LEAST_SHARED = 0.65
_SAME_ONSET_S = 0.08


def hear_again(path: Path, audio_path: Path, settings: Settings) -> bool:
    """Replace the melody in the take at `path`, if its recording bears it out; and say whether."""
    score = read_midi(path, pedal=False)
    channels = Channels.of(settings)
    # A part of the band that shares the melody's channel shares its track too.
    if len(channels.band_tracks) < len(BAND) or MELODY.name not in score.track_names:
        return False
    track = score.track_names.index(MELODY.name)
    settings = settings.changed({"bend": False} if settings.scale else {})
    heard = listen(Recording(audio_path), settings, as_sent=True)
    live = [note for note in score.notes if note.track == track]
    if heard.damage or _shared(live, heard.notes) < _LEAST_SHARED:
        return False
    file = mido.MidiFile(path)
    kept = [m for m in file.tracks[track] if m.type in ("track_name", "program_change")]
    events = midi_events(heard.notes, heard.pedal, channels)
    file.tracks[track][:] = kept + _ticked(events, score.tempos, file.ticks_per_beat)
    with written_whole(path, overwrite=True) as temporary:
        file.save(temporary)
    return True


def _shared(live: Sequence[MidiNote], again: Sequence[PlayedNote]) -> float:
    onsets_s = defaultdict(list)
    for note in live:
        onsets_s[note.pitch].append(note.onset_s)
    windows = (
        np.searchsorted(onsets_s[n.note], (n.onset_s - _SAME_ONSET_S, n.onset_s + _SAME_ONSET_S))
        for n in again
    )
    return float(sum(first < last for first, last in windows)) / max(len(live), len(again), 1)


def _ticked(
    events: Iterable[Event], tempos: Sequence[tuple[float, float]], ticks_per_quarter: int
) -> list[mido.Message]:
    """Return the messages with their delays in ticks, by rows of quarters and their tempo."""
    starts, bpms = np.array([*({0.0: DEFAULT_BPM} | dict(tempos)).items()]).T
    starts_s = np.r_[0, np.cumsum(np.diff(starts) * 60 / bpms[:-1])]
    timed = list(events)
    times_s = np.array([event.time for event in timed])
    spans = starts_s.searchsorted(times_s, "right") - 1
    ticks = (starts[spans] + (times_s - starts_s[spans]) * bpms[spans] / 60) * ticks_per_quarter
    delays = np.diff(np.rint(ticks).astype(np.intp), prepend=0).tolist()
    return [event.message.copy(time=delay) for event, delay in zip(timed, delays, strict=True)]
