from pathlib import Path

import pytest

from chordwire import ChordwireError
from chordwire_training.corpora import collection
from chordwire_training.corpora.collection import split
from chordwire_training.corpora.scores import read_scores
from support.scores import abc, line, midi, pitches_in


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(collection.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    (tmp_path / "songs" / "deeper").mkdir(parents=True)
    return tmp_path / "songs"


def write_song(path, pitch):
    path.write_bytes(midi(("", line([pitch]))))


def test_every_file_is_read_or_named(folder):
    write_song(folder / "deeper" / "Café 1.MID", 60)
    (folder / "book.abc").write_text(abc("D4|") + abc("z4|").replace("Tune", "Rests"))
    for name, content in {"empty.xml": b"", "cut.mid": b"MThd\0", "scan.pdf": b"%"}.items():
        (folder / name).write_bytes(content)
    (folder / "._book.abc").write_bytes(b"\0")
    (folder / "gone.mid").symlink_to("nowhere")
    seen = []
    found = read_scores([folder, folder / "book.abc"], progress=lambda *done: seen.append(done))
    assert [(s.title, pitches_in(s)) for s in found.items] == [("Tune", [62]), ("Café 1", [60])]
    assert sorted(Path(remark.source).name for remark in found.skipped) == [
        "book.abc (Rests)", "cut.mid", "empty.xml", "gone.mid", "scan.pdf",
    ]  # fmt: skip
    assert all(remark.reason and str(folder) not in remark.reason for remark in found.skipped)
    assert seen[-1] == (5, 5)


def test_a_missing_path_or_empty_folder_is_named(folder):
    assert read_scores([folder]).skipped[0].reason == "the folder is empty"
    for name in ("typo", "long" * 100):
        with pytest.raises(ChordwireError, match=name):
            read_scores([folder / name])


def test_the_cache_goes_by_content(folder, monkeypatch):
    parsed, parse = [], collection.read_pieces
    monkeypatch.setattr(collection, "read_pieces", lambda p: parsed.append(p) or parse(p))
    write_song(folder / "a.mid", 60)
    read_scores([folder])
    (folder / "a.mid").rename(folder / "b.mid")
    assert (read_scores([folder]).items[0].title, len(parsed)) == ("b", 1)
    write_song(folder / "b.mid", 62)
    assert pitches_in(read_scores([folder]).items[0]) == [62]


def test_a_damaged_or_impossible_cache_costs_only_time(folder):
    cache = folder.parent / "cache"
    cache.write_text("a file is in the way")
    write_song(folder / "a.mid", 60)
    assert pitches_in(read_scores([folder]).items[0]) == [60]
    cache.unlink()
    read_scores([folder])
    (entry,) = cache.rglob("output.pkl")
    entry.write_bytes(entry.read_bytes()[:20])
    assert pitches_in(read_scores([folder]).items[0]) == [60]


def test_workers_keep_the_order_beside_cached_files(folder):
    for pitch in range(60, 72):
        write_song(folder / f"{pitch}.mid", pitch)
    read_scores([folder / "63.mid"])
    assert [pitches_in(s)[0] for s in read_scores([folder], jobs=2).items] == list(range(60, 72))


@pytest.mark.parametrize("count", range(3, 12))
def test_a_split_loses_nothing_and_leaves_no_share_empty(count):
    shares = split(range(count), (0.8, 0.1, 0.1), seed=1)
    assert all(shares)
    assert sorted(item for share in shares for item in share) == list(range(count))
    assert shares == split(range(count), (0.8, 0.1, 0.1), seed=1)
