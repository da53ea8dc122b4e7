// The followed radar's sectors on one map, the coordinates of any point, and its ionosphere now.

import { pathOf, Query } from "./api.js";
import { swatch, verdict } from "./colours.js";
import { $, complain, empty, facts, fill, html, legendEntry, redraw, svg, table } from "./dom.js";
import { duration, fixed, parsePosition, position, sectorName, sentence } from "./format.js";
import { showHeights } from "./heights.js";
import { MapView, offerZoom } from "./map.js";
import { border, bounds, ring } from "./mesh.js";
import { adjust, link, place } from "./place.js";
import { LOCKS, sectorColour } from "./sites.js";
import { heightSeries, Trend } from "./trend.js";

const EVERY_S = 10;
const CALIBRATION_EVERY_S = 120;
const STEP_PIXELS = 20;

const [coverage, located, radars] = [new Query(), new Query(), new Query()];
const lastHour = new Trend($("#last-hour"), (points) => heightSeries(points, 2));
const form = $("#point form");
const map = new MapView($("#coverage svg"), {
  press: (km) => choosePoint(map.plane.toDegrees(km)),
  pan: (km) => map.pan(km),
  zoom: (factor, km) => map.zoom(factor, km),
  step: (steps) => map.pan(steps.map((step) => (step * STEP_PIXELS) / map.scale)),
});
let drawn = {};

offerZoom($("#coverage .zoom"), (factor) => map.zoom(factor), () => map.fit());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const point = parsePosition(form.point.value);
  complain(point ? "" : `“${form.point.value}” is not a position. Expected latitude and longitude, such as 38.25, -21.75.`);
  if (!point) return;
  choosePoint(point);
  map.reveal(map.plane?.fromDegrees(point));
});
fill(
  $("#coverage .legend"),
  [["good", "locked"], ["doubt", "holding"], ["idle borrowed", "from neighbours"], ["bad", "no recent fix"]].map(
    ([tone, name]) => legendEntry(html("i", { class: `key-sector ${tone}` }), name),
  ),
);

function choosePoint(degrees) {
  adjust({ point: `${degrees.map((deg) => deg.toFixed(3))}` });
  redraw();
}

export function showCoverage(state, site) {
  const edition = `${site.sectors.map(({ name, lock }) => name + lock)}`;
  const { value, error } = coverage.of(pathOf("console/coverage", { site: site.name }), { everyS: EVERY_S, edition });
  const absence = error ? sentence(error.message) : "Loading…";
  const sectors = site.sectors.map((sector) => ({
    ...value?.sectors.find(({ name }) => name === sector.name),
    ...sector,
    ...standing(sector, site),
  }));
  fill($("#coverage .maps > .empty"), !value && absence);
  if (value) showMap(value, sectors.filter((sector) => sector.mesh), site, state.now_s);
  fill($("#sectors .scroll"), sectors.map((sector) => row(sector, site, state.now_s)));
  showPoint(value && site);
  fill($("#calibration"), value && calibration(site));
  const curves = value && sectors.filter(isFollowed).flatMap(({ name, heights = [] }) => heights.map((curve) => ({ ...curve, name })));
  fill($("#layers header .quiet"), "Middle beams, 95 % bands");
  showHeights($("#layers .plot"), curves, ({ name }) => sectorColour(site, name), value ? "No ray reaches this sector." : "");
  lastHour.show(state, site, { spanS: 3600 });
}

const isFollowed = ({ name }) => !place.sector || name === place.sector;

/** How a sector is shown. One without a recent fix of its own is placed by those that have one. */
function standing({ lock, is_visited, is_coastless }, site) {
  const word = is_coastless ? "No coast" : LOCKS[lock][1];
  const isRecent = (state) => state === "locked" || state === "holding";
  if (site.lock === "silent") return { tone: "bad", word: "Silent" };
  if (!isRecent(lock) && site.sectors.some((other) => isRecent(other.lock))) {
    return { tone: "idle", word: is_visited ? word : "Not visited", isBorrowed: true };
  }
  return { tone: LOCKS[lock][0], word };
}

const radius = ({ error95_km }) => (error95_km == null ? "" : `±${fixed(error95_km, error95_km < 10 ? 1 : 0)} km`);
const age = ({ last_ok_at_s }, nowS) => (last_ok_at_s === null ? "no ok fix" : `ok ${duration(nowS - last_ok_at_s)} ago`);

