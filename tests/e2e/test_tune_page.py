"""The tuner's page, in headless Chromium."""

import contextlib
import re
import shutil

import numpy as np
import pytest
import yaml
from astropy.io import fits
from observations import observed
from playwright.sync_api import expect, sync_playwright
from tuning import JOB, assert_shows, run_saved, solved, start

pytestmark = pytest.mark.heavy
expect.set_options(timeout=30_000)

# The red level at the middle of each of the frame's pixels, as one pane draws them when it fits the frame.
READ_PANE = """([side, height, width]) => {
  const canvas = document.getElementById("view");
  const pane = Math.floor((canvas.width - 4) / 2);
  const zoom = Math.min(pane / width, canvas.height / height);
  const { data } = canvas.getContext("2d").getImageData(side * (pane + 4), 0, pane, canvas.height);
  const place = (n, count, length) => Math.floor(length / 2 + (n + 0.5 - count / 2) * zoom);
  return Array.from({ length: height }, (_, y) => Array.from({ length: width },
    (_, x) => data[4 * (place(y, height, canvas.height) * pane + place(x, width, pane))]));
}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextlib.contextmanager
def opened(browser, tuner):
    """The page, with a linear stretch from 0 to 300. It must raise no error, and ask for nothing from elsewhere."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(tuner.address) or faults.append(request.url))
    page.goto(tuner.address)
    expect(page.locator("#status")).to_contain_text("Converged")
    page.get_by_role("button", name="linear").click()
    expect(page.get_by_role("button", name="linear")).to_have_attribute("aria-pressed", "true")
    enter(page.locator("#low"), "0")
    enter(page.locator("#high"), "300")
    yield page
    page.close()
    assert faults == []


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def control(page, key):
    return page.locator(f'[data-key="{key}"]')


def pane(page, side):
    return np.array(page.evaluate(READ_PANE, [side, *observed().shape]), float)


def expect_pane(page, side, image):
    for _ in range(100):
        with contextlib.suppress(AssertionError):
            return assert_shows(pane(page, side), image)
        page.wait_for_timeout(100)
    return assert_shows(pane(page, side), image)


def test_move_a_slider_save_and_run(maxent, browser):
    with start(maxent) as tuner, opened(browser, tuner) as page:
        first = run_saved(maxent)
        expect_pane(page, 0, observed())
        expect_pane(page, 1, first)
        before = pane(page, 1)
        page.locator("#pin").click()

        track = control(page, "entropy.alpha").get_by_role("slider").bounding_box()
        page.mouse.move(track["x"] + track["width"] / 2, track["y"] + 8)
        page.mouse.down()
        page.mouse.move(track["x"] + 0.8 * track["width"], track["y"] + 8, steps=5)
        page.mouse.up()
        alpha = float(control(page, "entropy.alpha").get_by_role("textbox").input_value())
        assert alpha > 2
        page.locator("#save").click()
        expect(page.locator("#message")).to_have_text("Saved job.yaml")
        saved = (maxent.folder / "job.yaml").read_text()
        assert yaml.safe_load(saved)["entropy"]["alpha"] == alpha
        assert re.findall("#.*", saved) == re.findall("#.*", JOB)

        expect_pane(page, 1, run_saved(maxent))
        assert np.abs(pane(page, 1) - before).mean() > 1
        expect_pane(page, 0, first)
        page.locator("#export").click()
        expect(page.locator("#message")).to_contain_text("result.npy")


def test_a_bad_value_the_strip_and_the_way_back(maxent, browser):
    with start(maxent) as tuner, opened(browser, tuner) as page:
        first = run_saved(maxent)
        alpha = control(page, "entropy.alpha")
        enter(alpha.get_by_role("textbox"), "-3")
        expect(alpha.get_by_role("alert")).to_contain_text("above 0")
        expect_pane(page, 1, first)

        page.locator("#strip button").last.click()
        expect(alpha.get_by_role("textbox")).to_have_value("2")
        expect(alpha.get_by_role("alert")).to_be_empty()
        alpha.locator(".mark").click()
        expect(alpha.get_by_role("button", name="auto", exact=True)).to_have_attribute("aria-pressed", "true")
        assert solved(tuner)["given"]["entropy.alpha"] == "auto"
        alpha.locator(".revert").click()
        expect(alpha.get_by_role("textbox")).to_have_value("0.2")
        expect(page.locator("#save")).to_be_disabled()


def test_channels_the_cursor_and_zoom(maxent, browser):
    data = np.array([observed(seed=seed) for seed in range(2)])
    with start(maxent, JOB + "axes: cyx\n", data) as tuner, opened(browser, tuner) as page:
        page.locator("[data-axis=c] button").last.click()
        tuner.wait(lambda state: state["plane"] == 1)
        page.locator("#view").hover(position={"x": 100, "y": 280})
        expect(page.locator("#readout")).to_contain_text("input")
        x, y, value = re.match(r"x (\d+), y (\d+)input (\S+)", page.locator("#readout").text_content()).groups()
        assert float(value) == pytest.approx(data[1, int(y), int(x)], rel=1e-4)

        page.mouse.wheel(0, -600)
        box = tuner.wait(lambda state: state["visible"]["width"] < 20)["visible"]
        assert box["x"] <= int(x) < box["x"] + box["width"]


def test_names_and_headers_stay_text(maxent, browser):
    name, target, unit = "<b>night & day.fits", "<img src=x><i>M31</i>", "<u>Jy</u>"
    fits.writeto(maxent.folder / name, observed(), fits.Header({"OBJECT": target, "BUNIT": unit}))
    with start(maxent, JOB.replace("input.npy", f"'{name}'")) as tuner, opened(browser, tuner) as page:
        expect(page.locator("#input-name")).to_have_text(name)
        expect(page.locator("#about")).to_contain_text(target)
        page.locator("#view").hover(position={"x": 100, "y": 280})
        expect(page.locator("#readout")).to_contain_text(unit)
        assert page.locator("b, img, u, header i").count() == 0
        expect_pane(page, 0, observed()[::-1])
