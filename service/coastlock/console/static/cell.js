// The selected cell: its spectrum, and what the network made of it.

import { get } from "./api.js";
import { chart, span } from "./chart.js";
import { labelColour, labelName, UNKNOWN } from "./colours.js";
import { $, empty, facts, fill, html, onResize, svg } from "./dom.js";
import { fixed, percent, position, sentence } from "./format.js";
import { line } from "./mesh.js";

let wanted = null;
let drawSpectrum = () => {};
onResize($("#spectrum"), () => drawSpectrum());

export async function showCell(dwell, [row, beam] = []) {
  const path = (wanted = dwell && `console/dwells/${dwell.note.id}/cells/${row}/${beam}`);
  if (!path) return showNothing("Choose a cell on the map to see its spectrum.");
  const cell = await get(path).catch((error) => error);
  if (path !== wanted) return;
  if (cell instanceof Error) return showNothing(sentence(cell.message));

  const { classes } = dwell;
  const about = [`range cell ${row}, beam ${beam}`, labelName(cell.label, classes)];
  if ("lat" in cell) about.push(`${position(cell.lat, cell.lon)}`, `95 % within ${fixed(cell.error95_km)} km`);
  fill($("#cell-facts"), facts(about));
  fill(
    $("#shares"),
    cell.label === UNKNOWN
      ? empty("This cell holds no usable clutter, so it has no class.")
      : [
          bars("Probabilities", cell.probabilities, (label) => labelColour(label, classes)),
          bars("Domain weights", cell.domain_weights, () => "currentColor"),
        ],
  );
  drawSpectrum = () => fill($("#spectrum"), spectrum(cell, labelColour(cell.label, classes)));
  drawSpectrum();
}

function showNothing(text) {
  drawSpectrum = () => {};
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
  return [html("h3", {}, title), html("dl", { class: "bars" }, rows)];
}

function spectrum({ bins, values, bragg_hz, shift_hz }, colour) {
  const present = bins.map((bin, index) => [bin, values[index]]).filter(([, value]) => value !== null);
  if (present.length < 2) return empty("This cell's spectrum is blank.");
  const { clientWidth: width, clientHeight: height } = $("#spectrum");
  const title = bragg_hz ? "Power in dB, against Doppler in Hz" : "Features, by bin";
  const x = { range: [bins[0], bins.at(-1)] };
  const y = { range: span(present.map(([, value]) => value), bragg_hz ? 20 : 1e-6) };
  // Without the front end's estimate of the shift, the lines are marked about zero Doppler.
  const lines = bragg_hz ? [[-1, "−Bragg"], [0, "land"], [1, "+Bragg"]] : [];
  return chart({ width, height, title, x, y, top: 36 }, (toX, toY, box) => {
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
