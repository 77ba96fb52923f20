"""A standard MIDI file that grows: complete after every save, without settling its past again."""

from collections.abc import Iterable

from chordwire.files.midi_writer import MidiWriter, Tempo, signature_and_programs, steady_tempo
from chordwire.music.instruments import BAND_PROGRAMS, FAMILIES
from chordwire.music.keys import Key
from chordwire.music.note import Kind, NoteEvent
from chordwire.music.parts import MELODY
from chordwire.output.channels import Channels
from chordwire.output.events import Event
from chordwire.output.settle import FINAL_AFTER_S, Settler
from chordwire.settings import Settings

# A clock's jitter stays inside this, so a steady host leaves one tempo in the file.
_ON_THE_LINE_S = 0.006
# A bar further than this from its tempo was cut short or paused, not ramped.
_MOST_RAMP = 0.1
# A beat that is found this soon after the first note gives the file its tempo from the start.
_BEAT_WAIT_S = 30.0


def _bar_s(tempo: Tempo) -> float:
    return 60 / tempo.bpm * tempo.meter.beats_per_bar


class TakeFile:
    """Tracks for the notes, the chords and the bass, with the chords' names as markers.

    Each event keeps its time in seconds, and the tempo map puts a bar line on each downbeat heard.
    """

    def __init__(self, settings: Settings) -> None:
        channels = Channels.of(settings)
        tracks = channels.band_tracks
        # Apart, so that a chord that is held for minutes does not keep the melody unsettled.
        self._settlers = {track: Settler(channels) for track in (None, *tracks.values())}
        self._by_part = {p: self._settlers[tracks.get(c[0])] for p, c in channels.by_part.items()}
        (self._tempo,) = steady_tempo(settings.bpm, settings.meter)
        self._writer = MidiWriter([self._tempo], tracks)
        self._line_s = 0.0  # The tempo is final up to this bar line.
        self._unplaced: list[Event] = []
        family = FAMILIES.get(settings.preset.lower())
        programs = BAND_PROGRAMS | ({MELODY: family.program} if family else {})
        # A part that plays gets its sound. One that does not gets no track.
        self._programs = {p: dict.fromkeys(channels.by_part[p], n) for p, n in programs.items()}
        self._awaits_beat = settings.bpm is None
        self.first_note_s: float | None = None
        self.tempos = [self._tempo]

    def add(self, events: Iterable[NoteEvent | Event]) -> None:
        """Take notes in the order in which they were sent, and markers."""
        for event in events:
            if isinstance(event, Event):
                self._unplaced.append(event)
            else:
                if self.first_note_s is None and event.kind is Kind.ON:
                    self.first_note_s = event.time_s
                program = self._programs.pop(event.note.part, None)
                if program is not None and event.note.program is None:  # a band names its own
                    self._writer.add(signature_and_programs(None, program))
                self._by_part[event.note.part].add([event])

    def set_key(self, key: Key) -> None:
        """Give the file its key signature, once."""
        self._writer.add(signature_and_programs(key, {}))

    def add_downbeat(self, downbeat: Tempo) -> None:
        """Put a bar line at `downbeat.start_s`, by choosing the tempo since the last one."""
        span_s, is_first = downbeat.start_s - self._line_s, self._awaits_beat
        self._awaits_beat = False
        if is_first and not self._line_s:
            self._change(self._tempo._replace(bpm=downbeat.bpm, meter=downbeat.meter))
        if span_s < 15 / downbeat.bpm:  # A quarter of a beat makes no bar.
            return
        past = Tempo(self._line_s, downbeat.bpm, self._tempo.meter)
        bars = max(round(span_s / _bar_s(past)), 1)
        self._line_s = downbeat.start_s
        for bpm in (self._tempo.bpm, round(past.bpm), round(past.bpm, 1)):
            end_s = past.start_s + bars * _bar_s(past._replace(bpm=bpm))
            if abs(end_s - downbeat.start_s) < _ON_THE_LINE_S:
                self._change(past._replace(bpm=bpm))
                self._line_s = end_s
                break
        else:
            ramp = bars * _bar_s(past) / span_s
            if abs(ramp - 1) < _MOST_RAMP and not is_first:
                self._change(past._replace(bpm=past.bpm * ramp))
            else:
                for tempo in steady_tempo(past.bpm, past.meter, span_s):
                    self._change(tempo._replace(start_s=past.start_s + tempo.start_s))
        if downbeat.meter != past.meter:
            self._change(downbeat._replace(start_s=self._line_s))

    def _change(self, tempo: Tempo) -> None:
        if (tempo.bpm, tempo.meter) != (self._tempo.bpm, self._tempo.meter):
            self._tempo = tempo
            self._writer.change(tempo)
            self.tempos.append(tempo)

    def to_bytes(self, now_s: float) -> bytes:
        """Return the file with whatever sounds ending at `now_s`, which must never go back."""
        known_s, bar_s = now_s - FINAL_AFTER_S, _bar_s(self._tempo)
        # Without downbeats the tempo holds. The last bar stays open for one that may yet come.
        if not self._awaits_beat or known_s > (self.first_note_s or known_s) + _BEAT_WAIT_S:
            self._line_s += max((known_s - self._line_s) // bar_s - 1, 0) * bar_s
        settlers = self._settlers.values()
        settled = self._unplaced + [e for settler in settlers for e in settler.take(known_s)[0]]
        self._writer.add(event for event in settled if event.time < self._line_s)
        self._unplaced = [event for event in settled if event.time >= self._line_s]
        ending = [event for settler in settlers for event in settler.preview(now_s)]
        return self._writer.to_bytes(self._unplaced + ending)
