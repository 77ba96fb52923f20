"""Read public test files of the audio and MIDI formats, and check them against their own answers.

    python tests/benchmarks/file_formats.py FOLDER

FOLDER holds any of these, at any depth: Toisto's AIFF suite with its JSON files of expected values,
the IETF CELLAR FLAC files, hound's WAV samples and jazz-soft's MIDI files.
"""

import argparse
import hashlib
import json
import sys
from collections import Counter
from pathlib import Path

import mido
import numpy as np
from scipy.io import wavfile

from chordwire import ChordwireError
from chordwire.files.audio import Recording, find_recordings
from chordwire.files.decoders import Decoder
from chordwire.files.midi import read_midi

C_MAJOR = [60, 62, 64, 65, 67, 69, 71, 72]


def check_aiff(path, samples):
    expected = json.loads(path.with_suffix(".json").read_text())
    is_float = expected["codec"].endswith("f")
    bits = 8 * -(-expected["sampleSize"] // 8) if expected["codec"].startswith("pcm") else 16
    scale = 1 if is_float else 2 ** (bits - 1)
    centre = scale if expected["codec"].endswith("u") else 0
    assert samples.shape == (expected["samplesPerChannel"], expected["channels"]), samples.shape
    assert abs(Recording(path).sample_rate - expected["sampleRate"]) < 1
    start, end = (np.array(expected[key], float).T for key in ("startSamples", "endSamples"))
    slack = expected.get("tolerance", 0) / scale + 1e-6
    for found, wanted in ((samples[: len(start)], start), (samples[-len(end) :], end)):
        assert np.allclose(found, (wanted - centre) / scale, atol=slack, equal_nan=True)


def check_flac(path, samples):
    """STREAMINFO holds the MD5 of the samples (RFC 9639, section 8.2)."""
    info = path.read_bytes()[8:42]
    bits = (int.from_bytes(info[12:14]) >> 4 & 31) + 1
    whole = np.rint(samples.astype(float) * 2 ** (bits - 1)).astype("<i4")
    packed = whole.reshape(-1, 1).view(np.uint8)[:, : -(-bits // 8)]
    assert hashlib.md5(packed.tobytes()).digest() == info[18:]


def check_wav(path, samples):
    _, wanted = wavfile.read(path)
    if "24bit-4byte" in path.name:
        wanted = wanted << 8  # padded at the top, as hound's own tests state
    if wanted.dtype.kind != "f":
        scale = 2.0 ** (8 * wanted.itemsize - 1)
        wanted = wanted / scale - (wanted.dtype.kind == "u")
    assert np.allclose(samples, wanted.reshape(len(wanted), -1), atol=1e-6)


def check_audio(path):
    list(Recording(path).blocks())
    check = {".flac": check_flac, ".wav": check_wav}.get(path.suffix, check_aiff)
    check(path, np.concatenate(list(Decoder(path).frames())))


def check_midi(path):
    """Many of these files say in a text event that they play a scale. mido counts the rest."""
    pitches = [note.pitch for note in read_midi(path).notes]
    # The file about velocity has this text too, but plays one key.
    if b"must hear a C-Major scale" in path.read_bytes() and "velocity" not in path.name:
        assert pitches == C_MAJOR, pitches
    elif b"drum" not in path.read_bytes().lower():
        messages = (message for track in mido.MidiFile(path).tracks for message in track)
        struck = [m.note for m in messages if m.type == "note_on" and m.velocity and m.channel != 9]
        assert sorted(pitches) == sorted(struck), f"{len(pitches)} notes, not {len(struck)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    counts = Counter()
    for path in [*find_recordings(folder), *sorted(folder.rglob("*.mid"))]:
        try:
            (check_midi if path.suffix == ".mid" else check_audio)(path)
            verdict = "right"
        except ChordwireError as error:
            verdict = "refused"
            print("refused", str(error).removeprefix(str(folder)))
        except AssertionError as error:
            verdict = "WRONG"
            print("WRONG", path.name, error)
        counts[path.suffix, verdict] += 1
    for (suffix, verdict), count in sorted(counts.items()):
        print(f"{suffix:6} {verdict:8} {count}")
    sys.exit(any(verdict == "WRONG" for _, verdict in counts))


if __name__ == "__main__":
    main()
