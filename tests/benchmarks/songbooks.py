"""How much of each songbook is read, and how fast: `python tests/benchmarks/songbooks.py DATA`.

Also times the refusal of oversized scores under a memory cap, and music21 alone as a peer.
"""

import os
import resource
import sys
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import music21

from chordwire_training.corpora.scores import read_scores
from chordwire_training.corpora.sheets import read_lead_sheets

PEER_FILES = 10


def timed(function, *arguments, **options):
    started_s = time.process_time()
    return function(*arguments, **options), time.process_time() - started_s


def songbooks(data):
    print("| Folder | Read | Skipped | Warnings | CPU s, cold | CPU s, cached |")
    for folder in sorted((data / "songs").iterdir()):
        (found, cold_s), (_, cached_s) = (timed(read_lead_sheets, [folder], jobs=1) for _ in "12")
        counts = " | ".join(str(len(x)) for x in (found.items, found.skipped, found.warnings))
        print(f"| {folder.name} | {counts} | {cold_s:.1f} | {cached_s:.1f} |", flush=True)
    files = sorted((data / "songs" / "standards").iterdir())[:PEER_FILES]
    with warnings.catch_warnings(action="ignore"):
        _, peer_s = timed(list, (music21.converter.parse(f, forceSource=True) for f in files))
    print(f"music21 alone: {peer_s / PEER_FILES:.3f} CPU s for each of the first standards")


def musicxml(bar):
    return f"<score-partwise><part><measure>{bar}</measure></part></score-partwise>"


def refusals(folder):
    oversized = {
        "spaces": lambda: b" " * 200_000_000,
        "tags": lambda: musicxml("<a/>" * 5_000_000),
        "notes": lambda: musicxml("<note/>" * 1_400_000),
        "nesting": lambda: musicxml("<a>" * 700_000 + "</a>" * 700_000),
    }
    for name, content in oversized.items():
        with zipfile.ZipFile(folder / f"{name}.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("score.xml", content())
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    for name in oversized:
        found, took_s = timed(read_scores, [folder / f"{name}.mxl"])
        print(f"{name}: {took_s:.2f} CPU s: {found.skipped[0].reason}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["XDG_CACHE_HOME"] = scratch
        songbooks(Path(sys.argv[1]))
        refusals(Path(scratch))
