"""Adapts a preset's evidence weights to one player's labelled takes or single notes.

Synthesised takes are mixed in, so that the model keeps what the player's material does not show:
noises, bends, and the keys that were not played.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.random import Generator
from scipy import signal

from chordwire.evidence.network import DETUNE, SOUNDING, Weights
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_S
from chordwire.notes.instrument import Instrument
from chordwire_training import features
from chordwire_training.evidence.examples import Batch, Examples, batches, join, label
from chordwire_training.evidence.fit import fit
from chordwire_training.evidence.rehearsal import rehearse
from chordwire_training.instrument.clip import Clip
from chordwire_training.instrument.remix import remix, with_levels
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.sampler import Played
from chordwire_training.synthesis.takes import Stock, soloist
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ, Timbre, make_sample

# The more playing there is, the longer and harder the model may learn without forgetting the
# rest. These pairs run from single notes alone to two minutes.
_PLAYED_S = (0, 120)
_STEPS = (120, 240)
_LEARNING_RATES = (0.0004, 0.002)
# Guessed notes hold mistakes, so however many there are, they count as this much at most.
_MOST_GUESSED_S = 45
# New examples replace the old before the model can learn them by heart. A round holds this many
# of each kind, and fills about 300 MB.
_ROUND_STEPS = 120
_INVENTED_TAKES = 8
_REMIXED_PASSAGES = 72
_SAMPLED_TAKES = 24
# Single notes already hold the player's room, so little is added.
_SAMPLED_DIRECT_DB = (10.0, 30.0)
# A passage is cut in mid-note, so no answer is asked for until the cut has left the windows.
_CUT_HOPS = round(0.3 / HOP_S)


def _remixed(
    rng: Generator, instrument: Instrument, takes: Sequence[Clip], guessed: bool
) -> Iterator[Examples]:
    settings = instrument.settings
    takes = [with_levels(take, instrument) for take in takes]
    while True:
        _, audio, notes, _ = remix(rng, takes, one_note=settings.one_note)
        scenes = features.scenes(audio, ANALYSIS_RATE_HZ, instrument.atoms, instrument.atom_pitches)
        played = [Played(*note) for note in notes.tolist()]
        found = label(scenes, played, settings.onset_window_ms / 1000, one_note=settings.one_note)
        found.targets[:_CUT_HOPS] = np.nan
        found.targets[:, :, DETUNE] = np.nan  # labels do not follow the vibrato
        if guessed:  # its notes end early, and would be learned shorter still
            found.targets[:, :, SOUNDING] = np.nan
        yield found._replace(onsets=found.onsets[found.onsets[:, 0] >= _CUT_HOPS])


def _timbre(singles: Sequence[Clip]) -> Timbre:
    samples = []
    for take in singles:
        onset_s, _, pitch, _ = take.notes[0]
        note = take.audio[max(round((onset_s - 0.05) * ANALYSIS_RATE_HZ), 0) :]
        note = np.pad(note, (0, max(ANALYSIS_RATE_HZ - len(note), 0)))
        audio = signal.resample_poly(note, SAMPLE_RATE_HZ, ANALYSIS_RATE_HZ)
        samples.append(make_sample(pitch, audio))
    return Timbre("the player's", samples)


def _rounds(
    rng: Generator, instrument: Instrument, takes: Sequence[Clip], guessed: bool
) -> Iterator[Batch]:
    settings = instrument.settings
    recipe, span = RECIPES[settings.family], (settings.low_pitch, settings.high_pitch)
    dictionary = Dictionary(instrument.atoms, instrument.atom_pitches)
    stock = Stock(span, {invent(rng, span): share for invent, share in recipe.inventors.items()})
    invented = rehearse(rng, recipe.player, stock, settings, dictionary, recipe.direct_db)
    sources = [(invented, _INVENTED_TAKES)]
    if played := [take for take in takes if not take.single]:
        sources.append((_remixed(rng, instrument, played, guessed), _REMIXED_PASSAGES))
    if singles := [take for take in takes if take.single]:
        player = soloist if settings.family == "voice" else recipe.player
        stock = Stock(span, {_timbre(singles): 1.0})
        sampled = rehearse(rng, player, stock, settings, dictionary, _SAMPLED_DIRECT_DB)
        sources.append((sampled, _SAMPLED_TAKES))
    while True:
        examples = join([each for source, count in sources for each in islice(source, count)])
        # Any note counts as a mistake to dwell on: the model would else grow shy of soft ones.
        notes = examples.onsets[np.isin(examples.onsets[:, 1], settings.keys)]
        yield from islice(batches(rng, examples, settings.keys, notes), _ROUND_STEPS)
        del examples  # before the next round is made


def adapt_evidence(
    instrument: Instrument,
    takes: Sequence[Clip],
    *,
    rng: Generator,
    guessed: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Weights:
    """Return the weights of `instrument`, trained further on takes with notes in its range."""
    played_s = sum(take.duration_s for take in takes if not take.single)
    played_s = min(played_s, _MOST_GUESSED_S) if guessed else played_s
    steps = round(np.interp(played_s, _PLAYED_S, _STEPS))
    progress(0, steps)
    return fit(
        instrument.weights,
        _rounds(rng, instrument, takes, guessed),
        steps=steps,
        rate=float(np.interp(played_s, _PLAYED_S, _LEARNING_RATES)),
        report=lambda step, _losses, _weights: progress(step, steps),
    )
