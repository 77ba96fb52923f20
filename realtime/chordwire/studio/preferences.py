"""What the studio remembers from one day to the next: `studio.json`, beside the saved devices."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from chordwire.devices.config import Config, config_path, load_config
from chordwire.disk import MEGABYTE, read_bytes, written_whole
from chordwire.errors import ChordwireError
from chordwire.live.pedals import Pedals
from chordwire.settings import Settings

FORMAT_VERSION = 1

# Whatever the instrument, someone who opens a window has no synthesizer routed yet.
_FIRST_SETTINGS = {"chords": True, "sound": True}
# A studio that came up muted, or stuck on one chord or a few bars, would seem broken.
_MOMENTARY = ("hold", "mute", "loop")


class Preferences(pydantic.BaseModel):
    """`settings` holds only those that were chosen, so that the others follow later defaults."""

    model_config = pydantic.ConfigDict(extra="forbid", validate_assignment=True)

    format: Literal[1] = 1
    settings: dict[str, Any] = _FIRST_SETTINGS
    devices: Config = Config()
    record: bool = True
    send_clock: bool = False
    pedals: str | None = None  # as `--pedal` takes them
    buffer_ms: Annotated[float, pydantic.Field(ge=1, le=100)] | None = None
    theme: Literal["dark", "light"] = "dark"

    @pydantic.field_validator("pedals")
    @classmethod
    def _check_pedals(cls, pedals: str | None) -> str | None:
        Pedals([pedals] if pedals else [])
        return pedals

    def forget_the_moment(self) -> None:
        """Let go of the switches that last only for one run."""
        self.settings = {k: v for k, v in self.settings.items() if k not in _MOMENTARY}


def preferences_path() -> Path:
    """Return where they are kept."""
    return config_path().with_name("studio.json")


def load_preferences(path: Path) -> Preferences:
    """Return what was remembered. At first that is the devices that `live --save` remembered."""
    if not path.exists():
        return Preferences(devices=load_config())
    try:
        stored = json.loads(read_bytes(path, limit=MEGABYTE))
        if stored["format"] > FORMAT_VERSION:
            raise ChordwireError(f"{path} is from a newer Chordwire: update, or delete the file")
        preferences = Preferences.model_validate(stored)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ChordwireError(f"{path} is damaged: mend or delete it") from None
    try:
        Settings().changed(preferences.settings)
    except ChordwireError as error:
        raise ChordwireError(f"{path}: {error}") from None
    preferences.forget_the_moment()
    return preferences


def save_preferences(preferences: Preferences, path: Path) -> None:
    """Replace what was remembered."""
    with written_whole(path, overwrite=True) as temporary:
        temporary.write_text(preferences.model_dump_json(indent=2), "utf-8")
