import os
from contextlib import suppress

import pytest

from chordwire import ChordwireError
from chordwire.files.labels import read_labels, write_labels
from support.recordings import mutants

CLEAN = "onset,offset,pitch,velocity\n0.5,1.25,60,80\n1.5,2,64.5,0\n"
NOTES = [[0.5, 1.25, 60, 80], [1.5, 2, 64.5, 0]]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "take.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labels(path).tolist()

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").upper(),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Étude, take 2,,\n,,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        ("Étude\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("velocity\n", "velocity\ns,s,MIDI,-\n# Verse 1\n"),
        CLEAN.partition("\n")[2],
        'onset, offset, pitch, velocity\n"0,5", "1,25", 60, 80\n1.5, 2, "64,5"\n',
        "Note,Start (s),Duration,Vel,Remark\n64.5,1.5,0.5,,flat\nC4,.5,.75,80,\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(read, saved):
    assert read(saved) == NOTES


def test_what_we_write_is_read_back(tmp_path):
    write_labels(tmp_path / "a.csv", NOTES)
    assert read_labels(tmp_path / "a.csv").tolist() == NOTES


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (CLEAN + "3,2,60,80\n", "line 4: the note ends at 2 s"),
        (CLEAN + "3,4,440,80\n", "line 4: the pitch is '440'"),
        (CLEAN + "#N/A,4,60,80\n", "line 4: the onset is '#N/A'"),
        (CLEAN + "nan,4,60,80\n", "line 4: the onset is 'nan'"),
        (CLEAN + "3,5,4,5,60,80\n", "line 4: it has 6 cells for 4 columns"),
        ("onset,start,offset,pitch\n", "line 1: two columns give the onset"),
        ("time,hz,loudness\n1,440,3\n", "no table of notes"),
        ("0.66,110.4,0.29\n1.01,123.5,0.3\n", "no table of notes"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
        ("", "is empty"),
        pytest.param(CLEAN + "\n" * 200_000, "limit of 200000 lines", id="long"),
    ],
)
def test_a_bad_table_is_named_with_the_line_and_the_cause(read, saved, words):
    with pytest.raises(ChordwireError, match=words):
        read(saved)


def test_a_damaged_table_is_read_or_refused(read):
    words = [b'"', b",", b";", b"\n", b"\r", b" ", b"-", b"e9", b"C", "²٣".encode()]
    for content in mutants(CLEAN.encode(), 10 * int(os.environ.get("MUTANTS", 30)), words=words):
        with suppress(ChordwireError):
            for onset, offset, pitch, _ in read(content):
                assert 0 <= onset < offset
                assert 0 <= pitch <= 127
