"""The guesses at a melody's rhythm that are still alive, note by note."""

from collections import deque

import numpy as np

from chordwire.beat import search
from chordwire.beat.rhythm import (
    CONTOUR_NOTES,
    GAP_CLASSES,
    LONGEST_GAP_TICKS,
    TICKS_PER_BEAT,
    contour_of,
    load_rhythm,
)
from chordwire.beat.search import BRANCH, GUESS, Records
from chordwire.beat.tempo import DUE, PERIOD, STATE_SIZE, motion
from chordwire.kernel import Floats

FAINTEST_GUESS = 1e-5  # of the best
BRANCHES_PER_GUESS = 16

# A song's tempo is log-normal around its feel's, which a few narrow filters cover between them.
TEMPO_SPREAD = 0.22
FIRST_BPMS = 54 * 1.2 ** np.arange(7)
FIRST_PERIOD_SPREAD = 0.09
FIRST_LOOSENESS_S = 0.022

# A melody repeats its rhythms, so a slight liking of the tables for its double or half speed would
# add up without end. Each note therefore also pays for the tempo's distance from an easy one.
EASIEST_BPM = 92.0
TEMPO_STRAIN = 0.4  # nats, at an octave's distance

# Probabilities a note: another feel or an odd bar.
ODD_BAR = 3e-4
# Densities in time, per second, of a phrase that starts out of time or of a new song.
OUT_OF_TIME = 3e-3
NEW_SONG = 1e-4
# Only after a breath or a held note does a singer start out of time.
SHORTEST_BREAK_S = 0.7
GUESSES_RESTARTED = 4


