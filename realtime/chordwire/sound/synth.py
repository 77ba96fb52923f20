"""The built-in synthesizer: which zone plays a note, how loud and bright, and until when."""

import math

import numpy as np

from chordwire.kernel import Floats
from chordwire.music.note import Note
from chordwire.sound.patches import BAND_HZ, DRUM_KIT, PARTIALS, Zones, load_zones
from chordwire.sound.voices import HIGHEST_TURN, VoiceBank

# A pedalled piano, a band and the tails of both. Past this the faintest fades, in a spare voice.
MOST_VOICES = 48
SPARE_VOICES = 16
STOLEN_S = 0.004
# General MIDI's curve, so that parts balance here as they do on any other synthesizer.
VELOCITY_EXPONENT = 2
# A zone a semitone further off is as wrong as one this much further in velocity.
VELOCITIES_PER_SEMITONE = 12
# Above this partial, touch tilts the spectrum no further.
HIGHEST_TILTED = 10

# General MIDI's other drums, by the nearest that the kit has. The rest are silent.
DRUM_STAND_INS = {35: 36, 39: 38, 40: 38, 41: 43, 45: 47, 48: 50, 52: 49, 53: 51, 55: 49, 57: 49}
DRUM_STAND_INS |= {54: 42, 59: 51, 69: 42, 70: 42, 75: 37, 76: 37, 77: 37, 82: 42}
HI_HATS = (42, 44, 46)
CHOKE_S = 0.015
# A new stroke masks the ring of the last, which may then go.
RESTRUCK_S = 0.12


class Synth:
    """Plays notes in stereo. Call it from one thread."""

    def __init__(self, sample_rate: float, zones: Zones | None = None) -> None:
        self._rate = sample_rate
        self._zones = zones = zones or load_zones()
        self._bank = VoiceBank(sample_rate, zones, MOST_VOICES + SPARE_VOICES)
        self._voices = self._bank.voices
        self._patches = list(zones.patches.values())
        self._patch_of = {
            program: place
            for place, patch in enumerate(self._patches)
            for program in patch.programs
        }
        self._kit = list(zones.patches).index(DRUM_KIT)
        self._held: list[Note | None] = [None] * len(self._voices)

    @property
    def sounding(self) -> bool:
        """Whether any note but a drum's has not yet died away."""
        playing = self._voices["zone"][self._voices["sounding"]]
        return bool((self._zones.patch[playing] != self._kit).any())

    def tune(self, semitones: float) -> None:
        """Move every note from A = 440 Hz."""
        self._bank.tuning_ratio = 2 ** (semitones / 12)

    def start(self, note: Note, program: int, pitch: float) -> None:
        """Start a note on the patch for a General MIDI program, or else on the first patch."""
        zone = self._nearest_zone(self._patch_of.get(program, 0), note.number, note.velocity)
        self._sound(zone, note.velocity, pitch, note)

    def strike(self, note: Note) -> None:
        """Strike a drum, which rings out whenever its note ends."""
        key, zones = DRUM_STAND_INS.get(note.number, note.number), self._zones
        zone = self._nearest_zone(self._kit, key, note.velocity)
        if zones.key[zone] != key:
            return
        playing = self._voices["zone"]
        drums = self._voices["sounding"] & (zones.patch[playing] == self._kit)
        for slot in np.flatnonzero(drums).tolist():
            ringing = zones.key[playing[slot]]
            if key in HI_HATS and ringing in HI_HATS and (key, ringing) != (46, 46):
                self._release(slot, CHOKE_S)
            elif key == ringing:
                self._release(slot, RESTRUCK_S)
        self._sound(zone, note.velocity, key, None)

    def bend(self, note: Note, pitch: float) -> None:
        """Slide a note to a fractional MIDI number."""
        if note in self._held:
            voice = self._voices[self._held.index(note)]
            voice["wanted_ratio"] = 2 ** ((pitch - self._zones.key[voice["zone"]]) / 12)

    def stop(self, note: Note) -> None:
        """Damp a note."""
        if note in self._held:
            slot = self._held.index(note)
            patch = self._patches[int(self._zones.patch[self._voices[slot]["zone"]])]
            self._release(slot, patch.release_ms / 1000)

    def silence(self) -> None:
        """End every note at once."""
        self._voices["sounding"] = False

    def render(self, frames: int) -> Floats:
        """Return the next `frames`, as [frame, channel]."""
        return self._bank.render(frames)

    def _nearest_zone(self, patch: int, key: int, velocity: int) -> int:
        zones = self._zones
        semitones = np.abs(zones.key - key) * (127 if patch == self._kit else 1)
        distances = semitones + np.abs(zones.velocity - velocity) / VELOCITIES_PER_SEMITONE
        return int(np.where(zones.patch == patch, distances, np.inf).argmin())

    def _release(self, slot: int, time_constant_s: float) -> None:
        voice, self._held[slot] = self._voices[slot], None
        voice["release"] = min(voice["release"], math.exp(-self._bank.block_s / time_constant_s))

    def _free_slot(self) -> int | None:
        voices = self._voices
        sounding = voices["sounding"]
        if np.count_nonzero(sounding) >= MOST_VOICES:
            staying = sounding & (voices["release"] > math.exp(-self._bank.block_s / CHOKE_S))
            levels = voices["levels"].max(axis=1) * voices["fade"]
            self._release(int(np.where(staying, levels, np.inf).argmin()), STOLEN_S)
        return None if sounding.all() else int(sounding.argmin())

    def _sound(self, zone: int, velocity: int, pitch: float, note: Note | None) -> None:
        if (slot := self._free_slot()) is None:
            return
        zones, self._held[slot] = self._zones, note
        patch = self._patches[int(zones.patch[zone])]
        hz, ratio = zones.hz[zone], 2 ** ((pitch - zones.key[zone]) / 12)
        # Between the recorded velocities, a harder note is brighter.
        octaves = np.log2((np.concatenate([hz, BAND_HZ]) / hz[0]).clip(1, HIGHEST_TILTED))
        tilt_db = patch.tilt_db * (velocity - zones.velocity[zone]) / 127 * octaves
        first = 10 ** (zones.levels_db[zone, 0] / 20)
        trims = 10 ** (tilt_db / 20)
        peaks = 10 ** (zones.levels_db[zone].max(axis=0) / 10)
        trims *= math.sqrt(peaks.sum() / (peaks @ trims**2)) * (velocity / 127) ** VELOCITY_EXPONENT
        trims[:PARTIALS] *= hz * ratio < HIGHEST_TURN * self._rate
        width = patch.width if round(pitch) % 2 else -patch.width
        voice = self._voices[slot]
        voice["zone"], voice["colour"], voice["age"], voice["knot"] = zone, zones.colour[zone], 0, 0
        voice["ratio"] = voice["wanted_ratio"] = ratio
        voice["sounding"] = voice["fade"] = voice["release"] = 1
        voice["pans"] = zones.pan[zone] + width, zones.pan[zone] - width
        voice["turns"], voice["phases"] = hz / self._rate, zones.phases[zone]
        voice["levels"], voice["gains"] = first * trims, 0
