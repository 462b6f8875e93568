"""Times `maxent batch` from files to files, against the solver alone, the disk and a shell loop of `maxent run`.

python bench/batch.py build/maxent --device cuda
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

SERIES = {64: 3096, 256: 500, 2048: 200}  # frames, by side
DISTINCT_FRAMES = 4
STACK_PIXELS = 1 << 25
LOOPED_FRAMES = 3
SIGMA = 1.5  # of the PSF, in pixels
SETTINGS: dict[str, Any] = {
    "psf": {"model": "gaussian", "fwhm": 2.355 * SIGMA},
    "noise": {"model": "gaussian", "sigma": 3, "saturation": "none"},
    "entropy": {"prior": "pixel", "alpha": 0.1, "default": 100, "signed": False},
}


def make_frame(side: int, seed: int) -> NDArray[np.float32]:
    """Points and clouds on a sky of 100, blurred, with Gaussian noise of 3."""
    if side > 512:
        return np.tile(make_frame(512, seed), (side // 512, side // 512))
    rng = np.random.default_rng(seed)
    squared = np.fft.fftfreq(side)[:, None] ** 2 + np.fft.rfftfreq(side) ** 2

    def blurred(image: NDArray[np.float64], sigma: float) -> NDArray[np.float64]:
        return np.fft.irfft2(np.fft.rfft2(image) * np.exp(-2 * np.pi**2 * sigma**2 * squared))

    scene = 100 + 3000.0 * (rng.random((side, side)) < 0.003) + 200 * blurred(rng.normal(size=(side, side)), 4)
    return np.asarray(rng.normal(blurred(scene, SIGMA), 3), np.float32)


@dataclass
class Bench:
    program: Path
    folder: Path

    def call(self, *words: str) -> float:
        """Seconds."""
        start = time.perf_counter()
        done = subprocess.run([self.program, *words], cwd=self.folder, capture_output=True, text=True)
        if done.returncode not in (0, 3, 4) or "\nFailed" in done.stderr:
            raise RuntimeError(done.stderr)
        return time.perf_counter() - start

    def make_series(self, side: int, count: int) -> list[NDArray[np.float32]]:
        """Links to a few distinct frames, which are therefore read from the page cache."""
        for name in ("raw", "done"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / "raw").mkdir()
        frames = [make_frame(side, seed) for seed in range(DISTINCT_FRAMES)]
        for number in range(count):
            path = self.folder / f"raw/{number}.tif"
            if number < DISTINCT_FRAMES:
                tifffile.imwrite(path, frames[number])
            else:
                os.link(path.with_stem(str(number % DISTINCT_FRAMES)), path)
        return frames

    def solver_seconds(self, frames: list[NDArray[np.float32]], count: int) -> float:
        """The report's solve time for the frames as one stack in memory, scaled to `count`."""
        depth = min(count, STACK_PIXELS // frames[0].size)
        np.save(self.folder / "stack.npy", np.stack([frames[number % len(frames)] for number in range(depth)]))
        self.call("run", "job.yaml", "-o", "out.npy", "--set=input=stack.npy", "--set=axes=tyx", "--set=report=r.json")
        return float(json.loads((self.folder / "r.json").read_text())["seconds"]["solve"]) * count / depth

    def disk_seconds(self, count: int) -> float:
        """Copying the files, four at a time."""
        copies = self.folder / "copies"
        copies.mkdir()
        names = "\n".join(f"raw/{number}.tif" for number in range(count))
        command = ["xargs", "-P4", f"-n{-(-count // 4)}", "cp", "--reflink=never", "-t", "copies"]
        start = time.perf_counter()
        subprocess.run(command, input=names, text=True, cwd=self.folder, check=True)
        seconds = time.perf_counter() - start
        shutil.rmtree(copies)
        return seconds

    def time_series(self, side: int, count: int) -> None:
        frames = self.make_series(side, count)
        solver = self.solver_seconds(frames, count)
        disk = self.disk_seconds(count)
        whole = self.call("batch", "job.yaml")
        assert len(list(self.folder.glob("done/*.tif"))) == count
        rerun = self.call("batch", "job.yaml")
        start_up = self.call("batch", "job.yaml", "--set=input=raw/0.tif", "--set=output=one/{stem}.tif")
        shutil.rmtree(self.folder / "one")

        def rate(seconds: float) -> str:
            return f"{seconds:7.3f} s {count * side**2 / seconds / 1e6:8.1f} Mpixel/s"

        bound = max(solver, disk)
        steady = max(whole - start_up, 1e-3) * count / max(count - 1, 1)
        print(f"{count} frames of {side} x {side}")
        print(f"  solver alone       {rate(solver)}")
        print(f"  disk alone         {rate(disk)}")
        print(f"  batch              {rate(whole)}  {bound / whole:4.0%} of the slower of those")
        print(f"  less its start-up  {rate(steady)}  {bound / steady:4.0%} (a batch of one frame: {start_up:.3f} s)")
        print(f"  rerun              {rerun:7.3f} s")
        if side == min(SERIES):
            runs = [("run", "job.yaml", "-o", "out.tif", f"--set=input=raw/{n}.tif") for n in range(LOOPED_FRAMES)]
            loop = sum(self.call(*words) for words in runs) * count / LOOPED_FRAMES
            print(f"  shell loop         {rate(loop)}  the batch is {loop / whole:.0f} times as fast")

    def peak_megabytes(self, count: int) -> float:
        """Sampled from /proc, since a child's ru_maxrss starts at its parent's."""
        self.make_series(min(SERIES), count)
        peak = 0
        with subprocess.Popen([self.program, "batch", "job.yaml"], cwd=self.folder, stderr=subprocess.DEVNULL) as batch:
            while batch.poll() is None:
                sizes = re.findall(r"Vm(?:HWM|RSS):\s+(\d+)", Path(f"/proc/{batch.pid}/status").read_text())
                peak = max([peak, *map(int, sizes)])
                time.sleep(0.005)
        return peak / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--sides", type=int, nargs="*", choices=list(SERIES), default=list(SERIES))
    parser.add_argument("--share", type=float, default=1, help="the share of each series to run")
    parser.add_argument("--iterations", default="auto", help="a small limit shows the cost of all but the solve")
    parser.add_argument("--folder", type=Path, help="where to put the files; the largest series writes 3.4 GB")
    arguments = parser.parse_args()
    job = {
        "input": "raw",
        "output": "done/{stem}.tif",
        **SETTINGS,
        "solver": {"max_iterations": arguments.iterations},
        "device": "cuda:0" if arguments.device == "cuda" else "cpu",
    }
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        bench = Bench(arguments.program.resolve(), Path(folder))
        (bench.folder / "job.yaml").write_text(json.dumps(job))
        for side in arguments.sides:
            bench.time_series(side, max(round(SERIES[side] * arguments.share), DISTINCT_FRAMES))
        print("Peak host memory")
        for count in (5000, 10000):
            print(f"  {count:5} frames of 64 x 64  {bench.peak_megabytes(count):.0f} MB")


if __name__ == "__main__":
    main()
