// The height of reflection against range, for each mode, with its 95 % band.

import { chart, sizeOf, span } from "./chart.js";
import { empty, fill, svg } from "./dom.js";
import { line, ring } from "./mesh.js";

/** Each curve has a `mode`, and lists of `range_km`, `height_km` and `sigma_km`. */
export function showHeights(plot, curves, colourOf, otherwise) {
  if (!curves?.length) return fill(plot, empty(otherwise));
  const along = ({ range_km, height_km, sigma_km }, sigmas) =>
    range_km.map((km, index) => [km, Math.max(0, height_km[index] + sigmas * sigma_km[index])]);
  const band = (curve) => [...along(curve, 1.96), ...along(curve, -1.96).reverse()];
  const [x, y] = [0, 1].map((axis) => ({ range: span(curves.flatMap(band).map((point) => point[axis]), 40) }));
  const title = "Virtual height against group range, km";
  fill(
    plot,
    chart({ ...sizeOf(plot), title, x, y }, (toX, toY) =>
      curves.map((curve, index) => {
        const onScreen = (points) => points.map(([km, height]) => [toX(km), toY(height)]);
        const [colour, middle] = [colourOf(curve), onScreen(along(curve, 0))];
        return [
          svg("path", { class: "band", fill: colour, d: ring(onScreen(band(curve))) }),
          svg("path", { class: "trace", stroke: colour, d: line(middle) }),
          curves.findIndex(({ mode }) => mode === curve.mode) === index &&
            svg("text", { class: "title", x: middle.at(-1)[0] + 4, y: middle.at(-1)[1] + 4 }, curve.mode),
        ];
      }),
    ),
  );
}
