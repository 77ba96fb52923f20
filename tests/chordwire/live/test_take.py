import io

import mido
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import settings as limits
from hypothesis import strategies as st

from chordwire import ChordwireError, Event
from chordwire.files.midi import read_midi, write_midi
from chordwire.files.midi_writer import Tempo
from chordwire.live.take import Take
from chordwire.live.take_file import TakeFile
from chordwire.music.chart import chart_of
from chordwire.music.chords import parse_harte
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.music.note import Kind, Note
from chordwire.music.parts import CHORDS, MELODY
from chordwire.music.position import BeatPosition
from chordwire.output.channels import Channels
from chordwire.output.encoder import MidiEncoder
from chordwire.output.settle import Settler, settle
from chordwire.output.stage import OutputStage
from chordwire.settings import Settings
from chordwire.song.sheets.reading import read_song
from support.host_clock import HostSong
from support.jack_server import wait_until
from support.synth import records


def performance(seed, seconds, settings):
    """Return (when sent, event): back-dated notes that bend and settle elsewhere, over chords."""
    random, planned, onset_s = np.random.default_rng(seed), [], 1.5
    while onset_s < seconds:
        note, length_s = int(random.integers(55, 70)), random.choice([0.1, 0.4, 3.0])
        for step, at_s in enumerate(np.arange(onset_s, onset_s + length_s - 0.01, 0.09)):
            bend = random.uniform(-0.9, 0.9)
            wheel = mido.Message("pitchwheel", pitch=round(bend * 4096))
            planned.append(Event(at_s, wheel, note + bend))
            if not step:
                planned.append(Event(at_s, mido.Message("note_on", note=note), note + bend))
        planned.append(Event(onset_s + length_s, mido.Message("note_off", note=note), note + bend))
        onset_s += length_s + random.choice([0, 0.2, 2.5])
    for channel, length_s in ((1, 1.3), (2, 7.0)):
        for at_s in np.arange(0.5, seconds, length_s):
            for kind, time_s in (("note_on", at_s), ("note_off", at_s + length_s - 0.001)):
                planned.append(Event(time_s, mido.Message(kind, channel=channel, note=48)))
    stage = OutputStage(settings)
    planned.sort(key=lambda event: event.time)
    return [(sent.time_s + 0.06, sent) for sent in stage.process(records(planned))]


def grow(take, played, every_s):
    """Yield the time and the file at each save."""
    for now_s in np.arange(every_s, played[-1][0] + 2 * every_s, every_s):
        take.add(event for sent_s, event in played if now_s - every_s <= sent_s < now_s)
        yield now_s, take.to_bytes(now_s)


def music(file):
    """Return each channel's notes and bends with their times, to the millisecond."""
    times_s = np.cumsum([message.time for message in file])
    return sorted(
        (message.channel, round(time_s, 3), *message.bytes())
        for time_s, message in zip(times_s, file, strict=True)
        if message.type in ("note_on", "note_off", "pitchwheel")
    )


@pytest.mark.parametrize(
    "values", [{}, {"mpe": True}, {"bpm": 93, "meter": "6/8", "bend_range": 12}]
)
@pytest.mark.parametrize("seed", range(2))
def test_a_take_saved_piecemeal_is_the_take_written_whole(tmp_path, seed, values):
    settings = Settings().changed(values)
    played = performance(seed, 40, settings)
    *_, (_, data) = grow(TakeFile(settings), played, 2.0)

    whole = tmp_path / "whole.mid"
    sent = MidiEncoder(Channels.of(settings), live=True).encode(e for _, e in played)
    write_midi(whole, settle(sent), bpm=settings.bpm, meter=settings.meter)
    grown, expected = mido.MidiFile(file=io.BytesIO(data)), mido.MidiFile(whole)
    assert np.allclose(music(grown), music(expected), atol=0.0011, rtol=0)
    assert grown.tracks[0] == expected.tracks[0]
    assert [track.name for track in grown.tracks[1:]] == ["Notes", "Chords", "Bass"]
    controls = [sorted(m.bytes() for m in file if m.is_cc()) for file in (grown, expected)]
    assert controls[0] == controls[1] != []


