import mido
import mir_eval
import numpy as np
import pytest

from chordwire import Event
from chordwire_training.evaluation.hearing import CARD_RATE_HZ, HeardNote, hear
from chordwire_training.evaluation.notes import compare, frame_match, match_notes, summarize

LABELS = np.array([[0.5, 1.0, 60, 40], [1.0, 1.5, 64, 80], [2.0, 3.0, 67, 120], [3.0, 3.5, 72, 60]])


def heard(onset_s, offset_s, pitch, velocity=64, *, delay_s=0.04, bent=None, settled=None):
    return HeardNote(
        onset_s, offset_s, pitch, velocity, onset_s + delay_s, bent or pitch, settled or pitch
    )


class Script:
    """Returns each event from the first block that reaches its time of sending."""

    def __init__(self, script):
        self.script, self.now_s = script, 0.0

    def process(self, block):
        self.now_s += len(block) / CARD_RATE_HZ
        due = [event for sent_s, event in self.script if sent_s <= self.now_s]
        self.script = self.script[len(due) :]
        return due

    def flush(self):
        return [event for _, event in self.script]


def test_a_perfect_hearing_scores_one_everywhere():
    summary = summarize([compare(LABELS, [heard(*row) for row in LABELS])])
    assert summary.pop("delay_ms") == summary.pop("delay_p95_ms") == pytest.approx(40)
    assert summary == pytest.approx(dict.fromkeys(summary, 1.0))


def test_each_kind_of_mistake_costs_its_own_score():
    notes = [
        heard(0.52, 0.7, 60),  # ends early
        heard(1.0, 1.5, 63, bent=64.2),  # bent up to the right pitch
        heard(2.0, 3.0, 66, settled=67),  # settles on the right pitch
        heard(3.06, 3.5, 72),  # late
        heard(3.0, 3.5, 84),  # not played
    ]
    scores = compare(LABELS, notes).scores
    assert (scores["precision"], scores["recall"]) == (1 / 5, 1 / 4)
    assert scores["f1_off"] == 0
    assert scores["f1_bent"] == scores["f1_settled"] == 4 / 9


def test_frames_count_time_rather_than_notes():
    found = np.array([[0.5, 0.75, 60], [2.0, 3.0, 67], [2.0, 2.25, 79]])
    assert frame_match(LABELS, found) == pytest.approx((125 / 150, 0.5, 250 / 400, 125 / 275))


def test_silence_scores_zero_and_has_no_delay():
    summary = summarize([compare(LABELS, [])])
    assert set(summary.values()) == {0}
    assert not {"delay_ms", "velocity_r"} & set(summary)


def test_matching_in_groups_finds_as_many_pairs_as_matching_all_at_once():
    rng = np.random.default_rng(0)
    onsets_s = rng.uniform(0.2, 12, 300)
    labels = np.column_stack([onsets_s, onsets_s + 0.3, rng.integers(60, 63, 300)])
    found = labels + rng.normal(0, 0.04, (300, 3)) * [1, 1, 0]
    hz = mir_eval.util.midi_to_hz(labels[:, 2])
    at_once = mir_eval.transcription.match_notes(labels[:, :2], hz, found[:, :2], hz)
    assert 100 < len(match_notes(labels, found, ends=True)) == len(at_once) < 300


def test_hearing_reads_sending_time_bend_and_settled_pitch():
    script = Script(
        [
            (0.14, Event(0.1, mido.Message("note_on", note=60, velocity=90))),
            (0.20, Event(0.2, mido.Message("pitchwheel", pitch=4096))),
            (9.00, Event(0.9, mido.Message("note_off", note=60), pitch=60.8)),
        ]
    )
    (note,) = hear(script, np.zeros(22_050, np.float32), 22_050).notes
    assert note == pytest.approx((0.1, 0.9, 60, 90, 0.14, 61, 61), abs=0.003)
