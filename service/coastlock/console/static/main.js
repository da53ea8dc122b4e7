// The console: keeps every panel in step with the service.

import { ApiError, get, poll } from "./api.js";
import { $, fill, onPress } from "./dom.js";
import { clock } from "./format.js";
import { askForKey, lacksKey, openGate } from "./gate.js";
import { showLoad } from "./load.js";
import { showModels } from "./models.js";
import { showRecent } from "./recent.js";
import { showSites } from "./sites.js";
import { showTrend } from "./trend.js";
import { offerProfiles, offerTrials } from "./trials.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer();
let state = null;
let isReachable = false;

async function refresh() {
  try {
    state = await get("console");
    isReachable = true;
    $("#outage").hidden = true;
    openGate();
    offerProfiles(state.radars);
    showSites(state, viewer.site, isReachable);
    // A hidden tab needs only its title.
    if (!document.hidden) await showDwells();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    isReachable = false;
    if (error.status !== 401) return showOutage(error);
    await askForKey();
    await refresh();
  }
}

async function showDwells() {
  await viewer.follow(state);
  showRecent(state, viewer.dwell?.note.id);
  const name = viewer.site ?? viewer.dwell?.note.site;
  await showTrend(state.sites.find((site) => site.name === name) ?? state.sites[0]);
}

function showOutage(error) {
  const since = state ? ` What is shown dates from ${clock(state.now_s)} UTC.` : "";
  fill($("#outage"), `No connection: ${error.message}.${since} Trying again…`);
  $("#outage").hidden = false;
  if (state) showSites(state, viewer.site, isReachable);
}

/** After the operator's choice. A failure shows as an outage at the next refresh. */
async function choose(choice) {
  try {
    await choice();
    showSites(state, viewer.site, isReachable);
    await showDwells();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
}

fill($("#own-url"), new URL(".", location).href.replace(/\/$/, ""));
offerTrials((dwell, fileName) => choose(() => viewer.showTrial(dwell, fileName)));
onPress($("#sites"), "site", ({ site }) => choose(() => viewer.resume(site === viewer.site ? null : site)));
onPress($("#recent"), "dwell", ({ dwell }) => choose(() => viewer.hold(dwell)));
$("#follow").addEventListener("click", () =>
  choose(() => (viewer.mode === "live" ? viewer.hold(viewer.dwell.note.id) : viewer.resume())),
);

if (lacksKey()) await askForKey();
await refresh();
const whileWatched = (work) => async () => isReachable && !document.hidden && work();
poll(1000, refresh);
poll(2000, whileWatched(() => showLoad(state)));
poll(3000, whileWatched(showModels));
