"""A whole melody with its chords, bass and bars, ready to be written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chordwire.chords.offline import harmonize_take, key_notice
from chordwire.chords.style import Style
from chordwire.disk import written_whole
from chordwire.errors import ChordwireError
from chordwire.files import chart
from chordwire.files.midi import MIDI_SUFFIXES, write_midi
from chordwire.music.chords import ChordSpan
from chordwire.music.instruments import FAMILIES, programs_by_channel
from chordwire.music.keys import parse_key
from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.notation import LeadSheet
from chordwire.music.note import NoteEvent, in_order
from chordwire.music.parts import MELODY, PARTS
from chordwire.music.song import Song
from chordwire.offline import mixdown
from chordwire.offline.quantize import Quantizing, quantized
from chordwire.offline.sheet import SHEET_SUFFIXES, lead_sheet, write_sheet
from chordwire.offline.song_fit import Fit, moved
from chordwire.offline.timeline import Timeline
from chordwire.offline.tune import Tune
from chordwire.output.encoder import MidiEncoder
from chordwire.output.settle import PlayedNote, Settler
from chordwire.output.stage import OutputStage
from chordwire.settings import MIXER_SETTINGS, Settings
from chordwire.song.from_take import song_of_take
from chordwire.voicing.band import Band
from chordwire.voicing.offline import play_take

SUFFIXES = (*MIDI_SUFFIXES, *SHEET_SUFFIXES, ".txt", ".wav")
TRACKS = {part.channel: part.name for part in PARTS} | {MELODY.channel: "Melody"}
# In a mix made from MIDI, the melody has to stand out from chords in the same sound.
_MELODY_VELOCITY = 104


@dataclass(frozen=True)
class Arrangement:
    """`melody` and `band` are events in order of time, at A = 440 Hz."""

    title: str
    tune: Tune
    timeline: Timeline
    spans: list[ChordSpan]
    melody: list[NoteEvent]
    band: list[NoteEvent]
    sections: Sequence[tuple[float, str]] = ()  # seconds and names
    notice: str | None = None  # that the tune does not fit the given key

    @property
    def song(self) -> Song:
        """The chords, bar by bar."""
        grid, meter = self.timeline[:2]
        return song_of_take(self.title, self.spans, grid, meter, sections=self.sections)

    @property
    def chart(self) -> str:
        """The title, the key, metre and tempo, and the chords bar by bar."""
        return chart.chart_text(self.song)

    @property
    def sheet(self) -> LeadSheet:
        """The melody and its chords, as they are written down."""
        grid, meter = self.timeline[:2]
        return lead_sheet(
            self.title, self.tune.notes, grid, meter, self.spans, family=self.tune.family
        )

    def write(self, path: Path, *, overwrite: bool, sound: Settings | None = None) -> None:
        """Write MIDI, a lead sheet, a WAV mix or the chart, by the name's extension.

        `sound` chooses a mix's SoundFont.
        """
        if path.suffix.lower() in MIDI_SUFFIXES:
            write_midi(
                path,
                MidiEncoder().encode(self.melody + self.band),
                tempos=self.timeline.tempos,
                tracks=TRACKS,
                markers=[(span.start_s, span.chord.symbol_in(span.key)) for span in self.spans],
                key=chart.main_key(self.spans),
                programs=programs_by_channel(self.tune.family),
                overwrite=overwrite,
            )
        elif path.suffix.lower() in SHEET_SUFFIXES:
            write_sheet(path, self.sheet, overwrite=overwrite)
        elif path.suffix.lower() == ".wav":
            self._write_mix(path, overwrite, sound)
        else:
            with written_whole(path, overwrite=overwrite) as temporary:
                temporary.write_text(self.chart, "utf-8")

    def _write_mix(self, path: Path, overwrite: bool, sound: Settings | None) -> None:
        if recording := self.tune.recording:
            onsets_s = (note.onset_s for note in self.tune.notes)
            tunings = list(zip(onsets_s, self.tune.drift_semitones, strict=True))
            blocks = mixdown.mixed(recording, self.band, tunings, sound)
            rate = recording.sample_rate
        else:
            lead = melody_events([replace(n, velocity=_MELODY_VELOCITY) for n in self.tune.notes])
            blocks, rate = mixdown.synthesised(lead + self.band, sound), mixdown.SYNTH_RATE_HZ
        mixdown.write_wav(path, blocks, rate, overwrite=overwrite)


def arrange(
    title: str,
    tune: Tune,
    timeline: Timeline,
    style: Style,
    settings: Settings,
    quantizing: Quantizing | None = None,
    *,
    fit: Fit | None = None,
    variation: int = 0,
) -> Arrangement:
    """Harmonize `tune`. With `quantizing`, its notes move to the grid first.

    The chords of a song that was `fit` to it are kept. Everything is transposed last.
    """
    grid = timeline.grid
    if quantizing:
        one_note = bool(tune.recording) and FAMILIES[tune.family].one_note
        notes = quantized(tune.notes, grid, timeline.meter, quantizing, one_note=one_note)
        tune = replace(tune, notes=notes)
    melody = melody_events(tune.notes)
    key, notice = _sung_key(melody, settings)
    spans = harmonize_take(
        melody,
        style,
        grid=grid,
        key=key,
        richness=settings.richness,
        brightness=settings.brightness,
        change_rate=settings.change_rate,
        fixed=fit.spans if fit else (),
        variation=variation,
    )
    spans = [moved(span, settings.transpose) for span in spans if span.chord.intervals]
    if settings.transpose:
        tune = _transposed(tune, settings.transpose)
        melody = melody_events(tune.notes)
    sections = fit.sections if fit else []
    band = accompany(spans, timeline, tune.notes, style, settings, sections)
    return Arrangement(title, tune, timeline, spans, melody, band, sections, notice)


def _sung_key(melody: list[NoteEvent], settings: Settings) -> tuple[str | None, str | None]:
    """Return the key to harmonize in, and a notice if the melody does not fit it.

    A given key that fits only the transposed melody names the result's.
    """
    if not (settings.key and (notice := key_notice(melody, settings.key))):
        return settings.key, None
    before = parse_key(settings.key).transposed(-settings.transpose).name
    return (settings.key, notice) if key_notice(melody, before) else (before, None)


def _transposed(tune: Tune, semitones: int) -> Tune:
    """The recording cannot move with its notes, so a mix has them played in its place."""
    notes = [replace(n, note=n.note + semitones, pitch=n.pitch + semitones) for n in tune.notes]
    if not all(0 <= note.note <= HIGHEST_NOTE for note in notes):
        raise ChordwireError(f"--transpose {semitones} takes the melody out of MIDI's range")
    return replace(tune, notes=notes, recording=None)


def accompany(
    spans: Sequence[ChordSpan],
    timeline: Timeline,
    notes: Sequence[PlayedNote],
    style: Style,
    settings: Settings,
    sections: Sequence[tuple[float, str]] = (),
) -> list[NoteEvent]:
    """Return the band's notes for `spans`, through the mixer. `sections` are (seconds, name)."""
    band = Band(style.settings.all_patterns, settings.pattern or style.settings.pattern)
    band.compound = timeline.meter.compound
    mixer = OutputStage(Settings(**{name: getattr(settings, name) for name in MIXER_SETTINGS}))
    return mixer.process(play_take(band, spans, timeline.grid, notes, sections))


def melody_events(notes: Sequence[PlayedNote]) -> list[NoteEvent]:
    """Return the notes without their bends, and with no two at once on one key."""
    settler = Settler()
    settler.add(event for note in notes for event in replace(note, bends=[]).events())
    return in_order([event for note in settler.take()[1] for event in note.events()])