def test_every_save_holds_each_note_begun_and_leaves_none_hanging():
    played = performance(0, 20, Settings())
    for now_s, data in grow(TakeFile(Settings()), played, 2.0):
        kinds = [message.type for message in mido.MidiFile(file=io.BytesIO(data))]
        begun = sum(e.kind is Kind.ON for sent_s, e in played if sent_s < now_s)
        assert kinds.count("note_on") == kinds.count("note_off") == begun


def test_a_save_does_not_go_over_the_whole_evening_again(monkeypatch):
    sizes, preview = [], Settler.preview
    monkeypatch.setattr(
        Settler, "preview", lambda *call: sizes.append(len(ending := preview(*call))) or ending
    )
    held_chord = (0.0, Note(CHORDS, 30, 64).on(0.0))
    played = [held_chord, *(p for p in performance(0, 100, Settings()) if p[1].note.part == MELODY)]
    list(grow(TakeFile(Settings()), played, 2.0))
    assert max(sizes) < 100 < len(played) / 5


def note(onset_s, pitch):
    on, off = mido.Message("note_on", note=pitch), mido.Message("note_off", note=pitch)
    return records([Event(onset_s, on), Event(onset_s + 0.5, off)])


def bar_lines_s(file):
    """Return when each bar starts, as a DAW would lay the file out."""
    lines_s, time_s, left, tempo, bar = [], 0.0, 0, 500_000, None
    for message in mido.merge_tracks(file.tracks):
        for _ in range(message.time):
            if not left:
                lines_s.append(time_s)
                left = bar
            time_s, left = time_s + tempo / 1e6 / file.ticks_per_beat, left - 1
        if message.type == "set_tempo":
            tempo = message.tempo
        elif message.type == "time_signature":
            bar, left = 4 * file.ticks_per_beat * message.numerator // message.denominator, 0
    return np.array(lines_s)


def test_the_takes_bar_lines_are_the_hosts(tmp_path):
    song = HostSong(start_s=7.3).play(6, bpm=93).play(4, bpm=93, to_bpm=120).stop(3.1)
    song.play(2.5, bpm=120).jump(bar=1).play(3, bpm=120)
    onsets_s = np.arange(0.3, song.time_s, 0.7)
    notes = [event for onset_s in onsets_s for event in note(onset_s, 60)]
    with Take(tmp_path, Settings(), 8000, record=False) as take:
        for time_s, beat, bpm in song.ticks[1::3]:
            while notes and notes[0].time_s < time_s:
                take.add([notes.pop(0)])
            take.follow(time_s, BeatPosition(beat, 4, bpm, 1.0, True), Meter())
            take.advance(np.zeros(1), time_s)

    file = mido.MidiFile(take.path)
    lines_s = bar_lines_s(file)
    downbeats_s = [time_s for time_s, beat, _ in song.ticks if beat % 4 == 0]
    assert max(np.abs(lines_s - time_s).min() for time_s in downbeats_s) < 0.007
    assert np.count_nonzero((lines_s > 7.29) & (lines_s < downbeats_s[9] + 0.01)) == 10
    assert [n.onset_s for n in read_midi(take.path).notes] == pytest.approx(onsets_s, abs=0.001)
    tempos = [round(mido.tempo2bpm(m.tempo), 2) for m in file if m.type == "set_tempo"]
    assert 93 in tempos
    assert len(tempos) < 12


meters = st.sampled_from([Meter(4, 4), Meter(6, 8), Meter(12, 2), Meter(1, 16)])


@limits(max_examples=30)
@given(st.lists(st.tuples(st.floats(0.01, 30), st.floats(20, 400), meters), max_size=8))
def test_notes_keep_their_times_whatever_a_host_does(bars):
    take, now_s, onsets_s = TakeFile(Settings()), 0.0, []
    for place, (gap_s, bpm, meter) in enumerate(bars):
        now_s += gap_s
        onsets_s.append(now_s)
        take.add(note(now_s, 60 + place))
        take.add_downbeat(Tempo(now_s, bpm, meter))
        take.to_bytes(now_s)
    file = mido.MidiFile(file=io.BytesIO(take.to_bytes(now_s + 1)))
    kept_s = [time_s for _, time_s, status, *_ in music(file) if status == 0x90]
    assert kept_s == pytest.approx(onsets_s, abs=0.005)


