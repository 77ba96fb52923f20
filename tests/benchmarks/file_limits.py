"""Give each reader oversized files under a 1 GB cap on memory, and time the answers.

python tests/benchmarks/file_limits.py
"""

import resource
import struct
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from chordwire import ChordwireError
from chordwire.files.labels import read_labels
from chordwire.files.midi import read_midi
from chordwire.presets.parsing import read_fields, read_tables

MOST_BYTES = 10**9
MOST_CPU_S = 2


def midi(track):
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 96, b"MTrk", len(track)) + track


def write_huge(path):
    with path.open("wb") as file:
        file.truncate(4 * MOST_BYTES)


def write_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("atoms.npy", "w") as member,
    ):
        for _ in range(1100):
            member.write(bytes(10**6))


def write_many(path):
    with zipfile.ZipFile(path, "w") as archive:
        for index in range(150_000):
            archive.writestr(str(index), b"")


ALIASES = b"a0: &a0 [x, x]\n" + b"".join(
    b"a%d: &a%d [*a%d, *a%d]\n" % (n, n, n - 1, n - 1) for n in range(1, 60)
)
CASES = [
    ("4 GB .npz", read_tables, write_huge),
    (".npz that unpacks to 1.1 GB", read_tables, write_bomb),
    (".npz of 150,000 tables", read_tables, write_many),
    ("4 GB YAML", read_fields, write_huge),
    ("YAML nested 90,000 deep", read_fields, b"[" * 90_000),
    ("YAML of 45,000 values", read_fields, b"a: [" + b"1," * 45_000 + b"]"),
    ("YAML aliases worth 10^18 values", read_fields, ALIASES),
    ("4 GB MIDI", read_midi, write_huge),
    ("MIDI of 1.3 million notes", read_midi, midi(b"\0\x90\x3c\x40" + b"\1\x3c\x40" * 1_300_000)),
    ("MIDI of 2 million programs", read_midi, midi(b"\0\xc0\0" + b"\0\0" * 1_990_000 + b"\0")),
    ("4 GB CSV", read_labels, write_huge),
    ("CSV of 4 million empty rows", read_labels, b"0,1,60" + b"\n" * 3_990_000 + b"x"),
]


def main():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        for name, read, content in CASES:
            content(path) if callable(content) else path.write_bytes(content)
            began, answer = time.process_time(), None
            try:
                read(path)
            except ChordwireError as error:
                answer = str(error).removeprefix(str(path)).lstrip(":, ")
            cpu_s = time.process_time() - began
            passed &= answer is not None and cpu_s < MOST_CPU_S
            print(f"{cpu_s:5.2f} s  {name}: {answer or 'NOT REFUSED'}")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
