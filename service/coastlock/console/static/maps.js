// A dwell's maps before and after correction. They move together, and share their chosen cell.

import { labelColour, labelName, modeColour, swatch, UNKNOWN } from "./colours.js";
import { $, fill, html, legendEntry, redraw, svg } from "./dom.js";
import { ellipseShape, errorEllipse } from "./ellipse.js";
import { MapView, offerZoom } from "./map.js";
import { border, Cells, gridMesh, line, ring } from "./mesh.js";
import { adjust, place } from "./place.js";

const HELP = "The arrow keys choose a cell; plus and minus zoom.";

const sides = ["nominal", "corrected"].map((name) => {
  const side = { name, cells: null };
  side.map = new MapView($(`#${name} svg`), {
    press: (point) => choose(side.cells?.at(point)),
    pan: (km) => sides.forEach(({ map }) => map.pan(km)),
    zoom: (factor, point) => zoom(factor, side, point),
    step,
  });
  return side;
});
let shown = { dwell: null };

offerZoom($("#dwell .zoom"), (factor) => zoom(factor), () => sides.forEach(({ map }) => map.fit()));
for (const toggle of [$("#side"), $("#by-mode")]) {
  toggle.addEventListener("click", () => {
    toggle.ariaPressed = toggle.ariaPressed !== "true";
    redraw();
  });
}

/** The one in the address if the dwell has it, and otherwise the middle one. */
export function chosenCell({ labels }) {
  const cell = place.cell.split(",").map(Number);
  return labels[cell[0]]?.[cell[1]] === undefined ? [labels.length >> 1, labels[0].length >> 1] : cell;
}

export function showMaps(dwell) {
  const byMode = $("#by-mode").ariaPressed === "true" && Boolean(dwell.mode);
  $("#by-mode").disabled = !dwell.mode;
  const isCorrected = Boolean(dwell.ground?.corrected);
  $("#side").disabled = !isCorrected;
  $("#dwell").dataset.sides = !dwell.ground ? "grid" : isCorrected && $("#side").ariaPressed !== "true" ? "after" : "before";
  if (dwell !== shown.dwell || byMode !== shown.byMode) {
    shown = { dwell, byMode };
    for (const side of sides) draw(side, dwell, byMode);
    fill($("#dwell .legend"), legend(dwell, byMode));
  }
  const { ground, note, labels } = dwell;
  for (const { name, map, cells } of sides) {
    map.mark((toScreen, scale) => [
      cells && outlined("selected", () => svg("path", { d: ring(cells.corners(chosenCell({ labels })).map(toScreen)) })),
      name === "corrected" && ground?.anchor && outlined("offset", () => offset(note.fix, ground.anchor, toScreen, scale)),
    ]);
  }
}

function draw(side, { labels, ground, classes, note, mode }, byMode) {
  const nominal = ground?.nominal ?? gridMesh(labels);
  const isAfter = side.name === "corrected";
  const mesh = isAfter ? ground?.corrected : nominal;
  const unplaced = new Set(ground?.unplaced?.map(String));
  const meshOf = (row, beam) => (unplaced.has(`${row},${beam}`) ? null : (isAfter && ground.modes?.[mode[row][beam]]) || mesh);
  const colourOf = (row, beam) =>
    byMode ? modeColour(note.fix.modes[mode[row][beam]]?.name) : labelColour(labels[row][beam], classes);
  side.cells = labels && mesh ? new Cells([labels.length, labels[0].length], meshOf) : null;
  side.map.show({
    subject: [note.site, note.sector, nominal.length, nominal[0].length],
    extent: [nominal, ground?.corrected ?? nominal].flatMap(border),
    backdrop: ground?.backdrop,
    shapes: [
      [...(side.cells?.regions(colourOf) ?? [])].map(([fill, d]) => svg("path", { class: "cells", d, fill, stroke: fill })),
      !labels && mesh && svg("path", { class: "footprint", d: ring(border(mesh)) }),
      isAfter && svg("path", { class: "was", d: ring(border(nominal)) }),
    ],
  });
  const before = ground ? "Before correction" : "Range upwards, beams across";
  const caption = `${isAfter ? (mesh ? "After correction" : "No correction") : before}${labels ? "" : " · cells not kept"}`;
  fill($(`#${side.name} figcaption`), caption);
  $(`#${side.name} svg`).ariaLabel = `Map: ${caption}. ${HELP}`;
}

function legend({ labels, ground, classes, note }, byMode) {
  const colours = byMode
    ? [...note.fix.modes.map(({ name }) => [modeColour(name), `mode ${name}`]), [modeColour(null), "none"]]
    : labels && [...classes.keys(), UNKNOWN].map((label) => [labelColour(label, classes), labelName(label, classes)]);
  return [
    colours?.map(([colour, name]) => legendEntry(swatch(colour), name)),
    ground && legendEntry(html("i", { class: "key-was" }), "nominal"),
    ground?.anchor && legendEntry(html("i", { class: "key-offset" }), "offset"),
  ];
}

const outlined = (kind, marks) => [svg("g", { class: "halo" }, marks()), svg("g", { class: kind }, marks())];

function offset(fix, anchor, toScreen, scale) {
  const [from, to] = [anchor, [anchor[0] + fix.east_offset_km, anchor[1] + fix.north_offset_km]].map(toScreen);
  return [
    svg("circle", { cx: from[0], cy: from[1], r: 1.5 }),
    svg("path", { d: line([from, to]) }),
    svg("ellipse", ellipseShape(errorEllipse(fix), to, scale)),
  ];
}

function choose(cell) {
  if (!cell) return;
  adjust({ cell: `${cell}` });
  redraw();
}

function step([right, up]) {
  const { labels } = shown.dwell;
  if (!labels) return;
  const [row, beam] = chosenCell({ labels });
  const within = (at, size) => Math.min(size - 1, Math.max(0, at));
  const cell = [within(row + up, labels.length), within(beam + right, labels[0].length)];
  choose(cell);
  for (const { map, cells } of sides) map.reveal(cells?.centre(cell));
}

/** Each map zooms on its own place of one cell: that under the pointer, or the chosen one if in view. */
function zoom(factor, pointed = sides[0], point = null) {
  const chosen = pointed.cells?.centre(chosenCell(shown.dwell));
  const anchor = point ?? (pointed.map.sees(chosen) ? chosen : pointed.map.middle);
  const cell = pointed.cells?.at(anchor);
  const own = cell && pointed.cells.centre(cell);
  for (const { map, cells } of sides) {
    const twin = cell && cells?.centre(cell);
    map.zoom(factor, twin ? anchor.map((km, axis) => km + twin[axis] - own[axis]) : anchor);
  }
}
