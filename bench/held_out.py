"""Leaves out a tenth of some Fourier samples, and reports how well the reconstruction predicts them.

python bench/held_out.py build/maxent SAMPLES.npy AXES TRANSFORMED

For example `kspace.npy tyx yx`, where calling the coils t keeps each one's complex image, or `interferogram.npy yx y`.
"""

import argparse

import numpy as np
from harness import Program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("program", "samples", "axes", "transformed"):
        parser.add_argument(name)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    options = parser.parse_args()
    samples = np.load(options.samples)
    axes = tuple(options.axes.index(letter) for letter in options.transformed)
    others = tuple(set(range(samples.ndim)) - set(axes))

    # A sample leaves together with that of the opposite frequency, which would give it away for a real image.
    sampled = (samples != 0).any(others, keepdims=True)
    draws = np.random.default_rng(0).random(sampled.shape)
    opposite = np.roll(np.flip(draws, axes), [1 - samples.shape[axis] % 2 for axis in axes], axes)
    held = np.broadcast_to(sampled & (np.minimum(draws, opposite) < 1 - 0.9**0.5), samples.shape)

    run = Program(options.program, options.device)(
        measurement="fourier",
        input=np.where(held, 0, samples),
        axes=options.axes,
        fourier={"axes": options.transformed},
    )
    predicted = np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(run.image, axes), axes=axes, norm="ortho"), axes)
    error = np.linalg.norm((predicted - samples)[held]) / np.linalg.norm(samples[held])
    print(f"{held.sum() / np.count_nonzero(samples):.0%} held out; predicted with a relative error of {error:.2f}")


if __name__ == "__main__":
    main()
