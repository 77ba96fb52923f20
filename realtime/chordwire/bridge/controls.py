"""From the host's parameters to a session's settings."""

from typing import Any

from chordwire.bridge.own import OwnPresets
from chordwire.bridge.protocol import Controls
from chordwire.music.keys import KEYS
from chordwire.settings import PRESET_NAMES

OWN = "own"

# In the order of the lists in plugin/parameters.hpp. Projects store places: only ever append.
PRESETS = (*PRESET_NAMES, OWN)
STYLES = ("general", "pop", "jazz", "folk", OWN)
CHORDS = (None, False, True)
RESPONSES = ("fast", "balanced", "careful")
KEY_NAMES = (None, *(key.name for key in KEYS))


def settings_for(controls: Controls, own: OwnPresets) -> dict[str, Any]:
    """Return the settings that the parameters stand for; the others keep their defaults."""
    preset, style = PRESETS[controls.preset], STYLES[controls.style]
    return {
        "preset": own.path("instrument") if preset == OWN else preset,
        # As on the command line, choosing a style turns chords on for any preset.
        "style": own.path("style") if style == OWN else style if controls.style else None,
        "chords": CHORDS[controls.chords],
        "sensitivity": controls.sensitivity_percent / 100,
        "response": RESPONSES[controls.response],
        "key": KEY_NAMES[controls.key],
        "transpose": controls.transpose,
    }
