import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire.music.note import Expression, Kind, NoteEvent
from chordwire.music.parts import BASS, CHORDS, PARTS
from chordwire.output.channels import Channels
from chordwire.output.encoder import MidiEncoder
from chordwire.output.stage import OutputStage
from chordwire.settings import Settings
from support.synth import Player, Synth, struck

PLAYER = Player()
on, off, bend = PLAYER.on, PLAYER.off, PLAYER.bend
C_MAJOR_BAND = [on(0, note, part=CHORDS) for note in (60, 64, 67)] + [on(0, 36, part=BASS)]


class Output:
    """The stage with the encoder behind it."""

    def __init__(self, settings):
        self.stage = OutputStage(settings)
        self.encoder = MidiEncoder(Channels.of(settings), live=True)

    def process(self, events):
        return self.encoder.encode(self.stage.process(events))

    def configure(self, settings, time):
        sent = self.encoder.encode(self.stage.release(time))
        sent += self.encoder.centre(time, Channels.of(settings))
        return sent + self.encoder.encode(self.stage.configure(settings, time))

    def silence(self, time, panic=False):
        sent = self.encoder.encode(self.stage.release(time, for_good=True))
        return sent + self.encoder.centre(time) + (self.encoder.panic(time) if panic else [])


def stage(**values):
    return Output(Settings().changed(values))


def test_transposition_and_channels_apply_to_notes_chords_and_bass():
    sent = stage(transpose=-2, channels="5,7,9").process([on(0, 72), *C_MAJOR_BAND])
    assert Synth(sent).keys == {(4, 70), (6, 58), (6, 62), (6, 65), (8, 34)}


def test_a_note_transposed_off_the_keyboard_is_dropped_whole():
    assert stage(transpose=24).process([on(0, 108), off(1, 108)]) == []


@pytest.mark.parametrize(("sung", "expected"), [(60.8, 60), (61.2, 62)])
def test_a_scale_takes_a_note_to_the_side_that_was_sung(sung, expected):
    assert struck(stage(scale="C major").process([on(0, 61, sung)])) == [expected]


def test_a_scale_is_heard_in_the_players_tuning():
    output = stage(scale="C major")
    assert struck(output.process([on(0, 61, 60.8, tuning_semitones=-0.4)])) == [62]


def test_in_a_scale_vibrato_is_still_and_a_wrong_start_is_corrected():
    output = stage(scale="C major")
    synth = Synth(output.process([on(0, 60, 60.2), bend(0.1, 60, 0.7), bend(0.2, 60, -0.6)]))
    assert synth.pitches == [60]
    assert synth.play(output.process([bend(0.3, 60, 1.8)])).pitches == [62]


def test_two_notes_on_one_key_hold_it_until_both_have_ended():
    output = stage(scale="C major")
    synth = Synth(output.process([on(0, 60), on(0.01, 61), off(1, 60)]))
    assert synth.pitches == [60]
    assert synth.play(output.process([off(2, 61)])).at_rest


@pytest.mark.parametrize("values", [{}, {"bend_range": 12}, {"mpe": True}])
def test_the_announced_range_and_the_bend_give_the_pitch_heard(values):
    output = stage(transpose=3, **values)
    synth = Synth(output.process([on(0, 60, 59.6, bent_to=59.6)]))
    assert synth.pitches == [62.6]
    assert synth.play(output.process([bend(0.1, 60, 1.5)])).pitches == [64.5]


def test_mpe_bends_one_string_of_a_chord_and_leaves_the_rest():
    strings = [on(0, note, note) for note in (55, 59, 64)]
    synth = Synth(stage(mpe=True).process([*strings, *C_MAJOR_BAND, bend(0.2, 55, 2)]))
    assert synth.pitches == [36, 57, 59, 60, 64, 64, 67]
    assert synth.zone == 13
    assert all(channel not in (0, 9) for channel, _ in synth.keys)


def test_mpe_gives_up_the_oldest_note_when_its_channels_run_out():
    notes = list(range(40, 54))
    assert Synth(stage(mpe=True).process([on(n, n) for n in notes])).pitches == notes[2:]


def test_leaving_mpe_closes_the_zone():
    output = stage(mpe=True)
    synth = Synth(output.process([on(0, 60)]))
    synth.play(output.configure(Settings(), 1) + output.process([on(2, 62)]))
    assert (synth.zone, synth.keys) == (0, {(0, 62)})


def test_a_straight_note_after_a_bent_one_starts_at_rest():
    events = [on(0, 60, 60), bend(0.5, 60, 1), off(1, 60, 60), on(1, 64, 64)]
    assert Synth(stage().process(events)).pitches == [64]


def test_the_bend_of_a_note_that_was_cut_short_does_not_detune_a_later_one():
    output = stage()
    output.process([on(0, 60, 60)])
    output.configure(Settings(transpose=1), 0.2)
    assert Synth(output.process([bend(0.5, 60, 1), off(1, 60), on(2, 60, 60)])).pitches == [61]


def test_a_change_of_settings_moves_the_held_chord():
    output = stage()
    synth = Synth(output.process(C_MAJOR_BAND))
    assert synth.play(output.configure(Settings(transpose=2), 1)).pitches == [38, 62, 66, 69]
    assert synth.play(output.configure(Settings(mute=True), 2)).at_rest
    assert synth.play(output.configure(Settings(), 3)).pitches == [36, 60, 64, 67]


def test_the_settled_pitch_rounds_in_the_players_tuning():
    played = [on(0, 60, 59.5), off(1, 60, 59.35, tuning_semitones=-0.45)]
    assert round(stage().process(played)[-1].pitch) == 60


