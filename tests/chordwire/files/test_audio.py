import os
import struct
import sys
from contextlib import suppress

import numpy as np
import pytest
from scipy.signal import correlate

from chordwire import ChordwireError
from chordwire.files.audio import Recording, find_recordings, read_audio
from chordwire.files.decoders import CutOffError
from support.recordings import mutants, write_audio, write_video

RATE = 48_000


def sweep(rate=RATE, seconds=1.0):
    """No stretch of a sweep is like another, so a shift in time shows."""
    time = np.arange(round(rate * seconds)) / rate
    return np.float32(0.5 * np.sin(2 * np.pi * (200 + 400 * time / seconds) * time))


def assert_same_sound(found, sound):
    found = np.pad(found, (0, len(sound)))[: len(sound)]
    assert correlate(found, sound).argmax() == len(sound) - 1
    assert np.std(found - sound) < 0.03


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("TAKE.WAV", "PCM_U8", 8_000),
        ("prise à l'été.wav", "PCM_24", 192_000),
        ("a.wav", "PCM_32", 96_000),
        ("a.wav", "DOUBLE", 44_100),
        ("a.wav", "IMA_ADPCM", 22_050),
        ("a.rf64", "PCM_16", 48_000),
        ("a.aiff", "PCM_S8", 11_025),
        ("a.aifc", "ULAW", 8_000),
        ("a.caf", "FLOAT", 48_000),
        ("take 100%d.flac", "PCM_24", 88_200),
        ("a.ogg", "VORBIS", 44_100),
        ("a.opus", "OPUS", 48_000),
        ("a.mp3", None, 44_100),
        ("New Recording 7.m4a", "aac", 48_000),
        ("lossless memo.M4A", "alac", 44_100),
    ],
)
def test_every_format_gives_the_sound_to_the_sample(tmp_path, name, subtype, rate):
    found, found_rate = read_audio(write_audio(tmp_path / name, sweep(rate), rate, subtype))
    assert found_rate == rate
    assert_same_sound(found, sweep(rate))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid these names")
@pytest.mark.parametrize("suffix", [".wav", ".flac"])
@pytest.mark.parametrize("name", ["-", "pipe:0", "a.raw", "a.mp3", os.fsdecode(b"caf\xe9.wav")])
def test_a_file_is_read_by_what_it_holds_whatever_its_name(tmp_path, monkeypatch, name, suffix):
    write_audio(tmp_path / f"take{suffix}", sweep(), RATE).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert_same_sound(read_audio((tmp_path / name).relative_to(tmp_path))[0], sweep())


@pytest.mark.parametrize("suffix", [".wav", ".flac"])
@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1), (0, 0, 0, 0, 1, 0, 0, 0)])
def test_any_wiring_gives_the_sound_at_its_own_level(tmp_path, gains, suffix):
    sound = np.concatenate([np.zeros(RATE, np.float32), sweep()])
    hiss = np.random.default_rng(0).normal(0, 1e-4, (len(sound), len(gains)))
    path = write_audio(tmp_path / f"a{suffix}", np.outer(sound, gains) + hiss, RATE)
    found = read_audio(path)[0]
    assert_same_sound(found * np.sign(found @ sound), sound)


def test_noisy_spare_inputs_do_not_turn_a_faint_player_down(tmp_path):
    desk = np.random.default_rng(0).normal(0, 2e-4, (RATE, 8))
    desk[:, 4] += sweep() / 20
    found = read_audio(write_audio(tmp_path / "a.wav", desk, RATE))[0]
    assert found.std() == pytest.approx(desk[:, 4].std(), rel=0.1)


def test_a_damaged_sample_does_not_choose_the_channel(tmp_path):
    stereo = np.outer(sweep(), (0, 1))
    stereo[100:103, 0] = np.nan, np.inf, 1e30
    assert_same_sound(
        read_audio(write_audio(tmp_path / "a.wav", stereo, RATE, "FLOAT"))[0], sweep()
    )


@pytest.mark.parametrize("suffix", [".wav", ".aiff", ".flac", ".ogg", ".mp3"])
def test_a_cut_off_file_gives_its_good_part_and_then_says_so(tmp_path, suffix):
    sound = sweep(seconds=6)
    path = write_audio(tmp_path / f"a{suffix}", sound, RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    blocks = []
    with pytest.raises(CutOffError, match=r"cut off or damaged at [2-4]\.\d s"):
        blocks.extend(Recording(path).blocks())
    assert_same_sound(np.concatenate(blocks)[:RATE], sound[:RATE])


@pytest.mark.parametrize("stated_bytes", [0, 0x7FFF_FFFF, 0xFFFF_FFFF])
def test_a_wav_whose_recorder_never_wrote_the_length_is_read_whole(tmp_path, stated_bytes):
    path = write_audio(tmp_path / "a.wav", sweep(), RATE)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, min(stated_bytes + 36, 0xFFFF_FFFF))
    struct.pack_into("<I", content, 40, stated_bytes)
    path.write_bytes(content)
    assert_same_sound(read_audio(path)[0], sweep())


@pytest.mark.parametrize("riff_too", [True, False])
@pytest.mark.parametrize("level", [0, 1], ids=["silence follows", "sound follows"])
def test_a_wav_that_holds_more_than_its_header_says_is_read_whole(tmp_path, riff_too, level):
    sound = np.r_[sweep(), level * sweep()[:999], sweep(seconds=2)]
    content = bytearray(write_audio(tmp_path / "a.wav", sound, RATE).read_bytes())
    struct.pack_into("<I", content, 40, 2 * RATE)
    if riff_too:
        struct.pack_into("<I", content, 4, 2 * RATE + 36)
    (tmp_path / "a.wav").write_bytes(content)
    assert np.allclose(read_audio(tmp_path / "a.wav")[0], sound, atol=1e-4)


