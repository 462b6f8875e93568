"""Compares warm calls of the Python module with their reports' solve times.

PYTHONPATH=build/python python bench/python_call.py --device cuda
"""

import argparse
import statistics
import time

import maxent
from batch import SETTINGS, make_frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--sides", type=int, nargs="*", default=[256, 1024, 4096])
    arguments = parser.parse_args()
    for side in arguments.sides:
        data = make_frame(side, 0)
        timings = []
        for _ in range(6):
            start = time.perf_counter()
            seconds = maxent.reconstruct(data, **SETTINGS, device=arguments.device).report["seconds"]
            timings.append((time.perf_counter() - start, seconds["solve"], seconds["setup"]))
        call, solve, setup = (1000 * statistics.median(column) for column in zip(*timings[1:], strict=True))
        print(
            f"{side:5} x {side:<5} call {call:8.2f} ms, solve {solve:8.2f} ms ({call / solve - 1:+.1%}); "
            f"set-up {setup:.2f} ms, and {1000 * timings[0][2]:.2f} ms in the first call"
        )


if __name__ == "__main__":
    main()
