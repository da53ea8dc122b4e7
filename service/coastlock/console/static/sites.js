// The strip that says whether each radar is locked to the coast.

import { verdict } from "./colours.js";
import { $, fill, html } from "./dom.js";
import { clock, duration } from "./format.js";

// The worst comes first.
const LOCKS = {
  stale: ["bad", "Stale"],
  unlocked: ["bad", "No lock"],
  holding: ["doubt", "Holding"],
  locked: ["good", "Locked"],
};

/** While the service cannot be reached, nothing is claimed of any site. */
export function showSites(state, followedSite, isReachable) {
  const cards = state.sites.map((site) => {
    const [tone, word] = isReachable ? LOCKS[site.lock] : ["idle", "Unknown"];
    const why = isReachable && detail(site, state);
    return html(
      "button",
      { class: `site ${tone}`, "data-site": site.name, "aria-pressed": `${site.name === followedSite}` },
      verdict(tone, word),
      html("span", {}, html("strong", {}, site.name), why && html("span", { class: "quiet", title: why }, why)),
      age(site, isReachable && state.now_s),
    );
  });
  fill($("#sites"), cards.length ? cards : waiting(state));
  const worst = Object.keys(LOCKS).find((lock) => state.sites.some((site) => site.lock === lock));
  const headline = isReachable ? worst && LOCKS[worst][1] : "No connection";
  document.title = headline ? `${headline} · Coastlock` : "Coastlock";
}

function age({ last_ok_at_s: atS }, nowS) {
  const text = atS === null ? "never" : nowS ? `${duration(nowS - atS)} ago` : `${clock(atS)} UTC`;
  return html("span", { class: "age" }, html("span", { class: "quiet" }, "last ok fix"), html("b", {}, text));
}

function detail({ lock, latest }, state) {
  if (latest.fix.status !== "ok") return `Latest fix ${latest.fix.status}: ${latest.fix.reason}`;
  if (lock === "stale") return `No ok fix for more than ${duration(state.stale_fix_s)}`;
  const km = Math.hypot(latest.fix.east_offset_km, latest.fix.north_offset_km);
  return `Cells corrected by ${km.toFixed(1)} km`;
}

function waiting(state) {
  const why = state.dwells.length
    ? "Dwells are being classified, but none has been registered."
    : "A site appears here with its first live fix.";
  return html("p", { class: "site idle" }, verdict("idle", "Waiting"), html("span", { class: "quiet" }, why));
}
