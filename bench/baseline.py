"""The peer: whole-image L-BFGS on the square root of the image, in float32, on CuPy or on SciPy.

It has what an able user would add: fast FFT sizes, a cached transfer function, fused pointwise kernels on CuPy, no
evaluation of the objective itself, and a short history.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.fft
from harness import Array


class Baseline:
    def __init__(self, xp: Any, data: Array, psf: Array, sigma: float | None, alpha: float, default: float) -> None:
        self.xp = xp
        self.fft = scipy.fft if xp is np else xp.fft
        self.shape = [scipy.fft.next_fast_len(n + k - 1, real=True) for n, k in zip(data.shape, psf.shape, strict=True)]
        self.frame = tuple(slice(side) for side in data.shape)
        self.host_data, self.default = data, default
        kernel = xp.zeros(self.shape, np.float32)
        kernel[tuple(slice(side) for side in psf.shape)] = xp.asarray(psf, np.float32)
        self.transfer = self.fft.rfftn(xp.roll(kernel, [-(side // 2) for side in psf.shape], tuple(range(psf.ndim))))
        self.adjoint = self.transfer.conj()

        fuse: Callable[[Any], Any] = (lambda function: function) if xp is np else xp.fuse(kernel_name="pointwise")
        tiny, weight, inverse_default = np.float32(1e-12), np.float32(alpha), np.float32(1 / default)
        precision = np.float32(1 if sigma is None else sigma**-2)
        self.misfit = fuse(
            (lambda model, datum: 1 - datum / xp.maximum(model, tiny))
            if sigma is None
            else (lambda model, datum: (model - datum) * precision)
        )
        self.chain = fuse(lambda root, back: 2 * root * (back + weight * xp.log(root * root * inverse_default + tiny)))
        self.plus = fuse(lambda base, factor, other: base + factor * other)

    def convolve(self, image: Array, transfer: Array) -> Array:
        spectrum = self.fft.rfftn(image)
        spectrum *= transfer
        return self.fft.irfftn(spectrum, self.shape)

    def roots(self) -> Iterator[Array]:
        """Every accepted iterate, on the whole field."""
        xp = self.xp
        data = xp.asarray(self.host_data)
        slopes = xp.zeros(self.shape, np.float32)

        def gradient_at(root: Array) -> Array:
            slopes[self.frame] = self.misfit(self.convolve(root * root, self.transfer)[self.frame], data)
            return self.chain(root, self.convolve(slopes, self.adjoint))

        def dot(a: Array, b: Array) -> np.float32:
            return np.float32(float(xp.dot(a.ravel(), b.ravel())))

        root = xp.full(self.shape, self.default**0.5, np.float32)
        root[self.frame] = xp.sqrt(data.clip(0.1 * self.default))
        gradient = gradient_at(root)
        pairs: deque[tuple[Array, Array, np.float32]] = deque(maxlen=3)
        scale = np.float32(1 / float(abs(gradient).max()))
        while True:
            ascent, shares = gradient, []
            for step, change, inverse in pairs:
                shares.append(inverse * dot(step, ascent))
                ascent = self.plus(ascent, -shares[-1], change)
            move = -scale * ascent
            for (step, change, inverse), share in zip(reversed(pairs), reversed(shares), strict=True):
                move = self.plus(move, -share - inverse * dot(change, move), step)
            start = dot(gradient, move)
            while not (end := dot(new := gradient_at(moved := root + move), move)) <= abs(start):
                move, start = move * np.float32(0.25), start * np.float32(0.25)
            change = new - gradient
            if end > start:
                pairs.appendleft((move, change, 1 / (end - start)))
                scale = (end - start) / dot(change, change)
            root, gradient = moved, new
            yield root

    def image(self, root: Array) -> Array:
        return root[self.frame] ** 2
