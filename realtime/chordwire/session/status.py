"""A session's read-outs, named as its notes are sent."""

from typing import NamedTuple

from chordwire.harmonizer import Harmonizer
from chordwire.music.chart import Chart, chart_of
from chordwire.music.chords import parse_harte
from chordwire.music.keys import parse_key
from chordwire.music.position import BeatPosition
from chordwire.music.song import Song, SongPlace


class Status(NamedTuple):
    """What a screen shows. Chords, in Harte syntax, and the key are named as they are sent."""

    pitch: float | None  # a fractional MIDI number, as played
    tuning: float  # Hz of A4
    chord: str
    next_chord: str | None
    key: str | None
    beat: BeatPosition | None
    held: bool = False  # by the `hold` setting or by the sustain pedal
    song: SongPlace | None = None
    chart: Chart | None = None  # the same object until the song or its key changes
    notice: str | None = None  # that the melody does not fit the given key


class HarmonyNames:
    """Transposes what the harmonizer says. It keeps the chart, which is slow to spell."""

    def __init__(self, harmonizer: Harmonizer) -> None:
        self._harmonizer = harmonizer
        self._chart: tuple[Song, int, Chart] | None = None

    def added_to(self, status: Status, semitones: int) -> Status:
        """Return `status` with the chords, the key and the song, `semitones` up."""
        harmonizer = self._harmonizer
        key = parse_key(harmonizer.key).transposed(semitones) if harmonizer.key else None
        return status._replace(
            chord=parse_harte(harmonizer.chord).transposed(semitones).harte_in(key),
            next_chord=parse_harte(harmonizer.next_chord).transposed(semitones).harte_in(key),
            key=key.name if key else None,
            song=harmonizer.place,
            chart=self._chart_in(semitones),
            notice=harmonizer.notice,
        )

    def _chart_in(self, semitones: int) -> Chart | None:
        song, place = self._harmonizer.song, self._harmonizer.place
        if not (song and place):
            return None
        up = (place.semitones + semitones) % 12
        if not self._chart or self._chart[:2] != (song, up):
            self._chart = song, up, chart_of(song, up)
        return self._chart[2]
