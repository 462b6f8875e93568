"""The command `simulate`, the PSF models, and the jobs and samples that come with the program."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from observations import distance, gaussian
from scipy import ndimage, special

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
MODEL = {"model": "gaussian", "fwhm": 3}


@pytest.fixture
def simulate(maxent):
    def run(**keys):
        maxent("simulate", maxent.job(**{"psf": MODEL, "output": "o.npy", "truth": "t.npy", **keys}))
        return np.load(maxent.folder / "o.npy"), np.load(maxent.folder / "t.npy")

    return run


@pytest.fixture
def load(maxent):
    def read(path):
        maxent("convert", path, "loaded.npy")
        pixels = np.load(maxent.folder / "loaded.npy")
        return pixels if np.iscomplexobj(pixels) else pixels.astype(float)

    return read


@pytest.mark.parametrize(("phantom", "size"), [("stars", [50, 70]), ("cells", [50, 70]), ("beads", [9, 30, 40])])
def test_phantoms_follow_their_seed(simulate, phantom, size):
    first, same, other = (simulate(phantom=phantom, size=size, peak=500, seed=seed) for seed in (1, 1, 2))
    assert first[0].shape == tuple(size)
    assert first[1].max() == pytest.approx(500)
    assert np.array_equal(first, same)
    assert distance(other[1], first[1]) > 0.3


def test_an_input_is_convolved_not_correlated(simulate):
    sharp = np.random.default_rng(0).uniform(0, 100, (2, 30, 41))
    psf = gaussian(1) + 0.2 * np.roll(gaussian(1), (2, -3), (0, 1))
    blurred, truth = simulate(input=sharp, psf=psf, background=5, noise={"model": "none"})
    assert distance(truth, sharp) < 1e-6
    assert distance(blurred, ndimage.convolve(sharp, psf[None] / psf.sum(), mode="reflect") + 5) < 1e-4


def test_noise_has_the_stated_statistics(simulate):
    flat = np.full((300, 300), 200.0)
    assert simulate(input=flat, noise={"sigma": 3})[0].std() == pytest.approx(3, rel=0.02)
    camera = simulate(input=flat, noise={"gain": 0.5, "offset": 100, "read_noise": 5}, bits=12)[0]
    assert camera.dtype == np.uint16
    assert camera.mean() == pytest.approx(300, abs=0.3)
    assert camera.var() == pytest.approx((200 * 0.5 + 5**2) / 0.5**2, rel=0.03)
    assert (simulate(input=2 * flat, bits=8)[0] == 255).all()


def test_psf_models_match_closed_forms(maxent, simulate):
    def model(**psf):
        simulate(phantom="chart", size=[4, 16, 16], psf=psf, psf_output="p.npy")
        return np.load(maxent.folder / "p.npy")

    psf = model(model="gaussian", fwhm=[3, 1.5, 4])
    z, y, x = (
        np.diff(special.ndtr((np.arange(side + 1) - side / 2) * 2.35482 / fwhm))
        for side, fwhm in zip(psf.shape, (3, 1.5, 4), strict=True)
    )
    assert distance(psf, np.einsum("i,j,k", z, y, x)) < 2e-3

    psf = model(model="moffat", fwhm=20, beta=2.5)
    middle = len(psf) // 2
    assert psf[middle, middle + 10] / psf.max() == pytest.approx(0.5, abs=0.003)
    assert psf.max() == pytest.approx(1.5 * 4 * (2**0.4 - 1) / (np.pi * 20**2), rel=0.01)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give either"),
        ({"phantom": "star"}, "did you mean stars"),
        ({"phantom": "stars", "size": [2000, 2000, 2000]}, "at most"),
        ({"phantom": "stars", "noise": {"model": "gaussian"}}, "needs noise.sigma"),
        ({"input": np.ones((9, 9)), "truth": "input.npy"}, "would replace the input"),
    ],
)
def test_mistakes(maxent, keys, message):
    assert message in maxent("simulate", maxent.job(psf=MODEL, output="o.npy", **keys), status=2).stderr


@pytest.mark.heavy
@pytest.mark.parametrize("name", sorted(path.name for path in CONFIGS.glob("*.yaml") if path.stem != "batch"))
def test_each_job_brings_its_sample_nearer_the_truth(maxent, repository, load, name):
    for folder in ("configs", "samples"):
        shutil.copytree(repository / folder, maxent.folder / folder)
    configs = maxent.folder / "configs"
    job = yaml.safe_load((configs / name).read_text())
    maxent("run", configs / name)
    sample, result = (load(configs / job[key]) for key in ("input", "output"))

    recipe_path = configs / "simulate" / f"{Path(job['input']).stem}.yaml"
    recipe = yaml.safe_load(recipe_path.read_text())
    maxent("simulate", recipe_path)
    assert distance(load(configs / job["input"]), sample) < 0.1, "the sample is not what its recipe makes"
    truth = load(recipe_path.parent / recipe["truth"]) + recipe.get("noise", {}).get("offset", 0)
    if job.get("measurement") == "fourier":
        axes = (0,) if "fourier" in job else (0, 1)
        sample = np.fft.fftshift(np.fft.ifftn(np.fft.ifftshift(sample, axes), axes=axes, norm="ortho"), axes).real
    assert distance(result, truth) < 0.9 * distance(sample, truth)