class Beam:
    """At most `width` guesses grown from each onset, best first, and a few new ones after them."""

    def __init__(self, beats_per_bar: int | None, width: int) -> None:
        self.rhythm = load_rhythm(beats_per_bar)
        self.guesses: Records = np.zeros(0, GUESS)
        self._width = width
        self._last_onset_s = 0.0
        self._bars = np.array([feel.beats_per_bar * TICKS_PER_BEAT for feel in self.rhythm.feels])
        self._shares = np.array([feel.share for feel in self.rhythm.feels])
        self._shares /= self._shares.sum()
        # Every feel, with each beat of its bar.
        self._feels, self._beats = np.nonzero(
            np.arange(0, self._bars.max(), TICKS_PER_BEAT) < self._bars[:, None]
        )
        self._openings = self._first_guesses()
        self._slots = np.full(self.rhythm.starts.size * search.SLOTS_PER_PLACE, -1, np.int32)
        self._branches = np.zeros(width * BRANCHES_PER_GUESS, BRANCH)
        self._pitches: deque[float] = deque(maxlen=CONTOUR_NOTES)
        self._no_accents = np.ones_like(self.rhythm.accents[0])
        self._votes = np.zeros(LONGEST_GAP_TICKS + 1)
        self._work = np.zeros((STATE_SIZE + 2, STATE_SIZE))
        self._grown(0.0, self._no_accents)  # compiles

    def hear(self, onset_s: float, pitch: float) -> float:
        """Keep the guesses that explain one more note, and return its density per second."""
        self._pitches.append(pitch)
        accents = self._no_accents
        if len(self._pitches) == CONTOUR_NOTES:
            accents = self.rhythm.accents[contour_of(self._pitches)]
        parts = [self._grown(onset_s, accents)]
        if not len(parts[0]) or onset_s - self._last_onset_s > SHORTEST_BREAK_S:
            parts += [*self._restarted(onset_s), self._started(self._openings.copy(), onset_s)]
        self._last_onset_s = onset_s
        weights = np.concatenate([part["weight"] for part in parts])
        guesses = _joined(parts).take(self._best(weights))
        density = float(guesses["weight"].sum())
        guesses["weight"] /= density
        self.guesses = _joined([guesses, self._rebarred(guesses[:1])])
        return density

    def _best(self, weights: np.ndarray) -> np.ndarray:
        alive = np.flatnonzero(weights > FAINTEST_GUESS * weights.max(initial=0))
        return alive[np.argsort(-weights[alive])[: self._width]]

    def _grown(self, onset_s: float, accents: Floats) -> Records:
        moves, noises, _ = motion()
        tables = (self.rhythm.gaps, GAP_CLASSES, accents, self.rhythm.strengths, moves, noises)
        count = search.branch(
            self.guesses, onset_s, *tables, self._votes, self._slots, self._branches
        )
        branches = self._branches.take(self._best(self._branches["weight"][:count]))
        grown = self.guesses.take(branches["parent"])
        for field in ("weight", "parent", "gap"):
            grown[field] = branches[field]
        search.follow(grown, onset_s, moves, noises, self._work)
        octaves = np.log2(grown["state"][:, PERIOD] * EASIEST_BPM / 60)
        grown["weight"] *= np.exp(-TEMPO_STRAIN * octaves**2)
        return grown

    def _rebarred(self, best: Records) -> Records:
        """Return the best guess with its bar lines on other beats, and in other feels."""
        others = best.repeat(len(self._feels))
        others["feel"], others["bar"] = self._feels, self._bars[self._feels]
        others["place"] = self._beats * TICKS_PER_BEAT + best["place"] % TICKS_PER_BEAT
        others["weight"] *= ODD_BAR * self._shares[self._feels] * len(self._shares)
        return others

    def _restarted(self, onset_s: float) -> list[Records]:
        """Return the best guesses with their tempo and memory, at each place a phrase may start."""
        restarts = []
        for parent, guess in enumerate(self.guesses[:GUESSES_RESTARTED]):
            starts = self.rhythm.starts[guess["feel"]]
            places = np.flatnonzero(starts)
            fresh = self.guesses[parent : parent + 1].repeat(len(places))
            fresh["weight"] *= OUT_OF_TIME * starts[places]
            fresh["gaps"][:, 1:] = guess["gaps"][:-1]
            # Too long to be voted for, and such that earlier notes keep their places.
            whole_bars = -(-(LONGEST_GAP_TICKS + 1) // guess["bar"]) * guess["bar"]
            fresh["gaps"][:, 0] = np.minimum(
                whole_bars + (places - guess["place"]) % guess["bar"], 255
            )
            fresh["place"], fresh["parent"] = places, parent
            fresh["state"][:, PERIOD + 1 :] = 0
            fresh["covariance"] = motion()[2] * guess["state"][PERIOD] ** 2
            fresh["covariance"][:, PERIOD, PERIOD] = guess["covariance"][PERIOD, PERIOD]
            restarts.append(self._started(fresh, onset_s))
        return restarts

    @staticmethod
    def _started(guesses: Records, onset_s: float) -> Records:
        guesses["state"][:, DUE], guesses["gap"] = onset_s, -1
        guesses["covariance"][:, DUE, DUE] = guesses["looseness"]
        return guesses

    def _first_guesses(self) -> Records:
        bpms = np.array([feel.bpm for feel in self.rhythm.feels])
        tempi = np.exp(-0.5 * (np.log(FIRST_BPMS / bpms[:, None]) / TEMPO_SPREAD) ** 2)
        tempi *= (self._shares / tempi.sum(axis=1))[:, None]
        weights = self.rhythm.openings[:, :, None] * tempi[:, None]
        best = self._best(weights.ravel())
        feels, places, tempo = np.unravel_index(best, weights.shape)
        guesses = np.zeros(len(best), GUESS)
        guesses["weight"] = NEW_SONG * weights.ravel()[best]
        guesses["feel"], guesses["bar"], guesses["place"] = feels, self._bars[feels], places
        guesses["looseness"] = FIRST_LOOSENESS_S**2
        guesses["state"][:, PERIOD] = periods = 60 / FIRST_BPMS[tempo]
        covariance = motion()[2].copy()
        covariance[PERIOD, PERIOD] = FIRST_PERIOD_SPREAD**2
        guesses["covariance"] = covariance * periods[:, None, None] ** 2
        return guesses


def _joined(parts: list[Records]) -> Records:
    """Concatenate as bytes: NumPy would otherwise compare and copy field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(GUESS)
