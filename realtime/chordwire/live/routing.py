"""The settings that a run's devices and tracks are laid out for, once, at its start."""

from chordwire.output.channels import Channels
from chordwire.settings import Settings


def needs_speakers(settings: Settings) -> bool:
    """Say whether the run has a sound of its own to play."""
    return settings.sound or settings.click or settings.count_in > 0


def routed_alike(old: Settings, new: Settings) -> bool:
    """Say whether a run with the `old` settings can take on the `new` without starting again."""
    return Channels.of(old) == Channels.of(new) and needs_speakers(old) >= needs_speakers(new)
