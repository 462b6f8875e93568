"""Measures PSFs from stars, grids of PSFs, oversampling and error bars on simulations.

python bench/psf.py build/maxent [--device cuda] [stars grid oversampling errors]
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psf_scenes as scenes
from psf_scenes import SKY, Array, decibels
from scipy import ndimage

PHOTONS = {"model": "poisson", "gain": 1, "offset": 0, "read_noise": 0}
ENTROPY = {"prior": "gradient", "alpha": 0.08}


@dataclass
class Program:
    path: Path
    device: str
    folder: Path
    seconds: float = 0

    def stored(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.stored(f"{name}_{key}", inner) for key, inner in value.items()}
        if not isinstance(value, np.ndarray):
            return value
        np.save(self.folder / f"{name}.npy", value.astype(np.float32))
        return f"{name}.npy"

    def __call__(self, *command: str, **keys: Any) -> Array:
        job = {
            "noise": PHOTONS,
            "entropy": ENTROPY,
            "device": self.device,
            "output": "out.npy",
            "report": "report.json",
        }
        (self.folder / "job.json").write_text(json.dumps(self.stored("job", job | keys)))
        words = [str(self.path), *(command or ["run"]), "job.json"]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        if not command:
            self.seconds = json.loads((self.folder / "report.json").read_text())["seconds"]["solve"]
        return np.asarray(np.load(self.folder / "out.npy"), float)


def stars(program: Program, rng: np.random.Generator) -> None:
    side = 384
    for fwhm in (2.0, 3.2, 5.0):
        true = scenes.moffat(fwhm, 20)
        light = SKY + scenes.stars(np.full((side, side), fwhm), 150, rng)
        field = rng.poisson(light).clip(max=20000)
        measured = program("psf", "-o", "out.npy", input=field, psf={"stars": "input"})
        truth = scenes.nebula(160, rng)
        data = rng.poisson(scenes.blurred(truth, true))
        scores = [decibels(program(input=data, psf=psf), truth) for psf in (measured, true)]
        error = scenes.fwhm_of(measured) / scenes.fwhm_of(true) - 1
        print(f"stars, FWHM {fwhm}: measured {error:+.2%}; {scores[0]:.2f} dB, with the true PSF {scores[1]:.2f} dB")


def grid(program: Program, rng: np.random.Generator) -> None:
    side, count = 320, 5
    widths = scenes.doubling_width(side, 2.5)
    centres = np.arange(count) * side // count + side // count // 2
    given = np.array([[scenes.moffat(widths[y, x]) for x in centres] for y in centres])
    field = rng.poisson(SKY + scenes.stars(scenes.doubling_width(3 * side, 2.5), 900, rng))
    trials = [2.5, 2.75, 3, 3.25, 3.5, 4, 4.5, 5]
    for peak in (3000, 30000):
        truth = scenes.nebula(side, rng, peak)
        data = rng.poisson(scenes.blurred_unevenly(truth, widths))
        singles = [program(input=data, psf=scenes.moffat(fwhm)) for fwhm in trials]
        print(
            f"grid, peak {peak}: the best single PSF {max(decibels(image, truth) for image in singles):.2f} dB;"
            f" each pixel's own {decibels(scenes.interpolated(singles, trials, widths), truth):.2f} dB"
        )
        for name, psf in {"given": {"file": given}, "from stars": {"stars": field}}.items():
            print(
                f"  {count} x {count}, {name}: {decibels(program(input=data, psf=psf | {'grid': count}), truth):.2f} dB"
            )


def oversampling(program: Program, rng: np.random.Generator) -> None:
    truth = scenes.nebula(192, rng)
    for factor in (2, 3):
        psf = scenes.moffat(1.2 * factor)
        data = rng.poisson(scenes.binned(scenes.blurred(truth, psf), factor))
        automatic = {"input": data, "noise": "auto", "entropy": "auto"}
        coarse = program(psf={"file": psf, "sampling": factor}, **automatic)
        enlarged = ndimage.zoom(coarse, factor, order=3, grid_mode=True, mode="reflect")
        fine = program(psf=psf, oversample=factor, **automatic)
        print(
            f"oversample {factor}: {decibels(fine, truth):.2f} dB, flux x{fine.mean() / data.mean():.4f};"
            f" on the input's grid, then interpolated: {decibels(enlarged, truth):.2f} dB"
        )


def errors(program: Program, rng: np.random.Generator) -> None:
    side, draws, predictions = 96, 200, 6
    labels = scenes.apertures(side)
    psf = scenes.moffat(3, 8)
    bright = scenes.blurred(scenes.nebula(side, rng), psf)
    cases = {
        "Poisson, sky 100": (rng.poisson(bright, (draws, side, side)), PHOTONS),
        "Poisson, sky 2": (rng.poisson(bright / 50, (draws, side, side)), PHOTONS),
        "Gaussian, sigma 20": (rng.normal(bright, 20, (draws, side, side)), {"sigma": 20}),
    }
    for name, (data, noise) in cases.items():
        job: dict[str, Any] = {"psf": psf, "noise": noise, "axes": "tyx"}
        images = program(input=data, **job)
        scatter = np.std([np.bincount(labels.ravel(), image.ravel())[1:] for image in images], 0, ddof=1)
        program(input=data[:predictions], **job)
        plain = program.seconds
        program(input=data[:predictions], errors={"map": "map.npy", "regions": labels, "table": "table.csv"}, **job)
        ratios = (
            np.genfromtxt(program.folder / "table.csv", delimiter=",", names=True)["error"].reshape(-1, len(scatter))
            / scatter
        )
        pixels = np.load(program.folder / "map.npy") / images.std(0, ddof=1)
        print(
            f"errors, {name}: regions' median {np.median(ratios):.3f}, {np.mean(abs(ratios - 1) < 0.3):.1%} within 30%;"
            f" pixels' median {np.median(pixels):.3f}; cost {program.seconds / plain - 1:.1f} solves"
        )


def main() -> None:
    measurements = {task.__name__: task for task in (stars, grid, oversampling, errors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*", default=list(measurements))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Program(options.program.resolve(), options.device, Path(folder))
        for name in options.names:
            measurements[name](program, np.random.default_rng(options.seed))


if __name__ == "__main__":
    main()
