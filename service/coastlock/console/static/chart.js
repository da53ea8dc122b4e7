// Axes for a small plot, drawn at the size it has on the screen.

import { svg } from "./dom.js";
import { fixed } from "./format.js";

const MARGIN = { left: 42, right: 12, top: 24, bottom: 22 };

/** The smallest of 1, 2, 5, 10, 20... that is at least `rough`. */
export function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return Number(([1, 2, 5, 10].find((m) => m * power >= rough) * power).toPrecision(1));
}

/** The range of some values with a little room, and at least `least` wide. */
export function span(values, least) {
  const [low, high] = values.length ? [Math.min, Math.max].map((end) => values.reduce((a, b) => end(a, b))) : [0, 0];
  const half = Math.max(0.55 * (high - low), least / 2);
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

export const sizeOf = ({ clientWidth: width, clientHeight: height }) => ({ width, height });

/** `x` and `y` have a `range`, and may have a `step` and `name` for their ticks. */
export function chart({ width, height, title, x, y, top = MARGIN.top }, marks) {
  const box = { left: MARGIN.left, right: width - MARGIN.right, top, bottom: height - MARGIN.bottom };
  const [toX, toY] = [scale(x.range, box.left, box.right), scale(y.range, box.bottom, box.top)];
  return svg(
    "svg",
    { class: "chart", width, height, role: "img", "aria-label": title },
    svg("text", { class: "title", y: 11 }, title),
    ticks(y, (box.bottom - box.top) / 20).map(([value, name]) => [
      svg("path", { class: "grid", d: `M${box.left} ${toY(value)}H${box.right}` }),
      svg("text", { x: box.left - 6, y: toY(value) + 4, "text-anchor": "end" }, name),
    ]),
    ticks(x, (box.right - box.left) / 56).map(([value, name]) => [
      svg("path", { class: "axis", d: `M${toX(value)} ${box.bottom}v4` }),
      toX(value) < width - 3.2 * name.length &&
        svg("text", { x: toX(value), y: height - 5, "text-anchor": "middle" }, name),
    ]),
    svg("path", { class: "axis", d: `M${box.left} ${box.bottom}H${box.right}` }),
    marks(toX, toY, box),
  );
}

const scale = ([low, high], from, to) => (value) =>
  Math.round(10 * (from + ((value - low) / (high - low)) * (to - from))) / 10;

function ticks({ range: [low, high], step = roundStep, name }, most) {
  const size = step((high - low) / Math.max(2, most));
  const [first, digits] = [Math.ceil(low / size), Math.min(20, Math.max(0, -Math.floor(Math.log10(size))))];
  return Array.from({ length: Math.floor(high / size) - first + 1 }, (_, index) => {
    const value = (first + index) * size;
    return [value, name ? name(value, size) : fixed(value, digits)];
  });
}
