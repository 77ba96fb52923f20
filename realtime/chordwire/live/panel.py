"""Gathering what the screen shows."""

from chordwire.chords.style import load_style
from chordwire.live.backend import Backend
from chordwire.live.levels import InputLevels
from chordwire.live.link import Snapshot
from chordwire.music.pitch import CONCERT_A_HZ
from chordwire.output.channels import Channels
from chordwire.presets.store import factory_names
from chordwire.session import Session, Status
from chordwire.settings import DEFAULT_STYLE, PRESET_NAMES


class Panel:
    """Reads every preset's name now, so that the worker thread need not ask the disk."""

    def __init__(self, session: Session, backend: Backend, levels: InputLevels) -> None:
        self._session, self._levels = session, levels
        settings = session.settings
        styles = tuple(dict.fromkeys([*factory_names("style"), settings.style or DEFAULT_STYLE]))
        self._styles = {name: load_style(name).settings for name in styles}
        self._fixed = Snapshot(
            input_name=backend.input_name,
            output_name=backend.midi_out.name if backend.midi_out else "",
            accompaniment_channels=tuple(Channels.of(settings).band_tracks),
            presets=tuple(dict.fromkeys([*PRESET_NAMES, settings.preset])),
            styles=styles,
        )

    def snapshot(self, status: Status, notice: str) -> Snapshot:
        """Return the present state of the run."""
        settings, levels = self._session.settings, self._levels
        style_name = settings.style or DEFAULT_STYLE
        style = self._styles[style_name]
        beat = status.beat if status.beat and status.beat.playing else None
        return self._fixed._replace(
            time_s=self._session.time,
            peak=levels.take_peak(),
            pitch=status.pitch,
            tuning_hz=status.tuning,
            reference_hz=settings.tuning or CONCERT_A_HZ,
            chord=status.chord,
            next_chord=status.next_chord,
            key=status.key,
            beat=beat.beat if beat else None,
            beats_per_bar=beat.beats_per_bar if beat else self._fixed.beats_per_bar,
            bpm=beat.bpm if beat else None,
            delay_s=levels.delay_s,
            load=levels.load,
            dropouts=levels.dropouts,
            notice=notice,
            preset=settings.preset,
            style=style_name if settings.chords_on else None,
            pattern=settings.pattern or style.pattern,
            patterns=tuple(style.all_patterns),
            sensitivity=settings.sensitivity,
            transpose=settings.transpose,
            hold=status.held,
            mute=settings.mute,
        )
