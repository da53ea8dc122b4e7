// Lists that stand still while they are read, and the row that stands for a dwell.

import { FIX_TONES, swatch, verdict } from "./colours.js";
import { empty, fill, html, isInUse, redraw } from "./dom.js";
import { fixed, moment, sectorName } from "./format.js";
import { linkToDwell } from "./place.js";
import { sectorColour } from "./sites.js";

/** While it is pointed at, focused or scrolled, new items wait behind a button and none leaves. */
export class SteadyList {
  #panel;
  #body;
  #newer;
  #subject = null;
  #items = [];

  constructor(panel) {
    [this.#body, this.#newer] = [".scroll", ".newer"].map((part) => panel.querySelector(part));
    this.#panel = panel;
    panel.addEventListener("pointerleave", redraw);
    this.#newer.addEventListener("click", () => {
      this.#subject = null;
      redraw();
    });
  }

  /** Items have an `id`. Those of another `subject` replace the old ones at once. */
  show({ subject = "", items, row, otherwise, after }) {
    const body = this.#body;
    if (subject !== this.#subject) [this.#subject, this.#items, body.scrollTop] = [subject, [], 0];
    const isStill = this.#items.length && (isInUse(this.#panel) || body.scrollTop > 0);
    const fresh = new Map(items.map((item) => [item.id, item]));
    this.#items = isStill ? this.#items.map((item) => fresh.get(item.id) ?? { ...item, isGone: true }) : items;
    const waiting = items.length - this.#items.filter((item) => !item.isGone).length;
    fill(this.#newer, `Show ${waiting} newer`);
    this.#newer.hidden = !waiting;
    fill(body, this.#items.length ? [this.#items.map(row), after?.(this.#items.at(-1))] : empty(otherwise));
  }
}

export function dwellRow({ id, time_s, dwell_id, fix, sector }, site, nowS, shownId) {
  const result = fix?.covariance_km2 ? `${fixed(Math.hypot(fix.east_offset_km, fix.north_offset_km))} km` : "";
  const title = [dwell_id, sector && sectorName(sector), fix?.reason].filter(Boolean).join("\n");
  return html(
    "a",
    { class: "row", "data-key": id, href: linkToDwell(id), "aria-current": `${id === shownId}`, title },
    html("time", {}, moment(time_s, nowS)),
    html("span", { class: "name" }, sector && swatch(sectorColour(site, sector)), dwell_id ?? "unnamed"),
    html("span", { class: "name wide quiet" }, sector && sectorName(sector)),
    fix ? verdict(FIX_TONES[fix.status], fix.status) : verdict("idle", "no fix"),
    html("span", { class: "number" }, result),
  );
}
