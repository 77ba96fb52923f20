"""Takes as a page meets them: dropped in, edited, heard and exported."""

import io
import os
import shutil
import signal
import sys
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from chordwire.errors import ChordwireError
from chordwire.live.take_file import TakeFile
from chordwire.music.note import Note, in_order
from chordwire.music.parts import MELODY
from chordwire.settings import Settings
from chordwire.song.passage import Passage
from chordwire.song.sheets.reading import read_song
from support.jack_server import left_hanging, note_ons
from support.scores import midi
from support.singers import ARPEGGIOS
from support.sounds import hertz, line, sing
from support.studio import children_of
from support.studio_client import Client

STORED = Path(__file__).parents[2] / "stored" / "studio_1"
TUNE = midi(("Tune", ARPEGGIOS))
KEYS = [round(key) for _, _, key in ARPEGGIOS]


def chords(take):
    return [cell["name"] for cell in take["cells"] if cell["name"]]


def keys(take):
    return [key for *_, key, _ in take["notes"]]


def music(take):
    return {name: value for name, value in take.items() if name not in ("revision", "undo", "redo")}


def wav(sound, rate=22_050):
    content = io.BytesIO()
    soundfile.write(content, sound, rate, format="WAV")
    return content.getvalue()


def stems(client, name, start, frames):
    query = {"name": name, "start": start, "frames": frames}
    return np.frombuffer(client.fetch("takes/sound", params=query)[1], "<f4").reshape(5, frames)


def has_pitch(sound, pitch):
    """Whether the strongest partial is one of the first few of `pitch`."""
    hz = np.abs(np.fft.rfft(sound * np.hanning(len(sound)))).argmax() * 48_000 / len(sound)
    return any(hz == pytest.approx(order * hertz(pitch), rel=0.02) for order in (1, 2, 3))


def test_edits_reach_every_export_and_outlast_the_studio(tmp_path, preferences):
    with Client(tmp_path) as client:
        name = client.drop("Tune.mid", TUNE)
        take = client.take(name)
        assert keys(take) == KEYS
        assert [chord[0] for chord in chords(take)] == [*"CFGCCFGC"]
        assert client.ask("likely_chords", name=name, start_s=2, end_s=4)[0][0] == "F"
        client.edit(name, "settings", settings={"transpose": 2})
        client.edit(name, "chord", start_s=2, end_s=4, symbol="Em7/B")
        client.edit(name, "move", note=1, semitones=-1)
        client.edit(name, "delete", note=2)
        client.edit(name, "title", title="A <b>tune</b> & more")
        take = client.edit(name, "settings", settings={"style": "jazz", "pattern": "bossa"})
    with Client(tmp_path) as client:
        assert music(client.take(name)) == music(take)
        assert client.row(name)["title"] == "A <b>tune</b> & more"
        exported = {suffix: client.export(name, suffix) for suffix in (".mid", ".musicxml", ".cho")}
        client.ask("sing_with_take", name=name)
        song = read_song(Path(client.topics["setup"]["settings"]["song"]))
        assert client.edit(name, "undo")["settings"]["pattern"] is None
    wanted = [62, 65, *(key + 2 for key in KEYS[3:])]
    assert (keys(take), chords(take)[1], take["facts"][:7]) == (wanted, "Em7/B", "D major")
    messages = list(mido.MidiFile(file=io.BytesIO(exported[".mid"])))
    assert [on.note for on in note_ons(messages, 0)] == wanted
    assert note_ons(messages, 9)
    assert not left_hanging(messages)
    assert b"[Em7/B]" in exported[".cho"]
    assert b"A &lt;b&gt;tune" in exported[".musicxml"]
    assert (song.melody[:, 2].tolist(), song.chord_at(4).symbol) == (wanted, "Em7/B")
    assert (tmp_path / name).read_bytes() == TUNE


