"""A rendering: ten labelled seconds of a player, or of a remixed recording, in a random room."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chordwire.evidence.frame import QUIETEST_DB
from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_S
from chordwire_training.synthesis import rooms, sampler, singer
from chordwire_training.synthesis.body import add_body
from chordwire_training.synthesis.chance import log_uniform, pick
from chordwire_training.synthesis.performances import Pedal
from chordwire_training.synthesis.players import Part, Player, Stock, check_sound
from chordwire_training.synthesis.remix import Labelled, remix
from chordwire_training.synthesis.rooms import Surroundings
from chordwire_training.synthesis.sampler import Played
from chordwire_training.synthesis.timbres import Timbre

RENDERING_S = 10.0
# A stream begins from digital silence, so every rendering does.
_SILENCE_S = 0.1
_SAMPLES = round((RENDERING_S - _SILENCE_S) * ANALYSIS_RATE_HZ)
_LAST_ONSET_S = RENDERING_S - 0.5
_SHARE_WITHOUT_MUSIC = 0.07
# A recording has its own room, so it gets no other, or a drier one.
_DRIER_DB = 6.0


@dataclass(frozen=True)
class Studio:
    """All that the renderings of one instrument are made from."""

    player: Player
    stock: Stock
    direct_db: tuple[float, float]  # how far the direct sound is above the room's
    one_note: bool
    around: Surroundings = field(default_factory=Surroundings)
    recordings: Sequence[Labelled] = ()
    recorded_share: float = 0.0
    untouched_share: float = 0.35  # of the recordings
    driven_share: float = 0.0  # of the recordings
    adrift_share: float = 0.1  # of the performances, which are far off concert pitch
    dropout_share: float = 0.0  # of the renderings, from which a few buffers go missing
    hears_talk: bool = False  # talk by itself sounds like its notes, and is left to `evidence.talk`


class Rendering(NamedTuple):
    """Audio at the analysis rate, and its notes with their levels against full scale."""

    audio: Floats
    notes: list[Played]
    timbre: Timbre | None = None
    pedal: Pedal | None = None  # None where it is not known
    earlier_db: float = float(QUIETEST_DB)  # the level of the playing before it


def _split(note: Played) -> list[Played]:
    """Return the labels of one stroke: the note itself, and those that it slides to."""
    chain = [note] + [each for each in note.followers if each.onset_s < note.offset_s - 0.04]
    curve, offset_s = note.pitch + note.bend, note.offset_s
    for last, follower in pairwise(chain):
        hop = round((follower.onset_s - note.onset_s) / HOP_S)
        last.offset_s, follower.offset_s = follower.onset_s, offset_s
        follower.level_db, follower.bend = note.level_db - 4, curve[hop:] - follower.pitch
    return chain


def _play(
    rng: Generator, part: Part, around: Surroundings, span_s: tuple[float, float], dry: Floats
) -> list[Played]:
    start_s, end_s = span_s
    notes = [note for note in part.notes if note.onset_s + start_s < end_s]
    touches = pick(rng, (0.0, 0.3, 0.9)) * part.picked
    for note in notes:
        for each in (note, *note.followers):
            each.onset_s += start_s
            each.offset_s = min(each.offset_s + start_s, RENDERING_S)
        note.touch_s = rng.uniform(0.012, 0.07) * (rng.random() < touches and not note.skip_s)
    if not notes:
        return []
    if part.timbre and part.timbre.electronic and rng.random() < 0.6:  # gated, not damped
        attack_s, release_s = log_uniform(rng, 0.0003, 0.015), log_uniform(rng, 0.0005, 0.02)
        for note in notes:
            note.attack_s, note.release_s = attack_s, release_s
    if part.timbre:
        sampler.render(rng, part.timbre, notes, dry, dying=part.dying)
    else:
        for note in notes:
            note.offset_s = min(note.offset_s, RENDERING_S - 2 * _SILENCE_S)
        singer.sing(rng, notes, dry, wordless=part.wordless)
    if part.boxed:
        add_body(rng, dry, notes)
    _add_handling(rng, part, around, notes, dry)
    return [label for note in notes for label in _split(note)]


def _add_handling(
    rng: Generator, part: Part, around: Surroundings, notes: list[Played], dry: Floats
) -> None:
    level_db = float(np.median([note.level_db for note in notes]))
    if touches_s := [n.onset_s - n.touch_s for n in notes if n.touch_s and rng.random() < 0.7]:
        rooms.add_knocks(rng, dry, touches_s[:40], level_db + rng.uniform(-22, -2))
    elif part.dying and rng.random() < 0.3:  # keys make a noise just before the note
        times_s = [n.onset_s - rng.uniform(0, 0.04) for n in notes if rng.random() < 0.4]
        rooms.add_knocks(rng, dry, times_s[:40], level_db + rng.uniform(-26, -6))
    if around.handling and rng.random() < 0.45:
        ends_s = rng.choice([note.offset_s for note in notes], min(len(notes), 20) // 2 + 1)
        rooms.scatter(rng, dry, around.handling, ends_s, level_db + rng.uniform(-20, 0))


def _perform(rng: Generator, studio: Studio, dry: Floats) -> tuple[list[Part], Rendering]:
    parts = studio.player(rng, studio.stock)
    parts = check_sound(rng, studio.stock, parts, one_note=studio.one_note)
    start_s = pick(rng, (0.0, log_uniform(rng, 0.1, 1.5)))
    # Playing that stops early leaves the background by itself.
    end_s = rng.uniform(2, _LAST_ONSET_S) if rng.random() < 0.15 else _LAST_ONSET_S
    # The engine follows the tuning, but only after a while; and singers are off the grid at will.
    adrift = rng.random() < (0.7 if parts[0].timbre is None else studio.adrift_share)
    detune = rng.uniform(-0.45, 0.45) if adrift else rng.normal(0, 0.06)
    for note in (each for part in parts for n in part.notes for each in (n, *n.followers)):
        note.pitch += detune
    notes = [n for part in parts for n in _play(rng, part, studio.around, (start_s, end_s), dry)]
    if studio.around.bodies and rng.random() < 0.15:
        body = pick(rng, studio.around.bodies)
        dry += rooms.convolved(dry, body) * log_uniform(rng, 0.1, 0.6)
    pedal = None if parts[0].pedal is None else parts[0].pedal + start_s
    return parts, Rendering(dry, notes, parts[0].timbre, pedal)


def after_silence(audio: Floats) -> Floats:
    """Return `audio` as a rendering: it begins as a stream does, and is cut to length."""
    return np.pad(audio[:_SAMPLES], (round(_SILENCE_S * ANALYSIS_RATE_HZ), 0))


def render(rng: Generator, studio: Studio) -> Rendering:
    """Play or remix something new, and record it."""
    played = Rendering(np.zeros(_SAMPLES, np.float32), [])
    around, direct_db, driven = studio.around, rng.uniform(*studio.direct_db), False
    if rng.random() < _SHARE_WITHOUT_MUSIC:
        wired = rng.random() < 0.4
        around = replace(around, talk=()) if studio.hears_talk else around
    elif studio.recordings and rng.random() < studio.recorded_share:
        mix = remix(rng, studio.recordings, _SAMPLES, one_note=studio.one_note)
        played, wired = Rendering(*mix), rng.random() < studio.untouched_share
        direct_db, driven = direct_db + _DRIER_DB, rng.random() < studio.driven_share
    else:
        parts, played = _perform(rng, studio, played.audio)
        electronic = played.timbre and played.timbre.electronic
        wired = rng.random() < (0.5 if electronic else 0.4 if parts[0].driven else 0.07)
        wired, driven = wired or parts[0].wired, parts[0].driven
    recorded = rooms.record(
        rng,
        played.audio,
        around,
        None if wired else direct_db,
        driven=driven,
        quietest_peak_db=-44.0 if played.timbre and played.timbre.electronic else -66.0,
    )
    if studio.dropout_share and rng.random() < studio.dropout_share:
        rooms.drop_buffers(rng, recorded.audio)
    for note in played.notes:
        note.level_db += recorded.gain_db(note.onset_s)
        note.onset_s += _SILENCE_S
        note.offset_s += _SILENCE_S
    peak_db = 20 * np.log10(np.abs(recorded.audio).max() + 1e-9)
    earlier_db = pick(
        rng, (-99.0, -99.0, peak_db - rng.uniform(0, 15), peak_db + rng.uniform(-5, 25))
    )
    return played._replace(
        audio=after_silence(recorded.audio),
        pedal=None if played.pedal is None else played.pedal + _SILENCE_S,
        earlier_db=min(earlier_db + 12 * (not played.notes), -6.0),
    )
