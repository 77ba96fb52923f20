"""Adapts a preset's networks to one player's labelled recordings or single notes.

Synthesised playing is mixed in, so that the model keeps what the player's material does not show:
noises, bends, and the keys that were not played.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import signal

from chordwire.evidence.model import Model
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.notes.instrument import Instrument
from chordwire_training.evidence.examples import Crops
from chordwire_training.evidence.fit import Schedule, fit
from chordwire_training.evidence.recordings import with_levels, with_pitch_curves
from chordwire_training.evidence.rehearsal import mixed, rehearse
from chordwire_training.instrument.clip import Clip
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.players import Stock, soloist
from chordwire_training.synthesis.remix import Labelled
from chordwire_training.synthesis.rendering import Studio
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ, Timbre, make_sample

# The more playing there is, the longer and harder the model may learn without forgetting the
# rest. These pairs run from single notes alone to two minutes.
_PLAYED_S = (0, 120)
_STEPS = (150, 450)
_LEARNING_RATES = (0.0004, 0.0015)
# The pool fills about 350 MB.
_SCHEDULE = Schedule(0, 0.0, steps_a_rendering=3.0, first_renderings=24, pool_slots=50)
_SHARES = {"invented": 1.0, "remixed": 6.0, "sampled": 3.0}
# The player's sound already holds their room, so little is added.
_OWN_DIRECT_DB = (10.0, 30.0)
_UNTOUCHED_SHARE = 0.85
_SLACK_S = 0.004


def _labelled(clip: Clip, instrument: Instrument) -> Labelled:
    settings = instrument.settings
    labelled = with_levels(clip.audio, clip.notes, _SLACK_S, settings.treble_velocity_db)
    return with_pitch_curves(labelled) if settings.family == "voice" else labelled


def _timbre(singles: Sequence[Clip]) -> Timbre:
    samples = []
    for clip in singles:
        onset_s, _, pitch, _ = clip.notes[0]
        note = clip.audio[max(round((onset_s - 0.05) * ANALYSIS_RATE_HZ), 0) :]
        note = np.pad(note, (0, max(ANALYSIS_RATE_HZ - len(note), 0)))
        audio = signal.resample_poly(note, SAMPLE_RATE_HZ, ANALYSIS_RATE_HZ)
        samples.append(make_sample(pitch, audio))
    return Timbre("the player's", samples)


def _studios(rng: Generator, instrument: Instrument, clips: Sequence[Clip]) -> dict[str, Studio]:
    settings = instrument.settings
    recipe, span = RECIPES[settings.family], (settings.low_pitch, settings.high_pitch)
    stock = Stock(span, {invent(rng, span): share for invent, share in recipe.inventors.items()})
    studios = {"invented": Studio(recipe.player, stock, recipe.direct_db, settings.one_note)}
    own = replace(studios["invented"], direct_db=_OWN_DIRECT_DB, untouched_share=_UNTOUCHED_SHARE)
    if played := [_labelled(clip, instrument) for clip in clips if not clip.single]:
        studios["remixed"] = replace(own, recordings=played, recorded_share=1.0)
    if singles := [clip for clip in clips if clip.single]:
        player = soloist if settings.family == "voice" else recipe.player
        studios["sampled"] = replace(own, player=player, stock=Stock(span, {_timbre(singles): 1.0}))
    return studios


def adapt_evidence(
    instrument: Instrument,
    clips: Sequence[Clip],
    *,
    rng: Generator,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Model:
    """Return the model of `instrument`, trained further on clips with notes in its range."""
    played_s = sum(clip.duration_s for clip in clips if not clip.single)
    steps = round(np.interp(played_s, _PLAYED_S, _STEPS))
    progress(0, steps)
    dictionary = Dictionary(instrument.atoms, instrument.atom_pitches)
    window_s = instrument.settings.onset_window_ms / 1000
    sources = {
        rehearse(rng, studio, dictionary, window_s): _SHARES[name]
        for name, studio in _studios(rng, instrument, clips).items()
    }
    rate = float(np.interp(played_s, _PLAYED_S, _LEARNING_RATES))
    crops = Crops(narrow_semitones=instrument.settings.narrow_semitones)
    return fit(
        rng,
        instrument.model,
        mixed(rng, sources),
        _SCHEDULE._replace(steps=steps, rate=rate, crops=crops),
        lambda step, _error, _model: progress(step, steps),
    )
