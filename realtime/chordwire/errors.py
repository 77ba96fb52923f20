"""The one error that users see."""


class ChordwireError(Exception):
    """Bad input or a missing resource. The message names the cause and what to do next."""
