// One key of the job: buttons for its words, or a field and a slider for its number.
import { clamp, element, format, segments } from "./dom.js";

const STEPS = 600;

/** A slider's scale: `along` runs from 0 to 1. */
export const linear = (low, high) => ({
  at: (along) => low + along * (high - low),
  along: (value) => (value - low) / (high - low),
  digits: clamp(Math.ceil(Math.log10((STEPS * Math.max(Math.abs(low), Math.abs(high))) / (high - low))), 3, 9),
});
export const logarithmic = (low, high) => ({
  at: (along) => low * (high / low) ** along,
  along: (value) => Math.log(value / low) / Math.log(high / low),
  digits: 3,
});

export class Control {
  #scale = null;
  #subject = null;
  #value = null;
  #isHeld = false;

  /**
   * `schema` comes from the program. `look` has the label and, for a slider, `scale(value)` and the
   * value at which it is to `rest` while there is no number.
   * `send(text, isDragging)` asks for a change, and `revert()` for the file's value.
   */
  constructor(schema, look, send, revert) {
    Object.assign(this, { schema, look, send });
    const { key } = schema;
    this.error = element("div", { className: "error", role: "alert" });
    this.revert = element("button", { className: "revert", title: "Back to the saved value", onclick: revert }, "↺");
    const label = element("label", { htmlFor: key, title: `${key}: ${schema.help}` }, look.label);
    const row = element("div", { className: "row" }, label, this.revert);
    this.root = element("div", { className: "control" }, row);
    this.root.dataset.key = key;

    const named = look.words ?? schema.words.filter((word) => word !== "none");
    const words = named.concat(schema.boolean ? ["true", "false"] : []);
    const buttons = element("span", { className: "segments" });
    this.press = segments(buttons, words, (word) => send(word));
    if (schema.number) {
      this.field = element("input", { id: key, className: "number", spellcheck: false, autocomplete: "off" });
      this.field.oninput = () => (this.isTyping = true);
      this.field.onblur = () => (this.isTyping = false);
      this.field.onchange = () => {
        this.isTyping = false;
        send(this.field.value.trim());
      };
      row.append(buttons, this.field);
      if (look.scale) this.#addSlider();
    } else {
      this.root.append(buttons);
    }
    this.root.append(this.error);
  }

  #addSlider() {
    const slider = element("input", { type: "range", min: 0, max: STEPS, ariaLabel: this.look.label });
    const slide = (isDragging) => {
      const { low, high } = this.schema;
      const value = clamp(this.#scale.at(slider.value / STEPS), low ?? -Infinity, high ?? Infinity);
      // A width for each axis keeps its proportions.
      const scaled = Array.isArray(this.#value) ? this.#value.map((one) => (one * value) / this.#value.at(-1)) : value;
      this.field.value = format(scaled, this.#scale.digits);
      this.#isHeld = isDragging;
      this.send(this.field.value, isDragging);
    };
    slider.oninput = () => slide(true);
    slider.onchange = () => slide(false);
    slider.onpointerup = slider.onblur = () => (this.#isHeld = false);
    this.slider = slider;
    this.mark = element("button", { className: "mark", hidden: true, onclick: () => this.send("auto") }, "▲");
    this.root.append(element("div", { className: "track" }, slider, this.mark));
    if (this.look.ends) {
      this.root.append(element("div", { className: "ends" }, ...this.look.ends.map((end) => element("span", {}, end))));
    }
  }

  /** A refused value stays in its field, beside the reason. */
  setError(message) {
    this.error.textContent = message;
    if (this.field) this.field.ariaInvalid = message !== "";
  }

  /** `automatic` is marked on the slider, which gets a new scale when `subject` changes. */
  update(state, { automatic, subject }) {
    const { key } = this.schema;
    const given = state.given[key];
    const isOpen = typeof given === "string";
    this.root.hidden = this.look.applies?.(state) === false;
    this.root.classList.toggle("automatic", isOpen);
    this.revert.hidden = !state.unsaved.includes(key);
    this.press(String(given), String(state.used[key]));
    if (!this.field) return;

    const value = isOpen ? state.used[key] : given;
    if (!this.#isHeld && !this.isTyping && this.error.textContent === "") {
      this.field.value = given.file ?? (value === undefined ? "" : format(value, isOpen ? 3 : 6));
      this.field.title = given.file ?? "";
    }
    if (this.slider && !this.#isHeld) this.#placeSlider(value ?? this.look.rest, automatic, subject);
  }

  #placeSlider(value, automatic, subject) {
    const number = Array.isArray(value) ? value.at(-1) : value;
    this.slider.disabled = typeof number !== "number";
    this.mark.hidden = true;
    if (this.slider.disabled) return;
    this.#value = value;
    const isInside = (one) => Math.abs(this.#scale.along(one) - 0.5) <= 0.505;
    if (subject !== this.#subject || !isInside(number)) this.#scale = this.look.scale(number);
    this.#subject = subject;
    // Rounding to a few digits must not undo a step of the arrow keys.
    const isThere = Number(format(this.#scale.at(this.slider.value / STEPS), this.#scale.digits)) === number;
    if (!isThere) this.slider.value = Math.round(this.#scale.along(number) * STEPS);
    if (automatic === undefined) return;
    Object.assign(this.mark, { hidden: false, title: `Back to the automatic value, ${format(automatic, 3)}` });
    this.mark.style.setProperty("--along", clamp(this.#scale.along(automatic), 0, 1));
  }
}
