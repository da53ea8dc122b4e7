// The console. Every panel is drawn from the place in the address and the service's latest answers.

import { ApiError, get, keepApiKey, restMs } from "./api.js";
import { showCoverage } from "./coverage.js";
import { $, complain, fill, html, redraw } from "./dom.js";
import { showDwell } from "./dwell.js";
import { clock } from "./format.js";
import { askForKey, lacksKey, openGate } from "./gate.js";
import { showHistory } from "./history.js";
import { showModels } from "./models.js";
import { link, place } from "./place.js";
import { showQueue } from "./queue.js";
import { followedSite, showSites } from "./sites.js";
import { offerProfiles, offerTrials } from "./trials.js";

const POLL_MS = 1000;
const VIEWS = {
  coverage: { title: "Coverage", show: showCoverage, isOfSite: true, isOfLog: true },
  dwell: { title: "Dwell", show: showDwell, isOfSite: true },
  history: { title: "History", show: showHistory, isOfSite: true, isOfLog: true },
  queue: { title: "Queue", show: showQueue },
  models: { title: "Models", show: showModels },
};

let state = null;
let outage = null;

function draw() {
  showOutage();
  if (!state || $("main").hidden) return;
  const site = followedSite(state);
  showSites(state, site, !outage);
  if (document.hidden) return; // a hidden tab needs only its title

  const name = Object.hasOwn(VIEWS, place.view) ? place.view : "coverage";
  const view = VIEWS[name];
  const isEmpty = view.isOfLog ? !site?.lock : view.isOfSite && !site && !place.fix;
  fill($("#views"), Object.keys(VIEWS).map((other) => tab(other, other === name)));
  fill($("#serving"), `model ${state.model_version} on ${state.device.toUpperCase()}`);
  fill($("#clock"), `${clock(state.now_s)} UTC`);
  $("#following").hidden = !(view.isOfSite && site);
  $("#welcome").hidden = !isEmpty || Boolean(site);
  $("#unlogged").hidden = !isEmpty || !site;
  for (const other in VIEWS) $(`#${other}-view`).hidden = isEmpty || other !== name;
  if (!isEmpty) view.show(state, site);
}

function tab(name, isCurrent) {
  const alarm = name === "queue" && (state.queue_trouble ? "down" : state.queue?.troubled_scans);
  return html(
    "a",
    { href: link({ view: name }), "aria-current": isCurrent && "page" },
    VIEWS[name].title,
    Boolean(alarm) && html("span", { class: "badge" }, alarm),
  );
}

function showOutage() {
  const since = state ? ` What is shown dates from ${clock(state.now_s)} UTC.` : "";
  const ofLog = state?.log_trouble && `The fix log is down, so history may be incomplete: ${state.log_trouble}.`;
  const text = outage ? `No connection: ${outage.message}.${since} Trying again…` : ofLog;
  fill($("#outage"), text);
  $("#outage").hidden = !text;
  document.body.classList.toggle("cut-off", Boolean(outage));
}

async function refresh() {
  try {
    [state, outage] = [await get("console"), null];
    if (!state.key_is_admin) keepApiKey();
    openGate();
    offerProfiles(state.radars);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 401) return askForKey().then(refresh);
    outage = error;
  }
  redraw();
}

fill($("#own-url"), new URL(".", location).href.replace(/\/$/, ""));
$("#complaint button").addEventListener("click", () => complain(""));
for (const event of ["redraw", "resize", "visibilitychange"]) addEventListener(event, draw);
offerTrials();

if (lacksKey()) await askForKey();
for (;;) {
  const startMs = performance.now();
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, restMs(POLL_MS, startMs)));
}
