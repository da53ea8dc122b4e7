// One map: the classified cells over the coastline.

import { labelColour } from "./colours.js";
import { roundStep } from "./chart.js";
import { fill, svg } from "./dom.js";
import { ellipseShape, errorEllipse } from "./ellipse.js";
import { border, bounds, line, outline, regions, ring } from "./mesh.js";

const MARGIN_KM = 45; // room for the correction, so that the frame stands still as it drifts
const UNPLACED = -1;

export class MapView {
  #element;
  #ground = svg("g");
  #selection = svg("g");
  #world = svg("g", { class: "world" }, this.#ground, this.#selection);
  #overlay = svg("g");
  #dwell = null;
  #toScreen;
  toWorld;
  mesh = null;

  constructor(element) {
    this.#element = element;
    element.append(this.#world, this.#overlay);
  }

  show(dwell, mesh) {
    [this.#dwell, this.mesh] = [dwell, mesh];
    if (!mesh) return;
    const backdrop = dwell.ground?.backdrop;
    const shore = backdrop?.land.map(ring).join("");
    const labels = dwell.labels.map((row) => [...row]);
    for (const [row, beam] of dwell.ground?.unplaced ?? []) labels[row][beam] = UNPLACED;
    const drawn = [...regions(mesh, labels)].filter(([label]) => label !== UNPLACED);
    const cells = drawn.map(([label, d]) => {
      const colour = labelColour(label, dwell.classes);
      return svg("path", { class: "cells", d, fill: colour, stroke: colour });
    });
    fill(
      this.#ground,
      backdrop && [
        svg("path", { class: "land", d: shore }),
        svg("path", { class: "graticule", d: backdrop.graticule.map((g) => line(g.line)).join("") }),
      ],
      cells,
      backdrop && svg("path", { class: "coast", d: shore }),
      backdrop && mesh !== dwell.ground.nominal && svg("path", { class: "was", d: border(dwell.ground.nominal) }),
    );
  }

  /** `camera` has the `zoom`, and the `focus` that stays in the middle when zoomed in. */
  frame(camera, cell) {
    const { clientWidth: width, clientHeight: height } = this.#element;
    if (!this.mesh || !width) return;
    const { ground, note } = this.#dwell;
    const { middle, size } = bounds(ground?.nominal ?? this.mesh);
    const scale = camera.zoom * Math.min(width / (size[0] + 2 * MARGIN_KM), height / (size[1] + 2 * MARGIN_KM));
    const [east, north] = camera.focus ?? middle;
    const [left, top] = [width / 2 - scale * east, height / 2 + scale * north];
    this.#toScreen = ([x, y]) => [left + scale * x, top - scale * y];
    this.toWorld = ([x, y]) => [(x - left) / scale, (top - y) / scale];

    this.#world.setAttribute("transform", `matrix(${scale} 0 0 ${-scale} ${left} ${top})`);
    const d = outline(this.mesh, ...cell);
    fill(this.#selection, svg("path", { class: "halo", d }), svg("path", { class: "selected", d }));
    fill(
      this.#overlay,
      ground && [this.#graticuleNames(width, height), scaleBar(scale, width, height)],
      this.mesh === ground?.corrected && this.#offset(note.fix, ground.anchor, scale),
    );
  }

  #offset(fix, anchor, scale) {
    const from = this.#toScreen(anchor);
    const to = this.#toScreen([anchor[0] + fix.east_offset_km, anchor[1] + fix.north_offset_km]);
    const marks = () => [
      svg("circle", { cx: from[0], cy: from[1], r: 1.5 }),
      svg("path", { d: line([from, to]) }),
      svg("ellipse", ellipseShape(errorEllipse(fix), to, scale)),
    ];
    return [svg("g", { class: "halo" }, marks()), svg("g", { class: "offset" }, marks())];
  }

  /** Each line is named where it crosses the left edge, or else the bottom one. */
  #graticuleNames(width, height) {
    return this.#dwell.ground.backdrop.graticule.map(({ name, line: points }) => {
      const onScreen = points.map(this.#toScreen);
      if (/[NS]$/.test(name)) {
        const y = crossing(onScreen, 0, 0);
        return y > 48 && y < height - 24 && svg("text", { x: 5, y: y - 4 }, name);
      }
      const x = crossing(onScreen, 1, height);
      return x > 30 && x < width - 150 && svg("text", { x: x + 4, y: height - 6 }, name);
    });
  }
}

/** The other coordinate, where a line first has `value` on `axis`. */
function crossing(points, axis, value) {
  const index = points.findIndex((p, i) => i && (p[axis] - value) * (points[i - 1][axis] - value) <= 0);
  if (index < 0) return NaN;
  const [a, b] = points.slice(index - 1, index + 1);
  return a[1 - axis] + ((value - a[axis]) / (b[axis] - a[axis])) * (b[1 - axis] - a[1 - axis]);
}

function scaleBar(scale, width, height) {
  const km = roundStep(40 / scale);
  return [
    svg("path", { class: "scale", d: `M${width - 10} ${height - 14}v5h${-km * scale}v-5` }),
    svg("text", { x: width - 13, y: height - 17, "text-anchor": "end" }, `${km} km`),
  ];
}
