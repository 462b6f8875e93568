// The column of controls, and the order in which their changes go to the program.
import { post, Refusal } from "./api.js";
import { Control, linear, logarithmic } from "./control.js";
import { byId, element } from "./dom.js";

/** In a drag, a change waits this many milliseconds at most for the picture of the one before it. */
const PATIENCE = 600;
const NOISE_NUMBERS = ["noise.sigma", "noise.gain", "noise.read_noise"];
const BLUR_ONLY = /^(psf\.|background|entropy\.icf|noise\.(?!sigma))/;

const around = (factor) => (value) => logarithmic(value / factor, value * factor);
const fromZero = (least) => (value) => linear(0, Math.max(least, 2 * value));
const between = (low, high) => () => linear(low, high);
const models = (...names) => (state) => names.includes(state.given["psf.model"]);
/** These can stand in for each other, since each has a width. */
const PROFILES = ["gaussian", "moffat", "airy"];
const isProfile = models(...PROFILES);
const isMicroscope = models("widefield", "confocal");
const isElongated = (state) => models("motion")(state) || Array.isArray(state.given["psf.fwhm"]);
const isFile = (state) => state.given["psf.file"] !== "none";
const noiseModel = (state) => state.used["noise.model"] ?? state.given["noise.model"];
const isGaussian = (state) => noiseModel(state) === "gaussian";
const isPoisson = (state) => noiseModel(state) === "poisson";

/** How the schema's keys look, by group. A key that is not here gets a plain control under "More". */
function layout(sky) {
  const level = (value) => linear(Math.min(0, sky().low, value), Math.max(sky().high, value));
  return {
    Entropy: {
      "entropy.alpha": { label: "Alpha", scale: around(300), ends: ["sharper", "smoother"] },
      "entropy.prior": { label: "Prior" },
      "entropy.icf": { label: "ICF width", scale: fromZero(4) },
    },
    PSF: {
      "psf.model": { label: "Model", words: PROFILES, applies: isProfile },
      "psf.fwhm": { label: "Width (FWHM)", scale: around(2), applies: isProfile },
      "psf.beta": { label: "Beta", scale: () => logarithmic(1.5, 100), rest: 3, applies: models("moffat") },
      "psf.obscuration": { label: "Obscuration", scale: between(0, 0.9), applies: models("airy") },
      "psf.diameter": { label: "Diameter", scale: around(2), applies: models("disc") },
      "psf.length": { label: "Length", scale: around(2), applies: models("motion") },
      "psf.angle": { label: "Angle", scale: (angle) => linear(angle - 90, angle + 90), applies: isElongated },
      "psf.na": { label: "NA", scale: around(1.4), applies: isMicroscope },
      "psf.wavelength": { label: "Emission, nm", scale: around(1.4), applies: isMicroscope },
      "psf.pinhole": { label: "Pinhole, AU", scale: around(4), applies: models("confocal") },
      "psf.depth": { label: "Depth, µm", scale: fromZero(20), applies: (state) => state.given["psf.depth"] !== "none" },
      "psf.sampling": { label: "Sampling", scale: around(1.5), rest: 1, ends: ["wider", "narrower"], applies: isFile },
    },
    Noise: {
      "noise.model": { label: "Model" },
      "noise.sigma": { label: "Sigma", scale: around(5), applies: isGaussian },
      "noise.gain": { label: "Gain", scale: around(10), applies: isPoisson },
      "noise.offset": { label: "Offset", scale: level, applies: isPoisson },
      "noise.read_noise": { label: "Read noise", scale: fromZero(10), applies: isPoisson },
    },
    Background: { background: { label: "Level", scale: level } },
  };
}

export class Settings {
  /** Resolves when the program has every change so far. */
  sent = Promise.resolve();

  #controls = new Map();
  #state = null;
  #waiting = {};
  #isSending = false;
  #wake = () => {};
  #awaited = 0;
  #isUrgent = false;
  /** The planes whose prior was automatic until alpha was moved. */
  #heldPriors = new Set();

