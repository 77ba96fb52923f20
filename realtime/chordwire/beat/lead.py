"""How far a singer leads or lags a beat that is given. Each has a habit, of up to 0.1 s."""

import numpy as np

from chordwire.music.position import BeatPosition

_LEADS_S = np.linspace(-0.11, 0.11, 45)
LEAD_SPREAD_S = 0.06
ONSET_SPREAD_S = 0.045
# The shares of notes on eighths, on the sixteenths between them, and anywhere.
ON_EIGHTHS, ON_SIXTEENTHS, ANYWHERE = 0.55, 0.15, 0.3
# The habit follows the last hundred notes or so.
MEMORY = 0.99


class Lead:
    """`seconds` is the posterior mean of the lead, over a grid of them."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._logs = np.zeros(len(_LEADS_S))

    def hear(self, onset: BeatPosition, pitch: float) -> None:
        """Take where a note starts. A keyboard's, whose pitch is a whole number, is as meant."""
        if pitch % 1 == 0:
            return
        eighth_s = 60 / onset.bpm / (3 if onset.swung else 2)
        since_s = (onset.beat % 1 * 60 / onset.bpm + _LEADS_S) % eighth_s
        apart_s = np.array([np.minimum(since_s, eighth_s - since_s), since_s - eighth_s / 2])
        peaks = np.exp(-0.5 * (apart_s / ONSET_SPREAD_S) ** 2) / (
            ONSET_SPREAD_S * np.sqrt(2 * np.pi)
        )
        density = (ON_EIGHTHS, ON_SIXTEENTHS) @ peaks + ANYWHERE / eighth_s
        self._logs = MEMORY * self._logs + np.log(density / density.max())
        odds = np.exp(self._logs - self._logs.max() - 0.5 * (_LEADS_S / LEAD_SPREAD_S) ** 2)
        self.seconds = float(odds @ _LEADS_S / odds.sum())
