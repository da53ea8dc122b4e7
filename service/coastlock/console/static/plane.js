// Between degrees and a map's km east and north of its centre: the azimuthal equidistant projection.
// WGS84 is first laid on Gauss's conformal sphere, which is good to 50 m at 1,000 km from the centre.

const { sin, cos, tan, asin, atan, atan2, sinh, asinh, atanh, hypot, sqrt, PI } = Math;
const RADIAN = PI / 180;
const [EQUATOR_KM, E] = [6378.137, 0.0818191908];
const STEPS_DEG = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30];

const isometric = (lat) => asinh(tan(lat)) - E * atanh(E * sin(lat));
const wrapped = (deg) => deg - 360 * Math.round(deg / 360);
const spread = (low, high, number) => Array.from({ length: number }, (_, i) => low + ((high - low) * i) / (number - 1));

export class Plane {
  constructor([latDeg, lonDeg]) {
    const lat = Math.max(-89.99, Math.min(89.99, latDeg)) * RADIAN;
    this.lonDeg = lonDeg;
    this.power = sqrt(1 + (E ** 2 * cos(lat) ** 4) / (1 - E ** 2));
    this.radiusKm = (EQUATOR_KM * sqrt(1 - E ** 2)) / (1 - (E * sin(lat)) ** 2);
    this.lat = asin(sin(lat) / this.power);
    this.shift = asinh(tan(this.lat)) - this.power * isometric(lat);
  }

  fromDegrees([latDeg, lonDeg]) {
    const lat = atan(sinh(this.power * isometric(latDeg * RADIAN) + this.shift));
    const lon = this.power * wrapped(lonDeg - this.lonDeg) * RADIAN;
    const east = cos(lat) * sin(lon);
    const north = cos(this.lat) * sin(lat) - sin(this.lat) * cos(lat) * cos(lon);
    const up = sin(this.lat) * sin(lat) + cos(this.lat) * cos(lat) * cos(lon);
    const scale = (this.radiusKm * atan2(hypot(east, north), up)) / (hypot(east, north) || 1);
    return [scale * east, scale * north];
  }

  toDegrees([east, north]) {
    const [arc, bearing] = [hypot(east, north) / this.radiusKm, atan2(east, north)];
    const sine = sin(this.lat) * cos(arc) + cos(this.lat) * sin(arc) * cos(bearing);
    const lon = atan2(sin(bearing) * sin(arc), cos(this.lat) * cos(arc) - sin(this.lat) * sin(arc) * cos(bearing));
    const goal = (atanh(Math.max(-1, Math.min(1, sine))) - this.shift) / this.power;
    let lat = 0;
    for (let round = 0; round < 5; round++) lat = atan(sinh(goal + E * atanh(E * sin(lat))));
    return [lat / RADIAN, wrapped(this.lonDeg + lon / this.power / RADIAN)];
  }

  /** A few parallels and meridians across the box between two corners, each with a name and points. */
  graticule([west, south], [east, north]) {
    const seen = spread(west, east, 9).flatMap((x) => spread(south, north, 9).map((y) => this.toDegrees([x, y])));
    const [lats, lons] = [seen.map(([lat]) => lat), seen.map(([, lon]) => this.lonDeg + wrapped(lon - this.lonDeg))].map(
      (degrees) => [Math.min(...degrees), Math.max(...degrees)],
    );
    const lines = (range, across, sides, order) =>
      ticks(range).map((deg) => ({
        name: `${Number(Math.abs(wrapped(deg)).toFixed(2))}°${sides[Number(wrapped(deg) < 0)]}`,
        points: spread(...padded(across, sides === "EW" ? 90 : Infinity), 25).map((at) => this.fromDegrees(order(deg, at))),
      }));
    return {
      parallels: lines(lats, lons, "NS", (lat, lon) => [lat, lon]),
      meridians: lines(lons, lats, "EW", (lon, lat) => [lat, lon]),
    };
  }
}

function padded([low, high], limit) {
  const room = (high - low) / 50;
  return [Math.max(-limit, low - room), Math.min(limit, high + room)];
}

function ticks([low, high]) {
  const step = STEPS_DEG.find((size) => 8 * size >= high - low) ?? 60;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}
