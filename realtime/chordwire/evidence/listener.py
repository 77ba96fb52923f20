"""The front of the engine, from hops to the scene. The trainer runs the very same code."""

from chordwire.evidence.scene import Scene
from chordwire.kernel import Floats, Ints
from chordwire.nmf.factoriser import Factoriser
from chordwire.spectrum.analyser import LONG, Analyser


class Listener:
    """The spectrum, the NMF and the scene, stepped together."""

    def __init__(self, atoms: Floats, atom_pitches: Ints) -> None:
        self.analyser = Analyser()
        self.factoriser = Factoriser(atoms, atom_pitches)
        self.scene = Scene()
        self._long_power = self.analyser.power[LONG]

    def step(self, hop: Floats, tuning_ratio: float = 1.0) -> None:
        """Take in one hop. `tuning_ratio` is the player's A over 440 Hz."""
        self.analyser.step(hop, tuning_ratio)
        self.factoriser.step(self._long_power)
        self.scene.step(self.analyser.power, self.factoriser.salience)
