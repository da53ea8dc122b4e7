// How long dwells take, the depth of the queue, and its latest scans.

import { get } from "./api.js";
import { verdict } from "./colours.js";
import { $, empty, figure, fill, html } from "./dom.js";
import { clock, count, fixed, sentence } from "./format.js";

const SCANS = 12;
const TONES = { queued: "idle", running: "idle", done: "good", failed: "bad" };
const NONE = "–";

export async function showLoad({ latency, queue_trouble }) {
  const { queue, scans, message } = queue_trouble
    ? { message: queue_trouble }
    : await get(`scans?limit=${SCANS}`).catch((error) => error);
  const time = (name, value, unit) => (value === undefined ? figure(name, NONE) : figure(name, fixed(value, 0), unit));
  fill(
    $("#load .figures"),
    time("Median dwell", latency?.median_ms, "ms"),
    time("Slowest dwell", latency?.slowest_ms, "ms"),
    figure("Workers", queue?.workers ?? NONE),
    figure("Queue depth", queue ? queue.waiting_dwells + queue.running_dwells : NONE),
    time("Oldest queued", queue?.oldest_age_s, "s"),
    time("Queue memory", queue && (100 * queue.held_bytes) / queue.limit_bytes, "%"),
  );
  if (message) fill($("#load .scroll"), html("p", { class: "warning" }, `The queue is down. ${sentence(message)}`));
  else fill($("#load .scroll"), scans.length ? scans.map(row) : empty("No scan has been queued lately."));
}

function row({ id, status, files, summaries, submitted_at, finished_at }) {
  const first = [summaries[0]?.dwell_id, files[0]].filter(Boolean).join(" · ") || id;
  const name = files.length > 1 ? `${first} and ${files.length - 1} more` : first;
  const errors = summaries.map((summary) => summary?.error).filter(Boolean);
  const tookS = (Date.parse(finished_at) - Date.parse(submitted_at)) / 1000;
  return html(
    "div",
    { class: "row", title: errors[0] ?? name },
    html("time", {}, clock(Date.parse(submitted_at) / 1000)),
    html("span", { class: "name" }, name),
    status === "done" && errors.length ? verdict("doubt", count(errors.length, "error")) : verdict(TONES[status], status),
    html("span", { class: "number" }, finished_at && `${fixed(tookS, 2)} s`),
  );
}
