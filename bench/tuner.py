"""Times the tuner from a slider move to the updated picture, and follows its memory over a thousand changes."""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from tuner_client import Json, Tuner

VIEW = 1024
FWHM = 3.5
# Each slider's first value, and the factors by which it then moves.
SLIDERS = {"entropy.alpha": 0.05, "psf.fwhm": FWHM, "noise.gain": 1.0}
MOVES = {
    "entropy.alpha": [1.3, 1.7, 2.2, 1.5, 1.1, 0.8, 0.6, 1],
    "psf.fwhm": [0.97, 0.94, 1],
    "noise.gain": [1.1, 1.2, 1],
}


def write_job(folder: Path, side: int, device: str, prior: str) -> Path:
    """Points and soft blobs on a sky of 30 photons, blurred, with photon noise. Larger frames repeat the scene."""
    rng = np.random.default_rng(0)
    squared = np.add.outer(np.fft.fftfreq(VIEW) ** 2, np.fft.rfftfreq(VIEW) ** 2)

    def blurred_points(density: float, flux: float, sigma: float) -> "np.typing.NDArray[np.float64]":
        points = flux * (rng.random((VIEW, VIEW)) < density)
        return np.fft.irfft2(np.fft.rfft2(points) * np.exp(-2 * (np.pi * sigma) ** 2 * squared))

    light = 30 + blurred_points(1e-3, 3e3, FWHM / 2.355) + blurred_points(5e-4, 3e4, 6)
    np.save(folder / "input.npy", np.tile(rng.poisson(light).astype(np.uint16), (side // VIEW,) * 2))
    job = {
        "input": "input.npy",
        "output": "output.npy",
        "psf": {"model": "gaussian", "fwhm": FWHM},
        "noise": {"model": "poisson", "gain": 1, "offset": 0, "read_noise": 0},
        "entropy": {"prior": prior, "alpha": SLIDERS["entropy.alpha"]},
        "device": device,
    }
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def time_move(tuner: Tuner, key: str, value: float, view: Json) -> tuple[float, ...]:
    """Milliseconds to the first picture and to the converged one, of which the last are for sending it."""
    start = time.perf_counter()
    state = tuner.post("change", **{key: value})
    state = tuner.wait(lambda now: now["drawn"] == now["revision"], state)
    sending = time.perf_counter()
    tuner.picture("result", **view)
    first = last = time.perf_counter()
    if not state["solved"]:
        state = tuner.wait(lambda now: now["solved"], state)
        sending = time.perf_counter()
        tuner.picture("result", **view)
        last = time.perf_counter()
    return 1000 * (first - start), 1000 * (last - start), 1000 * (last - sending), state["fit"]["iterations"]


def report(name: str, times: list[tuple[float, ...]]) -> None:
    middle, worst = np.median(times, 0), np.max(times, 0)
    pictures = f"{middle[0]:7.0f} ({worst[0]:5.0f}){middle[1]:9.0f} ({worst[1]:5.0f})"
    print(f"{name:28}{pictures}{middle[2]:9.1f}{middle[3]:12.0f}")


def measure_latency(tuner: Tuner, view: Json, pause: float) -> None:
    print(f"{'Median ms (worst)':28}{'first picture':>15}{'converged':>17}{'sending':>9}{'iterations':>12}")
    for key, factors in MOVES.items():
        report(key, [time_move(tuner, key, SLIDERS[key] * factor, view) for factor in factors])
    # By then the solver is at other work, or has finished it.
    times = []
    for factor in (1.4, 2, 1):
        time.sleep(pause)
        times.append(time_move(tuner, "entropy.alpha", SLIDERS["entropy.alpha"] * factor, view))
    report("entropy.alpha, after a pause", times)


def measure_memory(tuner: Tuner, view: Json) -> None:
    rng = np.random.default_rng(1)
    sizes = [tuner.resident_megabytes()]
    start = time.perf_counter()
    for count in range(1, 1001):
        key = list(SLIDERS)[count % len(SLIDERS)]
        tuner.post("change", **{key: SLIDERS[key] * rng.uniform(0.9, 1.1)})
        time.sleep(0.001)
        if count % 20 == 0:
            tuner.picture("result", **view)
        if count % 200 == 0:
            sizes.append(tuner.resident_megabytes())
    seconds = time.perf_counter() - start
    print(f"Resident MB, every 200 of 1000 changes in {seconds:.1f} s:", *(f"{size:.0f}" for size in sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--side", type=int, default=VIEW, help="of the frame: a multiple of 1024. The view stays 1024")
    parser.add_argument("--prior", default="curvature")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        job = write_job(Path(folder), options.side, options.device, options.prior)
        with Tuner(options.program.resolve(), job) as tuner:
            state = tuner.wait(lambda now: now["solved"] or "failure" in now)
            if "failure" in state:
                raise SystemExit(state["failure"]["message"])
            view = state["visible"] | tuner.get("stretch", **state["visible"])
            print(f"{state['device']}, {options.prior} prior, a {VIEW}² view of {options.side}²")
            measure_latency(tuner, view, pause=0.7)
            measure_memory(tuner, view)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
