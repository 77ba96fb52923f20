"""Note F1 in the rooms and signal chains that people have, and notes where nobody plays.

    python tests/benchmarks/rooms.py SPEECH FOLDER:PRESET... [--backing FOLDER]

SPEECH is the trainer's folder of speech, of which only the speakers that no preset has heard are
used. `--backing` holds recordings of another instrument, for `voice` to sing over.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import signal
from transcription import read_at_card_rate, transcriber_for

from chordwire_training.evaluation.hearing import CARD_RATE_HZ, LONG_BLOCK_SAMPLES, hear
from chordwire_training.evaluation.notes import note_match
from chordwire_training.recipes.instrument_data import speech_files

RATE = CARD_RATE_HZ
CLIPS, CLIP_S, SONG_S, BREAK_S = 4, 20, 6, 60
PLAYING_DBFS = -26


def scaled(sound, db=0.0):
    """Return `sound` with an RMS of `db` against the playing."""
    return sound / sound.std() * 10 ** ((PLAYING_DBFS + db) / 20)


def peaking(sound, dbfs):
    return sound / np.abs(sound).max() * 10 ** (dbfs / 20)


def hiss(samples):
    return np.random.default_rng(0).normal(size=samples)


def between(sound, low_hz, high_hz, order=2):
    sections = signal.butter(order, (low_hz, high_hz), "bandpass", fs=RATE, output="sos")
    return signal.sosfilt(sections, sound)


def buzz(samples, hz):
    return sum(np.sin(2 * np.pi * hz * k / RATE * np.arange(samples)) / k for k in range(1, 5))


def in_a_hall(sound, decay_s):
    """As much reverberation as direct sound."""
    tail = between(hiss(round(decay_s * RATE)), 80, 6000, 1)
    tail *= np.logspace(0, -3, len(tail))
    tail[: RATE // 80] = 0
    return scaled(scaled(sound) + scaled(signal.oaconvolve(sound, tail)[: len(sound)]))


def gain_riding(sound):
    power = signal.lfilter([1 / 7200], [1, 1 / 7200 - 1], sound**2)
    return (sound / np.maximum(10 * np.sqrt(power), 1 / 32)).clip(-1, 1)


def clipped(sound, db):
    return scaled(between(np.tanh(peaking(sound, db) + 0.1), 70, 5000))


def disturbances(preset, talk, backing):
    def with_added(other, db):
        return lambda sound: sound + scaled(np.resize(other, len(sound)), db)

    fan = scaled(between(np.cumsum(hiss(CLIP_S * RATE)), 200, 9000, 1))
    rows = {
        "clean": lambda sound: sound,
        "talk": with_added(talk, -10),
        "fan": with_added(fan + scaled(buzz(len(fan), 93), -12), -10),
        "hall": lambda sound: in_a_hall(sound, 2.0),
        "telephone": lambda sound: between(sound, 300, 3400, 4),
        "gain riding": gain_riding,
        "-60 dBFS": lambda sound: peaking(sound, -60) + 1e-5 * hiss(len(sound)),
    }
    if preset == "guitar":
        rows |= {"overdrive": lambda s: clipped(s, 15), "distortion": lambda s: clipped(s, 35)}
    if preset == "voice" and backing is not None:
        rows["backing"] = with_added(backing, -6)
    return rows


def notes_in(preset, sound):
    sound = sound.astype(np.float32)
    notes = hear(transcriber_for(preset), sound, RATE, block_samples=LONG_BLOCK_SAMPLES).notes
    return np.array([note[:3] for note in notes]).reshape(-1, 3)


def excerpts(folder):
    clips = sorted(Path(folder).glob("*.flac"))
    for index in np.linspace(0, len(clips) - 1, CLIPS).astype(int):
        labels = np.loadtxt(clips[index].with_suffix(".notes.csv"), delimiter=",", skiprows=1)
        sound = read_at_card_rate(clips[index])[: CLIP_S * RATE]
        yield scaled(sound), labels[labels[:, 0] < CLIP_S - 0.05]


def after_the_song(preset, song, talk):
    """Yield each sound's name, the notes in a minute of it, and the longest of them."""
    samples, start = (SONG_S + BREAK_S) * RATE, (SONG_S + 1) * RATE
    talk = np.pad(np.resize(talk, samples - start), (start, 0))
    sounds = {"talk": talk, "talk next door": scaled(in_a_hall(talk, 0.5), -25)}
    sounds |= {f"buzz at {hz} Hz": scaled(buzz(samples, hz), -30) for hz in (100, 147, 233)}
    for name, sound in sounds.items():
        sound = sound + 3e-4 * hiss(samples) + np.pad(song[: SONG_S * RATE], (0, BREAK_S * RATE))
        notes = notes_in(preset, sound)
        late = notes[notes[:, 1] > SONG_S + 1]
        yield name, len(late), (late[:, 1] - np.maximum(late[:, 0], SONG_S)).max(initial=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("sets", nargs="+", metavar="FOLDER:PRESET")
    parser.add_argument("--backing", type=Path)
    options = parser.parse_args()
    speakers = speech_files(options.speech, trained_on=False)
    talk = np.concatenate([scaled(read_at_card_rate(path)[: 5 * RATE]) for path in speakers])
    backing = options.backing and np.concatenate([sound for sound, _ in excerpts(options.backing)])
    for entry in options.sets:
        folder, preset = entry.rsplit(":", 1)
        clips = list(excerpts(folder))
        scores = {
            name: np.mean([note_match(rows, notes_in(preset, disturb(s))).f1 for s, rows in clips])
            for name, disturb in disturbances(Path(preset).stem, talk, backing).items()
        }
        scores["kept"] = np.mean(list(scores.values())[1:]) / scores["clean"]
        print(preset, *(f"{name} {f1:.3f}" for name, f1 in scores.items()), sep="; ")
        rows = after_the_song(preset, clips[0][0], talk)
        print(preset, *(f"{name} {count}, {s:.1f} s" for name, count, s in rows), sep="; ")


if __name__ == "__main__":
    main()
