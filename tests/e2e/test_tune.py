"""The tuner at its HTTP interface."""

import numpy as np
import pytest
import yaml
from observations import gaussian, observed
from tuner_client import Refusal
from tuning import JOB, assert_shows, run_saved, screen, solved, start


def change(tuner, **values):
    return tuner.post("change", **{key.replace("__", "."): value for key, value in values.items()})


def test_save_keeps_the_rest_of_the_file_and_run_gives_the_picture(maxent):
    with start(maxent) as tuner:
        solved(tuner)
        before = screen(tuner)
        change(tuner, entropy__alpha=0.5, psf__fwhm=2.7, background=10, entropy__icf=1)
        assert solved(tuner)["unsaved"] == ["psf.fwhm", "background", "entropy.alpha", "entropy.icf"]
        after = screen(tuner)
        assert tuner.post("save")["unsaved"] == []
    expected = JOB.replace("0.2 ", "0.5 ").replace("fwhm: 3", "fwhm: 2.7") + "  icf: 1\nbackground: 10\n"
    assert (maxent.folder / "job.yaml").read_text() == expected
    assert np.abs(after - before).mean() > 3
    assert_shows(after, run_saved(maxent))


def test_automatic_choices_follow_the_other_settings(maxent):
    job = JOB.replace("0.2 ", "auto").replace("  sigma: 2", "  model: gaussian")
    with start(maxent, job) as tuner:
        first = solved(tuner)
        assert first["automatic_alpha"] == first["used"]["entropy.alpha"]
        change(tuner, entropy__alpha=3)
        assert solved(tuner)["automatic_alpha"] == first["automatic_alpha"]
        assert change(tuner, entropy__alpha="auto")["used"] == first["used"]

        assert change(tuner, psf__fwhm=2.5)["provisional"]
        assert solved(tuner)["used"]["entropy.alpha"] != first["used"]["entropy.alpha"]
        picture = screen(tuner)
        tuner.post("save")
    assert_shows(picture, run_saved(maxent))


def test_a_bad_value_names_its_key_and_changes_nothing(maxent):
    with start(maxent) as tuner:
        before = tuner.settle()
        picture = screen(tuner)
        for key, value, reason in [
            ("entropy.alpha", "-1", "above 0"),
            ("entropy.prior", "pixle", "did you mean pixel"),
            ("noise.gain", "2", "applies to poisson noise"),
            ("psf.fwhm", "[2, 3, 3]", "3D"),
        ]:
            with pytest.raises(Refusal, match=f'422.*"key":"{key}".*{reason}'):
                tuner.post("change", **{key: value})
        assert tuner.get("state")["given"] == before["given"]
        assert np.array_equal(screen(tuner), picture)


def test_a_value_that_the_solver_cannot_use_is_undone(maxent):
    with start(maxent, JOB + "memory_limit: 4MB\n") as tuner:
        solved(tuner)
        change(tuner, psf__fwhm=100)
        state = tuner.wait(lambda state: "failure" in state and state["solved"])
        assert state["failure"]["key"] == "psf.fwhm"
        assert "memory_limit" in state["failure"]["message"]
        assert state["given"]["psf.fwhm"] == 3


def test_save_takes_new_comments_but_not_other_settings(maxent):
    path = maxent.folder / "job.yaml"
    with start(maxent) as tuner:
        change(tuner, entropy__alpha=0.5)
        path.write_text(edited := JOB.replace("sigma: 2", "sigma: 3"))
        with pytest.raises(Refusal, match=r"noise\.sigma changed"):
            tuner.post("save")
        assert path.read_text() == edited
        path.write_text("# added meanwhile\n" + JOB)
        tuner.post("save")
        assert path.read_text() == "# added meanwhile\n" + JOB.replace("0.2 ", "0.5 ")


def test_save_refuses_to_break_an_anchor(maxent):
    job = JOB.replace("sigma: 2", "sigma: &two 2") + "  icf: *two\n"
    with start(maxent, job) as tuner:
        change(tuner, noise__sigma=3)
        with pytest.raises(Refusal, match="anchor"):
            tuner.post("save")
    assert (maxent.folder / "job.yaml").read_text() == job


def test_each_stain_is_tuned_by_itself_and_time_points_together(maxent):
    data = np.array([[observed(seed=2 * t + c) * (1 - 0.4 * t) for c in range(2)] for t in range(2)])
    with start(maxent, JOB + "axes: tcyx\n", data) as tuner:
        assert [(axis["name"], axis["stride"]) for axis in tuner.get("job")["axes"]] == [("t", 2), ("c", 1)]
        tuner.post("view", plane=3, **tuner.get("state")["visible"])
        change(tuner, entropy__alpha=2)
        solved(tuner)
        picture = screen(tuner)
        tuner.post("save")
    assert yaml.safe_load((maxent.folder / "job.yaml").read_text())["entropy"]["alpha"] == [0.2, 2]
    assert_shows(picture, run_saved(maxent)[1, 1])


def test_rgb_is_shown_in_colour(maxent):
    data = np.stack([observed(seed=seed) for seed in range(3)], -1)
    with start(maxent, JOB + "axes: yxs\n", data) as tuner:
        solved(tuner)
        assert_shows(screen(tuner, "input"), data)
        assert_shows(screen(tuner), run_saved(maxent))


