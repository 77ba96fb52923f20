"""Adapts a preset's evidence weights to one player's labelled takes or single notes.

Synthesised takes are mixed in, so that the model keeps what the player's material does not show:
noises, bends, and the keys that were not played.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

import numpy as np
from numpy.random import Generator
from scipy import signal

from chordwire.evidence.network import DETUNE
from chordwire.presets.instrument import Instrument, evidence_tables
from chordwire.presets.store import Tables
from chordwire.spectrum.axis import ANALYSIS_RATE_HZ
from chordwire_training import features
from chordwire_training.evidence.examples import Examples, batches, join, label
from chordwire_training.evidence.fit import fit
from chordwire_training.evidence.rehearsal import rehearse
from chordwire_training.instrument.take import Take
from chordwire_training.recipes.instrument_stock import RECIPES
from chordwire_training.synthesis.dictionaries import Dictionary
from chordwire_training.synthesis.sampler import Played
from chordwire_training.synthesis.takes import Stock, soloist
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ, Timbre, make_sample

# Minutes of playing are soon learned by heart: six times the steps at three times the rate did
# well on the pieces trained on, and lost 0.05 of note F1 on others.
_STEPS = 120
_LEARNING_RATE = 0.0007
# A take played a little faster or slower teaches its neighbouring keys too.
_SHIFTS_SEMITONES = (0, 2, -2, 1, -1, 3, -3)
_GAIN_SPREAD_DB = 4.0
# A take laid under another is 9 dB down, and falls away above 900 Hz as a soft stroke does.
_SOFT_SHARE = 0.35
_SOFT_POLE = 0.7
# Scenes fill 350 kB a second.
_MOST_LABELLED_S = 750.0
_INVENTED_TAKES = 10
_SAMPLED_TAKES = 40
# Single notes already hold the player's room, so little is added.
_SAMPLED_DIRECT_DB = (10.0, 30.0)


def _labelled(rng: Generator, instrument: Instrument, takes: Sequence[Take]) -> Iterator[Examples]:
    settings, left_s = instrument.settings, _MOST_LABELLED_S
    for shift, take in product(_SHIFTS_SEMITONES, takes):
        rate_hz = round(ANALYSIS_RATE_HZ * 2 ** (shift / 12))
        pace, gain_db = rate_hz / ANALYSIS_RATE_HZ, rng.normal(0, _GAIN_SPREAD_DB)
        audio = take.audio[: round(left_s * rate_hz)] * np.float32(10 ** (gain_db / 20))
        # Levels are not taught: velocities say nothing of the microphone's gain.
        notes = [
            Played(onset_s / pace, offset_s / pace, pitch + shift, np.nan)
            for onset_s, offset_s, pitch, _ in take.notes
            if onset_s * ANALYSIS_RATE_HZ < len(audio)
        ]
        scenes = features.scenes(audio, rate_hz, instrument.atoms, instrument.atom_pitches)
        examples = label(scenes, notes, settings.onset_window_ms / 1000, one_note=settings.one_note)
        examples.targets[:, :, DETUNE] = np.nan  # labels do not follow the vibrato
        yield examples
        if (left_s := left_s - len(audio) / rate_hz) < 1:
            return


def _overlaid(take: Take, other: Take) -> Take:
    """Play `other` softly and dully under `take`, for the masked notes that few takes hold."""
    length = min(len(take.audio), len(other.audio))
    soft = signal.lfilter([1], [1, -_SOFT_POLE], other.audio[:length])
    soft *= _SOFT_SHARE * take.audio.std() / (soft.std() or 1)
    audio = (take.audio[:length] + soft).astype(np.float32)
    return Take(take.name, audio, np.vstack([take.notes, other.notes])).part(0, np.inf)


def _timbre(singles: Sequence[Take]) -> Timbre:
    samples = []
    for take in singles:
        onset_s, _, pitch, _ = take.notes[0]
        note = take.audio[max(round((onset_s - 0.05) * ANALYSIS_RATE_HZ), 0) :]
        note = np.pad(note, (0, max(ANALYSIS_RATE_HZ - len(note), 0)))
        audio = signal.resample_poly(note, SAMPLE_RATE_HZ, ANALYSIS_RATE_HZ)
        samples.append(make_sample(pitch, audio))
    return Timbre("the player's", samples)


def adapt_evidence(
    instrument: Instrument,
    takes: Sequence[Take],
    *,
    seed: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
    steps: int = _STEPS,
) -> Tables:
    """Return the evidence tables of `instrument`, trained further on takes that have notes."""
    progress(0, steps)
    rng, settings = np.random.default_rng(seed), instrument.settings
    recipe, span = RECIPES[settings.family], (settings.low_pitch, settings.high_pitch)
    dictionary = Dictionary(instrument.atoms, instrument.atom_pitches)
    stock = Stock(span, {invent(rng, span): share for invent, share in recipe.inventors.items()})
    invented = rehearse(rng, recipe.player, stock, settings, dictionary, recipe.direct_db)
    examples = list(islice(invented, _INVENTED_TAKES))
    played = [take for take in takes if len(take.notes) and not take.single]
    if len(played) > 1 and not settings.one_note:
        played += list(map(_overlaid, played, [*played[1:], played[0]]))
    examples += _labelled(rng, instrument, played)
    singles = [t for t in takes if t.single and span[0] <= t.notes[0, 2] <= span[1]]
    if singles:
        player = soloist if settings.family == "voice" else recipe.player
        stock = Stock(span, {_timbre(singles): 1.0})
        sampled = rehearse(rng, player, stock, settings, dictionary, _SAMPLED_DIRECT_DB)
        examples += islice(sampled, _SAMPLED_TAKES)
    rows = batches(rng, join(examples), settings.keys)
    examples.clear()
    weights = fit(
        instrument.weights,
        rows,
        steps=steps,
        rate=_LEARNING_RATE,
        report=lambda step, _losses, _weights: progress(step, steps),
    )
    return evidence_tables(weights)
