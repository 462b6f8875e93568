"""Reruns, kills and shards."""

import json
import os
import random
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from observations import gaussian, observed
from series import batch_job, contents, left_to_do, make_series, rows, times, wait_until


def redone(maxent, *words):
    before = times(maxent.folder / "done")
    maxent("batch", "job.yaml", *words)
    return sorted(name for name, stamp in times(maxent.folder / "done").items() if stamp != before.get(name))


def start(maxent, *words, **options):
    command = [maxent.program, "batch", "job.yaml", *words]
    return subprocess.Popen(command, cwd=maxent.folder, stderr=subprocess.PIPE, text=True, **options)


def journals(maxent):
    return sorted((maxent.folder / "done/.maxent-batch").iterdir())


def test_a_rerun_does_only_what_is_stale(maxent):
    everything = ["f0", "f1", "f2"]
    for name in everything:
        np.save(maxent.folder / f"{name}_mask.npy", np.ones((40, 52)))
    make_series(maxent, 3, mask="{stem}_mask.npy")
    assert redone(maxent) == everything
    make_series(maxent, 3, mask="{stem}_mask.npy")  # the same bytes, saved again
    assert redone(maxent, "--set", "device=cpu", "--set", "memory_limit=1GB", "--set", "entropy.icf=0") == []

    frame = maxent.folder / "raw/f1.npy"
    before = frame.stat()
    np.save(frame, observed(seed=9))
    os.utime(frame, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone(maxent) == ["f1"]
    np.save(maxent.folder / "f2_mask.npy", 1 - np.eye(40, 52))
    assert redone(maxent) == ["f2"]
    (maxent.folder / "done/f0.npy").unlink()
    os.truncate(maxent.folder / "done/f1.npy", 100)
    assert redone(maxent) == ["f0", "f1"]

    np.save(maxent.folder / "psf.npy", gaussian(1.4))
    assert redone(maxent) == everything
    assert redone(maxent, "--set", "entropy.alpha=0.3") == everything
    assert redone(maxent) == everything
    assert redone(maxent, "--set", "report=done/{stem}.json") == everything
    assert redone(maxent) == []
    assert len(journals(maxent)) == 1


def test_a_copied_project_is_still_finished(maxent, tmp_path_factory):
    maxent("batch", make_series(maxent, 2))
    copy = shutil.copytree(maxent.folder, tmp_path_factory.mktemp("elsewhere") / "{odd} [name]")
    assert left_to_do(maxent("batch", copy / "job.yaml").stderr) == 0


def test_damaged_and_foreign_state(maxent):
    maxent("batch", make_series(maxent, 3))
    (journal,) = journals(maxent)
    whole = journal.read_text()
    journal.write_text(whole[:-20])
    assert len(redone(maxent)) == 1
    journal.write_text(whole.replace('"version":1', '"version":2'))
    assert "another version" in maxent("batch", "job.yaml", status=2).stderr


def test_the_last_outputs_are_read_again_after_a_restart(maxent):
    maxent("batch", make_series(maxent, 2))
    (journal,) = journals(maxent)
    header, *records = map(json.loads, journal.read_text().splitlines())
    records[0]["outputs"][0]["digest"] += 1  # as if the file had kept its size and times, but lost its data
    for boot, count in ((header["boot"], 0), ("earlier", 1)):
        journal.write_text("".join(json.dumps(line) + "\n" for line in [{**header, "boot": boot}, *records]))
        assert len(redone(maxent)) == count


def test_only_old_temporary_files_are_removed(maxent):
    (maxent.folder / "done").mkdir()
    old, recent, other = (maxent.folder / "done" / name for name in (".maxent-1.part", ".maxent-2.part", "a.part"))
    for path in (old, recent, other):
        path.touch()
    for path in (old, other):
        os.utime(path, (0, 0))
    maxent("batch", make_series(maxent, 1))
    assert [path.exists() for path in (old, recent, other)] == [False, True, True]


@pytest.mark.heavy
def test_fifty_kills_change_nothing(maxent):
    job = make_series(maxent, 300, device="cpu", residual="done/{stem}_residual.npy")
    maxent("batch", job, "--set", "output=calm/{stem}.npy", "--set", "residual=calm/{stem}_residual.npy")
    calm = contents(maxent.folder / "calm")
    rng = random.Random(0)
    kills = 0
    while kills < 50:
        count = len(times(maxent.folder / "done"))
        with start(maxent) as process:
            # Some kills come during the start, and the others among the solves and writes.
            if rng.random() < 0.8:
                wait_until(lambda: process.poll() is not None or len(times(maxent.folder / "done")) > count)  # noqa: B023
            time.sleep(rng.random() ** 2 * 0.05)
            process.kill()
        kills += process.returncode == -signal.SIGKILL
        written = contents(maxent.folder / "done")
        assert all(calm[name] == data for name, data in written.items())
        if len(written) == len(calm) and kills < 50:
            maxent("batch", job)
            assert contents(maxent.folder / "done") == calm
            shutil.rmtree(maxent.folder / "done")
    most_in_flight = 12
    assert left_to_do(maxent("batch", job).stderr) <= 300 - len(written) // 2 + most_in_flight
    assert contents(maxent.folder / "done") == calm
    assert {row["status"] for row in rows(maxent.folder / "done")} == {"done"}


@pytest.mark.heavy
def test_sigterm_stops_cleanly(maxent):
    make_series(maxent, 1, device="cpu")
    for number in range(1, 5000):
        os.link(maxent.folder / "raw/f0.npy", maxent.folder / f"raw/f{number}.npy")
    with start(maxent) as process:
        wait_until(lambda: times(maxent.folder / "done"))
        process.terminate()
        assert "Stopped" in process.stderr.read()
    assert process.returncode == -signal.SIGTERM
    finished = [row["output"] for row in rows(maxent.folder / "done") if row["status"] == "done"]
    assert sorted(finished) == sorted(f"done/{name}.npy" for name in times(maxent.folder / "done"))
    assert not list(maxent.folder.glob("done/.*.part"))
    assert 0 < left_to_do(maxent("batch", "job.yaml", "--dry-run").stderr) == 5000 - len(finished)


def test_shards_share_a_folder_and_a_summary(maxent):
    make_series(maxent, 10)
    assert redone(maxent, "--shard", "1/4") == ["f1", "f5", "f9"]
    assert [row["status"] for row in rows(maxent.folder / "done")][:3] == ["pending", "done", "pending"]
    (maxent.folder / "raw/f3.npy").write_text("broken")
    processes = [start(maxent, "--shard", f"{number}/4") for number in (1, 2, 3, 4)]
    assert [left_to_do(process.communicate()[1]) for process in processes] == [0, 2, 2, 3]
    assert [process.returncode for process in processes] == [0, 0, 4, 0]
    assert [row["status"] for row in rows(maxent.folder / "done")] == ["done"] * 3 + ["failed"] + ["done"] * 6
    np.save(maxent.folder / "raw/f3.npy", observed())
    assert redone(maxent) == ["f3"]


def test_the_shard_comes_from_the_array_variables(maxent):
    def array(**values):
        return {**os.environ, **{f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}}

    job = make_series(maxent, 4)
    maxent("batch", job, env=array(ID=15, COUNT=3, MIN=10, MAX=20, STEP=5))
    assert list(times(maxent.folder / "done")) == ["f1"]
    uneven = array(ID=2, COUNT=3, MIN=1, MAX=7, STEP=1)
    assert "--shard" in maxent("batch", job, env=uneven, status=2).stderr
    assert left_to_do(maxent("batch", job, "--shard", "0/1", env=uneven).stderr) == 3
    for bad in ("5/4", "1/0", "2", "a/b"):
        assert "expected I/N" in maxent("batch", batch_job(maxent), "--shard", bad, status=2).stderr
