// A small line plot.
import { colour, format, surface } from "./dom.js";

const MARGIN = { left: 44, right: 10, top: 8, bottom: 18 };

/** Maps values to places from `start` to `end`, and picks a few round ones to label. */
function axis(values, isLog, start, end) {
  const forward = isLog ? Math.log10 : (value) => value;
  const mapped = values.map(forward);
  let [low, high] = [Math.min(...mapped), Math.max(...mapped)];
  const padding = high > low ? 0.04 * (high - low) : Math.abs(low) / 10 || 1;
  [low, high] = [low - padding, high + padding];
  const decade = 10 ** Math.floor(Math.log10((high - low) / 4));
  const round = decade * [1, 2, 5, 10].find((factor) => factor * decade >= (high - low) / 4);
  const step = isLog ? Math.ceil(round) : round;
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; ++n) ticks.push(isLog ? 10 ** (n * step) : n * step);
  return { ticks, place: (value) => start + ((forward(value) - low) / (high - low)) * (end - start) };
}

/**
 * Each series is {points: [[x, y], ...], ink, dots}; a y of null is a gap. `level` is a dashed line across, with its
 * `label`. With no points, the text `empty` is shown.
 */
export function plot(canvas, series, { logX, logY, level, label, empty = "" }) {
  const { context, width, height } = surface(canvas);
  const isDrawn = ([, y]) => y !== null && (!logY || y > 0);
  const points = series.flatMap((one) => one.points).filter(isDrawn);
  context.fillStyle = colour("faint");
  context.textAlign = "center";
  if (points.length === 0) return context.fillText(empty, width / 2, height / 2 + 3);

  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const across = axis(points.map(([x]) => x), logX, MARGIN.left, right);
  const up = axis(points.map(([, y]) => y).concat(level ?? []), logY, bottom, MARGIN.top);
  for (const tick of across.ticks) context.fillText(format(tick), across.place(tick), height - 5);
  context.textAlign = "right";
  for (const tick of up.ticks) context.fillText(format(tick), MARGIN.left - 5, up.place(tick) + 3, MARGIN.left - 7);
  context.fillStyle = colour("raised");
  for (const tick of across.ticks) context.fillRect(across.place(tick), MARGIN.top, 1, bottom - MARGIN.top);
  for (const tick of up.ticks) context.fillRect(MARGIN.left, up.place(tick), right - MARGIN.left, 1);
  if (level !== undefined) {
    context.fillStyle = colour("good");
    for (let x = MARGIN.left; x < right; x += 7) context.fillRect(x, up.place(level), 4, 1);
    context.textAlign = "left";
    if (label) context.fillText(label, MARGIN.left + 2, up.place(level) + (up.place(level) < 22 ? 12 : -4));
  }

  context.lineWidth = 1.3;
  context.lineJoin = "round";
  for (const { points: line, ink, dots } of series) {
    context.strokeStyle = context.fillStyle = colour(ink);
    context.beginPath();
    line.forEach((point, n) => {
      if (!isDrawn(point)) return;
      const [x, y] = [across.place(point[0]), up.place(point[1])];
      if (n > 0 && isDrawn(line[n - 1])) context.lineTo(x, y);
      else context.moveTo(x, y);
      if (dots) context.fillRect(x - dots / 2, y - dots / 2, dots, dots);
    });
    context.stroke();
  }
}
