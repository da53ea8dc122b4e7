// A dwell's cells as shapes. A mesh is [range + 1][azimuth + 1] corners, each [east, north].

export const line = (points) => `M${points.join(" ")}`;
export const ring = (points) => `${line(points)}Z`;

/** For a dwell without geometry: beams to the right and range upwards. */
export function gridMesh(labels) {
  const [rows, beams] = [labels.length, labels[0].length];
  return Array.from({ length: rows + 1 }, (_, row) =>
    Array.from({ length: beams + 1 }, (_, beam) => [(1600 * beam) / beams, (800 * row) / rows]),
  );
}

/** One path for each label. A beam's run of equal cells is one ring, so large dwells draw fast. */
export function regions(mesh, labels) {
  const paths = new Map();
  for (let beam = 0; beam < labels[0].length; beam++) {
    for (let start = 0, end = 1; start < labels.length; end++) {
      const label = labels[start][beam];
      if (labels[end]?.[beam] === label) continue;
      paths.set(label, (paths.get(label) ?? "") + outline(mesh, start, beam, end));
      start = end;
    }
  }
  return paths;
}

export function outline(mesh, row, beam, endRow = row + 1) {
  const side = (column) => mesh.slice(row, endRow + 1).map((corners) => corners[column]);
  return ring([...side(beam), ...side(beam + 1).reverse()]);
}

export function border(mesh) {
  const [left, right] = [0, -1].map((column) => mesh.map((corners) => corners.at(column)));
  return ring([...left, ...mesh.at(-1), ...right.reverse(), ...[...mesh[0]].reverse()]);
}

export function centre(mesh, [row, beam]) {
  const [near, far] = [mesh[row][beam], mesh[row + 1][beam + 1]];
  return [(near[0] + far[0]) / 2, (near[1] + far[1]) / 2];
}

/** [row, beam] of the cell that holds a point, or null. */
export function cellAt(mesh, [x, y]) {
  for (let row = 0; row < mesh.length - 1; row++) {
    for (let beam = 0; beam < mesh[0].length - 1; beam++) {
      const quad = [mesh[row][beam], mesh[row][beam + 1], mesh[row + 1][beam + 1], mesh[row + 1][beam]];
      const turns = quad.map(([ax, ay], index) => {
        const [bx, by] = quad[(index + 1) % 4];
        return (bx - ax) * (y - ay) - (by - ay) * (x - ax);
      });
      if (turns.every((turn) => turn >= 0) !== turns.every((turn) => turn <= 0)) return [row, beam];
    }
  }
  return null;
}

/** The middle and the size of the box around a mesh. */
export function bounds(mesh) {
  const [low, high] = [Math.min, Math.max].map((end) =>
    mesh.flat().reduce((box, point) => [end(box[0], point[0]), end(box[1], point[1])]),
  );
  return { middle: [0, 1].map((i) => (low[i] + high[i]) / 2), size: [0, 1].map((i) => high[i] - low[i]) };
}
