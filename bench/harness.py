"""Scenes for the benchmarks, and a way to run the program on them."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from scipy import signal

Array = Any
PHOTONS = {"model": "poisson", "gain": 1, "offset": 0, "read_noise": 0}


@dataclass
class Run:
    image: Array
    report: dict[str, Any]
    wall_seconds: float

    @property
    def seconds(self) -> float:
        return float(self.report["seconds"]["solve"])

    @property
    def iterations(self) -> float:
        return float(np.mean(self.report["planes"][0]["tile_iterations"]))


@dataclass
class Program:
    path: str
    device: str
    scratch: tempfile.TemporaryDirectory[str] = field(default_factory=tempfile.TemporaryDirectory)

    def save(self, name: str, array: Array) -> str:
        np.save(Path(self.scratch.name, name), array)
        return str(Path(self.scratch.name, f"{name}.npy"))

    def __call__(self, **keys: Any) -> Run:
        """Arrays among the keys are saved first. A solve that stops at its iteration limit is no failure."""
        folder = Path(self.scratch.name)
        job = {key: self.save(key, value) if isinstance(value, np.ndarray) else value for key, value in keys.items()}
        job = {"output": "out.npy", "report": "report.json", "device": self.device, **job}
        (folder / "job.json").write_text(json.dumps(job))
        start = time.perf_counter()
        done = subprocess.run([self.path, "run", folder / "job.json"], capture_output=True, text=True)
        wall = time.perf_counter() - start
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr)
        image = np.load(folder / "out.npy", mmap_mode="c") if job["output"] == "out.npy" else None
        return Run(image, json.loads((folder / "report.json").read_text()), wall)


def moffat(side: int, fwhm: float) -> Array:
    radius = np.hypot(*np.mgrid[:side, :side] - side // 2)
    psf = (1 + 4 * (2 ** (1 / 3.5) - 1) * (radius / fwhm) ** 2) ** -3.5
    return psf / psf.sum()


def widefield(depth: int, side: int) -> Array:
    """A double cone of Gaussians."""
    z, y, x = np.ogrid[-(depth // 2) : depth // 2 + 1, -(side // 2) : side // 2 + 1, -(side // 2) : side // 2 + 1]
    width = 1.4 * np.hypot(1, z / 2)
    psf = np.exp(-(x**2 + y**2) / (2 * width**2) - (z / (0.35 * depth)) ** 2) / width**2
    return psf / psf.sum()


def smoothed(image: Array, sigma: float) -> Array:
    """By a Gaussian, around the edges."""
    squared = sum(k**2 for k in np.meshgrid(*map(np.fft.fftfreq, image.shape), indexing="ij", sparse=True))
    transfer = np.exp(-2 * np.pi**2 * sigma**2 * np.asarray(squared, np.float32)[..., : image.shape[-1] // 2 + 1])
    return scipy.fft.irfftn(scipy.fft.rfftn(image, workers=-1) * transfer, image.shape, workers=-1)


def sky(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Stars from 200 to 100,000 counts, ten times fewer for each factor of ten, on clouds of about 40."""
    stars = np.zeros(shape, np.float32)
    count = stars.size // 900
    stars[tuple(rng.integers(0, side, count) for side in shape)] = 200 / rng.uniform(0.002, 1, count)
    clouds = smoothed(rng.standard_normal(shape, np.float32), 8)
    return smoothed(stars, 0.9).clip(0) + 30 * np.exp(0.8 * clouds / clouds.std())


def observe(scene: Array, psf: Array, sigma: float | None, rng: np.random.Generator) -> Array:
    """The part that the PSF wholly covers, with Gaussian noise or, for no `sigma`, photon noise."""
    with scipy.fft.set_workers(-1):
        blurred = signal.fftconvolve(scene.astype(np.float32), psf.astype(np.float32), "valid").clip(0)
    noisy = rng.poisson(blurred) if sigma is None else blurred + sigma * rng.standard_normal(blurred.shape, np.float32)
    return noisy.astype(np.float32)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