  /** `sky()` gives the range of likely backgrounds. `accept(state)` takes the program's answers. */
  constructor(job, sky, accept) {
    this.accept = accept;
    const groups = layout(sky);
    const holders = {};
    for (const name of Object.keys(groups)) holders[name] = element("section", {}, element("h2", {}, name));
    holders.More = element("details", {}, element("summary", {}, "More"));
    this.psfHint = holders.PSF.appendChild(element("p", { className: "hint" }));
    for (const schema of job.controls) {
      const { key } = schema;
      if (job.measurement !== "blur" && BLUR_ONLY.test(key)) continue;
      const group = Object.keys(groups).find((name) => key in groups[name]) ?? "More";
      const look = groups[group]?.[key] ?? { label: key.split(".").at(-1).replaceAll("_", " ") };
      const control = new Control(schema, look, (...change) => this.change(key, ...change), () => this.#revert(key));
      this.#controls.set(key, control);
      holders[group].append(control.root);
    }
    byId("controls").append(...Object.values(holders).filter((holder) => holder.querySelector(".control")));
  }

  update(state) {
    if (state.plane !== this.#state?.plane) this.#showError();
    this.#state = state;
    if (state.drawn >= this.#awaited) this.#wake();
    if (this.#isSending) return;
    const file = state.given["psf.file"].file;
    const model = state.given["psf.model"];
    const source = file ?? (model === "none" ? "Measured from stars" : `The ${model} model`);
    this.psfHint.textContent = isProfile(state) ? "" : source;
    if (state.failure?.key) this.#showError(state.failure);
    for (const [key, control] of this.#controls) {
      const isAlpha = key === "entropy.alpha";
      const subject = `${state.plane} ${isAlpha ? state.used["entropy.prior"] : ""}`;
      control.update(state, { automatic: isAlpha ? state.automatic_alpha : undefined, subject });
    }
  }

  change(key, text, isDragging = false) {
    Object.assign(this.#waiting, this.#companions(key, text), { [key]: text });
    this.lastKey = key;
    this.#isUrgent = !isDragging;
    if (this.#isUrgent) this.#wake();
    if (!this.#isSending) this.sent = this.#send();
  }

  /** What must change with a key. Each prior has its own scale of alpha, and each noise model its own keys. */
  #companions(key, text) {
    const { given, used, plane } = this.#state;
    const isNumber = (name) => typeof given[name] === "number";
    if (key === "entropy.alpha" && Number(text) > 0 && given["entropy.prior"] === "auto" && used["entropy.prior"]) {
      this.#heldPriors.add(plane);
      return { "entropy.prior": used["entropy.prior"] };
    }
    if (key === "entropy.alpha" && text === "auto" && this.#heldPriors.delete(plane)) {
      return { "entropy.prior": "auto" };
    }
    if (key === "entropy.prior") {
      this.#heldPriors.delete(plane);
      return isNumber("entropy.alpha") && text !== used[key] ? { "entropy.alpha": "auto" } : {};
    }
    if (key === "psf.model" && text !== given[key]) return { "psf.beta": "auto", "psf.obscuration": "0" };
    if (key !== "noise.model" || text === used[key]) return {};
    return Object.fromEntries(NOISE_NUMBERS.filter(isNumber).map((name) => [name, "auto"]));
  }

  async #send() {
    this.#isSending = true;
    while (Object.keys(this.#waiting).length > 0) {
      const changes = this.#waiting;
      this.#waiting = {};
      this.#awaited = await this.#ask("change", changes, this.lastKey);
      if (this.#isUrgent || this.#state.drawn >= this.#awaited) continue;
      await new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, PATIENCE);
      });
    }
    this.#isSending = false;
    this.update(this.#state);
  }

  /** Keys that depend on each other go back together. */
  #revert(key) {
    const together = [
      ["entropy.alpha", "entropy.prior"],
      ["noise.model", ...NOISE_NUMBERS],
      ["psf.model", "psf.beta", "psf.obscuration"],
    ];
    const isLeader = (keys) => keys[0] === key || (key === "entropy.prior" && keys.includes(key));
    const keys = together.find(isLeader) ?? [key];
    this.#ask("revert", Object.fromEntries(keys.map((name) => [name, ""])), key);
  }

  /** Returns the new revision, or 0 if there is none. */
  async #ask(request, changes, key) {
    try {
      const state = await post(request, changes);
      this.#showError();
      this.accept(state);
      return state.revision;
    } catch (error) {
      if (error instanceof Refusal) this.#showError({ key, message: error.message });
      else reportError(error);
      return 0;
    }
  }

  #showError(failure) {
    for (const [key, control] of this.#controls) control.setError(key === failure?.key ? failure.message : "");
  }
}
