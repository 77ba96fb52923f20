import os
import subprocess
import sys
from pathlib import Path

from chordwire.offline.batch import Job, in_parallel, plan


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


def test_a_worker_that_dies_is_reported_and_not_waited_for():
    [(_, result)] = in_parallel(os._exit, [Job(9, Path("a.mid"))], processes=1)
    assert "a worker was killed" in str(result)


def test_workers_end_when_their_parent_is_killed():
    script = """if True:
        import os, time
        from chordwire.offline.batch import Job
        from chordwire.offline.batch import in_parallel
        for _ in in_parallel(time.sleep, [Job(0, None), Job(300, None)], processes=1):
            os._exit(7)
    """
    # The pipes close only when the worker, which shares them, has gone too.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == 7
