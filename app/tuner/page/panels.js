// The diagnostics on the right, and the values under the cursor. Arguments named `stamp` only tell calls apart.
import { get, getPicture, newest, sleep } from "./api.js";
import { byId, colour, element, format, surface } from "./dom.js";
import { plot } from "./plot.js";

const TILE_INTERVAL = 120;
const mean = (values) => (values.includes(null) ? null : values.reduce((sum, one) => sum + one) / values.length);

/** Draws in the frame's coordinates, with `box` filling the canvas. */
function fitted(canvas, box, job) {
  const { context, width, height } = surface(canvas);
  const zoom = Math.min(width / box.width, height / box.height);
  context.translate(width / 2, height / 2);
  context.scale(zoom, job.origin_at_bottom ? -zoom : zoom);
  context.translate(-box.x - box.width / 2, -box.y - box.height / 2);
  return { context, zoom };
}

/** Gives a canvas a picture's own pixels, the right way up. */
export function paint(canvas, bitmap, job) {
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.style.scale = job.origin_at_bottom ? "1 -1" : "";
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
}

export const showResidual = newest(async (job, box, stamp) => {
  const canvas = byId("residual");
  const shrink = Math.max(box.width / canvas.clientWidth, box.height / canvas.clientHeight) / devicePixelRatio;
  const bin = Math.max(1, Math.ceil(shrink));
  const bitmap = await getPicture({ layer: "residual", ...box, bin });
  const { context } = fitted(canvas, box, job);
  context.imageSmoothingEnabled = false;
  context.drawImage(bitmap, box.x, box.y, bitmap.width * bin, bitmap.height * bin);
  bitmap.close();
});

export const showPsf = newest(async (job, stamp) => {
  const bitmap = await getPicture({ layer: "psf" });
  byId("psf-title").textContent = { blur: "PSF", dirty_image: "Beam", fourier: "Samples" }[job.measurement];
  paint(byId("psf"), bitmap, job);
});

export const showTiles = newest(async (job, visible, tolerance, stamp) => {
  const { tiles, distances } = await get("tiles");
  const [, height, width] = job.frame;
  const { context, zoom } = fitted(byId("tiles"), { x: 0, y: 0, width, height }, job);
  context.fillStyle = colour("raised");
  context.fillRect(0, 0, width, height);
  const most = tiles.reduce((largest, tile) => Math.max(largest, tile[4]), 1);
  const [busy, good, bad] = ["busy", "good", "bad"].map(colour);
  for (const [y, x, tileHeight, tileWidth, iterations, finished, converged] of tiles) {
    const gap = Math.min(tileWidth, tileHeight) * zoom > 4 ? 1 / zoom : 0;
    context.globalAlpha = 0.25 + (0.5 * iterations) / most;
    context.fillStyle = !finished ? busy : converged ? good : bad;
    context.fillRect(x, y, tileWidth - gap, tileHeight - gap);
  }
  Object.assign(context, { globalAlpha: 1, lineWidth: 1 / zoom, strokeStyle: colour("ink") });
  context.strokeRect(visible.x, visible.y, visible.width, visible.height);
  byId("tile-count").textContent = tiles.length ? `${tiles.filter((tile) => tile[5]).length} done` : "";

  const series = [{ points: distances, ink: "result", dots: distances.length < 20 ? 3 : 0 }];
  plot(byId("convergence"), series, { logY: true, level: tolerance ?? undefined, label: "tolerance" });
  await sleep(TILE_INTERVAL);
});

const valuesAlong = (z, [from, to]) => get("profile", { z, x0: from.x, y0: from.y, x1: to.x, y1: to.y });

/** With no line drawn, the profile follows the cursor's row. */
export const showProfile = newest(async (z, line, beamPixels, stamp) => {
  const values = line ? await valuesAlong(z, line) : {};
  const series = ["input", "pinned", "result"].filter((layer) => layer in values).map((layer) => {
    const [from, to] = line;
    const colours = values[layer];
    const step = Math.hypot(to.x - from.x, to.y - from.y) / Math.max(1, colours[0].length - 1);
    const height = (n) => mean(colours.map((one) => one[n] && one[n] * (layer === "input" ? 1 : beamPixels)));
    return { ink: layer, points: colours[0].map((_, n) => [n * step, height(n)]) };
  });
  plot(byId("profile"), series, { empty: "Point at the image, or draw a line" });
});

export const showReadout = newest(async (z, pixel, { unit, measurement }, stamp) => {
  if (!pixel) {
    const hint = "Drag to pan, scroll to zoom, Shift-drag for a profile. Hold Space to blink.";
    return byId("readout").replaceChildren(element("span", { className: "faint" }, hint));
  }
  const values = await valuesAlong(z, [pixel, pixel]);
  const parts = ["input", "result", "pinned", "residual"].filter((layer) => layer in values).map((layer) => {
    const isResidual = layer === "residual";
    const numbers = values[layer].map(([value]) => format(value, isResidual ? 2 : 5)).join(", ");
    const own = measurement === "dirty_image" && layer !== "input" ? unit.replace(/beam/i, "pixel") : unit;
    return element("span", { className: layer }, `${layer} ${numbers} ${isResidual ? "σ" : own}`);
  });
  byId("readout").replaceChildren(element("span", { className: "faint" }, `x ${pixel.x}, y ${pixel.y}`), ...parts);
});

export function showFit(job, state) {
  byId("chi2").textContent = state.fit ? `χ²/N ${state.fit.chi2_per_datum.toFixed(3)}` : "";
  const notes = new Set([...job.notes, ...state.notes, ...(state.fit?.notes ?? [])]);
  byId("notes").replaceChildren(...[...notes].map((note) => element("p", {}, note)));
}
