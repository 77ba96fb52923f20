"""Whatever is done to a file, it gives a sound song or a reason.

CHORDWIRE_MUTANTS=20000 searches for longer.
"""

import os
import random
import re

import mido
import numpy as np
import pytest

from chordwire_training.corpora import collection
from chordwire_training.corpora.scores import read_scores
from chordwire_training.corpora.sheets import read_lead_sheets
from chordwire_training.pitch_model.frames import frames_of
from support.recordings import mutants
from support.scores import abc, blocks, harmony, line, midi, musicxml, zipped

COUNT = int(os.environ.get("CHORDWIRE_MUTANTS", "60"))

BOOK = abc(
    'P:A\nV:1\nG|:"C"c>d (3efg|[1"G7/b"[GB]2- [GB]z:|[2"Am""D"^F2 [K:Em][M:3/4]B||\n'
    'P:B\n!segno!"Em"e3 & B3|Z2|"^Fine"{a}"B7"_d/e/f2|"Em"e3!D.S.!|]\nV:2\nC,|C,4|G,4|',
    more="Q:1/4=90\nP:A(BA)2\n",
).encode()
ABC_WORDS = re.split(
    b" ",
    b'| :| |: :: [1 [2 " "C" (3 (3:0 (5::0 > < & - / 0 999 Z [ ] [L:1/9] [M:none] [Q:0] '
    b"[Q:1/0=9] [K:] [V:3] !coda! !D.C.! \n \nK:Hp\n \nP:A\n \nM:\n \nL:\n \nX:2\n",
)
SCORE = musicxml(
    f'<sound tempo="90"/> G4 | {harmony("C", "major", "<offset>6</offset>")} C5:2 +E5:2 D5:2~ '
    "<backup><duration>24</duration></backup> G4 <forward><duration>12</duration></forward> "
    '<barline><repeat direction="backward" times="2"/></barline> | '
    f"{harmony('G', 'dominant')} D5:2 r:2",
    more="<transpose><chromatic>-2</chromatic></transpose>",
)
VALUES = ["", "0", "-1", "-99", "0.001", "1.5", "1,5", "200", "1e9", "1e400", "nan", "x", "3+2"]
SONG = midi(
    ("Melody", line([72, 76, 79, 77, 74, 71])),
    ("Chords", blocks([(48, 52, 55), (43, 47, 50)], length=3)),
    extra=[
        (0, mido.MetaMessage("time_signature", numerator=3)),
        (0, mido.MetaMessage("key_signature", key="C")),
        (3, mido.MetaMessage("set_tempo", tempo=400_000)),
    ],
)


def with_odd_values(count):
    """Yield well-formed scores, since the XML parser stops nearly any change of bytes."""
    chance = random.Random(0)
    pieces = re.split(r'(?<=[>"])([^<>"\s=/?]+)(?=[<"])', SCORE)
    for _ in range(count):
        changed = list(pieces)
        for _ in range(chance.randint(1, 3)):
            changed[chance.randrange(5, len(pieces), 2)] = chance.choice(VALUES)
        yield "".join(changed).encode()


FILES = {
    "song.abc": lambda: mutants(BOOK, 3 * COUNT, words=ABC_WORDS),
    "song.xml": lambda: with_odd_values(COUNT),
    "song.mxl": lambda: mutants(zipped({"a.xml": SCORE}), COUNT),
    "song.mid": lambda: mutants(SONG, 2 * COUNT),
}


def check_sheet(sheet):
    spans = np.array([span[:2] for span in sheet.chords])
    for starts, lengths in (sheet.melody.T[:2], spans.T):
        assert (lengths > 0).all()
        assert starts[0] >= 0
        assert (starts + lengths <= np.r_[starts[1:], sheet.end] + 1e-3).all()
    assert sheet.bpm is None or 0 < sheet.bpm < np.inf


def check_score(score):
    onsets_s, offsets_s, pitches, _ = score.timed().T
    assert ((onsets_s >= 0) & (onsets_s <= offsets_s) & (pitches >= 0) & (pitches < 128)).all()
    assert frames_of(score, "hop").lengths.min() > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_named(name, tmp_path, monkeypatch):
    monkeypatch.setattr(collection, "_cache", collection.joblib.Memory)
    path, outcomes = tmp_path / name, set()
    for content in FILES[name]():
        path.write_bytes(content)
        for reader, check in ((read_lead_sheets, check_sheet), (read_scores, check_score)):
            found = reader([path])
            assert found.items or found.skipped
            outcomes.add(bool(found.items))
            for item in found.items:
                check(item)
    assert outcomes == {True, False} or name == "song.mxl"  # a checksum guards nearly all of it
