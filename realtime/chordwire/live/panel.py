"""Gathering what the displays show."""

from chordwire.chords.style import StyleSettings, load_style
from chordwire.live.backend import Backend
from chordwire.live.levels import InputLevels
from chordwire.live.protocol import Snapshot
from chordwire.output.channels import Channels
from chordwire.presets.store import factory_names
from chordwire.session import Session, Status
from chordwire.settings import DEFAULT_STYLE, PRESET_NAMES, Settings


class Choices:
    """The names that settings can take: the factory's, and those that `settings` began with.

    The styles are read now, so that the worker thread need not ask the disk.
    """

    def __init__(self, settings: Settings) -> None:
        self._presets = list(dict.fromkeys([*PRESET_NAMES, settings.preset]))
        names = [*factory_names("style"), settings.style or DEFAULT_STYLE]
        self._styles = {name: load_style(name).settings for name in dict.fromkeys(names)}

    def style(self, settings: Settings) -> StyleSettings:
        """Return the style in force."""
        name = settings.style or DEFAULT_STYLE
        if name not in self._styles:
            self._styles[name] = load_style(name).settings
        return self._styles[name]

    def under(self, settings: Settings) -> dict[str, list[str]]:
        """Return them by setting. The patterns are those of the style in force."""
        patterns = list(self.style(settings).all_patterns)
        return {"preset": self._presets, "style": list(self._styles), "pattern": patterns}


class Panel:
    """Called by the worker thread."""

    def __init__(self, session: Session, backend: Backend, levels: InputLevels) -> None:
        self._session, self._levels = session, levels
        self._choices = Choices(session.settings)
        self._settings: Settings | None = None
        self._slow = Snapshot(
            input_name=backend.input_name,
            output_name=backend.midi_out.name if backend.midi_out else "",
            accompaniment_channels=tuple(Channels.of(session.settings).band_tracks),
        )

    def snapshot(self, status: Status, notice: str, take_name: str) -> Snapshot:
        """Return the present state of the run."""
        settings, levels = self._session.settings, self._levels
        if settings is not self._settings:
            self._settings = settings
            self._slow = self._slow._replace(
                settings=settings.model_dump(mode="json"), choices=self._choices.under(settings)
            )
        return self._slow._replace(
            time_s=self._session.time,
            peak=levels.take_peak(),
            delay_s=levels.delay_s,
            load=levels.load,
            dropouts=levels.dropouts,
            take_name=take_name,
            notice=notice,
            status=status._asdict(),
            implied={
                "chords": settings.chords_on,
                "style": settings.style or DEFAULT_STYLE,
                "pattern": settings.pattern or self._choices.style(settings).pattern,
                "hold": status.held,
            },
        )