function showMap(value, sectors, site, nowS) {
  const looks = sectors.map((sector) => `sector ${sector.tone} ${sector.isBorrowed ? "borrowed" : ""} ${isFollowed(sector) ? "" : "aside"}`);
  if (value !== drawn.value || `${looks}` !== drawn.looks) {
    drawn = { ...drawn, value, looks: `${looks}` };
    const shapes = sectors.map(({ mesh }, index) => svg("path", { class: looks[index], d: ring(border(mesh)) }));
    map.show({ subject: site.name, extent: [value.receiver, ...value.extent], backdrop: value.backdrop, shapes });
  }
  const point = parsePosition(place.point);
  map.mark((toScreen) => {
    const at = (km) => `translate(${toScreen(km)})`;
    const cross = () => svg("path", { d: "M-10 0h6m8 0h6M0-10v6m0 8v6" });
    return [
      sectors.map((sector) => {
        const transform = at(bounds(border(sector.mesh)).middle);
        const lines = [radius(sector), sector.word, age(sector, nowS)];
        return svg("g", { class: "label", transform }, lines.map((text, index) => svg("text", { y: 14 * index - 10 }, text)));
      }),
      svg("g", { class: "label receiver", transform: at(value.receiver) }, svg("path", { d: "M0-8 7 5H-7z" }), svg("text", { y: -12 }, "site")),
      point && ["halo", "selected"].map((kind) => svg("g", { class: kind, transform: at(map.plane.fromDegrees(point)) }, cross())),
    ];
  });
}

function row(sector, site, nowS) {
  const { name, tone, word, latest, isBorrowed, carrier_hz } = sector;
  const isChosen = Boolean(name) && name === place.sector;
  const why = latest.fix.status === "ok" ? "" : sentence(latest.fix.reason);
  const about = [age(sector, nowS), isBorrowed && "placed from neighbours", carrier_hz && `${fixed(carrier_hz / 1e6)} MHz`];
  return html(
    "a",
    { class: "sector-row", "data-key": name || "none", href: link({ sector: isChosen ? "" : name, fix: "" }), "aria-current": `${isChosen}` },
    html("span", { class: "name" }, swatch(sectorColour(site, name)), sectorName(name)),
    verdict(tone, word),
    html("span", { class: "name quiet" }, facts(about)),
    html("b", { class: "number" }, radius(sector)),
    html("span", { class: "name quiet why", title: why }, why),
  );
}

/** The radar's steady errors, with their 95 % intervals. */
function calibration({ name }) {
  const { value } = radars.of(pathOf("radars", { radar: name }), { everyS: CALIBRATION_EVERY_S });
  const radar = value?.radars.find(({ id }) => id === name);
  if (!radar?.calibration_fixes) return null;
  const within = ([low, high], digits) => `${fixed((low + high) / 2, digits)} ±${fixed((high - low) / 2, digits)}`;
  return facts(
    `Boresight error ${within(radar.boresight_interval_deg, 2)}°`,
    `delay error ${within(radar.delay_interval_km, 0)} km`,
    `at 95 %, from ${radar.calibration_fixes} of the week's fixes`,
  );
}

function showPoint(site) {
  const body = $("#point .scroll");
  const point = site && parsePosition(place.point);
  if (place.point !== drawn.point) form.point.value = (drawn.point = place.point).replace(",", ", ");
  if (!point) return fill(body, empty("Press the map, or type a position, for its radar coordinates by each mode."));
  const path = pathOf("console/point", { site: site.name, sector: place.sector, lat: `${point[0]}`, lon: `${point[1]}` });
  const { value, error } = located.of(path, { everyS: EVERY_S });
  if (!value) return fill(body, empty(error ? sentence(error.message) : "Locating…"));
  const rows = value.modes.map(({ mode, range_km, azimuth_deg, error95_km, is_seen }) => [
    [mode, !is_seen && html("span", { class: "quiet" }, " not seen")],
    `${fixed(range_km)} km`,
    `${fixed(azimuth_deg, 2)}°`,
    radius({ error95_km }),
  ]);
  fill(
    body,
    html("p", { class: "quiet" }, facts(position(...point), `at ${fixed(value.carrier_hz / 1e6)} MHz`, "now")),
    rows.length ? table(["Mode", "Group range", "Steer", "95 %"], rows) : html("p", {}, "No ray reaches this point."),
  );
}
