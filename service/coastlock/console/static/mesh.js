// A dwell's cells as shapes. A mesh is [range + 1][azimuth + 1] corners, each [east, north].

export const line = (points) => `M${points.join(" ")}`;
export const ring = (points) => (points.length ? `${line(points)}Z` : "");

/** For a dwell without geometry: beams to the right and range upwards. */
export function gridMesh(labels) {
  const [rows, beams] = [labels.length, labels[0].length];
  return Array.from({ length: rows + 1 }, (_, row) =>
    Array.from({ length: beams + 1 }, (_, beam) => [(1600 * beam) / beams, (800 * row) / rows]),
  );
}

/** Cells on a map. `meshOf(row, beam)` differs between cells whose echoes came by different modes,
 * and is null for one that has no position. */
export class Cells {
  constructor([rows, beams], meshOf) {
    Object.assign(this, { rows, beams, meshOf });
  }

  /** Of one cell, or of a run of them along a beam; none if it has no position. */
  corners([row, beam], endRow = row + 1) {
    const rows = this.meshOf(row, beam)?.slice(row, endRow + 1) ?? [];
    return [...rows.map((corners) => corners[beam]), ...rows.map((corners) => corners[beam + 1]).reverse()];
  }

  centre(cell) {
    const corners = this.corners(cell);
    return corners.length ? bounds(corners).middle : null;
  }

  /** One path for each colour. A beam's run of equal cells is one ring, so large dwells draw fast. */
  regions(colourOf) {
    const paths = new Map();
    for (let beam = 0; beam < this.beams; beam++) {
      const colours = Array.from({ length: this.rows }, (_, row) => this.meshOf(row, beam) && colourOf(row, beam));
      for (let start = 0, end = 1; start < this.rows; end++) {
        const colour = colours[start];
        if (colours[end] === colour && this.meshOf(end, beam) === this.meshOf(start, beam)) continue;
        if (colour) paths.set(colour, (paths.get(colour) ?? "") + ring(this.corners([start, beam], end)));
        start = end;
      }
    }
    return paths;
  }

  /** [row, beam] of the cell that holds a point, or null. */
  at([x, y]) {
    for (let row = 0; row < this.rows; row++) {
      for (let beam = 0; beam < this.beams; beam++) {
        const turns = this.corners([row, beam]).map(([ax, ay], index, quad) => {
          const [bx, by] = quad[(index + 1) % 4];
          return (bx - ax) * (y - ay) - (by - ay) * (x - ax);
        });
        if (turns.every((turn) => turn >= 0) !== turns.every((turn) => turn <= 0)) return [row, beam];
      }
    }
    return null;
  }
}

/** The points around a mesh. */
export function border(mesh) {
  const [left, right] = [0, -1].map((column) => mesh.map((corners) => corners.at(column)));
  return [...left, ...mesh.at(-1), ...right.reverse(), ...mesh[0].toReversed()];
}

/** The middle and the size of the box around some points. */
export function bounds(points) {
  const [low, high] = [Math.min, Math.max].map((end) =>
    points.reduce((box, point) => [end(box[0], point[0]), end(box[1], point[1])]),
  );
  return { middle: [0, 1].map((i) => (low[i] + high[i]) / 2), size: [0, 1].map((i) => high[i] - low[i]) };
}
