"""Error maps and the fluxes of regions."""

import numpy as np
import psf_scenes as scenes
import pytest
from observations import FIXED, gaussian, observed
from psf import ENTROPY, PHOTONS

OUTPUTS = {"map": "map.npy", "table": "table.csv"}


def read_errors(maxent):
    return np.load(maxent.folder / "map.npy"), np.genfromtxt(maxent.folder / "table.csv", delimiter=",", names=True)


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["counts", "sigma map"])
def test_errors_match_the_true_scatter(maxent, kind):
    rng = np.random.default_rng(0)
    psf, labels = gaussian(1.3), scenes.apertures(64)
    light = scenes.blurred(scenes.nebula(64, rng), psf)
    sigma = np.tile(np.linspace(5, 30, 64), (64, 1))
    data = rng.poisson(light, (200, 64, 64)) if kind == "counts" else rng.normal(light, sigma, (200, 64, 64))
    job = {"psf": psf, "noise": PHOTONS if kind == "counts" else {"sigma": sigma}, "entropy": ENTROPY, "axes": "tyx"}
    images, _ = maxent.reconstruct(input=data, **job)
    fluxes = np.array([np.bincount(labels.ravel(), image.ravel())[1:] for image in images])

    some, _ = maxent.reconstruct(input=data[:5], errors=OUTPUTS | {"regions": labels}, **job)
    deviations, table = read_errors(maxent)
    ratios = table["error"].reshape(5, -1) / fluxes.std(0, ddof=1)
    assert np.median(ratios) == pytest.approx(1, abs=0.1)
    assert np.mean(abs(ratios - 1) < 0.3) >= 0.9
    assert np.median(deviations / images.std(0, ddof=1)) == pytest.approx(1, abs=0.1)
    assert table["flux"][:16] == pytest.approx(np.bincount(labels.ravel(), some[0].ravel())[1:], rel=1e-6)
    assert table["pixels"][:16].tolist() == np.bincount(labels.ravel())[1:].tolist()


def test_errors_leave_the_image_alone_and_repeat(maxent):
    job = {"input": observed((32, 32)), "psf": gaussian(1.3), "entropy": ENTROPY, "tiles": {"size": 20}}
    plain, _ = maxent.reconstruct(**job)
    image, report = maxent.reconstruct(errors=OUTPUTS | {"regions": scenes.apertures(32), "draws": 4}, **job)
    deviations, table = read_errors(maxent)
    assert np.array_equal(image, plain)
    maxent.reconstruct(**report["config"])
    assert all(map(np.array_equal, read_errors(maxent), (deviations, table)))


def test_oversampled_fluxes_are_in_input_units(maxent):
    labels = np.ones((24, 24))
    data = np.random.default_rng(0).normal(50, 2, labels.shape)
    psf = {"file": np.tile(gaussian(2), (2, 1, 1)), "grid": [1, 2]}
    for regions in (labels, np.ones((48, 48))):
        maxent.reconstruct(input=data, psf=psf, oversample=2, errors=OUTPUTS | {"regions": regions}, **FIXED)
        deviations, table = read_errors(maxent)
        assert deviations.shape == (48, 48)
        assert table["flux"] == pytest.approx(data.sum(), rel=0.003)
        assert table["error"] == pytest.approx(2 * 24, rel=0.25)


def test_pixels_with_no_data_have_no_error(maxent):
    data = observed((48, 48))
    data[:24, :24] = np.nan
    errors = OUTPUTS | {"regions": scenes.apertures(48), "draws": 4}
    image, _ = maxent.reconstruct(input=data, psf=gaussian(1.3), errors=errors, **FIXED)
    deviations, table = read_errors(maxent)
    assert np.array_equal(np.isnan(deviations), np.isnan(image))
    assert np.isnan(table["error"][0])
    assert table["error"][-1] > 0


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        ({"table": "table.csv"}, "needs errors.regions"),
        ({"draws": 5}, "needs errors.map"),
        ({"table": "table.csv", "regions": np.ones((3, 3))}, "it measures 3 x 3"),
    ],
)
def test_refusals(maxent, errors, message):
    job = maxent.job(input=observed(), psf=gaussian(1.3), output="out.npy", errors=errors)
    assert message in maxent("run", job, status=2).stderr
