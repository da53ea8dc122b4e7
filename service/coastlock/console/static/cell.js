// The selected cell: its spectrum, and what the network made of it.

import { Query } from "./api.js";
import { chart, sizeOf, span } from "./chart.js";
import { labelColour, labelName, UNKNOWN } from "./colours.js";
import { $, empty, facts, fill, html, svg } from "./dom.js";
import { fixed, percent, position, sentence } from "./format.js";
import { chosenCell } from "./maps.js";
import { line } from "./mesh.js";

const allCells = new Query();
let [oneCell, subject] = [null, null];

/** The page takes its own copy of a held dwell's cells, which nothing in the service can take away. */
export function showCell(dwell, isHeld) {
  if (!dwell) return showNothing("Choose a cell on the map to see its spectrum.");
  if (!dwell.labels) return showNothing("This dwell's map and spectra are not kept. Only its fix is in the log.");
  const [row, beam] = chosenCell(dwell);
  const path = `console/dwells/${dwell.note.id}/cells`;
  // Until the next comes, a cell stays on show only beside its own dwell, or the next of a live sector.
  const now = isHeld ? dwell.note.id : `${dwell.note.site} ${dwell.note.sector}`;
  if (now !== subject) [oneCell, subject] = [new Query(), now];
  const copy = isHeld && allCells.of(path).value;
  const { value, error } = copy ? { value: pick(copy, row, beam) } : oneCell.of(`${path}/${row}/${beam}`, { stillFits: () => true });
  if (error) showNothing(sentence(error.message));
  else if (value) show(value, dwell);
  else showNothing("Loading…");
}

function pick({ bins, bragg_hz, probabilities, domain_weights, ...byCell }, row, beam) {
  const shares = (named) => named.map(({ name, share }) => ({ name, share: share[row][beam] }));
  const own = Object.fromEntries(Object.entries(byCell).map(([name, values]) => [name, values[row][beam]]));
  return { ...own, bins, bragg_hz, probabilities: shares(probabilities), domain_weights: shares(domain_weights) };
}

function show(cell, { classes, note }) {
  const mode = note.fix?.modes?.[cell.mode]?.name;
  const about = [`range cell ${cell.row}, beam ${cell.beam}`, labelName(cell.label, classes), mode && `mode ${mode}`];
  fill($("#cell-facts"), facts(about, whereabouts(cell)));
  fill(
    $("#shares"),
    cell.label === UNKNOWN
      ? empty("This cell holds no usable clutter, so it has no class.")
      : [
          bars("Probabilities", cell.probabilities, (label) => labelColour(label, classes)),
          bars("Domain weights", cell.domain_weights, () => "currentColor"),
        ],
  );
  fill($("#spectrum"), spectrum(cell, labelColour(cell.label, classes)));
}

function whereabouts({ lat, lon, error95_km, nominal_lat, nominal_lon }) {
  if (lat != null) return [`corrected to ${position(lat, lon)}`, `95 % within ${fixed(error95_km)} km`];
  return nominal_lat == null ? "no position" : `nominally ${position(nominal_lat, nominal_lon)}, not corrected`;
}

function showNothing(text) {
  fill($("#spectrum"), empty(text));
  fill($("#cell-facts"));
  fill($("#shares"));
}

function bars(title, shares, colourOf) {
  const rows = shares.map(({ name, share }, index) => [
    html("dt", { title: name }, name),
    html(
      "dd",
      {},
      svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${100 * share}%`, height: 8, fill: colourOf(index) })),
      html("span", {}, percent(share, 0)),
    ),
  ]);
  return html("div", {}, html("h3", {}, title), html("dl", { class: "bars" }, rows));
}

function spectrum({ bins, values, bragg_hz, shift_hz }, colour) {
  const present = bins.map((bin, index) => [bin, values[index]]).filter(([, value]) => value !== null);
  if (present.length < 2) return empty("This cell's spectrum is blank.");
  const title = bragg_hz ? "Power in dB, against Doppler in Hz" : "Features, by bin";
  const x = { range: [bins[0], bins.at(-1)] };
  const y = { range: span(present.map(([, value]) => value), bragg_hz ? 20 : 1e-6) };
  // Without the front end's estimate of the shift, the lines are marked about zero Doppler.
  const lines = bragg_hz ? [[-1, "−Bragg"], [0, "land"], [1, "+Bragg"]] : [];
  return chart({ ...sizeOf($("#spectrum")), title, x, y, top: 36 }, (toX, toY, box) => {
    const points = present.map(([bin, value]) => [toX(bin), toY(value)]);
    return [
      svg("path", { class: "area", fill: colour, d: `${line(points)}V${box.bottom}H${points[0][0]}Z` }),
      lines.map(([side, name]) => {
        const at = toX((shift_hz ?? 0) + side * bragg_hz);
        if (at < box.left || at > box.right) return null;
        const anchor = ["end", "middle", "start"][side + 1];
        return [
          svg("path", { class: side ? "line-mark bragg" : "line-mark dotted", d: `M${at} ${box.top}V${box.bottom}` }),
          svg("text", { x: at - 8 * side, y: box.top - 4, "text-anchor": anchor }, name),
        ];
      }),
      svg("path", { class: "trace", stroke: colour, d: line(points) }),
    ];
  });
}
