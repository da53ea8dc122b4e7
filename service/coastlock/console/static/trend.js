// Fixes over time. The charts end now, so that gaps show, and a point opens its dwell.

import { pathOf, Query } from "./api.js";
import { chart, sizeOf, span } from "./chart.js";
import { empty, facts, fill, isInUse, redraw, svg } from "./dom.js";
import { clock, count, fixed, isoTime, moment, sectorName, sentence } from "./format.js";
import { linkToDwell, place } from "./place.js";
import { sectorColour } from "./sites.js";

const TIME_STEPS_S = [60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const GAP_PIXELS = 8; // between charts, as in the style sheet
const MIXED_MODES = ["EF", "FE"]; // they have no height of their own
const REACH_PIXELS = 24;

export class Trend {
  #query = new Query();
  #plot;
  #caption;
  #drawn = { spots: [] };
  #pointed = null;

  /** `seriesOf` gives the charts for some points. */
  constructor(panel, seriesOf) {
    this.seriesOf = seriesOf;
    [this.#plot, this.#caption] = [".plot", "header .quiet"].map((part) => panel.querySelector(part));
    const point = (spot) => {
      if (spot?.point === this.#pointed) return;
      this.#pointed = spot?.point;
      redraw();
    };
    this.#plot.addEventListener("pointermove", (event) => point(this.#nearest(event)));
    this.#plot.addEventListener("pointerleave", () => point(null));
    this.#plot.addEventListener("click", (event) => {
      const spot = this.#nearest(event);
      if (spot) location.assign(linkToDwell(spot.point.id));
    });
  }

  /** `untilS` is null for now. */
  show(state, site, { spanS, untilS = null, status = "" }) {
    const path = pathOf("console/trend", { site: site.name, sector: place.sector, status, span_s: spanS, until_s: untilS });
    const everyS = untilS && untilS < state.now_s ? 60 : Math.min(120, Math.max(3, spanS / 720));
    const { value, error } = this.#query.of(path, { everyS });
    const isStill = path === this.#drawn.path && this.#drawn.points && isInUse(this.#plot);
    const { points, endS } = isStill ? this.#drawn : { points: value, endS: untilS ?? state.now_s };
    this.#drawn = { path, points, endS, spots: [] };
    const inView = points?.filter((point) => point.time_s >= endS - spanS);
    fill(this.#caption, inView && this.#describe(inView, state.now_s));
    if (!inView?.length) {
      const latest = site.latest && ` The latest is of ${moment(site.latest.time_s, state.now_s)} UTC.`;
      return fill(this.#plot, empty(points ? `No such fix in this time.${latest ?? ""}` : error ? sentence(error.message) : "Loading…"));
    }
    const series = this.seriesOf(inView);
    const { width, height } = sizeOf(this.#plot);
    const x = { range: [endS - spanS, endS + spanS / 100], step: timeStep, name: timeName };
    const frame = { width, height: Math.floor((height + GAP_PIXELS) / series.length) - GAP_PIXELS, x };
    fill(this.#plot, series.map((one, index) => this.#chart(one, inView, site, frame, index * (frame.height + GAP_PIXELS))));
  }

  #describe(points, nowS) {
    const point = points.includes(this.#pointed) && this.#pointed;
    if (!point) return facts(`${count(points.length, "dwell")}${points.some((p) => p.is_sample) ? ", a sample" : ""}`, "UTC");
    const values = this.seriesOf(points).map(({ name, of }) => of(point) && `${name} ${fixed(of(point)[0])} km`);
    return facts(moment(point.time_s, nowS), point.status, values, sectorName(point.sector));
  }

  #chart({ title, of }, points, site, frame, top) {
    const reach = (point) => (point.status === "ok" ? 1.96 * (of(point)[1] ?? 0) : 0);
    const valued = points.filter(of);
    const ends = valued.flatMap((point) => [-1, 1].map((side) => of(point)[0] + side * reach(point)));
    const y = { range: span(ends, 10), name: ends.length ? null : () => "" };
    return chart({ ...frame, title, y }, (toX, toY, box) => {
      const spots = points
        .filter((point) => of(point) || point.status === "refused")
        .map((point) => ({ point, x: toX(point.time_s), y: of(point) ? toY(of(point)[0]) : box.bottom - 5, top }));
      this.#drawn.spots.push(...spots);
      const bar = ({ point }) => [-1, 1].map((side) => toY(of(point)[0] + side * reach(point))).join("V");
      const marks = [...Map.groupBy(spots, ({ point }) => point.sector)].map(([sector, own]) => {
        const path = (kind, status, shape) => {
          const d = own.filter(({ point }) => point.status === status).map((spot) => `M${spot.x} ${shape(spot)}`);
          return svg("path", { class: kind, stroke: sectorColour(site, sector), d: d.join("") });
        };
        return [
          path("error-bars", "ok", bar),
          path("dots", "ok", (spot) => `${spot.y}h0`),
          path("rings", "partial", (spot) => `${spot.y}m-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0`),
          path("crosses", "refused", (spot) => `${spot.y}m-3-3 6 6m0-6-6 6`),
        ];
      });
      const ringed = spots.filter(({ point }) => point === this.#pointed || point.id === place.fix);
      return [marks, ringed.map((spot) => svg("circle", { class: "selected", cx: spot.x, cy: spot.y, r: 6 }))];
    });
  }

  #nearest({ clientX, clientY }) {
    const { left, top } = this.#plot.getBoundingClientRect();
    const distance = (spot) => Math.hypot(left + spot.x - clientX, top + spot.top + spot.y - clientY);
    const near = this.#drawn.spots.filter((spot) => distance(spot) < REACH_PIXELS);
    this.#plot.classList.toggle("pressable", near.length > 0);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }
}

/** A series has a `title`, a short `name`, and gives a point's value and standard deviation, if any. */
export function offsetSeries(points) {
  return (points[0].sector ? ["Range", "Cross-range"] : ["East", "North"]).map((name, axis) => ({
    title: `${name} offset, km`,
    name: name.toLowerCase(),
    of: (point) => point.offset_km && [point.offset_km[axis], point.sigma_km[axis]],
  }));
}

/** One for each of the commonest modes, since their heights lie too far apart for one axis. */
export function heightSeries(points, most) {
  const modes = points.flatMap((point) => Object.keys(point.heights_km));
  const byMode = Map.groupBy(modes.filter((mode) => !MIXED_MODES.includes(mode)), (mode) => mode);
  const commonest = [...byMode].sort((a, b) => b[1].length - a[1].length).slice(0, most).map(([mode]) => mode);
  return (commonest.length ? commonest.sort().reverse() : ["F"]).map((mode) => ({
    title: `Virtual height of mode ${mode}, km`,
    name: `${mode} height`,
    of: (point) => point.heights_km[mode],
  }));
}

const timeStep = (rough) => TIME_STEPS_S.find((step) => step >= rough) ?? 86400 * Math.ceil(rough / 86400);

const timeName = (unixSeconds, step) =>
  step >= 86400 || unixSeconds % 86400 === 0 ? isoTime(unixSeconds).slice(5, 10) : clock(unixSeconds).slice(0, 5);
