// Where the frame lies in a pane. Pixel (x, y) of the frame covers x to x + 1 and y to y + 1.
import { clamp } from "./dom.js";

export class Camera {
  constructor(job) {
    [, this.frameHeight, this.frameWidth] = job.frame;
    this.down = job.origin_at_bottom ? -1 : 1;
    this.x = this.frameWidth / 2;
    this.y = this.frameHeight / 2;
    this.zoom = 1;
    this.width = this.height = 1;
  }

  get fittingZoom() {
    return Math.min(this.width / this.frameWidth, this.height / this.frameHeight);
  }

  moveTo(x, y, zoom = this.zoom) {
    this.zoom = clamp(zoom, Math.min(this.fittingZoom / 2, 1), Math.max(this.fittingZoom, 64));
    this.x = clamp(x, 0.5, this.frameWidth - 0.5);
    this.y = clamp(y, 0.5, this.frameHeight - 0.5);
  }

  fit() {
    this.moveTo(this.frameWidth / 2, this.frameHeight / 2, this.fittingZoom);
  }

  /** Puts a point of the frame at a place in the pane. */
  hold(point, left, top, zoom = this.zoom) {
    this.moveTo(this.x, this.y, zoom);
    const there = this.toFrame(left, top);
    this.moveTo(this.x + point.x - there.x, this.y + point.y - there.y);
  }

  toFrame(left, top) {
    return {
      x: this.x + (left - this.width / 2) / this.zoom,
      y: this.y + (this.down * (top - this.height / 2)) / this.zoom,
    };
  }

  /** The frame's pixel that is nearest to a point. */
  pixelAt({ x, y }) {
    return { x: clamp(Math.floor(x), 0, this.frameWidth - 1), y: clamp(Math.floor(y), 0, this.frameHeight - 1) };
  }

  /** From now on the context draws in the frame's coordinates. */
  apply(context) {
    context.translate(this.width / 2, this.height / 2);
    context.scale(this.zoom, this.down * this.zoom);
    context.translate(-this.x, -this.y);
  }

  /** Pixels of the frame, along one axis, that fall on a pixel of the screen. */
  get bin() {
    return Math.max(1, Math.floor(1 / (this.zoom * devicePixelRatio)));
  }

  /** It starts at a multiple of the bin, so that binned pixels do not shimmer in a pan. */
  get visible() {
    const span = (centre, side, length) => {
      const first = Math.max(0, Math.floor((centre - side / this.zoom / 2) / this.bin) * this.bin);
      return [first, Math.min(length, Math.ceil(centre + side / this.zoom / 2)) - first];
    };
    const [x, width] = span(this.x, this.width, this.frameWidth);
    const [y, height] = span(this.y, this.height, this.frameHeight);
    return { x, y, width, height };
  }
}
