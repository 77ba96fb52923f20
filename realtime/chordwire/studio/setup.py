"""What the player has chosen: settings and devices, shown on every page and remembered."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from chordwire.errors import ChordwireError
from chordwire.presets.store import factory_names
from chordwire.settings import PRESET_NAMES, Settings
from chordwire.studio import controls
from chordwire.studio.library import Library
from chordwire.studio.preferences import (
    Preferences,
    load_preferences,
    preferences_path,
    save_preferences,
)
from chordwire.studio.tabs import Tabs

# A slider sends many values a second, and only the last is worth a write.
_SAVE_AFTER_S = 0.5


class Setup:
    """Publishes "controls" and "setup"."""

    def __init__(self, tabs: Tabs, library: Library) -> None:
        self._tabs, self._library = tabs, library
        self._path = preferences_path()
        self._saving: asyncio.TimerHandle | None = None
        self._choices: dict[str, Sequence[str]] = {}
        self._unreadable, self._unwritable = "", ""
        self.live: Mapping[str, Any] = {}
        """The settings of the run in progress, which a pedal or a host can change too."""
        self.has_pickup = False
        """Of the song whose bars the loop names."""
        try:
            self.preferences = load_preferences(self._path)
        except ChordwireError as error:  # The file is left as it is, for whoever can read it.
            self.preferences, self._unreadable = Preferences(), str(error)
        self.offer({"preset": PRESET_NAMES, "style": factory_names("style")})
        self.publish()

    @property
    def settings(self) -> Settings:
        return Settings().changed(self.preferences.settings)

    def checked(self, settings: Settings, values: Mapping[str, Any]) -> Settings:
        """Return `settings` with a page's `values`, or raise."""
        return controls.changed(settings, values, self._choices, self._library)

    def offer(self, choices: Mapping[str, Sequence[str]]) -> None:
        """Take the names that the engine knows, and look for the player's own files again."""
        self._choices |= choices
        self._tabs.publish("controls", controls.describe(self._choices, self._library))

    def remember(self, **changes: Any) -> None:
        """Change fields of the preferences."""
        self.preferences = Preferences.model_validate(dict(self.preferences) | changes)
        if not (self._saving or self._unreadable):
            self._saving = asyncio.get_running_loop().call_later(_SAVE_AFTER_S, self.flush)
        self.publish()

    def flush(self) -> None:
        """Write what has not been written yet."""
        if self._saving:
            self._saving.cancel()
            self._saving, self._unwritable = None, ""
            try:
                save_preferences(self.preferences, self._path)
            except ChordwireError as error:
                self._unwritable = str(error)
            self.publish()

    def publish(self) -> None:
        """Show the choices as they stand."""
        fault = self._unreadable or self._unwritable
        # The engine holds a song, and not its file's name.
        song = {"song": self.preferences.settings.get("song")}
        settings = {**(self.live or self.settings.model_dump(mode="json")), **song}
        settings["loop"] = controls.renumbered(settings["loop"], -self.has_pickup)
        self._tabs.publish(
            "setup",
            {
                **self.preferences.model_dump(),
                "settings": controls.as_typed(settings),
                "fault": fault and f"Your settings are not being remembered. {fault}.",
            },
        )
