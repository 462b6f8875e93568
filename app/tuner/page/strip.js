// The middle of the view at neighbouring alphas, and chi-squared for each.
import { getPicture, newest } from "./api.js";
import { byId, element, format } from "./dom.js";
import { paint } from "./panels.js";
import { plot } from "./plot.js";

/** Returns a function that shows the state's strip in a style. `choose(text)` sets alpha. */
export function makeStrip(job, choose) {
  return newest(async (strip, style) => {
    const trials = strip?.trials ?? [];
    const present = (trials.length - 1) / 2;
    const bitmaps = await Promise.all(trials.map((_, trial) => getPicture({ layer: "strip", trial, ...style })));
    const buttons = trials.map(({ alpha, chi2_per_datum: chi2 }, trial) => {
      const canvas = element("canvas");
      paint(canvas, bitmaps[trial], job);
      const text = format(alpha, 3);
      const title = `χ²/N ${chi2.toFixed(3)}`;
      const properties = { ariaPressed: trial === present, title, onclick: () => choose(text) };
      return element("button", properties, canvas, element("span", {}, `α ${text}`));
    });
    byId("strip").replaceChildren(...buttons);

    const points = trials.map((trial) => [trial.alpha, trial.chi2_per_datum]);
    const series = [
      { points, ink: "input", dots: 3 },
      { points: points.filter((_, trial) => trial === present), ink: "result", dots: 7 },
    ];
    plot(byId("chi2-plot"), series, { logX: true, level: 1 });
  });
}
