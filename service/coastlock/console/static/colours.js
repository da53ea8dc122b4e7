// The classes' colours, from the palette of Okabe and Ito, as in the pictures of results/picture.py.

import { html, svg } from "./dom.js";

export const UNKNOWN = 255;

const PALETTE = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#f0e442", "#d55e00"];
const UNKNOWN_COLOUR = "#c8c8c8";

export function labelColour(label, classes) {
  if (label === UNKNOWN) return UNKNOWN_COLOUR;
  if (classes.length <= PALETTE.length) return PALETTE[label];
  const along = label / (classes.length - 1); // from dark violet to light yellow, like viridis
  return `oklch(${0.4 + 0.5 * along} 0.14 ${300 - 200 * along})`;
}

const MODES = ["F", "E", "EF", "FE", "F-high", "2F"];

export const modeColour = (name) => (MODES.includes(name) ? seriesColour(MODES.indexOf(name) + 3) : UNKNOWN_COLOUR);

/** Of a line in a chart. The dark blue is left out, since it is lost on the panel. */
export const seriesColour = (index) => PALETTE.toSpliced(4, 1)[index % (PALETTE.length - 1)];

export const labelName = (label, classes) => classes[label] ?? "unknown";

export const swatch = (colour) =>
  svg("svg", { class: "swatch", "aria-hidden": "true" }, svg("rect", { width: 12, height: 12, fill: colour }));

// Each verdict has a shape and a word as well as a colour.
const MARKS = {
  good: "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1m3.3 4.2 1.2 1.2L7 11.9 3.5 8.4l1.2-1.2L7 9.5z",
  doubt: "M8 1 .3 14.5h15.4zM7.2 6h1.6v4.2H7.2zm0 5.3h1.6v1.6H7.2z",
  bad: "M1.5 1.5h13v13h-13zm4 2.8L4.3 5.5 6.8 8l-2.5 2.5 1.2 1.2L8 9.2l2.5 2.5 1.2-1.2L9.2 8l2.5-2.5-1.2-1.2L8 6.8z",
  idle: "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1m0 1.6a5.4 5.4 0 1 1 0 10.8A5.4 5.4 0 0 1 8 2.6",
};

export const FIX_TONES = { ok: "good", partial: "doubt", refused: "bad" };

export const verdict = (tone, word) =>
  html(
    "span",
    { class: `verdict ${tone}` },
    svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: MARKS[tone] })),
    word,
  );
