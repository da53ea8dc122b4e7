// A fix's 95 % error ellipse on the map.

const SIGMAS_95 = 2.448; // in two dimensions
const degrees = (radians) => (radians * 180) / Math.PI;

/** Bearings run clockwise from north. `rangeDeg` is null for a fix given in east and north. */
export function errorEllipse(fix) {
  const isRadar = "range_offset_km" in fix;
  const [[first, both], [, second]] = fix.covariance_km2;
  const [ahead, right] = isRadar ? [first, second] : [second, first];
  // The offset is given both ways, so the angle between the two is the bearing of range.
  const rangeDeg = isRadar
    ? degrees(
        Math.atan2(fix.east_offset_km, fix.north_offset_km) -
          Math.atan2(fix.cross_range_offset_km, fix.range_offset_km),
      )
    : null;
  const [mean, swing] = [(ahead + right) / 2, Math.hypot((ahead - right) / 2, both)];
  return {
    majorKm: SIGMAS_95 * Math.sqrt(mean + swing),
    minorKm: SIGMAS_95 * Math.sqrt(Math.max(0, mean - swing)),
    bearingDeg: (rangeDeg ?? 0) + degrees(Math.atan2(2 * both, ahead - right) / 2),
    rangeDeg,
  };
}

/** The attributes of its <ellipse>, on a screen with north up. */
export const ellipseShape = ({ majorKm, minorKm, bearingDeg }, [x, y], pixelsPerKm) => ({
  rx: minorKm * pixelsPerKm,
  ry: majorKm * pixelsPerKm,
  transform: `translate(${x} ${y}) rotate(${bearingDeg})`,
});