def test_a_moved_downbeat_moves_the_bars_of_the_page_and_of_the_midi_file(client, tmp_path):
    name = client.drop("Tune.mid", TUNE)
    take = client.edit(name, "downbeat", time_s=0.52)
    assert take["bars_s"][1:4] == pytest.approx([0.5, 2.5, 4.5])
    assert [note[1] for note in take["notes"][:3]] == [0, 0.5, 1]
    (tmp_path / "out.musicxml").write_bytes(client.export(name, ".musicxml"))
    assert read_song(tmp_path / "out.musicxml").melody[1, 0] % 4 == 0
    again = client.take(client.drop("Again.mid", client.export(name, ".mid")))
    assert again["bars_s"][1:4] == pytest.approx([0.5, 2.5, 4.5], abs=0.01)
    assert np.diff(client.edit(name, "settings", settings={"meter": "3/4"})["bars_s"])[2] == 1.5


_SECONDS = st.floats(-1, 18)
_EDITS = st.one_of(
    st.fixed_dictionaries(
        {"kind": st.just("move"), "note": st.integers(0, 33), "semitones": st.integers(-80, 80)},
        optional={"start_by_s": st.floats(-9, 9), "end_by_s": st.floats(-9, 9)},
    ),
    st.fixed_dictionaries({"kind": st.just("delete"), "note": st.integers(0, 33)}),
    st.fixed_dictionaries({"kind": st.just("add"), "start_s": _SECONDS}),
    st.fixed_dictionaries({"kind": st.just("downbeat"), "time_s": _SECONDS}),
    st.fixed_dictionaries(
        {
            "kind": st.just("chord"),
            "start_s": _SECONDS,
            "end_s": _SECONDS,
            "symbol": st.sampled_from(["F#m", "N.C.", None]),
        }
    ),
)


def test_any_edits_end_every_note_and_are_undone_and_redone_exactly(client):
    name = client.drop("Tune.mid", TUNE)
    first = client.take(name)

    @settings(max_examples=8)
    @given(st.lists(_EDITS, min_size=2, max_size=4))
    def check(edits):
        for edit in edits:
            last = client.edit(name, **edit)
        assert not left_hanging(mido.MidiFile(file=io.BytesIO(client.export(name, ".mid"))))
        assert client.export(name, ".musicxml")
        if last["undo"]:
            client.edit(name, "undo")
            assert music(client.edit(name, "redo")) == music(last)
        while (take := client.edit(name, "undo"))["undo"]:
            pass
        assert music(take) == music(first)

    check()


def test_a_refused_edit_says_why_and_changes_nothing(client):
    name = client.drop("Tune.mid", TUNE)
    for kind, details, reason in (
        ("chord", {"start_s": 0, "end_s": 2, "symbol": "Hmm"}, "is not a chord"),
        ("settings", {"settings": {"pattern": "polka"}}, "polka"),
        ("settings", {"settings": {"key": "Q"}}, "is not a key"),
        ("move", {"note": 0, "start_by_s": 1e99}, "start_by_s"),
    ):
        with pytest.raises(ChordwireError, match=reason):
            client.edit(name, kind, **details)
    assert client.take(name)["undo"] is None


def test_a_recording_is_heard_and_its_stems_play_in_step_from_any_point(client):
    name = client.drop("Memo.wav", wav(line(sing, KEYS[:8], 0.5, 22_050, start_s=0.5)))
    take = client.take(name)
    assert keys(take) == KEYS[:8]
    peaks = np.frombuffer(client.fetch("takes/wave", params={"name": name})[1], np.uint8)
    assert peaks[:48].max() == 0 < peaks[55:90].min()

    client.edit(name, "move", note=take["notes"][2][0], semitones=2)
    original, notes, _, band, _ = stems(client, name, 76_800, 12_000)  # within the third note
    assert has_pitch(notes, 69)
    assert has_pitch(original, 67)
    assert band.std() > 0.005
    whole = stems(client, name, 0, 96_000)
    pieces = [stems(client, name, start, 32_000) for start in range(0, 96_000, 32_000)]
    assert np.hstack(pieces) == pytest.approx(whole, abs=1e-4)

    mix, rate = soundfile.read(io.BytesIO(client.export(name, ".wav", ["original", "band"])))
    assert rate == 48_000
    assert mix[:96_000, 0] == pytest.approx(whole[0] + whole[3], abs=0.02)


