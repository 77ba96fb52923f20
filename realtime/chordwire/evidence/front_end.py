"""The front end: from a hop of sound to a feature frame. The trainer runs the very same code."""

from typing import Any

from chordwire.evidence.frame import FRESHNESS, REFERENCE, FeatureFrame, compose
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import hz_to_pitch, pitch_to_hz
from chordwire.nmf.factoriser import Factoriser, factorise
from chordwire.spectrum.analyser import LONG, Analyser, analyse
from chordwire.spectrum.periodicity import Periodicity, measure_periodicity

# A sound has stopped when the short window holds this little of the long one's peak power.
_CUT_OFF_SHARE = 0.1


@kernel
def extract(hop: Floats, tuning_ratio: float, state: tuple[Any, ...]) -> None:
    """Step a `FrontEnd`."""
    analyser, periodicity, factoriser, frame = state
    recent, power = analyser[0], analyser[-1]
    analyse(hop, tuning_ratio, *analyser)
    measure_periodicity(recent, tuning_ratio, periodicity)
    factorise(power[LONG], *factoriser)
    compose(power, periodicity[-1], factoriser[-1], *frame)


class FrontEnd:
    """Computes the spectra, the periodicity and the NMF, and scales them into `frame`."""

    def __init__(self, atoms: Floats, atom_pitches: Ints) -> None:
        self.analyser = Analyser()
        self.frame = FeatureFrame()
        self.state = (
            self.analyser.state,
            Periodicity().state,
            Factoriser(atoms, atom_pitches).state,
            self.frame.state,
        )

    def step(self, hop: Floats, tuning_ratio: float = 1.0) -> None:
        """Take in one hop. `tuning_ratio` is the player's A over 440 Hz."""
        extract(hop, tuning_ratio, self.state)

    @property
    def reference_db(self) -> float:
        """The level, against full scale, that the frame's levels are relative to."""
        return float(self.frame.followers.item(REFERENCE))

    @property
    def is_cut_off(self) -> bool:
        """Whether the sound has just stopped, so that only its smear is left in the spectra."""
        return bool(self.frame.followers.item(FRESHNESS) < _CUT_OFF_SHARE)

    def refine(self, pitch: float) -> float:
        """Return the pitch that the partials near those of `pitch` agree on."""
        return hz_to_pitch(self.analyser.refine_hz(pitch_to_hz(pitch)))