@pytest.mark.parametrize("tag", [b"LIST\x90\1\0\0INFO", b"ID3\3\0\0\0\0\3\x10", b"TAG"])
def test_a_tag_after_a_wavs_sound_is_not_played(tmp_path, tag):
    path = write_audio(tmp_path / "a.wav", sweep(), RATE)
    path.write_bytes(path.read_bytes() + tag + b"x" * 396)
    assert len(read_audio(path)[0]) == RATE


@pytest.mark.parametrize("shift", [0, 8], ids=["as WAV says", "as arecord does"])
def test_24_bits_in_4_bytes_are_read_at_either_end(tmp_path, shift):
    samples = (np.int32(sweep() * 2**23) << 8 >> shift).astype("<i4").tobytes()
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, RATE, 4 * RATE, 4, 24)
    body = b"WAVE" + form + b"data" + struct.pack("<I", len(samples)) + samples
    (tmp_path / "a.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert np.allclose(read_audio(str(tmp_path / "a.wav"))[0], sweep(), atol=1e-6)


def lag_s(found, sound):
    return (correlate(found, sound).argmax() - len(sound) + 1) / RATE


def test_a_matroska_file_cut_in_half_says_so(tmp_path):
    path = write_video(tmp_path / "a.mkv", {"": sweep(seconds=6)}, RATE)
    assert len(read_audio(path)[0]) == pytest.approx(6 * RATE, rel=0.02)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(CutOffError, match=r"at [23]\.\d s"):
        read_audio(path)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".mts"])
def test_sound_stays_in_time_with_the_picture(tmp_path, suffix):
    sound = sweep(seconds=3)
    path = write_video(tmp_path / f"a{suffix}", {"": sound}, RATE, late_s=1.5, missing_s=(2.5, 3.5))
    recording = Recording(path)
    found = np.concatenate(list(recording.blocks()))
    assert lag_s(found, sound[: RATE // 2]) == pytest.approx(1.5, abs=0.025)
    assert lag_s(found, sound[-RATE // 2 :]) == pytest.approx(4.0, abs=0.025)
    assert "sound is missing at 2.5 s" in recording.notices[0]


@pytest.mark.parametrize(("suffix", "codec"), [(".m4v", "aac"), (".avi", "mp3"), (".mts", "ac3")])
def test_the_videos_in_a_folder_are_read(tmp_path, suffix, codec):
    write_video(tmp_path / f"a{suffix}", {"": sweep()}, RATE, codec=codec)
    [path] = find_recordings(tmp_path)
    assert lag_s(read_audio(path)[0], sweep()) == pytest.approx(0, abs=0.03)


def test_the_track_that_sounds_is_heard_and_several_are_named(tmp_path):
    tracks = {"Camera": 0 * sweep(), "Backing": sweep(), "Voice": np.roll(sweep(), RATE // 4)}
    path = write_video(tmp_path / "a.mkv", tracks, RATE)
    for track, late_s in ((None, 0), ("voice", 0.25), ("3", 0.25)):
        found = np.concatenate(list(Recording(path, track=track).blocks()))
        assert lag_s(found, sweep()) == pytest.approx(late_s, abs=0.025)
    assert "tracks 2 (Backing), 3 (Voice) hold sound" in Recording(path).notices[0]
    with pytest.raises(ChordwireError, match=r"no track 'drums', only 1 \(Camera\), 2"):
        Recording(path, track="drums")
    same = {"Mix": sweep(), "Copy": sweep(), "Spare": 0 * sweep()}
    assert not Recording(write_video(tmp_path / "b.mkv", same, RATE)).notices


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "No such file|cannot find"),
        (lambda path: path.mkdir(), "holds no recordings"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("verse, chorus, verse\n" * 99), "not audio"),
        (lambda path: path.write_bytes(b"RIFF\xff\0\0\0WAVEfmt "), "header is cut off"),
        (lambda path: write_audio(path, sweep()[:0], RATE), "holds no sound"),
        (lambda path: write_audio(path, np.zeros((9, 999)), RATE), "(999|0) channels"),
        (lambda path: write_audio(path, sweep(), 384_000), "384000 Hz is outside"),
    ],
)
def test_what_cannot_be_read_is_named_with_the_cause(tmp_path, make, words):
    make(tmp_path / "take.wav")
    with pytest.raises(ChordwireError, match=rf"take\.wav: .*({words})"):
        read_audio(tmp_path / "take.wav")


def test_a_playlist_does_not_make_us_open_the_files_that_it_names(tmp_path):
    write_audio(tmp_path / "private.wav", sweep(), RATE)
    (tmp_path / "a.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(ChordwireError, match="not audio"):
        read_audio(tmp_path / "a.mp3")


def test_a_folder_gives_its_recordings_and_no_hidden_files(tmp_path):
    (tmp_path / "day 2").mkdir()
    for name in ("B.WAV", "._B.WAV", "notes.txt", "day 2/a.mov"):
        (tmp_path / name).touch()
    assert find_recordings(tmp_path) == [tmp_path / "B.WAV", tmp_path / "day 2/a.mov"]


@pytest.mark.parametrize("suffix", [".wav", ".aiff", ".flac", ".ogg", ".mp3", ".m4a"])
def test_a_damaged_file_is_read_or_refused(tmp_path, suffix):
    path = write_audio(tmp_path / f"a{suffix}", sweep(8000, 0.3), 8000)
    within = 60 if suffix in (".wav", ".aiff") else None
    for content in mutants(path.read_bytes(), int(os.environ.get("MUTANTS", 30)), within=within):
        path.write_bytes(content)
        with suppress(ChordwireError):
            assert np.isfinite(read_audio(path)[0]).all()
