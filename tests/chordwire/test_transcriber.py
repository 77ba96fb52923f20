"""One answer however the sound is cut, bounded delay, every note ends."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire import ChordwireError, Transcriber
from chordwire.music.note import Kind
from chordwire.presets.store import factory_names
from support.listening import hear, notes_of, numbers, stream
from support.sounds import claps, line, mix, pink_noise, pluck, sing

RATE = 16_000
PRESETS = factory_names("instrument")
TUNE = [52, 55, 59, 64, 62, 55]


def jumble(seed, rate):
    """Two seconds of overlapping notes, glides, noise and faults."""
    rng = np.random.default_rng(seed)
    placed = [(0, pink_noise(2, rate, level=10 ** rng.uniform(-4, -1), seed=seed))]
    placed.append((rng.random(), claps(1, rate, seed=seed)))
    for _ in range(rng.integers(4, 20)):
        make, glide = (pluck, sing)[rng.integers(2)], rng.choice([0, 0, 8, -20])
        options = {"level": 10 ** rng.uniform(-2, 0), "bend": lambda t, glide=glide: glide * t}
        sound = make(rng.uniform(30, 85), rng.uniform(0.03, 0.7), rate, **options)
        placed.append((rng.uniform(0, 1.8), sound))
    audio = mix(placed, rate, seconds=2)
    audio[rng.integers(len(audio), size=3)] = np.nan, np.inf, 1e20
    return audio


@settings(max_examples=12)
@given(
    preset=st.sampled_from(PRESETS),
    rate=st.sampled_from([8000, 22_050, 44_100]),
    seed=st.integers(0, 999),
    sizes=st.lists(st.integers(0, 3000), min_size=1, max_size=6).filter(lambda s: sum(s) > 40),
)
def test_any_block_sizes_give_the_same_events(preset, rate, seed, sizes):
    audio = jumble(seed, rate)
    whole, cut = Transcriber(preset, rate), Transcriber(preset, rate)
    edges = np.cumsum(np.resize(sizes, len(audio)))
    events = [e for block in np.split(audio, edges[edges < len(audio)]) for e in cut.process(block)]
    assert events + cut.flush() == whole.process(audio) + whole.flush()


@settings(max_examples=30)
@given(
    preset=st.sampled_from(PRESETS),
    seed=st.integers(0, 999),
    response=st.sampled_from(["fast", "balanced", "careful"]),
    sensitivity=st.sampled_from([0.2, 0.5, 1.0]),
)
def test_on_any_input_every_note_ends_and_none_is_later_than_the_latency(
    preset, seed, response, sensitivity
):
    transcriber = Transcriber(preset, RATE, response=response, sensitivity=sensitivity)
    sent = list(stream(transcriber, jumble(seed, RATE), block=32))
    assert transcriber.latency <= 0.15
    assert all(heard / RATE - event.time <= transcriber.latency for heard, event in sent)
    assert all(event.time >= 0 for _, event in sent)
    notes = notes_of(event for _, event in sent)
    for note in notes:
        rivals = [n for n in notes if transcriber.one_note or n.number == note.number]
        assert not any(note.onset_s < other.onset_s < note.offset_s for other in rivals)


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 96_000, 192_000])
def test_any_rate_gives_the_notes_at_their_times(rate):
    notes = hear("guitar", line(pluck, TUNE, 0.3, rate), rate)
    assert [note.number for note in notes] == TUNE
    assert [note.onset_s for note in notes] == pytest.approx(0.2 + 0.3 * np.arange(6), abs=0.02)
    assert [note.offset_s - note.onset_s for note in notes] == pytest.approx([0.24] * 6, abs=0.08)


@pytest.mark.parametrize(
    ("preset", "make", "chord"),
    [
        ("piano", pluck, [48, 55, 64, 70]),
        ("guitar", pluck, [45, 52, 61, 67]),
        ("ensemble", sing, [50, 57, 66]),
    ],
)
def test_a_chord_is_heard_whole(preset, make, chord):
    audio = mix([(0.2, make(pitch, 0.8, RATE, level=0.1)) for pitch in chord], RATE)
    heard = numbers(preset, audio, RATE)
    assert set(chord) <= set(heard)
    # Where exact harmonics coincide, an octave may be heard that nobody played.
    assert {pitch % 12 for pitch in heard} == {pitch % 12 for pitch in chord}


@pytest.mark.parametrize(("preset", "make"), [("piano", pluck), ("voice", sing)])
def test_velocity_follows_a_crescendo(preset, make):
    levels = [0.02, 0.05, 0.12, 0.3, 0.7]
    audio = mix([(0.2 + i / 2, make(60, 0.3, RATE, level=x)) for i, x in enumerate(levels)], RATE)
    velocities = [note.velocity for note in hear(preset, audio, RATE)]
    assert len(velocities) == len(levels)
    assert np.diff(velocities).min() >= 5


def test_a_pianos_treble_gets_more_velocity_for_the_same_level(tmp_path):
    (flat := tmp_path / "flat.yaml").write_text("base: piano\ntreble_velocity_db: 0\n")
    audio = line(pluck, [48, 84], 0.6, RATE, level=0.1)
    pairs = zip(hear("piano", audio, RATE), hear(flat, audio, RATE), strict=True)
    assert [a.velocity - b.velocity for a, b in pairs] == pytest.approx([-5, 10], abs=1)


@pytest.mark.parametrize("cents", [-35, 20])
def test_note_plus_bend_is_the_pitch_heard(cents):
    sung = sing(60 + cents / 100, 1.0, RATE, bend=lambda times: 0 * times)
    (note,) = hear("voice", mix([(0.2, sung)], RATE), RATE, tuning=440)
    assert note.number == 60
    assert note.settled == pytest.approx(60 + cents / 100, abs=0.03)
    assert np.median([note.first_bend, *note.bends]) == pytest.approx(cents / 100, abs=0.12)


def test_a_guitar_bends_by_itself_only_while_one_string_sounds():
    bent = pluck(64, 1.0, RATE, bend=lambda times: 0.8 * np.clip((times - 0.3) / 0.3, 0, 1))
    alone, chord = mix([(0.2, bent)], RATE), mix([(0.2, bent), (0.2, pluck(55, 1.2, RATE))], RATE)
    for audio, bend, most in (
        (alone, None, 0.8),
        (alone, False, 0),
        (chord, None, 0),
        (chord, True, 0.8),
    ):
        transcriber = Transcriber("guitar", RATE, 440, bend=bend)
        bends = [e.pitch - e.note.number for e in transcriber.step(audio) if e.kind is Kind.BEND]
        assert max(bends, default=0) == pytest.approx(most, abs=0.15)


def test_tuning_follows_the_player_unless_it_is_given():
    audio = line(pluck, np.tile(TUNE, 4) + 12 * np.log2(433 / 440), 0.4, RATE)
    following, fixed = Transcriber("guitar", RATE), Transcriber("guitar", RATE, tuning=440)
    following.process(audio), fixed.process(audio)
    assert following.tuning == pytest.approx(433, abs=1.5)
    assert fixed.tuning == 440


def test_a_given_tuning_names_the_notes_of_a_baroque_player():
    audio = line(pluck, np.add(TUNE, 12 * np.log2(415 / 440)), 0.3, RATE)
    assert numbers("guitar", audio, RATE, tuning=415) == TUNE


def test_a_range_leaves_out_the_notes_beyond_it():
    assert numbers("guitar", line(pluck, TUNE, 0.3, RATE), RATE, pitch_range=(55, 62)) == [
        55,
        59,
        62,
        55,
    ]


def test_sensitivity_lets_more_notes_through():
    counts = [
        sum(len(hear("piano", jumble(seed, RATE), RATE, sensitivity=level)) for seed in range(3))
        for level in (0, 0.5, 1)
    ]
    assert counts[0] < counts[1] < counts[2]


def test_a_faster_response_sends_notes_sooner():
    audio = line(sing, TUNE, 0.4, RATE)
    sent = []
    for response in ("fast", "balanced", "careful"):
        events = stream(Transcriber("voice", RATE, response=response), audio, block=160)
        sent.append(np.mean([heard for heard, e in events if e.message.type == "note_on"]))
    assert sent[0] < sent[1] < sent[2]


def test_a_new_preset_in_mid_note_leaves_nothing_hanging():
    audio, transcriber = line(sing, [57.3, 62, 60], 0.6, RATE), Transcriber("voice", RATE)
    events = transcriber.process(audio[: RATE // 2])
    transcriber.update(preset="ensemble")
    events += transcriber.process(audio[RATE // 2 :]) + transcriber.flush()
    assert [note.number for note in notes_of(events)][-2:] == [62, 60]
    assert not transcriber.one_note


def test_the_stream_goes_on_after_a_flush():
    audio, transcriber = line(pluck, TUNE, 0.4, RATE), Transcriber("guitar", RATE)
    assert [
        n.number for n in notes_of(transcriber.process(audio[:8000]) + transcriber.flush())
    ] == [52]
    rest = notes_of(transcriber.process(audio[8000:]) + transcriber.flush())
    assert [note.number for note in rest][-5:] == TUNE[1:]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "banjo"}, "choose from"),
        ({"tuning": 44}, "from 390 to 494"),
        ({"tuning": float("nan")}, "from 390 to 494"),
        ({"sensitivity": 2}, "0 to 1"),
        ({"response": "slow"}, "careful"),
        ({"pitch_range": (0, 10)}, "holds no note"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(options, cause):
    with pytest.raises(ChordwireError, match=cause):
        Transcriber(**{"preset": "guitar"} | options)
    transcriber = Transcriber("guitar", RATE)
    with pytest.raises(ChordwireError, match=cause):
        transcriber.update(**options)
    notes = notes_of(event for _, event in stream(transcriber, line(pluck, TUNE, 0.3, RATE)))
    assert [note.number for note in notes] == TUNE


@pytest.mark.parametrize("block", [np.zeros((128, 2), np.float32), np.zeros(128, np.int16), 0.5])
def test_a_block_that_is_not_mono_floats_is_refused(block):
    with pytest.raises(ChordwireError, match="one channel of floats"):
        Transcriber("voice").process(block)


def test_doubles_lists_and_one_column_are_taken():
    audio = line(pluck, TUNE, 0.3, RATE)
    expected = Transcriber("guitar", RATE).process(audio)
    for block in (audio.astype(float), audio.tolist(), audio[:, None]):
        assert Transcriber("guitar", RATE).process(block) == expected


@pytest.mark.parametrize("preset", ["guitar", "voice"])
def test_the_length_of_a_silent_lead_in_changes_nothing(preset):
    audio, leads_s = jumble(5, RATE), (0.0, 0.0045, 3.0025)
    first, *others = (
        [(n.number, n.velocity, n.onset_s - lead_s) for n in notes]
        for lead_s in leads_s
        for notes in [hear(preset, np.pad(audio, (round(lead_s * RATE), 0)), RATE)]
    )
    assert first
    np.testing.assert_allclose(others, [first, first], atol=1e-6)


@pytest.mark.parametrize("pitch", [45, 60, 72])
def test_a_straight_note_does_not_swoop_as_it_stops(pitch):
    sung = sing(pitch, 0.6, RATE, bend=lambda times: 0 * times)
    (note,) = hear("voice", mix([(0.2, sung)], RATE), RATE)
    assert np.abs([0, *note.bends]).max() < 0.15
