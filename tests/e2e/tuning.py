"""What the tuner's tests share."""

import io

import numpy as np
from observations import observed
from PIL import Image
from tuner_client import Tuner

JOB = """\
# Field 7, second night
input: input.npy
output: out/result.npy   # for the paper
psf: {model: gaussian, fwhm: 3}
noise:
  sigma: 2       # from the darks
entropy:
  prior: curvature
  alpha: 0.2     # a guess
"""
LOW, HIGH = 0, 300


def start(maxent, job=JOB, data=None, words=(), env=None):
    np.save(maxent.folder / "input.npy", observed() if data is None else data)
    (maxent.folder / "job.yaml").write_text(job)
    return Tuner(maxent.program, maxent.folder / "job.yaml", *words, env=env)


def solved(tuner):
    return tuner.wait(lambda state: state["solved"] and not state["provisional"])


def screen(tuner, layer="result", **values):
    """The visible picture, as grey levels or colours."""
    style = {"curve": "linear", "low": LOW, "high": HIGH, "knee": 1}
    bitmap = tuner.picture(layer, **tuner.get("state")["visible"] | style | values)
    colours = np.array(Image.open(io.BytesIO(bitmap)).convert("RGB"), float)
    return colours if np.ptp(colours, axis=2).any() else colours[..., 0]


def run_saved(maxent):
    maxent("run", "job.yaml")
    return np.load(maxent.folder / "out/result.npy")


def assert_shows(picture, image):
    """To within rounding and the solver's tolerance."""
    difference = picture - 255 * np.clip((image - LOW) / (HIGH - LOW), 0, 1)
    assert np.sqrt(np.mean(difference**2)) < 0.7
