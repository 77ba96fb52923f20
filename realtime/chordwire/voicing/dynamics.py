"""How hard the band plays: as the player does, and as the section asks."""

# The last phrase is set against the last few minutes, so the microphone's gain does not matter.
PHRASE_NOTES = 6
SONG_NOTES = 300
# A phrase 8 dB above the song's mean is as loud as the band gets.
FULL_SWELL_VELOCITY = 16.0
# How far that moves the band's velocities: about 4 dB each way on a General MIDI synth.
VELOCITY_SWING = 0.22
_SECTION_LIFTS = {"chorus": 0.55, "refrain": 0.55, "solo": 0.3, "verse": -0.15, "intro": -0.15}


class Dynamics:
    """An intensity runs from -1 to 1, and is 0 for the player's usual level."""

    def __init__(self) -> None:
        self._notes = 0
        self._phrase = self._song = 0.0

    def hear(self, velocity: int) -> None:
        """Take the start of one of the player's notes."""
        self._notes += 1
        self._phrase += (velocity - self._phrase) / min(self._notes, PHRASE_NOTES)
        self._song += (velocity - self._song) / min(self._notes, SONG_NOTES)

    def intensity(self, section: str) -> float:
        """Return the intensity for a section that is named as on a chart."""
        name = section.lower()
        lift = next((lift for word, lift in _SECTION_LIFTS.items() if name.startswith(word)), 0.0)
        return min(max((self._phrase - self._song) / FULL_SWELL_VELOCITY + lift, -1.0), 1.0)

    def gain(self, section: str) -> float:
        """Return what velocities are multiplied by."""
        return 1 + VELOCITY_SWING * self.intensity(section)
