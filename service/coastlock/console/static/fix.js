// The fix of the dwell on show: its offsets and error ellipse, or why it was refused.

import { roundStep } from "./chart.js";
import { FIX_TONES, modeColour, swatch, verdict } from "./colours.js";
import { $, empty, figure, fill, html, svg, table } from "./dom.js";
import { ellipseShape, errorEllipse } from "./ellipse.js";
import { fixed, percent, sentence, signed } from "./format.js";

const WORDS = { ok: "Fix ok", partial: "Partial fix", refused: "Refused" };
const RING_PIXELS = 36;

export function showFix(dwell) {
  const note = dwell?.note;
  const body = $("#fix .scroll");
  if (!note) return fill(body, empty("The offsets and their error appear here."));
  const { fix } = note;
  const warnings = note.warnings.map((text) => html("p", { class: "warning" }, sentence(text)));
  if (!fix) {
    const why = dwell.ground
      ? "This dwell was only classified. Send it to /v1/register or /v1/scans for a fix."
      : "This dwell has no geometry, so its map cannot be matched to the coast.";
    return fill(body, verdict("idle", "Not registered"), html("p", {}, why), warnings);
  }
  fill(
    body,
    verdict(FIX_TONES[fix.status], WORDS[fix.status]),
    html("p", { class: "reason" }, sentence(fix.reason)),
    warnings,
    fix.status === "refused"
      ? html("p", { class: "quiet" }, "No correction is given. The cells stand at their nominal positions.")
      : [offsets(fix), fix.modes && modes(fix.modes), error(fix)],
  );
}

function offsets(fix) {
  const offset = (name, km) => km !== undefined && figure(name, signed(km), "km");
  return html(
    "dl",
    { class: "figures" },
    offset("Range", fix.range_offset_km),
    offset("Cross-range", fix.cross_range_offset_km),
    "virtual_height_km" in fix && figure("Virtual height", fixed(fix.virtual_height_km, 0), `${doubt(fix)}km`),
    offset("East", fix.east_offset_km),
    offset("North", fix.north_offset_km),
    "constrained_bearing_deg" in fix && figure("Fixed along", `${fixed(fix.constrained_bearing_deg, 0)}°`),
  );
}

const doubt = ({ virtual_height_sigma_km: sigma }) => (sigma ? `±${fixed(1.96 * sigma, 0)} ` : "");

const modes = (found) =>
  table(
    ["Mode", "Fix", "Echo", "Height"],
    found.map((mode) => [
      [swatch(modeColour(mode.name)), ` ${mode.name}`],
      verdict(FIX_TONES[mode.status], mode.status),
      percent(mode.share, 0),
      mode.virtual_height_km == null ? "–" : `${fixed(mode.virtual_height_km, 0)} ${doubt(mode)}km`,
    ]),
  );

function error(fix) {
  const ellipse = errorEllipse(fix);
  const { majorKm, minorKm, bearingDeg, rangeDeg } = ellipse;
  const ringKm = roundStep(majorKm);
  const r = RING_PIXELS;
  const plot = svg(
    "svg",
    { class: "chart", viewBox: "-54 -54 108 108", role: "img", "aria-label": "The error ellipse, north up" },
    [r, r / 2].map((radius) => svg("circle", { class: "axis", r: radius })),
    svg("path", { class: "grid", d: `M${-r} 0H${r}M0 ${-r}V${r}` }),
    rangeDeg !== null && svg("path", { class: "line-mark", d: `M0 0V${-r}`, transform: `rotate(${rangeDeg})` }),
    svg("ellipse", { class: "ellipse", ...ellipseShape(ellipse, [0, 0], r / ringKm) }),
    svg("text", { y: -r - 5, "text-anchor": "middle" }, "N"),
    svg("text", { y: r + 14, "text-anchor": "middle" }, `${ringKm} km`),
  );
  return html(
    "div",
    { class: "error" },
    plot,
    html(
      "div",
      {},
      html("dl", { class: "figures" }, figure("95 % error ellipse", `±${fixed(majorKm)} × ±${fixed(minorKm)}`, "km")),
      html("p", { class: "quiet" }, `Long axis at ${fixed((bearingDeg + 720) % 180, 0)}°.`),
      rangeDeg !== null && html("p", { class: "quiet" }, "Dashed: down range."),
    ),
  );
}
