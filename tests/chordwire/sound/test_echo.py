import numpy as np
import pytest
import scipy.signal

from chordwire import Session, Transcriber
from chordwire.music import parts
from chordwire.sound.echo import EchoCanceller
from support.listening import played_notes
from support.playback import held, played
from support.rooms import BAND_RMS, perform_in_room, room, speakers
from support.sounds import line, mix, pink_noise, pluck, sing

RATE = 16_000
MELODY = np.array([60, 64, 67, 64, 65, 69, 65, 62, 67, 71, 62, 67, 64, 60])


def decibels(sound, reference):
    return 10 * np.log10(np.mean(sound**2) / np.mean(reference**2) + 1e-12)


def cleaned(microphone, playback):
    canceller = EchoCanceller()
    signals = np.array([microphone, playback], np.float32)[:, : len(playback) // 160 * 160]
    return np.concatenate(
        [canceller.step(*hops).copy() for hops in zip(*signals.reshape(2, -1, 160), strict=True)]
    )


@pytest.fixture(scope="module")
def chords():
    shapes = 2 * [(36, 55, 60, 64), (41, 53, 57, 60), (43, 55, 59, 62), (45, 52, 57, 60)]
    events = [e for at, keys in enumerate(shapes) for e in held(*keys, at=at, until=at + 1)]
    return played(events, len(shapes), RATE).mean(axis=1)


@pytest.mark.parametrize(
    ("transpose", "level", "pattern", "path"),
    [
        (0, 0.3, "held", {"reverb_s": 0}),
        (-9, 0.04, "pulse", {"reverb_s": 0}),
        (5, 0.1, "held", {"reverb_s": 0.3, "delay_s": 0.094}),
        (0, 0.1, "rock", {}),
        (-5, 0.2, "pop", {"delay_s": 0.06}),
    ],
)
def test_our_own_chords_are_not_heard_as_melody(transpose, level, pattern, path):
    sung = line(sing, MELODY + transpose, 0.5, RATE, start_s=0.5, gap_s=0.12, level=level)
    voice = mix([(0, sung)], RATE, seconds=19) + pink_noise(19, RATE, level=level / 1000)
    gain = 10 ** (-9 / 20) * sung.std() / BAND_RMS
    session = Session(RATE, sound=True, bpm=120, pattern=pattern)
    events, echo = perform_in_room(session, voice, gain * speakers(RATE, **path))
    assert decibels(echo[RATE : 7 * RATE], voice[RATE : 7 * RATE]) > -14
    notes = [note for note in played_notes(events) if note.part.channel == 0]
    assert [note.note for note in notes] == (MELODY + transpose).tolist()
    assert notes[-1].offset_s < 7.7
    assert session.status().chord == "N"
    assert not session.render(RATE // 4).any()


@pytest.mark.parametrize("delay_s", [0.005, 0.0345, 0.2053])
def test_chords_alone_are_removed_once_a_few_have_sounded(chords, delay_s):
    response = 0.5 * room(RATE, delay_s=delay_s, reverb_s=0.3)
    echo = scipy.signal.fftconvolve(chords, response)[: len(chords)]
    assert decibels(cleaned(echo, chords)[4 * RATE :], echo) < -30


def test_a_singer_in_headphones_is_left_alone(chords):
    voice = mix([(0, line(sing, MELODY, 0.5, RATE))], RATE, seconds=8)
    assert decibels(cleaned(voice, chords) - voice, voice) < -20


def test_with_nothing_played_the_microphone_passes_exactly():
    voice = sing(57, 1, RATE)
    assert np.array_equal(cleaned(voice, np.zeros(RATE)), voice)


def test_a_singer_is_heard_again_after_the_speakers_are_turned_down(chords):
    playback = np.tile(chords, 2)
    echo = scipy.signal.fftconvolve(playback, room(RATE))[: len(playback)]
    echo[8 * RATE :] = 0
    voice = mix([(8, line(sing, MELODY, 0.5, RATE))], RATE, seconds=16)
    late = slice(11 * RATE, 15 * RATE)
    assert decibels((cleaned(voice + echo, playback) - voice)[late], voice[late]) < -12


def test_a_burst_of_nonsense_does_not_deafen_the_transcriber(chords):
    microphone = mix([(3, line(sing, MELODY[:8], 0.5, RATE, gap_s=0.12))], RATE, seconds=8)
    microphone[480:] += 0.3 * chords[:-480]
    playback = chords.copy()
    microphone[20_000:20_300] = playback[24_000:24_300] = np.tile([np.nan, np.inf, -1e30], 100)
    transcriber = Transcriber("voice", RATE)
    notes = played_notes(transcriber.process(microphone, playback))
    assert [note.note for note in notes if note.onset_s > 3.1] == MELODY[:8].tolist()


def test_a_band_that_plays_on_alone_starts_no_note():
    voice = mix([(0, line(sing, MELODY[:8], 0.5, RATE, gap_s=0.12))], RATE, seconds=4.2)
    session = Session(RATE, sound=True, bpm=120, key="C", pattern="funk")
    responses = voice.std() / BAND_RMS * speakers(RATE)
    process = session.process

    def hold_once_sung(block, playback):
        if session.time > 4 and not session.settings.hold:
            session.update(hold=True)
        return process(block, playback)

    session.process = hold_once_sung
    microphone = np.pad(voice, (0, 6 * RATE))
    events, echo = perform_in_room(session, microphone, responses)
    assert decibels(echo[-RATE:], voice) > -8
    assert max(note.onset_s for note in played_notes(events) if note.part == parts.MELODY) < 4


@pytest.mark.parametrize("echo_gain", [0, 1])
def test_a_players_own_notes_from_the_speakers_do_not_sustain_themselves(echo_gain):
    riff = [52, 57, 60, 64, 59, 55]
    guitar = mix([(0, line(pluck, riff, 0.5, RATE, gap_s=0.15))], RATE, seconds=5.5)
    session = Session(RATE, preset="guitar", sound=True, play_as="electric-piano")
    notes = played_notes(perform_in_room(session, guitar, echo_gain * speakers(RATE))[0])
    assert {note.note for note in notes} >= set(riff)
    assert len(notes) <= len(riff) + 2
    assert max(note.offset_s for note in notes) < 3.4
    assert not session.render(RATE // 4).any()
