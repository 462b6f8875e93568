"""Radio maps and Fourier samples, from files to files."""

import runpy

import numpy as np
import pytest
from astropy.io import fits

FIXED = {"prior": "gradient", "alpha": 0.05}


def transform(image, axes):
    return np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(image, axes), axes=axes, norm="ortho"), axes)


def blocks():
    image = np.zeros((40, 36))
    image[8:30, 6:20] = 1
    image[14:20, 10:30] += 0.5
    return image


def test_coils_are_joined_and_leave_the_shape(maxent):
    sensitivities = np.array([0.6, 0.8j])[:, None, None] * np.ones((40, 36))
    samples = transform(sensitivities * blocks(), (1, 2)).astype(np.complex64)
    keys = {"measurement": "fourier", "input": samples, "axes": "cyx", "entropy": FIXED, "noise": {"sigma": 0.01}}
    summed, report = maxent.reconstruct(**keys)
    assert summed.dtype == np.float32
    np.testing.assert_allclose(summed, blocks(), atol=0.02)
    np.testing.assert_array_equal(maxent.reconstruct(**report["config"])[0], summed)

    joined, _ = maxent.reconstruct(**keys, fourier={"sensitivities": sensitivities})
    assert joined.dtype == np.complex64
    np.testing.assert_allclose(joined, blocks(), atol=0.02)


@pytest.mark.parametrize("separator", ["\n", "\r\n", ", "])
def test_a_schedule_is_a_mask(maxent, separator):
    spectrum = np.zeros((64, 5))
    spectrum[[10, 40], [1, 3]] = 4, -2
    rows = np.random.default_rng(0).choice(64, 24, replace=False)
    mask = np.isin(np.arange(64), rows)
    samples = np.where(mask[:, None], transform(spectrum, (0,)), 99).astype(np.complex64)
    (maxent.folder / "nuslist").write_text("\ufeff" + separator.join(map(str, rows)) + " # in order of acquisition\n")
    keys = {"measurement": "fourier", "input": samples, "fourier": {"axes": "y"}, "noise": {"sigma": 0.002}}
    listed, _ = maxent.reconstruct(**keys, mask="nuslist")
    np.testing.assert_allclose(listed, spectrum, atol=0.15)
    np.testing.assert_array_equal(maxent.reconstruct(**keys, mask=mask)[0], listed)
    np.testing.assert_array_equal(maxent.reconstruct(**keys, mask=mask[:, None])[0], listed)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mask": "late.txt", "fourier": {"axes": "y"}}, "line 2: '8' is not an index from 0 to 7"),
        ({"mask": "late.txt"}, "2 axes are transformed"),
        ({"mask": np.ones((3, 3))}, "does not go with"),
        ({"input": np.ones((8, 6))}, "complex numbers"),
        ({"input": np.zeros((8, 6), complex)}, "no sample is measured"),
        ({"psf": "p.npy"}, "no PSF"),
        ({"fourier": {"axes": "z"}}, "fourier.axes"),
        ({"entropy": {"icf": 2}}, "entropy.icf"),
        ({"restored": "r.npy"}, "dirty_image"),
    ],
)
def test_mistakes(maxent, keys, message):
    (maxent.folder / "late.txt").write_text("1\n8\n")
    job = maxent.job(**{"measurement": "fourier", "input": np.ones((8, 6), complex), "output": "o.npy", **keys})
    assert message in maxent("run", job, status=2).stderr


def test_a_cube_gets_its_units_and_beam(maxent):
    def beam(y, x):  # 6 by 3 pixels, long from the north-east to the south-west when x grows to the west
        return 2.0 ** (-4 * ((y - x) ** 2 / 2 / 36 + (y + x) ** 2 / 2 / 9))

    header = fits.Header({"BUNIT": "JY/BEAM", "BMAJ": 1.0})
    for axis, (kind, step) in enumerate([("RA---SIN", -1e-4), ("DEC--SIN", 1e-4), ("FREQ", 1e6)], 1):
        header.update({f"CTYPE{axis}": kind, f"CDELT{axis}": step})
    y, x = np.mgrid[:32, :32]
    fits.writeto(maxent.folder / "dirty.fits", np.array([beam(y - 12, x - 18), 3 * beam(y - 20, x - 14)]), header)
    job = maxent.job(
        measurement="dirty_image",
        input="dirty.fits",
        psf=beam(*np.mgrid[-32:32, -32:32]),
        noise={"sigma": 0.002},
        output="model.fits",
        restored="restored.fits",
    )
    maxent("run", job)
    model, keys = fits.getdata(maxent.folder / "model.fits", header=True)
    assert keys["BUNIT"] == "JY/PIXEL"
    assert "BMAJ" not in keys
    np.testing.assert_allclose(model.sum((1, 2)), [1, 3], atol=0.08)
    restored, keys = fits.getdata(maxent.folder / "restored.fits", header=True)
    assert keys["BUNIT"] == "JY/BEAM"
    np.testing.assert_allclose([keys["BMAJ"], keys["BMIN"], keys["BPA"]], [6e-4, 3e-4, 45], rtol=1e-3)
    np.testing.assert_allclose(restored, fits.getdata(maxent.folder / "dirty.fits"), atol=0.01)


@pytest.mark.heavy
def test_the_hsqc_example_loses_its_sampling_artefacts(maxent, repository, shared_data):
    prepare = runpy.run_path(repository / "docs/examples/prepare_hsqc.py")["prepare"]
    samples = prepare(shared_data / "observed/nmr/hsqc_nus25").astype(np.complex64)[:, 180:460]
    spectrum, _ = maxent.reconstruct(measurement="fourier", input=samples, fourier={"axes": "y"})
    zero_filled = np.fft.fftshift(np.fft.ifft(np.fft.ifftshift(samples, 0), axis=0), 0).real
    assert min(spectrum.max(), -spectrum.min()) > 0.2 * abs(spectrum).max()
    empty = slice(300, None)
    assert spectrum[empty].std() / abs(spectrum).max() < 0.1 * zero_filled[empty].std() / abs(zero_filled).max()
