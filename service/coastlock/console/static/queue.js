// The queue: its load, each dwell that has failed or must wait, and the latest scans.

import { Query } from "./api.js";
import { confirmChange } from "./change.js";
import { verdict } from "./colours.js";
import { $, figure, fill, html, onPress, redraw } from "./dom.js";
import { count, fixed, moment, secondsOf, sentence } from "./format.js";
import { SteadyList } from "./list.js";

const SCANS = 50;
const TONES = { queued: "idle", running: "idle", done: "good", failed: "bad" };
const NONE = "–";

const [latest, troubled] = [new Query(), new Query()];
const [scanList, troubleList] = ["#scans", "#troubles"].map((panel) => new SteadyList($(panel)));
let troubleLimit = SCANS;

onPress($("#queue-view"), "cancel", async ({ cancel: id }) => {
  const effect = `The dwells of scan ${id} that have no result yet end with an error. Finished ones are kept.`;
  await confirmChange({ title: "Cancel this scan?", effect, verb: "Cancel the scan", path: `scans/${id}`, method: "DELETE" });
  for (const query of [latest, troubled]) query.expire();
  redraw();
});
onPress($("#troubles"), "more", () => {
  troubleLimit = Math.min(1000, 4 * troubleLimit);
  redraw();
});

export function showQueue({ latency, queue: load, queue_trouble, now_s }) {
  const down = queue_trouble && { error: { message: queue_trouble } };
  const scans = down || latest.of(`scans?limit=${SCANS}`, { everyS: 2 });
  const troubles = down || troubled.of(`scans?troubled=true&limit=${troubleLimit}`, { everyS: 2 });
  const fault = scans.error && `The queue is down, but the service is up. ${sentence(scans.error.status === 0 ? "Redis does not answer" : scans.error.message)}`;
  const isCutOff = document.body.classList.contains("cut-off");
  showLoad(latency, !fault && load);

  const show = (list, items, row, otherwise, more) =>
    list.show({ ...more, items: fault ? [] : (items ?? []), row, otherwise: isCutOff ? "" : fault || (items ? otherwise : "Loading…") });
  show(scanList, scans.value?.scans, (scan) => scanRow(scan, now_s), "No scan has been queued lately.", { subject: `${fault}` });
  const hasMore = troubleLimit < Math.min(1000, load?.troubled_scans);
  show(troubleList, troubles.value?.scans.flatMap(troublesOf), (dwell) => troubleRow(dwell, now_s), "No dwell of a kept scan has failed or is blocked.", {
    subject: `${fault} ${troubleLimit}`,
    after: () => hasMore && html("button", { class: "small older", "data-more": true }, "Show older ones"),
  });
}

function showLoad(latency, load) {
  const rounded = (name, value, unit) => (typeof value === "number" ? figure(name, fixed(value, 0), unit) : figure(name, NONE));
  fill(
    $("#load .figures"),
    rounded("Median dwell", latency?.median_ms, "ms"),
    rounded("Slowest dwell", latency?.slowest_ms, "ms"),
    rounded("Workers", load?.workers),
    rounded("Queue depth", load && load.waiting_dwells + load.running_dwells),
    rounded("Blocked", load?.blocked_dwells),
    rounded("Oldest queued", load?.oldest_age_s, "s"),
    rounded("Queue memory", load && (100 * load.held_bytes) / load.limit_bytes, "%"),
  );
}

const troublesOf = (scan) =>
  scan.files
    .map((file, index) => ({ id: `${scan.id} ${index}`, scan, file, index, error: scan.summaries[index]?.error, wait: scan.waiting[index] }))
    .filter(({ error, wait }) => error || wait);

const cancelButton = (id) => html("button", { class: "small", "data-cancel": id, "data-key": "cancel" }, "Cancel scan");

function troubleRow({ id, scan, file, index, error, wait, isGone }, nowS) {
  const when = `${moment(secondsOf(scan.submitted_at), nowS)} UTC`;
  return html(
    "article",
    { class: "trouble", "data-key": id },
    html("header", {}, html("strong", {}, file ?? "A file without a name"), error ? verdict("bad", "failed") : verdict("doubt", isGone ? "was waiting" : "waiting"), !error && !isGone && cancelButton(scan.id)),
    html("p", {}, sentence(error ?? wait)),
    html("p", { class: "quiet" }, `Dwell ${index + 1} of ${scan.files.length} in scan `, html("code", {}, scan.id), `, sent ${when}`),
  );
}

function scanRow({ id, status, files, summaries, waiting, submitted_at, finished_at }, nowS) {
  const failures = summaries.filter((summary) => summary?.error).length;
  const trouble = waiting.some(Boolean) ? "waiting" : status === "done" && failures > 0 && `${failures} failed`;
  const name = (files.length === 1 && [summaries[0]?.dwell_id, files[0]].filter(Boolean).join(" · ")) || count(files.length, "dwell");
  return html(
    "article",
    { class: "scan", "data-key": id },
    html("span", { class: "name" }, html("time", {}, moment(secondsOf(submitted_at), nowS)), ` ${name}`),
    trouble ? verdict("doubt", trouble) : verdict(TONES[status], status),
    html("code", { class: "name quiet" }, id),
    finished_at ? html("span", { class: "number" }, `${fixed(secondsOf(finished_at) - secondsOf(submitted_at), 2)} s`) : cancelButton(id),
  );
}