def test_a_bad_file_is_explained_and_a_cancelled_one_leaves_nothing(client):
    name = client.drop("Broken.mp3", b"not music" * 100)
    assert client.take(name) is None
    assert client.row(name)["error"].startswith("Broken.mp3: ")
    assert Path(client.ask("remove_take", name=name), name).exists()

    name = client.drop("Long.wav", wav(np.tile(line(sing, KEYS[:4], 0.5, 8000), 200), 8000))
    client.until(lambda: client.row(name) and (client.row(name)["busy"] or {}).get("share"))
    client.ask("cancel_take", name=name)
    assert client.topics["takes"]["takes"] == []
    assert [path.name for path in client.library.takes.iterdir()] == ["Removed"]


def test_a_recording_with_no_tune_is_not_sent_to_controls_that_takes_lacks(client):
    name = client.drop("Room.wav", wav(np.random.default_rng(0).normal(0, 0.01, 22_050)))
    assert client.take(name) is None
    assert client.row(name)["error"] == "Room.wav: no melody was heard"


def test_a_namesake_gets_neither_the_name_nor_the_edits(client):
    name = client.drop("Tune.mid", TUNE)
    client.edit(name, "delete", note=0)
    assert keys(client.take(client.drop("Tune.mid", TUNE))) == KEYS
    (client.library.takes / name).unlink()
    assert client.drop("Tune.mid", TUNE) == "Tune 3.mid"


def test_a_changed_file_keeps_its_edits_until_the_player_decides(client):
    name = client.drop("Tune.mid", TUNE)
    path, shorter = client.library.takes / name, midi(("Tune", ARPEGGIOS[:16]))
    client.take(name)
    path.write_bytes(shorter)
    assert keys(client.take(name)) == KEYS[:16]  # There was nothing to lose.
    assert not client.edit(name, "delete", note=0)["file_has_changed"]
    for keep_edits, content, wanted in ((True, shorter + b"tag", KEYS[1:16]), (False, TUNE, KEYS)):
        path.write_bytes(content)
        take = client.take(name)
        assert (take["file_has_changed"], keys(take)) == (True, KEYS[1:16])
        client.ask("settle_take", name=name, keep_edits=keep_edits)
        take = client.take(name)
        assert (take["file_has_changed"], keys(take)) == (False, wanted)
    assert (client.library.takes / "Removed" / "Tune" / f"{name}.json").exists()


def test_a_midi_take_is_written_for_its_instrument(client):
    def sheet(name, notes, *programs):
        extra = [(0, mido.Message("program_change", program=program)) for program in programs]
        name = client.drop(name, midi(("Tune", notes), extra=extra))
        return client.take(name)["facts"].split(" · ")[0], client.export(name, ".musicxml")

    left_hand = [(4 * bar, 4, key) for bar in range(8) for key in (41, 48)]
    family, written = sheet("Hands.mid", [*ARPEGGIOS, *left_hand])
    assert family == "Piano"
    assert b"<staves>2</staves>" in written
    assert written.count(b"<pitch>") == len(ARPEGGIOS) + len(left_hand)
    client.ask("sing_with_take", name="Hands.mid")
    assert read_song(Path(client.topics["setup"]["settings"]["song"])).melody[:, 2].tolist() == KEYS
    assert sheet("Line.mid", ARPEGGIOS, 25)[0] == "Guitar"
    assert sheet("Tune.mid", ARPEGGIOS, 0)[0] == "C major"


def test_chords_that_were_played_under_mpe_keep_all_their_notes(client):
    played = [(2.0 * bar, key) for bar in range(4) for key in (48, 55, 64)]
    take_file = TakeFile(Settings(preset="guitar", mpe=True, bpm=120))
    notes = [(start_s, Note(MELODY, key, 80)) for start_s, key in played]
    take_file.add(in_order([e for at_s, n in notes for e in (n.on(at_s), n.off(at_s + 1.5))]))
    take = client.take(client.drop("Strummed.mid", take_file.to_bytes(10.0)))
    assert keys(take) == [key for _, key in played]