@pytest.mark.parametrize(("values", "keys"), [({}, [60, 63]), ({"mpe": True}, [60])])
def test_past_the_bend_range_a_new_note_takes_over(values, keys):
    output = stage(**values)
    sent = output.process([on(0, 60, 60), *(bend(n / 10, 60, n / 3) for n in range(1, 10))])
    assert Synth(sent).pitches == [63]
    assert struck(sent) == keys
    assert Synth(sent + output.process([off(2, 60, 61)])).keys == set()


def test_a_key_that_took_over_ends_after_its_start_although_the_end_is_dated_back():
    sent = stage().process([on(0, 60, 60), bend(0.5, 60, 3), off(0.48, 60, 60)])
    *_, start, end = (event for event in sent if event.message.type.startswith("note"))
    assert (start.message.note, end.message.note) == (63, 63)
    assert end.time > start.time


@pytest.mark.parametrize(("curve", "velocity"), [(0, 32), (0.5, 80), (1, 109)])
def test_the_velocity_curve_moves_the_melody_and_not_the_band(curve, velocity):
    sent = stage(velocity_curve=curve).process([on(0, 60), on(0, 36, part=BASS)])
    assert [e.message.velocity for e in sent if e.message.type == "note_on"] == [velocity, 80]


@pytest.mark.parametrize(("gap_s", "number", "overlap"), [(0, 62, 1), (0.1, 62, 0), (0, 60, 0)])
def test_legato_overlaps_only_a_slur_to_another_note(gap_s, number, overlap):
    output = stage(legato=True)
    output.process([on(0, 60)])
    sent = output.process([off(1, 60), on(1 + gap_s, number)])
    assert [e.message.type for e in sent].index("note_off") == overlap
    assert (sent[-1].time > 1 + gap_s) == overlap


def test_under_mpe_each_note_has_its_own_expression_which_is_put_back_at_the_end():
    output, first = stage(mpe=True), Expression(0.5, 0.25)
    low, high = on(0, 55, expression=first), on(0, 64, expression=first)
    swell = NoteEvent(1, Kind.EXPRESSION, low.note, expression=Expression(1, 0.25))
    starts = [event.message.hex() for event in output.process([low, high])]
    assert starts[-4:] == ["D2 40", "B2 0B 40", "B2 4A 20", "92 40 50"]
    assert [event.message.hex() for event in output.process([swell])] == ["D1 7F", "B1 0B 7F"]
    assert "B2 0B 7F" in [event.message.hex() for event in output.silence(2)]


def test_a_panic_clears_every_channel_in_use():
    output = stage(channels="4")
    sent = output.process([on(0, 60), *C_MAJOR_BAND]) + output.silence(1, panic=True)
    assert Synth(sent).at_rest
    assert [event.message.channel for event in sent if event.message.is_cc(123)] == [3, 4, 5, 9]
    assert stage(mpe=True).silence(0, panic=True)[0].message.channel == 0


_NOTES = st.integers(58, 64) | st.integers(0, 127)
_SETTINGS = st.builds(
    lambda values, layout: Settings().changed(values | layout),
    st.fixed_dictionaries(
        {},
        optional={
            "scale": st.sampled_from(["C major", "C F#"]),
            "transpose": st.integers(-48, 48),
            "mute": st.booleans(),
            "bend_range": st.integers(1, 96),
        },
    ),
    st.sampled_from([{}, {"mpe": True}, {"channels": "1,1,1"}, {"channels": "3,2,1"}]),
)
_STEPS = st.one_of(
    st.tuples(st.sampled_from(["on", "on", "off"]), _NOTES, st.sampled_from(PARTS)),
    st.tuples(st.just("bend"), _NOTES, st.floats(-2, 2)),
    st.tuples(st.just("configure"), _SETTINGS),
    st.tuples(st.sampled_from(["rest", "silence"]), st.booleans()),
)


@settings(max_examples=80)
@given(_SETTINGS, st.lists(_STEPS, min_size=10, max_size=60))
def test_whatever_happens_every_note_ends_once_and_the_wheels_return(first, steps):
    output, synth, player = Output(first), Synth(), Player()
    for index, step in enumerate(steps):
        time = index * 0.02
        match step:
            case ("on" | "off" as kind, note, part):
                if player.holds(note, part):
                    synth.play(output.process([player.off(time, note, note + 0.3, part=part)]))
                if kind == "on":
                    synth.play(output.process([player.on(time, note, note + 0.3, part=part)]))
            case ("bend", note, semitones) if player.holds(note):
                synth.play(output.process([player.bend(time, note, semitones)]))
            case ("configure", new):
                synth.play(output.configure(new, time))
            case ("rest", resting):
                synth.play(output.encoder.encode(output.stage.rest_band(resting, time)))
            case ("silence", panic):
                assert synth.play(output.silence(time, panic=panic)).at_rest
    assert synth.play(output.silence(10)).at_rest


def test_a_note_without_expression_does_not_inherit_the_last_ones_fade():
    output = stage()
    output.process([on(0, 60, expression=Expression(0.1, 0.9)), off(1, 60)])
    sent = [event.message for event in output.process([on(2, 62)])]
    assert [(m.control, m.value) for m in sent if m.is_cc()] == [(11, 127), (74, 64)]
    assert sent[-1].type == "note_on"


@pytest.mark.parametrize("mpe", [False, True])
def test_a_slide_onto_another_key_keeps_its_expression(mpe):
    output = stage(mpe=mpe, bend_range=2)
    sent = output.process([on(0, 60, expression=Expression(0.2, 0.9)), bend(1, 60, 3)])
    messages = [event.message for event in sent]
    assert struck(sent) == [60, 63]
    assert [m.value for m in messages if m.is_cc(11) and m.channel == messages[-1].channel] == [25]
