"""The figures of docs/performance.md: the program beside an array-library solver, in one run.

python bench/speed.py build --device cuda [PART...]

The build needs MAXENT_BENCH=ON. On a GPU the peer needs CuPy.
"""

import argparse
import importlib
import json
import subprocess
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import tifffile
from baseline import Baseline
from harness import PHOTONS, Array, Program, moffat, observe, print_heading, print_row, sky, widefield

ACCURACY = 3e-3
MOST_ITERATIONS = 3000
FWHM_BY_SIDE = {9: 2.2, 25: 4.5, 65: 10.0, 129: 18.0}


@dataclass
class Case:
    data: Array
    psf: Array
    sigma: float | None

    @classmethod
    def of(cls, shape: tuple[int, ...], psf: Array, sigma: float | None) -> "Case":
        rng = np.random.default_rng(1)
        field = tuple(n + k - 1 for n, k in zip(shape, psf.shape, strict=True))
        return cls(observe(sky(field, rng), psf, sigma, rng), psf, sigma)

    @property
    def entropy(self) -> dict[str, Any]:
        level = float(self.data.mean())
        alpha = 0.015 * (1 if self.sigma is None else level / self.sigma**2)
        return {"prior": "pixel", "alpha": alpha, "default": level, "signed": False}

    def keys(self, program: Program) -> dict[str, Any]:
        noise = PHOTONS if self.sigma is None else {"sigma": self.sigma}
        return {"input": program.save("data", self.data), "psf": self.psf, "noise": noise, "entropy": self.entropy}