def test_the_recording_is_whole_before_the_run_ends(tmp_path):
    sound = np.random.default_rng(0).uniform(-1, 1, 16_001).astype(np.float32)
    with Take(tmp_path, Settings(), 8000, record=True) as take:
        take.advance(sound, 2.0)
        wait_until(
            lambda: take.audio_path.exists() and take.audio_path.stat().st_size > 48_000, "a save"
        )
        take.advance(sound, 4.0)
        wait_until(lambda: soundfile.info(take.audio_path).frames == 2 * len(sound), "a save")
        assert np.allclose(soundfile.read(take.audio_path)[0], np.tile(sound, 2), atol=2**-23)


def test_a_disk_that_fails_for_a_while_loses_nothing(tmp_path):
    folder = tmp_path / "takes"
    with Take(folder, Settings(), 8000, record=False) as take:
        wait_until(lambda: take.path.stat().st_size, "a save")
        folder.rename(tmp_path / "unplugged")
        folder.touch()
        take.add(note(1.0, 60))
        take.advance(np.zeros(1), 3.0)
        wait_until(lambda: "not being saved" in take.fault, "a save")
        folder.unlink()
        take.add(note(3.0, 62))
    assert [note.pitch for note in read_midi(take.path).notes] == [60, 62]
    assert not take.fault


def test_takes_of_one_second_get_names_of_their_own(tmp_path):
    assert len({Take(tmp_path, Settings(), 8000, record=False).path for _ in range(3)}) == 3


def test_a_folder_that_cannot_be_made_names_the_option(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ChordwireError, match="--takes"):
        Take(tmp_path / "file" / "takes", Settings(), 8000, record=False)


def sung_take(take, *, bpm=124.0, found_s=9.0, start_s=0.0):
    """Play eight bars of 3/4, whose beat is guessed only from `found_s` on, after a wrong guess."""
    beat_s = 60 / bpm
    for step in range(round((2 + 24 * beat_s) / 0.05)):
        time_s = 0.05 * (step + 1)
        beat = (time_s - 2) / beat_s
        if beat >= 0 and beat % 3 < 0.05 / beat_s:
            take.add(note(start_s + time_s, 60))
            take.chord(start_s + time_s, parse_harte(("G:maj", "D:7")[int(beat) // 6 % 2]), Key(7))
        guess = beat if time_s > found_s else 1.5
        take.follow(start_s + time_s, BeatPosition(guess, 3, bpm, 0.6, time_s > 3), None)
        take.advance(np.zeros(1), start_s + time_s)


def test_a_take_with_no_tempo_given_has_the_bars_that_were_heard_and_its_chart(tmp_path):
    with Take(tmp_path, Settings(), 8000, record=False) as take:
        sung_take(take)
    score = read_midi(take.path)
    assert (round(score.tempos[-1][1]), score.meters[-1][1]) == (124, Meter(3, 4))
    assert score.keys == [(0, "G")]
    lines_s = bar_lines_s(mido.MidiFile(take.path))
    assert max(np.abs(lines_s - 2 - bar * 180 / 124).min() for bar in range(8)) < 0.01
    assert take.saved == [take.path, take.path.with_suffix(".txt")]
    assert "G major, 3/4, 124 BPM" in take.chart
    chart = chart_of(read_song(take.saved[1]))
    assert [" ".join(bar) for bar in chart.bars] == 2 * ["G . .", "G . .", "D7 . .", "D7 . ."]


def test_a_new_take_starts_at_its_own_time_0_and_an_empty_one_leaves_only_its_sound(tmp_path):
    with Take(tmp_path, Settings(), 8000, record=True) as take:
        take.advance(np.zeros(80), 5.0)
        take.renew(Settings())
        sung_take(take, start_s=5.0)
    assert [path.suffix for path in take.saved] == [".wav", ".mid", ".txt", ".wav"]
    assert sorted(tmp_path.iterdir()) == sorted(take.saved)
    assert read_midi(take.path).notes[0].onset_s == pytest.approx(2, abs=0.06)


def test_a_take_with_no_notes_leaves_no_file(tmp_path):
    with Take(tmp_path, Settings(), 8000, record=False) as take:
        take.advance(np.zeros(1), 5.0)
    assert (list(tmp_path.iterdir()), take.saved) == ([], [])
