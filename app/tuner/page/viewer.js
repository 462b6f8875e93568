// Two layers, side by side or under a wipe, with one camera. It emits "move" and "point".
import { Camera } from "./camera.js";
import { clamp, colour, surface } from "./dom.js";

const GAP = 4;
const GRIP = 12;

export class Viewer extends EventTarget {
  mode = "side by side";
  wipe = 0.5;
  /** On the left and on the right: {bitmap, x, y, bin}. */
  pictures = [];
  /** The pixel under the cursor, and the ends of the profile's line. */
  cursor = null;
  line = null;
  isDrawingLine = false;
  /** The box that the strip shows, while the cursor is over the strip. */
  outline = null;

  #drag = null;
  #isQueued = false;

  constructor(canvas, job) {
    super();
    this.canvas = canvas;
    this.camera = new Camera(job);
    this.#measure();
    // A large frame opens on its middle, which is quick to solve.
    if (this.camera.fittingZoom * devicePixelRatio > 0.4) this.camera.fit();
    new ResizeObserver(() => this.setMode(this.mode)).observe(canvas);
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onlostpointercapture = () => this.#release();
    canvas.onpointerleave = () => this.#pointAt(null);
    canvas.ondblclick = (event) => this.#zoomAt(event, 2);
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  get #isWipe() {
    return this.mode === "wipe";
  }

  setMode(mode) {
    const wasFitted = this.camera.zoom === this.camera.fittingZoom;
    this.mode = mode;
    this.#measure();
    if (wasFitted) this.camera.fit();
    this.moved();
  }

  moved() {
    this.redraw();
    this.dispatchEvent(new Event("move"));
  }

  show(side, picture) {
    this.pictures[side]?.bitmap.close();
    this.pictures[side] = picture;
    this.redraw();
  }

  redraw() {
    if (this.#isQueued) return;
    this.#isQueued = true;
    requestAnimationFrame(() => {
      this.#isQueued = false;
      this.#draw();
    });
  }

  #measure() {
    const { clientWidth, clientHeight } = this.canvas;
    this.camera.width = Math.max(1, this.#isWipe ? clientWidth : Math.floor((clientWidth - GAP) / 2));
    this.camera.height = Math.max(1, clientHeight);
  }

  #paneStart(side) {
    return this.#isWipe ? 0 : side * (this.camera.width + GAP);
  }

  #sideAt(event) {
    return event.offsetX > this.camera.width + GAP / 2 ? 1 : 0;
  }

  #pointOf(event, side = this.#sideAt(event)) {
    return this.camera.toFrame(event.offsetX - this.#paneStart(side), event.offsetY);
  }

  #isOnGrip(event) {
    return this.#isWipe && Math.abs(event.offsetX - this.wipe * this.camera.width) < GRIP;
  }

  #press(event) {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    const kind = event.shiftKey || this.isDrawingLine ? "line" : this.#isOnGrip(event) ? "wipe" : "pan";
    this.#drag = { kind, side: this.#sideAt(event), start: this.#pointOf(event) };
    if (kind === "line") this.line = null;
  }

  #release() {
    this.#drag = null;
    this.isDrawingLine = false;
    this.#pointAt(this.cursor);
  }

  #move(event) {
    const { camera } = this;
    const { kind, side, start } = this.#drag ?? {};
    if (kind === "pan") {
      camera.hold(start, event.offsetX - this.#paneStart(side), event.offsetY);
      this.moved();
    }
    const point = this.#pointOf(event, side);
    const pixel = camera.pixelAt(point);
    if (kind === "wipe") this.wipe = clamp(event.offsetX / camera.width, 0, 1);
    if (kind === "line") this.line = [camera.pixelAt(start), pixel];
    this.canvas.style.cursor = kind === "pan" ? "grabbing" : this.#isOnGrip(event) ? "ew-resize" : "";
    this.#pointAt(pixel.x === Math.floor(point.x) && pixel.y === Math.floor(point.y) ? pixel : null);
  }

  #pointAt(pixel) {
    this.cursor = pixel;
    this.redraw();
    this.dispatchEvent(new Event("point"));
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40);
    this.#zoomAt(event, 2 ** (-pixels / 300));
  }

  #zoomAt(event, factor) {
    const left = event.offsetX - this.#paneStart(this.#sideAt(event));
    this.camera.hold(this.#pointOf(event), left, event.offsetY, this.camera.zoom * factor);
    this.moved();
  }

  #draw() {
    const { context, width, height } = surface(this.canvas);
    const divide = this.#isWipe ? Math.round(this.wipe * width) : this.camera.width;
    for (const side of [0, 1]) {
      const left = side * (divide + (this.#isWipe ? 0 : GAP));
      context.save();
      context.beginPath();
      context.rect(left, 0, side ? width - left : divide, height);
      context.clip();
      context.translate(this.#paneStart(side), 0);
      this.camera.apply(context);
      this.#drawPane(context, this.pictures[side]);
      context.restore();
    }
    context.fillStyle = colour(this.#isWipe ? "ink" : "line");
    context.fillRect(divide, 0, this.#isWipe ? 1 : GAP, height);
    if (!this.#isWipe) return;
    context.beginPath();
    context.roundRect(divide - 4, height / 2 - 18, 9, 36, 4);
    context.fill();
  }

  #drawPane(context, picture) {
    const { zoom } = this.camera;
    if (picture) {
      const { bitmap, x, y, bin } = picture;
      // Enlarged pixels stay square. Close to 1:1, that would double some rows and not others.
      const scale = zoom * bin * devicePixelRatio;
      context.imageSmoothingEnabled = scale < 2 && scale !== 1;
      context.drawImage(bitmap, x, y, bitmap.width * bin, bitmap.height * bin);
    }
    context.lineWidth = 1.25 / zoom;
    context.strokeStyle = colour("busy");
    if (this.outline) context.strokeRect(this.outline.x, this.outline.y, this.outline.width, this.outline.height);
    context.beginPath();
    if (this.line) {
      const [from, to] = this.line;
      context.arc(from.x + 0.5, from.y + 0.5, 2.5 / zoom, 0, 2 * Math.PI);
      context.moveTo(from.x + 0.5, from.y + 0.5);
      context.lineTo(to.x + 0.5, to.y + 0.5);
    }
    if (this.cursor && !this.#isWipe) {
      const side = Math.max(1, 7 / zoom);
      context.rect(this.cursor.x + (1 - side) / 2, this.cursor.y + (1 - side) / 2, side, side);
    }
    context.stroke();
  }
}
