// Follows the program's state, and asks for whatever the screen lacks.
import { get, getPicture, newest, post, Refusal, sleep } from "./api.js";
import { Display } from "./display.js";
import { byId, format, segments, tell } from "./dom.js";
import { makeHeader, setStatus } from "./header.js";
import { showFit, showProfile, showPsf, showReadout, showResidual, showTiles } from "./panels.js";
import { Settings } from "./settings.js";
import { makeStrip } from "./strip.js";
import { Viewer } from "./viewer.js";

/** The least milliseconds between two requests for the state, and between two tries after it was lost. */
const POLL_INTERVAL = 8;
const RETRY_INTERVAL = 1500;

// A lost connection shows in the status line instead.
addEventListener("error", ({ error }) => error instanceof Refusal && tell(error.message, true));
addEventListener("unhandledrejection", ({ reason }) => tell(reason.message, true));

const job = await get("job");
let state = await get("state");
let isBlinking = false;
let adoptedPlane = null;

const viewer = new Viewer(byId("view"), job);
const visible = () => ({ ...viewer.camera.visible, z: display.z });
const display = new Display(job, state, visible, refresh);
const settings = new Settings(job, () => display.sky, accept);
const showHeader = makeHeader(job, settings, accept);
const showStrip = makeStrip(job, (alpha) => settings.change("entropy.alpha", alpha));

const sendView = newest(async (view) => accept(await post("view", view)));
const adoptPlane = newest(async (plane) => {
  await display.adoptPlane();
  adoptedPlane = plane;
  accept(state);
});
const showPane = [0, 1].map((side) =>
  newest(async (parameters, stamp) => {
    try {
      viewer.show(side, { ...parameters, bitmap: await getPicture(parameters) });
    } catch (error) {
      if (parameters.layer !== "pinned") throw error; // It was unpinned meanwhile.
    }
  }),
);

function accept(next) {
  if (next.version < state.version) return;
  state = next;
  showHeader(state);
  showFit(job, state);
  if (adoptedPlane !== null) settings.update(state);
  refresh();
}

function refresh() {
  const box = visible();
  sendView({ plane: display.plane, ...box });
  if (state.plane !== display.plane) return;
  adoptPlane(state.plane);
  if (adoptedPlane !== state.plane) return;

  const styleOf = (layer) => {
    const given = { result: state.given, pinned: state.pinned?.given }[layer];
    return given ? display.style(given.background, state.fit?.beam_pixels) : display.style();
  };
  const layers = [byId("left").value, byId(isBlinking ? "left" : "right").value];
  layers.forEach((layer, side) => {
    const stamp = layer === "input" ? state.plane : state.picture;
    showPane[side]({ layer, ...box, bin: viewer.camera.bin, ...styleOf(layer) }, stamp);
  });
  showResidual(job, box, state.picture);
  showPsf(job, [state.plane, Object.entries(state.given).filter(([key]) => key.startsWith("psf."))]);
  showTiles(job, box, state.used["solver.tolerance"], state.version);
  const isFresh = state.strip?.revision === state.revision;
  if (isFresh || !state.strip) showStrip(state.strip, styleOf("result"));
  byId("strip").classList.toggle("stale", !isFresh);
  byId("zoom").textContent = `${format(100 * viewer.camera.zoom * devicePixelRatio, 3)}%`;
  refreshProbes();
}

function refreshProbes() {
  const { cursor, line } = viewer;
  const { x, width } = visible();
  const row = cursor && [{ x, y: cursor.y }, { x: x + width - 1, y: cursor.y }];
  showReadout(display.z, cursor, job, state.picture);
  showProfile(display.z, line ?? row, state.fit?.beam_pixels ?? 1, state.picture);
  byId("draw-line").ariaPressed = viewer.isDrawingLine;
  byId("draw-line").textContent = line ? "Remove the line" : "Draw a line";
}

function connectViewer() {
  const { camera } = viewer;
  const setMode = (mode) => {
    viewer.setMode(mode);
    pressMode(mode);
  };
  const pressMode = segments(byId("mode"), ["side by side", "wipe"], setMode);
  pressMode(viewer.mode);
  viewer.addEventListener("move", refresh);
  viewer.addEventListener("point", refreshProbes);
  const onClick = (id, action) => {
    byId(id).onclick = () => {
      action();
      viewer.moved();
    };
  };
  onClick("fit", () => camera.fit());
  onClick("actual", () => camera.moveTo(camera.x, camera.y, 1 / devicePixelRatio));
  onClick("draw-line", () => {
    viewer.isDrawingLine = !viewer.line && !viewer.isDrawingLine;
    viewer.line = null;
  });
  byId("left").onchange = byId("right").onchange = refresh;
  byId("strip").onpointerover = byId("strip").onpointerleave = ({ type }) => {
    viewer.outline = type === "pointerover" ? state.strip?.box : null;
    viewer.redraw();
  };
}

function connectKeys() {
  const buttons = { f: "fit", 1: "actual", p: "pin" };
  const blink = (isOn) => {
    isBlinking = isOn;
    refresh();
  };
  addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    if (isCommand && event.key === "s") {
      event.preventDefault();
      event.target.blur(); // A value that is being typed counts.
      byId("save").onclick();
    }
    if (isCommand || event.altKey || event.target.matches("input.number, select")) return;
    if (event.key in buttons) byId(buttons[event.key]).click();
    // Away from the image, Space still presses the button that has the focus.
    if (event.key === " " && (viewer.cursor || !event.target.matches("button, summary"))) {
      event.preventDefault();
      if (event.target.matches("button")) event.target.blur();
      blink(true);
    }
  });
  addEventListener("keyup", (event) => event.key === " " && blink(false));
  addEventListener("blur", () => blink(false));
}

connectViewer();
connectKeys();
accept(state);
for (;;) {
  const next = await get("state", { after: state.version }).catch(() => null);
  if (next) accept(next);
  else setStatus("No connection: is maxent tune still running?", "bad");
  await sleep(next ? POLL_INTERVAL : RETRY_INTERVAL);
}
