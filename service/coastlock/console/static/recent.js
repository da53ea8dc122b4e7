// The list of the latest live dwells.

import { FIX_TONES, verdict } from "./colours.js";
import { $, empty, fill, html } from "./dom.js";
import { clock, fixed } from "./format.js";

export function showRecent(state, shownId) {
  const rows = state.dwells.map(({ id, at_s, dwell_id, fix, site }) => {
    const isKept = state.kept.includes(id);
    const title = isKept ? [dwell_id, site].filter(Boolean).join(" · ") : "Its cells are not kept";
    return html(
      "button",
      { class: "row", "data-dwell": id, disabled: !isKept, "aria-current": `${id === shownId}`, title },
      html("time", {}, clock(at_s)),
      html("span", { class: "name" }, dwell_id ?? "unnamed"),
      fix ? verdict(FIX_TONES[fix.status], fix.status) : verdict("idle", "no fix"),
      html("span", { class: "number" }, fix?.covariance_km2 && `${fixed(Math.hypot(fix.east_offset_km, fix.north_offset_km))} km`),
    );
  });
  fill($("#recent .scroll"), rows.length ? rows : empty("Live dwells are listed here. Trials are not."));
}
