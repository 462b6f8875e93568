"""Turns a non-uniformly sampled Bruker echo/antiecho HSQC into the input of configs/nmr.yaml.

python docs/examples/prepare_hsqc.py EXPERIMENT_FOLDER interferogram.npy
"""

import sys
from pathlib import Path

import nmrglue as ng
import numpy as np
from numpy.typing import NDArray
from scipy import optimize

Complex = NDArray[np.complex128]


def absorptive_phase(spectrum: Complex) -> Complex:
    """Absorption lines have the smallest sum of sizes, whatever their signs, since dispersion lines have long tails."""
    across = np.linspace(-0.5, 0.5, spectrum.size)

    def phase(angles: NDArray[np.float64]) -> Complex:
        return np.asarray(np.exp(1j * (angles[0] + angles[1] * across)))

    ranges = ((0, np.pi), (-2 * np.pi, 2 * np.pi))
    return phase(optimize.brute(lambda angles: np.abs((spectrum * phase(angles)).real).sum(), ranges, Ns=40))


def prepare(folder: Path) -> Complex:
    schedule = np.loadtxt(folder / "nuslist", int)
    parameters = ng.bruker.read_acqus_file(str(folder))
    shape = (2 * schedule.size, parameters["acqus"]["TD"] // 2)
    parameters, fids = ng.bruker.read(str(folder), shape=shape, cplex=True, read_pulseprogram=False, read_procs=False)
    fids = ng.proc_base.sp(ng.bruker.remove_digital_filter(parameters, fids), off=0.5, pow=2)
    fids[:, 0] /= 2
    spectra = ng.proc_base.fft(ng.proc_base.zf_size(fids, shape[1]))
    echo, antiecho = spectra[0::2], spectra[1::2]

    # The first increment gives the phases of both dimensions.
    first = np.argmin(schedule)
    turn = np.exp(0.5j * np.angle(np.vdot(echo[first], antiecho[first])))
    phase = absorptive_phase(echo[first] * turn)
    signal = (echo * turn * phase + np.conj(antiecho / turn * phase)) / 2

    # With its conjugate at negative times, the signal is the transform of a real, absorptive spectrum.
    increments = parameters["acqu2s"]["NusTD"] // 2
    signal *= np.cos(0.45 * np.pi * schedule / increments)[:, None]
    samples = np.zeros((2 * increments, shape[1]), complex)
    samples[increments - schedule] = np.conj(signal)
    samples[increments + schedule] = signal
    return samples


if __name__ == "__main__":
    np.save(sys.argv[2], prepare(Path(sys.argv[1])).astype(np.complex64))
