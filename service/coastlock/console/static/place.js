// What the operator has chosen to see. It lives in the address, so it can be linked and reloaded.

import { pathOf } from "./api.js";
import { $, redraw } from "./dom.js";

const NAMES = ["view", "site", "sector", "fix", "cell", "point", "status", "span", "until"];

/** Each is text, and empty when it is not chosen. */
export const place = {};

/** The address of this place with some changes. */
export const link = (changes) => `#${pathOf("", { ...place, ...changes }).slice(1)}`;

export const go = (changes) => location.assign(link(changes));

/** A small change, which the browser's Back passes over. */
export function adjust(changes) {
  history.replaceState(null, "", link(changes));
  read();
}

/** Where a dwell is held for study. */
export const linkToDwell = (id) => link({ view: "dwell", fix: id });

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of NAMES) place[name] = given.get(name) ?? "";
}

read();
addEventListener("hashchange", () => {
  const { view, fix } = place;
  read();
  redraw();
  // What was pressed shows at the top, which on a phone may be far from the press.
  if (view !== place.view) scrollTo(0, 0);
  else if (fix !== place.fix) $("#dwell").scrollIntoView({ block: "nearest" });
});
