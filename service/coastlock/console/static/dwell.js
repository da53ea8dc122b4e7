// One dwell: the latest of the followed sector, one that the operator holds, or a trial.

import { pathOf, Query } from "./api.js";
import { showCell } from "./cell.js";
import { modeColour } from "./colours.js";
import { $, facts, fill, save } from "./dom.js";
import { showFix } from "./fix.js";
import { duration, moment, sectorName, sentence } from "./format.js";
import { showHeights } from "./heights.js";
import { dwellRow, SteadyList } from "./list.js";
import { showMaps } from "./maps.js";
import { go, link, linkToDwell, place } from "./place.js";
import { UNREGISTERED } from "./sites.js";
import { trialNames } from "./trials.js";

const ROUND_S = 120; // a sector that the radar leaves out for longer gives way to another
const AS_NEW_S = 10; // a busy worker sends the cells of only some dwells

const query = new Query();
const recent = new SteadyList($("#recent"));
let shown = null;

$("#save-fix").addEventListener("click", () => {
  const { note, heights } = shown;
  const record = { ...note, heights, link: addressOf(note) };
  save(`fix-${note.id}.json`, JSON.stringify(record, null, 2));
});
$("#copy-link").addEventListener("click", async () => {
  const { note } = shown;
  go({ fix: note.id });
  // Browsers offer the clipboard only on this machine, or under HTTPS.
  const isCopied = await navigator.clipboard?.writeText(addressOf(note)).then(() => true, () => false);
  fill($("#fix header .quiet"), isCopied ? "Copied" : "It is in the address bar");
  setTimeout(() => fill($("#fix header .quiet")), 5000);
});

export function showDwell(state, site) {
  const isFollowed = (note) => (note.site ?? UNREGISTERED.name) === site?.name && (!place.sector || note.sector === place.sector);
  const listed = state.dwells.filter(isFollowed);
  const id = place.fix || liveId(state, [...listed, ...site.sectors.map((sector) => sector.latest).filter(isFollowed)]);
  const { value: dwell, error } = id
    ? query.of(pathOf(`console/dwells/${encodeURIComponent(id)}`, { hold: Boolean(place.fix) }), {
        edition: !place.fix && state.kept.includes(id), // a worker's cells may come after its fix
        stillFits: ({ note }) => (place.fix ? note.id === id : isFollowed(note) && !note.is_trial),
      })
    : {};
  shown = dwell;

  const absence = id ? (error ? sentence(`this dwell cannot be shown: ${error.message}`) : "Loading…") : "No dwell has come lately.";
  const hasMap = Boolean(dwell?.ground || dwell?.labels);
  fill($("#dwell .maps > .empty"), !hasMap && (dwell ? "This dwell's map is not kept. Its fix is." : absence));
  if (hasMap) showMaps(dwell);
  else fill($("#dwell .legend"));
  head(dwell, state.now_s);
  showFix(dwell);
  showCell(dwell, Boolean(place.fix));
  showHeights($("#heights .plot"), dwell?.heights, ({ mode }) => modeColour(mode), "No height was fitted for this dwell.");
  recent.show({
    subject: `${place.site} ${place.sector}`,
    items: listed,
    row: (note) => dwellRow(note, site, state.now_s, dwell?.note.id),
    otherwise: "None has come lately. Earlier fixes are under History.",
  });
}

/** The view stays with one sector for as long as the radar comes back to it. */
function liveId({ kept }, notes) {
  const recent = notes.sort((a, b) => b.at_s - a.at_s).filter((note) => note.at_s > notes[0].at_s - ROUND_S);
  const isSame = (note) => note.site === shown?.note.site && note.sector === shown?.note.sector;
  const first = recent.find(isSame) ?? recent.find((note) => note.fix?.status === "ok") ?? recent[0];
  const own = recent.filter((note) => note.sector === first.sector);
  return (own.find(({ id, at_s }) => kept.includes(id) && at_s > own[0].at_s - AS_NEW_S) ?? own[0])?.id;
}

function head(dwell, nowS) {
  const note = dwell?.note;
  const hold = note?.is_trial ? "trial" : place.fix ? "held" : "live";
  $("#dwell-view").dataset.hold = note ? hold : "";
  fill($("#hold"), note && { live: "Latest", held: "Held", trial: "Trial · not live" }[hold]);
  fill($("#dwell-title"), note && (note.dwell_id ?? trialNames.get(note.id) ?? "Unnamed dwell"));
  const when = note && [`${moment(note.time_s, nowS)} UTC`, !note.is_trial && `${duration(nowS - note.time_s)} ago`];
  fill($("#dwell-facts"), note && facts(when, note.sector && sectorName(note.sector), `model ${note.model_version}`));
  fill($("#follow"), place.fix ? "Back to live" : "Hold");
  $("#follow").href = link({ fix: place.fix ? "" : note?.id });
  for (const button of ["#copy-link", "#save-fix"]) $(button).disabled = !note;
}

const addressOf = (note) => new URL(linkToDwell(note.id), location).href;
