// Numbers as an operator reads them.

export const fixed = (value, digits = 1) =>
  (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

export const signed = (value) => (value >= 0.05 ? "+" : "") + fixed(value);

export const percent = (share, digits = 1) => `${fixed(100 * share, digits)} %`;

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const isoTime = (unixSeconds) => new Date(unixSeconds * 1000).toISOString();

export const clock = (unixSeconds) => isoTime(unixSeconds).slice(11, 19);

export const dateAndClock = (unixSeconds) => isoTime(unixSeconds).slice(0, 19).replace("T", " ");

/** With its date, unless that is today's. */
export const moment = (unixSeconds, nowS) =>
  dateAndClock(unixSeconds).slice(isoTime(unixSeconds).startsWith(isoTime(nowS).slice(0, 10)) ? 11 : 0);

export const secondsOf = (iso) => Date.parse(iso) / 1000;

/** A typed date, time of day or both, in UTC unless it has a zone; a bare time is the last such. */
export function parseTime(text, nowS) {
  const parts = text.trim().match(/^(\d{4}-\d\d-\d\d)?[T ]*(?:(\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?))? ?(?:Z|UTC|([+-]\d\d:\d\d))?$/i);
  if (!parts) return NaN;
  const [, date, hour = "0", rest = "00", zone = "Z"] = parts;
  const seconds = secondsOf(`${date ?? isoTime(nowS).slice(0, 10)}T${hour.padStart(2, "0")}:${rest}${zone}`);
  return !date && seconds > nowS + 3600 ? seconds - 86400 : seconds;
}

/** Typed degrees, such as "38.25, -21.75" or "38.25°N 21.75°W", as [lat, lon]; else null. */
export function parsePosition(text) {
  const parts = text.replaceAll("−", "-").match(/^\s*([+-]?[\d.]+)°? ?([NS])?[\s,;]+([+-]?[\d.]+)°? ?([EW])?\s*$/i);
  const [lat, lon] = [1, 3].map((at) => Number(parts?.[at]) * (/[SW]/i.test(parts?.[at + 1] ?? "") ? -1 : 1));
  return Math.abs(lat) <= 90 && Math.abs(lon) <= 360 ? [lat, lon] : null;
}

/** The log's "1500..2300 km, -10..8 deg", as "−10° to 8°, 1500–2300 km". */
export const sectorName = (name) =>
  name.replace(/^(\d+)\.\.(\d+) km, (\S+)\.\.(\S+) deg$/, (_, near, far, left, right) =>
    `${left}° to ${right}°, ${near}–${far} km`.replaceAll("-", "−"),
  ) || "Cells with their own positions";

export const position = (lat, lon) =>
  `${fixed(Math.abs(lat), 3)}°${lat < 0 ? "S" : "N"} ${fixed(Math.abs(lon), 3)}°${lon < 0 ? "W" : "E"}`;

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

export function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([s]) => seconds >= 2 * s) ?? [1, "s"];
  return `${Math.floor(Math.max(0, seconds) / size)} ${unit}`;
}
