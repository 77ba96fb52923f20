import numpy as np
import pytest

from chordwire.voicing.groove import VOICES, Cell
from chordwire_training.grooves.outlines import RECIPES
from chordwire_training.grooves.performances import Performance, Stroke
from chordwire_training.recipes.grooves import learn

BPM = 120


def drummer(kicks, lag_quarters):
    """Sixteen bars with a late snare and soft off-beats, and the toms in every fourth."""
    strokes = []
    for bar in range(16):
        hats = [Stroke(at, "hat", 0.7 if at % 1 else 1) for at in np.arange(8) / 2]
        played = [*hats, *(Stroke(at, "kick", 1) for at in kicks)]
        played += [Stroke(at + 0.005 * BPM / 60, "snare", 1) for at in (1, 3)]
        if bar % 4 == 3:
            played = [stroke for stroke in played if stroke.quarters < 2]
            played += [Stroke(at, "floor-tom", 1) for at in (2, 2.5, 3, 3.5)]
        strokes += [s._replace(quarters=s.quarters + 4 * bar + lag_quarters) for s in played]
    return Performance("pop beat 4-4", BPM, strokes)


def test_what_drummers_strike_where_how_hard_and_how_late_is_learned():
    strummer = Performance("guitar", BPM, [], 0.01)
    _, tables = learn(RECIPES["pop"], [drummer((0, 2), 0.05), drummer((0, 1.5, 2.5), 0), strummer])

    def cells(part, figure, voice):
        rows = tables[part][figure, :, VOICES[part].index(voice)]
        return {step: Cell(*row) for step, row in enumerate(rows) if row[0] == 1}

    assert [[*cells("drums", figure, "kick")] for figure in (0, 1)] == [[0, 8], [0, 6, 10]]
    assert [*cells("bass", 1, "root")] == [0, 6, 10]
    hat, snare = cells("drums", 0, "hat"), cells("drums", 0, "snare")
    assert hat[2].velocity / hat[0].velocity == pytest.approx(0.7, abs=0.03)
    assert snare[4].late_s - hat[4].late_s == pytest.approx(0.005, abs=0.001)
    assert hat[4].late_s == pytest.approx(0, abs=0.002)
    assert [*cells("fills", 0, "floor-tom")] == [0, 2, 4, 6]
