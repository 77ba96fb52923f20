"""Names the chord that is being played, as it is played."""

import math

import numpy as np

from chordwire.chords.played import model
from chordwire.chords.played.strums import STRUM_S, Strum, Strums
from chordwire.kernel import Floats
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.key_finding import chord_evidence
from chordwire.music.keys import KEYS, Key
from chordwire.music.note import Kind, NoteEvent

# A strum is judged once no note has joined it for this long, and again if one does.
_GATHERED_S = 0.019
# Until the rest of it can have arrived, only a chord this likely is named.
_REPORTED_S = STRUM_S + 0.025
_SURE_PROBABILITY = 0.85
# A new root, or a new quality, must be this much likelier than the one that sounds.
_ROOT_ODDS = 1.5
_QUALITY_ODDS = 3.0
# A microphone often loses the lowest string, and a root in the bass suits any inversion. So one
# that is heard, and not keyed, must be this much likelier than the root position.
_INVERSION_ODDS = 10.0
# The odds of a chord for each tone that nobody has played, but for a fifth, which goes unsaid.
_UNPLAYED_ODDS = 0.1
# It takes this belief to turn from a line to chords, and the same to turn back.
_TEXTURE_PROBABILITY = 0.95
# A player who is silent for this long has stopped, and not merely left a gap.
LET_GO_S = 3.0
# The key is judged by the last dozen chords or so, and a song's first chord is often its tonic.
_KEY_MEMORY = 0.92
FIRST_CHORD_WEIGHT = 2.0

_IS_INVERSION = np.array([bass > 0 for _, bass in model.QUALITIES])
_TELLING_TONES = np.array(
    [
        [
            [(tone - root) % 12 in {*chord.intervals} - {0, 7} for tone in range(12)]
            for chord in chords
        ]
        for root, chords in enumerate(model.STATES)
    ],
    np.float32,
)


def likeliest(belief: Floats, sounding: Chord = NO_CHORD, odds: Floats | float = 1.0) -> Chord:
    """Choose the root first, since its qualities share the belief in it. `odds` tilt those."""
    roots = belief.sum(axis=1)
    if sounding.root is not None:
        roots[sounding.root] *= _ROOT_ODDS
    root = int(roots.argmax())
    stays = [_QUALITY_ODDS if chord == sounding else 1 for chord in model.STATES[root]]
    return model.STATES[root][int(((belief * odds)[root] * stays).argmax())]


class PlayedChords:
    """The forward filter over played chords. Call it from one thread.

    `chord` is no chord while a single line is played, unless the input has `only_chords`.
    """

    def __init__(self, *, only_chords: bool = False) -> None:
        self._weights = model.load_weights()
        self._moves = model.transitions(self._weights)
        self._only_chords, self._is_keyed = only_chords, True
        self._successors: dict[Chord, Chord] = {}
        self.let_go()

    def let_go(self) -> None:
        """Forget the chord, until the player starts again."""
        self._strums = Strums()
        self._belief = model.normalised(np.ones((12, len(model.QUALITIES)), np.float32))
        self._chordal, self._is_chordal = 0.5, self._only_chords
        self._likeliest = self.chord = NO_CHORD
        self.key: Key | None = None
        self._key_evidence = np.zeros(len(KEYS))
        self._due_s, self._heard_s = math.inf, -math.inf

    @property
    def sounding(self) -> bool:
        """Whether any note still sounds."""
        return self._strums.sounding

    def likely_next(self) -> Chord:
        """Return what followed this chord last time, or else what most often does."""
        if self.chord.root is None:
            return NO_CHORD
        if self.chord in self._successors:
            return self._successors[self.chord]
        belief = np.array([[state == self.chord for state in row] for row in model.STATES])
        onward = model.forward(belief, 1, 1, self._moves)
        onward[self.chord.root] = 0
        return likeliest(onward)

    def hear(self, event: NoteEvent, now_s: float) -> None:
        """Take a note's event as it arrives."""
        whole = self._strums.hear(event)
        self._heard_s = now_s
        if not (self._strums.overlapped or self._only_chords):
            return
        if event.kind is Kind.ON:
            self._is_keyed = (event.pitch or 0) % 1 == 0
        if whole:
            self._belief, self._chordal = self._after(whole)
            self._choose(whole, self._belief, self._chordal)
        if event.kind is Kind.ON and math.isfinite(self._strums.onset_s):
            self._due_s = now_s + _GATHERED_S

    def advance(self, now_s: float, *, accompanying: bool = False) -> None:
        """Bring `chord` up to `now_s`. While it is `accompanying` a singer, the chord is kept."""
        if now_s >= self._due_s:
            belief, chordal = self._after(strum := self._strums.latest())
            whole_s = self._strums.onset_s + _REPORTED_S
            if now_s >= whole_s or belief.max() > _SURE_PROBABILITY:
                self._choose(strum, belief, chordal)
            self._due_s = whole_s if now_s < whole_s else math.inf
        if accompanying and self.chord != NO_CHORD:
            self._heard_s = now_s
        elif -math.inf < self._heard_s < now_s - LET_GO_S and not self._strums.sounding:
            self.let_go()

    def _after(self, strum: Strum) -> tuple[Floats, float]:
        hidden = model.hidden_units(self._weights, strum.chroma, strum.overall)
        evidence, ending = model.potentials(self._weights, hidden, model.LIVE)
        chordal = model.forward_texture(self._chordal, model.texture_odds(self._weights, hidden))
        return model.forward(self._belief, evidence, ending, self._moves), float(chordal)

    def _choose(self, strum: Strum, belief: Floats, chordal: float) -> None:
        if max(chordal, 1 - chordal) > _TEXTURE_PROBABILITY:
            self._is_chordal = self._only_chords or chordal > 0.5
        odds = _UNPLAYED_ODDS ** (_TELLING_TONES @ strum.unplayed)
        odds[:, _IS_INVERSION] /= 1 if self._is_keyed else _INVERSION_ODDS
        self._likeliest = likeliest(belief, self._likeliest, odds)
        before, self.chord = self.chord, self._likeliest if self._is_chordal else NO_CHORD
        if self.chord.root not in (None, before.root):
            self._successors[before] = self.chord
            weight = 1 if self.key else FIRST_CHORD_WEIGHT
            self._key_evidence *= _KEY_MEMORY
            self._key_evidence += weight * chord_evidence(self.chord)
            self.key = KEYS[int(self._key_evidence.argmax())]