@pytest.mark.heavy
def test_a_slice_of_a_volume(maxent):
    data = observed((12, 20, 24), gaussian(1, 3, rank=3))
    with start(maxent, JOB.replace("fwhm: 3", "fwhm: [2.3, 2.3, 2.3]"), data) as tuner:
        tuner.post("view", plane=0, **tuner.get("state")["visible"] | {"z": 2})
        solved(tuner)
        assert_shows(screen(tuner), run_saved(maxent)[2])


def test_the_width_of_a_psf_file_with_oversampling(maxent):
    np.save(maxent.folder / "star.npy", gaussian(2.6, 10))
    with start(maxent, JOB.replace("{model: gaussian, fwhm: 3}", "star.npy") + "oversample: 2\n") as tuner:
        change(tuner, psf__sampling=2.2)
        solved(tuner)
        tuner.post("save")
        assert "psf: {file: star.npy, sampling: 2.2}\n" in (maxent.folder / "job.yaml").read_text()
        assert_shows(screen(tuner), run_saved(maxent).reshape(40, 2, 52, 2).mean((1, 3)))


def test_fourier_samples(maxent):
    samples = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(observed()), norm="ortho")).astype(np.complex64)
    with start(maxent, JOB.replace("psf: {model: gaussian, fwhm: 3}", "measurement: fourier"), samples) as tuner:
        change(tuner, entropy__alpha=2)
        solved(tuner)
        tuner.post("save")
        assert_shows(screen(tuner, "input"), observed())
        assert_shows(screen(tuner), run_saved(maxent))


@pytest.mark.heavy
def test_only_the_view_of_a_huge_frame_is_solved(maxent):
    patch = observed((100, 100)).astype(np.uint16)
    with start(maxent, JOB.replace("0.2 ", "2   "), np.tile(patch, (52, 52))) as tuner:
        tuner.post("view", plane=0, z=0, y=4000, x=300, height=100, width=100)
        tuner.wait(lambda state: "strip" in state)
        assert sum(height * width for _, _, height, width, *_ in tuner.get("tiles")["tiles"]) <= 160**2
        assert tuner.get("profile", z=0, y0=9, x0=9, y1=9, x1=9)["result"] == [[None]]
        picture = screen(tuner)
    np.save(maxent.folder / "input.npy", np.tile(patch, (3, 3)))
    assert_shows(picture, run_saved(maxent)[100:200, 100:200])


def test_strip_pin_and_profile(maxent):
    with start(maxent) as tuner:
        trials = tuner.settle()["strip"]["trials"]
        assert [trial["alpha"] for trial in trials[::3]] == pytest.approx([0.02, 0.2, 2])
        assert np.all(np.diff([trial["chi2_per_datum"] for trial in trials]) > 0)
        first, smoothest = screen(tuner), screen(tuner, "strip", trial=6)
        tuner.post("pin", on=1)
        change(tuner, entropy__alpha=2)
        solved(tuner)
        assert np.array_equal(screen(tuner, "pinned"), first)
        assert np.abs(screen(tuner) - smoothest).mean() < 0.5 < np.abs(screen(tuner) - first).mean()
        column = tuner.get("profile", z=0, y0=30, x0=7, y1=0, x1=7)
        assert np.array_equal(column["input"][0], observed()[30::-1, 7])
        assert_shows(screen(tuner)[30::-1, 7], np.array(column["result"][0]))


def test_export_writes_what_run_writes(maxent):
    with start(maxent) as tuner:
        change(tuner, entropy__alpha=0.5)
        tuner.post("export", on=1)
        assert tuner.wait(lambda state: state["export"]["stage"] != "running")["export"]["stage"] == "done"
        assert (maxent.folder / "job.yaml").read_text() == JOB
        exported = np.load(maxent.folder / "out/result.npy")
        tuner.post("save")
    np.testing.assert_allclose(exported, run_saved(maxent), rtol=1e-4)


def test_a_change_cancels_a_solve_that_would_take_for_ever(maxent):
    job = JOB.replace("0.2 ", "1e-9") + "solver: {tolerance: 1e-12, max_iterations: 1000000000}\n"
    with start(maxent, job, observed((200, 200))) as tuner:
        assert not tuner.wait(lambda state: state["drawn"] == 0)["solved"]
        change(tuner, entropy__alpha=2, solver__tolerance=0.01)
        assert solved(tuner)["fit"]["converged"]


@pytest.mark.heavy
def test_a_thousand_rapid_changes_leave_memory_flat(maxent):
    with start(maxent, data=observed((128, 128))) as tuner:
        sizes = []
        for count in range(1200):
            # Each of these PSFs is new, and a thousand of them take tens of megabytes.
            change(tuner, psf__fwhm=20 + count / 1e4, entropy__alpha=1 + count % 7)
            if count % 100 == 99:
                tuner.wait(lambda state: state["drawn"] == state["revision"])
                screen(tuner)
                sizes.append(tuner.resident_megabytes())
        assert sizes[-1] - sizes[1] < 12, sizes


def test_a_bad_job_is_refused_before_serving(maxent):
    (maxent.folder / "job.yaml").write_text(JOB)
    assert "input.npy" in maxent("tune", "job.yaml", status=2).stderr
