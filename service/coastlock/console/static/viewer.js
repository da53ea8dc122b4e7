// Which dwell is on show: the latest live one, one that the operator holds, or a trial.

import { get } from "./api.js";
import { showCell } from "./cell.js";
import { $, facts, fill } from "./dom.js";
import { showFix } from "./fix.js";
import { clock } from "./format.js";
import { Maps } from "./maps.js";

const TAGS = { live: "Latest", held: "Held", trial: "Trial · not live" };
const AS_NEW_S = 10; // a busy worker sends the cells of only some dwells

export class Viewer {
  #maps = new Maps(() => showCell(this.dwell, this.#maps.cell));
  #turn = 0; // an answer that a later choice has overtaken is dropped
  dwell = null;
  mode = "live";
  site = null; // follow only this one

  constructor() {
    this.#show(null);
  }

  /** Move on to the newest dwell, unless something else is being studied. */
  async follow(state) {
    if (!state.sites.some((site) => site.name === this.site)) this.site = null;
    if (this.mode !== "live") return;
    const notes = [...state.dwells, ...state.sites.map((site) => site.latest)].filter(
      (note) => !this.site || note.site === this.site,
    );
    const newest = notes.find(({ id, at_s }) => state.kept.includes(id) && at_s > notes[0].at_s - AS_NEW_S);
    if (!newest) this.#show(null, notes[0]);
    else if (newest.id !== this.dwell?.note.id) await this.#load(newest.id);
    else this.#head();
  }

  hold(id) {
    this.mode = "held";
    this.#head();
    return this.#load(id);
  }

  showTrial(dwell, fileName) {
    this.#turn++;
    this.mode = "trial";
    this.#show({ ...dwell, fileName });
    $("#dwell").scrollIntoView({ block: "nearest" });
  }

  resume(site = this.site) {
    this.#turn++;
    [this.mode, this.site] = ["live", site];
  }

  async #load(id) {
    const turn = ++this.#turn;
    try {
      const dwell = await get(`console/dwells/${id}?hold=${this.mode === "held"}`);
      if (turn === this.#turn) this.#show(dwell);
    } catch (error) {
      if (error.status !== 404) throw error; // newer dwells have just displaced it
    }
  }

  #show(dwell, note = dwell?.note) {
    this.dwell = dwell;
    $("#dwell").dataset.shows = dwell ? "map" : note ? "note" : "welcome";
    this.#head();
    if (dwell) this.#maps.show(dwell);
    showFix(note);
    showCell(dwell, this.#maps.cell);
  }

  #head() {
    document.body.dataset.mode = this.mode;
    if (!this.dwell) return;
    const { note, labels, fileName } = this.dwell;
    const about = [
      note.site,
      `${labels.length} × ${labels[0].length} cells`,
      `model ${note.model_version}`,
      note.time ?? `${clock(note.at_s)} UTC`,
    ];
    fill($("#mode"), TAGS[this.mode]);
    fill($("#dwell-title"), note.dwell_id ?? fileName ?? "Unnamed dwell");
    fill($("#dwell-facts"), facts(about));
    fill($("#follow"), this.mode === "live" ? "Hold" : "Back to live");
  }
}
