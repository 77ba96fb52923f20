from chordwire.files.batch import plan


def targets(jobs, folder):
    return [job.target.relative_to(folder).as_posix() for job in jobs]


def test_recordings_with_one_stem_get_files_of_their_own(tmp_path):
    paths = [tmp_path / name for name in ("a/take.wav", "b/TAKE.mp3", "take-2.wav", "a/take.wav")]
    jobs = plan(paths, tmp_path, ".mid")
    assert targets(jobs, tmp_path) == ["take.mid", "TAKE-3.mid", "take-2.mid"]
    assert [job.renamed for job in jobs] == [False, True, False]


def test_a_folders_layout_is_kept(tmp_path):
    for name in ("in/monday/take.wav", "in/take.1.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    jobs = plan([tmp_path / "in"], tmp_path / "out", ".mid")
    assert targets(jobs, tmp_path) == ["out/monday/take.mid", "out/take.1.mid"]