def test_a_pickup_has_no_number_in_takes_or_in_play(client):
    late = [(3, 1, 55), *((start + 4, length, key) for start, length, key in ARPEGGIOS)]
    name = client.drop("Tune.mid", midi(("Tune", late)))
    take = client.take(name)
    assert take["bars_s"][take["bar_1"]] == 2
    client.ask("sing_with_take", name=name)
    client.ask("change", settings={"loop": "1-4"})
    assert client.topics["setup"]["settings"]["loop"] == "1-4"
    settings = client.play._setup.settings
    passage = Passage(read_song(Path(settings.song)), settings.loop)
    assert (passage.first, passage.last) == (4, 20)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the engraver through /proc")
def test_one_engraver_serves_every_sheet_until_it_takes_too_long(client, monkeypatch):
    def engravers():
        return {pid for module, pid in children_of(os.getpid()) if module == "engraver"}

    name = client.drop("Tune.mid", TUNE)
    [page] = client.ask("engrave_take", name=name)
    first = engravers()
    client.edit(name, "title", title="Retitled")
    assert "Retitled" not in page
    assert "Retitled" in client.ask("engrave_take", name=name)[0]
    [pid] = engravers()
    assert first == {pid}
    os.kill(pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr("chordwire.studio.engraving._PATIENCE_S", 0.1)
        with pytest.raises(ChordwireError, match="too long to engrave"):
            client.ask("engrave_take", name=name)
    assert not engravers()
    assert client.ask("engrave_take", name=name)


def test_two_studios_on_one_folder_keep_each_others_edits(client):
    name = client.drop("Tune.mid", TUNE)
    client.edit(name, "delete", note=0)
    with Client(client.library.takes) as other:
        other.edit(name, "delete", note=1)
    assert keys(client.edit(name, "delete", note=2)) == KEYS[3:]
    (client.library.edits / f"{name}.json").unlink()
    assert keys(client.take(name)) == KEYS


def test_the_take_that_is_being_played_cannot_be_removed(client, monkeypatch):
    name = client.drop("Tune.mid", TUNE)
    monkeypatch.setattr(type(client.play), "take_in_progress", name)
    with pytest.raises(ChordwireError, match="still being played"):
        client.ask("remove_take", name=name)
    assert (client.library.takes / name).exists()


def test_a_take_keeps_its_songs_chords_when_the_studio_is_closed_on_it(tmp_path, preferences):
    (tmp_path / "Tune.mid").write_bytes(TUNE)
    with Client(tmp_path) as client:
        client.play.song_chords["Tune.mid"] = [(0.0, "A:min", "C major")]
    with Client(tmp_path) as client:
        assert set(chords(client.take("Tune.mid"))) == {"Am"}


def test_a_take_is_sung_in_its_own_key_and_style_whatever_the_last_song_had(client):
    client.ask("change", settings={"key": "G", "bpm": 70, "meter": "3/4"})
    name = client.drop("Tune.mid", TUNE)
    client.edit(name, "settings", settings={"style": "jazz"})
    client.ask("sing_with_take", name=name)
    chosen = client.topics["setup"]["settings"]
    assert [chosen[each] for each in ("key", "bpm", "meter", "style")] == [None, None, None, "jazz"]


def test_edits_of_format_1_open_whole_and_newer_ones_are_left_alone(tmp_path, preferences):
    shutil.copytree(STORED / "takes", tmp_path, dirs_exist_ok=True)
    with Client(tmp_path) as client:
        take = client.take("Tune.mid")
        assert (take["title"], take["settings"]["transpose"]) == ("Stored", 2)
        assert keys(take)[:3] == [62, 65, 66]
        assert [(c["name"], c["start_s"]) for c in take["cells"] if c["chosen"]] == [("Em7/B", 2)]
        assert client.edit("Tune.mid", "redo")["settings"]["pattern"] == "bossa"
        while (take := client.edit("Tune.mid", "undo"))["undo"]:
            pass
        assert keys(take) == KEYS[:16]
    (edits := tmp_path / "Edits" / "Tune.mid.json").write_text('{"format": 2}')
    with Client(tmp_path) as client, pytest.raises(ChordwireError, match="newer Chordwire"):
        client.take("Tune.mid")
    assert edits.read_text() == '{"format": 2}'
