"""Fixtures for every test that runs the program. MAXENT names it; by default it is build/maxent."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MAXENT", ROOT / "build/maxent")).resolve()


@dataclass
class Maxent:
    """Runs the program in a scratch folder."""

    program: Path
    folder: Path

    def __call__(self, *words, status=0, **options):
        """Runs a command and checks its exit status, unless that is None."""
        options.setdefault("cwd", self.folder)
        command = [self.program, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600, **options)
        assert status is None or done.returncode == status, f"exit {done.returncode}: {done.stderr}"
        return done

    def job(self, **keys):
        """Writes job.yaml. Arrays among the values are saved as .npy files and named in it."""

        def store(name, value):
            if isinstance(value, dict):
                return {key: store(f"{name}_{key}", inner) for key, inner in value.items()}
            if isinstance(value, list):
                return [store(f"{name}_{n}", inner) for n, inner in enumerate(value)]
            if isinstance(value, np.ndarray):
                np.save(self.folder / f"{name}.npy", value)
                return f"{name}.npy"
            return str(value) if isinstance(value, Path) else value

        path = self.folder / "job.yaml"
        path.write_text(yaml.safe_dump({key: store(key, value) for key, value in keys.items()}))
        return path

    def reconstruct(self, **keys):
        """Runs a job, and returns its image and report."""
        self("run", self.job(**{**keys, "output": "out.npy", "report": "report.json"}))
        return np.load(self.folder / "out.npy"), json.loads((self.folder / "report.json").read_text())


@pytest.fixture
def maxent(tmp_path):
    assert PROGRAM.is_file(), f"{PROGRAM} is not built"
    return Maxent(PROGRAM, tmp_path)


@pytest.fixture
def repository():
    return ROOT


@pytest.fixture
def shared_data():
    """Public observations and format samples, which are kept beside the repository."""
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    return folder
