"""Simulated skies and optics for the PSF measurements and tests."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

Array = NDArray[np.float64]
SKY = 100.0


def moffat(fwhm: float, radius: int = 16, shift: tuple[float, float] = (0, 0), beta: float = 3) -> Array:
    """Integrated over pixels, with its centre `shift` from the middle."""
    points = 5
    axis = (np.arange((2 * radius + 1) * points) + 0.5) / points - radius - 0.5
    squared = (axis[:, None] - shift[0]) ** 2 + (axis - shift[1]) ** 2
    psf = binned((1 + 4 * (2 ** (1 / beta) - 1) * squared / fwhm**2) ** -beta, points)
    return np.asarray(psf / psf.sum())


def binned(image: Array, factor: int) -> Array:
    return np.asarray(image.reshape(image.shape[0] // factor, factor, -1, factor).mean((1, 3)))


def fwhm_of(psf: Array) -> float:
    """The diameter of a disc with the area that lies above half the peak."""
    zoom = 16
    fine = ndimage.zoom(psf, zoom, order=5, grid_mode=True, mode="grid-constant")
    return float(2 * np.sqrt((fine > fine.max() / 2).sum() / np.pi) / zoom)


def nebula(side: int, rng: np.random.Generator, peak: float = 3000) -> Array:
    """Filaments on the sky, a few pixels wide."""
    field = ndimage.gaussian_filter(rng.normal(size=(side, side)), 5)
    cloud = ndimage.gaussian_filter(rng.normal(size=(side, side)), 10)
    light = np.exp(-((field / field.std() / 0.25) ** 2) + 0.5 * cloud / cloud.std())
    return np.asarray(SKY + peak * light / light.max())


def blurred(scene: Array, psf: Array) -> Array:
    padded = np.pad(scene, [(side // 2, side // 2) for side in psf.shape], "reflect")
    return np.asarray(signal.fftconvolve(padded, psf, "valid"))


def interpolated(images: list[Array], widths: list[float], fwhm: Array) -> Array:
    """Each pixel from the images whose `widths` are nearest to its `fwhm`."""
    return np.asarray(np.sum([np.interp(fwhm, widths, row) for row in np.eye(len(widths))] * np.array(images), 0))


def blurred_unevenly(scene: Array, fwhm: Array) -> Array:
    """Each pixel sees the scene through a Moffat PSF of its own width."""
    widths = list(np.linspace(fwhm.min(), fwhm.max(), 16))
    return interpolated([blurred(scene, moffat(width)) for width in widths], widths, fwhm)


def doubling_width(side: int, centre: float) -> Array:
    """A FWHM that grows as the square of the radius, to twice its central value in the corners."""
    axis = np.linspace(-1, 1, side)
    return centre * (1 + (axis[:, None] ** 2 + axis**2) / 2)


def stars(fwhm: Array, count: int, rng: np.random.Generator) -> Array:
    """Stars at random places in a square field of these widths, with fluxes spread over a factor of 300."""
    side, radius = len(fwhm), 20
    field = np.zeros((side + 2 * radius,) * 2)
    for y, x in rng.integers(side, size=(count, 2)):
        star = moffat(fwhm[y, x], radius, (rng.uniform(-0.5, 0.5), rng.uniform(-0.5, 0.5)))
        field[y : y + 2 * radius + 1, x : x + 2 * radius + 1] += 2e3 * 300 ** rng.random() * star
    return field[radius:-radius, radius:-radius]


def apertures(side: int, cell: int = 16) -> NDArray[np.int32]:
    """Discs with radii from 1.5 to 7.5 pixels, one in each cell."""
    y, x = np.indices((side, side))
    label = y // cell * (side // cell) + x // cell + 1
    inside = np.hypot(y % cell - cell // 2, x % cell - cell // 2) <= 1.5 + label % 7
    return np.asarray(label * inside, np.int32)


def decibels(image: Array, truth: Array) -> float:
    """The truth's variance over the mean square error."""
    return float(10 * np.log10(truth.var() / np.mean((image - truth) ** 2)))
