// Small helpers for the page. Text always goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A colour of the style sheet. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** A number to some significant digits; a list or a word as it is typed. */
export function format(value, digits = 4) {
  if (Array.isArray(value)) return `[${value.map((one) => format(one, digits)).join(", ")}]`;
  if (typeof value !== "number") return String(value ?? "–");
  const rounded = Number(value.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e7);
  return isPlain ? String(rounded) : rounded.toExponential();
}

/** Fills `holder` with a button for each word. Returns a function that presses one, and may underline another. */
export function segments(holder, words, choose) {
  const buttons = words.map((word) => element("button", { value: word, onclick: () => choose(word) }, word));
  holder.replaceChildren(...buttons);
  return (pressed, used) => {
    for (const button of buttons) {
      button.ariaPressed = button.value === pressed;
      button.classList.toggle("used", button.value === used && used !== pressed);
    }
  };
}

/** Clears a canvas, and gives it the screen's resolution. Drawing is in CSS pixels. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "10.5px system-ui, sans-serif";
  return { context, width, height };
}

let messageTimer;

/** Good news fades; bad news stays until it is clicked or replaced. */
export function tell(text, isBad = false) {
  const message = byId("message");
  const hide = () => (message.hidden = true);
  Object.assign(message, { textContent: text, className: isBad ? "bad" : "", hidden: false, onclick: hide });
  clearTimeout(messageTimer);
  if (!isBad) messageTimer = setTimeout(hide, 6000);
}
