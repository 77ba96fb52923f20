"""Audio files in the formats that people bring, and damaged copies of any file."""

import random

import av
import numpy as np
import soundfile


def write_audio(path, sound, rate, subtype=None):
    """Choose the format by the suffix, as an export dialog does."""
    if path.suffix.lower() != ".m4a":
        with path.open("wb") as file:
            kind = path.suffix[1:].upper().replace("AIFC", "AIFF").replace("OPUS", "OGG")
            soundfile.write(file, sound, rate, subtype, format=kind)
        return path
    with av.open(str(path), "w") as container:
        stream = container.add_stream(subtype or "aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def write_video(path, tracks, rate, *, late_s=0.0, missing_s=(0, 0), codec="aac"):
    """Write mono `tracks` by title, `late_s` behind a picture with a gap over `missing_s`."""
    with av.open(str(path), "w", format={".mts": "mpegts", ".m4v": "mp4"}.get(path.suffix)) as file:
        picture = file.add_stream("mpeg2video" if path.suffix == ".mts" else "mpeg4", rate=25)
        picture.width = picture.height = 16
        streams = [file.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        packets = []
        for stream, (title, sound) in zip(streams, tracks.items(), strict=True):
            stream.metadata["title"] = title
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = rate, round(late_s * rate)
            encoded = stream.encode(frame) + stream.encode(None)
            packets += [p for p in encoded if not missing_s[0] < p.pts / rate < missing_s[1]]
        for index in range(round(25 * (late_s + len(sound) / rate + 1))):
            still = av.VideoFrame.from_ndarray(np.zeros((24, 16), np.uint8), format="yuv420p")
            still.pts = index
            packets += picture.encode(still)
        packets += picture.encode(None)
        file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def mutants(content, count, *, within=None, words=()):
    """Yield seeded copies with a few bytes changed, added or lost in the first `within`."""
    chance = random.Random(len(content))
    pieces = [b"", b"\0", b"\x7f", b"\x80", b"\xff", b"\xff" * 4, b"\0" * 4, *words]
    for _ in range(count):
        mutant = bytearray(content)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(min(len(mutant), within or len(mutant)) + 1)
            piece = chance.choice([chance.randbytes(1), chance.choice(pieces)])
            mutant[at : at + chance.choice([len(piece), len(piece), 0, 3])] = piece
        yield bytes(
            mutant[: chance.randrange(len(mutant) + 1)] if chance.random() < 0.1 else mutant
        )
