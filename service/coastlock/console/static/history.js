// The followed radar's past fixes, from the fix log: found by time, sector or status, and saved.

import { ask, pathOf, Query } from "./api.js";
import { swatch } from "./colours.js";
import { $, complain, fill, html, legendEntry, save } from "./dom.js";
import { dateAndClock, duration, isoTime, moment, parseTime, sectorName, sentence } from "./format.js";
import { dwellRow, SteadyList } from "./list.js";
import { go, link, place } from "./place.js";
import { sectorColour } from "./sites.js";
import { heightSeries, offsetSeries, Trend } from "./trend.js";

const MOST_SAVED = 10000; // one page of the log
const YEAR_10000_S = 253402300800;

const filters = $("#filters");
const query = new Query();
const list = new SteadyList($("#fixes"));
const trend = new Trend($("#trend"), (points) => [...offsetSeries(points), ...(points[0].sector ? heightSeries(points, 2) : [])]);
let nowS = 0;
let shownUntil = null;

const within = (text, most) => (Number(text) > 0 && Number(text) < most ? Number(text) : null);
const period = () => ({ spanS: within(place.span, 1e8) ?? 3600, untilS: within(place.until, YEAR_10000_S) });

filters.addEventListener("change", ({ target }) => target.matches("select") && go({ [target.name]: target.value }));
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = filters.until.value.trim();
  const until = text && parseTime(text, nowS);
  complain(Number.isNaN(until) ? `“${text}” is not a time. Expected one such as 14:30 or ${dateAndClock(nowS)}.` : "");
  if (!Number.isNaN(until)) go({ until });
});
$("#save-fixes").addEventListener("click", async ({ target }) => {
  target.disabled = true;
  await saveFixes().catch((error) => complain(sentence(`the fixes were not saved: ${error.message}`)));
  target.disabled = false;
});

export function showHistory(state, site) {
  const { spanS, untilS } = period();
  nowS = state.now_s;
  for (const name of ["status", "span"]) if (filters[name].value !== place[name]) filters[name].value = place[name];
  if (untilS !== shownUntil) filters.until.value = (shownUntil = untilS) ? dateAndClock(untilS) : "";
  $("#to-now").href = link({ until: "" });

  trend.show(state, site, { spanS, untilS, status: place.status });
  const sectors = site.sectors.filter(({ name }) => name && (!place.sector || name === place.sector));
  fill(
    $("#trend .legend"),
    sectors.map(({ name }) => legendEntry(swatch(sectorColour(site, name)), sectorName(name))),
    ["● ok, with its 95 % error", "○ partial", "× refused"].map((text) => legendEntry(null, text)),
  );

  const path = pathOf("console/fixes", { site: site.name, sector: place.sector, status: place.status, until_s: untilS });
  const { value, error } = query.of(path, { everyS: untilS ? 60 : 2 });
  list.show({
    subject: path,
    items: value?.fixes ?? [],
    row: (note) => dwellRow(note, site, nowS, place.fix),
    otherwise: value ? "The log holds no such fix." : error ? sentence(error.message) : "Loading…",
    after: (last) => value?.has_older && html("a", { class: "button small older", href: link({ until: last.time_s }) }, "Older"),
  });
  fill($("#fixes header .quiet"), untilS ? `Before ${moment(untilS, nowS)} UTC` : "Newest first, UTC");
  const first = site.first_time_s && ` This radar's earliest is of ${dateAndClock(site.first_time_s)}.`;
  fill($("#kept"), `Fixes are kept for up to ${duration(state.retention_s)}, and maps only for the latest dwells.`, first);
}

async function saveFixes() {
  const { spanS, untilS } = period();
  const [since, until] = [(untilS ?? nowS) - spanS, untilS].map((seconds) => seconds && isoTime(seconds));
  const path = pathOf("fixes", { radar: place.site, sector: place.sector, status: place.status, since, until, limit: MOST_SAVED });
  const read = async (response) => [await response.blob(), response.headers.has("X-Next")];
  const [table, isCut] = await ask(path, { headers: { Accept: "text/csv" }, read });
  save(`fixes-${since.slice(0, 19).replaceAll(":", "")}Z.csv`, table);
  if (isCut) complain(`The file holds only the first ${MOST_SAVED} fixes. Choose a shorter span, or use “coastlock fixes”.`);
}
