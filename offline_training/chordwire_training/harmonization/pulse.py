"""Learns the steady pulse's tables from lead sheets, sung with a real voice's errors."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, optimize, special

from chordwire.beat import bars
from chordwire.beat.pointer import GAP_ROWS, LONGEST_GAP_PHASES, PHASES_PER_BEAT
from chordwire.beat.pulse import BPMS, CLASS_BPMS
from chordwire.chords.singer import Errors
from chordwire.kernel import Doubles, Floats
from chordwire.presets import store
from chordwire_training.corpora.sheets import LeadSheet
from chordwire_training.harmonization.singers import sing

# A song counts for the tempi within about this ratio of its own.
CLASS_SPREAD = 0.12
# The singers that were measured keep better time than most.
AMATEUR_FACTOR = 1.3
# The share of onsets that say nothing of the beat, on top of the errors that were measured.
OFF_BEAT_SHARE = 0.2
# Bar lines are learnt from this many stretches of each song, of these many notes.
STRETCHES = 6
STRETCH_NOTES = (20, 100)
WEIGHT_DECAY = 3.0
FIT_STEPS = 60

Sung = tuple[Doubles, float]  # rows of onset in beats from a downbeat and of pitch, and the tempo


def _performances(
    sheets: Sequence[LeadSheet], metre: tuple[int, bool], errors: Errors, rng: np.random.Generator
) -> list[Sung]:
    """Sing each sheet that is in `metre`, with any odd bars made whole."""
    sung = []
    for sheet in sheets:
        melody, own = sheet.melody.copy(), (sheet.beats_per_bar, sheet.compound)
        lines = np.asarray(sheet.bars)
        bar = np.maximum(np.searchsorted(lines, melody[:, 0], "right") - 1, 0)
        melody[:, 0] += bar * sheet.beats_per_bar - lines[bar]
        bpm = sheet.bpm or rng.uniform(70, 130)
        if metre == (2, True) and own == (3, False):
            # Songs in 6/8 are few, and two bars of a waltz make one of a jig.
            first_whole = bar[0] + (melody[0, 0] % 3 >= 1)
            melody[:, 0] += 3 * (first_whole % 2)
            melody[:, :2] /= 3
            bpm = rng.uniform(52, 110)
        elif own != metre and (metre, own) != ((4, False), (2, False)):
            continue
        bpm = float(np.clip(bpm, BPMS[0], BPMS[-1]))
        notes = sing(melody[melody[:, 0].argsort()], bpm, errors, rng)
        if len(notes) > STRETCH_NOTES[0] + bars.CONTEXT_NOTES:
            sung.append((np.column_stack([notes[:, 0] * bpm / 60, notes[:, 2]]), bpm))
    return sung


def _gap_tables(
    sung: Sequence[Sung], bpm: float, spread_s: float, period: int
) -> tuple[Doubles, Doubles]:
    """Return the ratios by gap and phase, and the density of gaps, for songs near `bpm`."""
    counts = np.zeros((GAP_ROWS, period))
    for notes, own_bpm in sung:
        phases = np.rint(notes[:, 0] * PHASES_PER_BEAT).astype(int)
        gaps = np.diff(phases)
        rows = np.minimum(gaps, LONGEST_GAP_PHASES + gaps % PHASES_PER_BEAT)
        nearness = np.exp(-0.5 * (np.log(own_bpm / bpm) / CLASS_SPREAD) ** 2)
        np.add.at(counts, (rows, phases[:-1] % period), nearness / len(gaps))
    spread = spread_s * bpm / 60 * PHASES_PER_BEAT
    shifts = np.arange(-period, period + 1)
    kernel = special.softmax(-0.5 * (shifts / spread) ** 2)

    def blurred(table: Doubles) -> Doubles:
        """Move the note before and the note after, each by its own error."""
        table = ndimage.gaussian_filter1d(table, spread, axis=0, mode="wrap")
        return np.tensordot(kernel, [np.roll(table, (-by, by), (0, 1)) for by in shifts], 1)

    # Short gaps are padded with the long ones' pattern, so that the blur meets no edge.
    short, long = counts[:LONGEST_GAP_PHASES], counts[LONGEST_GAP_PHASES:]
    short = blurred(np.vstack([short, short[-PHASES_PER_BEAT:], 0 * long]))[:LONGEST_GAP_PHASES]
    joint = np.vstack([short, long := blurred(long)]) / counts.sum() + 1e-9
    gaps = joint.sum(axis=1)
    gaps[LONGEST_GAP_PHASES:] = gaps[LONGEST_GAP_PHASES:].mean()
    gaps[:LONGEST_GAP_PHASES] = ndimage.gaussian_filter1d(
        gaps[:LONGEST_GAP_PHASES], PHASES_PER_BEAT / 4, mode="nearest"
    )
    # Either note may be off the beat, and then only the other's phase counts.
    before, off = period * joint.sum(axis=0), OFF_BEAT_SHARE
    after = before[(np.arange(GAP_ROWS)[:, None] + np.arange(period)) % period]
    both = (
        (1 - off) ** 2 * period * joint / gaps[:, None]
        + off * (1 - off) * (before + after)
        + off**2
    )
    ratios = np.tile(both / ((1 - off) * before + off), PHASES_PER_BEAT // period)
    return ratios, (gaps + 1e-3) * PHASES_PER_BEAT * bpm / 60


def _tallies(notes: Doubles, places: int, division: int) -> Floats:
    """Return how often each feature falls on each place of a bar of `places`."""
    windows = sliding_window_view(notes, bars.CONTEXT_NOTES, axis=0)
    rows = bars.features(np.diff(windows[:, 0]), windows[:, 1])
    tallies = np.zeros((bars.FEATURES, places), np.float32)
    np.add.at(tallies, (rows, np.rint(windows[:, 0, -2:-1] * division).astype(int) % places), 1)
    return tallies


def _fit_bars(metres: Sequence[Sequence[Sung]], swung: bool, rng: np.random.Generator) -> Doubles:
    """Fit the weights of rival `metres` together, to pick a stretch's own metre and bar lines."""
    sizes = [size for size, (_, own) in zip(bars.PLACES, bars.METRES, strict=True) if own == swung]
    starts = np.cumsum([0, *sizes])
    stretches, truths = [], []
    for start, songs in zip(starts, metres, strict=False):
        for notes, _ in list(songs) * STRETCHES:
            length = int(rng.integers(*STRETCH_NOTES))
            first = int(rng.integers(max(len(notes) - length, 1)))
            part = notes[first : first + length]
            stretches.append(np.hstack([_tallies(part, n, bars.DIVISIONS[swung]) for n in sizes]))
            truths.append(start)
    tallies = np.array(stretches).reshape(len(stretches), -1)
    # For each reading, the place whose weight each tally meets. A rival metre's meet a spare zero.
    met = np.full((starts[-1], starts[-1]), starts[-1])
    for start, size in zip(starts, sizes, strict=False):
        own = slice(start, start + size)
        met[own, own] = start + np.add.outer(np.arange(size), np.arange(size)) % size
    shares = np.bincount(truths, minlength=starts[-1])[starts[:-1]] + 1
    priors = np.log(np.repeat(shares / sizes, sizes))

    def loss(vector: Doubles) -> tuple[float, Doubles]:
        weights = np.pad(vector.reshape(bars.FEATURES, -1), ((0, 0), (0, 1))).astype(np.float32)
        readings = weights[:, met].swapaxes(0, 1).reshape(len(met), -1)
        logs = special.log_softmax(tallies @ readings.T + priors, axis=1)
        errors = np.exp(logs) - np.eye(len(met))[truths]
        by_reading = (errors.T.astype(np.float32) @ tallies).reshape(len(met), bars.FEATURES, -1)
        slopes = np.zeros(weights.shape[::-1])
        np.add.at(slopes, met, by_reading.swapaxes(1, 2))
        decay = WEIGHT_DECAY * np.sqrt(len(truths))
        nats = decay * vector @ vector - logs[np.arange(len(truths)), truths].sum()
        return nats, slopes[:-1].T.ravel() + 2 * decay * vector

    start = np.zeros(bars.FEATURES * starts[-1])
    fit = optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": FIT_STEPS}
    )
    return np.asarray(fit.x.reshape(bars.FEATURES, -1))


def learn_pulse(sheets: Sequence[LeadSheet], errors: Errors, seed: int) -> store.Tables:
    """Return the tables that `beat.pulse` reads."""
    rng = np.random.default_rng(seed)
    spread_s = AMATEUR_FACTOR * errors.onset_spread_s
    loose, on_time = (errors.model_copy(update={"onset_spread_s": s}) for s in (spread_s, 0))
    weights, gaps = [], []
    for swung in (False, True):
        metres = [metre for metre in bars.METRES if metre[1] == swung]
        weights.append(
            _fit_bars([_performances(sheets, m, loose, rng) for m in metres], swung, rng)
        )
        sung = [song for metre in 3 * metres for song in _performances(sheets, metre, on_time, rng)]
        # Which eighth is the beat is left to the bar lines' weights.
        period = PHASES_PER_BEAT // (1 if swung else 2)
        gaps.append([_gap_tables(sung, bpm, spread_s, period) for bpm in CLASS_BPMS])
    return {
        "bar_weights": np.hstack(weights).astype(np.float32),
        "pulse_ratios": np.array([[ratios for ratios, _ in row] for row in gaps], np.float16),
        "pulse_gaps": np.array([[density for _, density in row] for row in gaps], np.float32),
    }
