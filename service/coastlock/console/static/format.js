// Numbers as an operator reads them.

export const fixed = (value, digits = 1) =>
  (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

export const signed = (value) => (value >= 0.05 ? "+" : "") + fixed(value);

export const percent = (share, digits = 1) => `${fixed(100 * share, digits)} %`;

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const clock = (unixSeconds) => new Date(unixSeconds * 1000).toISOString().slice(11, 19);

export const position = (lat, lon) =>
  `${fixed(Math.abs(lat), 3)}°${lat < 0 ? "S" : "N"} ${fixed(Math.abs(lon), 3)}°${lon < 0 ? "W" : "E"}`;

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([s]) => seconds >= 2 * s) ?? [1, "s"];
  return `${Math.floor(Math.max(0, seconds) / size)} ${unit}`;
}
