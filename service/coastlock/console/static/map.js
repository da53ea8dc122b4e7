// A map that pans and zooms: the land, the graticule and the scale, around whatever is drawn on it.

import { roundStep } from "./chart.js";
import { fill, html, svg } from "./dom.js";
import { listen } from "./gestures.js";
import { bounds, line, ring } from "./mesh.js";
import { Plane } from "./plane.js";

const MARGIN_PIXELS = 10;
const MARGIN_KM = 30; // room for the correction, so that the frame stands still as it drifts
const MOST_ZOOM = 64;

export class MapView {
  #element;
  #layers = Object.fromEntries(["land", "shapes", "coast"].map((name) => [name, svg("g")]));
  #world = svg("g", { class: "world" }, Object.values(this.#layers));
  #overlay = svg("g");
  #subject = null;
  #extent = [[0, 0]];
  #home = { middle: [0, 0], size: [1, 1] };
  #zoom = 1;
  #focus = null; // the middle of the frame, once the operator has moved it
  #marks = () => [];
  #framed = "";
  plane = null;

  /** `on` is as for `listen`. */
  constructor(element, on) {
    this.#element = element;
    element.append(this.#world, this.#overlay);
    listen(element, (pixels) => this.#toWorld(pixels), on);
  }

  /** The frame fits `extent`, and then stays until the `subject` is another or outgrows it. */
  show({ subject, extent, backdrop, shapes }) {
    const whole = `${subject} ${backdrop?.centre}`;
    const { middle, size } = this.#home;
    const isOutside = (point) => point.some((at, axis) => Math.abs(at - middle[axis]) > size[axis] / 2 + MARGIN_KM);
    this.#extent = extent;
    if (whole !== this.#subject || (!this.#focus && extent.some(isOutside))) this.#goHome();
    this.#subject = whole;
    this.plane = backdrop && new Plane(backdrop.centre);
    const d = backdrop?.land.map(ring).join("");
    fill(this.#layers.land, d && svg("path", { class: "land", d }));
    fill(this.#layers.shapes, shapes);
    fill(this.#layers.coast, d && svg("path", { class: "coast", d }));
  }

  /** `marks` draws in pixels, given the function from km to pixels and the scale. */
  mark(marks) {
    this.#marks = marks;
    this.#frame();
  }

  get middle() {
    return this.#focus ?? this.#home.middle;
  }

  /** In pixels a km. A hidden map counts as a small one. */
  get scale() {
    const fits = this.#size.map((pixels, axis) => (pixels - 2 * MARGIN_PIXELS) / (this.#home.size[axis] + 2 * MARGIN_KM));
    return this.#zoom * Math.min(...fits);
  }

  sees(point) {
    return Boolean(point) && this.#toScreen(point).every((at, axis) => at > 0 && at < this.#size[axis]);
  }

  fit() {
    this.#goHome();
    this.#frame();
  }

  #goHome() {
    [this.#home, this.#zoom, this.#focus] = [bounds(this.#extent), 1, null];
  }

  pan(km) {
    this.#moveTo(this.middle.map((at, axis) => at + km[axis]));
  }

  /** `anchor` stays where it is on the screen. */
  zoom(factor, anchor = this.middle) {
    const was = this.#zoom;
    this.#zoom = Math.min(MOST_ZOOM, Math.max(1, was * factor));
    this.#moveTo(this.middle.map((at, axis) => anchor[axis] + ((at - anchor[axis]) * was) / this.#zoom));
  }

  reveal(point) {
    if (point && !this.sees(point)) this.#moveTo(point);
  }

  /** Not so far that what the map is of could be lost. */
  #moveTo(point) {
    const { middle, size } = this.#home;
    const reach = 0.6 * Math.max(...size) + MARGIN_KM;
    this.#focus = point.map((at, axis) => Math.min(middle[axis] + reach, Math.max(middle[axis] - reach, at)));
    this.#frame();
  }

  get #size() {
    return [this.#element.clientWidth || 320, this.#element.clientHeight || 320];
  }

  #toScreen(point) {
    return this.#projection()(point);
  }

  #projection() {
    const [[width, height], [east, north], scale] = [this.#size, this.middle, this.scale];
    return ([x, y]) => [width / 2 + scale * (x - east), height / 2 - scale * (y - north)];
  }

  #toWorld([x, y]) {
    const [left, top] = this.#toScreen([0, 0]);
    return [(x - left) / this.scale, (top - y) / this.scale];
  }

  #frame() {
    const [[width, height], scale, toScreen] = [this.#size, this.scale, this.#projection()];
    const transform = `matrix(${scale} 0 0 ${-scale} ${toScreen([0, 0]).join(" ")})`;
    if (transform !== this.#framed) this.#world.setAttribute("transform", (this.#framed = transform));
    this.#element.classList.toggle("zoomed", this.#zoom > 1);
    const lines = this.plane?.graticule(this.#toWorld([0, height]), this.#toWorld([width, 0]));
    fill(
      this.#overlay,
      lines && [graticule(lines, toScreen, width, height), scaleBar(scale, width)],
      this.#marks(toScreen, scale),
    );
  }
}

/** The buttons that do what the wheel does. */
export function offerZoom(parent, zoom, fit) {
  const buttons = [["Zoom out", "−", () => zoom(0.5)], ["Zoom in", "+", () => zoom(2)], ["Fit the map", "Fit", fit]];
  for (const [name, text, action] of buttons) {
    parent.appendChild(html("button", { class: "small", "aria-label": name }, text)).addEventListener("click", action);
  }
}

/** Parallels are named at the left edge, and meridians at the bottom one. */
function graticule({ parallels, meridians }, toScreen, width, height) {
  const d = [...parallels, ...meridians].map(({ points }) => line(points.map(toScreen))).join("");
  return svg(
    "g",
    { class: "graticule" },
    svg("path", { d }),
    parallels.map(({ name, points }) => {
      const y = crossing(points.map(toScreen), 0, 2);
      return y > 48 && y < height - 24 && svg("text", { x: 5, y: y - 4 }, name);
    }),
    meridians.map(({ name, points }) => {
      const x = crossing(points.map(toScreen), 1, height - 2);
      return x > 30 && x < width - 50 && svg("text", { x: x + 4, y: height - 6 }, name);
    }),
  );
}

/** The other coordinate, where a line first has `value` on `axis`. */
function crossing(points, axis, value) {
  const index = points.findIndex((p, i) => i && (p[axis] - value) * (points[i - 1][axis] - value) <= 0);
  if (index < 0) return NaN;
  const [a, b] = points.slice(index - 1, index + 1);
  return a[1 - axis] + ((value - a[axis]) / (b[axis] - a[axis])) * (b[1 - axis] - a[1 - axis]);
}

function scaleBar(scale, width) {
  const km = roundStep(40 / scale);
  return [
    svg("path", { class: "scale", d: `M${width - 10} 19v5h${-km * scale}v-5` }),
    svg("text", { x: width - 13, y: 16, "text-anchor": "end" }, `${km} km`),
  ];
}
