// The maps before and after correction. They share their zoom and their selected cell.

import { labelColour, labelName, swatch, UNKNOWN } from "./colours.js";
import { $, fill, html, onResize } from "./dom.js";
import { MapView } from "./map.js";
import { cellAt, centre, gridMesh } from "./mesh.js";

const MOST_ZOOM = 32;
const DRAG_PIXELS = 5;
const STEPS = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] };
const HELP = "The arrow keys choose a cell; plus and minus zoom.";

export class Maps {
  #views = {};
  #camera = { zoom: 1, focus: null };
  #grid = [0, 0];
  #onSelect;
  cell = [0, 0];

  constructor(onSelect) {
    this.#onSelect = onSelect;
    for (const name of ["nominal", "corrected"]) {
      const element = $(`#${name} svg`);
      this.#views[name] = new MapView(element);
      this.#listen(element, this.#views[name]);
      onResize(element, () => this.#frame());
    }
    $("#zoom-in").addEventListener("click", () => this.#zoom(2));
    $("#zoom-out").addEventListener("click", () => this.#zoom(0.5));
  }

  show(dwell) {
    const { labels, ground, classes } = dwell;
    const grid = [labels.length, labels[0].length];
    if (`${grid}` !== `${this.#grid}`) {
      [this.#grid, this.cell] = [grid, grid.map((size) => size >> 1)];
      this.#camera = { zoom: 1, focus: null };
    }
    const title = ground ? "Before correction" : "Range upwards, beams across";
    $("#uncorrected").hidden = !ground || "corrected" in ground;
    for (const [name, caption, mesh] of [
      ["nominal", title, ground?.nominal ?? gridMesh(labels)],
      ["corrected", "After correction", ground?.corrected],
    ]) {
      $(`#${name}`).hidden = !mesh;
      fill($(`#${name} figcaption`), caption);
      $(`#${name} svg`).setAttribute("aria-label", `Map: ${caption}. ${HELP}`);
      this.#views[name].show(dwell, mesh);
    }
    const key = (mark, name) => html("li", {}, mark, name);
    fill(
      $("#legend"),
      [...classes.keys(), UNKNOWN].map((label) => key(swatch(labelColour(label, classes)), labelName(label, classes))),
      ground && key(html("i", { class: "key-coast" }), "coastline"),
      ground?.corrected && [
        key(html("i", { class: "key-was" }), "nominal outline"),
        key(html("i", { class: "key-offset" }), "offset"),
      ],
    );
    this.#frame();
  }

  #frame() {
    for (const view of Object.values(this.#views)) view.frame(this.#camera, this.cell);
    $("#maps").classList.toggle("zoomed", this.#camera.zoom > 1);
  }

  #zoom(factor) {
    const zoom = Math.min(MOST_ZOOM, Math.max(1, this.#camera.zoom * factor));
    this.#camera = { zoom, focus: zoom > 1 ? centre(this.#views.nominal.mesh, this.cell) : null };
    this.#frame();
  }

  #select(cell) {
    this.cell = cell;
    this.#frame();
    this.#onSelect();
  }

  #listen(element, view) {
    const pointOf = ({ clientX, clientY }) => {
      const { left, top } = element.getBoundingClientRect();
      return view.toWorld([clientX - left, clientY - top]);
    };
    let press = null;
    element.addEventListener("pointerdown", (event) => {
      press = { x: event.clientX, y: event.clientY, grabbed: pointOf(event), isDrag: false };
    });
    element.addEventListener("pointermove", (event) => {
      if (!press || !event.buttons || !this.#camera.focus) return;
      press.isDrag ||= Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_PIXELS;
      if (!press.isDrag) return;
      const under = pointOf(event);
      this.#camera.focus = this.#camera.focus.map((km, i) => km + press.grabbed[i] - under[i]);
      this.#frame();
    });
    element.addEventListener("click", (event) => {
      const cell = !press?.isDrag && cellAt(view.mesh, pointOf(event));
      press = null;
      if (!cell) return;
      this.#select(cell);
      $("#cell").scrollIntoView({ block: "nearest" });
    });
    element.addEventListener("keydown", (event) => {
      const [step, factor] = [STEPS[event.key], { "+": 2, "=": 2, "-": 0.5 }[event.key]];
      if (!(step || factor) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      const stride = event.shiftKey ? 10 : 1;
      if (step) this.#select(this.cell.map((at, i) => Math.min(this.#grid[i] - 1, Math.max(0, at + stride * step[i]))));
      this.#zoom(factor ?? 1); // which also brings the cell into view
    });
  }
}
