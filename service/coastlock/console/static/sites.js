// The strip that says whether each radar is locked to the coast, and which one is followed.

import { seriesColour, verdict } from "./colours.js";
import { $, fill, html } from "./dom.js";
import { count, duration, moment, sectorName } from "./format.js";
import { adjust, go, link, place } from "./place.js";

// The worst comes first.
export const LOCKS = {
  silent: ["bad", "Silent"],
  stale: ["bad", "Stale"],
  unlocked: ["bad", "No lock"],
  partial: ["doubt", "Part lock"],
  holding: ["doubt", "Holding"],
  coastal: ["good", "Coast lock"],
  locked: ["good", "Locked"],
};

/** It stands for the dwells that were only classified, which belong to no radar's log. */
export const UNREGISTERED = { name: "(unregistered)", title: "Unregistered dwells", sectors: [] };

const FORGOTTEN_S = 86400; // a radar that is silent for longer goes last, and leaves the tab's title

// The radars, and each one's sectors, in the order that this page met them. So nothing changes its
// place or its colour when another comes.
const met = new Map();

$("#sector").addEventListener("change", ({ target }) => go({ sector: target.value, fix: "", cell: "" }));

/** One is always followed, and it is written into the address so that no newcomer takes its place. */
export function followedSite(state) {
  const sites = sitesOf(state);
  if (!place.site && sites.length) adjust({ site: sites[0].name });
  const isLost = place.site && { name: place.site, title: `${place.site} (not in the fix log)`, sectors: [] };
  return sites.find((site) => site.name === place.site) ?? (isLost || null);
}

export const sectorColour = (site, name) => seriesColour(rank(`sectors of ${site.name}`, name));

/** While the service cannot be reached, nothing is claimed of any radar. */
export function showSites(state, followed, isReachable) {
  fill($("#sites"), sitesOf(state).map((site) => card(site, site === followed, state, isReachable)));
  const worst = Object.keys(LOCKS).find((lock) => state.sites.some((site) => site.lock === lock && isCurrent(site, state)));
  const headline = isReachable ? worst && LOCKS[worst][1] : "No connection";
  document.title = headline ? `${headline} · Coastlock` : "Coastlock";
  if (!followed) return;

  const names = new Set([...followed.sectors.map((sector) => sector.name), place.sector].filter(Boolean));
  const option = (value, text) => html("option", { value }, text);
  fill($("#following strong"), followed.title);
  fill($("#sector"), option("", "All sectors"), [...names].map((name) => option(name, sectorName(name))));
  if ($("#sector").value !== place.sector) $("#sector").value = place.sector;
  $("#sector").classList.toggle("chosen", Boolean(place.sector));
}

function rank(kind, name) {
  const names = met.get(kind) ?? met.set(kind, []).get(kind);
  return names.includes(name) ? names.indexOf(name) : names.push(name) - 1;
}

/** Beside a real radar, a simulation is neither followed first nor raises an alarm when it ends. */
function isCurrent(site, { now_s, sites }) {
  const isHeard = ({ heard_at_s }) => now_s - heard_at_s < FORGOTTEN_S;
  return isHeard(site) && !(site.is_simulated && sites.some((other) => isHeard(other) && !other.is_simulated));
}

function sitesOf(state) {
  const hasUnregistered = [place.site, ...(met.get("sites") ?? [])].includes(UNREGISTERED.name) || state.dwells.some((note) => !note.fix);
  const sites = state.sites.toSorted((a, b) => isCurrent(b, state) - isCurrent(a, state));
  if (hasUnregistered) sites.push(UNREGISTERED);
  for (const site of sites) {
    rank("sites", site.name);
    for (const sector of site.sectors) sectorColour(site, sector.name);
  }
  return sites.sort((a, b) => rank("sites", a.name) - rank("sites", b.name));
}

function card(site, isFollowed, state, isReachable) {
  const [tone, word] = isReachable ? (LOCKS[site.lock] ?? ["idle", "No fix"]) : ["idle", "Unknown"];
  const href = link({ site: site.name, sector: "", fix: "", cell: "", point: "" });
  const why = isReachable ? detail(site, state) : "The service does not answer";
  return html(
    "a",
    { class: `site ${tone}`, "data-key": site.name, href, "aria-current": `${isFollowed}` },
    verdict(tone, word),
    html("strong", {}, site.title),
    html("span", { class: "quiet", title: why }, why),
    html("span", { class: "tag" }, isFollowed ? "Following" : "Follow"),
  );
}

function detail({ lock, sectors, latest, heard_at_s, last_ok_at_s }, { now_s, queue }) {
  if (!lock) return "They were only classified";
  const backlog = queue?.waiting_dwells ? ` · ${queue.waiting_dwells} in the queue` : "";
  if (lock === "silent") return `No dwell for ${duration(now_s - heard_at_s)}, since ${moment(heard_at_s, now_s)}${backlog}`;
  const age = last_ok_at_s === null ? "No ok fix" : `Last ok fix ${duration(now_s - last_ok_at_s)} ago`;
  const visited = sectors.filter((sector) => sector.is_visited);
  const locked = visited.filter((sector) => sector.lock === "locked");
  if (visited.length > 1) return `${locked.length} of ${count(visited.length, "sector")} locked · ${age}`;
  return latest.fix.status === "ok" ? age : `${age} · ${latest.fix.reason}`;
}
