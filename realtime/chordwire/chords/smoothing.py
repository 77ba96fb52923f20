"""What a whole take says of each beat: the live model, run in both directions."""

from collections.abc import Sequence

import numpy as np

from chordwire.chords.counts import normalised
from chordwire.chords.filter import Forecast, allowed_keys, is_advised, reweighting
from chordwire.chords.frames import Frame, Tone
from chordwire.chords.key_filter import CLOSING_ODDS, KeyBelief
from chordwire.chords.model import ChordModel
from chordwire.chords.network import take_opinions
from chordwire.chords.states import ALL_KEYS, CHORDS, SHAPE, degree_chord, from_c, likeliest_key
from chordwire.kernel import Floats
from chordwire.music.chords import NO_CHORD, Chord
from chordwire.music.keys import Key

# The odds of any other chord on a beat whose chord is given.
_AGAINST_GIVEN = np.float32(1e-4)


def _given(chord: Chord) -> Floats:
    """Return the evidence that `chord` is played."""
    evidence = np.full((len(ALL_KEYS), CHORDS), _AGAINST_GIVEN)
    evidence[range(len(ALL_KEYS)), [degree_chord(chord, key) for key in ALL_KEYS]] = 1
    return evidence.reshape(SHAPE)


def _last_note(frames: Sequence[Frame]) -> tuple[int, Tone] | None:
    struck = (index for index in reversed(range(len(frames))) if frames[index].tones)
    return next(((index, frames[index].tones[-1]) for index in struck), None)


def reviewed(
    model: ChordModel,
    frames: Sequence[Frame],
    key: Key | None = None,
    heard: Sequence[KeyBelief | None] = (),
    given: Sequence[Chord] = (),
) -> list[Forecast]:
    """Return what is known of each beat, by the forward-backward algorithm.

    `heard` is the key filter's belief on each beat, and `given` its chord where that is known.
    """
    heard, given = heard or [None] * len(frames), given or [NO_CHORD] * len(frames)
    network, opinions = model.weights.network, []
    if any(each and is_advised(model, each) for each in heard):
        opinions = take_opinions(frames, network.songbook)
        heard = [h and o.on_key(h) for h, o in zip(heard, opinions, strict=True)]
    of_chords = {chord: _given(chord) for chord in {*given} - {NO_CHORD}}
    beliefs = np.empty((len(frames), *SHAPE), np.float32)
    # Halved in size, since a long take's beliefs already fill hundreds of megabytes.
    logs = np.empty(beliefs.shape, np.float16)
    belief, allowed = model.prior, allowed_keys(key)
    last = _last_note(frames)
    for index, frame in enumerate(frames):
        evidence = model.evidence(frame, "take") * of_chords.get(given[index], np.float32(1))
        if last and index == last[0]:
            evidence *= (model.meant(frame.likelihoods(last[1])) @ CLOSING_ODDS)[..., None]
        belief = model.forward(belief, model.chord_moves(frame.metre)) * evidence * allowed
        belief /= belief.sum()
        factors = reweighting(belief, heard[index])
        belief *= factors
        belief = beliefs[index] = belief / belief.sum()
        log = np.log(evidence) + np.log(factors)
        logs[index] = log - (log + 1e3 * (allowed - 1)).max()
    future, forecasts = np.ones(SHAPE, np.float32), []
    for index in reversed(range(len(frames))):
        frame, belief = frames[index], beliefs[index] * future
        belief = (belief / belief.sum()) ** model.weights.bigram.take
        belief *= reweighting(belief / belief.sum(), heard[index])
        belief /= belief.sum()
        keys, melody = belief.sum(axis=2), np.zeros(12, np.float32)
        for tone in frame.sounding:
            melody += tone.share * model.sung(frame.likelihoods(tone), keys)
        forecast = Forecast(
            normalised(from_c(belief).sum(axis=(0, 1))), melody, likeliest_key(belief), keys
        )
        forecast = forecast.under(heard[index])
        if opinions and (voice := heard[index]):
            voice = voice._replace(keys=keys)
            chords = opinions[index].on_chords(forecast.chords, voice, network.weight)
            forecast = forecast._replace(chords=chords)
        if last and index >= last[0] + (last[1].onset > 0 and index + 1 < len(frames)):
            forecast = forecast._replace(
                closing=model.sung(frames[last[0]].likelihoods(last[1]), keys)
            )
        forecasts.append(forecast)
        evidence = np.exp(np.minimum(logs[index], 0), dtype=np.float32) * allowed
        future = model.backward(future * evidence, model.chord_moves(frame.metre))
    return forecasts[::-1]
