// One site's offsets and fitted height over time.

import { get } from "./api.js";
import { chart, span } from "./chart.js";
import { $, empty, facts, fill, onResize, svg } from "./dom.js";
import { clock, count } from "./format.js";

const HEIGHT = 170;
const NARROWEST = 280;
const GAP = 16;
const TIME_STEPS_S = [5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];

const plots = $("#trend .plots");
let wanted;
let draw = () => {};
onResize(plots, () => draw());

export async function showTrend(site) {
  const version = site?.latest.id ?? null;
  if (version === wanted) return;
  const points = site && (await get(`console/trend?site=${encodeURIComponent(site.name)}`));
  wanted = version;
  draw = () => fill(plots, points?.length ? charts(site, points) : empty("Each live fix adds a point."));
  draw();
  const key = ["● ok, with its 95 % error", "○ partial", "× refused", "UTC"];
  fill($("#trend header > span"), points && facts(site.name, count(points.length, "dwell"), key));
}

function charts(site, points) {
  const isRadar = site.latest.place.is_receiver;
  const series = (isRadar ? ["Range", "Cross-range"] : ["East", "North"]).map((name, axis) => ({
    title: `${name} offset, km`,
    value: (point) => point.offset_km[axis],
    error: (point) => 1.96 * point.sigma_km[axis],
  }));
  if (isRadar) {
    series.push({ title: "Fitted virtual height, km", value: (point) => point.virtual_height_km, error: () => 0 });
  }
  const columns = plots.clientWidth >= series.length * NARROWEST ? series.length : 1;
  const width = Math.floor((plots.clientWidth - GAP * (columns - 1)) / columns);
  const [firstS, lastS] = [points[0].at_s, points.at(-1).at_s];
  const spanS = Math.max(30, lastS - firstS);
  const x = { range: [lastS - 1.02 * spanS, lastS + 0.02 * spanS], step: timeStep, name: timeName };
  return series.map((one) => plot(one, points, { width, height: HEIGHT, title: one.title, x }));
}

function plot({ value, error }, points, frame) {
  const having = (status) => points.filter((point) => point.status === status);
  const [ok, partial, refused] = ["ok", "partial", "refused"].map(having);
  const ends = [...ok.flatMap((p) => [value(p) - error(p), value(p) + error(p)]), ...partial.map(value)];
  const y = { range: span(ends, 10), name: ends.length ? null : () => "" };
  return chart({ ...frame, y }, (toX, toY, box) => {
    const marks = (kind, some, shape) =>
      svg("path", { class: kind, d: some.map((p) => `M${toX(p.at_s)} ${shape(p)}`).join("") });
    return [
      marks("error-bars", ok, (p) => `${toY(value(p) - error(p))}V${toY(value(p) + error(p))}`),
      marks("dots", ok, (p) => `${toY(value(p))}h0`),
      marks("rings", partial, (p) => `${toY(value(p))}m-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0`),
      marks("crosses", refused, () => `${box.bottom - 6}m-3-3 6 6m0-6-6 6`),
    ];
  });
}

const timeStep = (rough) => TIME_STEPS_S.find((step) => step >= rough) ?? 86400 * Math.ceil(rough / 86400);

function timeName(unixSeconds, step) {
  if (step >= 86400) return new Date(unixSeconds * 1000).toISOString().slice(5, 10);
  return clock(unixSeconds).slice(0, step < 60 ? 8 : 5);
}
