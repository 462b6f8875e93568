"""The figures of docs/method.md: how good the automatic result is, and what it does to photometry.

python bench/quality.py build/maxent [--device cuda] [PART...]
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
from harness import Array, Program, moffat, observe, print_heading, print_row, sky, smoothed
from scipy import ndimage
from skimage import data, restoration

SIDE = 300
REACH = 15


def disc(radius: float) -> Array:
    fine = np.hypot(*(np.mgrid[: 31 * 5, : 31 * 5] - 77) / 5) <= radius
    psf = fine.reshape(31, 5, 31, 5).sum((1, 3))
    return psf / psf.sum()


def elongated(along: float, across: float) -> Array:
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    psf = np.exp(-(((0.8 * x + 0.6 * y) / along) ** 2 + ((0.6 * x - 0.8 * y) / across) ** 2) / 2)
    return psf / psf.sum()


def scenes(rng: np.random.Generator) -> Iterator[tuple[str, Array, Array, float | None]]:
    """Name, scene, PSF and sigma. The pictures are those that come with scikit-image."""

    def crop(picture: Array, peak: float) -> Array:
        part = picture[: SIDE + 2 * REACH, : SIDE + 2 * REACH].astype(float)
        return part * peak / part.max()

    shape = (SIDE + 2 * REACH,) * 2
    threads = np.exp(-((smoothed(rng.normal(size=shape), 12) * 900) ** 2))
    yield "coins", crop(data.coins(), 255), disc(3.2), 1.5
    yield "moon", crop(data.moon()[20:, 40:], 255), elongated(2.6, 1.3), 1.0
    yield "brick", crop(data.brick(), 255), moffat(31, 3.2), 4.0
    yield "cat", crop(data.chelsea()[..., 1], 600), elongated(2.2, 1.1), None
    yield "cell", crop(data.cell()[230:, 220:], 150), moffat(31, 6), None
    yield "filaments", 8 + 300 * threads, elongated(1.9, 1.9), None
    yield "stars", sky(shape, rng), moffat(31, 5), None
    yield "stars, Gaussian noise", sky(shape, rng), elongated(2.0, 1.4), 6.0


def pictures(program: Program) -> None:
    print_heading("Scene", "Input, dB", "Wiener", "Richardson-Lucy", "maxent", "maxent at its best alpha", "Prior")
    rng = np.random.default_rng(5)
    rows = []
    for name, scene, psf, sigma in scenes(rng):
        observed = observe(scene, psf, sigma, rng)
        truth = scene[REACH:-REACH, REACH:-REACH]

        def psnr(image: Array, truth: Array = truth) -> float:
            """Away from the edges, where scikit-image's methods ring."""
            return float(10 * np.log10(truth.max() ** 2 / np.mean((image - truth)[20:-20, 20:-20] ** 2)))

        peak = observed.max()
        padded = np.pad(observed.clip(1e-3) / peak, 40, "symmetric")
        wiener = psnr(peak * restoration.unsupervised_wiener(padded, psf, clip=False, rng=rng)[0][40:-40, 40:-40])
        lucy = max(
            psnr(peak * restoration.richardson_lucy(padded, psf, count, clip=False)[40:-40, 40:-40])
            for count in (2, 3, 5, 8, 12, 20, 30, 50, 80, 130, 200, 320)
        )
        run = program(input=observed, psf=psf)
        ours = best = psnr(run.image)
        config = {key: value for key, value in run.report["config"].items() if key not in ("output", "report")}
        for factor in (0.25, 0.5, 2, 4):
            entropy = config["entropy"] | {"alpha": factor * config["entropy"]["alpha"]}
            best = max(best, psnr(program(**config | {"entropy": entropy}).image))
        rows.append([psnr(observed), wiener, lucy, ours, best])
        print_row(name, *(f"{value:.1f}" for value in rows[-1]), config["entropy"]["prior"])
    print_row("mean", *(f"{value:.1f}" for value in np.mean(rows, 0)), "")


def photometry(program: Program) -> None:
    """Stars on a grid, measured in circles of 2.5 FWHM less the mean sky between them.

    The same measurement of the input is subtracted, which takes out the noise that the circle itself holds.
    """
    rng = np.random.default_rng(6)
    level, spacing, count, psf = 100, 40, 18, moffat(31, 4)
    noise_in_psf = np.sqrt(level / (psf**2).sum())  # the error of a PSF-weighted flux
    strengths = np.resize([3, 5, 10, 20, 50, 200], count * count)
    rng.shuffle(strengths)
    side = spacing * count
    stars = np.zeros((side, side))
    stars[spacing // 2 :: spacing, spacing // 2 :: spacing] = strengths.reshape(count, count) * noise_in_psf
    observed = observe(np.pad(level + stars, REACH, constant_values=level), psf, None, rng)
    distance, nearest = ndimage.distance_transform_edt(stars == 0, return_indices=True)
    labels = np.where(distance <= 10, 1 + nearest[0] // spacing * count + nearest[1] // spacing, 0)

    print_heading("Prior", *(f"{strength} sigma" for strength in np.unique(strengths)))
    for prior in ("auto", "pixel", "gradient", "curvature"):
        change = program(input=observed, psf=psf, entropy={"prior": prior}).image - observed
        gained = ndimage.sum_labels(change - change[distance > 15].mean(), labels, np.arange(1, count * count + 1))
        errors = gained / (strengths * noise_in_psf)
        print_row(prior, *(f"{errors[strengths == strength].mean():+.1%}" for strength in np.unique(strengths)))


def main() -> None:
    parts = {"pictures": pictures, "photometry": photometry}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("parts", nargs="*", help=f"by default all of {', '.join(parts)}")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore", FutureWarning)
    for part in options.parts or parts:
        parts[part](Program(options.program, options.device))


if __name__ == "__main__":
    main()