@dataclass
class Bench:
    build: Path
    program: Program
    xp: Any

    @property
    def on_gpu(self) -> bool:
        return self.xp is not np

    def lines_of(self, name: str, *arguments: object) -> list[dict[str, Any]]:
        text = subprocess.check_output([self.build / "bench" / name, *map(str, arguments)], text=True)
        return [json.loads(line) for line in text.splitlines()]

    def race(self, case: Case, label: str) -> float:
        """Both solvers' time to come within ACCURACY of the optimum. Returns the peer's time an iteration."""
        keys = case.keys(self.program)
        optimum = self.xp.array(self.program(**keys, solver={"tolerance": 2e-4, "max_iterations": 20000}).image)
        weights = 1 / (optimum + optimum.mean())

        def error(image: Array) -> float:
            return float((((image - optimum) * weights) ** 2).mean() ** 0.5)

        peer = Baseline(self.xp, case.data, case.psf, case.sigma, case.entropy["alpha"], case.entropy["default"])
        # The peer is told when to stop. Its time for that many iterations is measured on the first forty.
        close = (
            n for n, root in enumerate(islice(peer.roots(), MOST_ITERATIONS), 1) if error(peer.image(root)) <= ACCURACY
        )
        needed = next(close, MOST_ITERATIONS)
        timed = min(needed, 40)
        start = time.perf_counter()
        float(peer.image(next(islice(peer.roots(), timed - 1, None))).sum())
        each = (time.perf_counter() - start) / timed
        ours = self.program(**keys)
        theirs = f"{'over ' * (needed == MOST_ITERATIONS)}{needed * each:.3f} ({needed})"
        noise = "Poisson" if case.sigma is None else "Gaussian"
        print_row(
            label,
            noise,
            theirs,
            f"{ours.seconds:.4f} ({ours.iterations:.0f})",
            f"{error(self.xp.array(ours.image)):.1e}",
            f"{needed * each / ours.seconds:.1f}x",
        )
        return each

    def shapes(self) -> None:
        sizes = [(256, 256), (723, 723), (2048, 2048), (3000, 5000)] if self.on_gpu else [(256, 256), (723, 723)]
        print_heading("Image, PSF", "Noise", "Peer, s (iterations)", "maxent, s (iterations)", "Error", "Ratio")
        others = []
        for row, shape in enumerate(sizes):
            for column, (side, fwhm) in enumerate(FWHM_BY_SIDE.items()):
                case = Case.of(shape, moffat(side, fwhm), 5.0 if (row + column) % 2 else None)
                label = f"{shape[0]}x{shape[1]}, {side}"
                each = self.race(case, label)
                if row + column == len(sizes) - 1 or row == column == 3:
                    others.append(
                        [label, *(f"{each / self.iteration_seconds(case, p):.1f}x" for p in ("gradient", "curvature"))]
                    )
        print_heading("Image, PSF", "`gradient`, an iteration", "`curvature`, an iteration")
        for cells in others:
            print_row(*cells)

    def iteration_seconds(self, case: Case, prior: str) -> float:
        keys = case.keys(self.program) | {"entropy": {"prior": prior, "alpha": 0.05}}
        run = self.program(**keys, solver={"tolerance": 1e-9, "max_iterations": 200})
        return run.seconds / run.iterations

    def convolution(self) -> None:
        if not self.on_gpu:
            return
        print_heading("Tile side", "Copy, Gpixel/s", "cuFFT", "Fused", "Ratio")
        for line in self.lines_of("bench_convolution", 64, 128, 256, 384, 512, 640, 768, 1024, 1536, 2048):
            print_row(line["side"], line["copy"], line["cufft"], line["fused"], f"{line['fused'] / line['cufft']:.1f}x")

    def dropping(self) -> None:
        print_heading("Scene", "Convolution", "Index lists, s", "Repacking", "No dropping")
        for line in self.lines_of("bench_dropping", self.program.device, *((4096, 256) if self.on_gpu else (768, 128))):
            times = (line[strategy] for strategy in ("index_list", "repacking", "no_dropping"))
            print_row(line["scene"], "fused" if line["fused"] else "library", *times)

    def scaling(self) -> None:
        small, limit = (4096, "2GB") if self.on_gpu else (512, "100MB")
        case = Case.of((small, small), moffat(25, 4.5), None)
        print_heading("Image", "ns a pixel", f"Memory, MB (limit {limit})")
        keys = case.keys(self.program)
        for repeats in (1, 4):
            image = np.pad(case.data, (0, (repeats - 1) * small), "symmetric")
            # The limit also bounds the host's arrays, so they are first solved with none, for the time alone.
            run = self.program(**keys | {"input": image})
            limited = self.program(
                **keys | {"input": str(Path(self.program.scratch.name, "input.npy"))}, memory_limit=limit
            )
            print_row(
                f"{repeats * small}²", f"{1e9 * run.seconds / image.size:.2f}", limited.report["memory_bytes"] // 10**6
            )

    def automatic(self) -> None:
        print_heading("Image", "Automatic solve, s", "With its choices fixed", "Whole process, 16-bit TIFF")
        for side in (512, 2048, 4096) if self.on_gpu else (512,):
            case = Case.of((side, side), moffat(25, 4.5), None)
            path = Path(self.program.scratch.name, "camera.tif")
            tifffile.imwrite(path, (2 * case.data + 100).astype(np.uint16))
            run = self.program(input=str(path), psf=case.psf, output="out.tif")
            fixed = self.program(**run.report["config"])
            print_row(f"{side}²", f"{run.seconds:.3f}", f"{fixed.seconds:.3f}", f"{run.wall_seconds:.2f}")

    def volume(self) -> None:
        shape, psf = ((64, 1024, 1024), widefield(31, 65)) if self.on_gpu else ((32, 128, 128), widefield(15, 33))
        case = Case.of(shape, psf, None)
        print_heading("Stack, PSF", "Noise", "Peer, s (iterations)", "maxent, s (iterations)", "Error", "Ratio")
        self.race(case, f"{'x'.join(map(str, shape))}, {'x'.join(map(str, psf.shape))}")
        run = self.program(input=case.data.astype(np.uint16), psf=psf)
        print(
            f"\nAt default settings: {run.wall_seconds:.1f} s for the whole process, {run.seconds:.1f} s of it solving."
        )


def main() -> None:
    parts = ["shapes", "convolution", "dropping", "scaling", "automatic", "volume"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("parts", nargs="*", help=f"by default all of {', '.join(parts)}")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    options = parser.parse_intermixed_args()
    program = Program(str(options.build.resolve() / "maxent"), options.device)
    print(subprocess.check_output([program.path, "info"], text=True))
    bench = Bench(options.build, program, importlib.import_module("cupy") if options.device == "cuda" else np)
    with scipy.fft.set_workers(-1):
        for part in options.parts or parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
