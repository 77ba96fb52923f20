from itertools import pairwise

import pytest

from chordwire.music.chords import LABELS, NO_CHORD, parse_harte
from chordwire.voicing.leading import voice


@pytest.mark.parametrize("melody_pitch", [60, 67, 84])
def test_every_chord_is_voiced_under_the_melody_over_its_root(melody_pitch):
    voicing = None
    for chord in (chord for chord in LABELS if chord.intervals):
        voicing = voice(chord, voicing, melody_pitch)
        assert voicing.root % 12 == chord.root
        assert {note % 12 for note in (*voicing.voices, voicing.fifth)} <= {*chord.pitch_classes}
        if chord.kind != "dominant-eleventh":
            assert chord.pitch_classes[1] in {note % 12 for note in voicing.voices}
        assert max(voicing.root, voicing.fifth) < voicing.voices[0]
        assert voicing.voices[-1] < melody_pitch


def test_voices_move_by_step_or_third_and_keep_common_tones():
    voicing, line = None, []
    for name in ("C:maj", "A:min", "F:maj", "D:min", "G:maj", "E:min", "C:maj", "F:maj", "C:maj"):
        voicing = voice(parse_harte(name), voicing, 72)
        line.append(voicing.voices)
    for before, after in pairwise(line):
        assert max(abs(new - old) for old, new in zip(before, after, strict=True)) <= 4
        assert {*before} & {*after}


def test_a_thirteenth_keeps_the_tones_that_name_it():
    voices = voice(parse_harte("G:13"), None, 76).voices
    assert {note % 12 for note in voices} == {11, 5, 9, 4}


def test_a_dominant_eleventh_leaves_out_the_third_that_it_clashes_with():
    assert {note % 12 for note in voice(parse_harte("C:11"), None, 76).voices} == {7, 10, 2, 5}


def test_chords_do_not_follow_a_bass_singer_into_the_mud():
    assert min(voice(parse_harte("A:min"), None, 45).voices) >= 48


def test_no_chord_has_no_notes():
    assert voice(NO_CHORD, None, 60) is None
