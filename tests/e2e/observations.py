"""Small observations for the end-to-end tests."""

import numpy as np
from scipy import signal

# Every choice is given, so that runs are quick and comparable.
FIXED = {
    "noise": {"model": "gaussian", "sigma": 2},
    "entropy": {"prior": "pixel", "alpha": 0.2, "default": 50, "signed": False},
    "tiles": {"size": "whole"},
}


def gaussian(sigma, radius=5, rank=2):
    grid = np.indices((2 * radius + 1,) * rank) - radius
    psf = np.exp(-(grid**2).sum(0) / (2 * sigma**2))
    return psf / psf.sum()


def observed(shape=(40, 52), psf=None, seed=0, sigma=2.0):
    """Points on a sky of 50, blurred, with Gaussian noise."""
    psf = gaussian(1.3) if psf is None else psf
    rng = np.random.default_rng(seed)
    sky = 50 + 1500.0 * (rng.random(np.add(shape, psf.shape) - 1) < 0.01)
    return rng.normal(signal.fftconvolve(sky, psf, "valid"), sigma).astype(np.float32)


def distance(image, answer):
    return np.linalg.norm(image - answer) / np.linalg.norm(answer)
